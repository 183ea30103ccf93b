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
const CONTEXT = 32;
const LEAST_IN_COMMON = 8;

const leftOut = (count, noun) => count > 0 && html("span", { class: "quiet" }, ` … ${count.toLocaleString("en")} more ${noun}`);
const skippedBytes = (count) => count > 0 && html("span", { class: "quiet" }, `${count.toLocaleString("en")} bytes left out … `);

/** `author` draws who last changed a part, where the server says. */
export function value(shown, author) {
  if (shown.withheld) {
    const why = `${WHY_WITHHELD[shown.withheld]} Reason: ${shown.withheld}.`, word = shown.withheld === "write-only" ? "write-only" : "withheld";
    return html("span", { class: "withheld", tabindex: 0, role: "note" }, icon("lock"), word, html("span", { class: "why", role: "tooltip" }, why));
  }
  if (!shown.items) return scalar(shown);
  if (!shown.items.length && !shown.more) return html("code", { class: "null" }, shown.kind === "map" ? "{}" : "[]");
  const member = ([key, item]) => html("div", {}, html("code", { class: "label" }, shown.kind === "map" ? `${key}:` : shown.more ? `[${key}]` : "–"),
    html("div", {}, value(item, author), item.blame && author?.(item.blame)));
  return html("div", { class: "members" }, shown.items.map(member), leftOut(shown.more, "left out"));
}

function scalar({ kind, text, skipped, cut }) {
  const whole = html("code", { class: kind }, skippedBytes(skipped), text === "" ? '""' : text, leftOut(cut, "bytes left out"));
  if (text.length <= LONG_TEXT) return whole;
  return html("details", { class: "long" }, html("summary", {}, html("code", { class: kind }, `${text.slice(0, LONG_TEXT / 2)}…`)), whole);
}

export function differences(attributes) {
  const isUnknown = (attribute) => attribute.after.kind === "unknown";
  return attributes.toSorted((left, right) => isUnknown(left) - isUnknown(right)).map(({ name, before, after, forces }) => {
    const [old, next] = withoutWhatIsAlike(before, after);
    const areTexts = old.kind === "string" && next.kind === "string";
    const face = (shown) => (areTexts && edit(shown, shown === old ? next : old)) || value(shown);
    const side = (shown, tone, sign, label) => shown.kind !== "null"
      && html("div", { class: `side tone-${tone}` }, html("span", { class: "toned", role: "img", "aria-label": label }, sign), face(shown));
    return html("div", { class: "difference", "data-name": name },
      html("div", { class: "line" }, html("code", { class: "name" }, name), forces && html("span", { class: "pill tone-replace" }, "forces replacement")),
      side(old, "delete", "−", "before"), side(next, "create", "+", "after"));
  });
}

/** A text with the part marked in which it differs from the other, and little of what they share. */
function edit({ text, skipped, cut }, other) {
  const [own, theirs] = [[...text], [...other.text]], shortest = Math.min(own.length, theirs.length);
  let start = 0, end = 0;
  while (start < shortest && own[start] === theirs[start]) start++;
  while (start + end < shortest && own.at(-1 - end) === theirs.at(-1 - end)) end++;
  if (start + end < LEAST_IN_COMMON || text === other.text) return null;
  const part = (from, to) => own.slice(Math.max(from, 0), to).join(""), stop = own.length - end;
  return html("code", { class: "string" }, skippedBytes(skipped), start > CONTEXT && "…", part(start - CONTEXT, start), html("mark", {}, part(start, stop)),
    part(stop, stop + CONTEXT), end > CONTEXT && "…", leftOut(cut, "bytes left out"));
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
