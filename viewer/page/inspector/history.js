// The History tab: each transaction that touched a resource, a page at a time.

import { html } from "../dom.js";
import { ask } from "../server.js";
import { actionTone, counted, outcomeTone } from "../words.js";
import { avatar, glassCallout, pill, quiet, when } from "./parts.js";
import { differences } from "./values.js";

/** Adds to the detail until it holds so many pages beyond its first. */
export async function loadOlderHistory(detail, pages) {
  const { history, resource } = detail ?? {};
  while (history?.more && (history.older ?? 0) < pages) {
    const before = history.entries.at(-1).seq, page = await ask("history", { resource, before: String(before) });
    if (history.entries.at(-1).seq !== before) continue; // another call has added it meanwhile
    Object.assign(history, { entries: [...history.entries, ...page.entries], more: page.more, older: (history.older ?? 0) + 1 });
  }
}

export function historyTab({ item, detail: { history } }, actions) {
  if (!history?.entries.length) return quiet("No transaction has written it.");
  return [
    html("ol", { class: "history" }, history.entries.map((each, index) => entry(each, index, actions))),
    html("div", { class: "line wrap" },
      history.more > 0 && html("button", { "data-key": "older", onclick: actions.olderHistory }, `Show older (${counted(history.more, "more transaction")})`),
      html("button", { "data-key": "in the log", onclick: () => actions.showLog({ type: item.id }) }, "Search it in the Log")),
  ];
}

function entry({ revision, action, actor, reason, at, kind, txn, outcome, transaction_outcome, error, attributes, moved_from, approved_by, break_glass }, index, actions) {
  const hasFailedElsewhere = outcome === "succeeded" && !["succeeded", "open"].includes(transaction_outcome);
  return html("li", { class: `tone-${actionTone(action)}`, "data-key": txn },
    html("div", { class: "line" },
      revision && html("button", { class: "revision", title: "Show the estate as it was then", onclick: () => actions.travel(revision) }, `r${revision}`),
      pill(action, actionTone(action)), (outcome !== "succeeded" || hasFailedElsewhere) && pill(outcome, outcomeTone(outcome)),
      avatar(actor), html("span", { class: "who" }, actor), when(at)),
    glassCallout({ actor, break_glass }),
    reason && html("p", {}, reason),
    error && html("p", { class: "toned tone-delete" }, error),
    quiet([`${kind}, `, html("button", { class: "inline", "data-key": `txn ${txn}`, onclick: () => actions.openTransaction(txn) }, `txn ${txn}`),
      approved_by.length > 0 && `, approved by ${approved_by.join(", ")}`, moved_from && `, moved from ${moved_from}`, hasFailedElsewhere && `. The rest of that ${kind} did not finish.`]),
    attributes.length > 0 && html("details", { open: index === 0 && action !== "create" },
      html("summary", {}, attributes.map((each) => each.name).join(", ")), differences(attributes)));
}
