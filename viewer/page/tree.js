// The estate as an outline, for reading down and for screen readers.

import { classes, fill, html, icon } from "./dom.js";
import { holdersOf } from "./estate.js";
import { pill } from "./inspector/parts.js";
import { keepingScroll } from "./steady.js";
import { counted, tally } from "./words.js";

export function drawTree(element, { estate, view, open, selected, matches }, actions) {
  const rows = [], above = selected ? [selected, ...holdersOf(selected)] : [];
  const add = (item, level) => {
    const hasMatch = matches && item.below.some((node) => matches.has(node));
    if (matches && !hasMatch && !above.includes(item)) return;
    const isOpen = item.kind !== "node" && (open.has(item.id) || Boolean(hasMatch && !view.collapse.includes(item.id)));
    const made = row(item, level, isOpen, item === selected, actions);
    made.classList.toggle("matched", Boolean(hasMatch) && !isOpen);
    made.classList.toggle("holds-selection", above.includes(item) && !isOpen);
    rows.push(made);
    if (isOpen) for (const child of item.children ?? item.below) add(child, level + 1);
  };
  for (const child of estate.root.children) add(child, 1);
  (rows.find((each) => each.matches(".selected, .holds-selection")) ?? rows[0])?.setAttribute("tabindex", 0);
  keepingScroll(element, () => fill(element, rows));
}

export function revealInTree(element, { matchesFirst = false } = {}) {
  const [selection, match] = [".selected, .holds-selection", ".matched"].map((kind) => element.querySelector(kind));
  (matchesFirst ? match ?? selection : selection ?? match)?.scrollIntoView({ block: "nearest" });
}

function row(item, level, isOpen, isSelected, actions) {
  const isNode = item.kind === "node";
  const toggle = () => (isOpen ? actions.close(item) : actions.expand(item));
  const activate = () => (item.kind === "cluster" ? toggle() : isNode || isOpen ? actions.select(item.id) : actions.expand(item, item.id));
  const keys = {
    Enter: activate,
    " ": activate,
    ArrowDown: () => element.nextSibling?.focus(),
    ArrowUp: () => element.previousSibling?.focus(),
    Home: () => element.parentNode.firstChild.focus(),
    End: () => element.parentNode.lastChild.focus(),
    ArrowRight: () => (isNode || isOpen ? element.nextSibling?.focus() : toggle()),
    ArrowLeft: () => (isOpen ? toggle() : [...element.parentNode.children].find((each) => each.dataset.key === (item.cluster ?? item.holder).id)?.focus()),
  };
  const onkeydown = (event) => {
    if (event.key in keys) event.preventDefault();
    keys[event.key]?.();
  };
  const element = html(
    "div",
    {
      class: classes("row", item.kind, isSelected && "selected"), role: "treeitem", tabindex: -1, "data-key": item.id,
      "aria-level": level, "aria-selected": String(isSelected), "aria-expanded": isNode ? null : String(isOpen),
      onclick: (event) => (!isNode && event.target.closest(".twist") ? toggle() : activate()), onkeydown,
    },
    html("span", { class: "twist" }, !isNode && icon("next")),
    html("b", {}, item.name),
    html("span", { class: "quiet" }, isNode ? item.type : counted(item.below.length, "resource")),
    html("span", { class: "marks" }, isNode ? item.marks.map((mark) => pill(mark.word, mark.tone))
      : tally(item.below).map((mark) => pill(`${mark.count} ${mark.word}`, mark.tone))),
  );
  element.style.setProperty("--level", level - 1);
  return element;
}
