// What stands under the pictures: commands, tables, reports and working.

import { make, part, phrases, refill, resize } from "./dom.js";

/** @param {string[]} commands */
export function showCommands(commands) {
  const rows = resize(part("commands"), commands.length, () => {
    const code = make("code");
    const onclick = () => navigator.clipboard.writeText(code.textContent);
    return make("div", {}, code, make("button", { type: "button", onclick }, "Copy"));
  });
  rows.forEach((row, k) => {
    row.children[0].replaceChildren(...phrases(commands[k], /(?<= )(?=--)/));
  });
}

/** @param {Section} section */
function body(section) {
  if (section.kind === "text") {
    // A report indents its tables. Only its sentences may wrap.
    const lines = section.text.split(/(?<=\n)/);
    return make(
      "pre",
      {},
      ...lines.map((line) => (line.startsWith(" ") ? line : make("span", {}, line))),
    );
  }
  if (section.kind === "working") {
    const lines = section.lines.map(({ depth, mathml, rule }) => {
      const line = make("li", {}, make("div", { innerHTML: mathml }), make("small", {}, rule));
      line.style.marginLeft = `${Math.min(depth, 8)}em`;
      return line;
    });
    return make("ol", {}, ...lines);
  }
  const rows = section.rows.map((row, k) => {
    const cells = row.map((cell) => make(k ? "td" : "th", {}, cell));
    return make("tr", { ariaCurrent: k - 1 === section.current ? "step" : null }, ...cells);
  });
  return make("table", {}, ...rows);
}

/** @param {Section[]} sections */
export function showSections(sections) {
  resize(part("sections"), sections.length, () => make("section")).forEach((element, k) => {
    const section = sections[k];
    refill(element, section, () => [
      make("h2", {}, section.title),
      make("div", { className: "scrolls" }, body(section)),
    ]);
  });
}
