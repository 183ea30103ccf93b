// Values as the server sends them, and the difference between two.

import { html, icon } from "../dom.js";

const WHY_WITHHELD = {
  sensitive: "It is marked sensitive.",
  "write-only": "It is write-only: the provider never records it.",
  schema: "No schema says whether it is sensitive.",
  name: "Its name says that it may be a secret.",
  derived: "It contains a sensitive value, or is made from one.",
};
const LONG_TEXT = 160;

const leftOut = (count, noun) => count > 0 && html("span", { class: "quiet" }, ` … ${count.toLocaleString("en")} more ${noun}`);

export function value(shown) {
  if (shown.withheld) {
    const why = `${WHY_WITHHELD[shown.withheld]} Reason: ${shown.withheld}.`, word = shown.withheld === "write-only" ? "write-only" : "withheld";
    return html("span", { class: "withheld", tabindex: 0, role: "note" }, icon("lock"), word, html("span", { class: "why", role: "tooltip" }, why));
  }
  if (!shown.items) return scalar(shown);
  if (!shown.items.length && !shown.more) return html("code", { class: "null" }, shown.kind === "map" ? "{}" : "[]");
  const member = ([key, item]) => html("div", {}, html("code", { class: "label" }, shown.kind === "map" ? `${key}:` : "–"), value(item));
  return html("div", { class: "members" }, shown.items.map(member), leftOut(shown.more, "left out"));
}

function scalar({ kind, text, cut }) {
  const whole = html("code", { class: kind }, text === "" ? '""' : text, leftOut(cut, "bytes left out"));
  if (text.length <= LONG_TEXT) return whole;
  return html("details", { class: "long" }, html("summary", {}, html("code", { class: kind }, `${text.slice(0, LONG_TEXT / 2)}…`)), whole);
}

export function differences(attributes) {
  return attributes.map(({ name, before, after, forces }) => {
    const [old, next] = withoutWhatIsAlike(before, after);
    const side = (shown, tone, sign, label) => shown.kind !== "null"
      && html("div", { class: `side tone-${tone}` }, html("span", { class: "toned", role: "img", "aria-label": label }, sign), value(shown));
    return html("div", { class: "difference", "data-name": name },
      html("div", { class: "line" }, html("code", { class: "name" }, name), forces && html("span", { class: "pill tone-replace" }, "forces replacement")),
      side(old, "delete", "−", "before"), side(next, "create", "+", "after"));
  });
}

/** Of two maps, only the keys that may differ. Two withheld values may. */
function withoutWhatIsAlike(before, after) {
  if (before.kind !== "map" || after.kind !== "map") return [before, after];
  const without = (side, other) => {
    const theirs = new Set(other.items.map((item) => JSON.stringify(item)));
    const items = side.items.filter((item) => !theirs.has(JSON.stringify(item)) || JSON.stringify(item).includes('"withheld":'));
    return items.length || side.more ? { ...side, items } : { kind: "null" };
  };
  return [without(before, after), without(after, before)];
}
