// Small helpers for the page. Only HTML that the server has cleaned is ever given to innerHTML.

export const $ = (id) => document.getElementById(id);
export const number = (value) => String(Math.round(value * 100) / 100).replace("-", "−");
export const counted = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Sets a part's HTML only when it changes, so that its place and its pictures stay. */
export function fill(id, html) {
  if ($(id).shown !== html) Object.assign($(id), { shown: html, innerHTML: html, scrollTop: 0 });
}

/** Replaces a part's children. The keyboard's focus stays on the button in the same place. */
export function redraw(id, children) {
  const buttons = () => [...$(id).querySelectorAll("button")];
  const focused = buttons().indexOf(document.activeElement);
  $(id).replaceChildren(...children);
  buttons()[focused]?.focus();
}
