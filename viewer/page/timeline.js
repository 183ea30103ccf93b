// The strip of revisions along the bottom, and the note on the canvas of which one is shown.

import { byId, classes, fill, html, iconButton, keepingFocus } from "./dom.js";
import { avatar, countsOf, when } from "./inspector/parts.js";

const MOST_SHOWN = 120;

export function drawTimeline({ estate, revisions, isPicking }, actions) {
  const element = byId("timeline"), { at, since } = estate;
  // A long history shows a window of itself, which follows the revision that is chosen.
  const end = Math.min(revisions.length, Math.max(MOST_SHOWN, (at ?? Infinity) + MOST_SHOWN / 2));
  const shown = revisions.slice(Math.max(0, end - MOST_SHOWN), end);
  const scrolled = element.querySelector(".track")?.scrollLeft;
  const isBetween = (number) => since !== null && number >= Math.min(since, at) && number <= Math.max(since, at);
  const stop = (revision) => html("button", {
    class: classes("stop", isBetween(revision.revision) && "between", revision.revision === since && "base", revision.outcome !== "succeeded" && "failed"),
    "aria-current": String(revision.revision === at), "data-key": `r${revision.revision}`, tabindex: revision.revision === at ? 0 : -1,
    title: `${revision.kind} by ${revision.actor}${revision.reason ? `: ${revision.reason}` : ""}`,
    onclick: (event) => (isPicking || event.shiftKey ? actions.compareWith : actions.travel)(revision.revision),
  },
    html("span", { class: "line" }, html("b", {}, `r${revision.revision}`), countsOf(revision), when(revision.at)),
    html("span", { class: "line" }, avatar(revision.actor), html("span", { class: "who" }, revision.actor),
      html("span", { class: "why" }, revision.reason ?? revision.kind)));
  const now = html("button", { class: "stop now", "aria-current": String(at === null), "data-key": "now", tabindex: at === null ? 0 : -1, onclick: () => actions.travel(null) },
    html("span", { class: "line" }, html("b", {}, "Now")),
    html("span", { class: "line quiet" }, revisions.length ? (estate.plan ? "with the plan" : "as it stands") : "nothing applied yet"));
  const slider = html("input", {
    type: "range", min: 1, max: revisions.length + 1, value: at ?? revisions.length + 1, "aria-label": "Revision", "data-key": "slider",
    "aria-valuetext": at === null ? "now" : `r${at}`, disabled: !revisions.length,
    oninput: (event) => actions.travel(event.target.value > revisions.length ? null : Number(event.target.value)),
  });
  if (!element.firstChild) fill(element, html("div", { class: "about" }, html("div", { class: "line" }), slider), html("div", { class: "track" }));
  const [about, track] = element.children, standing = about.lastChild;
  // The slider is kept while it may be in the middle of a drag.
  if (standing.max !== slider.max) standing.replaceWith(slider);
  else if (!standing.matches(":active")) standing.value = slider.value;
  standing.setAttribute("aria-valuetext", slider.getAttribute("aria-valuetext"));
  keepingFocus(element, () => {
    fill(about.firstChild, html("div", { class: "joined" },
      iconButton("back", "Earlier revision", () => actions.step(-1), { "data-key": "earlier", disabled: !revisions.length || at === 1 }),
      iconButton("next", "Later revision", () => actions.step(1), { "data-key": "later", disabled: at === null })),
      html("button", { "aria-pressed": String(isPicking || since !== null), disabled: revisions.length < 2, "data-key": "compare", onclick: actions.compare }, "Compare"));
    fill(track, shown.map(stop), now);
  });
  track.onkeydown = (event) => ({ ArrowLeft: event.target.previousSibling, ArrowRight: event.target.nextSibling })[event.key]?.focus();
  track.scrollLeft = scrolled ?? track.scrollWidth;
  track.querySelector('[aria-current="true"]')?.scrollIntoView({ inline: "nearest", block: "nearest" });
  drawEra(estate, isPicking, actions);
}

function drawEra({ at, since }, isPicking, actions) {
  const text = isPicking ? "Choose a revision to compare with" : since !== null ? `Changes from r${since} to r${at}` : `The estate as it was at r${at}`;
  const era = fill(byId("era"), text, at !== null && html("button", { onclick: () => actions.travel(null) }, "Back to now"));
  era.hidden = at === null && !isPicking;
}
