// How states, actions, numbers and times are worded and coloured.

const ACTION_TONES = {
  create: "create", import: "create", reinstate: "create", update: "update", amend: "update", refresh: "drift", affect: "update",
  replace: "replace", delete: "delete", forget: "delete", vanish: "delete", read: "move", move: "move",
  deferred: "absent", unknown: "doubt", attempt: "doubt", depose: "replace", drifted: "drift", gone: "drift",
  lock: "lock", reserve: "lock", unlock: "lock", break: "lock",
  approve: "create", reject: "delete", "break-glass": "delete", unapproved: "delete",
};
const OUTCOME_TONES = { succeeded: "create", running: "move", open: "move", declined: "plain", skipped: "plain", "in doubt": "doubt", lost: "doubt" };
const SIGNS = { create: "+", update: "~", replace: "±", delete: "−", move: "→", drift: "!", doubt: "?" };
const UNITS = [["year", 31536000], ["month", 2592000], ["day", 86400], ["hour", 3600], ["minute", 60]];

export const LOCK_WORDS = { write: "locked", note: "locked", read: "read-locked", freeze: "frozen", reservation: "reserved" };

export const outcomeTone = (outcome) => OUTCOME_TONES[outcome] ?? "delete";
export const actionTone = (action) => ACTION_TONES[action] ?? "plain";
export const changes = (node) => node.action in ACTION_TONES;
export const signOf = (tone) => SIGNS[tone] ?? "";
export const isTransient = (node) => node.mode === "ephemeral" || node.mode === "call";
export const isGone = (node, estate) => node.presence === "state" && estate.at !== null; // by the revision shown
export const isOrphan = (node, estate) =>
  node.presence === "state" && estate.spec_loads && estate.at === null && !node.moves_to && !node.unclaimed;

/** What the Record cell says. */
export function recordState(node, estate) {
  if (estate.at !== null) return node.presence === "state" ? { word: "no record", tone: "delete" } : { word: "recorded", tone: "plain" };
  if (node.in_doubt) return { word: "in doubt", tone: "doubt" };
  if (node.mark) return { word: node.mark, tone: "drift" };
  if (node.moves_to) return { word: "to be moved", tone: "move" };
  if (node.unclaimed) return { word: "not declared", tone: "plain" };
  if (isOrphan(node, estate)) return { word: "orphan", tone: "orphan" };
  if (node.presence === "state") return { word: "recorded", tone: "plain" };
  if (isTransient(node)) return { word: "never recorded", tone: "plain" };
  if (node.presence === "spec") return { word: "declared only", tone: "absent" };
  if (node.tainted) return { word: "tainted", tone: "replace" };
  return { word: node.undecided ? "undecided" : "in sync", tone: "plain" };
}

/** All that there is to say of a node at a glance, the most pressing first. */
export function marksOf(node, estate) {
  const state = recordState(node, estate);
  const action = changes(node) ? [{ word: node.action, tone: actionTone(node.action) }] : [];
  const isImplied = action.length && ["absent", "delete", "move", "orphan"].includes(state.tone);
  const own = state.tone === "plain" || isImplied ? [] : [state];
  const lock = node.lock && !["read", "note"].includes(node.lock) ? [{ word: LOCK_WORDS[node.lock], tone: "lock" }] : [];
  return node.in_doubt ? [...own, ...action, ...lock] : [...action, ...own, ...lock];
}

export function tally(nodes) {
  const found = new Map();
  for (const node of nodes) {
    for (const mark of node.marks) found.set(mark.word, { ...mark, count: (found.get(mark.word)?.count ?? 0) + 1 });
  }
  return [...found.values()];
}

export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
export const exactly = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });

export function ago(time) {
  const seconds = (Date.now() - new Date(time)) / 1000;
  const unit = UNITS.find(([, length]) => seconds >= length);
  return unit ? `${counted(Math.floor(seconds / unit[1]), unit[0])} ago` : "just now";
}

export const someOf = ({ addresses, more }) => `${addresses.join(", ")}${more ? ` and ${more.toLocaleString("en")} more` : ""}`;
