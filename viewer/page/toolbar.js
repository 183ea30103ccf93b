// The bar at the top, the warnings under it, and what floats over the canvas.

import { byId, fill, html, icon, iconButton, keepingFocus } from "./dom.js";
import { FILTERS } from "./estate.js";
import { counted, tally } from "./words.js";

const NOTICE_MILLISECONDS = 7000;
const MOST_NOTICES = 3;

export function drawToolbar({ estate, view, canGoBack }, actions) {
  document.title = `${estate.project} · deed`;
  fill(byId("project"), estate.project, estate.environment && html("span", { class: "quiet" }, ` / ${estate.environment}`));
  if (byId("query").value !== view.q) byId("query").value = view.q;
  const isTree = view.view === "tree";
  const mode = (name, label, isOn) =>
    html("button", { "aria-pressed": String(isOn), "data-key": label, onclick: () => actions.show(name) }, label);
  keepingFocus(document.body, () => {
    fill(byId("chips"), Object.entries(FILTERS).map(([name, filter]) => chip(name, filter, estate, view, actions)));
    fill(byId("tools"),
      html("div", { class: "joined" }, mode("", "Graph", !isTree), mode("tree", "Tree", isTree)),
      iconButton("search", "Search", actions.search, { "data-key": "search" }),
      iconButton("theme", "Switch theme", actions.switchTheme, { "data-key": "theme" }),
      iconButton("help", "Keyboard shortcuts", actions.help, { "data-key": "help" }));
    fill(byId("controls"), !isTree && [
      html("div", { class: "joined" },
        html("button", { onclick: actions.back, disabled: !canGoBack, "data-key": "back" }, icon("back"), "Zoom out"),
        html("button", { onclick: actions.reset, "data-key": "reset" }, "Reset view")),
      html("div", { class: "joined" },
        iconButton("minus", "Smaller", actions.smaller, { "data-key": "smaller" }),
        iconButton("fit", "Fit to the window", actions.fit, { "data-key": "fit" }),
        iconButton("plus", "Larger", actions.larger, { "data-key": "larger" })),
    ]);
  });
  fill(byId("legend"), !isTree && [
    html("span", {}, counted(estate.nodes.size, "resource")),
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
