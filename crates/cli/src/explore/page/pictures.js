// Each picture is two layers of the server's SVG, so that moving marks repaint no backdrop.

import { make, part, refill, resize } from "./dom.js";
import { attachGrip } from "./grips.js";

/** @type {Record<string, string>} */
const SIGNS = {
  dots: "●",
  arrow: "➞",
  plane: "▰",
  disc: "●",
  ring: "○",
  up: "▲",
  down: "▼",
  diamond: "◆",
  square: "■",
};

/** The backdrops on show, by key. @type {Map<string, string>} */
let kept = new Map();

export const backdrops = () => [...kept.keys()];

/**
 * @param {Element} sheet
 * @param {Picture} picture
 */
export function paint(sheet, { key, backdrop, marks }) {
  refill(sheet, key, () => {
    const [ground] = make("div", { innerHTML: backdrop ?? kept.get(key) }).children;
    ground.ariaHidden = "true";
    return [ground, ground.cloneNode()];
  });
  sheet.children[1].innerHTML = marks;
}

/** @param {Picture["legend"][number]} entry */
function explain({ label, shape, colour }) {
  const kind = typeof shape === "string" ? shape : shape.marker;
  const sign = make(
    "i",
    { className: SIGNS[kind] ? "" : `stroke ${kind}`, ariaHidden: "true" },
    SIGNS[kind] ?? "",
  );
  sign.style.color = `rgb(${colour})`;
  return make("span", {}, sign, label);
}

/** @param {Picture[]} pictures */
export function showPictures(pictures) {
  const figures = resize(part("pictures"), pictures.length, (index) => {
    const sheet = make("div", { className: "sheet" });
    attachGrip(sheet, index);
    return make("figure", {}, sheet, make("figcaption"));
  });
  pictures.forEach((picture, index) => {
    const [sheet, legend] = figures[index].children;
    const still = picture.grip.kind === "none";
    Object.assign(sheet, {
      ariaLabel: picture.title,
      role: still ? "img" : "application",
      tabIndex: still ? -1 : 0,
    });
    sheet.setAttribute("data-grip", picture.grip.kind);
    paint(sheet, picture);
    refill(legend, picture.legend, () => picture.legend.map(explain));
  });
  kept = new Map(pictures.map(({ key, backdrop }) => [key, backdrop ?? kept.get(key) ?? ""]));
}
