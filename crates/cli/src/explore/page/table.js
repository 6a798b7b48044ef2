// The table: typed, pasted, dropped or chosen. A short one lives in the address, and any other
// is sent to the server once and known by its name.

import { upload } from "./client.js";
import { find, make, part, refill } from "./dom.js";
import { showFault } from "./formula.js";
import { change, store } from "./store.js";

const MOST_IN_ADDRESS = 8000;

const box = find("rows", HTMLTextAreaElement);
const picker = find("file", HTMLInputElement);

/** @param {Partial<Scene>} source */
function use(source) {
  const afresh = store.scene.view === "fit" ? { at: {}, refit: false } : {};
  change({ rows: "", file: "", x: null, y: null, ...afresh, ...source });
}

/** @param {File} file */
async function send(file) {
  const outcome = await upload(file.name, file);
  if ("fault" in outcome) {
    // The gallery has no place for a message.
    store.events.addEventListener("drawn", () => showFault(outcome.fault), { once: true });
    return change(store.scene.view === "gallery" ? { view: "fit" } : {});
  }
  const [x, y = x] = outcome.reply.map((name) =>
    /^[a-z$]\w*$/i.test(name) ? name : `\`${name}\``,
  );
  const hasModel =
    ["fit", "descent"].includes(store.scene.view) && /~|sum|mean/.test(store.scene.formula);
  const line = hasModel ? {} : { view: "fit", formula: `${y} ~ slope*${x} + offset`, at: {} };
  use({ file: file.name, sigma: "", weights: "", ...line });
}

/** @param {string} text */
function take(text) {
  if (text.length <= MOST_IN_ADDRESS) use({ rows: text });
  else send(new File([text], "table.csv"));
}

box.addEventListener("input", () => take(box.value));
// A long paste never enters the box, which would be slow to lay it out.
box.addEventListener("paste", (event) => {
  const text = event.clipboardData?.getData("text") ?? "";
  if (text.length <= MOST_IN_ADDRESS) return;
  event.preventDefault();
  take(text);
});
part("choose").addEventListener("click", () => picker.click());
part("forget").addEventListener("click", () => use({ sigma: "", weights: "" }));
picker.addEventListener("change", () => {
  if (picker.files?.length) send(picker.files[0]);
  picker.value = "";
});
window.addEventListener("dragover", (event) => event.preventDefault());
window.addEventListener("drop", (event) => {
  if (!event.dataTransfer?.files.length) return;
  event.preventDefault();
  send(event.dataTransfer.files[0]);
});

store.events.addEventListener("scene", () => {
  const { rows, file } = store.scene;
  if (box.value !== rows) box.value = rows;
  box.placeholder = file ? `Using ${file}` : "Paste rows here,\nor drop a file on the page";
});

store.events.addEventListener("drawn", () => {
  const { view, rows, sigma, weights, pattern } = store.scene;
  for (const [id, chosen] of Object.entries({ sigma, weights })) {
    const names = [...new Set(["", ...(store.reply?.columns ?? []), chosen])];
    refill(part(id), names, () =>
      names.map((value) => make("option", { value, selected: value === chosen }, value || "none")),
    );
  }
  // The command needs the table as a file.
  const text = `data:text/csv,${encodeURIComponent(rows.toWellFormed())}`;
  const [download, href] =
    view === "network" ? [`${pattern}.csv`, `${pattern}.csv`] : ["table.csv", text];
  const hidden = view !== "network" && !rows;
  Object.assign(part("save"), { download, href, hidden, textContent: `Save ${download}` });
});
