// The Source, Schema and Change tabs.

import { classes, html } from "../dom.js";
import { actionTone } from "../words.js";
import { more, pill, quiet, section } from "./parts.js";
import { differences } from "./values.js";

const ROLES = { resource: "Resource", instance: "Module instance", definition: "Module definition" };
const FLAG_TONES = { required: "move", sensitive: "lock", "write-only": "lock", deprecated: "delete" };
const NO_DIFFERENCE = {
  "no-op": "Nothing about it changes.",
  "not read": "The plan did not look at it.",
  delete: "It is destroyed, and its record removed.",
  forget: "Its record is dropped, and the object left alone.",
  vanish: "Its provider did not find it, so its record is dropped.",
  amend: "Only deed's own notes on it change, such as its dependencies or its taint.",
};

export function sourceTab({ detail }) {
  if (!detail.source.length) return quiet("No specification that loads declares it.");
  return [
    detail.source[0].old && quiet("From the specification that last changed this record."),
    detail.source.map((block) => section(ROLES[block.role], block.module,
      html("div", { class: "source" }, html("div", { class: "place" }, `${block.file}:${block.line}`),
        html("pre", {}, block.lines.map((pieces, index) => sourceLine(pieces, block.line + index, block.masked)))),
      more(block.more, "lines are"))),
  ];
}

function sourceLine(pieces, number, masked) {
  const isMasked = masked.includes(number);
  return html("div", { class: classes(isMasked && "masked"), title: isMasked && "A literal on this line is masked" },
    html("i", {}, String(number)), pieces.map(([text, scope]) => (scope ? html("span", { class: `cue-${scope}` }, text) : text)));
}

export function schemaTab({ detail: { schema } }) {
  if (!schema) return quiet("The schema of this type cannot be read.");
  const row = ({ name, type, depth, flags, description }) => {
    const element = html("div", { class: "attribute nested", "data-name": name },
      html("div", { class: "line wrap" }, html("code", { class: "name" }, name), html("span", { class: "type" }, type), flags.map((flag) => pill(flag, FLAG_TONES[flag]))),
      description && quiet(description));
    element.style.setProperty("--level", depth);
    return element;
  };
  return [schema.description && html("p", {}, schema.description), html("div", {}, schema.rows.map(row)), more(schema.more, "attributes are")];
}

export function changeTab({ detail: { change }, estate }) {
  if (!change) return quiet("There is no plan. Start the viewer with --plan FILE, or choose a revision below.");
  const by = estate.at === null ? "in the plan" : estate.since === null ? `in r${estate.at}` : `from r${estate.since} to r${estate.at}`;
  return [
    html("div", { class: "line" }, pill(change.action, actionTone(change.action)), html("span", { class: "quiet" }, by)),
    change.moved_from && quiet(`Moved from ${change.moved_from}.`),
    change.why && html("p", {}, change.why),
    change.attributes.length ? html("div", {}, differences(change.attributes)) : quiet(NO_DIFFERENCE[change.action]),
  ];
}
