// The State tab: the record, its attributes with who last changed each, and its neighbours.

import { html } from "../dom.js";
import { isOrphan, isTransient, recordState } from "../words.js";
import { avatar, callout, cells, command, glassPill, links, lockCallout, more, pill, quiet, section, when } from "./parts.js";
import { differences, value } from "./values.js";

const GROUPS = { arguments: "Arguments", computed: "Computed", sensitive: "Sensitive" };

export function stateTab({ item: node, detail, estate }, actions) {
  const { record, reaches } = detail, state = recordState(node, estate);
  const groups = Map.groupBy(record?.attributes ?? [], (attribute) => attribute.group);
  const neighbours = (title, nodes) => nodes.length > 0 && section(title, nodes.length, links(nodes, actions));
  const reached = reaches.addresses.map((address) => estate.nodes.get(address) ?? address);
  return [
    cells([
      ["Record", pill(state.word, state.word === "in sync" ? "create" : state.tone)],
      record && ["Version", String(record.revision)],
      ["Provider", [detail.provider?.split("/").at(-1), record?.provider_version].filter(Boolean).join(" ")],
      record?.applied_at && ["Last applied", when(record.applied_at)],
      record?.read_at && ["Last read", when(record.read_at)],
      record && ["Written by", record.written_by.actor],
    ]),
    detail.in_doubt.map((doubt) => doubtCallout(doubt)),
    detail.locks.map((lock) => lockCallout(lock, "It is")),
    record?.drift && driftCallout(record.drift),
    notes(node, record, estate).map(quiet),
    Object.entries(GROUPS).map(([group, title]) => groups.has(group)
      && section(title, groups.get(group).length, groups.get(group).map((each) => attribute(each, actions)))),
    groups.has("unset") && notSet(groups.get("unset"), actions),
    neighbours("Depends on", node.needs),
    neighbours("Used by", node.users),
    reached.length > 0 && section("A change can reach", reached.length + reaches.more, links(reached, actions), more(reaches.more, "are")),
  ];
}

/** One that somebody set to null has an author, as any other value has. */
function notSet(attributes, actions) {
  const neverSet = attributes.filter((each) => !each.blame);
  return section("Not set", attributes.length, attributes.filter((each) => each.blame).map((each) => attribute(each, actions)),
    html("code", { class: "quiet" }, neverSet.map((each) => each.name).join(", ")));
}

function notes(node, record, estate) {
  return [
    !record && (isTransient(node) ? "Its value lasts for one run, and is never recorded." : !node.in_doubt && "The next apply creates it."),
    isOrphan(node, estate) && "Nothing declares it, so the next apply destroys it.",
    node.moves_to && `The next apply moves it to ${node.moves_to}.`,
    node.unclaimed && "It was imported and nothing declares it yet, so an apply leaves it alone.",
    node.undecided && "Whether it is still declared depends on values that only a plan works out.",
    record?.sealed && "Its values cannot be opened without their key.",
    record?.prevent_destroy && "prevent_destroy guards it.",
    record?.deposed.length && `Replaced objects that are still to be deleted: ${record.deposed.length}.`,
  ].filter(Boolean);
}

function attribute({ name, type, value: shown, blame }, actions) {
  const author = (by) => blamed(by, actions), isByLeaf = JSON.stringify(shown).includes('"blame":{');
  return html("div", { class: "attribute", "data-name": name, "data-key": `attribute ${name}` },
    html("div", { class: "line" }, html("code", { class: "name" }, name), html("span", { class: "type" }, type)),
    value(shown, author), blame && !isByLeaf && author(blame));
}

function blamed({ actor, revision, reason, kind, outside, at, txn, break_glass }, actions) {
  const title = outside ? `Changed outside deed, and found by ${actor}` : `${kind} by ${actor}${reason ? `: ${reason}` : ""}`;
  const onclick = () => (revision ? actions.travel(revision, { tab: "change" }) : actions.openTransaction(txn));
  return html("button", { class: "blame", title, onclick },
    !outside && avatar(actor), html("span", { class: "who" }, outside ? "outside deed" : actor), revision && html("b", {}, `r${revision}`),
    glassPill({ break_glass }), when(at), reason && html("span", { class: "why" }, reason));
}

function driftCallout({ status, since, found_by, attributes }) {
  const isGone = status === "gone";
  return callout("drift", isGone ? "Not found by its provider" : "Changed outside deed",
    isGone && html("p", {}, "It may have been deleted, or changed so much that the provider takes it for another."),
    html("p", { class: "quiet" }, `Found by ${found_by.actor}'s ${found_by.kind}, `, when(since)), differences(attributes));
}

export function doubtCallout({ address, operation, actor, at, holder, command: recover }) {
  return callout("doubt", `In doubt: ${address}`,
    html("p", {}, `${actor} started to ${operation} it `, when(at), `, and no result came. That process is ${holder}.`),
    command(recover));
}
