// Racing optimisers, and training the network.

import assert from "node:assert/strict";
import { drag, press, settled } from "./harness.js";
import { close, pageTest, setting, shown } from "./suite.js";

/** @param {import("./harness.js").Page} page */
const currentRow = (page) => page.locator("tr[aria-current]").first().locator("td").allInnerTexts();

pageTest("a descent is stepped as by hand", { card: "A parabola" }, async (page) => {
  for (const _ of [0, 1, 2]) await press(page, "Step");
  assert.deepEqual(await currentRow(page), ["2", "3.47", "0.1609", "2.94"]);
  await press(page, "Back");
  assert.deepEqual(await currentRow(page), ["1", "4.1", "2.41", "4.2"]);
  await page.getByLabel("rate, exactly").fill("0.5");
  await settled(page);
  assert.deepEqual(await currentRow(page), ["1", "2", "−2", "0"]);
});

pageTest(
  "a click starts a race, which plays, pauses and ends",
  { card: "Rosenbrock's valley" },
  async (page) => {
    await page.getByRole("application", { name: /contours/ }).click();
    close(await setting(page, "x"), 0, 0.3);
    await page.locator("#caption", { hasText: /^Step ([3-9]|\d\d+):/ }).waitFor();
    await press(page, "Pause");
    const step = await shown(page, "#caption", "Step ");
    await page.waitForTimeout(300);
    assert.ok(step < 600 && step === (await shown(page, "#caption", "Step ")));
    await page.getByLabel("Step shown").fill("590");
    await press(page, "Play");
    await page.locator("#play", { hasText: "Play" }).waitFor();
    assert.equal(await shown(page, "#caption", "Step "), 600);
    assert.ok((await shown(page, "#caption", "newton ")) < 1e-12);
    assert.ok(
      (await shown(page, "#caption", "momentum ")) < (await shown(page, "#caption", "gd ")),
    );
  },
);

pageTest("momentum without memory is plain descent", { card: "Momentum" }, async (page) => {
  await page.getByRole("slider", { name: "momentum" }).press("Home");
  await page.getByLabel("adam").check();
  await settled(page);
  const tables = await page.locator("#sections table").allInnerTexts();
  assert.ok(tables.length === 3 && tables[0] === tables[1] && tables[0] !== tables[2]);
});

pageTest("all the extrema in view are shown", { card: "Himmelblau's function" }, async (page) => {
  assert.match(await page.innerText("#pictures"), /minimum \(4\)\W*maximum \(1\)\W*saddle \(4\)/);
  await page.getByLabel("x, exactly").fill("3");
  await page.getByLabel("y, exactly").fill("2");
  for (const _ of [0, 1]) await press(page, "Zoom in");
  assert.doesNotMatch(await page.innerText("#pictures"), /maximum|saddle/);
  assert.match(await page.innerText("#commands"), /extrema .* --bounds x=1.75:4.25,y=0.75:3.25/);
});

pageTest(
  "the network learns, and its gradients obey the chain rule",
  { card: "Two crescents" },
  async (page) => {
    assert.match(await page.innerText("#caption"), /160 of 160/);
    await press(page, "Step");
    assert.ok((await shown(page, "#caption", "loss = ")) > 0.3);
    await drag(page, /score/, [0.5, 0.5], [0.25, 0.3]);
    assert.match(await page.innerText("#wiring h2"), /side 1/);
    /** @param {string} name */
    const node = async (name) => {
      const texts = await page
        .locator(".node", { hasText: name })
        .locator("text")
        .allTextContents();
      return texts.slice(1).map((text) => Number(text.replace(/[←→]/, "").replaceAll("−", "-")));
    };
    const [[score, back], [loss], [, unit]] = await Promise.all(
      ["score", "loss", "h[1]"].map(node),
    );
    close(loss, Math.log1p(Math.exp(-score)), 0.01);
    close(back, 1 / (1 + Math.exp(-score)) - 1, 0.01);
    const weight = await page.innerText("#sections tr:nth-child(2) td:nth-child(8)");
    close(unit, back * Number(weight.replace("−", "-")), 0.01);
  },
);
