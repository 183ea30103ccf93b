// From the estate and what is open, to boxes and edges with their places.

import { packed, place } from "./placing.js";
import { stretched } from "./stretching.js";

export const NODE = { width: 176, height: 44 };
export const CARD = { width: 176, cell: 9, step: 12, perRow: 13, mostRows: 6, top: 54 };
export const LANE = { padding: 14, title: 36 };
export const FIRST_MEMBERS = 200;
const CLUSTER_CONTROLS = { width: 232, height: 34 };

/** A large module gets smaller cells, so that each of its resources still has one. */
export function cellGrid(count) {
  const span = CARD.perRow * CARD.step;
  let perRow = CARD.perRow;
  while (Math.ceil(count / perRow) * (span / perRow) > CARD.mostRows * CARD.step) perRow += 7;
  return { perRow, step: span / perRow, height: Math.ceil((Math.ceil(count / perRow) * span) / perRow) };
}

/**
 * `open` holds the ids of open modules and clusters, and `whole` those of clusters that show every member.
 * Boxes are arranged as they are when just `start` is open, and only make room for what has opened since.
 */
export function layOut(estate, { open, whole = new Set(), start = open }, aspect) {
  const atStart = new Map();
  const sizeAtStart = (item) => atStart.get(item) ?? atStart.set(item, measured(item, start)).get(item);
  const measured = (item, opened) => {
    if (item.kind === "node") return { item, shape: "node", ...NODE };
    if (item.holder && !opened.has(item.id)) {
      return { item, shape: "card", width: CARD.width, height: CARD.top + cellGrid(item.below.length).height + 9 };
    }
    const isCluster = item.kind === "cluster";
    const shown = isCluster ? item.below.slice(0, whole.has(item.id) ? undefined : FIRST_MEMBERS) : item.children;
    const inner = shown.map(opened === start ? sizeAtStart : (each) => measured(each, opened));
    const sizes = (isCluster ? inner : shown.map(sizeAtStart)).map(({ width, height }) => ({ width, height }));
    const placed = isCluster ? packed(sizes, aspect, 8) : stretched(place(sizes, linksWithin(item), aspect), sizes, inner);
    const [side, top] = item.holder ? [LANE.padding, LANE.title] : [0, 0];
    const width = Math.max(placed.width, isCluster ? CLUSTER_CONTROLS.width : CARD.width) + 2 * side;
    const height = placed.height + top + side + (isCluster ? CLUSTER_CONTROLS.height : 0);
    return { item, shape: "lane", inner, placed, side, top, width, height };
  };
  const { width, height, ...root } = measured(estate.root, open);
  return { root, width, height };
}

/** The edges between a module's children, each of which stands for all that is below it. */
function linksWithin(module) {
  if (module.links) return module.links;
  const childOf = new Map(module.children.flatMap((child, index) => child.below.map((node) => [node, index])));
  const links = new Map();
  for (const [node, from] of childOf) {
    for (const user of node.users) {
      const to = childOf.get(user);
      if (to !== undefined && to !== from) links.set(`${from},${to}`, [from, to]);
    }
  }
  return (module.links = [...links.values()]);
}

/** Every box with its place on the canvas, lanes before what they hold; and the box that shows each node. */
export function positioned(layout) {
  const boxes = [], boxOf = new Map();
  const visit = (box, x, y, parent, index) => {
    Object.assign(box, { x, y, parent, index, depth: parent ? parent.depth + 1 : 0 });
    if (parent) boxes.push(box);
    if (parent && (!box.inner || box.item.kind === "cluster")) for (const node of box.item.below) boxOf.set(node, box);
    box.inner?.forEach((each, at) => visit(each, x + box.side + box.placed.corners[at].x, y + box.top + box.placed.corners[at].y, box, at));
  };
  visit(layout.root, 0, 0, null, 0);
  return { boxes, boxOf, width: layout.width, height: layout.height };
}
