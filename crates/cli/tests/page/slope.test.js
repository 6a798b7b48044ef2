// Typing a formula, and dragging its tangent.

import assert from "node:assert/strict";
import { drag, settled, type } from "./harness.js";
import { close, pageTest, setting, shown } from "./suite.js";

pageTest(
  "a formula is typeset with its derivative as it is typed",
  { card: "A cubic" },
  async (page) => {
    await page.fill("#formula", "");
    await page.locator("#formula").pressSequentially("x*sin(x)");
    await settled(page);
    const [formula, derivative] = await page.locator("#maths math").allTextContents();
    assert.match(formula, /=xsin\W*\(x\)$/);
    assert.match(derivative, /^dfdx=.*xcos\W*\(x\)/);
    assert.match(await page.innerText("#sections"), /product rule/);
    close(await shown(page, "#pictures", "tangent, slope "), Math.sin(2) + 2 * Math.cos(2));
  },
);

pageTest(
  "an error is marked in place, over the last good picture",
  { card: "A cubic" },
  async (page) => {
    await type(page, "𝑎 + π × epx(x)");
    assert.equal(await page.textContent("#mirror mark"), "epx");
    assert.match(await page.innerText("#fault"), /\bexp\b/);
    assert.ok(await page.locator("#pictures figure").first().isVisible());
    await type(page, "if(x < 0, exp(x), 1/(1 + x))");
    assert.equal(await page.locator("#mirror mark").count(), 0);
    assert.equal(await page.locator("#maths mtable").count(), 2);
  },
);

pageTest("the tangent follows a drag and the arrow keys", { card: "A cubic" }, async (page) => {
  await drag(page, /The curve/, [0.6, 0.3], [0.25, 0.3]);
  const x = await setting(page, "x");
  assert.ok(x < 0);
  close(await shown(page, "#pictures", "tangent, slope "), 3 * x * x - 6 * x - 2);
  await page.keyboard.press("Shift+ArrowRight");
  await settled(page);
  assert.ok((await setting(page, "x")) > x + 0.3);
});

pageTest("a small h turns the secant into the tangent", { card: "A cubic" }, async (page) => {
  close(await shown(page, "#pictures", "secant for h = 1, slope "), 2);
  await page.getByRole("slider", { name: "h", exact: true }).press("Home");
  await settled(page);
  close(await shown(page, "#pictures", "secant for h = 0.0001, slope "), -2);
  close(await shown(page, "#pictures", "forward: off by "), 3e-4, 1e-5);
  await drag(page, /error of each difference/, [0.8, 0.5], [0.3, 0.5]);
  assert.ok((await setting(page, "h")) < 1e-10);
});

pageTest("the plane follows the point, and the surface turns", { card: "A bowl" }, async (page) => {
  const surface = page.getByRole("application", { name: /surface/ });
  const layers = () => surface.locator("svg").evaluateAll((all) => all.map((svg) => svg.innerHTML));
  const [ground, plane] = await layers();
  await drag(page, /contours/, [0.4, 0.4], [0.65, 0.65]);
  const [w1, w2] = [await setting(page, "w1"), await setting(page, "w2")];
  assert.ok(w1 > 0 && w2 < 0);
  close(await shown(page, "#pictures", "∂f/∂w1 = "), 2 * w1);
  close(await shown(page, "#pictures", "∂f/∂w2 = "), 2 * w2);
  assert.ok((await layers())[0] === ground && (await layers())[1] !== plane);
  await drag(page, /surface/, [0.5, 0.5], [0.7, 0.6]);
  assert.ok((await layers())[0] !== ground);
  assert.equal(await setting(page, "w1"), w1);
});

pageTest("awkward formulas are drawn or explained", { card: "A parabola" }, async (page) => {
  const drawn = [
    "abs(x - 5)",
    "log(-x)",
    "1/(x - 5)",
    "floor(x)",
    "x^x^x^x",
    "x*y*z",
    "sqrt(-1 - x^2 - y^2)",
  ];
  for (const view of ["Descent", "Slope"]) {
    await page.getByRole("button", { name: view, exact: true }).click();
    await page.locator(`body[data-view=${view.toLowerCase()}]`).waitFor();
    for (const formula of drawn) {
      await type(page, formula);
      assert.equal(await page.innerText("#fault"), "", `${view} of ${formula}`);
    }
    for (const formula of ["", "x +", "1/2x", "y ~ x", "sum(i = 1..999, w[i])"]) {
      await type(page, formula);
      assert.notEqual(await page.innerText("#fault"), "", `${view} of ${formula}`);
    }
  }
});
