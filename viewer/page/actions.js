// Everything that a click or a key can do. None of it reaches further than this page.

import { byId } from "./dom.js";
import { find, holdersOf } from "./estate.js";
import { READABLE } from "./graph/camera.js";

const ZOOM_STEP = 1.25;

const without = (list, ...ids) => list.filter((id) => !ids.includes(id));

export function actionsOf(page) {
  const camera = () => page.canvas.camera;
  const opening = (item) => ({ expand: [...without(page.view.expand, item.id), item.id], collapse: without(page.view.collapse, item.id) });
  const name = (revision) => (revision ? `r${revision}` : "");

  /** What is open only for the selection's sake stays open once that moves on, so that nothing jumps. */
  function selecting(id) {
    const { expand, collapse } = page.view, item = find(page.estate, id);
    const kept = page.selected ? holdersOf(page.selected).find((holder) => !collapse.includes(holder.id)) : null;
    const keeps = kept && page.canvas.box(kept.id)?.shape === "lane" && !expand.includes(kept.id) && !page.first.has(kept.id);
    const above = item ? holdersOf(item).map((holder) => holder.id) : [];
    return { sel: id, expand: keeps ? [...expand, kept.id] : expand, collapse: without(collapse, ...above) };
  }

  const actions = {
    select: (id) => page.set(selecting(id), { remember: true }),
    jump(id) {
      const isNew = page.set({ ...selecting(id), palette: "", pq: "" }, { remember: true });
      const box = page.canvas.box(id);
      if (isNew) page.frame();
      else camera().reveal(box, READABLE);
      actions.focusStage();
    },
    focusStage() {
      const stage = byId(page.view.view === "tree" ? "tree" : "canvas");
      stage.querySelector('[data-key][tabindex="0"]')?.focus({ preventScroll: stage.id === "canvas" });
    },
    expand: (item, sel = page.view.sel) => page.set({ ...opening(item), sel }),
    enter(item) {
      const { sel, expand, collapse, zoom } = page.view;
      page.trail.push({ id: item.id, view: { sel, expand, collapse, zoom }, position: camera().position });
      const selection = item.kind === "module" ? selecting(item.id) : page.view;
      page.set({ sel: selection.sel, expand: [...without(selection.expand, item.id), item.id], collapse: without(collapse, item.id), zoom: "" }, { remember: true });
      camera().fit(page.canvas.box(item.id));
    },
    close(item) {
      if (page.trail.at(-1)?.id === item.id && page.view.view !== "tree") return actions.back();
      const hidesSelection = page.selected && holdersOf(page.selected).includes(item);
      const sel = !hidesSelection ? page.view.sel : item.kind === "module" ? item.id : "";
      page.set({ sel, expand: without(page.view.expand, item.id), collapse: [...without(page.view.collapse, item.id), item.id] });
      page.frame();
    },
    showRest(cluster) {
      page.wholeClusters.add(cluster.id);
      page.draw();
      camera().fit(page.canvas.box(cluster.id));
    },
    back() {
      const earlier = page.trail.pop();
      if (!earlier) return;
      page.set(earlier.view);
      camera().moveTo(earlier.position);
    },
    escape() {
      if (page.isPicking) actions.compare();
      else if (page.view.sel && page.trail.at(-1)?.id !== page.view.sel) actions.select("");
      else actions.back();
    },
    reset() {
      Object.assign(page, { trail: [], first: null, wholeClusters: new Set() });
      page.set({ sel: "", expand: [], collapse: [], zoom: "", q: "", filter: [] });
      page.frame();
    },
    fit() {
      page.set({ zoom: "fit" });
      page.frame();
    },
    larger: () => camera().zoomBy(ZOOM_STEP),
    smaller: () => camera().zoomBy(1 / ZOOM_STEP),
    zoomed(scale) {
      // A wheel sends more events than a browser lets the address change.
      clearTimeout(page.zoomTimer);
      page.zoomTimer = setTimeout(() => camera().position.scale === scale && page.set({ zoom: String(Number(scale.toPrecision(3))) }), 200);
    },
    tab: (tab) => page.set({ tab: tab === "state" ? "" : tab }),
    show: (view) => page.set({ view }),
    switchView: () => actions.show(page.view.view === "tree" ? "" : "tree"),
    switchTheme() {
      const isDark = page.view.theme ? page.view.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
      page.set({ theme: isDark ? "light" : "dark" });
    },
    filter: (q) => page.set({ q }) && page.frame(),
    toggleFilter: (chip) => page.set({ filter: page.view.filter.includes(chip) ? without(page.view.filter, chip) : [...page.view.filter, chip] }),
    search: () => page.set({ palette: "1" }),
    searching: (pq) => page.set({ pq }),
    help: () => page.set({ help: "1" }),
    dismiss: () => page.set({ palette: "", pq: "", help: "" }),
    travel(revision, tab = page.view.tab) {
      page.isPicking = false;
      page.set({ at: name(revision), from: "", tab });
    },
    step(by) {
      const last = page.estate.revision, next = (Number(page.view.at.replace("r", "")) || last + 1) + by;
      if (next >= 1) actions.travel(next > last ? null : next);
    },
    compare() {
      page.isPicking = !page.isPicking && !page.view.from;
      page.set({ from: "" });
    },
    compareWith(revision) {
      const shown = page.estate.at ?? page.estate.revision;
      page.isPicking = false;
      page.set({ from: `r${revision === shown ? shown - 1 : Math.min(revision, shown)}`, at: name(Math.max(revision, shown)) });
    },
  };
  return actions;
}
