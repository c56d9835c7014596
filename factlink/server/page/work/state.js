// The documents, and which part of them is in sight. Every change goes through here.

import { bestTriples, copyOf, hundredths, isShown, placeOf, sureness } from "./facts.js";
import * as storage from "./storage.js";
import { pagesOf } from "./text.js";

const MOST_UNDONE = 100;

export const documents = new Map();
/** A `lowest`, in hundredths, or a `newEntities` of null is the server's own. */
export const view = { key: null, page: 0, order: "doubt", lowest: null, newEntities: null, ...storage.loadView() };
export const defaults = { threshold: 0.5, newEntities: false };

const listeners = [];
/** The keys in each order that has been asked for. A reviewer's edits do not change an order. */
const orders = new Map();
let history = [];
let clock = 0;

export const onChange = (listener) => listeners.push(listener);
export const canUndo = () => history.length > 0;

/** Which of the model's facts are shown. */
export const filter = () => ({
  lowest: view.lowest ?? hundredths(defaults.threshold),
  newEntities: view.newEntities ?? defaults.newEntities,
});

/** The model is asked once for all facts down to this score, and the slider chooses among them. */
export const floor = () => Math.min(10, hundredths(defaults.threshold));

export function ordered(order = view.order) {
  const { newEntities } = filter();
  const name = `${order} ${newEntities}`;
  if (!orders.has(name)) {
    const rank = (own) => (order === "doubt" ? sureness(own, defaults.threshold, newEntities) + !own.isRead : 0);
    const ranked = Array.from(documents.values(), (own) => ({ key: own.key, added: own.added, rank: rank(own) }));
    orders.set(name, ranked.sort((a, b) => a.rank - b.rank || a.added - b.added));
  }
  return orders.get(name).map(({ key }) => documents.get(key));
}

/** The current document, with the span, the mentions and the facts of its current page. */
export function inSight() {
  const document = documents.get(view.key);
  if (!document) return null;
  const pages = pagesOf(document);
  const page = Math.min(view.page, pages.length - 1);
  const span = pages[page];
  const isHere = (place) => span[0] <= place && (place < span[1] || page === pages.length - 1);
  const allFacts = [...bestTriples(document).values()];
  const here = allFacts.filter((fact) => isHere(placeOf(fact)) && isShown(fact, filter()));
  const facts = here.sort((a, b) => placeOf(a) - placeOf(b));
  const mentions = document.mentions.filter((own) => isHere(own.span[0]));
  return { document, pages, page, span, allFacts, facts, mentions };
}

export function look(changes = {}) {
  Object.assign(view, changes);
  if (!documents.has(view.key)) Object.assign(view, { key: ordered()[0]?.key ?? null, page: 0 });
  storage.storeView(view);
  const sight = inSight();
  for (const listener of listeners) listener(sight);
}

/** Adds or replaces documents, and removes others. Their earlier edits can no longer be undone. */
export function put(changed, removedKeys = [], changesOfView = {}) {
  for (const own of changed) own.added ??= clock = Math.max(clock + 1, Date.now() * 1000);
  forget(changed, removedKeys);
  keep(changed, removedKeys, changesOfView);
}

/** Makes one of the reviewer's edits to the current document, and gives what the edit gives. */
export function edit(act) {
  const before = documents.get(view.key);
  const after = { ...copyOf(before), isReviewed: true };
  const result = act(after);
  history = [...history.slice(1 - MOST_UNDONE), { before, page: view.page }];
  keep([after], []);
  return result;
}

export function undo() {
  const step = history.pop();
  if (step) keep([step.before], [], { key: step.before.key, page: step.page });
}

export async function restore() {
  const receive = (changed, removedKeys) => {
    forget(changed, removedKeys);
    take(changed, removedKeys);
  };
  storage.onChangeElsewhere(receive);
  receive(await storage.load(), []);
}

function keep(changed, removedKeys, changesOfView) {
  storage.store(changed, removedKeys);
  take(changed, removedKeys, changesOfView);
}

function take(changed, removedKeys, changesOfView) {
  for (const key of removedKeys) documents.delete(key);
  for (const own of changed) documents.set(own.key, own);
  look(changesOfView);
}

function forget(changed, removedKeys) {
  orders.clear();
  const keys = new Set([...removedKeys, ...changed.map((own) => own.key)]);
  history = history.filter((step) => !keys.has(step.before.key));
}
