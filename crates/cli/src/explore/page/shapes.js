// The library's named shapes. A click writes one into the formula.

import { make, part } from "./dom.js";
import { insert } from "./formula.js";

/** @param {string} definition */
function entry(definition) {
  const [head, body] = definition.split(" = ");
  const parts = [make("code", {}, head), make("small", {}, body)];
  return make("button", { type: "button", onclick: () => insert(head) }, ...parts);
}

async function list() {
  const definitions = await (await fetch("shapes.txt")).text();
  part("shapes").replaceChildren(...definitions.trim().split("\n").map(entry));
}

part("shapes").closest("details")?.addEventListener("toggle", list, { once: true });
