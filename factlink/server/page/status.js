// The notice at the foot of the window, which is in sight wherever the page is scrolled.

import { $ } from "./dom.js";

export function say(message, isFault = false) {
  $("status").textContent = message;
  $("status").classList.toggle("fault", isFault);
  $("dismiss").hidden = !message || !$("cancel").hidden;
}

/** Runs an action of the user's. Its fault is shown in the open dialog, or else in the notice. */
export async function attempt(act) {
  const own = document.querySelector("dialog[open] .fault");
  const tell = (message) => (own ? (own.textContent = message) : say(message, Boolean(message)));
  tell("");
  try {
    await act();
  } catch (error) {
    if (error.name !== "AbortError") tell(error.message);
  }
}

/** A share of null is not known yet. */
export function showProgress(message, share) {
  $("progress").hidden = $("cancel").hidden = false;
  if (share === null) $("progress").removeAttribute("value");
  else $("progress").value = share;
  if (!$("status").classList.contains("fault") && $("status").textContent !== message) say(message);
}

export function endProgress() {
  $("progress").hidden = $("cancel").hidden = true;
  say("");
}

$("dismiss").addEventListener("click", () => say(""));
