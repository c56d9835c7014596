// Where documents come from: the text box, and files.

import { $, counted, onSubmit, watchUser } from "./dom.js";
import { read } from "./reading.js";
import { attempt } from "./status.js";
import { focusFacts } from "./views/facts.js";
import { newDocument, parseLines, toLine } from "./work/corpus.js";
import { takeFound } from "./work/edits.js";
import { copyOf } from "./work/facts.js";
import * as state from "./work/state.js";

const unread = () => state.ordered("given").filter((own) => !own.isRead);
const identity = ({ id, text }) => JSON.stringify([id, text]);

let pastedKey = null;

/** A pasted text takes the place of the last one of this tab, unless that has been reviewed. */
async function paste() {
  const hasActed = watchUser();
  const text = $("text").value.toWellFormed();
  const all = [...state.documents.values()];
  const same = all.find((own) => own.text === text);
  const replaced = all.filter((own) => own.key === pastedKey && !own.isReviewed && own !== same);
  const ids = new Set(all.filter((own) => !replaced.includes(own)).map((own) => String(own.id)));
  let number = 1;
  while (ids.has(String(number))) number += 1;
  const document = same ?? newDocument(String(number), text);
  if (!same) pastedKey = document.key;
  state.put([document], replaced.map((own) => own.key), { key: document.key, page: 0 });
  await read([document]);
  if (!hasActed()) focusFacts();
}

/** Their documents join the others. One with the same id and text as another takes its place. */
async function open(files) {
  const opened = (await Promise.all(files.map(documentsOf))).flat();
  const present = new Map(Array.from(state.documents.values(), (own) => [identity(own), own]));
  const twins = opened.map((own) => present.get(identity(own)));
  const conflicts = opened.filter((own, index) => areAtOdds(own, twins[index])).length;
  const question = `Replace your review of ${counted(conflicts, "text")} here with what the file has?`;
  const mayReplace = !conflicts || confirm(question);
  const taken = opened.map((own, index) => joined(own, twins[index], mayReplace));
  state.put(taken);

  const keys = new Set(taken.map((own) => own.key));
  const showFirst = () => {
    state.look({ key: state.ordered().find((own) => keys.has(own.key))?.key, page: 0 });
    focusFacts();
  };
  showFirst();
  const plain = taken.filter((_, index) => !opened[index].isRead);
  if (!plain.length) return;
  const hasActed = watchUser();
  await read(plain);
  if (!hasActed()) showFirst();
}

const areAtOdds = (opened, twin) =>
  opened.isReviewed && twin?.isReviewed && JSON.stringify(toLine(opened)) !== JSON.stringify(toLine(twin));

/** Only a file's own decisions can replace the reviewer's. A model's facts are added to them. */
function joined(opened, twin, mayReplace) {
  if (!twin) return opened;
  const replaces = !twin.isReviewed || (opened.isReviewed && mayReplace);
  if (replaces) return { ...opened, key: twin.key, added: twin.added };
  return opened.isRead && !opened.isReviewed ? takeFound(copyOf(twin), opened) : twin;
}

async function documentsOf(file) {
  const content = decoded(await file.arrayBuffer());
  if (content === null || content.includes("\0") || /\.(pdf|rtf|html?|[ct]sv)$/i.test(file.name)) {
    throw new Error(
      `${file.name} is not plain text in UTF-8. Run factlink extract on it with ` +
        "--min_score=0.1 --new_entities --output=facts.jsonl, and open that.",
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
