// The text, with every mention marked.

import { openLink } from "../dialogs/link.js";
import { $, make, refill, rove } from "../dom.js";
import { wordsAt } from "../work/text.js";
import { kindOf, titleOf } from "./entities.js";

const box = $("marked");

export function drawText({ document, span, mentions }) {
  const pieces = [];
  let done = span[0];
  for (const mention of mentions) {
    const [start, end] = [Math.max(done, mention.span[0]), mention.span[1]];
    if (start >= end) continue;
    const attributes = {
      class: kindOf(mention),
      title: titleOf(mention),
      role: "button",
      tabindex: pieces.length ? -1 : 0,
      "data-key": mention.span,
      click: () => getSelection().isCollapsed && openLink(mention),
    };
    pieces.push(wordsAt(document.text, [done, start]), make("mark", attributes, wordsAt(document.text, [start, end])));
    done = end;
  }
  refill(box, [...pieces, wordsAt(document.text, [done, span[1]])]);
}

/** Lights up the mentions at these spans. To bring them into sight, only the text's box scrolls. */
export function light(spans, scrolls) {
  const keys = spans.map(String);
  for (const mark of box.children) mark.classList.toggle("lit", keys.includes(mark.dataset.key));
  const last = [...box.querySelectorAll(".lit")].at(-1);
  const top = last?.offsetTop - box.scrollTop;
  if (scrolls && (top < 0 || top > box.clientHeight - 40)) box.scrollTop = last.offsetTop - box.clientHeight / 2;
}

rove(box, "mark");
