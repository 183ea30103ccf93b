// The small pieces that the inspector's tabs are made of.

import { html, icon, iconButton } from "../dom.js";
import { LOCK_WORDS, ago, exactly, signOf } from "../words.js";

const MOST_LINKS = 100;
const COUNT_TONES = { added: "create", imported: "create", changed: "update", destroyed: "delete", forgotten: "delete", moved: "move", tainted: "replace" };

export const pill = (word, tone = "plain") => html("span", { class: `pill tone-${tone}` }, word);
export const quiet = (text) => html("p", { class: "quiet" }, text);
export const when = (time) => html("time", { datetime: time, title: exactly(time) }, ago(time));
export const more = (count, noun) => count > 0 && quiet(`${count.toLocaleString("en")} more ${noun} left out.`);

export function advanceTimes() {
  for (const time of document.querySelectorAll("time")) {
    if (time.textContent !== ago(time.dateTime)) time.textContent = ago(time.dateTime);
  }
}

export function section(title, count, ...content) {
  return html("section", { "aria-label": title }, html("h3", {}, title, count != null && html("span", {}, String(count))), content);
}

export function cells(entries) {
  return html("dl", { class: "cells" }, entries.filter(Boolean).map(([name, value]) => html("div", {}, html("dt", {}, name), html("dd", {}, value))));
}

export function callout(tone, title, ...content) {
  return html("div", { class: `callout tone-${tone}` }, html("b", {}, title), content);
}

export function avatar(actor) {
  const element = html("span", { class: "avatar", "aria-hidden": "true" }, [...actor][0]?.toUpperCase());
  element.style.setProperty("--hue", [...actor].reduce((hue, letter) => (hue * 31 + letter.codePointAt(0)) % 360, 7));
  return element;
}

export function countsOf({ counts }) {
  const shown = Object.entries(COUNT_TONES).filter(([name]) => counts[name]);
  return html("span", { class: "counts" }, shown.map(([name, tone]) => html("span", { class: `toned tone-${tone}`, title: `${counts[name]} ${name}` }, `${signOf(tone)}${counts[name]}`)));
}

export function command(text) {
  const said = html("span", { class: "quiet", role: "status" }), code = html("code", {}, text);
  const copy = () => navigator.clipboard.writeText(text).then(() => said.replaceChildren("Copied"), () => getSelection().selectAllChildren(code));
  return html("div", { class: "command" }, code, said, iconButton("copy", "Copy the command", copy));
}

export function lockCallout(lock, what) {
  return callout("lock", [icon("lock"), `${what} ${LOCK_WORDS[lock.kind]} by ${lock.actor}`],
    lock.reason && html("p", {}, lock.reason),
    html("p", { class: "quiet" }, when(lock.since), lock.until && `, until ${exactly(lock.until)}`, `, in txn ${lock.txn}`));
}

/** `items` are nodes and modules, or bare addresses of what the picture does not hold. */
export function links(items, actions, beside = (item) => item.marks?.[0] && pill(item.marks[0].word, item.marks[0].tone)) {
  const link = (item) => (typeof item === "string" ? html("code", {}, item)
    : html("button", { class: "link", "data-key": `link ${item.id}`, onclick: () => actions.jump(item.id) }, html("code", {}, item.id), beside(item)));
  return [html("div", { class: "links" }, items.slice(0, MOST_LINKS).map(link)), more(items.length - MOST_LINKS, "are")];
}

export const glassPill = ({ break_glass }) => break_glass && html("span", { class: "pill alarm tone-delete", title: break_glass }, "break-glass");

export const glassCallout = ({ break_glass, actor }) => break_glass && callout("delete", `Break-glass: ${actor} went ahead with no approvals`, html("p", {}, break_glass));
