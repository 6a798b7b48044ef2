// The gallery: a card for each example, with a picture that the server draws.

import { DEFAULTS, toAddress } from "./address.js";
import { ask } from "./client.js";
import { make, part } from "./dom.js";
import { SHELVES } from "./examples.js";
import { paint } from "./pictures.js";
import { store } from "./store.js";
import { theme } from "./theme.js";

const cards = SHELVES.flatMap(({ heading, view, examples }) => {
  const cards = examples.map(({ title, hint, ...settings }) => {
    const scene = { ...DEFAULTS, view, ...settings };
    const sheet = make("div", { className: "sheet" });
    const words = [make("h3", {}, title), make("code", {}, scene.formula), make("p", {}, hint)];
    return {
      scene,
      sheet,
      link: make("a", { href: toAddress(scene) }, sheet, ...words),
      theme: "",
    };
  });
  const shelf = make("div", { className: "shelf" }, ...cards.map((card) => card.link));
  part("gallery").append(make("h2", {}, heading), shelf);
  return cards;
});

/** @param {(typeof cards)[number]} card */
async function illustrate(card) {
  card.theme = theme();
  const size = { width: 350, height: 300 };
  const outcome = await ask(card.scene, {
    ...size,
    theme: card.theme,
    backdrops: [],
    thumbnail: true,
  });
  if ("fault" in outcome) return;
  const [picture] = outcome.reply.pictures;
  const { left, top, width, height } = picture.rect;
  paint(card.sheet, picture);
  if (picture.angle) return;
  // Only the inside of flat axes shows.
  for (const layer of card.sheet.children) {
    layer.setAttribute("viewBox", `${left + 2} ${top + 2} ${width - 4} ${height - 4}`);
    layer.setAttribute("preserveAspectRatio", "xMidYMid slice");
  }
}

let drawing = false;

store.events.addEventListener("scene", async () => {
  if (drawing) return;
  drawing = true;
  for (;;) {
    const card = cards.find((card) => card.theme !== theme());
    if (!card || store.scene.view !== "gallery") break;
    await illustrate(card);
  }
  drawing = false;
});
