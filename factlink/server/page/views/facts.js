// The list of facts, where each is accepted or rejected.

import { openLink } from "../dialogs/link.js";
import { $, make, refill, rove } from "../dom.js";
import { judge } from "../work/edits.js";
import { endOf, hundredths, keyOf, spansOf } from "../work/facts.js";
import * as state from "../work/state.js";
import { quote } from "../work/text.js";
import { kindOf, nameOf, titleOf } from "./entities.js";
import { light } from "./text.js";

const list = $("facts");
let facts = [];
let chosen = 0;

export function drawFacts(sight, isNewPage) {
  const hadFocus = list.contains(document.activeElement);
  const same = facts[chosen] ? sight.facts.findIndex((fact) => keyOf(fact) === keyOf(facts[chosen])) : -1;
  facts = sight.facts;
  const wanted = isNewPage ? facts.findIndex((fact) => !fact.verdict) : same < 0 ? chosen : same;
  refill(list, facts.map((fact, index) => row(sight.document, fact, index)));
  if (isNewPage) list.scrollTop = 0;
  choose(Math.max(0, Math.min(wanted, facts.length - 1)), isNewPage);
  if (hadFocus && !list.children[chosen]?.contains(document.activeElement)) focusFacts();
}

/** On this fact if it is in the list, and else on the chosen one. */
export function focusFacts(fact) {
  const index = fact ? facts.findIndex((own) => keyOf(own) === keyOf(fact)) : -1;
  (list.children[index < 0 ? chosen : index] ?? $("add")).focus();
}

/** Gives the chosen fact its verdict, and goes on to the next. */
export function decide(verdict) {
  if (!facts[chosen]) return;
  state.edit((document) => judge(document, facts[chosen], verdict));
  focusFacts(facts[chosen + 1]);
}

export function linkChosen(side) {
  if (facts[chosen]) openLink(endOf(facts[chosen], side), facts[chosen]);
}

function choose(index, scrolls) {
  chosen = index;
  for (const [number, item] of [...list.children].entries()) {
    item.classList.toggle("chosen", number === index);
    for (const own of [item, ...item.querySelectorAll("button")]) own.tabIndex = number === index ? 0 : -1;
  }
  light(facts[index] ? spansOf(facts[index]) : [], scrolls);
}

function row(document, fact, index) {
  const end = (side) => {
    const own = endOf(fact, side);
    const attributes = { class: `end ${kindOf(own)}`, title: titleOf(own), "data-key": `${index} ${side}` };
    return make("button", { ...attributes, click: () => openLink(own, fact) }, nameOf(document, own));
  };
  const button = (verdict, label, sign) => {
    const isSet = fact.verdict === verdict;
    const click = () => state.edit((own) => judge(own, fact, isSet ? undefined : verdict));
    const attributes = { "aria-label": label, title: label, "aria-pressed": isSet, "data-key": `${index} ${label}` };
    return make("button", { ...attributes, class: "verdict", click }, sign);
  };
  const words = spansOf(fact).length ? quote(document.text, spansOf(fact), 16) : [];
  const relation = make("i", { title: fact.relation }, fact.relation_name || fact.relation);
  return make(
    "li",
    { class: fact.verdict ?? "", "data-key": index, focusin: () => choose(index, true) },
    make("span", { class: "fact" }, end("head"), " ", relation, " ", end("tail")),
    make("small", { class: "quote" }, ...words.map((piece, n) => (n % 2 ? make("b", {}, piece) : piece))),
    make("span", { class: "score" }, fact.score === undefined ? "added" : (hundredths(fact.score) / 100).toFixed(2)),
    button("accepted", "Accept", "✓"),
    button("rejected", "Reject", "✕"),
  );
}

rove(list, "li");
