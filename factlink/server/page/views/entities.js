// How an entity or a value is named and described, wherever it is shown.

import { entity } from "../server.js";
import { NEW, nameIn } from "../work/facts.js";

const VALUES = { date: "The date", quantity: "The number" };

/** Its class in the style sheet. */
export function kindOf({ id, type }) {
  if (type) return "value";
  return id.startsWith(NEW) || entity(id) === null ? "new" : "linked";
}

export const nameOf = (document, end) => (!end.type && entity(end.id)?.name) || nameIn(document, end);

export function describe(end) {
  if (end.type === "text") return "A date or a number with no sure value.";
  if (end.type) return [VALUES[end.type], end.id, end.unit].filter(Boolean).join(" ");
  return kindOf(end) === "new" ? "Not linked to the knowledge base." : (entity(end.id)?.description ?? "");
}

/** For a pointer that rests on it. */
export const titleOf = (end) => [!end.type && entity(end.id)?.name, describe(end)].filter(Boolean).join(": ");
