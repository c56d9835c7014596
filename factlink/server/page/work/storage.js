// The work in the browser's own database, so that it outlasts a reload. Other tabs hear of changes.

import { $, counted } from "../dom.js";

const channel = new BroadcastChannel("factlink");
/** The keys of the documents whose latest state the browser has refused, as when its disk is full. */
const unsaved = new Set();
let database = null;

function open() {
  return new Promise((resolve, reject) => {
    const request = indexedDB.open("factlink");
    request.onupgradeneeded = () => request.result.createObjectStore("documents", { keyPath: "key" });
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

async function transact(mode, act) {
  database ??= await open();
  const transaction = database.transaction("documents", mode);
  const request = act(transaction.objectStore("documents"));
  transaction.commit(); // At once, in case the page is about to be left.
  await new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () => reject(transaction.error);
  });
  return request?.result;
}

export const load = () => transact("readonly", (store) => store.getAll()).catch((error) => {
  throw new Error(`This browser cannot open your earlier work (${error?.name}). Reload, or open your last download.`);
});

/** A warning stays in sight for as long as any document is not stored. */
export async function store(changed, removedKeys) {
  for (const key of removedKeys) unsaved.delete(key);
  try {
    await transact("readwrite", (own) => {
      for (const key of removedKeys) own.delete(key);
      for (const document of changed) own.put(document);
    });
    for (const { key } of changed) unsaved.delete(key);
    channel.postMessage([changed, removedKeys]);
  } catch {
    for (const { key } of changed) unsaved.add(key);
  }
  const warning = `This browser could not save ${counted(unsaved.size, "text")}. Download the review before you leave.`;
  $("unsaved").textContent = unsaved.size ? warning : "";
}

addEventListener("beforeunload", (event) => {
  if (unsaved.size) event.preventDefault();
});

export function onChangeElsewhere(act) {
  channel.onmessage = ({ data }) => act(...data);
}

/** What is in sight is no part of the work, so it is no fault if it cannot be kept. */
export function loadView() {
  try {
    return JSON.parse(localStorage.getItem("factlink"));
  } catch {
    return null;
  }
}

export function storeView(view) {
  try {
    localStorage.setItem("factlink", JSON.stringify(view));
  } catch {}
}
