// The folds of the fit view, which stay shut until they are needed, and its files to save.

import { DEFAULTS } from "./address.js";
import { download } from "./client.js";
import { make, part } from "./dom.js";
import { showFault } from "./formula.js";
import { store } from "./store.js";

/** Opens just the folds whose controls the scene makes use of. */
function unfold() {
  for (const fold of part("analysis").querySelectorAll("details")) {
    fold.open = [...fold.querySelectorAll("[name], [data-name]")].some((control) => {
      const name = control.getAttribute("name") ?? control.getAttribute("data-name") ?? "";
      return Reflect.get(store.scene, name) !== Reflect.get(DEFAULTS, name);
    });
  }
}

/** @param {string} name */
async function save(name) {
  const outcome = await download(name, store.scene);
  if ("fault" in outcome) return showFault(outcome.fault);
  const href = URL.createObjectURL(new Blob([outcome.reply]));
  make("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}

for (const button of part("downloads").querySelectorAll("button"))
  button.addEventListener("click", () => save(button.value));
window.addEventListener("hashchange", unfold);
unfold();
