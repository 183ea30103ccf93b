// Redrawing part of the page without taking the reader's focus, or their place in it.

import { byId } from "./dom.js";

const REGIONS = "#bar, #controls, #era, #canvas, #tree, #log, #inspector, #timeline";
const FOCUSABLE = ":is(button, input, select):enabled, summary, [tabindex]";

const isUsable = (element) => element?.isConnected && element !== document.body && !element.disabled && element.checkVisibility({ visibilityProperty: true });
const keyed = (container, key) => container.querySelector(`[data-key="${CSS.escape(key)}"]`);

/** Where the focus is, in terms that outlast a redraw. A key means something only within its region. */
export function focusPlace() {
  const element = document.activeElement, region = element?.closest(REGIONS);
  return region && { region, key: element.closest("[data-key]")?.dataset.key, index: [...region.querySelectorAll(FOCUSABLE)].indexOf(element) };
}

/** If the focus was lost: the same element drawn anew, or else its neighbour, or else the stage. */
export function refocus(place) {
  if (!place || isUsable(document.activeElement)) return;
  const { region, key, index } = place, same = key !== undefined && keyed(region, key);
  const others = region.matches("#canvas, #tree") ? [] : [...region.querySelectorAll(FOCUSABLE)];
  const choices = [same && (same.matches(FOCUSABLE) ? same : same.querySelector(FOCUSABLE)), others[index], others.at(-1), stageEntry()];
  choices.find((each) => each && isUsable(each))?.focus({ preventScroll: true });
}

export function stageEntry() {
  const entries = ["canvas", "tree"].map((id) => byId(id).querySelector('[data-key][tabindex="0"]'));
  return [...entries, byId("log").querySelector(".entry > button"), byId("log"), byId("query")].find(isUsable);
}

export function keepingFocus(redraw) {
  const place = focusPlace();
  redraw();
  refocus(place);
}

/** The first keyed element in sight stays where it is, whatever comes or goes before it. */
export function keepingScroll(container, redraw, side = "top") {
  const [scroll, end] = side === "top" ? ["scrollTop", "bottom"] : ["scrollLeft", "right"];
  const edge = container.getBoundingClientRect()[side];
  const anchor = container[scroll] > 0 && [...container.querySelectorAll("[data-key]")].find((each) => each.getBoundingClientRect()[end] > edge);
  const offset = anchor && anchor.getBoundingClientRect()[side];
  redraw();
  const again = anchor && keyed(container, anchor.dataset.key);
  if (again) container[scroll] += again.getBoundingClientRect()[side] - offset;
}

/** What the reader had unfolded in `old` is unfolded in `next`. */
export function carryFolds(old, next) {
  const name = (details) => `${details.closest("[data-key]")?.dataset.key} ${details.closest("[data-name]")?.dataset.name} ${details.className}`;
  const wasOpen = new Map([...old.querySelectorAll("details")].map((details) => [name(details), details.open]));
  for (const details of next.querySelectorAll("details")) details.open = wasOpen.get(name(details)) ?? details.open;
}
