// An entity's description and link, and the search for a better one.

import { $, make, onSubmit, rove } from "../dom.js";
import { asMention, askJson, entity, lookUp, remember } from "../server.js";
import { attempt } from "../status.js";
import { describe, nameOf } from "../views/entities.js";
import { relink } from "../work/edits.js";
import { mentionsOf, nameIn } from "../work/facts.js";
import * as state from "../work/state.js";
import { wordsAt } from "../work/text.js";
import { openAdding } from "./adding.js";
import { close, show } from "./dialog.js";

const PAUSE_MILLISECONDS = 150;
const dialog = $("link");
let subject = null;
let latest = new AbortController();

/** For a mention, an end of a `fact`, or an entity with no span. */
export function openLink(end, fact) {
  const { document } = state.inSight();
  const mentions = mentionsOf(document, end.id);
  subject = { end, fact, document };
  introduce();
  $("link-form").hidden = Boolean(end.type);
  $("link-accepts").hidden = !fact;
  // If the name that brings an entity in is wrongly linked, so are its other mentions. If a later
  // name or a pronoun is, they need not be.
  $("everywhere").checked = !end.span || wordsOf(end) === wordsOf(mentions[0] ?? end);
  $("everywhere-field").hidden = mentions.length < 2 || !end.span;
  $("everywhere-field").lastElementChild.textContent = `Change all ${mentions.length} of its mentions in this text`;
  $("query").value = wordsOf(end);
  $("choices").replaceChildren();
  show(dialog);
  // On a phone, the keyboard would cover the description.
  if (end.type || matchMedia("(pointer: coarse)").matches) $("link-name").focus();
  else {
    $("query").focus();
    $("query").select();
  }
  if (!end.type) attempt(() => Promise.all([lookUp([end.id]).then((isNews) => isNews && introduce()), search()]));
}

function introduce() {
  const { end, document } = subject;
  const link = !end.type && entity(end.id)?.link;
  const id = link ? make("a", { href: link, target: "_blank", rel: "noreferrer" }, end.id) : end.id;
  $("link-name").replaceChildren(nameOf(document, end), " ", make("small", {}, end.type ? "" : id));
  $("link-about").textContent = describe(end);
}

const wordsOf = (end) => (end.span ? wordsAt(subject.document.text, end.span) : nameIn(subject.document, end));

/** The knowledge base's entities, then the text's own that it lacks, then a new one. */
async function search() {
  latest.abort();
  const { signal } = (latest = new AbortController());
  const { end, document } = subject;
  const text = $("query").value.trim();
  const name = text || wordsOf(end);
  const [{ entities }, unlinked] = await Promise.all([
    askJson(`kb/search?${new URLSearchParams({ text })}`, null, { signal }),
    asMention(name, "entity", { signal }),
  ]);
  remember(entities);
  const matches = (own) => wordsAt(document.text, own.span).toLowerCase().includes(text.toLowerCase());
  const others = new Set(document.mentions.filter((own) => !own.type && matches(own)).map((own) => own.id));
  for (const { id } of entities) others.delete(id);
  const here = [...others].slice(0, 10).map((id) => (
    { id, name: nameOf(document, { id }), description: "Another entity of this text." }
  ));
  const own = { id: unlinked.id, name, description: "A new entity, which the knowledge base lacks." };
  const choices = [...entities, ...here, ...(others.has(own.id) ? [] : [own])];
  $("choices").replaceChildren(...choices.filter(({ id }) => id !== end.id).map(choice));
}

function choice({ id, name, description }, index) {
  const click = () => {
    close(dialog);
    state.edit((own) => relink(own, subject.end, { id, name }, $("everywhere").checked, subject.fact));
  };
  const parts = [make("b", {}, name), " ", make("small", {}, id), make("br", {}), make("small", {}, description)];
  return make("button", { type: "button", tabindex: index ? -1 : 0, click }, ...parts);
}

let pause = null;

/** Enter and the arrow go to the choices for what has been typed, and never to older ones. */
async function toChoices() {
  clearTimeout(pause);
  await attempt(search);
  $("choices").firstElementChild?.focus();
}

$("query").addEventListener("input", () => {
  clearTimeout(pause);
  pause = setTimeout(() => dialog.open && attempt(search), PAUSE_MILLISECONDS);
});
$("query").addEventListener("keydown", (event) => {
  if (event.key === "ArrowDown") toChoices();
});
onSubmit($("link-form"), toChoices);
rove($("choices"), "button");
$("link-add").addEventListener("click", () => {
  close(dialog);
  openAdding(subject.end);
});
