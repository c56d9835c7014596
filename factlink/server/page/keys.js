// The single keys of a review. They act unless the focus is in a field or a dialog.

import { openAdding } from "./dialogs/adding.js";
import { openMarking } from "./dialogs/marking.js";
import { $ } from "./dom.js";
import { turn } from "./views/controls.js";
import { decide, focusFacts, linkChosen } from "./views/facts.js";
import { undo } from "./work/state.js";

const thenFocus = (act) => () => {
  act();
  focusFacts();
};
const KEYS = new Map(Object.entries({
  a: () => decide("accepted"),
  r: () => decide("rejected"),
  h: () => linkChosen("head"),
  t: () => linkChosen("tail"),
  f: () => openAdding(),
  m: openMarking,
  u: thenFocus(undo),
  n: thenFocus(() => turn(1)),
  p: thenFocus(() => turn(-1)),
}));

document.addEventListener("keydown", (event) => {
  const act = KEYS.get(event.key?.toLowerCase());
  const isTyping = event.target.closest("#form, dialog, select, input[type=number]");
  if (!act || isTyping || $("review").hidden || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  act();
});
