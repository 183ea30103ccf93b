// Which modules and clusters are open: the first view's choice, and a link's on top of it.

import { FILTERS, find, holdersOf } from "../estate.js";
import { ALL } from "../link.js";
import { FIRST_MEMBERS, layOut } from "./layout.js";

const LEAST_SCALE = 0.8;
const PIXELS_FOR_A_BOX = 9000;
const MOST_MATCHES_TO_OPEN = 24;
const WORTH_A_LOOK = ["plan", "drifted", "orphans", "declared", "doubt"];

/** It depends on the canvas and the estate alone, so a reload opens the same modules. */
export function firstView(estate, canvas) {
  const open = new Set();
  const mostBoxes = Math.max(12, (canvas.width * canvas.height) / PIXELS_FOR_A_BOX);
  const fits = () => {
    const { width, height } = layOut(estate, { open }, canvas.aspect);
    return Math.min(canvas.width / width, canvas.height / height) >= LEAST_SCALE;
  };
  let boxes = estate.root.children.length;
  for (let opened = [estate.root]; opened.length; ) {
    const level = opened.flatMap((module) => module.children.filter((child) => child.kind === "module"));
    opened = [];
    for (const peers of peersInOrder(level, estate)) {
      const more = peers.reduce((sum, module) => sum + module.children.length, 0);
      if (boxes + more > mostBoxes) continue;
      for (const module of peers) open.add(module.id);
      if (fits()) [opened, boxes] = [[...opened, ...peers], boxes + more];
      else for (const module of peers) open.delete(module.id);
    }
  }
  return open;
}

/** Peers are made from one definition, or hold the same types in the same numbers. */
function peersInOrder(level, estate) {
  const shapeOf = (module) => [...Map.groupBy(module.below, (node) => node.type)].map(([type, all]) => type + all.length).sort().join();
  const groups = [];
  for (const module of level) {
    const marks = [shapeOf(module), module.definition && JSON.stringify(module.definition)].filter(Boolean);
    let group = groups.find((each) => marks.some((mark) => each.marks.has(mark)));
    if (!group) groups.push((group = { marks: new Set(), modules: [], size: 0, urgent: false }));
    for (const mark of marks) group.marks.add(mark);
    group.modules.push(module);
    group.size = Math.max(group.size, module.below.length);
    group.urgent ||= module.below.some((node) => WORTH_A_LOOK.some((name) => FILTERS[name].test(node, estate)));
  }
  return groups.sort((left, right) => right.urgent - left.urgent || right.size - left.size).map((group) => group.modules);
}

/** What is open, what was at the start, and the clusters that must show every member. */
export function openIn(view, estate, first, matches) {
  const start = new Set(view.expand.includes(ALL) ? estate.modules.keys() : view.collapse.includes(ALL) ? [] : first);
  const open = new Set(start), whole = new Set(view.whole), selected = find(estate, view.sel);
  const expanded = view.expand.map((id) => estate.modules.get(id) ?? estate.clusters.get(id)).filter(Boolean);
  const sought = matches?.size <= MOST_MATCHES_TO_OPEN ? matches : [];
  for (const item of expanded) open.add(item.id);
  for (const item of [...expanded, ...sought, selected]) {
    for (const holder of item ? holdersOf(item) : []) open.add(holder.id);
  }
  for (const id of view.collapse) open.delete(id);
  for (const cluster of estate.clusters.values()) {
    if (cluster.below.slice(FIRST_MEMBERS).some((node) => node === selected || matches?.has(node))) whole.add(cluster.id);
  }
  return { open, whole, start };
}
