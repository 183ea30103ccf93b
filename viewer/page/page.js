// What the page holds, and drawing all of it from that.

import { drawDialogs } from "./dialogs.js";
import { byId, fill } from "./dom.js";
import { estateOf, find, matching } from "./estate.js";
import { READABLE } from "./graph/camera.js";
import { FIRST_MEMBERS } from "./graph/layout.js";
import { firstView, openIn } from "./graph/opening.js";
import { drawInspector } from "./inspector/inspector.js";
import { linkTo, readLink } from "./link.js";
import { newsBetween } from "./news.js";
import { ask } from "./server.js";
import { drawTimeline } from "./timeline.js";
import { drawToolbar, drawWarnings, notify } from "./toolbar.js";
import { drawTree } from "./tree.js";

export class Page {
  view = readLink();
  estate = null;
  revisions = [];
  trouble = null;
  first = null; // the modules that the first view opens
  trail = []; // the views that Zoom out returns to
  wholeClusters = new Set();
  isPicking = false; // the next revision chosen is compared with the one shown
  #loads = 0;

  get selected() {
    return find(this.estate, this.view.sel);
  }

  /** Changes the view, and the link with it. Gives whether the graph was laid out anew. */
  set(changes, { remember = false } = {}) {
    const { at, from } = this.view;
    this.view = { ...this.view, ...changes };
    if (linkTo(this.view) !== location.hash) history[remember ? "pushState" : "replaceState"](null, "", linkTo(this.view));
    if (at === this.view.at && from === this.view.from) return this.draw();
    this.load();
    return false;
  }

  async load({ isNews = false } = {}) {
    const mine = ++this.#loads, { at, from } = this.view;
    let graph, timeline;
    try {
      [graph, timeline] = await Promise.all([ask("graph", { at, from }), ask("timeline")]);
    } catch (error) {
      if (mine === this.#loads) this.#failed(error);
      return;
    }
    if (mine !== this.#loads) return;
    const old = this.estate, isSameMoment = old?.at === graph.at && old.since === graph.since;
    Object.assign(this, { estate: estateOf(graph), revisions: timeline.revisions, trouble: null });
    if (this.view.sel && !this.selected) {
      notify(`${this.view.sel} ${isSameMoment ? "is gone" : graph.at === null ? "is not in this estate" : `has no record at r${graph.at}`}.`);
      this.view.sel = "";
      history.replaceState(null, "", linkTo(this.view));
    }
    // A change never moves what is being read, and neither does a step in time that holds the same modules.
    const sameModules = old && [...old.modules.keys()].sort().join() === [...this.estate.modules.keys()].sort().join();
    if (!sameModules && !(isSameMoment && old.nodes.size)) this.first = null;
    const before = this.canvas.drawing;
    this.draw();
    const hasGrown = before.width !== this.canvas.drawing.width || before.height !== this.canvas.drawing.height;
    if (!old || (hasGrown && !this.trail.length && !this.view.zoom)) this.frame(Boolean(old));
    const news = isNews && isSameMoment && newsBetween(old, this.estate);
    if (news) {
      notify(news.text);
      this.canvas.flash(news.nodes);
    }
  }

  #failed(error) {
    const { at, from } = this.view;
    if ((at || from) && (error.status === 400 || error.status === 404)) {
      notify(`That cannot be shown: ${error.message}`);
      this.set({ at: "", from: "" });
    } else {
      this.trouble = { title: "The project cannot be read", what: error.message };
      drawWarnings(this.estate, this.trouble);
    }
  }

  draw() {
    const { estate, view, actions, canvas } = this;
    document.documentElement.dataset.theme = view.theme;
    document.documentElement.dataset.motion = view.motion;
    canvas.camera.glides = view.motion !== "off";
    if (!estate) return false;
    const selected = this.selected, matches = matching(estate, view), isTree = view.view === "tree";
    const state = { ...this, selected, matches, canGoBack: this.trail.length > 0 };
    // These take their room first, so that the canvas is measured as it will be.
    drawWarnings(estate, this.trouble);
    drawToolbar(state, actions);
    drawTimeline(state, actions);
    this.first ??= firstView(estate, canvas.camera.room);
    const open = openIn(view, estate, this.first, matches);
    if (selected?.cluster?.below.indexOf(selected) >= FIRST_MEMBERS) this.wholeClusters.add(selected.cluster.id);
    byId("tree").hidden = !isTree;
    canvas.element.classList.toggle("away", isTree);
    if (isTree) drawTree(byId("tree"), { ...state, open }, actions);
    const isNew = canvas.draw(estate, open, this.wholeClusters);
    canvas.light(selected, matches);
    const emptiness = !estate.nodes.size ? "Nothing is declared or recorded." : matches?.size === 0 && "No resource matches.";
    fill(byId("empty"), emptiness).hidden = !emptiness;
    drawInspector(state, actions);
    drawDialogs(state, actions);
    return isNew;
  }

  /** Points the camera as the link asks. */
  frame(glide = true) {
    const { camera, drawing } = this.canvas, box = this.canvas.box(this.view.sel), scale = Number(this.view.zoom);
    if (scale > 0) return camera.fit(box ?? drawing, glide, scale);
    camera.fit(drawing, glide);
    if (box && this.view.zoom !== "fit") camera.reveal(box, READABLE);
  }
}
