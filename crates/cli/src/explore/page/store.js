// The page's state: the scene that the user has set, and the server's last reply to it.

import { fromAddress, toAddress } from "./address.js";

/** Browsers limit how often the address may change. */
const SETTLE_MS = 200;

export const store = {
  scene: fromAddress(location.hash),
  /** @type {Reply | null} */
  reply: null,
  /** Whether the last change was one of a stream, as in a drag. */
  gliding: false,
  /** Whether the pointer is turning a surface. */
  turning: false,
  /** Fires "scene" on each change, and "drawn" once an answer is on the page. */
  events: new EventTarget(),
};

let saving = 0;
let saved = location.hash;

function save() {
  clearTimeout(saving);
  // A link may just have been followed, with its event still to come.
  if (location.hash !== saved) return;
  history.replaceState(null, "", toAddress(store.scene));
  saved = location.hash;
}

/**
 * @param {Partial<Scene>} patch
 * @param {boolean} gliding
 */
export function change(patch, gliding = false) {
  Object.assign(store, { scene: { ...store.scene, ...patch }, gliding });
  clearTimeout(saving);
  saving = window.setTimeout(save, SETTLE_MS);
  store.events.dispatchEvent(new Event("scene"));
}

/**
 * Changes the scene while the axes and the angle stay as they are.
 * @param {Partial<Scene>} patch
 */
export function glide(patch) {
  const { x, y, angle } = store.scene;
  const turned = store.reply?.pictures.find((picture) => picture.angle)?.angle ?? null;
  const frame = ground();
  const held = frame && { x: x ?? frame.x.range, y: y ?? frame.y.range, angle: angle ?? turned };
  change({ ...held, ...patch }, true);
}

/** The picture whose axes the scene's `x` and `y` set, if there is one. */
export function ground() {
  const pictures = store.reply?.pictures.filter((picture) => picture.grip.kind === "point") ?? [];
  return pictures.length === 1 && store.scene.view !== "network" ? pictures[0] : null;
}

/** The scene's `at`, with the values that the server chose for the rest. */
export function point() {
  const knobs = store.reply?.knobs ?? [];
  const chosen = Object.fromEntries(knobs.map(({ name, value }) => [name, value]));
  return store.scene.refit ? chosen : { ...chosen, ...store.scene.at };
}

/**
 * Goes to another scene, so that the browser's Back returns to this one.
 * @param {Partial<Scene>} scene
 */
export function go(scene) {
  save();
  location.hash = toAddress(scene);
}

window.addEventListener("hashchange", () => {
  saved = location.hash;
  store.reply = null;
  change(fromAddress(location.hash));
});
