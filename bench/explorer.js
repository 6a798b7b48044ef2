// How soon the explorer answers a drag or a new formula, in Chromium.
//
//   cargo build --release && DOWNSLOPE=target/release/downslope npm run bench
//
// "Answered" runs from the page's first sight of an event until the reply is in the document and
// laid out. "Painted" goes on to the end of the next frame, and so includes the wait for it.

import assert from "node:assert/strict";
import { launch, openCard, serve } from "../crates/cli/tests/page/harness.js";

/** @typedef {import("playwright-core").Page} Page */

const MOVES = 60;
const DRAGS = [
  ["point on a curve", "A cubic", ".sheet[data-grip=point]"],
  ["h", "A cubic", ".sheet[data-grip=h]"],
  ["point and tangent plane", "A bowl", ".sheet[data-grip=point]"],
  ["turning a surface", "A bowl", ".sheet[data-grip=angle]"],
  ["start of a race, 3 × 600 steps", "Rosenbrock's valley", ".sheet[data-grip=point]"],
  ["start of a race, with extrema", "Himmelblau's function", ".sheet[data-grip=point]"],
  ["parameter of a fit", "Two peaks", "#knobs [type=range]"],
  ["parameter of a fit with groups", "Dose and response", "#knobs [type=range]"],
  ["step of a network", "Two crescents", ".sheet[data-grip=step]"],
];
/** @type {[string, string, (k: number) => string][]} */
const FORMULAS = [
  ["curve", "A cubic", (k) => `sin(${k + 1}x/9)*exp(-x^2/4) + log(1 + x^2)`],
  ["surface", "A bowl", (k) => `sin(${k + 9}x/20)*cos(y) + x^2/9`],
  ["race", "Rosenbrock's valley", (k) => `(1 - x)^2 + ${k + 20}(y - x^2)^2`],
  ["fit, with no starts", "A decay", (k) => `counts ~ a*exp(-(t/tau)^p) + c + ${k}t/50`],
  [
    "fit with groups and profiles",
    "Dose and response",
    (k) => `effect ~ hill(dose, top, ec50[compound], n) + ${k}/9`,
  ],
];

/** Runs in the page: `window.timing` becomes a promise of the next event's two times. */
async function arm(/** @type {string} */ kind) {
  const module = "/store.js";
  const { events } = (await import(module)).store;
  /** @type {(target: EventTarget, kind: string) => Promise<number>} */
  const next = (target, kind) =>
    new Promise((resolve) =>
      target.addEventListener(kind, () => resolve(performance.now()), {
        once: true,
        capture: true,
      }),
    );
  const timing = async () => {
    const [began] = await Promise.all([next(window, kind), next(events, "drawn")]);
    document.body.getBoundingClientRect();
    const answered = performance.now();
    await new Promise(requestAnimationFrame);
    await new Promise((resolve) => setTimeout(resolve));
    return [answered - began, performance.now() - began];
  };
  Reflect.set(window, "timing", timing());
}

/**
 * @param {Page} page
 * @param {string} kind The event that `act` causes.
 * @param {(k: number) => Promise<void>} act
 */
async function measure(page, kind, act) {
  /** @type {number[][]} */
  const times = [];
  const seen = new Set();
  for (let k = 0; k < MOVES; k++) {
    await page.evaluate(arm, kind);
    await act(k);
    times.push(await page.evaluate(() => Reflect.get(window, "timing")));
    assert.equal(await page.textContent("#fault"), "");
    seen.add(
      await page.$$eval("#pictures svg + svg", (all) => all.map((svg) => svg.innerHTML).join()),
    );
    // As a hand would, this lets the frame reach the screen.
    await page.waitForTimeout(30);
  }
  assert.ok(seen.size > 0.9 * MOVES, `only ${seen.size} pictures at ${page.url()}`);
  /** @type {(column: number, share: number) => number} */
  const quantile = (column, share) =>
    Number(
      times
        .map((time) => time[column])
        .sort((a, b) => a - b)
        [Math.floor(share * MOVES)].toFixed(1),
    );
  return {
    answered: quantile(0, 0.5),
    "answered, 95%": quantile(0, 0.95),
    painted: quantile(1, 0.5),
  };
}

const [server, browser] = await Promise.all([serve(), launch()]);
const page = await browser.newPage({ viewport: { width: 1366, height: 900 } });
/** @type {Record<string, object>} */
const milliseconds = {};
try {
  await page.goto(server.url.href);
  for (const [name, card, selector] of DRAGS) {
    await openCard(page, card);
    const box = await page.locator(selector).first().boundingBox();
    assert.ok(box);
    /** @param {number} k */
    const move = (k) =>
      page.mouse.move(box.x + box.width * (0.2 + (0.6 * k) / MOVES), box.y + box.height * 0.45);
    await move(-1);
    await page.mouse.down();
    await page.waitForTimeout(200);
    milliseconds[`drag: ${name}`] = await measure(page, "pointermove", (k) => move(k + 1));
    await page.mouse.up();
    await page.goBack();
  }
  for (const [name, card, formula] of FORMULAS) {
    await openCard(page, card);
    milliseconds[`formula: ${name}`] = await measure(page, "input", (k) =>
      page.fill("#formula", formula(k)),
    );
    await page.goBack();
  }
  console.table(milliseconds);
} finally {
  server.stop();
  await browser.close();
}
