// What differs between the picture that was on screen and the next one.

import { counted } from "./words.js";

const SUBJECTS = { state: "the state", specification: "the specification", plan: "the plan", lock: "a lock" };

export function newsBetween(old, next) {
  const differs = (part) => old.versions[part] !== next.versions[part];
  const locksDiffer = JSON.stringify(old.locks) !== JSON.stringify(next.locks);
  const changed = [], added = [];
  let onlyLocks = old.revision === next.revision;
  for (const node of next.nodes.values()) {
    const before = old.nodes.get(node.address)?.sent;
    if (!before) added.push(node);
    else if (JSON.stringify(before) !== JSON.stringify(node.sent)) changed.push(node);
    else continue;
    onlyLocks &&= JSON.stringify({ ...before, lock: undefined }) === JSON.stringify({ ...node.sent, lock: undefined });
  }
  const gone = old.nodes.size + added.length - next.nodes.size;
  // Taking a lock is written to the log too, and is told as what it is.
  const parts = Object.keys(SUBJECTS).filter((part) =>
    part === "lock" ? locksDiffer : differs(part) && !(part === "state" && locksDiffer && onlyLocks));
  if (!parts.length) return null;
  const subjects = new Intl.ListFormat("en").format(parts.map((part) => SUBJECTS[part]));
  const counts = [
    changed.length && `${counted(changed.length, "resource")} changed`,
    added.length && `${added.length} new`,
    gone && `${gone} gone`,
  ].filter(Boolean);
  const text = `${subjects[0].toUpperCase()}${subjects.slice(1)} changed${counts.length ? `: ${counts.join(", ")}` : ""}.`;
  return { text, nodes: [...changed, ...added] };
}
