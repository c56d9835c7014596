// Adding a fact that the model missed, from two mentions and a relation.

import { $, make, onSubmit } from "../dom.js";
import { about } from "../server.js";
import { attempt } from "../status.js";
import { nameOf } from "../views/entities.js";
import { focusFacts } from "../views/facts.js";
import { addFact } from "../work/edits.js";
import { isMention } from "../work/facts.js";
import * as state from "../work/state.js";
import { overlap } from "../work/text.js";
import { close, optionAt, show } from "./dialog.js";

const LOOK_BACK = 600; // A fact's first end may be on the page before.
const dialog = $("adding");
let mentions = [];
let relations = [];

/** A mention or an entity that is given becomes the head or, if it is a value, the tail. */
export function openAdding(given) {
  const { document, span } = state.inSight();
  mentions = document.mentions.filter((own) => overlap(own.span, [span[0] - LOOK_BACK, span[1]]));
  const start = mentions.findIndex((own) => (given?.span ? isMention(own, given) : own.id === given?.id));
  for (const side of ["head", "tail"]) {
    const fits = (own) => side === "tail" || !own.type;
    const options = mentions.flatMap((own, index) => (fits(own) ? [optionAt(document.text, own.span, index)] : []));
    $(side).replaceChildren(make("option", { value: "" }, "Choose a mention"), ...options);
  }
  if (start >= 0) $(given.type ? "tail" : "head").value = start;
  $("relation").value = "";
  show(dialog);
  if ($("head").value) $("relation").focus();
  listRelations();
  attempt(async () => {
    relations = (await about()).relations.sort((a, b) => a.name.localeCompare(b.name));
    listRelations();
  });
}

/** A whole name or id comes first, then names with these words, then descriptions with them. */
function listRelations() {
  const [wanted, before] = [$("relation").value.trim().toLowerCase(), $("relations").value];
  const rank = ({ id, name, description }) => {
    const tests = [[id, name].some((own) => own.toLowerCase() === wanted), name.toLowerCase().includes(wanted)];
    return [...tests, description.toLowerCase().includes(wanted)].indexOf(true);
  };
  const found = relations.filter((own) => rank(own) >= 0).sort((a, b) => rank(a) - rank(b));
  $("relations").replaceChildren(...found.map(({ id, name, description }) => (
    make("option", { value: id, title: description }, id === name ? name : `${name} (${id})`)
  )));
  if (wanted) $("relations").selectedIndex = 0;
  else $("relations").value = before;
}

function add() {
  const [head, tail] = ["head", "tail"].map((side) => mentions[$(side).value]);
  if (head.id === tail.id && !tail.type) throw new Error("The head and the tail are one entity. Choose another.");
  const relation = relations.find(({ id }) => id === $("relations").value);
  close(dialog);
  focusFacts(state.edit((own) => {
    const named = (end) => ({ ...end, name: nameOf(own, end) });
    return addFact(own, named(head), relation, named(tail));
  }));
}

$("add").addEventListener("click", () => openAdding());
$("relation").addEventListener("input", listRelations);
$("relation").addEventListener("keydown", (event) => {
  if (event.key === "ArrowDown") $("relations").focus();
});
onSubmit(dialog.querySelector("form"), () => attempt(add));
