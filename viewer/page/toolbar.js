// The bar at the top, the warnings under it, and what floats over the canvas.

import { byId, fill, html, icon, iconButton } from "./dom.js";
import { FILTERS } from "./estate.js";
import { counted, isGone, tally } from "./words.js";

const NOTICE_MILLISECONDS = 9000;
const MOST_NOTICES = 4;

export function drawToolbar({ estate, view, stage }, actions) {
  document.title = `${estate.project} · deed`;
  fill(byId("project"), estate.project, estate.environment && html("span", { class: "quiet" }, ` / ${estate.environment}`));
  if (byId("query").value !== view.q) byId("query").value = view.q;
  const mode = (label) => {
    const name = label.toLowerCase();
    return html("button", { "aria-pressed": String(stage === name), "data-key": name, onclick: () => actions.show(name === "graph" ? "" : name) }, label);
  };
  // The log has filters of its own. These keep their room, so that the bar does not jump.
  for (const id of ["chips", "query"]) byId(id).classList.toggle("away", stage === "log");
  fill(byId("chips"), Object.entries(FILTERS).map(([name, filter]) => chip(name, filter, estate, view, actions)));
  fill(byId("tools"),
    html("div", { class: "joined" }, ["Graph", "Tree", "Log"].map(mode)),
    iconButton("search", "Search", actions.search, { "data-key": "search" }),
    iconButton("theme", "Switch theme", actions.switchTheme, { "data-key": "theme" }),
    iconButton("help", "Keyboard shortcuts", actions.help, { "data-key": "help" }));
  fill(byId("controls"), stage === "graph" && [
    html("div", { class: "joined" },
      html("button", { onclick: actions.back, disabled: !view.back.length, "data-key": "back" }, icon("back"), "Zoom out"),
      html("button", { onclick: actions.reset, "data-key": "reset" }, "Reset view")),
    html("div", { class: "joined" },
      iconButton("minus", "Smaller", actions.smaller, { "data-key": "smaller" }),
      iconButton("fit", "Fit to the window", actions.fit, { "data-key": "fit" }),
      iconButton("plus", "Larger", actions.larger, { "data-key": "larger" })),
  ]);
  fill(byId("legend"), stage === "graph" && [
    html("span", {}, counted(estate.root.below.filter((node) => !isGone(node, estate)).length, "resource")),
    tally(estate.root.below).map(({ word, tone }) => html("span", { class: `key tone-${tone}` }, word)),
  ]);
}

function chip(name, { label, tone, test }, estate, view, actions) {
  const count = estate.root.below.filter((node) => test(node, estate)).length, isOn = view.filter.includes(name);
  if (!count && !isOn && (name === "doubt" || (name === "plan" && !estate.plan))) return null;
  const attributes = { "aria-pressed": String(isOn), disabled: !count && !isOn, "data-key": `chip ${name}` };
  return html("button", { class: `chip key tone-${tone}`, ...attributes, onclick: () => actions.toggleFilter(name) },
    label, html("b", {}, count.toLocaleString("en")));
}

export function drawWarnings(estate, trouble) {
  const stale = estate?.plan?.stale.length ? [{ title: "The plan is stale", what: estate.plan.stale.join("\n") }] : [];
  fill(byId("warnings"), [trouble, ...(estate?.warnings ?? []), ...stale].filter(Boolean).map(({ title, what, where, hint }) =>
    html("div", { class: "warning", role: "alert" },
      html("b", {}, title), html("span", {}, what), where?.map((place) => html("code", {}, place)), hint && html("span", { class: "quiet" }, hint))));
}

export function showLiveness(state) {
  fill(byId("live"), state).className = state === "live" ? "key tone-create" : "key tone-delete";
}

export function notify(text) {
  const notices = byId("notices"), notice = html("div", { class: "notice" }, text);
  fill(notices, [...notices.children].slice(1 - MOST_NOTICES), notice);
  setTimeout(() => notice.remove(), NOTICE_MILLISECONDS);
}
