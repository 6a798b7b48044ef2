// The formula's box. A copy of the text lies behind it, to carry the mark of an error.

import { find, make, part } from "./dom.js";
import { change, store } from "./store.js";

const box = find("formula", HTMLTextAreaElement);

/** @param {Pair | null | undefined} span */
function mirror(span) {
  // The space gives an error at the very end something to mark.
  const text = `${box.value} `;
  const [start, end] = span ? [span[0], Math.max(span[1], span[0] + 1)] : [0, 0];
  const marked = span ? [make("mark", {}, text.slice(start, end))] : [];
  part("mirror").replaceChildren(text.slice(0, start), ...marked, text.slice(end));
}

/** @param {Fault | null} fault */
export function showFault(fault) {
  mirror(fault?.span);
  box.ariaInvalid = String(Boolean(fault?.span));
  const text = [fault?.message, fault?.help].filter(Boolean).join(": ");
  // The library quotes with backticks.
  const pieces = text.split("`").map((piece, k) => (k % 2 ? make("code", {}, piece) : piece));
  if (text || part("fault").textContent) part("fault").replaceChildren(...pieces);
}

/**
 * Types a call at the caret, and selects its first argument, which is the one to replace.
 * @param {string} call
 */
export function insert(call) {
  const start = box.selectionStart;
  box.setRangeText(call);
  box.focus();
  box.setSelectionRange(start + call.indexOf("(") + 1, start + call.indexOf(","));
  box.dispatchEvent(new Event("input"));
}

box.addEventListener("input", () => {
  mirror(null);
  const at = store.scene.view === "fit" ? {} : store.scene.at;
  change({ formula: box.value, at, x: null, y: null, step: null, refit: false });
});

store.events.addEventListener("scene", () => {
  if (box.value === store.scene.formula) return;
  box.value = store.scene.formula;
  mirror(null);
});
