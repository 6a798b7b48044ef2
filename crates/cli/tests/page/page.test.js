// What all views share: the gallery, the address, the command, the keyboard and the screen.

import assert from "node:assert/strict";
import { SHELVES } from "../../src/explore/page/examples.js";
import { drag, openCard, press, settled } from "./harness.js";
import { close, pageTest, runCommands, setting, shown } from "./suite.js";

pageTest("every card of the gallery has a picture, and opens", {}, async (page) => {
  const examples = SHELVES.flatMap((shelf) => shelf.examples);
  await page
    .locator(".shelf a:has(svg)")
    .nth(examples.length - 1)
    .waitFor();
  for (const { title } of examples) {
    await openCard(page, title);
    assert.ok((await page.locator("#pictures svg + svg path").count()) > 1, title);
    assert.equal((await page.innerText("#notes")) !== "", title === "Too large a rate", title);
    await page.goBack();
  }
});

pageTest("each view's command gives what the view shows", {}, async (page) => {
  for (const [title, label, printed] of /** @type {const} */ ([
    ["A cubic", "secant for h = 1, slope ", /df\/dx +(\S+) +-2 /],
    ["Himmelblau's function", "loss of gd ", /gd +[a-z ]+\d+ +(\S+)/],
    ["A decay", "chi-square ", /Chi-square: (\S+)/],
    ["A ring", "loss = ", /Value reached: (\S+)/],
  ])) {
    await openCard(page, title);
    const onPage = await shown(page, "#stage", label);
    close(Number((await runCommands(page)).match(printed)?.[1]) / onPage, 1, 0.01);
    await press(page, "Gallery");
  }
});

pageTest("the address holds the state", { card: "A bowl" }, async (page) => {
  await drag(page, /contours/, [0.5, 0.5], [0.6, 0.7]);
  await drag(page, /surface/, [0.5, 0.5], [0.2, 0.4]);
  await page.getByLabel("w1, exactly").fill("0.125");
  await page.waitForURL(/0\.125/);
  const before = await page.innerHTML("#pictures");
  await page.reload();
  await settled(page);
  assert.ok((await page.innerHTML("#pictures")) === before);
  await page.goto(new URL("#view=descent&formula=x^2&methods=7&rate={&x=[1]", page.url()).href);
  await page.locator("#fault", { hasText: "address" }).waitFor();
});

pageTest("the keyboard alone opens a problem and moves its point", {}, async (page) => {
  /** @param {string} selector */
  const tabTo = async (selector) => {
    for (let k = 0; k < 20 && !(await page.locator(`${selector}:focus`).count()); k++) {
      await page.keyboard.press("Tab");
    }
  };
  await tabTo("nav [value=descent]");
  await page.keyboard.press("Enter");
  await page.locator("#bench[data-answer=fresh]").waitFor();
  await tabTo("#forward");
  await page.keyboard.press("Space");
  await page.locator("#caption", { hasText: "Step 0:" }).waitFor();
  await tabTo(".sheet");
  await page.keyboard.press("ArrowUp");
  await settled(page);
  assert.deepEqual([await setting(page, "x"), await setting(page, "y")], [-1.2, 1.94]);
});

pageTest(
  "a narrow dark screen holds every view",
  { viewport: { width: 360, height: 700 }, colorScheme: "dark" },
  async (page) => {
    const paper = () => page.locator("#pictures rect").first().getAttribute("fill");
    const overflow = () => page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
    for (const title of ["A cubic", "A saddle", "Dose and response", "A ring"]) {
      await press(page, "Gallery");
      assert.ok((await overflow()) <= 0);
      await openCard(page, title);
      assert.ok((await overflow()) <= 0, title);
      assert.equal(await paper(), "#16191d");
    }
    await press(page, "Light");
    assert.equal(await paper(), "#ffffff");
  },
);
