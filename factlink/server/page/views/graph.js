// The graph of the facts in sight. The server draws it, as it does for the format `html`.

import { openLink } from "../dialogs/link.js";
import { $, refill, rove } from "../dom.js";
import { askJson } from "../server.js";
import { endOf } from "../work/facts.js";
import { inSight } from "../work/state.js";
import { nameOf } from "./entities.js";
import { fit, resize } from "./zoom.js";

const PAUSE_MILLISECONDS = 200;
const view = $("view");
let asked = "";
let latest = new AbortController();

export function drawGraph({ document, facts: all }, isNewPage) {
  const facts = all.filter((fact) => fact.verdict !== "rejected").map((fact) => {
    const { head, relation, tail, relation_name, tail_type, tail_unit } = fact;
    const [head_name, tail_name] = ["head", "tail"].map((side) => nameOf(document, endOf(fact, side)));
    return { head, relation, tail, head_name, relation_name, tail_name, tail_type, tail_unit };
  });
  $("graph").hidden = !facts.length;
  if (isNewPage) view.replaceChildren();
  else if (asked === JSON.stringify(facts)) return;
  asked = JSON.stringify(facts);
  latest.abort();
  const { signal } = (latest = new AbortController());
  // The pause lets a slider or a run of keys come to rest.
  if (facts.length) setTimeout(() => redraw(facts, signal), isNewPage ? 0 : PAUSE_MILLISECONDS);
}

async function redraw(facts, signal) {
  try {
    const { html } = await askJson("review/graph", { facts }, { signal });
    const isFirst = !view.children.length;
    const { scrollLeft, scrollTop } = view;
    const { body } = new DOMParser().parseFromString(html, "text/html");
    for (const picture of body.querySelectorAll("svg")) picture.role = "group";
    for (const [index, node] of body.querySelectorAll(".node").entries()) {
      Object.assign(node, { role: "button", tabIndex: index ? -1 : 0 });
      node.ariaLabel = Array.from(node.querySelectorAll("text"), (line) => line.textContent).join(" ");
      node.dataset.key = index;
    }
    refill(view, [...body.children]);
    $("graph-note").textContent = "";
    if (isFirst) fit();
    else resize();
    view.scrollTo(scrollLeft, scrollTop);
  } catch (error) {
    if (signal.aborted) return;
    asked = "";
    $("graph-note").textContent = `The graph is out of date. ${error.message}`;
  }
}

function lightEdges(event) {
  const id = event.target.closest(".node")?.dataset.id;
  for (const edge of view.querySelectorAll(".edge")) {
    edge.classList.toggle("lit", id === edge.dataset.head || id === edge.dataset.tail);
  }
}

/** The id of a value's node is made of its type, its value and its unit. */
function endAt(node) {
  if (!node.classList.contains("value")) return { id: node.dataset.id };
  const [type, id, unit] = node.dataset.id.replace("urn:factlink:", "").split(":").map(decodeURIComponent);
  const tails = inSight().facts.map((fact) => endOf(fact, "tail"));
  return tails.find((own) => own.type === type && own.id === id && own.unit === unit) ?? { id, type, unit };
}

view.addEventListener("click", (event) => {
  const node = event.target.closest(".node");
  if (node) openLink(endAt(node));
});
view.addEventListener("pointerover", lightEdges);
view.addEventListener("focusin", lightEdges);
rove(view, ".node");
