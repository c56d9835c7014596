// What a reviewer can do to a document. Each function changes the document that it is given.

import { endOf, endsOf, isMention, keyOf, nameIn } from "./facts.js";
import { isSame, lettersOf, overlap } from "./text.js";

const SIDES = ["head", "tail"];

/**
 * A fact is accepted at one pair of mentions at a time, since others may not state it. It is rejected
 * at all of them. With no verdict, it is unreviewed again.
 */
export function judge(document, fact, verdict) {
  const key = keyOf(fact);
  for (const triple of document.triples.filter((own) => keyOf(own) === key)) {
    const isThis = SIDES.every((side) => isSame(triple[`${side}_span`], fact[`${side}_span`]));
    if (isThis || verdict !== "accepted") triple.verdict = verdict;
    else if (triple.verdict === "rejected") triple.verdict = undefined;
  }
}

export function addFact(document, head, relation, tail) {
  const fact = { relation: relation.id, relation_name: relation.name };
  setEnd(fact, "head", { ...head, name: nameIn(document, head) });
  setEnd(fact, "tail", { ...tail, name: nameIn(document, tail) });
  const isThere = (own) =>
    keyOf(own) === keyOf(fact) && SIDES.every((side) => isMention(endOf(own, side), endOf(fact, side)));
  if (!document.triples.some(isThere)) document.triples.push(fact);
  judge(document, fact, "accepted");
  return fact;
}

/** Gives one mention, or all of its entity, to another entity. Any `fact` of it is then accepted. */
export function relink(document, from, { id, name }, isEverywhere, fact) {
  const moves = (end) => !end.type && (isEverywhere ? end.id === from.id : isMention(end, from));
  const corrected = fact && { ...fact };
  for (const mention of document.mentions.filter(moves)) mention.id = id;
  for (const triple of corrected ? [...document.triples, corrected] : document.triples) {
    for (const side of SIDES.filter((own) => moves(endOf(triple, own)))) {
      setEnd(triple, side, { ...endOf(triple, side), id, name });
    }
  }
  if (corrected) judge(document, corrected, "accepted");
}

/** The mention takes the place of those that it overlaps. A fact that it leaves no room for goes. */
export function mark(document, mention) {
  const touches = (end) => overlap(end.span, mention.span);
  const { name, ...kept } = mention;
  document.mentions = [...document.mentions.filter((own) => !touches(own)), kept];
  document.mentions.sort((a, b) => a.span[0] - b.span[0]);
  document.triples = document.triples.filter((triple) => {
    const [head, tail] = endsOf(triple).map(touches);
    if (head && (tail || mention.type)) return false;
    if (head || tail) setEnd(triple, head ? "head" : "tail", mention);
    return true;
  });
}

/** Takes in what the model has found. What the reviewer has decided stays as it is. */
export function takeFound(document, found) {
  const { mentions, triples } = found;
  if (!document.isReviewed) return Object.assign(document, { mentions, triples, isRead: true });
  const taken = new Uint8Array(lettersOf(document.text).length);
  for (const { span } of document.mentions) taken.fill(1, ...span);
  const isFree = ({ span }) => !taken.subarray(...span).includes(1);
  document.mentions = [...document.mentions, ...mentions.filter(isFree)];
  document.mentions.sort((a, b) => a.span[0] - b.span[0]);
  const bySpan = new Map(document.mentions.map((own) => [String(own.span), own]));
  const decided = document.triples.filter((triple) => triple.verdict);
  const keys = new Set(decided.map(keyOf));
  const fits = (triple) => SIDES.every((side) => {
    const own = bySpan.get(String(triple[`${side}_span`]));
    if (!own || (own.type && side === "head")) return false;
    if (own.id !== triple[side]) setEnd(triple, side, { ...own, name: nameIn(document, own) });
    return true;
  });
  const others = triples.filter((triple) => fits(triple) && !keys.has(keyOf(triple)));
  return Object.assign(document, { triples: [...decided, ...others], isRead: true });
}

/** A rejection was of the fact as it stood, so it does not pass to another entity. */
function setEnd(triple, side, { id, span, name, type, unit }) {
  if (triple.verdict === "rejected" && triple[side] !== id) triple.verdict = undefined;
  Object.assign(triple, { [side]: id, [`${side}_span`]: span, [`${side}_name`]: name });
  if (side === "tail") Object.assign(triple, { tail_type: type, tail_unit: unit });
}
