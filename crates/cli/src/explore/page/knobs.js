// A slider for each variable or parameter of the formula.

import { make, part, refill } from "./dom.js";
import { Slider } from "./slider.js";
import { change, glide, point, store } from "./store.js";

/** @type {Slider[]} */
let sliders = [];

/** @param {Reply["knobs"]} knobs */
export function showKnobs(knobs) {
  refill(
    part("knobs"),
    knobs.map((knob) => knob.name),
    () => {
      sliders = knobs.map(
        ({ name, range }, k) =>
          new Slider(name, { range, scale: "linear" }, (value) => {
            const patch = { at: { ...point(), [name]: value }, refit: false };
            const [low, high] = sliders[k].along.range;
            if (low <= value && value <= high) glide(patch);
            else change({ ...patch, x: null, y: null });
          }),
      );
      return sliders.map((slider) => make("div", { className: "slider" }, ...slider.parts));
    },
  );
  const values = point();
  knobs.forEach(({ name, range }, k) => {
    // A range that moved under the hand would make the slider run away.
    if (!store.gliding) sliders[k].along.range = range;
    sliders[k].show(values[name]);
  });
}

part("best").addEventListener("click", () => change({ at: {}, refit: false }));
part("refit").addEventListener("click", () => change({ at: point(), refit: true }));
