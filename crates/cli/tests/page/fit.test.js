// Tables in, fits out.

import assert from "node:assert/strict";
import { press, serve, settled, type } from "./harness.js";
import { close, pageTest, setting, shown } from "./suite.js";

/** @param {number} count */
function decay(count, header = "t,y") {
  const times = Array.from({ length: count }, (_, k) => (10 * k) / count);
  return [header, ...times.map((t, k) => `${t},${5 * Math.exp(-t / 2) + 0.01 * (-1) ** k}`)].join(
    "\n",
  );
}

/**
 * @param {import("./harness.js").Page} page
 * @param {string} name
 * @param {string} text
 */
async function drop(page, name, text) {
  const dataTransfer = await page.evaluateHandle(
    ([name, text]) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([text], name));
      return transfer;
    },
    [name, text],
  );
  await page.dispatchEvent("body", "drop", { dataTransfer });
  await page.locator("#commands", { hasText: name }).waitFor();
  await settled(page);
}

pageTest(
  "pasted rows are fitted, and a parameter is dragged off and back",
  { card: "The height of a sine" },
  async (page) => {
    await page.fill("#rows", decay(40));
    await type(page, "y ~ a*exp(-t/tau)");
    const [tau, best] = [
      await setting(page, "tau"),
      await shown(page, "#caption", "sum of squares "),
    ];
    close(tau, 2, 0.01);
    assert.match(await page.innerText("#sections"), /40 rows[\s\S]*Converged/);
    await page.getByRole("slider", { name: "tau" }).press("End");
    await settled(page);
    assert.ok((await setting(page, "tau")) > 2.1);
    assert.ok((await shown(page, "#caption", "sum of squares ")) > 10 * best);
    assert.match(await page.innerText("#commands"), /--fix a=[\d.]+,tau=/);
    await press(page, "Fit from here");
    close(await setting(page, "tau"), tau);
    assert.match(await page.innerText("#commands"), /--start a=/);
  },
);

pageTest("a file dropped on the gallery is fitted", {}, async (page) => {
  await drop(page, "run 7.csv", decay(20_000, "Time (s),y"));
  assert.equal(await page.inputValue("#formula"), "y ~ slope*`Time (s)` + offset");
  await type(page, "y ~ a*exp(-`Time (s)`/tau)");
  close(await setting(page, "a"), 5);
});

pageTest("the command line's formula and table open the page", {}, async (page) => {
  const server = await serve("side ~ a*u + c", "crates/downslope/examples/crescents.csv");
  try {
    await page.goto(server.url.href);
    await settled(page);
    assert.match(await page.innerText("#sections"), /200 rows/);
  } finally {
    server.stop();
  }
});

pageTest(
  "markup in a header, a file name or a formula stays text",
  { card: "A decay" },
  async (page) => {
    const [across, up] = ["</text></svg><img src=a>", "</mtext></math><b style=c>\\left&"];
    await drop(page, "<img src=d>.csv", decay(9, "t,counts"));
    await page.fill("#rows", decay(9, `${across},${up}`));
    await type(page, `\`${up}\` ~ k*\`${across}\``);
    assert.ok((await page.textContent("#pictures"))?.includes(across));
    assert.equal((await page.textContent("#maths"))?.normalize("NFKC"), `${up}∼k${across}`);
    assert.equal(await page.locator("main :is(img, b)").count(), 0);
    await type(page, "y ~ <img src=e>");
    assert.equal(await page.locator("main img").count(), 0);
  },
);
