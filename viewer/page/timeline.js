// The strip of revisions along the bottom, and the note on the canvas of which one is shown.

import { byId, classes, fill, html, iconButton } from "./dom.js";
import { avatar, countsOf, glassPill, when } from "./inspector/parts.js";
import { keepingScroll } from "./steady.js";

let scrolledTo; // the moment that the strip last went to

export function drawTimeline({ estate, view, revisions, isPicking, stage }, actions) {
  const element = byId("timeline"), { since } = estate, at = view.at ? estate.at : null;
  if (!element.firstChild) build(element, actions);
  const [about, track] = element.children, slider = about.lastChild;
  Object.assign(slider, { max: estate.revision + 1, disabled: !estate.revision });
  if (!slider.matches(":active")) slider.value = at ?? estate.revision + 1;
  slider.setAttribute("aria-valuetext", at === null ? "now" : `r${at}`);
  fill(about.firstChild, html("div", { class: "joined" },
    iconButton("back", "Earlier revision", () => actions.step(-1), { "data-key": "earlier", disabled: !estate.revision || at === 1 }),
    iconButton("next", "Later revision", () => actions.step(1), { "data-key": "later", disabled: at === null })),
    html("button", { "aria-pressed": String(isPicking || since !== null), disabled: !estate.revision, "data-key": "compare", onclick: actions.compare }, "Compare"));

  const choose = (revision) => (event) => (isPicking || event.shiftKey ? actions.compareWith : actions.travel)(revision);
  const chosen = (revision) => ({ "aria-current": String(revision === at), tabindex: revision === at ? 0 : -1, onclick: choose(revision) });
  const isBetween = (number) => since !== null && number >= Math.min(since, estate.at) && number <= Math.max(since, estate.at);
  const stop = ({ revision, kind, actor, reason, outcome, ...rest }) => html("button", {
    class: classes("stop", isBetween(revision) && "between", revision === since && "base", (outcome !== "succeeded" || rest.break_glass) && "failed"),
    "data-key": `r${revision}`, title: `${kind} by ${actor}${reason ? `: ${reason}` : ""}`, ...chosen(revision),
  },
    html("span", { class: "line" }, html("b", {}, `r${revision}`), glassPill(rest) || countsOf(rest), when(rest.at)),
    html("span", { class: "line" }, avatar(actor), html("span", { class: "who" }, actor), html("span", { class: "why" }, reason ?? rest.break_glass ?? kind)));
  // A long history shows a window of itself, and says where the rest is.
  const gap = (first, last) => first <= last && html("button", { class: "stop gap", "data-key": `gap ${first}`, tabindex: -1, onclick: () => actions.showLog() },
    html("span", { class: "line" }, html("b", {}, first === last ? `r${first}` : `r${first} to r${last}`)), html("span", { class: "line quiet" }, "in the Log"));
  const now = html("button", { class: "stop now", "data-key": "now", ...chosen(null) },
    html("span", { class: "line" }, html("b", {}, "Now")),
    html("span", { class: "line quiet" }, estate.revision ? (estate.plan ? "with the plan" : "as it stands") : "nothing applied yet"));
  const stops = revisions.map((each, index) => [gap((revisions[index - 1]?.revision ?? 0) + 1, each.revision - 1), stop(each)]);
  const wasAtEnd = track.scrollLeft + track.clientWidth >= track.scrollWidth - 1;
  keepingScroll(track, () => fill(track, stops, gap((revisions.at(-1)?.revision ?? 0) + 1, estate.revision), now), "left");
  if (scrolledTo !== at || (wasAtEnd && at === null)) track.querySelector('[aria-current="true"]')?.scrollIntoView({ inline: "nearest", block: "nearest" });
  scrolledTo = at;
  drawEra(estate, at, isPicking, stage, actions);
}

/** The slider is made once, since it may be in the middle of a drag. */
function build(element, actions) {
  const oninput = ({ target }) => actions.travel(target.value === target.max ? null : Number(target.value), { remember: "sliding" });
  const onkeydown = (event) => ({ ArrowLeft: event.target.previousSibling, ArrowRight: event.target.nextSibling })[event.key]?.focus();
  fill(element,
    html("div", { class: "about" }, html("div", { class: "line" }), html("input", { type: "range", min: 1, "aria-label": "Revision", "data-key": "slider", oninput })),
    html("div", { class: "track", onkeydown }));
}

function drawEra({ since }, at, isPicking, stage, actions) {
  const isPast = at !== null || since !== null;
  const text = isPicking ? "Choose a revision to compare with"
    : since !== null ? `Changes from r${since} to ${at === null ? "now" : `r${at}`}` : `The estate as it was at r${at}`;
  const era = fill(byId("era"), text, isPast && html("button", { onclick: () => actions.travel(null) }, "Back to now"));
  era.hidden = !isPicking && (!isPast || stage === "log");
}
