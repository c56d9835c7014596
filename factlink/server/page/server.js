// Requests to the server, with their faults in the user's words.

import { $ } from "./dom.js";

const FAULTS = {
  401: "The token is missing or wrong.",
  413: "This is more than the server takes at once. Start it with a larger --max_body_kb.",
  429: "The server is busy. Try again shortly.",
};

/** With a body it is a POST. */
export async function ask(path, body, { signal, headers = {} } = {}) {
  const options = { signal, headers: { ...headers, "Content-Type": "application/json" } };
  // A header is sent a byte for each character, and the server reads the token as UTF-8.
  const token = String.fromCharCode(...new TextEncoder().encode($("token").value));
  if (token) options.headers.Authorization = `Bearer ${token}`;
  if (body) Object.assign(options, { method: "POST", body: JSON.stringify(body) });
  const response = await fetch(path, options).catch(() => {
    signal?.throwIfAborted();
    throw new Error("The server does not answer. Check that it is running. Your work is kept.");
  });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  throw new Error(FAULTS[response.status] ?? detail ?? `The server answered ${response.status}.`);
}

export const askJson = async (...request) => (await ask(...request)).json();

/** In bytes, as the server counts it. */
export const sizeOf = (body) => new Blob([JSON.stringify(body)]).size;

export const kilobytes = (bytes) => `${Math.ceil(bytes / 1000).toLocaleString("en")} KB`;

export const about = () => askJson("review/about");

/** The `id` that the model would give these words and, for a date or a quantity, `type` and `unit`. */
export const asMention = (text, kind, options) =>
  askJson(`review/mention?${new URLSearchParams({ text, kind })}`, null, options);

const entities = new Map();

/** The knowledge base's entry, null if it has none, and undefined until `lookUp` has asked. */
export const entity = (id) => entities.get(id);

export function remember(found) {
  for (const own of found) entities.set(own.id, own);
}

/** Whether there was anything to learn. */
export async function lookUp(ids) {
  const unknown = [...new Set(ids)].filter((id) => !entities.has(id));
  for (let start = 0; start < unknown.length; start += 200) {
    const some = unknown.slice(start, start + 200);
    const found = await askJson("review/entities", { ids: some });
    for (const id of some) entities.set(id, null);
    remember(found.entities);
  }
  return unknown.length > 0;
}
