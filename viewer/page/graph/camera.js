// Panning and zooming the canvas.

export const READABLE = 0.75; // the least scale at which a box's name can be read
const MARGIN = { side: 24, top: 32, bottom: 60 };
const LEAST = 0.04, MOST = 3, MOST_WHEN_FITTING = 1.15;
const GLIDE_MILLISECONDS = 260;
const DRAG_PIXELS = 4;
const CLEAR_OF_CONTROLS = 12; // of the bottom margin

const within = (scale) => Math.min(MOST, Math.max(LEAST, scale));

export class Camera {
  position = { x: 0, y: 0, scale: 1 };
  extent = { width: 1, height: 1 }; // of the drawing
  glides = true;
  #frame = 0;

  constructor(canvas, world, onMove) {
    Object.assign(this, { canvas, world, onMove });
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      const { left, top } = canvas.getBoundingClientRect();
      const speed = event.ctrlKey ? 0.01 : event.deltaMode ? 0.04 : 0.0015;
      this.zoomBy(Math.exp(-event.deltaY * speed), { x: event.clientX - left, y: event.clientY - top }, false);
    }, { passive: false });
    canvas.addEventListener("pointerdown", (event) => event.button === 0 && this.#drag(event));
  }

  /** The part of the canvas that a drawing may fill. */
  get room() {
    const { clientWidth, clientHeight } = this.canvas.parentElement;
    const width = Math.max(clientWidth - 2 * MARGIN.side, 50), height = Math.max(clientHeight - MARGIN.top - MARGIN.bottom, 50);
    return { width, height, aspect: Math.round((width / height) * 10) / 10 || 0.1 };
  }

  /** The point of the drawing that is in the middle of the canvas. */
  get centre() {
    const { x, y, scale } = this.position, { clientWidth, clientHeight } = this.canvas.parentElement;
    return { x: (clientWidth / 2 - x) / scale, y: (clientHeight / 2 - y) / scale };
  }

  centredOn(point, scale) {
    const { clientWidth, clientHeight } = this.canvas.parentElement;
    scale = within(scale);
    return { x: clientWidth / 2 - point.x * scale, y: clientHeight / 2 - point.y * scale, scale };
  }

  fitting(box, scale = Math.min(MOST_WHEN_FITTING, this.room.width / box.width, this.room.height / box.height)) {
    const { width, height } = this.room;
    scale = within(scale);
    // The box goes as near the middle as it can without leaving room empty that the drawing could fill.
    const offset = (room, start, length, extent) => {
      const spare = room - extent * scale;
      return spare >= 0 ? spare / 2 : Math.min(0, Math.max(spare, room / 2 - (start + length / 2) * scale));
    };
    const x = MARGIN.side + offset(width, box.x ?? 0, box.width, this.extent.width);
    return { x, y: MARGIN.top + offset(height, box.y ?? 0, box.height, this.extent.height), scale };
  }

  /** `from` itself, unless the box is out of sight or too small to read. Of a large box, its start is shown. */
  revealing(box, leastScale = 0, from = this.position) {
    const { width, height } = this.room;
    const scale = Math.max(leastScale, Math.min(from.scale, width / box.width, height / box.height));
    const part = { x: box.x, y: box.y, width: Math.min(box.width, width / scale), height: Math.min(box.height, height / scale) };
    const [left, top] = [from.x + part.x * from.scale, from.y + part.y * from.scale];
    const isInSight = left >= 0 && top >= 0 && left + part.width * from.scale <= width + 2 * MARGIN.side
      && top + part.height * from.scale <= height + MARGIN.top + CLEAR_OF_CONTROLS;
    return isInSight && from.scale >= leastScale ? from : this.fitting(part, scale);
  }

  zoomBy(factor, about = { x: this.canvas.clientWidth / 2, y: this.canvas.clientHeight / 2 }, glide = true) {
    const from = this.position, scale = within(from.scale * factor), ratio = scale / from.scale;
    this.moveTo({ x: about.x - (about.x - from.x) * ratio, y: about.y - (about.y - from.y) * ratio, scale }, glide);
  }

  moveTo(target, glide = true) {
    cancelAnimationFrame(this.#frame);
    const from = this.shown ?? target, began = performance.now();
    const isStill = !glide || !this.glides || matchMedia("(prefers-reduced-motion: reduce)").matches;
    this.position = target;
    this.onMove();
    const step = () => {
      const done = isStill ? 1 : Math.min(1, (performance.now() - began) / GLIDE_MILLISECONDS);
      const between = (part) => target[part] + (from[part] - target[part]) * (1 - done) ** 3;
      const { x, y, scale } = (this.shown = { x: between("x"), y: between("y"), scale: between("scale") });
      this.world.setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
      if (done < 1) this.#frame = requestAnimationFrame(step);
    };
    step();
  }

  #drag(down) {
    const from = this.position, dragging = new AbortController(), { signal } = dragging;
    addEventListener("pointermove", (event) => {
      const [dx, dy] = [event.clientX - down.clientX, event.clientY - down.clientY];
      if (Math.hypot(dx, dy) > DRAG_PIXELS) this.canvas.classList.add("dragged");
      if (this.canvas.classList.contains("dragged")) this.moveTo({ ...from, x: from.x + dx, y: from.y + dy }, false);
    }, { signal });
    for (const ending of ["pointerup", "pointercancel"]) {
      addEventListener(ending, () => {
        dragging.abort();
        setTimeout(() => this.canvas.classList.remove("dragged")); // after the click that ends a drag
      }, { signal });
    }
  }
}
