// Where documents come from: the text box, and files.

import { $, counted, onSubmit } from "./dom.js";
import { read } from "./reading.js";
import { attempt } from "./status.js";
import { focusFacts } from "./views/facts.js";
import { newDocument, parseLines, toLine } from "./work/corpus.js";
import * as state from "./work/state.js";

const unread = () => state.ordered("given").filter((own) => !own.isRead);

/** A pasted text takes the place of the last one, unless that has been reviewed. */
async function paste() {
  const text = $("text").value.toWellFormed();
  const all = [...state.documents.values()];
  const same = all.find((own) => own.text === text);
  const tried = all.filter((own) => own.isPasted && !own.isReviewed && own !== same);
  const ids = new Set(all.filter((own) => !tried.includes(own)).map((own) => String(own.id)));
  let number = 1;
  while (ids.has(String(number))) number += 1;
  const document = same ?? { ...newDocument(String(number), text), isPasted: true };
  state.put([document], tried.map((own) => own.key), { key: document.key, page: 0 });
  await read([document]);
  if ($("form").contains(window.document.activeElement)) focusFacts();
}

/** Its documents join the others. One that is there already is replaced. */
async function open(files) {
  const opened = (await Promise.all(files.map(documentsOf))).flat();
  const identity = ({ id, text }) => JSON.stringify([id, text]);
  const present = new Map(Array.from(state.documents.values(), (own) => [identity(own), own]));
  const twinOf = (own) => present.get(identity(own));
  const differs = (own) => JSON.stringify(toLine(own)) !== JSON.stringify(toLine(twinOf(own)));
  const rivals = new Set(opened.filter((own) => twinOf(own)?.isReviewed && differs(own)));
  const question = `Replace your review of ${counted(rivals.size, "text")} here with what the file has?`;
  const keepsOwn = rivals.size > 0 && !confirm(question);
  const taken = opened.filter((own) => !(keepsOwn && rivals.has(own)));
  state.put(taken, taken.filter(twinOf).map((own) => twinOf(own).key));

  const keys = new Set(taken.map((own) => own.key));
  const showFirst = () => {
    const first = state.ordered().find((own) => keys.has(own.key));
    if (first) state.look({ key: first.key, page: 0 });
  };
  showFirst();
  const { key } = state.view;
  if (taken.some((own) => !own.isRead)) {
    await read(taken.filter((own) => !own.isRead));
    if (state.view.key !== key || state.documents.get(key)?.isReviewed) return;
    showFirst();
  }
  focusFacts();
}

async function documentsOf(file) {
  const content = decoded(await file.arrayBuffer());
  if (content === null || content.includes("\0") || /\.(pdf|html?|[ct]sv)$/i.test(file.name)) {
    throw new Error(
      `${file.name} is not plain text in UTF-8. Run factlink extract on it with ` +
        "--min_score=0.1 --output=facts.jsonl, and open that.",
    );
  }
  if (!content.trim()) throw new Error(`${file.name} is empty. Choose another file.`);
  const isLines = /\.(jsonl?|ndjson)$/i.test(file.name) || /^\s*\{\s*"/.test(content);
  return isLines ? parseLines(content, file.name) : [newDocument(file.name, content)];
}

function decoded(bytes) {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    return null;
  }
}

onSubmit($("form"), () => attempt(paste));
$("text").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) $("form").requestSubmit();
});
$("open").addEventListener("click", () => $("files").click());
$("files").addEventListener("change", () => {
  const files = [...$("files").files];
  $("files").value = ""; // So that the same file can be chosen again.
  attempt(() => open(files));
});
$("resume").addEventListener("click", () => attempt(() => read(unread())));
$("new").addEventListener("change", () => {
  state.look({ newEntities: $("new").checked });
  const sight = state.inSight();
  if (sight) attempt(() => read([sight.document]));
});
