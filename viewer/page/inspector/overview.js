// What the inspector shows of the project, of a revision, and of a module.

import { html } from "../dom.js";
import { changes, counted, exactly, outcomeTone, tally } from "../words.js";
import { avatar, callout, cells, command, glassCallout, links, lockCallout, pill, quiet, section, when } from "./parts.js";
import { doubtCallout } from "./state.js";
import { differences, value } from "./values.js";

const PLAN_NUMBERS = [["add", "create"], ["change", "update"], ["destroy", "delete"], ["read", "move"]];

const figures = (entries) => html("div", { class: "figures" }, entries.map(([number, label, tone]) =>
  html("div", { class: number && tone ? `toned tone-${tone}` : null }, html("b", {}, number.toLocaleString("en")), html("span", {}, number === 1 ? label.replace(/s$/, "") : label))));

export function projectOverview({ estate, revisions }, actions) {
  const changed = estate.root.below.filter(changes), revision = revisions.find((each) => each.revision === estate.at);
  return [
    estate.at === null
      ? figures([[estate.nodes.size, "resources"], [estate.modules.size, "modules"], [estate.edges.length, "edges"], [estate.revision, "revisions"]])
      : [estate.since === null && revision && revisionSummary(revision, actions), revision && wayBack(revision, estate, revisions)],
    estate.in_doubt.map((doubt) => doubtCallout(doubt)),
    estate.locks.map((lock) => lockCallout(lock, `${lock.address}${lock.count > 1 ? ` and ${lock.count - 1} more are` : " is"}`)),
    estate.plan && planSummary(estate.plan),
    changed.length > 0 && section("Changes", changed.length, links(changed, actions)),
    estate.at !== null && !changed.length && !estate.output_changes.length && quiet("No resource or output differs."),
    estate.output_changes.length > 0 && section("Changed outputs", estate.output_changes.length, differences(estate.output_changes)),
    estate.outputs.length > 0 && section("Outputs", estate.outputs.length, estate.outputs.map((output) =>
      html("div", { class: "attribute", "data-name": output.name },
        html("div", { class: "line" }, html("code", { class: "name" }, output.name), html("span", { class: "type" }, output.description)), value(output.value)))),
    types(estate.root),
  ];
}

function planSummary({ file, actor, reason, created, summary, ran, total, hints, stale }) {
  return section("Plan", file,
    figures(PLAN_NUMBERS.map(([name, tone]) => [summary[name], `to ${name}`, tone])),
    reason && html("p", {}, reason),
    quiet([`Made by ${actor} `, when(created), `. It ran ${ran} of ${counted(total, "node")}.`]),
    stale.length > 0 && callout("delete", "Stale: it cannot be applied", stale.map((why) => html("p", {}, why))),
    hints.map((hint) => callout("update", "Hint", html("p", {}, hint))));
}

function revisionSummary({ actor, reason, kind, at, txn, outcome, whole, undoes, git_commit, approved_by, break_glass }, actions) {
  return [
    glassCallout({ actor, break_glass }),
    html("div", { class: "line" }, avatar(actor), html("b", {}, actor), html("span", { class: "quiet" }, exactly(at))),
    reason ? html("blockquote", {}, reason) : !break_glass && quiet("No reason was given."),
    cells([
      ["Command", kind], ["Outcome", pill(outcome, outcomeTone(outcome))], ["Revision", whole ? "whole" : "mixed"],
      ["Transaction", html("button", { class: "inline", title: "Open it in the Log", "data-key": "txn", onclick: () => actions.openTransaction(txn) }, html("code", {}, txn.slice(0, 8)))],
      approved_by.length > 0 && ["Approved by", approved_by.join(", ")],
      git_commit && ["Commit", html("code", { title: git_commit }, git_commit.slice(0, 8))],
      undoes.length > 0 && ["Undoes", undoes.map((number) => `r${number}`).join(", ")],
    ]),
  ];
}

/** In a comparison, the way back leads to its earlier end. */
function wayBack(revision, estate, revisions) {
  const target = revisions.find((each) => each.revision === Math.min(estate.since ?? Infinity, estate.at)) ?? revision;
  return section(`Go back to r${target.revision}`, null, command(target.rollback), quiet("It shows its plan and asks before it changes anything."));
}

export function moduleOverview({ item: module }, actions) {
  const marks = tally(module.below);
  const about = (item) => html("span", { class: "quiet" }, item.type ?? counted(item.below.length, "resource"));
  return [
    marks.length > 0 && html("div", { class: "line wrap" }, marks.map(({ count, word, tone }) => pill(`${count} ${word}`, tone))),
    section("Holds", module.members.length, links(module.members, actions, about)),
    types(module),
  ];
}

function types(module) {
  const counts = [...Map.groupBy(module.below, (node) => node.type)].map(([type, nodes]) => [type, nodes.length]).sort((left, right) => right[1] - left[1]);
  const row = ([type, count]) => {
    const element = html("div", { class: "share" }, html("code", {}, type), html("span", {}, count.toLocaleString("en")));
    element.style.setProperty("--share", `${(100 * count) / counts[0][1]}%`);
    return element;
  };
  return counts.length > 0 && section("Types", counts.length, counts.map(row));
}
