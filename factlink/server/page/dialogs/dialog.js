// What the dialogs share.

import { make } from "../dom.js";
import { quote } from "../work/text.js";

let opener = null;

export function show(dialog) {
  const { activeElement } = document;
  opener = { box: activeElement.closest(".box, .view"), key: activeElement.dataset.key };
  dialog.querySelector(".fault").textContent = "";
  dialog.showModal();
}

/** The element that had the focus may have been redrawn meanwhile. */
export function close(dialog) {
  dialog.close();
  opener.box?.querySelector(`[data-key="${opener.key}"]`)?.focus();
}

/** An option that starts with the words at a span, so that typing them finds it. */
export function optionAt(text, span, value) {
  const [before, words, after] = quote(text, [span], 24);
  return make("option", { value }, `${words} — ${before}[${words}]${after}`);
}

for (const dialog of document.querySelectorAll("dialog")) {
  dialog.querySelector(".close").addEventListener("click", () => close(dialog));
  dialog.addEventListener("keydown", (event) => {
    if (event.key !== "Escape") return;
    event.preventDefault(); // A search box would only empty itself.
    close(dialog);
  });
}
