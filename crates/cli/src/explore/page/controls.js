// The tabs, and the controls that index.html ties to the scene by name.

import { part } from "./dom.js";
import { firstExample } from "./examples.js";
import { tidy } from "./scale.js";
import { Slider } from "./slider.js";
import { change, glide, go, ground, point, store } from "./store.js";

/** @param {string} selector */
const all = (selector) =>
  [...document.querySelectorAll(selector)].filter((found) => found instanceof HTMLElement);

const tabs = [...document.querySelectorAll("nav button")].filter(
  (tab) => tab instanceof HTMLButtonElement,
);
const ticks = all("[type=checkbox]").filter((tick) => tick instanceof HTMLInputElement);
const choices = [...document.querySelectorAll("select")];

const texts = all("input[type=text], textarea[name]").filter(
  (box) => box instanceof HTMLInputElement || box instanceof HTMLTextAreaElement,
);

const sliders = all(".slider[data-name]").map((row) => {
  const { name = "", label = "", range = "", scale = "linear" } = row.dataset;
  const [low, high] = range.split(" ").map(Number);
  const slider = new Slider(label, { range: [low, high], scale }, (value) =>
    glide({ [name]: value }),
  );
  row.append(...slider.parts);
  return { name, slider };
});

/** The last scene of each view. @type {Map<string, Scene>} */
const visited = new Map();

/** @param {string} view */
function visit(view) {
  const { view: from, formula, rows, file } = store.scene;
  const last = visited.get(view);
  // The slope and the descent are two views of one function.
  const shared = [from, view].sort().join() === "descent,slope" && !rows && !file;
  if (shared && last?.formula !== formula) go({ view, formula, at: point() });
  else go(last ?? firstExample(view));
}

/** @param {number} factor */
function zoom(factor) {
  const picture = ground();
  if (picture?.grip.kind !== "point") return;
  const [x, y = null] = picture.grip.names.map((name, k) => {
    const [low, high] = store.scene[k ? "y" : "x"] ?? picture[k ? "y" : "x"].range;
    const [middle, reach] = [point()[name], (factor * (high - low)) / 2];
    return /** @type {Pair} */ ([tidy(middle - reach, reach), tidy(middle + reach, reach)]);
  });
  change({ x, y });
}

for (const tab of tabs) tab.addEventListener("click", () => visit(tab.value));
for (const choice of choices) {
  const { excludes } = choice.dataset;
  const others = excludes ? { [excludes]: "" } : {};
  choice.addEventListener("change", () => change({ ...others, [choice.name]: choice.value }));
}
for (const box of texts) box.addEventListener("input", () => change({ [box.name]: box.value }));
for (const tick of ticks) {
  tick.addEventListener("change", () => {
    const ticked = ticks.filter((other) => other.name === tick.name && other.checked);
    glide({
      [tick.name]: tick.name === "methods" ? ticked.map((other) => other.value) : tick.checked,
    });
  });
}
part("closer").addEventListener("click", () => zoom(0.5));
part("further").addEventListener("click", () => zoom(2));
part("reframe").addEventListener("click", () => change({ x: null, y: null, angle: null }));

store.events.addEventListener("drawn", () => {
  for (const button of all("#framing button")) button.toggleAttribute("disabled", !ground());
});

store.events.addEventListener("scene", () => {
  const { scene } = store;
  visited.set(scene.view, scene);
  if (document.body.dataset.view !== scene.view) {
    document.body.dataset.view = scene.view;
    part("bench").dataset.answer = "none";
    for (const element of all("[data-views]"))
      element.hidden = !element.dataset.views?.includes(scene.view);
    for (const tab of tabs) tab.ariaCurrent = tab.value === scene.view ? "page" : null;
  }
  for (const { name, slider } of sliders) slider.show(Reflect.get(scene, name));
  for (const control of [...choices, ...texts]) {
    const value = Reflect.get(scene, control.name);
    if (control.value !== value) control.value = value;
  }
  for (const tick of ticks) {
    tick.checked =
      tick.name === "methods" ? scene.methods.includes(tick.value) : Reflect.get(scene, tick.name);
  }
});
