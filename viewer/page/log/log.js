// The Log view: every transaction, a page at a time.

import { fill, html, icon } from "../dom.js";
import { quiet } from "../inspector/parts.js";
import { LOG_FILTERS } from "../link.js";
import { ask } from "../server.js";
import { carryFolds, keepingFocus, keepingScroll } from "../steady.js";
import { entry } from "./entry.js";
import { filterForm, offerChoices, showFilters } from "./filters.js";
import { openProposals } from "./proposals.js";

let shown = {};

export async function drawLog(element, state, actions) {
  const { estate, view, restores } = state;
  if (!element.firstChild) fill(element, filterForm(actions), html("div", { class: "page" }));
  const [form, body] = element.children;
  showFilters(form, view);
  const query = { ...Object.fromEntries(LOG_FILTERS.map((name) => [name, view[name]])), before: view.pages.at(-1) };
  const asked = JSON.stringify(query), isSameLog = shown.estate === estate, before = shown;
  if (isSameLog && shown.asked === asked && shown.txn === view.txn && !restores) return;
  const page = isSameLog && shown.asked === asked ? shown.page : withProposals(query);
  const detail = view.txn && (isSameLog && shown.txn === view.txn ? shown.detail : withChanges(view.txn, shown.txn === view.txn ? shown.count : 0));
  const mine = (shown = { estate, asked, txn: view.txn, page, detail, drawn: before.drawn });
  const draw = async () => {
    body.setAttribute("aria-busy", "true");
    const [found, opened] = await Promise.all([page, detail].map((answer) => answer && answer.catch(refusal)));
    if (shown !== mine) return;
    if (found.kinds) offerChoices(form, found);
    if (opened?.changes) {
      mine.count = opened.changes.length;
      opened.showMore = () => addChanges(opened).then(draw, draw);
    }
    const next = html("div", {}, content(found, opened, view, actions));
    carryFolds(body, next);
    keepingFocus(() => keepingScroll(element, () => fill(body, [...next.childNodes])));
    body.removeAttribute("aria-busy");
    if (mine.drawn !== asked || (restores && !mine.isRestored)) element.scrollTop = Number(view.scroll);
    if (opened && before.txn !== view.txn && !view.scroll) body.querySelector(".entry.open > button")?.scrollIntoView({ block: "nearest" });
    Object.assign(mine, { drawn: asked, isRestored: true });
  };
  await draw();
}

function refusal(error) {
  if (error.status === undefined) throw error;
  return { refusal: html("p", { class: "callout tone-delete", role: "status" }, error.message) };
}

/** They stand above the newest transactions, where no filter is on. */
async function withProposals(query) {
  const [page, open] = await Promise.all([ask("log", query), !Object.values(query).some(Boolean) && ask("proposals")]);
  return { ...page, ...open };
}

/** With at least so many of its changes, which the reader had asked for before the log moved on. */
async function withChanges(txn, count) {
  const detail = await ask("transaction", { txn });
  if (detail.proposal === detail.txn) detail.proposed = await ask("proposal", { id: detail.txn });
  while (detail.changes_left && detail.changes.length < count) await addChanges(detail);
  return detail;
}

async function addChanges(detail) {
  const skip = detail.changes.length, { changes, changes_left } = await ask("transaction", { txn: detail.txn, skip: String(skip) });
  Object.assign(detail, { changes: [...detail.changes.slice(0, skip), ...changes], changes_left });
}

function content(found, opened, view, actions) {
  const { transactions = [], proposals = [], next } = found, { pages } = view;
  const isAbove = proposals.some((each) => each.id === opened?.txn), detail = opened?.changes && !isAbove ? opened : null;
  const onkeydown = (event) => {
    const neighbour = { ArrowUp: "previousSibling", ArrowDown: "nextSibling" }[event.key];
    if (!neighbour || !event.target.matches(".entry > button")) return;
    event.preventDefault();
    event.target.parentNode[neighbour]?.firstChild.focus();
  };
  const list = (lines) => html("ol", { onkeydown }, lines.map((line) => entry(line, line.txn === detail?.txn && detail, actions)));
  const isFiltered = LOG_FILTERS.some((name) => view[name]);
  return [
    found.refusal, opened?.refusal,
    openProposals(proposals, opened?.proposed, actions, onkeydown),
    // A link may name one that is not on this page.
    detail && !transactions.some((line) => line.txn === detail.txn) && list([detail]),
    transactions.length ? list(transactions) : !found.refusal && quiet(isFiltered ? "No transaction matches." : "Nothing has been recorded yet."),
    (next || pages.length > 0) && html("nav", { class: "line", "aria-label": "Pages" },
      html("button", { "data-key": "newest", disabled: !pages.length, onclick: () => actions.turnTo([]) }, "Newest"),
      html("div", { class: "joined" },
        html("button", { "data-key": "newer", disabled: !pages.length, onclick: () => actions.turnTo(pages.slice(0, -1)) }, icon("back"), "Newer"),
        html("button", { "data-key": "older", disabled: !next, onclick: () => actions.turnTo([...pages, String(next)]) }, "Older", icon("next"))),
      html("span", { class: "quiet" }, `Page ${pages.length + 1}`)),
  ];
}
