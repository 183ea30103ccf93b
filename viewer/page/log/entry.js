// One transaction in the Log view: its line, and what that opens to.

import { classes, html, icon } from "../dom.js";
import { avatar, cells, command, countsOf, pill, quiet, when } from "../inspector/parts.js";
import { differences } from "../inspector/values.js";
import { actionTone, counted, exactly, outcomeTone, someOf } from "../words.js";

const MOST_UNFOLDED = 5;
const ACTION_WORDS = { gone: "not found by its provider", vanish: "not found by its provider", affect: "side effect", break: "unlock, by force" };

/** `detail` is the transaction with its changes, if it is open. */
export function entry(line, detail, actions) {
  const { txn, revision, kind, actor, reason, plan_reason, at, outcome } = line;
  return html("li", { class: classes("entry", detail && "open"), "data-key": txn },
    html("button", { "aria-expanded": String(Boolean(detail)), onclick: () => actions.openTransaction(detail ? "" : txn) },
      html("span", { class: "twist" }, icon("next")),
      html("b", { class: "number" }, revision ? `r${revision}` : ""),
      html("span", { class: "summary" },
        html("span", { class: "line" }, html("b", {}, kind), outcome !== "succeeded" && pill(outcome, outcomeTone(outcome)), countsOf(line),
          html("span", { class: "why" }, reason ?? plan_reason)),
        html("code", { class: "why quiet" }, line.error?.split("\n")[0] ?? (someOf(line) || "no change"))),
      html("span", { class: "by" }, html("span", { class: "line" }, avatar(actor), html("span", { class: "who" }, actor)), when(at))),
    detail && opened(detail, actions));
}

function opened(detail, actions) {
  const { txn, revision, reason, plan_reason, planned_by, at, host, git_commit, undoes, meta, error, changes, changes_left, rollback } = detail;
  return html("div", { class: "detail" },
    [reason, plan_reason !== reason && plan_reason].map((each) => each && html("blockquote", {}, each)),
    cells([
      ["Transaction", html("code", {}, txn)], ["When", exactly(at)], ["Host", host],
      planned_by && ["Planned by", planned_by],
      git_commit && ["Commit", html("code", { title: git_commit }, git_commit.slice(0, 8))],
      undoes.length > 0 && ["Undoes", undoes.length > 2 ? `r${undoes[0]} to r${undoes.at(-1)}` : undoes.map((number) => `r${number}`).join(", ")],
      ...Object.entries(meta),
    ]),
    error && html("p", { class: "toned tone-delete" }, error),
    changes.length ? html("div", {}, changes.map((each, index) => change(each, `${txn} ${index}`, changes.length <= MOST_UNFOLDED))) : quiet("It changed nothing."),
    html("div", { class: "line wrap" },
      changes_left > 0 && html("button", { "data-key": "more changes", onclick: detail.showMore }, `Show ${counted(changes_left, "more change")}`),
      revision && html("button", { "data-key": "as it was", onclick: () => actions.travel(revision, { view: "" }) }, `Show the estate at r${revision}`)),
    rollback && command(rollback));
}

function change({ address, type, action, outcome, moved_from, deposed, caused_by, error, sealed, attributes }, key, isUnfolded) {
  const remarks = [moved_from && `from ${moved_from}`, deposed && "its deposed object", caused_by.length && `by ${caused_by.join(", ")}`];
  const heading = [
    pill(ACTION_WORDS[action] ?? action, actionTone(action)), outcome !== "done" && pill(outcome, outcomeTone(outcome)),
    html("code", { class: "name" }, address), html("span", { class: "quiet" }, [type, ...remarks].filter(Boolean).join(", ")),
  ];
  const body = [error && html("p", { class: "toned tone-delete" }, error), sealed && quiet("Its values cannot be opened without their key."), ...differences(attributes)];
  if (!body.some(Boolean)) return html("div", { class: "change bare line wrap", "data-key": key }, heading);
  return html("details", { class: "change", "data-key": key, open: isUnfolded }, html("summary", {}, html("span", { class: "line wrap" }, heading)), body);
}
