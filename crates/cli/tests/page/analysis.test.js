// The rest of a fit's analysis: groups, noise, intervals, predictions, rivals and files.

import assert from "node:assert/strict";
import { text } from "node:stream/consumers";
import { press, settled, type } from "./harness.js";
import { close, pageTest, runCommands, setting, shown } from "./suite.js";

/** @typedef {import("./harness.js").Page} Page */

/** @type {(page: Page, title: string) => Promise<void>} */
const unfold = (page, title) => page.locator("summary", { hasText: title }).press("Enter");

/**
 * @param {Page} page
 * @param {string} name
 * @param {string} value
 */
async function set(page, name, value) {
  const control = page.locator(`select[name=${name}]`);
  await ((await control.count())
    ? control.selectOption(value)
    : page.fill(`[name=${name}]`, value));
  await settled(page);
}

/**
 * Every report on the page is, to the letter, in what its commands print.
 * @param {Page} page
 */
async function assertCommandsAgree(page) {
  const printed = await runCommands(page);
  for (const report of await page.locator("#sections pre").allTextContents())
    assert.ok(printed.includes(report), `${report}\nis not in\n${printed}`);
}

pageTest(
  "each compound has a curve and a slider, and the address keeps the analysis",
  { card: "Dose and response" },
  async (page) => {
    assert.match(await page.innerText("figcaption"), /compound C[\s\S]*95% confidence/);
    await set(page, "derive", "shift = ec50[C]/ec50[A]");
    await page.getByLabel("level, exactly").fill("0.9");
    await set(page, "intervals", "bootstrap");
    const ratio = (await setting(page, "ec50[C]")) / (await setting(page, "ec50[A]"));
    close(await shown(page, "#caption", "shift = "), ratio, 0.1);
    await page.waitForURL(/bootstrap/);
    await page.reload();
    await settled(page);
    assert.equal(await page.getByLabel("derived values").isVisible(), true);
    assert.match(await page.innerText("#sections"), /90% bootstrap/);
    await assertCommandsAgree(page);

    await page.getByLabel("ec50[B], exactly").fill("40");
    await settled(page);
    assert.equal(await shown(page, "#caption", "ec50[B] = "), 40);
    assert.doesNotMatch(await page.innerText("figcaption"), /confidence/);
    await assertCommandsAgree(page);
  },
);

pageTest("many levels have few sliders, and stay text", { card: "A decay" }, async (page) => {
  const rows = Array.from({ length: 150 }, (_, k) => `<b>${k % 50},${k},${(k % 50) + Math.sin(k)}`);
  await press(page, "Clear");
  await page.fill("#rows", ["well,x,y", ...rows].join("\n"));
  await type(page, "y ~ a[well] + b*x");
  assert.equal(await page.locator("#knobs [type=range]").count(), 9);
  assert.match(await page.innerText("#stage"), /well <b>7[\s\S]*The first 8 of 50 groups/);
  assert.equal(await page.locator("main b").count(), 0);
});

pageTest("noise, weights and bands are chosen", { card: "A decay" }, async (page) => {
  assert.equal(await page.locator("details[open]").count(), 0);
  await unfold(page, "Noise");
  await set(page, "weights", "error");
  assert.match(await page.innerText("#commands"), /table.csv\s+--weights error\s+--plot/);
  await set(page, "noise", "poisson");
  assert.match(await page.innerText("#fault"), /counts set their own noise/);
  await set(page, "weights", "");
  assert.match(await page.innerText("#caption"), /deviance/);
  await assertCommandsAgree(page);
  const bands = page.locator("#pictures [fill-opacity]");
  assert.equal(await bands.count(), 2);
  await page.getByLabel("bands").uncheck();
  await settled(page);
  assert.equal(await bands.count(), 0);
});

pageTest("a calibration is read both ways, and saved", { card: "A calibration" }, async (page) => {
  assert.match(await page.innerText("figcaption"), /outlier/);
  await set(page, "predict", "cone=10");
  assert.match(await page.innerText("#notes"), /Predictions: .*`conc`/);
  await set(page, "predict", "conc=10,20");
  assert.deepEqual(await page.locator("#sections h2").allInnerTexts(), [
    "Inverse",
    "Predictions",
    "Report",
  ]);
  await assertCommandsAgree(page);
  await unfold(page, "Save");
  const written = await runCommands(page, " --export a --save b; cat a b");
  for (const [name, start] of [
    ["residuals.csv", "line,conc"],
    ["fit.json", "{"],
  ]) {
    const [file] = await Promise.all([page.waitForEvent("download"), press(page, name)]);
    const saved = await text(await file.createReadStream());
    assert.equal(file.suggestedFilename(), name);
    assert.ok(saved.startsWith(start) && written.includes(saved), saved);
  }
});

pageTest("rivals are drawn, scored and tested", { card: "Counting photons" }, async (page) => {
  await unfold(page, "Compare");
  await set(page, "rivals", "counts ~ a*epx(-ns/tau)");
  assert.match(await page.innerText("#notes"), /Comparison: in .*epx/);
  assert.equal(await page.locator("#mirror mark").count(), 0);
  await set(page, "rivals", "counts ~ a*exp(-ns/tau)");
  await page.getByLabel("nested").check();
  await settled(page);
  assert.match(await page.innerText("figcaption"), /1: .*ΔAICc 0\.0[\s\S]*2: .*ΔAICc [1-9]/);
  assert.match(await page.innerText("#sections"), /1 against 2: chi-square/);
  await assertCommandsAgree(page);
});

pageTest(
  "a named shape is written into the formula",
  { card: "Counting photons" },
  async (page) => {
    await type(page, "counts ~ b + ");
    await unfold(page, "Named shapes");
    await page.getByRole("button", { name: /^expdecay/ }).press("Enter");
    await page.keyboard.type("ns");
    await settled(page);
    assert.equal(await page.inputValue("#formula"), "counts ~ b + expdecay(ns, height, lifetime)");
    close(await setting(page, "lifetime"), 4, 0.5);
  },
);
