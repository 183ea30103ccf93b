// Panning and zooming the canvas.

export const READABLE = 0.75; // the least scale at which a box's name can be read
const MARGIN = { side: 24, top: 32, bottom: 60 };
const LEAST = 0.04, MOST = 3, MOST_WHEN_FITTING = 1.15;
const GLIDE_MILLISECONDS = 260;
const DRAG_PIXELS = 4;

export class Camera {
  position = { x: 0, y: 0, scale: 1 };
  extent = { width: 1, height: 1 }; // of the drawing
  glides = true;
  #frame = 0;

  constructor(canvas, world, onZoom) {
    Object.assign(this, { canvas, world, onZoom });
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

  fit(box, glide = true, scale = Math.min(MOST_WHEN_FITTING, this.room.width / box.width, this.room.height / box.height)) {
    const { width, height } = this.room;
    scale = Math.min(MOST, Math.max(LEAST, scale));
    // The box goes as near the middle as it can without leaving room empty that the drawing could fill.
    const offset = (room, start, length, extent) => {
      const spare = room - extent * scale;
      return spare >= 0 ? spare / 2 : Math.min(0, Math.max(spare, room / 2 - (start + length / 2) * scale));
    };
    const x = MARGIN.side + offset(width, box.x ?? 0, box.width, this.extent.width);
    this.moveTo({ x, y: MARGIN.top + offset(height, box.y ?? 0, box.height, this.extent.height), scale }, glide);
  }

  /** Moves only if the box is out of sight, or too small to read. */
  reveal(box, leastScale = 0) {
    const { x, y, scale } = this.position, { width, height } = this.room;
    const [left, top] = [x + box.x * scale, y + box.y * scale];
    const isInSight = left >= 0 && top >= 0 && left + box.width * scale <= width + 2 * MARGIN.side && top + box.height * scale <= height + 2 * MARGIN.top;
    if (!isInSight || scale < leastScale) this.fit(box, true, Math.min(Math.max(scale, leastScale), width / box.width, height / box.height));
  }

  zoomBy(factor, about = { x: this.canvas.clientWidth / 2, y: this.canvas.clientHeight / 2 }, glide = true) {
    const from = this.position, scale = Math.min(MOST, Math.max(LEAST, from.scale * factor)), ratio = scale / from.scale;
    this.moveTo({ x: about.x - (about.x - from.x) * ratio, y: about.y - (about.y - from.y) * ratio, scale }, glide);
    this.onZoom(scale);
  }

  moveTo(target, glide = true) {
    cancelAnimationFrame(this.#frame);
    const from = this.shown ?? target, began = performance.now();
    const isStill = !glide || !this.glides || matchMedia("(prefers-reduced-motion: reduce)").matches;
    this.position = target;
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
