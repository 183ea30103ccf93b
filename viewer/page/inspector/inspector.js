// The panel beside the graph: its heading, its tabs, and fetching what they show.

import { byId, fill, html, iconButton, scrollOf } from "../dom.js";
import { holdersOf } from "../estate.js";
import { ask } from "../server.js";
import { carryFolds, keepingFocus } from "../steady.js";
import { counted } from "../words.js";
import { historyTab, loadOlderHistory } from "./history.js";
import { moduleOverview, projectOverview } from "./overview.js";
import { pill, quiet } from "./parts.js";
import { stateTab } from "./state.js";
import { changeTab, schemaTab, sourceTab } from "./tabs.js";

export const TABS = { state: stateTab, source: sourceTab, schema: schemaTab, history: historyTab, change: changeTab };
const MODULE_TABS = { state: moduleOverview, source: sourceTab };

const subjectOf = ({ item, tab }) => `${item?.id} ${tab}`;

let shown = {};

export async function drawInspector({ estate, revisions, selected: item, view, restores }, actions) {
  const tabs = item?.kind === "module" ? MODULE_TABS : TABS, tab = Object.hasOwn(tabs, view.tab) ? view.tab : "state";
  const element = byId("inspector"), isSameItem = shown.estate === estate && shown.item === item;
  if (isSameItem && shown.tab === tab && shown.older === view.older && !restores) return;
  const moment = { at: estate.at?.toString(), from: estate.since?.toString() };
  const detail = isSameItem ? shown.detail : item && ask("node", { address: item.id, ...moment });
  const mine = (shown = { estate, item, tab, detail, older: view.older, drawn: shown.drawn });
  let content;
  try {
    if (tab === "history") await loadOlderHistory(await detail, Number(view.older));
    content = item ? tabs[tab]({ item, estate, detail: await detail }, actions) : projectOverview({ estate, revisions }, actions);
  } catch (error) {
    if (error.status === undefined) throw error;
    content = quiet(`It cannot be shown: ${error.message}`);
  }
  if (shown !== mine) return;
  const onscroll = () => shown.drawn === subjectOf(shown) && actions.scrolled({ panel: scrollOf(panel) });
  const panel = html("div", { class: "panel", role: item && "tabpanel", "aria-label": item && tab, onscroll }, content);
  if (shown.drawn === subjectOf(shown)) carryFolds(element, panel);
  keepingFocus(() => fill(element, item ? [heading(item, actions), tabList(tabs, tab, actions)] : projectHeading(estate, view), panel));
  shown.drawn = subjectOf(shown);
  panel.scrollTop = Number(view.panel);
}

function projectHeading({ project, at, since }, view) {
  const [kind, title] = at === null ? ["Project", project]
    : since === null ? ["Revision", `r${at}`] : ["Comparison", `r${since} → ${view.at ? `r${at}` : "now"}`];
  return html("header", { class: "alone" }, html("nav", {}, kind), html("h2", {}, title));
}

function heading(item, actions) {
  const above = holdersOf(item).filter((holder) => holder.kind === "module").reverse();
  const about = item.kind === "module" ? `module, ${counted(item.below.length, "resource")}` : item.mode === "managed" ? item.type : `${item.mode} ${item.type}`;
  return html("header", {},
    html("nav", { "aria-label": "Modules above" }, above.length ? above.map((module) => html("button", { "data-key": `above ${module.id}`, onclick: () => actions.jump(module.id) }, module.name)) : "Top level"),
    html("h2", { title: item.id }, item.name),
    html("div", { class: "line wrap" }, html("code", { class: "quiet" }, about), item.marks?.map((mark) => pill(mark.word, mark.tone))),
    iconButton("close", "Clear the selection", () => actions.select(""), { "data-key": "clear" }));
}

function tabList(tabs, chosen, actions) {
  const onkeydown = (event) => {
    const next = { ArrowLeft: event.target.previousSibling, ArrowRight: event.target.nextSibling }[event.key];
    next?.focus();
    next?.click();
  };
  return html("div", { role: "tablist", onkeydown }, Object.keys(tabs).map((tab) =>
    html("button", { role: "tab", "aria-selected": String(tab === chosen), tabindex: tab === chosen ? 0 : -1, "data-key": `tab ${tab}`, onclick: () => actions.tab(tab) },
      tab[0].toUpperCase() + tab.slice(1))));
}
