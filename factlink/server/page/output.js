// Downloads, which never run the model, and removing texts.

import { $, counted, onSubmit } from "./dom.js";
import { about, ask, kilobytes, sizeOf } from "./server.js";
import { attempt, say } from "./status.js";
import { toLine, toOutput } from "./work/corpus.js";
import { spansOf } from "./work/facts.js";
import * as state from "./work/state.js";

function save(name, blob) {
  const link = Object.assign(document.createElement("a"), { download: name, href: URL.createObjectURL(blob) });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

function saveLines(name, lines) {
  save(name, new Blob(lines.map((line) => `${JSON.stringify(line)}\n`), { type: "application/x-ndjson" }));
}

function saveReview() {
  saveLines("review.jsonl", state.ordered("given").map(toLine));
  say("To train on it, first run factlink split review.jsonl --output=my_data, with this server's --kb.");
}

async function saveFacts() {
  const [format, merge] = [$("format").value, $("merge").checked];
  const all = state.ordered("given");
  const documents = all.filter((own) => own.isRead || own.isReviewed).map((own) => toOutput(own, state.filter()));
  if (format === "jsonl" && !merge) saveLines("facts.jsonl", documents);
  else {
    const bare = documents.find((own) => own.triples.some((triple) => spansOf(triple).length < 2));
    if (bare) throw new Error(`Text ${bare.id} has facts with no spans, which this format needs. Download JSON Lines.`);
    if (format !== "html") for (const own of documents) delete own.mentions;
    const [request, limit] = [{ documents, format, merge }, (await about()).max_body];
    if (sizeOf(request) > limit) {
      throw new Error(
        `These facts have ${kilobytes(sizeOf(request))}, and this server converts ${kilobytes(limit)} at once. ` +
          "Download JSON Lines, or start the server with a larger --max_body_kb.",
      );
    }
    const response = await ask("review/export", request);
    save(response.headers.get("Content-Disposition").match(/filename="(.*)"/)[1], await response.blob());
  }
  const left = all.length - documents.length;
  if (left) say(`The download leaves out ${counted(left, "unread text")}.`);
}

function remove(documents) {
  const reviewed = documents.filter((own) => own.isReviewed).length;
  if (reviewed && !confirm(`This deletes your review of ${counted(reviewed, "text")}. Go on?`)) return;
  const all = state.ordered();
  const next = all[all.indexOf(documents[0]) + 1];
  state.put([], documents.map((own) => own.key), { key: next?.key, page: 0 });
  if (!state.documents.size) $("text").focus();
}

$("save").addEventListener("click", () => attempt(saveReview));
onSubmit($("saving"), () => attempt(saveFacts));
$("remove").addEventListener("click", () => remove([state.inSight().document]));
$("clear").addEventListener("click", () => remove([...state.documents.values()]));
