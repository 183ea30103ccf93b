// Building elements. Text only ever becomes a text node, so nothing that a user wrote can be markup.

const SVG = "http://www.w3.org/2000/svg";

const ICONS = {
  search: "M7 12A5 5 0 1 0 7 2a5 5 0 0 0 0 10Zm3.6-1.4L14 14",
  theme: "M13.5 9.5A6 6 0 0 1 6.5 2.5a6 6 0 1 0 7 7Z",
  help: "M5.5 5.5a2.5 2.5 0 1 1 3.7 2.2C8.4 8.2 8 8.7 8 9.8M8 13v.1",
  lock: "M3.5 7.5h9v6h-9Zm2 0V5a2.5 2.5 0 0 1 5 0v2.5",
  copy: "M5.5 5.5h8v8h-8Zm-3 5v-8h8",
  close: "m4 4 8 8m0-8-8 8",
  plus: "M3 8h10M8 3v10",
  minus: "M3 8h10",
  fit: "M2.5 6V2.5H6m4 0h3.5V6m0 4v3.5H10m-4 0H2.5V10",
  back: "M10 3 5 8l5 5",
  next: "m6 3 5 5-5 5",
};

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  const fragment = new DocumentFragment();
  for (const child of children.flat(Infinity)) if (child) fragment.append(child);
  element.replaceChildren(fragment);
  return element;
}

export const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
export const svg = (tag, attributes = {}, ...children) => filled(document.createElementNS(SVG, tag), attributes, children);
export const byId = (id) => document.getElementById(id);
export const scrollOf = (element) => (element.scrollTop >= 1 ? String(Math.round(element.scrollTop)) : "");
export const classes = (...names) => names.filter(Boolean).join(" ");

export function icon(name, attributes = {}) {
  const size = { width: 16, height: 16, viewBox: "0 0 16 16" };
  return svg("svg", { class: "icon", "aria-hidden": "true", ...size, ...attributes }, svg("path", { d: ICONS[name] }));
}

export function iconButton(name, label, onclick, attributes = {}) {
  return html("button", { class: "square", "aria-label": label, title: label, onclick, ...attributes }, icon(name));
}
