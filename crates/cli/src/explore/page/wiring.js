// A network's graph: values flow to the right, and gradients come back to the left.

import { make, part } from "./dom.js";

const ROW = 62;
const BOX = { width: 92, height: 52 };
/** Where the layers stand, on a wide screen and on a narrow one. */
const WIDE = [50, 400, 700, 850];
const NARROW = [50, 190, 310, 412];

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/** @param {number | null} value */
function numeral(value) {
  if (value === null) return "none";
  const size = Math.abs(value);
  const text =
    size !== 0 && (size < 1e-3 || size >= 1e3) ? value.toExponential(1) : value.toPrecision(3);
  return text.replaceAll("-", "−");
}

/**
 * @param {Part} node
 * @param {number[]} place
 */
function box({ name, value, gradient }, [x, y]) {
  return shape(
    "g",
    { class: "node", transform: `translate(${x} ${y})` },
    shape("rect", { x: -BOX.width / 2, y: -BOX.height / 2, rx: 8, ...BOX }),
    shape("text", { y: -11, class: "name" }, name),
    shape("text", { y: 4 }, `${numeral(value)} →`),
    shape("text", { y: 19, class: "gradient" }, `← ${numeral(gradient)}`),
  );
}

/**
 * @param {Part | null} weight
 * @param {number[][]} ends
 */
function wire(weight, [[x0, y0], [x1, y1]]) {
  const [left, right, value] = [x0 + BOX.width / 2, x1 - BOX.width / 2, weight?.value ?? 0];
  const [middle, sign] = [(left + right) / 2, value > 0 ? "positive" : value < 0 ? "negative" : ""];
  const about =
    weight && `${weight.name} = ${numeral(value)}, with gradient ${numeral(weight.gradient)}`;
  const d = `M${left} ${y0}C${middle} ${y0} ${middle} ${y1} ${right} ${y1}`;
  const width = weight ? 0.6 + 6 * Math.tanh(Math.abs(value) / 6) : 1.5;
  return shape(
    "path",
    { d, class: `wire ${sign}`, "stroke-width": width },
    shape("title", {}, about ?? ""),
  );
}

/** @param {Wiring | null} wiring */
export function showWiring(wiring) {
  part("wiring").hidden = !wiring;
  if (!wiring) return;
  const columns = innerWidth < 600 ? NARROW : WIDE;
  const height = ROW * Math.max(...wiring.layers.map((layer) => layer.length));
  const nodes = wiring.layers.flatMap((layer, column) =>
    layer.map((node, row) => ({
      node,
      place: [columns[column], (height * (row + 0.5)) / layer.length],
    })),
  );
  const places = Object.fromEntries(nodes.map(({ node, place }) => [node.name, place]));
  const graph = shape(
    "svg",
    { viewBox: `0 0 ${columns[3] + columns[0]} ${height}` },
    ...wiring.wires.map(({ from, to, weight }) => wire(weight, [places[from], places[to]])),
    ...nodes.map(({ node, place }) => box(node, place)),
  );
  const key =
    "Values go forward, and the gradient of the loss comes back. " +
    "A thick wire is a large weight: orange if positive, blue if negative.";
  part("wiring").replaceChildren(
    make("h2", {}, `One example, from side ${wiring.side}, through the network`),
    graph,
    make("small", {}, key),
  );
}
