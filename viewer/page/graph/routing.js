// The edges between the boxes on the canvas, and the way that each takes.

const GUTTER = 7; // half the gap between two boxes
const TURN = 14;

/** One for each pair of boxes that hold the two ends of some dependency. */
export function exactEdges(boxOf) {
  const pairs = new Map();
  for (const [node, from] of boxOf) {
    for (const user of node.users) if (boxOf.get(user) !== from) add(pairs, from, boxOf.get(user));
  }
  return edgesOf(pairs);
}

/**
 * An edge that ran behind a box would seem to join it. So one that cannot reach its box in a straight line
 * joins the lane around it, and stands for the other edges to that lane's boxes too.
 */
export function bundled(edges) {
  const pairs = new Map();
  for (const { from, to } of edges) {
    const [left, right] = siblingsAbove(from, to);
    add(pairs, inSightOf(left, from, 1), inSightOf(right, to, -1));
  }
  const isSpokenFor = ({ from, to }) =>
    upFrom(from).some((start) => upFrom(to).some((end) => (start !== from || end !== to) && pairs.get(start)?.has(end)));
  return edgesOf(pairs).filter((edge) => !isSpokenFor(edge));
}

/** Out of the lanes around its start, along the way found for the two that are siblings, and in again. */
export function wayOf({ from, to }) {
  const [left, right] = siblingsAbove(from, to), lane = left.parent;
  const [start, end] = [{ x: from.x + from.width, y: middle(from) }, { x: to.x, y: middle(to) }];
  if (left.x + left.width >= right.x) return [start, end];
  const passes = (lane.placed.ways?.get(`${left.index},${right.index}`) ?? [])
    .map(({ x, y }) => ({ x: x + lane.x + lane.side, y: y + lane.y + lane.top }));
  const [out, into] = [clearLevel(left, from, 1), clearLevel(right, to, -1)];
  const [exit, entry] = [columnOf(left, out, into).right, columnOf(right, out, into).left];
  const leaving = start.x === exit ? [] : [{ x: Math.min(start.x + TURN, exit), y: out }, { x: exit, y: out }];
  const entering = end.x === entry ? [] : [{ x: entry, y: into }, { x: Math.max(end.x - TURN, entry), y: into }];
  return [start, ...leaving, ...passes, ...entering, end];
}

const add = (pairs, from, to) => pairs.set(from, (pairs.get(from) ?? new Set()).add(to));
const edgesOf = (pairs) => [...pairs].flatMap(([from, ends]) => [...ends].map((to) => ({ from, to })));
const upFrom = (box) => (box.line ??= box.parent ? [box, ...upFrom(box.parent)] : []);
const middle = (box) => box.y + box.height / 2;

/** A wider box above or below, between the edge's two heights, is run past, and not across. */
function columnOf(box, ...heights) {
  const isPassed = (each) => each.y < Math.max(...heights) && each.y + each.height > Math.min(...heights);
  const centre = (each) => each.x + each.width / 2;
  const width = box.parent.inner.reduce((most, each) => (centre(each) === centre(box) && isPassed(each) ? Math.max(most, each.width) : most), box.width);
  return { left: centre(box) - width / 2, right: centre(box) + width / 2 };
}

function siblingsAbove(left, right) {
  while (left.parent !== right.parent) {
    if (left.depth >= right.depth) left = left.parent;
    else right = right.parent;
  }
  return [left, right];
}

/** The box, or else the nearest lane around it, that a level line from that side of `outer` reaches. */
function inSightOf(outer, box, side) {
  return within(outer, box).find((each) => isClear(middle(each), inTheWay(outer, each, side))) ?? outer;
}

/** The nearest height to the box's own at which a line can run between it and that side of `outer`. */
function clearLevel(outer, box, side) {
  const others = inTheWay(outer, box, side), own = middle(box);
  const levels = [own, ...others.flatMap(({ y, height }) => [y - GUTTER, y + height + GUTTER])];
  return levels.sort((left, right) => Math.abs(left - own) - Math.abs(right - own)).find((y) => isClear(y, others)) ?? own;
}

const within = (outer, box) => upFrom(box).slice(0, upFrom(box).indexOf(outer));
const isClear = (y, boxes) => !boxes.some((box) => box.y - GUTTER < y && y < box.y + box.height + GUTTER);

function inTheWay(outer, box, side) {
  const isBeside = (other, step) => (side > 0 ? other.x + other.width > step.x + step.width : other.x < step.x);
  return within(outer, box).flatMap((step) => step.parent.inner.filter((other) => isBeside(other, step)));
}
