// What the pointer and the arrow keys do on a picture.

import { pause, play } from "./player.js";
import { shareOf, valueAt } from "./scale.js";
import { glide, point, store } from "./store.js";

/** @type {Record<string, Pair>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
/** The degrees that a surface turns for a drag right across it. */
const TURN = 200;

/**
 * Puts what the picture holds at these shares of its axes.
 * @param {Picture} picture
 * @param {number[]} shares
 */
function place({ grip, x, y }, shares) {
  const across = valueAt(x, shares[0]);
  if (grip.kind === "h") glide({ h: across });
  if (grip.kind === "step") pause(across);
  if (grip.kind !== "point") return;
  const moved = grip.names.map((name, k) => [name, k ? valueAt(y, shares[1]) : across]);
  const step = store.scene.view === "descent" ? null : store.scene.step;
  if (store.scene.view === "descent") pause();
  glide({ at: { ...point(), ...Object.fromEntries(moved) }, step });
}

/**
 * The inverse of `place`.
 * @param {Picture} picture
 */
function sharesOf({ grip, x, y }) {
  const { h, step } = store.scene;
  if (grip.kind === "point")
    return grip.names.map((name, k) => shareOf(k ? y : x, point()[name] ?? 0));
  return [shareOf(x, grip.kind === "h" ? h : (step ?? store.reply?.last ?? 0))];
}

/**
 * @param {Angle} from
 * @param {number[]} by
 */
function turn(from, [right, up]) {
  const azimuth = Math.round(from.azimuth - TURN * right) % 360;
  const elevation = Math.min(Math.max(Math.round(from.elevation - (TURN * up) / 2), 1), 89);
  glide({ angle: { azimuth, elevation } });
}

/**
 * @param {HTMLElement} sheet
 * @param {Picture} picture
 * @param {PointerEvent} press
 */
function drag(sheet, picture, press) {
  const { left, top } = sheet.getBoundingClientRect();
  const { rect, angle, grip } = picture;
  /** @param {PointerEvent} event */
  const shares = ({ clientX, clientY }) => [
    (clientX - left - rect.left) / rect.width,
    1 - (clientY - top - rect.top) / rect.height,
  ];
  /** @param {PointerEvent} event */
  const follow = (event) => {
    if (angle)
      turn(
        angle,
        shares(event).map((share, k) => share - shares(press)[k]),
      );
    else place(picture, shares(event));
  };
  store.turning = angle !== null;
  sheet.setPointerCapture(press.pointerId);
  sheet.onpointermove = follow;
  sheet.onlostpointercapture = () => {
    sheet.onpointermove = null;
    store.turning = false;
    if (angle) glide({});
  };
  sheet.onpointerup = ({ clientX, clientY }) => {
    const clicked = Math.hypot(clientX - press.clientX, clientY - press.clientY) < 4;
    const calm = matchMedia("(prefers-reduced-motion)").matches;
    if (clicked && !calm && grip.kind === "point" && store.scene.view === "descent") play();
  };
  follow(press);
}

/**
 * @param {HTMLElement} sheet
 * @param {number} index The sheet's place among the reply's pictures.
 */
export function attachGrip(sheet, index) {
  sheet.addEventListener("pointerdown", (press) => {
    const picture = store.reply?.pictures[index];
    if (picture && press.button === 0) drag(sheet, picture, press);
  });
  sheet.addEventListener("keydown", (event) => {
    const picture = store.reply?.pictures[index];
    if (!picture || !ARROWS[event.key] || event.altKey) return;
    event.preventDefault();
    const { angle, grip, x } = picture;
    const least = { angle: 0.025, step: 1 / (x.range[1] - x.range[0]) }[String(grip.kind)] ?? 0.01;
    const by = ARROWS[event.key].map((way) => way * least * (event.shiftKey ? 10 : 1));
    if (angle) turn(store.scene.angle ?? angle, by);
    else
      place(
        picture,
        sharesOf(picture).map((share, k) => share + by[k]),
      );
  });
}
