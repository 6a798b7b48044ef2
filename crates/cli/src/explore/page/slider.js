// A slider, beside a box for typing the number exactly.

import { make } from "./dom.js";
import { shareOf, valueAt } from "./scale.js";

const NOTCHES = 200;

export class Slider {
  /**
   * @param {string} label
   * @param {Scale} along
   * @param {(value: number) => void} onChange
   */
  constructor(label, along, onChange) {
    this.along = along;
    const counts = along.scale === "count";
    this.notches = counts ? along.range[1] - along.range[0] : along.scale === "log" ? 100 : NOTCHES;
    this.bar = make("input", { type: "range", min: "0", max: `${this.notches}`, ariaLabel: label });
    this.box = make("input", {
      type: "number",
      step: counts ? "1" : "any",
      ariaLabel: `${label}, exactly`,
    });
    /** @type {Node[]} */
    this.parts = [make("span", { title: label }, label), this.bar, this.box];
    this.bar.addEventListener("input", () => {
      onChange(valueAt(this.along, this.bar.valueAsNumber / this.notches));
    });
    this.box.addEventListener("input", () => {
      if (this.box.value && this.box.validity.valid) onChange(this.box.valueAsNumber);
    });
  }

  /** @param {number} value */
  show(value) {
    const small = value !== 0 && Math.abs(value) < 1e-4;
    const short = Number(value.toPrecision(6));
    const text = small ? short.toExponential() : String(short);
    this.bar.ariaValueText = text;
    // The control in the user's hand is left alone.
    const notch = this.bar.valueAsNumber / this.notches;
    if (valueAt(this.along, notch) !== value)
      this.bar.value = `${shareOf(this.along, value) * this.notches}`;
    if (document.activeElement !== this.box || this.box.valueAsNumber !== value)
      this.box.value = text;
  }
}
