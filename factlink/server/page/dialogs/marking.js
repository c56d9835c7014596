// Marking a name, a date or a number that the model missed or cut wrongly.

import { $, onSubmit } from "../dom.js";
import { asMention } from "../server.js";
import { attempt } from "../status.js";
import { mark } from "../work/edits.js";
import { NEW } from "../work/facts.js";
import * as state from "../work/state.js";
import { overlap, placesOf, wordsAt } from "../work/text.js";
import { close, optionAt, show } from "./dialog.js";
import { openLink } from "./link.js";

const dialog = $("marking");
let places = [];

/** It starts from the words that are selected in the text, if any. */
export function openMarking() {
  const selection = getSelection();
  const range = selection.rangeCount ? selection.getRangeAt(0).cloneRange() : null;
  const isInText = $("marked").contains(range?.commonAncestorContainer ?? null);
  $("words").value = isInText ? String(range).replace(/\s+/g, " ").trim() : "";
  $("kind").value = "entity";
  listPlaces();
  if (isInText) {
    range.setStart($("marked"), 0);
    const end = state.inSight().span[0] + Array.from(String(range)).length;
    $("where").selectedIndex = Math.max(0, places.findLastIndex((span) => span[0] < end));
  }
  show(dialog);
}

function listPlaces() {
  const { document, span } = state.inSight();
  places = placesOf(document.text, $("words").value, span);
  $("where").replaceChildren(...places.map((own, index) => optionAt(document.text, own, index)));
}

async function markWords() {
  const { document } = state.inSight();
  const span = places[$("where").selectedIndex];
  if (!span) throw new Error("These words are not on this page of the text. Type whole words as they stand there.");
  const [name, kind] = [wordsAt(document.text, span).replace(/\s+/g, " "), $("kind").value];
  const mention = { span, name, ...(await asMention(name, kind)) };
  if (!dialog.open) return;
  const earlier = document.mentions.find((own) => overlap(own.span, span) && !own.type);
  if (!mention.type && earlier && !earlier.id.startsWith(NEW)) mention.id = earlier.id;
  close(dialog);
  state.edit((own) => mark(own, mention));
  if (!mention.type) openLink(mention);
}

$("mark").addEventListener("click", openMarking);
$("words").addEventListener("input", listPlaces);
onSubmit(dialog.querySelector("form"), () => attempt(markWords));
