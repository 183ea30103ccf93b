// The search palette and the list of shortcuts.

import { byId, fill, html, icon } from "./dom.js";
import { pill } from "./inspector/parts.js";
import { SHORTCUTS } from "./keys.js";
import { focusPlace, refocus } from "./steady.js";
import { counted } from "./words.js";

const MOST_RESULTS = 50;

let opener; // where the focus was

export function setUpDialogs(actions) {
  for (const name of ["palette", "help"]) {
    const dialog = byId(name);
    dialog.addEventListener("cancel", (event) => {
      event.preventDefault();
      actions.dismiss();
    });
    dialog.addEventListener("click", (event) => event.target === dialog && actions.dismiss());
  }
  fill(byId("help"), html("div", {}, html("h2", {}, "Keyboard shortcuts"),
    html("dl", {}, SHORTCUTS.map(({ shown, what }) => [html("dt", {}, shown.map((key) => html("kbd", {}, key))), html("dd", {}, what)]))));
}

export function drawDialogs({ estate, view }, actions) {
  const show = (dialog, wanted) => (wanted ? dialog.open || dialog.showModal() : dialog.close());
  const wasOpen = byId("palette").open || byId("help").open;
  if (!wasOpen) opener = focusPlace();
  if (view.palette && !byId("palette").open) fillPalette(estate, view.pq, actions);
  show(byId("palette"), view.palette);
  show(byId("help"), view.help && !view.palette);
  if (wasOpen) refocus(opener);
}

function fillPalette(estate, text, actions) {
  const list = html("div", { id: "results", role: "listbox", "aria-label": "Results" });
  let found = [], chosen = 0;
  const choose = (index) => {
    chosen = (index + found.length) % found.length || 0;
    [...list.querySelectorAll("[role=option]")].forEach((option, at) => option.setAttribute("aria-selected", at === chosen));
    input.setAttribute("aria-activedescendant", `result-${chosen}`);
    list.children[chosen]?.scrollIntoView({ block: "nearest" });
  };
  const search = () => {
    found = ranked(estate, input.value).slice(0, MOST_RESULTS);
    fill(list, found.length ? found.map((item, index) => option(item, index, actions)) : html("p", { class: "quiet" }, "Nothing has that address or type."));
    choose(0);
  };
  const keys = { ArrowDown: () => choose(chosen + 1), ArrowUp: () => choose(chosen - 1), Enter: () => found[chosen] && actions.jump(found[chosen].id) };
  const input = html("input", {
    value: text, placeholder: "Go to a resource or a module", spellcheck: "false", autofocus: true,
    role: "combobox", "aria-label": "Search", "aria-controls": "results", "aria-expanded": "true",
    oninput: () => {
      actions.searching(input.value);
      search();
    },
    onkeydown: (event) => {
      if (event.key in keys) event.preventDefault();
      keys[event.key]?.();
    },
  });
  fill(byId("palette"), html("label", {}, icon("search"), input), list);
  search();
}

function ranked(estate, text) {
  const words = text.toLowerCase().split(/\s+/).filter(Boolean), whole = words.join(" ");
  const rank = (item) => (item.id.toLowerCase() === whole ? 0 : item.name.toLowerCase() === words.at(-1) ? 1 : item.id.toLowerCase().includes(whole) ? 2 : 3);
  return [...estate.modules.values(), ...estate.root.below]
    .filter((item) => words.every((word) => `${item.id} ${item.type ?? ""}`.toLowerCase().includes(word)))
    .sort((left, right) => rank(left) - rank(right) || left.id.length - right.id.length);
}

function option(item, index, actions) {
  return html("div", { id: `result-${index}`, role: "option", onclick: () => actions.jump(item.id) },
    html("code", {}, item.id), item.marks?.map((mark) => pill(mark.word, mark.tone)),
    html("span", { class: "quiet" }, item.type ?? `module, ${counted(item.below.length, "resource")}`));
}
