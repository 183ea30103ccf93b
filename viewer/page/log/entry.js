// One transaction in the Log view: its line, and what that opens to.

import { classes, html, icon } from "../dom.js";
import { avatar, cells, command, countsOf, glassCallout, glassPill, pill, quiet, when } from "../inspector/parts.js";
import { counted, exactly, outcomeTone, someOf } from "../words.js";
import { changeList } from "./changes.js";
import { proposalBody } from "./proposals.js";

/** `detail` is the transaction with its changes, if it is open. */
export function entry(line, detail, actions) {
  const { txn, revision, kind, actor, reason, plan_reason, at, outcome, said, break_glass, approved_by } = line;
  return html("li", { class: classes("entry", detail && "open", break_glass && "glass"), "data-key": txn },
    html("button", { "aria-expanded": String(Boolean(detail)), onclick: () => actions.openTransaction(detail ? "" : txn) },
      html("span", { class: "twist" }, icon("next")),
      html("b", { class: "number" }, revision ? `r${revision}` : ""),
      html("span", { class: "summary" },
        html("span", { class: "line" }, html("b", {}, kind), glassPill(line), outcome !== "succeeded" && pill(outcome, outcomeTone(outcome)), countsOf(line),
          html("span", { class: "why" }, break_glass ?? reason ?? plan_reason), approved_by.length > 0 && html("span", { class: "why quiet" }, `approved by ${approved_by.join(", ")}`)),
        html("code", { class: "why quiet" }, line.error?.split("\n")[0] ?? (someOf(line) || said || "wrote no record"))),
      html("span", { class: "by" }, html("span", { class: "line" }, avatar(actor), html("span", { class: "who" }, actor)), when(at))),
    detail && opened(detail, actions));
}

function opened(detail, actions) {
  const { txn, revision, reason, plan_reason, planned_by, at, host, git_commit, undoes, meta, error, changes, changes_left, rollback, approved_by, co_author, proposal, proposed } = detail;
  if (proposed) return html("div", { class: "detail" }, proposalBody(proposed));
  return html("div", { class: "detail" },
    glassCallout(detail),
    [reason, plan_reason !== reason && plan_reason].map((each) => each && html("blockquote", {}, each)),
    cells([
      ["Transaction", html("code", {}, txn)], ["When", exactly(at)], ["Host", host],
      planned_by && [proposal ? "Proposed by" : "Planned by", co_author ? `${planned_by}, for ${co_author}` : planned_by],
      approved_by.length > 0 && ["Approved by", approved_by.join(", ")],
      proposal && ["Proposal", html("button", { class: "inline", "data-key": "proposal", onclick: () => actions.openTransaction(proposal) }, html("code", {}, proposal))],
      git_commit && ["Commit", html("code", { title: git_commit }, git_commit.slice(0, 8))],
      undoes.length > 0 && ["Undoes", undoes.length > 2 ? `r${undoes[0]} to r${undoes.at(-1)}` : undoes.map((number) => `r${number}`).join(", ")],
      ...Object.entries(meta),
    ]),
    error && html("p", { class: "toned tone-delete" }, error),
    changes.length ? changeList(changes, txn) : quiet("It wrote no record."),
    html("div", { class: "line wrap" },
      changes_left > 0 && html("button", { "data-key": "more changes", onclick: detail.showMore }, `Show ${counted(changes_left, "more change")}`),
      revision && html("button", { "data-key": "as it was", onclick: () => actions.travel(revision, { view: "" }) }, `Show the estate at r${revision}`)),
    rollback && command(rollback));
}
