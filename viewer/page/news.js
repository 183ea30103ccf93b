// What happened between the picture that was on screen and the next one: to what, and by whom.

import { counted, someOf } from "./words.js";

const MOST_TOLD = 3;
const LOCKING = { lock: "froze", unlock: "unlocked" };
const FATES = { delete: "was destroyed by", forget: "was forgotten by", vanish: "was not found by its provider, in a read by" };
const ENDINGS = { running: "is running", refused: "was refused", declined: "was declined", failed: "failed", interrupted: "was interrupted", lost: "is out of touch" };

export function newsBetween(old, next, transactions = []) {
  const differs = (part) => old.versions[part] !== next.versions[part];
  const { nodes, counts } = differences(old, next), notices = [];
  const subjects = [
    differs("state") && (old.revision !== next.revision || (nodes.length > 0 && !differs("specification"))) && "the state",
    differs("specification") && old.spec_loads && next.spec_loads && "the specification",
    differs("plan") && "the plan",
  ].filter(Boolean);
  if (differs("specification") && !(old.spec_loads && next.spec_loads)) notices.push(specificationNews(next));
  if (subjects.length) {
    const said = new Intl.ListFormat("en").format(subjects);
    notices.push(`${said[0].toUpperCase()}${said.slice(1)} changed${counts.length ? `: ${counts.join(", ")}` : ""}.`);
  }
  if (!transactions.length) notices.push(...lapsedLocks(old, next));
  const told = transactions.slice(-MOST_TOLD).map(transactionNews);
  if (told.length) notices.push([transactions.length > MOST_TOLD && "The log has more.", ...told].filter(Boolean).join(" "));
  return { notices, nodes };
}

export function fateOf(address, { action, actor, revision, address: now }) {
  const when = revision ? ` in ${revision}` : "";
  return action === "move" ? `${address} was moved to ${now} by ${actor}${when}.` : `${address} is gone. It ${FATES[action]} ${actor}${when}.`;
}

/** A spec that does not load says nothing of any resource, so then only the records are compared. */
function differences(old, next) {
  const isDeclared = old.spec_loads && next.spec_loads, isCounted = (node) => isDeclared || node.revision !== undefined;
  const facts = ({ sent }) => JSON.stringify(isDeclared ? { ...sent, lock: undefined } : [sent.revision, sent.mark]);
  const changed = [], added = [];
  let gone = [...old.nodes.values()].filter((node) => isCounted(node) && !next.nodes.has(node.address)).length;
  for (const node of [...next.nodes.values()].filter(isCounted)) {
    const before = old.nodes.get(node.address);
    if (before?.revision !== undefined && node.revision === undefined) gone++;
    else if (!before || (before.revision === undefined && node.revision !== undefined)) added.push(node);
    else if (facts(before) !== facts(node)) changed.push(node);
  }
  const counts = [changed.length && `${counted(changed.length, "resource")} changed`, added.length && `${added.length} new`, gone && `${gone} gone`];
  return { nodes: [...changed, ...added], counts: counts.filter(Boolean) };
}

function specificationNews({ spec_loads, warnings: [warning] }) {
  if (spec_loads) return "The specification changed, and loads again.";
  return `The specification changed, and does not load${warning?.where.length ? `: see ${warning.where[0]}` : ""}.`;
}

/** A holder's death and a freeze's end write nothing to the log. */
function lapsedLocks(old, next) {
  return old.locks.filter((lock) => !next.locks.some((each) => each.txn === lock.txn))
    .map((lock) => `A lock changed: ${lock.actor} no longer holds ${lock.address}${lock.count > 1 ? ` and ${lock.count - 1} more` : ""}.`);
}

function transactionNews(transaction) {
  const { actor, kind, outcome, revision, reason, error, addresses, said, break_glass } = transaction;
  const why = reason ? ` (${reason})` : "", what = addresses.length ? someOf(transaction) : "";
  if (kind in LOCKING && outcome === "succeeded") return `A lock changed: ${actor} ${LOCKING[kind]} ${what}${why}.`;
  if (said && !what && !break_glass && outcome === "succeeded") return kind === "team" ? `${actor} changed the team${why}: ${said}.` : `${actor} ${said}${why}.`;
  const ending = ENDINGS[outcome] ?? (revision ? `made r${revision}` : what ? "changed no record" : "changed nothing");
  const detail = error?.split("\n")[0] ?? what;
  return `${break_glass ? `Break-glass (${break_glass}): ` : ""}${actor}'s ${kind}${why} ${ending}${detail && `: ${detail}`}.`;
}
