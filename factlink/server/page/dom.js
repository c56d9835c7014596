// Making elements, and moving the focus among them.

export const $ = (id) => document.getElementById(id);

/** A child that is a string becomes text, and never markup. */
export function make(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
}

export function onSubmit(form, act) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    act();
  });
}

/** Redraws a box, whose focus and scroll stay. Elements are the same if their `data-key` is. */
export function refill(box, children) {
  const key = box.contains(document.activeElement) && document.activeElement.dataset.key;
  const { scrollTop } = box;
  box.replaceChildren(...children);
  box.scrollTop = scrollTop;
  if (key) box.querySelector(`[data-key="${key}"]`)?.focus({ preventScroll: true });
}

/** Makes the items of a box one stop of the Tab key, and lets the arrow keys move among them. */
export function rove(box, selector) {
  box.addEventListener("keydown", (event) => {
    const items = [...box.querySelectorAll(selector)];
    const at = items.indexOf(event.target.closest(selector));
    if (at < 0 || event.altKey || event.ctrlKey || event.metaKey) return;
    const moves = { ArrowUp: at - 1, ArrowLeft: at - 1, ArrowDown: at + 1, ArrowRight: at + 1 };
    const to = { ...moves, Home: 0, End: items.length - 1 }[event.key];
    const presses = ["Enter", " "].includes(event.key) && event.target.role === "button";
    if (presses) event.target.dispatchEvent(new MouseEvent("click", { bubbles: true }));
    else if (to === undefined) return;
    else items[to]?.focus();
    event.preventDefault();
  });
  box.addEventListener("focusin", (event) => {
    const own = event.target.closest(selector);
    if (own) for (const item of box.querySelectorAll(selector)) item.tabIndex = item === own ? 0 : -1;
  });
}

let actions = 0;
for (const type of ["keydown", "pointerdown", "input"]) {
  addEventListener(type, (event) => (actions += !event.repeat), true);
}

/** Gives a function that says whether the user has typed or clicked since. If so, the focus is theirs. */
export function watchUser() {
  const before = actions;
  return () => actions !== before;
}

export const counted = (count, one, many = `${one}s`) =>
  `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
