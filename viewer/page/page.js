// What the page holds, and drawing all of it from that.

import { drawDialogs } from "./dialogs.js";
import { byId, fill } from "./dom.js";
import { estateOf, find, matching } from "./estate.js";
import { Framing } from "./graph/framing.js";
import { firstView, openIn } from "./graph/opening.js";
import { drawInspector } from "./inspector/inspector.js";
import { linkTo, readLink } from "./link.js";
import { drawLog } from "./log/log.js";
import { fateOf, newsBetween } from "./news.js";
import { ask } from "./server.js";
import { keepingFocus } from "./steady.js";
import { drawTimeline } from "./timeline.js";
import { drawToolbar, drawWarnings, notify } from "./toolbar.js";
import { drawTree, revealInTree } from "./tree.js";

const SETTLE_MILLISECONDS = 200; // a wheel sends more events than a browser lets the address change

export class Page {
  view = readLink();
  estate = null;
  revisions = [];
  matches = null;
  trouble = null;
  first = null; // the modules that the first view opens
  isPicking = false; // the next revision chosen is compared with the one shown
  framing = new Framing(this);
  #loads = 0;
  #loaded = null; // the moment that `estate` is of
  #run = null;
  #settling = 0;

  get selected() {
    return find(this.estate, this.view.sel);
  }

  get #isCurrent() {
    return this.#loaded === momentIn(this.view);
  }

  /**
   * Changes the view, and the link with it. With `remember`, Back returns to the view before.
   * Where that is a name, a run of changes under it is one step, as the letters of a word are.
   */
  set(changes, { remember = false } = {}) {
    this.settle();
    const before = this.view, view = { ...before, ...changes };
    const isOther = (...names) => names.some((name) => String(view[name]) !== String(before[name]));
    if (isOther("sel", "tab")) Object.assign(view, { panel: "", older: "" });
    if (isOther("view")) view.scroll = "";
    const isStep = remember && remember !== this.#run && linkTo(view) !== linkTo(before);
    if (isStep || !remember) this.#run = typeof remember === "string" ? remember : null;
    this.view = view;
    history[isStep ? "pushState" : "replaceState"](null, "", linkTo(view));
    if (this.#isCurrent) this.draw();
    else this.load();
    this.noteMove();
  }

  /** Shows what the address now says, as after Back. */
  follow() {
    clearTimeout(this.#settling);
    Object.assign(this, { view: readLink(), isPicking: false });
    this.#run = null;
    if (!this.#isCurrent) return this.load({ restores: true });
    this.draw({ restores: true });
    this.restore();
  }

  /** The link is told of a move of the camera, or a scroll, once that has come to rest. */
  noteMove(changes = {}) {
    Object.assign(this.view, changes);
    clearTimeout(this.#settling);
    this.#settling = setTimeout(() => this.settle(), SETTLE_MILLISECONDS);
  }

  /** While the window is resized, the camera stands for a layout that is no longer there. */
  holdPosition() {
    clearTimeout(this.#settling);
  }

  settle() {
    clearTimeout(this.#settling);
    if (!this.#isCurrent) return;
    this.view.pos = this.framing.position();
    if (linkTo(this.view) !== (location.hash || "#/")) history.replaceState(null, "", linkTo(this.view));
  }

  restore(glide = true) {
    this.framing.restore(glide);
    if (this.view.view !== "tree") return;
    byId("tree").scrollTop = Number(this.view.scroll);
    if (!this.view.scroll) revealInTree(byId("tree"));
  }

  reveal(options) {
    this.framing.reveal(options);
    if (this.view.view === "tree") revealInTree(byId("tree"), options);
  }

  async load({ isNews = false, restores = !this.estate } = {}) {
    const mine = ++this.#loads, { at, from, sel } = this.view, old = this.estate, isSameMoment = this.#isCurrent;
    let graph, timeline, happened;
    try {
      [graph, timeline] = await Promise.all([ask("graph", { at, from }), ask("timeline", { at, from, window: "1" })]);
      if (isNews && old && graph.link > old.link) happened = await ask("news", { after: String(old.link), address: sel });
    } catch (error) {
      if (mine === this.#loads) this.#failed(error);
      return;
    }
    if (mine !== this.#loads) return;
    this.settle();
    const wasSelected = old && this.selected;
    Object.assign(this, { estate: estateOf(graph), revisions: timeline.revisions, trouble: null });
    this.#loaded = momentIn({ at, from });
    const { estate } = this, news = isNews && isSameMoment ? newsBetween(old, estate, happened?.transactions) : { notices: [], nodes: [] };
    news.notices.forEach(notify);
    this.#tellOfSelection(wasSelected, isSameMoment, happened?.fate);
    // A change never moves what is being read, and neither does a step in time that holds the same modules.
    const sameModules = old && [...old.modules.keys()].sort().join() === [...estate.modules.keys()].sort().join();
    if (!sameModules && !(isSameMoment && old.nodes.size)) this.first = null;
    this.draw({ restores });
    if (restores) this.restore(false);
    else this.framing.restore();
    this.canvas.flash(news.nodes);
  }

  /** A selection that another moment or a broken spec lacks is kept, so that it is there again afterwards. */
  #tellOfSelection(wasSelected, isSameMoment, fate) {
    const { view, estate } = this, { sel } = view;
    if (fate && estate.at === null) notify(fateOf(sel, fate));
    if (fate?.action === "move" && estate.at === null) view.sel = fate.address;
    if (!sel || this.selected || !estate.spec_loads) return;
    if (!isSameMoment) notify(`${sel} ${estate.at === null ? "is not in this estate" : `has no record at r${estate.at}`}.`);
    else if (wasSelected) {
      if (!fate) notify(`${sel} is gone.`);
      view.sel = "";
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

  /** With `restores`, lists scroll to where the link says, and not to where they were. */
  draw({ restores = false } = {}) {
    const { estate, view, actions, canvas } = this;
    document.documentElement.dataset.theme = view.theme;
    document.documentElement.dataset.motion = view.motion;
    canvas.camera.glides = view.motion !== "off";
    if (!estate) return;
    const matches = (this.matches = matching(estate, view)), stage = ["tree", "log"].includes(view.view) ? view.view : "graph";
    const state = { ...this, selected: this.selected, stage, restores };
    keepingFocus(() => {
      // These take their room first, so that the canvas is measured as it will be.
      drawWarnings(estate, this.trouble);
      drawToolbar(state, actions);
      drawTimeline(state, actions);
      this.first ??= firstView(estate, canvas.camera.room);
      const opening = openIn(view, estate, this.first, matches);
      for (const name of ["tree", "log"]) byId(name).hidden = stage !== name;
      canvas.element.classList.toggle("away", stage !== "graph");
      if (stage === "tree") drawTree(byId("tree"), { ...state, open: opening.open }, actions);
      if (stage === "log") drawLog(byId("log"), state, actions);
      canvas.draw(estate, opening);
      canvas.light(state.selected, this.framing.boxOf(state.selected), matches);
      const emptiness = stage !== "log" && (!estate.nodes.size ? "Nothing is declared or recorded." : matches?.size === 0 && "No resource matches.");
      fill(byId("empty"), emptiness).hidden = !emptiness;
    });
    drawInspector(state, actions);
    drawDialogs(state, actions);
  }
}

const momentIn = ({ at, from }) => `${at}/${from}`;
