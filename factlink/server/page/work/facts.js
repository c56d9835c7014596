// What a document under review holds.
//
// A document has `key`, `id`, `text`, `mentions`, `triples`, the flags `isRead`, `isReviewed` and
// `complete`, and the `rest` of its line. A triple is the corpus format's, with a `verdict` of
// "accepted", "rejected" or none. A mention has `span` and `id` and, if it is a value, `type`
// and `unit`.

import { isSame, wordsAt } from "./text.js";

export const NEW = "new:";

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

/** A fact that was added has no score. */
export const scoreOf = (triple) => triple.score ?? 1;

/** Of the triples of one fact, an accepted one comes first, then a rejected one, then the likeliest. */
const rankOf = (triple) => ({ accepted: 4, rejected: 2 }[triple.verdict] ?? 0) + scoreOf(triple);

/** By each distinct fact's key, the triple that stands for it. Its verdict is the fact's. */
export function bestTriples(document) {
  const best = new Map();
  for (const triple of document.triples) {
    const key = keyOf(triple);
    if (!best.has(key) || rankOf(triple) > rankOf(best.get(key))) best.set(key, triple);
  }
  return best;
}

/** Where its later end starts. */
export const placeOf = (triple) => Math.max(0, ...spansOf(triple).map(([start]) => start));

const hasNewEntity = ({ head, tail, tail_type }) => head.startsWith(NEW) || (!tail_type && tail.startsWith(NEW));

/** The filter's `lowest` is in hundredths. It hides no fact that has been reviewed. */
export function isShown(triple, { lowest, newEntities }) {
  if (triple.verdict) return true;
  return hundredths(scoreOf(triple)) >= lowest && (newEntities || !hasNewEntity(triple));
}

/** How far from the threshold its closest call is. With no scored fact, it is surer than any other. */
export function sureness({ triples }, threshold, newEntities) {
  const scored = triples.filter((own) => own.score !== undefined && (newEntities || !hasNewEntity(own)));
  return scored.reduce((least, { score }) => Math.min(least, Math.abs(score - threshold)), 2);
}

/** A copy that can be edited. It shares the text and the spans, which never change. */
export function copyOf(document) {
  const copied = (items) => items.map((item) => ({ ...item }));
  return { ...document, mentions: copied(document.mentions), triples: copied(document.triples) };
}

/** The name that the document's facts give an entity, or else its longest mention. */
export function nameIn(document, { id, span, type, name }) {
  if (name || type) return name || (span ? wordsAt(document.text, span) : id);
  const named = document.triples.flatMap(endsOf).find((end) => end.id === id && end.name);
  const words = mentionsOf(document, id).map((own) => wordsAt(document.text, own.span));
  return named?.name ?? words.sort((a, b) => b.length - a.length)[0] ?? id;
}

export const mentionsOf = ({ mentions }, id) => mentions.filter((own) => own.id === id && !own.type);

export const isMention = (one, other) => one.id === other.id && isSame(one.span, other.span);
