// Joins the parts: each change of scene goes to the server, and each answer to the page.

import "./analysis.js";
import { ask } from "./client.js";
import "./controls.js";
import { make, part, phrases, refill } from "./dom.js";
import { showFault } from "./formula.js";
import "./gallery.js";
import { showKnobs } from "./knobs.js";
import { backdrops, showPictures } from "./pictures.js";
import "./player.js";
import { showCommands, showSections } from "./sections.js";
import "./shapes.js";
import { change, store } from "./store.js";
import "./table.js";
import { theme } from "./theme.js";
import { showWiring } from "./wiring.js";

/** A drag waits this long for the answer in hand before it supersedes it. */
const PATIENCE_MS = 300;

let asked = 0;
let answered = 0;
let askedAt = 0;
let waiting = false;

async function refresh() {
  waiting = store.gliding && answered < asked && performance.now() - askedAt < PATIENCE_MS;
  if (waiting) return;
  const number = ++asked;
  askedAt = performance.now();
  part("bench").ariaBusy = "true";
  const outcome = store.scene.view === "gallery" ? null : await ask(store.scene, room(), number);
  if (number < asked) return;
  answered = number;
  if (outcome) show(outcome);
  if (waiting) return refresh();
  part("bench").ariaBusy = "false";
  store.events.dispatchEvent(new Event("drawn"));
}

/** @returns {Room} */
function room() {
  const height = Math.min(Math.max(window.innerHeight - 340, 400), 640);
  return {
    width: part("stage").clientWidth,
    height,
    theme: theme(),
    backdrops: backdrops(),
    turning: store.turning,
  };
}

/** @param {Outcome} outcome */
function show(outcome) {
  showFault("fault" in outcome ? outcome.fault : null);
  // After a slip in typing, the last good answer stays, faded.
  part("bench").dataset.answer = "reply" in outcome ? "fresh" : store.reply ? "stale" : "none";
  if ("fault" in outcome) return;
  const { reply } = outcome;
  store.reply = reply;
  part("bench").dataset.variables = String(reply.knobs.length);
  refill(part("maths"), reply.maths, () =>
    reply.maths.map((innerHTML) => make("div", { innerHTML })),
  );
  refill(part("notes"), reply.notes, () => reply.notes.map((note) => make("li", {}, note)));
  part("caption").replaceChildren(...phrases(reply.caption, /(?<= {2})/));
  showPictures(reply.pictures);
  showKnobs(reply.knobs);
  showWiring(reply.wiring);
  showCommands(reply.commands);
  showSections(reply.sections);
}

store.events.addEventListener("scene", refresh);
window.addEventListener("resize", () => change({}, true));
change({});
