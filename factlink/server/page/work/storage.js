// The work in the browser's own database, so that it outlasts a reload. Other tabs hear of changes.

const channel = new BroadcastChannel("factlink");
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
  try {
    database ??= await open();
    const transaction = database.transaction("documents", mode);
    const request = act(transaction.objectStore("documents"));
    transaction.commit(); // At once, in case the page is about to be left.
    await new Promise((resolve, reject) => {
      transaction.oncomplete = resolve;
      transaction.onabort = () => reject(transaction.error);
    });
    return request?.result;
  } catch (error) {
    throw new Error(`This browser cannot keep your work (${error?.name}). Download the review before you leave.`);
  }
}

export const load = () => transact("readonly", (store) => store.getAll());

export async function store(changed, removedKeys) {
  await transact("readwrite", (own) => {
    for (const key of removedKeys) own.delete(key);
    for (const document of changed) own.put(document);
  });
  channel.postMessage([changed, removedKeys]);
}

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
