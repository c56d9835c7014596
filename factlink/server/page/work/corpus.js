// Documents under review as lines of a corpus, and back.

import { NEW, bestTriples, endsOf, isShown, keyOf, scoreOf } from "./facts.js";
import { lettersOf } from "./text.js";

const VALUE_TYPES = ["date", "quantity", "text"];

/** A text that the model has not read. */
export function newDocument(id, text) {
  const key = crypto.getRandomValues(new Uint32Array(3)).join("-");
  return { key, id, text, mentions: [], triples: [], rest: {}, isRead: false, isReviewed: false };
}

/** The documents of JSON Lines. A fault names its line. */
export function parseLines(content, name) {
  const [documents, notFromAReview] = [[], []];
  for (const [index, source] of content.split(/\r\n?|\n/).entries()) {
    if (!source.trim()) continue;
    const place = `${name}:${index + 1}`;
    try {
      const line = fields(parsed(source));
      documents.push(fromLine(line, place));
      if (line.reviewed === undefined) notFromAReview.push(documents.at(-1));
    } catch (error) {
      throw new Error(`${place}: ${error.message} Nothing was opened.`);
    }
  }
  // Beside lines that have labels, `"triples": []` is a label too: the text states no fact.
  if (notFromAReview.some((own) => own.isReviewed)) {
    for (const own of notFromAReview) own.isReviewed ||= own.isRead && !own.triples.length;
  }
  return documents;
}

/** A line of input, of `extract`'s output, of a corpus, or of an earlier review. */
export function fromLine(line, defaultId) {
  const { id, text, triples, denied, unsure, mentions, complete, reviewed, ...rest } = line;
  if (typeof text !== "string") {
    throw new Error('"text" is missing. Give a line for each text, as extract writes it without --merge.');
  }
  if (!text.isWellFormed()) throw new Error("The text is not valid Unicode. Fix the line.");
  const document = newDocument(Number.isSafeInteger(id) ? id : String(id ?? "") || defaultId, text);
  const { length } = lettersOf(text);
  const read = (items, key, verdictOf) => listed(items, key).map((item) => {
    const triple = readTriple(item, length);
    return { ...triple, verdict: verdictOf(triple) };
  });
  // In a model's output, a triple has a score, and nobody has accepted it.
  const isLabel = (triple) => reviewed === true || triple.score === undefined;
  document.triples = [
    ...read(triples, "triples", (triple) => (isLabel(triple) ? "accepted" : undefined)),
    ...read(denied, "denied", () => "rejected"),
    ...read(unsure, "unsure", () => undefined),
  ];
  const ends = document.triples.flatMap(endsOf).filter((end) => end.span).map(({ name, ...end }) => end);
  const all = [...ends, ...listed(mentions, "mentions").map((item) => readMention(item, length))];
  const bySpan = new Map();
  for (const own of all) bySpan.set(String(own.span), { ...own, ...bySpan.get(String(own.span)) });
  document.mentions = [...bySpan.values()].sort((a, b) => a.span[0] - b.span[0]);
  if (reviewed === false) delete rest.annotated;
  return Object.assign(document, {
    rest,
    complete: complete === true,
    isRead: Boolean(reviewed === false ? unsure : triples),
    isReviewed: reviewed === true || complete === true || document.triples.some((t) => t.verdict),
  });
}

/** The line of the review. */
export function toLine(document) {
  const { id, text, isRead, isReviewed, complete, rest } = document;
  const triples = triplesWith(document, "accepted");
  const labels = {
    denied: triplesWith(document, "rejected"),
    unsure: triplesWith(document, undefined),
    mentions: document.mentions
      .filter((own) => !own.type || own.rest?.type)
      .map((own) => ({ entity: own.id, span: own.span, ...own.rest })),
  };
  // The labels of a text that nobody has looked at cover no relation.
  const reach = isReviewed ? { complete: complete || undefined } : { annotated: [{ relations: [] }] };
  return { id, text, triples, ...(isRead || isReviewed ? labels : {}), ...rest, ...reach, reviewed: isReviewed };
}

/** The line as `extract` would write it, with the facts that are shown and not rejected. */
export function toOutput(document, filter) {
  const { id, text, triples, mentions } = document;
  const best = bestTriples(document);
  const isRejected = (triple) => [triple, best.get(keyOf(triple))].some((own) => own.verdict === "rejected");
  const kept = triples.filter((triple) => isShown(triple, filter) && !isRejected(triple));
  return {
    id,
    text,
    triples: kept.map(({ verdict, ...own }) => ({ ...own, score: scoreOf(own) })),
    mentions: mentions.filter((own) => !own.type).map((own) => ({ entity: own.id, span: own.span })),
  };
}

/** The triples with this verdict, of the facts with this verdict. So no fact is under two keys. */
function triplesWith(document, wanted) {
  const best = bestTriples(document);
  return document.triples
    .filter((triple) => triple.verdict === wanted && best.get(keyOf(triple)).verdict === wanted)
    .map(({ verdict, ...own }) => own);
}

/** A whole number that is too long for JavaScript, such as an id, keeps its digits as a string. */
function parsed(line) {
  const exact = (key, value, context) =>
    Number.isInteger(value) && !Number.isSafeInteger(value) ? (context?.source ?? value) : value;
  try {
    return JSON.parse(line, /\d{16}/.test(line) ? exact : undefined);
  } catch {
    throw new Error("This is not JSON. Give one whole object on each line.");
  }
}

/** Its keys in lower case, without those that are null. */
function fields(item) {
  if (item?.constructor !== Object) throw new Error("An object was expected. Write it as {...}.");
  const given = Object.entries(item).filter(([, value]) => value !== null);
  return Object.fromEntries(given.map(([key, value]) => [key.toLowerCase(), value]));
}

function listed(items, key) {
  if (!Array.isArray(items ?? [])) throw new Error(`"${key}" is not a list. Write it as [{...}].`);
  return (items ?? []).map(fields);
}

function readTriple(item, length) {
  const type = String(item.tail_type).toLowerCase();
  const triple = { ...item, tail_type: VALUE_TYPES.includes(type) ? type : undefined };
  for (const key of ["head", "relation", "tail"]) {
    if (!["string", "number"].includes(typeof item[key]) || item[key] === "") {
      throw new Error(`A triple has no "${key}". Add it.`);
    }
  }
  for (const key of ["head", "relation", "tail", "head_name", "relation_name", "tail_name", "tail_unit"]) {
    if (key in item) triple[key] = String(item[key]);
  }
  for (const key of ["head_span", "tail_span"]) if (key in item) requireSpan(item[key], key, length);
  if ("score" in item && !(typeof item.score === "number" && item.score >= 0 && item.score <= 1)) {
    throw new Error('"score" is not a number from 0 to 1. Fix the line.');
  }
  return triple;
}

function readMention({ entity, span, ...rest }, length) {
  requireSpan(span, "span", length);
  const type = VALUE_TYPES.includes(String(rest.type).toLowerCase()) ? "text" : undefined;
  return { id: String(entity ?? NEW + span[0]), span, type, rest };
}

function requireSpan(span, key, length) {
  const isPair = Array.isArray(span) && span.length === 2 && span.every(Number.isInteger);
  if (!isPair || span[0] < 0 || span[0] >= span[1] || span[1] > length) {
    throw new Error(`"${key}" does not fit a text of length ${length}. Write it as [start, end].`);
  }
}
