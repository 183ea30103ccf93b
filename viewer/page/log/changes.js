// The changes of a transaction or a proposal, each of which unfolds to its diff.

import { html } from "../dom.js";
import { pill, quiet } from "../inspector/parts.js";
import { differences } from "../inspector/values.js";
import { actionTone, outcomeTone } from "../words.js";

const MOST_UNFOLDED = 5;
const ACTION_WORDS = { gone: "not found by its provider", vanish: "not found by its provider", affect: "side effect", break: "unlock, by force" };

export const changeList = (changes, key) => html("div", {}, changes.map((each, index) => change(each, `${key} ${index}`, changes.length <= MOST_UNFOLDED)));

function change({ address, type, action, outcome = "done", moved_from, deposed, caused_by = [], detail, error, sealed, attributes }, key, isUnfolded) {
  const remarks = [moved_from && `from ${moved_from}`, deposed && "its deposed object", caused_by.length && `by ${caused_by.join(", ")}`, detail];
  const heading = [
    pill(ACTION_WORDS[action] ?? action, actionTone(action)), outcome !== "done" && pill(outcome, outcomeTone(outcome)),
    html("code", { class: "name" }, address), html("span", { class: "quiet" }, [type, ...remarks].filter(Boolean).join(", ")),
  ];
  const body = [error && html("p", { class: "toned tone-delete" }, error), sealed && quiet("Its values cannot be opened without their key."), ...differences(attributes)];
  if (!body.some(Boolean)) return html("div", { class: "change bare line wrap", "data-key": key }, heading);
  return html("details", { class: "change", "data-key": key, open: isUnfolded }, html("summary", {}, html("span", { class: "line wrap" }, heading)), body);
}
