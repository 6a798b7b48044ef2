// Play, pause and step through a run.

import { find, part } from "./dom.js";
import { glide, store } from "./store.js";

const bar = find("step", HTMLInputElement);
let playing = false;
let timer = 0;

const last = () => store.reply?.last ?? 0;
const now = () => Math.min(store.scene.step ?? last(), last());

/** @param {boolean} on */
function setPlaying(on) {
  playing = on;
  clearTimeout(timer);
  part("play").textContent = on ? "Pause" : "Play";
}

/** @param {number} step */
function moveTo(step) {
  glide({ step: step < last() ? Math.max(step, 0) : null });
}

/** @param {number} [step] Where to stop, if not here. */
export function pause(step) {
  setPlaying(false);
  if (step !== undefined) moveTo(step);
}

export function play() {
  setPlaying(true);
  glide({ step: now() < last() ? now() : 0 });
}

// Most happens early in a run, so that goes slowest.
store.events.addEventListener("drawn", () => {
  Object.assign(bar, { max: `${last()}`, value: `${now()}` });
  setPlaying(playing && now() < last());
  const wait = Math.max(Math.min(4000 / last(), 500), 160 / (1 + now() / 3), 16);
  if (playing) timer = window.setTimeout(() => moveTo(now() + 1 + Math.floor(now() / 80)), wait);
});

part("play").addEventListener("click", () => (playing ? pause() : play()));
part("back").addEventListener("click", () => pause(now() - 1));
part("forward").addEventListener("click", () => pause(now() < last() ? now() + 1 : 0));
bar.addEventListener("input", () => pause(bar.valueAsNumber));
window.addEventListener("hashchange", () => pause());
