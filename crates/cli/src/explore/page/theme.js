// Light or dark: the system's choice, until the button makes another.

import { part } from "./dom.js";
import { change } from "./store.js";

const system = matchMedia("(prefers-color-scheme: dark)");

export function theme() {
  return sessionStorage.getItem("theme") ?? (system.matches ? "dark" : "light");
}

function apply() {
  document.documentElement.dataset.theme = theme();
  part("theme").textContent = theme() === "dark" ? "Light" : "Dark";
}

function redraw() {
  apply();
  change({});
}

part("theme").addEventListener("click", () => {
  sessionStorage.setItem("theme", theme() === "dark" ? "light" : "dark");
  redraw();
});
system.addEventListener("change", redraw);
apply();
