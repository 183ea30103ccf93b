// The drawing on the canvas: putting it there, lighting parts of it, and taking clicks and keys.

import { fill, svg } from "../dom.js";
import { Camera, READABLE } from "./camera.js";
import { layOut, positioned } from "./layout.js";
import { bundled, exactEdges } from "./routing.js";
import { drawBox, drawCells, drawEdge } from "./shapes.js";

const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export class Canvas {
  drawing = { boxes: [], edges: [], boxOf: new Map(), width: 1, height: 1 };
  #drawn = {};
  #boxes = new Map();
  #selected = null;
  #litLayer = svg("g"); // over the boxes, where it is plain what an edge only passes

  constructor(element, actions, onMove) {
    Object.assign(this, { element, actions });
    this.world = element.appendChild(svg("g", { id: "world" }));
    this.camera = new Camera(element, this.world, onMove);
    element.addEventListener("click", (event) => element.classList.contains("dragged") || this.#activate(event.target));
    element.addEventListener("keydown", (event) => this.#key(event));
    element.addEventListener("pointerover", (event) => {
      const box = this.#boxAt(event.target);
      this.#lightEdges(box && box.shape !== "lane" ? box.item : this.#selected);
    });
    element.addEventListener("pointerleave", () => this.#lightEdges(this.#selected));
  }

  box = (id) => this.#boxes.get(id);

  /** Does nothing if the same is there already. */
  draw(estate, { open, whole, start }) {
    const { aspect } = this.camera.room, key = JSON.stringify([[open, whole, start].map((ids) => [...ids].sort()), aspect]);
    if (this.#drawn.estate === estate && this.#drawn.key === key) return;
    this.#drawn = { estate, key };
    const { boxes, boxOf } = (this.drawing = positioned(layOut(estate, { open, whole, start }, aspect)));
    const edges = bundled((this.drawing.edges = exactEdges(boxOf)));
    this.camera.extent = this.drawing;
    for (const box of boxes) box.element = drawBox(box);
    for (const edge of edges) edge.element = drawEdge(edge, "edge");
    this.#boxes = new Map(boxes.map((box) => [box.item.id, box]));
    const layer = (parts) => svg("g", {}, parts.map((part) => part.element));
    const lanes = boxes.filter((box) => box.shape === "lane"), others = boxes.filter((box) => box.shape !== "lane");
    fill(this.world, layer(lanes), layer(edges), layer(others), this.#litLayer);
  }

  /** `own` is the selection's box, or that of the card which hides it. */
  light(selected, own, matches) {
    this.#selected = selected;
    const entry = own ?? this.drawing.boxes[0];
    for (const box of this.drawing.boxes) {
      const { element, item } = box;
      element.classList.toggle("selected", item === selected);
      element.classList.toggle("holds-selection", box === own && item !== selected);
      element.classList.toggle("dimmed", Boolean(matches) && !item.below.some((node) => matches.has(node)));
      element.setAttribute("tabindex", box === entry ? 0 : -1);
      if (box.shape === "card" && (matches || box.wasFiltered)) {
        fill(element.querySelector(".grid"), drawCells(item, matches));
      }
      box.wasFiltered = Boolean(matches);
    }
    this.#lightEdges(selected, true);
  }

  flash(nodes) {
    for (const box of new Set(nodes.map((node) => this.drawing.boxOf.get(node)))) box?.element.classList.add("flash");
  }

  #lightEdges(item, afresh = false) {
    if (item === this.lit && !afresh) return;
    this.lit = item;
    const own = this.box(item?.id), edges = this.drawing.edges.filter(({ from, to }) => from === own || to === own);
    this.element.classList.toggle("focused", edges.length > 0);
    fill(this.#litLayer, edges.map((edge) => drawEdge(edge, "lit")));
  }

  #boxAt = (target) => this.box(target.closest(".box")?.dataset.key);

  #activate(target) {
    const box = this.#boxAt(target), action = target.closest("[data-action]")?.dataset.action;
    if (!box) this.actions.select("");
    else if (action === "close") this.actions.close(box.item);
    else if (action === "rest") this.actions.showRest(box.item);
    else if (box.shape === "card") this.actions.enter(box.item);
    else if (box.item.kind !== "cluster") this.actions.select(box.item.id);
  }

  #key(event) {
    const box = this.#boxAt(event.target);
    if (!box || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "Enter" || event.key === " ") this.#activate(event.target);
    else if (event.key === "Backspace" && box.parent.parent) this.#closeAround(box.shape === "lane" ? box : box.parent);
    else if (event.key === "Backspace" && box.shape === "lane") this.#closeAround(box);
    else if (event.key in DIRECTIONS) this.#focus(this.#nearest(box, DIRECTIONS[event.key]));
    else return;
    event.preventDefault();
  }

  #closeAround(lane) {
    lane.element.focus({ preventScroll: true });
    this.actions.close(lane.item);
  }

  #focus(box) {
    box?.element.focus({ preventScroll: true });
    if (box) this.camera.moveTo(this.camera.revealing(box.shape === "lane" ? { ...box, width: 160, height: 36 } : box, READABLE));
  }

  /** Boxes are measured from their top left corners, where a lane has its title. */
  #nearest(from, [dx, dy]) {
    let best = null, least = Infinity;
    for (const box of this.drawing.boxes) {
      const ahead = (box.x - from.x) * dx + (box.y - from.y) * dy;
      const cost = ahead + 2.5 * Math.abs((box.x - from.x) * dy + (box.y - from.y) * dx);
      if (ahead > 1 && cost < least) [best, least] = [box, cost];
    }
    return best;
  }
}
