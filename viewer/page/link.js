// A view, as it is kept in the address's fragment.

const LISTS = ["collapse", "expand", "filter"];
const TEXTS = ["sel", "tab", "q", "view", "theme", "zoom", "motion", "help", "palette", "pq", "at", "from"];

/** Commas part the items, except within an address's quotes. */
const items = (text) => text.match(/(?:"(?:[^"\\]|\\.)*"|[^,])+/g) ?? [];

export function readLink() {
  const parameters = new URLSearchParams(location.hash.replace(/^#\/?\??/, ""));
  const view = {};
  for (const name of TEXTS) view[name] = parameters.get(name) ?? "";
  for (const name of LISTS) view[name] = items(parameters.get(name) ?? "");
  return view;
}

export function linkTo(view) {
  const encoded = (text) => encodeURIComponent(text).replace(/%2C|%3A|%7C/g, decodeURIComponent);
  const set = [...TEXTS, ...LISTS].filter((name) => view[name].length);
  return set.length ? `#/?${set.map((name) => `${name}=${encoded(String(view[name]))}`).join("&")}` : "#/";
}
