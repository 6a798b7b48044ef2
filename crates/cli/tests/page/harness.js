// Starts the binary's server, and drives its page in Chromium.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

/** @typedef {import("playwright-core").Page} Page */

export const BINARY = resolve(process.env.DOWNSLOPE ?? "target/debug/downslope");

/** @param {string[]} words What follows `downslope explore`. */
export async function serve(...words) {
  const server = spawn(BINARY, ["explore", "--port", "0", ...words], {
    stdio: ["ignore", "pipe", "ignore"],
  });
  const [line] = await once(createInterface(server.stdout), "line");
  return { url: new URL(line), stop: () => server.kill() };
}

export function launch() {
  const executablePath =
    process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/**
 * Waits until the page shows the answer to its latest change.
 * @param {Page} page
 */
export async function settled(page) {
  await page.locator("#bench[aria-busy=false]").waitFor({ state: "attached" });
}

/**
 * Opens a card of the gallery, which must be on show.
 * @param {Page} page
 * @param {string} title
 */
export async function openCard(page, title) {
  await page.getByRole("heading", { name: title, exact: true, level: 3 }).click();
  await page.locator("#bench[data-answer=fresh]").waitFor();
  await settled(page);
}

/**
 * Drags across a picture, between two places given as shares of its width and height.
 * @param {Page} page
 * @param {RegExp} name
 * @param {number[]} from
 * @param {number[]} to
 */
export async function drag(page, name, from, to, steps = 8) {
  const picture = page.getByRole("application", { name });
  await picture.scrollIntoViewIfNeeded();
  const box = await picture.boundingBox();
  if (!box) throw new Error(`no picture is called ${name}`);
  await page.mouse.move(box.x + from[0] * box.width, box.y + from[1] * box.height);
  await page.mouse.down();
  await page.mouse.move(box.x + to[0] * box.width, box.y + to[1] * box.height, { steps });
  await page.mouse.up();
  await settled(page);
}

/**
 * @param {Page} page
 * @param {string} formula
 */
export async function type(page, formula) {
  await page.fill("#formula", formula);
  await settled(page);
}

/**
 * @param {Page} page
 * @param {string} name
 */
export async function press(page, name) {
  await page.getByRole("button", { name, exact: true }).click();
  await settled(page);
}
