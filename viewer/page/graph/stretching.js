// Making room for boxes that have grown. What was left of a box, or above it, stays so.

/** `placed` is for the sizes in `before`. A box that has shrunk leaves its room empty. */
export function stretched(placed, before, after) {
  if (after.every((size, index) => size.width <= before[index].width && size.height <= before[index].height)) return placed;
  const [right, down] = [["x", "width"], ["y", "height"]].map(([axis, length]) =>
    shifts(placed.corners.map((corner, index) => ({
      start: corner[axis],
      end: corner[axis] + before[index][length],
      growth: Math.max(0, after[index][length] - before[index][length]),
    }))));
  const moved = ({ x, y }) => ({ x: x + right(x), y: y + down(y) });
  return {
    corners: placed.corners.map(moved),
    ways: new Map([...placed.ways].map(([link, points]) => [link, points.map(moved)])),
    width: placed.width + right(Infinity),
    height: placed.height + down(Infinity),
  };
}

/** How far each place on one axis moves: as far as the end of any box that lies wholly before it. */
function shifts(spans) {
  const steps = [];
  const shiftAt = (place) => steps.findLast((step) => step.end <= place)?.shift ?? 0;
  for (const { start, end, growth } of spans.filter((span) => span.growth).sort((left, right) => left.end - right.end)) {
    steps.push({ end, shift: Math.max(shiftAt(start) + growth, shiftAt(end)) });
  }
  return shiftAt;
}
