// The server's guards, tried on a server of the tests' own.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { Agent, request } from "node:http";
import { text } from "node:stream/consumers";
import { after, test } from "node:test";
import { gzipSync } from "node:zlib";
import { DEFAULTS } from "../../src/explore/page/address.js";
import { BINARY, serve } from "./harness.js";

const { url, stop } = await serve();
after(stop);

/**
 * @param {string} path
 * @param {Record<string, string>} headers
 * @param {string | Buffer} [body]
 */
async function send(path, headers, body) {
  const method = body === undefined ? "GET" : "POST";
  const outgoing = request(url, { path, headers, method, agent: new Agent({ keepAlive: true }) });
  const [response] = await once(outgoing.end(body), "response");
  return { status: response.statusCode, headers: response.headers, text: await text(response) };
}

/**
 * @param {Partial<Scene>} scene
 * @param {{ page: number, number: number }} [turn]
 */
async function ask(scene, turn) {
  const question = JSON.stringify({ scene: { ...DEFAULTS, ...scene }, turn });
  return JSON.parse((await send("/scene", { origin: url.origin }, question)).text);
}

const LINE = { view: "fit", formula: "y ~ a*x", rows: "x,y\n1,1\n2,2.1\n3,2.9" };

test("the page is served on loopback under a strict policy", async () => {
  const { status, headers } = await send("/", {});
  assert.deepEqual([url.hostname, status], ["127.0.0.1", 200]);
  assert.match(headers["content-security-policy"], /^default-src 'none'/);
  assert.doesNotMatch(headers["content-security-policy"], /unsafe|\*|http/);
  assert.equal((await send("/", { host: `localhost:${url.port}` })).status, 200);
});

test("another Host or Origin is refused", async () => {
  for (const name of ["example.test", "localhost.example.test", "localhost:1@example.test"]) {
    const host = `${name}:${url.port}`;
    assert.equal((await send("/", { host })).status, 403);
    assert.equal((await send("/scene", { host, origin: `http://${host}` }, "{}")).status, 403);
  }
  for (const origin of ["http://example.test", "null", "http://127.0.0.1", `${url.origin}0`]) {
    assert.equal((await send("/scene", { origin }, "{}")).status, 403);
  }
  assert.equal((await send("/table", {}, "x\n1")).status, 403);
});

test("no file is read on a request's word", async () => {
  const file = "crates/downslope/examples/crescents.csv";
  assert.match((await ask({ view: "slope", formula: `@${file}` })).fault.message, /@/);
  const { fault } = await ask({ view: "fit", formula: "side ~ a*u", file });
  assert.match(fault.message, /does not hold/);
  const { reply } = await ask({ ...LINE, predict: file, rivals: `@${file}` });
  assert.match(reply.notes.join(), /has no name.*@/);
  const question = JSON.stringify({ scene: { ...DEFAULTS, ...LINE } });
  const saved = await send(`/download?name=${file}`, { origin: url.origin }, question);
  assert.match(saved.text, /gives residuals.csv and fit.json, not/);
  for (const path of [`/${file}`, "/Cargo.toml", "/../Cargo.toml"]) {
    assert.equal((await send(path, {})).status, 404);
  }
});

test("a request's size is bounded", async () => {
  const { origin } = url;
  assert.equal((await send("/scene", { origin }, " ".repeat(300_000))).status, 413);
  const chunked = { origin, "transfer-encoding": "chunked" };
  assert.equal((await send("/scene", chunked, "{}")).status, 411);
  assert.equal((await send("/table", { origin }, Buffer.alloc((64 << 20) + 1))).status, 413);
  assert.match((await send("/table", { origin }, gzipSync("x\n1"))).text, /unpack/);
  for (const scene of [
    { view: "slope", formula: `${"x + ".repeat(2000)}x` },
    { view: "slope", formula: "sum(i = 1..5000, sin(i*x))" },
    { view: "descent", formula: "x^2", iterations: 1e9 },
    { view: "network", units: 1000 },
    { ...LINE, derive: "q = a\n".repeat(1000) },
  ]) {
    assert.match((await ask(scene)).fault.message, /at most|from 1 to/);
  }
  for (const asked of [
    { predict: "x=0:1000:1" },
    { inverse: "y=0:1:1,".repeat(50) },
    { rivals: "y ~ b*x\n".repeat(6) },
    { rivals: "y ~ sum(i = 1..5000, sin(i*b*x))" },
  ]) {
    assert.match((await ask({ ...LINE, ...asked })).reply.notes[0], /at most/);
  }
});

/** Minutes of work, in steps so short that even a busy machine soon sees an interruption. */
async function slowScene() {
  const rows = Array.from({ length: 10_000 }, (_, k) => k / 1000).join("\n");
  await send("/table?name=long", { origin: url.origin }, `t\n${rows}`);
  const formula = "mean(sum(i = 1..100, sin(i*a*t + b) + cos(i*t + c)))";
  return {
    view: "descent",
    formula,
    file: "long",
    methods: Array(9).fill("sign"),
    iterations: 3000,
  };
}

test("long work is interrupted, by a newer request or by the clock", async () => {
  const scene = await slowScene();
  // Left to the clock, the first to be asked would be the first to end.
  const [left, superseded] = [2, 1].map((page) => ask(scene, { page, number: 1 }));
  let first;
  // A newer request supersedes only work that has arrived, so these keep coming.
  for (let number = 2; !first; number++) {
    const newer = ask({ view: "slope", formula: "x" }, { page: 1, number });
    first = await Promise.race([
      left,
      superseded,
      newer.then(({ fault }) => assert.ifError(fault)),
    ]);
  }
  assert.equal(first, await superseded);
  for (const outcome of [first, await left]) assert.match(JSON.stringify(outcome), /Interrupted/);
});

test("a port that is taken is bad input", () => {
  const { status, stderr } = spawnSync(BINARY, ["explore", "--port", url.port], {
    encoding: "utf8",
  });
  assert.equal(status, 2);
  assert.match(stderr, /cannot serve on port/);
});
