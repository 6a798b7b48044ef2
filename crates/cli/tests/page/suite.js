// One server and one browser for a file of tests. Any complaint in the console fails a test.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { after, before, test } from "node:test";
import { BINARY, launch, openCard, serve } from "./harness.js";

/** @typedef {import("./harness.js").Page} Page */

/** @type {Awaited<ReturnType<typeof serve>>} */
let server;
/** @type {import("playwright-core").Browser} */
let browser;

before(async () => {
  [server, browser] = await Promise.all([serve(), launch()]);
});
after(async () => {
  server.stop();
  await browser.close();
});

/**
 * @param {string} name
 * @param {import("playwright-core").BrowserContextOptions & { card?: string }} settings
 * @param {(page: Page) => Promise<void>} body
 */
export function pageTest(name, { card, ...settings }, body) {
  test(name, async () => {
    const page = await browser.newPage({ viewport: { width: 1366, height: 900 }, ...settings });
    /** @type {string[]} */
    const complaints = [];
    page.setDefaultTimeout(30_000);
    page.on("console", (message) => complaints.push(message.text()));
    page.on("pageerror", (error) => complaints.push(String(error.stack)));
    try {
      await page.goto(server.url.href);
      if (card) await openCard(page, card);
      await body(page);
      assert.deepEqual(complaints, []);
    } finally {
      await page.close();
    }
  });
}

/**
 * Runs a view's commands as shown, beside the table that it offers.
 * @param {Page} page
 * @param {string} suffix More for the shell, straight after the last command.
 */
export async function runCommands(page, suffix = "") {
  const cwd = mkdtempSync(join(tmpdir(), "downslope-"));
  if (await page.isVisible("#save")) {
    const [table] = await Promise.all([page.waitForEvent("download"), page.click("#save")]);
    await table.saveAs(join(cwd, table.suggestedFilename()));
  }
  const commands = await page.locator("#commands code").allInnerTexts();
  const env = { PATH: `${dirname(BINARY)}:${process.env.PATH}` };
  const printed = execFileSync("sh", ["-ec", commands.join("\n") + suffix], {
    cwd,
    env,
    encoding: "utf8",
  });
  rmSync(cwd, { recursive: true });
  return printed;
}

/**
 * The number in the box beside a slider.
 * @param {Page} page
 * @param {string} name
 */
export async function setting(page, name) {
  return Number(
    await page.getByRole("spinbutton", { name: `${name}, exactly`, exact: true }).inputValue(),
  );
}

/**
 * The number that follows `label` in an element's text.
 * @param {Page} page
 * @param {string} selector
 * @param {string} label
 */
export async function shown(page, selector, label) {
  const text = (await page.innerText(selector)).replace(/(×|(?<=\s))10(?=⁻)/g, (_, times) =>
    times ? "e" : "1e",
  );
  const [, rest = ""] = text.normalize("NFKC").replaceAll("−", "-").split(label);
  return Number.parseFloat(rest);
}

/**
 * @param {number} actual
 * @param {number} expected
 */
export function close(actual, expected, tolerance = 1e-3) {
  assert.ok(Math.abs(actual - expected) <= tolerance, `${actual} is not near ${expected}`);
}
