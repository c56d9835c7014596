// Starts the page, and redraws it after each change.

import "./input.js";
import "./keys.js";
import "./output.js";
import { $, counted } from "./dom.js";
import { about, lookUp } from "./server.js";
import { attempt, say } from "./status.js";
import { drawControls } from "./views/controls.js";
import { drawFacts } from "./views/facts.js";
import { drawGraph } from "./views/graph.js";
import { drawText } from "./views/text.js";
import { NEW, endsOf } from "./work/facts.js";
import * as state from "./work/state.js";

let drawn = "";

function draw(sight) {
  $("new").checked = state.filter().newEntities;
  $("review").hidden = !sight;
  const place = `${sight?.document.key} ${sight?.page}`;
  const isNewPage = place !== drawn;
  drawn = place;
  // Another tab may have removed the text, and a dialog's spans belong to no other.
  if (isNewPage) document.querySelector("dialog[open]")?.close();
  if (!sight) return;
  if (isNewPage) $("marked").scrollTop = 0;
  drawControls(sight);
  drawText(sight);
  drawFacts(sight, isNewPage);
  drawGraph(sight, isNewPage);
  const ends = [...sight.mentions, ...sight.facts.flatMap(endsOf)];
  const ids = ends.filter(({ id, type }) => !type && !id.startsWith(NEW)).map(({ id }) => id);
  // With no server, the facts are shown all the same, without their descriptions.
  lookUp(ids).then((isNews) => isNews && state.look(), () => {});
}

async function introduce() {
  const { model, kb, entities } = await about();
  const size = counted(entities, "entity", "entities");
  $("about").textContent = kb
    ? `Model: ${model}. Knowledge base: ${kb}, with ${size}.`
    : `Model: ${model}. Knowledge base: the example, with only ${size}. For your own, give --kb.`;
  state.look();
}

async function start() {
  // It answers 503 until the model is compiled, with the same body.
  const health = await (await fetch("health")).json();
  Object.assign(state.defaults, { threshold: health.min_score, newEntities: health.new_entities });
  $("token-field").hidden = !health.needs_token;
  state.onChange(draw);
  await state.restore().catch((error) => say(error.message, true));
  if (state.documents.size && $("text").value === $("text").defaultValue) $("text").value = "";
  if (!health.needs_token) await introduce();
}

$("token").addEventListener("change", () => attempt(introduce));
attempt(start);
