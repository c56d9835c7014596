// Zooming and dragging the graph. Its box scrolls, so the keyboard and a finger move it as usual.

import { $ } from "../dom.js";

const STEP = 1.4;
const LARGEST = 2.5;
const view = $("view");
let scale = null; // While it is null, the graph fits its box.
let isDragged = false;

const pictures = () => [...view.querySelectorAll("svg")];

function fitting() {
  const room = [view.offsetWidth - 4, parseFloat(getComputedStyle(view).maxHeight) - 4];
  const sizes = pictures().map((picture) => picture.viewBox.baseVal);
  return Math.min(1, ...sizes.flatMap(({ width, height }) => [room[0] / width, room[1] / height]));
}

export function resize() {
  const factor = scale ?? fitting();
  for (const picture of pictures()) {
    const { width, height } = picture.viewBox.baseVal;
    Object.assign(picture.style, { width: `${factor * width}px`, height: `${factor * height}px` });
  }
}

export function fit() {
  scale = null;
  resize();
}

/** The point at x and y of the window stays where it is. By default, that is the box's middle. */
function zoom(factor, { clientX, clientY } = {}) {
  const [picture] = pictures();
  if (!picture) return;
  const [box, before] = [view, picture].map((own) => own.getBoundingClientRect());
  const [x, y] = [clientX ?? box.x + box.width / 2, clientY ?? box.y + box.height / 2];
  const wanted = Math.min(LARGEST, factor * (scale ?? fitting()));
  scale = wanted > fitting() ? wanted : null;
  resize();
  const after = picture.getBoundingClientRect();
  const ratio = after.width / before.width;
  view.scrollBy(after.x + ratio * (x - before.x) - x, after.y + ratio * (y - before.y) - y);
}

$("zoom-in").addEventListener("click", () => zoom(STEP));
$("zoom-out").addEventListener("click", () => zoom(1 / STEP));
$("zoom-fit").addEventListener("click", fit);
addEventListener("resize", resize);
view.addEventListener("wheel", (event) => {
  if (!event.ctrlKey && !event.metaKey) return;
  event.preventDefault();
  zoom(STEP ** Math.max(-1, Math.min(1, -event.deltaY / 50)), event);
}, { passive: false });
view.addEventListener("pointerdown", (down) => {
  isDragged = false;
  if (down.pointerType !== "mouse" || down.button || down.target === view) return;
  const [left, top, held] = [view.scrollLeft + down.clientX, view.scrollTop + down.clientY, new AbortController()];
  addEventListener("pointermove", ({ clientX, clientY }) => {
    isDragged ||= Math.hypot(clientX - down.clientX, clientY - down.clientY) > 4;
    view.scrollTo(left - clientX, top - clientY);
  }, { signal: held.signal });
  addEventListener("pointerup", () => held.abort(), { signal: held.signal });
});
view.addEventListener("click", (event) => isDragged && event.detail && event.stopPropagation(), true);
