// What a document under review holds.
//
// A document has `key`, `id`, `text`, `mentions`, `triples`, the flags `isRead`, `isReviewed` and
// `complete`, and the `rest` of its line. A triple is the corpus format's, with a `verdict` of
// "accepted", "rejected" or none. A mention has `span` and `id` and, if it is a value, `type`
// and `unit`.

import { isSame, wordsAt } from "./text.js";

export const NEW = "new:";

export const newId = (words) => NEW + (words.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).join("_");

/** Rounded down, so that a fact that is shown as 0.82 stays at a lowest score of 0.82. */
export const hundredths = (score) => Math.floor(100 * score + 1e-6);

export const keyOf = (t) => JSON.stringify([t.head, t.relation, t.tail, t.tail_type, t.tail_unit]);

/** The "head" or the "tail" of a triple, as a mention. */
export function endOf(triple, side) {
  const value = side === "tail" ? { type: triple.tail_type, unit: triple.tail_unit } : {};
  return { id: triple[side], span: triple[`${side}_span`], name: triple[`${side}_name`], ...value };
}

export const endsOf = (triple) => [endOf(triple, "head"), endOf(triple, "tail")];

export const spansOf = (triple) => [triple.head_span, triple.tail_span].filter(Boolean);

const scoreOf = (triple) => (triple.verdict === "accepted" ? 2 : (triple.score ?? 1));

/** Each distinct fact once, in the order of the text, as the triple that stands for it. */
export function factsOf(document) {
  const best = new Map();
  for (const triple of document.triples) {
    const rival = best.get(keyOf(triple));
    if (!rival || scoreOf(triple) > scoreOf(rival)) best.set(keyOf(triple), triple);
  }
  return [...best.values()].sort((a, b) => placeOf(a) - placeOf(b));
}

/** Where its later end starts. */
export const placeOf = (triple) => Math.max(0, ...spansOf(triple).map(([start]) => start));

export const isShown = (triple, lowest) => Boolean(triple.verdict) || hundredths(scoreOf(triple)) >= lowest;

/** How far from the threshold its closest call is. */
export const sureness = ({ triples }, threshold) =>
  triples.reduce((least, { score }) => Math.min(least, Math.abs((score ?? 2) - threshold)), 3);

/** The name that the document's facts give an entity, or else its longest mention. */
export function nameIn(document, { id, span, type, name }) {
  if (name || type) return name || (span ? wordsAt(document.text, span) : id);
  const named = document.triples.flatMap(endsOf).find((end) => end.id === id && end.name);
  const words = mentionsOf(document, id).map((own) => wordsAt(document.text, own.span));
  return named?.name ?? words.sort((a, b) => b.length - a.length)[0] ?? id;
}

export const mentionsOf = ({ mentions }, id) => mentions.filter((own) => own.id === id && !own.type);

export const isMention = (one, other) => one.id === other.id && isSame(one.span, other.span);
