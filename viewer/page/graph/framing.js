// Where the camera points: what a link asks for, and how a position is written into one.

import { holdersOf } from "../estate.js";
import { READABLE } from "./camera.js";

const round = (number, digits) => Number(number.toFixed(digits));

export class Framing {
  constructor(page) {
    this.page = page;
  }

  get camera() {
    return this.page.canvas.camera;
  }

  /** The box that shows it: its own, or that of whatever hides it. */
  boxOf(item) {
    return item && [item, ...holdersOf(item)].map((each) => this.page.canvas.box(each.id)).find(Boolean);
  }

  /** For the link. It is told from the nearest box, so that it holds in a window of another size too. */
  position() {
    const { x, y, scale } = this.camera.position, wanted = this.#byDefault();
    if (Math.abs(x - wanted.x) + Math.abs(y - wanted.y) < 0.5 && Math.abs(scale - wanted.scale) < 1e-4) return "";
    const centre = this.camera.centre, distance = (box) => Math.hypot(box.x - centre.x, box.y - centre.y);
    const anchor = this.page.canvas.drawing.boxes.reduce((best, box) => (best && distance(best) <= distance(box) ? best : box), null);
    return anchor ? [round(centre.x - anchor.x, 1), round(centre.y - anchor.y, 1), round(scale, 4), anchor.item.id].join() : "";
  }

  restore(glide = true) {
    const [, dx, dy, scale, id] = this.page.view.pos.match(/^(-?[\d.]+),(-?[\d.]+),([\d.]+),(.+)$/s) ?? [], anchor = this.page.canvas.box(id);
    const isSound = anchor && [dx, dy].every((each) => Number.isFinite(Number(each))) && Number(scale) > 0;
    this.camera.moveTo(isSound ? this.camera.centredOn({ x: anchor.x + Number(dx), y: anchor.y + Number(dy) }, Number(scale)) : this.#byDefault(), glide);
  }

  /** Moves only as far as it takes to have the box, or the selection, or the matches, in sight and legible. */
  reveal({ box, matchesFirst = false, glide = true } = {}) {
    const [selection, matches] = [this.boxOf(this.page.selected), this.#matches()];
    box ??= matchesFirst ? matches ?? selection : selection ?? matches;
    if (box) this.camera.moveTo(this.camera.revealing(box, READABLE), glide);
  }

  /** Fills the window with the box, unless its names would then be too small. */
  enter(box) {
    const filling = this.camera.fitting(box);
    this.camera.moveTo(this.camera.revealing(box, READABLE, filling));
  }

  #byDefault() {
    const { view, canvas, selected } = this.page, { camera, drawing } = canvas, scale = Number(view.zoom);
    const sought = this.boxOf(selected) ?? this.#matches();
    if (scale > 0) return camera.fitting(sought ?? drawing, scale);
    const whole = camera.fitting(drawing), box = sought ?? canvas.box(view.expand.at(-1));
    return box && view.zoom !== "fit" ? camera.revealing(box, READABLE, whole) : whole;
  }

  /** All of them if they can be read at once, or else the first. */
  #matches() {
    const { matches, canvas } = this.page, { width, height } = this.camera.room;
    const boxes = [...new Set([...(matches ?? [])].map((node) => canvas.drawing.boxOf.get(node)))].filter(Boolean);
    if (!boxes.length) return null;
    const [x, y] = ["x", "y"].map((axis) => boxes.reduce((least, box) => Math.min(least, box[axis]), Infinity));
    const all = {
      x, y,
      width: boxes.reduce((most, box) => Math.max(most, box.x + box.width - x), 0),
      height: boxes.reduce((most, box) => Math.max(most, box.y + box.height - y), 0),
    };
    return all.width * READABLE <= width && all.height * READABLE <= height ? all : boxes[0];
  }
}
