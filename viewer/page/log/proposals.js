// Proposals: those that are open, above the log, and what one of them opens to.

import { classes, html, icon } from "../dom.js";
import { avatar, callout, cells, command, pill, quiet, section, when } from "../inspector/parts.js";
import { counted, exactly, someOf } from "../words.js";
import { changeList } from "./changes.js";

const STATUS_TONES = { waiting: "update", approved: "create", applied: "plain", rejected: "delete", stale: "plain" };

const approvals = ({ approved_by, approvals_needed }) => `${approved_by.length} of ${counted(approvals_needed, "approval")}`;

/** `opened` is the one that is open, with its changes. */
export function openProposals(proposals, opened, actions, onkeydown) {
  const lines = proposals.map((each) => line(each, each.id === opened?.id && opened, actions));
  return lines.length > 0 && section("Open proposals", lines.length, html("ol", { class: "proposals", onkeydown }, lines));
}

function line(proposal, opened, actions) {
  const { id, kind, status, author, reason, created, team_change } = proposal;
  return html("li", { class: classes("entry", opened && "open"), "data-key": `proposal ${id}` },
    html("button", { "aria-expanded": String(Boolean(opened)), onclick: () => actions.openTransaction(opened ? "" : id) },
      html("span", { class: "twist" }, icon("next")),
      html("span", { class: "summary" },
        html("span", { class: "line" }, html("b", {}, kind), pill(status, STATUS_TONES[status]), html("span", { class: "needs" }, approvals(proposal)), html("span", { class: "why" }, reason)),
        html("code", { class: "why quiet" }, team_change ?? someOf(proposal))),
      html("span", { class: "by" }, html("span", { class: "line" }, avatar(author), html("span", { class: "who" }, author)), when(created))),
    opened && html("div", { class: "detail" }, proposalBody(opened)));
}

export function proposalBody(proposal) {
  const { id, status, author, co_author, reason, created, team_change, could_approve, reviews, stale, trouble, changes, changes_left, show } = proposal;
  return [
    reason && html("blockquote", {}, reason),
    cells([
      ["Proposal", html("code", {}, id)], ["Status", pill(status, STATUS_TONES[status])], ["When", exactly(created)],
      ["Proposed by", co_author ? `${author}, for ${co_author}` : author], ["It has", approvals(proposal)],
      status === "waiting" && ["Could approve", could_approve.join(", ") || "nobody"],
    ]),
    stale && callout("delete", "Stale: it cannot be applied", html("p", {}, stale)),
    reviews.length > 0 && html("div", { class: "reviews" }, reviews.map(review)),
    proposal.command && command(proposal.command),
    team_change && html("p", {}, team_change),
    trouble && quiet(`Its values cannot be shown: ${trouble}.`),
    changes.length > 0 && changeList(changes, `proposal ${id}`),
    changes_left > 0 && [quiet(`It has ${counted(changes_left, "more change")}. This prints them all:`), command(show)],
  ];
}

function review({ name, verdict, reason, at, counts }) {
  return html("div", { class: "line wrap" },
    verdict === "approve" ? pill("approved", counts ? "create" : "plain") : pill("rejected", counts ? "delete" : "plain"),
    avatar(name), html("span", { class: "who" }, name), when(at), !counts && html("span", { class: "quiet" }, "no longer counts"), reason && html("span", {}, reason));
}
