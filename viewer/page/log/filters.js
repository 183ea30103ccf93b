// The Log view's filters. They are made once, so that typing in one is never interrupted.

import { fill, html } from "../dom.js";
import { LOG_FILTERS } from "../link.js";

const TYPING_MILLISECONDS = 300;
const FIELDS = {
  text: ["Text", "In a reason, an address or a value"],
  by: ["Actor"],
  kind: ["Kind"],
  type: ["Type or address", "aws_vpc"],
  id: ["Id", "An object's id or ARN"],
  since: ["Since", "2026-01-31, or 2d"],
  until: ["Until", "2026-01-31 18:00"],
};

export function filterForm(actions) {
  let typing;
  const field = ([name, [label, placeholder]]) => {
    const onchange = ({ target }) => name !== "text" && actions.filterLog({ [name]: target.value.trim() });
    const oninput = ({ target }) => {
      clearTimeout(typing);
      if (name === "text") typing = setTimeout(() => actions.filterLog({ text: target.value }, "typing in the log"), TYPING_MILLISECONDS);
    };
    const control = placeholder ? html("input", { name, placeholder, spellcheck: "false", autocomplete: "off", oninput, onchange }) : html("select", { name, onchange });
    return html("label", { class: name }, html("span", {}, label), control);
  };
  return html("div", { class: "filters", role: "search" }, Object.entries(FIELDS).map(field),
    html("button", { class: "clear", "data-key": "clear", onclick: () => actions.showLog() }, "Clear"));
}

/** A field is set only when the link has changed under it, since it may be half typed. */
export function showFilters(form, view) {
  for (const control of form.querySelectorAll("[name]")) {
    const wanted = view[control.name];
    if (control.matches("select") && ![...control.options].some((option) => option.value === wanted)) control.append(option(wanted));
    if (control.dataset.shown !== wanted && control.value.trim() !== wanted.trim()) control.value = wanted;
    control.dataset.shown = wanted;
  }
  form.querySelector(".clear").disabled = LOG_FILTERS.every((name) => !view[name]);
}

export function offerChoices(form, { actors, kinds }) {
  for (const [name, choices] of [["by", actors], ["kind", kinds]]) {
    const select = form.querySelector(`[name=${name}]`), { value } = select, offered = [...new Set(["", ...choices, value])];
    if (select.options.length !== offered.length) fill(select, offered.map(option)).value = value;
  }
}

const option = (value) => html("option", { value }, value || "Any");
