// Having the model read documents, a batch at a time, with progress and a way to cancel.

import { $, counted } from "./dom.js";
import { about, askJson, kilobytes, sizeOf } from "./server.js";
import { endProgress, say, showProgress } from "./status.js";
import { fromLine } from "./work/corpus.js";
import { takeFound } from "./work/edits.js";
import { copyOf } from "./work/facts.js";
import * as state from "./work/state.js";

const BATCH_BYTES = 20_000;
const OTHER_KEYS_BYTES = 100;
const POLL_MILLISECONDS = 700;

let running = null;

export const isReading = () => running !== null;

/** It ends any earlier reading. Each batch is kept as it arrives. */
export async function read(documents) {
  running?.abort();
  const own = (running = new AbortController());
  const message = documents.length > 1 ? `Reading ${counted(documents.length, "text")}…` : "Reading…";
  try {
    showProgress(message, null);
    state.look();
    const { max_body: limit, takes_new_entities } = await about();
    // Facts that will be hidden are asked for too. Training would take a missing one as false.
    const options = { min_score: state.floor() / 100, new_entities: takes_new_entities };
    const sized = documents.map((document) => ({ document, size: sizeOf([document.text]) }));
    const fits = ({ size }) => size + OTHER_KEYS_BYTES <= limit;
    const total = bytes(sized.filter(fits));
    let done = 0;
    for (const batch of batches(sized.filter(fits), Math.min(BATCH_BYTES, limit - OTHER_KEYS_BYTES))) {
      const show = (share) => showProgress(message, (done + share * bytes(batch)) / total);
      const wanted = batch.map((item) => item.document).filter(({ key }) => state.documents.has(key));
      if (wanted.length) await readBatch(wanted, options, own.signal, show);
      show(1);
      done += bytes(batch);
    }
    const large = sized.find((item) => !fits(item));
    if (large) {
      throw new Error(
        `Text ${large.document.id} has ${kilobytes(large.size)}, and this server reads ${kilobytes(limit)} ` +
          "at once. Split the text, or start the server with a larger --max_body_kb.",
      );
    }
  } finally {
    if (running === own) {
      running = null;
      endProgress();
      if (own.signal.aborted) say("Cancelled. What was read is kept.");
      state.look();
    }
  }
}

async function readBatch(documents, options, signal, show) {
  const job = `${documents[0].key}-${Date.now()}`;
  let isOver = false;
  const poll = async () => {
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    if (isOver) return;
    const { share } = await askJson(`review/progress?job=${job}`).catch(() => ({}));
    if (share && !isOver) show(share);
    poll();
  };
  poll();
  const request = { texts: documents.map((own) => own.text), ...options };
  const answer = await askJson("extract", request, { signal, headers: { "Factlink-Job": job } })
    .finally(() => (isOver = true));
  // Meanwhile, a document may have been edited or removed.
  state.put(documents.flatMap(({ key }, index) => {
    const now = state.documents.get(key);
    return now ? [takeFound(copyOf(now), fromLine(answer.documents[index]))] : [];
  }));
}

const bytes = (items) => items.reduce((sum, { size }) => sum + size, 0);

function* batches(items, most) {
  let [batch, size] = [[], 0];
  for (const item of items) {
    if (batch.length && size + item.size > most) {
      yield batch;
      [batch, size] = [[], 0];
    }
    batch.push(item);
    size += item.size;
  }
  if (batch.length) yield batch;
}

$("cancel").addEventListener("click", () => running?.abort());
