// What stands round the text and the facts: the way through the documents, the slider, the counts.

import { $, counted } from "../dom.js";
import { isReading } from "../reading.js";
import { isShown } from "../work/facts.js";
import * as state from "../work/state.js";
import { kindOf } from "./entities.js";

export function drawControls(sight) {
  const { document, pages, page } = sight;
  const all = state.ordered();
  const place = all.indexOf(document);
  $("name").textContent = $("name").title = /^\d+$/.test(document.id) ? `Text no. ${document.id}` : document.id;
  $("documents").hidden = all.length < 2;
  Object.assign($("place"), { value: place + 1, max: all.length });
  $("count").textContent = `of ${all.length.toLocaleString("en")}`;
  $("order").value = state.view.order;
  $("pages").hidden = pages.length < 2;
  $("page").textContent = `Page ${page + 1} of ${pages.length}`;
  const idle = {
    previous: place === 0,
    next: place === all.length - 1,
    "page-back": page === 0,
    "page-on": page === pages.length - 1,
    undo: !state.canUndo(),
  };
  // A button that is disabled outright would lose the keyboard's focus.
  for (const [id, isIdle] of Object.entries(idle)) $(id).ariaDisabled = isIdle;

  const unread = all.filter((own) => !own.isRead).length;
  $("resume").hidden = !unread || isReading();
  $("resume").textContent = `Read ${counted(unread, "unread text")}`;
  const { lowest } = state.filter();
  Object.assign($("score"), { min: state.floor(), value: lowest });
  $("lowest").value = $("score").ariaValueText = (lowest / 100).toFixed(2);
  $("complete").checked = Boolean(document.complete);
  $("summary").textContent = document.isRead ? summary(sight) : "The model has not read this text yet.";
  $("done").textContent = `${all.filter((own) => own.isReviewed).length} of ${counted(all.length, "text")} reviewed.`;
}

/** It says why there are no more facts. */
function summary({ document, allFacts }) {
  const shownWith = (change) => allFacts.filter((fact) => isShown(fact, { ...state.filter(), ...change })).length;
  const shown = shownWith({});
  const [lower, unlinked] = [shownWith({ lowest: 0 }) - shown, shownWith({ newEntities: true }) - shown];
  const decided = allFacts.filter((fact) => fact.verdict).length;
  const entities = [...new Map(document.mentions.filter((own) => !own.type).map((own) => [own.id, own])).values()];
  const lacking = entities.filter((own) => kindOf(own) === "new").length;
  const parts = [`${counted(shown, "fact")}${decided ? `, ${decided} reviewed` : ""}.`];
  if (lower) parts.push(`A lower score shows ${lower.toLocaleString("en")} more.`);
  if (!entities.length) parts.push("No name was found.");
  else if (lacking) parts.push(`Entities with no link to the knowledge base: ${lacking} of ${entities.length}.`);
  if (unlinked) parts.push(`Tick the box above for ${counted(unlinked, "fact")} about them.`);
  return parts.join(" ");
}

function goTo(place) {
  const all = state.ordered();
  const { key } = all[Math.max(0, Math.min(place, all.length - 1))];
  state.look(key === state.view.key ? {} : { key, page: 0 });
}

const turnDocument = (step) => goTo(state.ordered().indexOf(state.inSight().document) + step);

function turnPage(step) {
  const { page, pages } = state.inSight();
  if (pages[page + step]) state.look({ page: page + step });
  return Boolean(pages[page + step]);
}

/** To the next page of the document or, past its end, to the next document. */
export const turn = (step) => turnPage(step) || turnDocument(step);

$("previous").addEventListener("click", () => turnDocument(-1));
$("next").addEventListener("click", () => turnDocument(1));
$("place").addEventListener("change", () => goTo(Math.round($("place").valueAsNumber || 1) - 1));
$("page-back").addEventListener("click", () => turnPage(-1));
$("page-on").addEventListener("click", () => turnPage(1));
$("order").addEventListener("change", () => {
  const order = $("order").value;
  state.look({ order, key: state.ordered(order)[0].key, page: 0 });
});
$("score").addEventListener("input", () => state.look({ lowest: $("score").valueAsNumber }));
$("new").addEventListener("change", () => state.look({ newEntities: $("new").checked }));
$("undo").addEventListener("click", state.undo);
$("complete").addEventListener("change", () => state.edit((own) => (own.complete = $("complete").checked)));
