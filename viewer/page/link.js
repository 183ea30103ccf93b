// A view, as it is kept in the address's fragment.

export const ALL = "*"; // every module. No address is spelt so
export const LOG_FILTERS = ["by", "kind", "since", "until", "type", "id", "text"];

const LISTS = ["collapse", "expand", "whole", "filter", "pages"];
const TEXTS = [
  "sel", "tab", "q", "view", "theme", "zoom", "motion", "help", "palette", "pq", "at", "from",
  ...LOG_FILTERS, "txn", "older", "pos", "scroll", "panel",
];
const SPELT = new Map([[ALL, "all"], ["all", '"all"']]); // so that a module may be called `all`
const MEANT = new Map([...SPELT].map(([meant, spelt]) => [spelt, meant]));

/** Commas part the items, except within an address's quotes. */
const items = (text) => (text.match(/(?:"(?:[^"\\]|\\.)*"|[^,])+/g) ?? []).map((item) => MEANT.get(item) ?? item);
const encoded = (text) => encodeURIComponent(text).replace(/%2C|%3A|%7C/g, decodeURIComponent);

/** `back` holds the views that Zoom out returns to, each as a link of its own. */
export function readLink(fragment = location.hash) {
  const parameters = new URLSearchParams(fragment.replace(/^#\/?\??/, ""));
  const view = { back: parameters.getAll("back") };
  for (const name of TEXTS) view[name] = parameters.get(name) ?? "";
  for (const name of LISTS) view[name] = items(parameters.get(name) ?? "");
  if (parameters.has("card")) view.card = parameters.get("card");
  return view;
}

export function linkTo(view) {
  const pairs = [
    ...[...TEXTS, "card"].map((name) => [name, view[name]]),
    ...LISTS.map((name) => [name, view[name]?.map((item) => SPELT.get(item) ?? item).join()]),
    ...(view.back ?? []).map((earlier) => ["back", earlier]),
  ].filter(([, value]) => value);
  return pairs.length ? `#/?${pairs.map(([name, value]) => `${name}=${encoded(value)}`).join("&")}` : "#/";
}

/** What Zoom out needs to undo the opening of a card. */
export const stepBack = (card, { sel, expand, collapse, whole, zoom, pos }) => linkTo({ card, sel, expand, collapse, whole, zoom, pos }).slice(3);
