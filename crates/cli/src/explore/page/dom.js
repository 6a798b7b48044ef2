// Finding and making elements. A string given as a child always stays text.

/**
 * @template {Element} T
 * @param {string} id
 * @param {new () => T} kind
 * @returns {T}
 */
export function find(id, kind) {
  const element = document.getElementById(id);
  if (element instanceof kind) return element;
  throw new Error(`the page has no #${id}`);
}

/** @param {string} id */
export const part = (id) => find(id, HTMLElement);

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/**
 * `text` in pieces, so that its lines break at `joints` where they can.
 * @param {string} text
 * @param {RegExp} joints
 */
export function phrases(text, joints) {
  return text.split(joints).map((piece) => make("span", { className: "phrase" }, piece));
}

/** @type {WeakMap<Element, string>} */
const sources = new WeakMap();

/**
 * Fills `parent` afresh, unless it was last filled from the same `source`.
 * @param {Element} parent
 * @param {unknown} source
 * @param {() => (Node | string)[]} children
 */
export function refill(parent, source, children) {
  const text = JSON.stringify(source);
  if (sources.get(parent) !== text) parent.replaceChildren(...children());
  sources.set(parent, text);
}

/**
 * Gives `parent` exactly `count` children, and keeps those that it has.
 * @param {Element} parent
 * @param {number} count
 * @param {(index: number) => Element} create
 */
export function resize(parent, count, create) {
  while (parent.children.length > count) parent.lastElementChild?.remove();
  while (parent.children.length < count) parent.append(create(parent.children.length));
  return [...parent.children];
}
