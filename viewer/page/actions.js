// Everything that a click or a key can do. None of it reaches further than this page.

import { find, holdersOf, matching } from "./estate.js";
import { LOG_FILTERS, readLink, stepBack } from "./link.js";
import { stageEntry } from "./steady.js";

const ZOOM_STEP = 1.25;
const STEP = { remember: true };

const without = (list, ...ids) => list.filter((id) => !ids.includes(id));
const idsAbove = (item) => (item ? holdersOf(item).map((holder) => holder.id) : []);
const name = (revision) => (revision ? `r${revision}` : "");

export function actionsOf(page) {
  const camera = () => page.canvas.camera;
  const opening = (view, item) => ({ ...view, expand: [...without(view.expand, item.id), item.id], collapse: without(view.collapse, item.id) });

  /** What is open only for the item's sake stays open once that changes, so that nothing jumps. */
  function keptOpenAbove(item) {
    const { expand } = page.view, lane = idsAbove(item).find((id) => page.canvas.box(id)?.shape === "lane");
    return lane && !expand.includes(lane) && !page.first.has(lane) ? [...expand, lane] : expand;
  }

  const selecting = (id) => ({ sel: id, expand: keptOpenAbove(page.selected), collapse: without(page.view.collapse, ...idsAbove(find(page.estate, id))) });

  /** A new filter opens what it finds, even where that was closed by hand. */
  function filtering(changes, remember) {
    const hiding = new Set([...(matching(page.estate, { ...page.view, ...changes }) ?? [])].flatMap(idsAbove));
    page.set({ ...changes, zoom: "", collapse: page.view.collapse.filter((id) => !hiding.has(id)) }, { remember });
    if (page.matches || page.selected) page.reveal({ matchesFirst: true });
    else refit();
  }

  function refit() {
    page.view.pos = "";
    page.framing.restore();
  }

  const actions = {
    select: (id) => page.set(selecting(id), STEP),
    jump(id) {
      actions.dismiss(); // first, so that Back does not lead to the dialog
      page.set({ ...selecting(id), zoom: "" }, STEP);
      page.reveal();
      if (page.view.view !== "log") actions.focusStage();
    },
    focusStage: () => stageEntry()?.focus({ preventScroll: page.view.view !== "tree" }),
    expand: (item, sel = page.view.sel) => page.set(opening({ ...selecting(sel), collapse: page.view.collapse }, item), STEP),
    enter(item) {
      page.settle();
      const { view } = page, selection = item.kind === "module" ? selecting(item.id) : { expand: view.expand, collapse: view.collapse };
      page.set({ ...opening(selection, item), zoom: "", back: [...view.back, stepBack(item.id, view)] }, STEP);
      page.framing.enter(page.canvas.box(item.id));
    },
    close(item) {
      const { collapse, back } = page.view, cardOf = (step) => readLink(step).card;
      const isUndone = (id) => id === item.id || idsAbove(find(page.estate, id) ?? page.estate.clusters.get(id)).includes(item.id);
      page.set({
        expand: without(keptOpenAbove(item), item.id),
        collapse: [...without(collapse, item.id), item.id],
        back: back.filter((step) => !isUndone(cardOf(step))),
      }, STEP);
    },
    showRest(cluster) {
      page.set({ whole: [...page.view.whole, cluster.id] }, STEP);
      const { inner } = page.canvas.box(cluster.id);
      page.framing.reveal({ box: inner.at(-1) });
    },
    back() {
      const { back } = page.view;
      if (!back.length) return;
      const { sel, expand, collapse, whole, zoom, pos } = readLink(back.at(-1));
      page.set({ sel, expand, collapse, whole, zoom, pos, back: back.slice(0, -1) }, STEP);
      page.framing.restore();
    },
    escape() {
      const { sel, back, view, txn } = page.view;
      if (page.isPicking) actions.compare();
      else if (view === "log" && txn) actions.openTransaction("");
      else if (sel && readLink(back.at(-1) ?? "").card !== sel) actions.select("");
      else actions.back();
    },
    reset() {
      page.settle();
      page.first = null;
      page.set({ sel: "", expand: [], collapse: [], whole: [], back: [], zoom: "", pos: "", q: "", filter: [] }, STEP);
      refit();
    },
    fit() {
      page.set({ zoom: "fit", pos: "" });
      refit();
    },
    larger: () => camera().zoomBy(ZOOM_STEP),
    smaller: () => camera().zoomBy(1 / ZOOM_STEP),
    tab: (tab) => page.set({ tab: tab === "state" ? "" : tab }, STEP),
    olderHistory: () => page.set({ older: String(Number(page.view.older) + 1) }),
    show(view) {
      page.set({ view }, STEP);
      page.reveal({ glide: false });
    },
    switchView: () => actions.show(page.view.view ? "" : "tree"),
    switchTheme() {
      const isDark = page.view.theme ? page.view.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
      page.set({ theme: isDark ? "light" : "dark" });
    },
    filter: (q) => filtering({ q }, "typing"),
    toggleFilter: (chip) => filtering({ filter: page.view.filter.includes(chip) ? without(page.view.filter, chip) : [...page.view.filter, chip] }, true),
    search: () => page.set({ palette: "1" }),
    searching: (pq) => page.set({ pq }),
    help: () => page.set({ help: "1" }),
    dismiss: () => page.set({ palette: "", pq: "", help: "" }),

    travel(revision, { tab = page.view.tab, view = page.view.view, remember = true } = {}) {
      page.isPicking = false;
      page.set({ at: name(revision), from: "", tab, view }, { remember });
    },
    step(by) {
      const last = page.estate.revision, next = (Number(page.view.at.replace("r", "")) || last + 1) + by;
      if (next >= 1) actions.travel(next > last ? null : next);
    },
    compare() {
      page.isPicking = !page.isPicking && !page.view.from;
      page.set({ from: "" }, STEP);
    },
    /** Null is now, which a comparison then follows. */
    compareWith(revision) {
      const shown = page.view.at ? page.estate.at : null, [first, last] = [revision, shown].sort((left, right) => (left ?? Infinity) - (right ?? Infinity));
      page.isPicking = false;
      page.set({ from: `r${first === last || first === null ? (first ?? page.estate.revision) - 1 : first}`, at: name(last) }, STEP);
    },

    filterLog: (changes, remember = true) => page.set({ ...changes, pages: [], txn: "", scroll: "" }, { remember }),
    showLog: (filters = {}) => actions.filterLog({ view: "log", ...Object.fromEntries(LOG_FILTERS.map((each) => [each, ""])), ...filters }),
    turnTo: (pages) => page.set({ pages, txn: "", scroll: "" }, STEP),
    openTransaction: (txn) => page.set({ view: "log", txn }, STEP),
    scrolled: (changes) => page.noteMove(changes),
  };
  return actions;
}
