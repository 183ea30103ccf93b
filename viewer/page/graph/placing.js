// Placing the boxes of one lane side by side: each group that edges join flows left to right, and the groups are packed.

import dagre from "../vendor/dagre.esm.js";

const GAP = 14;
const FLOW_GAP = 48;
const SMALL = 140;
// Beyond these, a layered drawing is slow to make and too long to read, and a grid serves better.
const MOST_BOXES = 40;
const MOST_LINKS = 120;
const MOST_IN_A_COLUMN = 10;

const remembered = new Map();

/** `links` are pairs of indexes. Gives each box's corner, the way of each link that has one, and the size of it all. */
export function place(sizes, links, aspect) {
  const key = `${sizes.map(({ width, height }) => [width, height])}/${links}/${aspect}`;
  if (remembered.size > 2000) remembered.clear();
  if (!remembered.has(key)) remembered.set(key, placeAfresh(sizes, links, aspect));
  return remembered.get(key);
}

function placeAfresh(sizes, links, aspect) {
  const groups = joinedGroups(sizes.length, links).map((group) => layered(group, sizes) ?? gridded(group, sizes, aspect));
  groups.sort((left, right) => right.members.length - left.members.length || right.height - left.height);
  // A few small boxes stand in one column, where the edges from outside reach each of them.
  const isColumn = groups.length <= 3 && groups.every((group) => group.height <= SMALL);
  const packing = isColumn ? rows(groups, 0, GAP) : packed(groups, aspect);
  const corners = [], ways = new Map();
  groups.forEach((group, number) => {
    const moved = ({ x, y }) => ({ x: x + packing.corners[number].x, y: y + packing.corners[number].y });
    group.members.forEach((member, index) => (corners[member] = moved(group.corners[index])));
    for (const [link, points] of group.ways ?? []) ways.set(link, points.map(moved));
  });
  return { corners, ways, width: packing.width, height: packing.height };
}

function joinedGroups(count, links) {
  const leader = Array.from({ length: count }, (_, index) => index);
  const leaderOf = (index) => {
    while (leader[index] !== index) index = leader[index] = leader[leader[index]];
    return index;
  };
  for (const [from, to] of links) leader[leaderOf(to)] = leaderOf(from);
  const linksOf = Map.groupBy(links, ([from]) => leaderOf(from));
  return [...Map.groupBy(leader.keys(), leaderOf)].map(([first, members]) => ({ members, links: linksOf.get(first) ?? [] }));
}

function layered({ members, links }, sizes) {
  if (members.length === 1) return { members, corners: [{ x: 0, y: 0 }], ...sizes[members[0]] };
  if (members.length > MOST_BOXES || links.length > MOST_LINKS) return null;
  const graph = new dagre.graphlib.Graph();
  graph.setGraph({ rankdir: "LR", nodesep: GAP, edgesep: 6, ranksep: FLOW_GAP });
  for (const member of members) graph.setNode(`${member}`, { ...sizes[member] });
  for (const [from, to] of links) graph.setEdge(`${from}`, `${to}`, {});
  dagre.layout(graph);
  const boxes = members.map((member) => graph.node(`${member}`));
  const columns = [...Map.groupBy(boxes, (box) => box.x).values()];
  if (columns.length > MOST_IN_A_COLUMN || columns.some((column) => column.length > MOST_IN_A_COLUMN)) return null;
  // Every other point is where the link passes a column, clear of its boxes.
  const passes = (link) => graph.edge(`${link[0]}`, `${link[1]}`).points.slice(1, -1).filter((_, index) => index % 2);
  const widthAt = (x) => Math.max(0, ...boxes.filter((box) => box.x === x).map((box) => box.width));
  const ways = links.map((link) => [`${link}`, passes(link).flatMap(({ x, y }) => [-1, 1].map((side) => ({ x: x + (side * widthAt(x)) / 2, y })))]);
  const corners = boxes.map((box) => ({ x: box.x - box.width / 2, y: box.y - box.height / 2 }));
  return { members, corners, ways, width: graph.graph().width, height: graph.graph().height };
}

/** Those that nothing waits for come last, so that the grid still reads in the order of the flow. */
function gridded({ members, links }, sizes, aspect) {
  const givers = new Set(links.map(([from]) => from)), takers = new Set(links.map(([, to]) => to));
  const stage = (member) => takers.has(member) - givers.has(member);
  const ordered = members.toSorted((left, right) => stage(left) - stage(right));
  return { members: ordered, ...packed(ordered.map((member) => sizes[member]), aspect) };
}

/** In rows, at whichever width lets the whole be shown largest in a frame of that aspect. */
export function packed(sizes, aspect, gap = GAP) {
  const widest = sizes.reduce((most, { width }) => Math.max(most, width), 0);
  const area = sizes.reduce((sum, { width, height }) => sum + (width + gap) * (height + gap), 0);
  const tries = [0.7, 0.85, 1, 1.15, 1.35, 1.6, 2].map((factor) => rows(sizes, Math.max(widest, Math.sqrt(area * aspect) * factor), gap));
  const span = ({ width, height }) => Math.max(width, height * aspect);
  return tries.reduce((best, each) => (span(each) < span(best) ? each : best));
}

function rows(sizes, limit, gap) {
  const corners = [];
  let x = 0, y = 0, width = 0, height = 0;
  for (const size of sizes) {
    if (x && x + size.width > limit) [x, y] = [0, height + gap];
    corners.push({ x, y });
    width = Math.max(width, x + size.width);
    height = Math.max(height, y + size.height);
    x += size.width + gap;
  }
  return { corners, width, height };
}
