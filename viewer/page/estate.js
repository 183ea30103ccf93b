// The server's graph as a tree of modules, clusters and nodes.

import { changes, isOrphan, isTransient, marksOf } from "./words.js";

const CLUSTER_FROM = 8;

export const FILTERS = {
  plan: { label: "Changes", tone: "update", test: changes },
  drifted: { label: "Drifted", tone: "drift", test: (node) => Boolean(node.mark) },
  orphans: { label: "Orphans", tone: "orphan", test: isOrphan },
  declared: { label: "Not created", tone: "absent", test: (node) => node.presence === "spec" && !isTransient(node) },
  doubt: { label: "In doubt", tone: "doubt", test: (node) => Boolean(node.in_doubt) },
  sensitive: { label: "Sensitive", tone: "lock", test: (node) => Boolean(node.sensitive) },
};

const naturally = new Intl.Collator("en", { numeric: true }).compare;
const byName = (left, right) => naturally(left.name, right.name);

export function estateOf(graph) {
  const root = { kind: "module", id: "", name: graph.project, holder: null, children: [], below: [], depth: 0 };
  const estate = { ...graph, root, nodes: new Map(), modules: new Map(), clusters: new Map() };
  for (const module of graph.modules) {
    const holder = estate.modules.get(module.parent) ?? root;
    const made = { ...module, kind: "module", id: module.path, holder, children: [], below: [], depth: holder.depth + 1 };
    estate.modules.set(module.path, made);
    holder.children.push(made);
  }
  for (const sent of graph.nodes) {
    const holder = estate.modules.get(sent.module) ?? root;
    const node = { ...sent, sent, kind: "node", id: sent.address, holder, needs: [], users: [], marks: marksOf(sent, graph) };
    node.below = [node];
    estate.nodes.set(node.address, node);
    holder.children.push(node);
  }
  for (const { from, to } of graph.edges) {
    estate.nodes.get(from).users.push(estate.nodes.get(to));
    estate.nodes.get(to).needs.push(estate.nodes.get(from));
  }
  arrange(root, estate.clusters);
  return estate;
}

/** Sorts, so that a module looks the same at every revision, and gathers the clusters. */
function arrange(module, clusters) {
  const nodes = module.children.sort(byName).filter((child) => child.kind === "node");
  module.members = module.children;
  for (const [id, below] of Map.groupBy(nodes, (node) => `c:${module.id}|${node.mode}|${node.type}`)) {
    if (below.length < CLUSTER_FROM) continue;
    const cluster = { kind: "cluster", id, name: below[0].type, holder: module, below };
    for (const node of below) node.cluster = cluster;
    clusters.set(id, cluster);
    module.children = [...module.children.filter((child) => child.cluster !== cluster), cluster];
  }
  for (const child of module.children) if (child.kind === "module") arrange(child, clusters);
  module.below = module.children.flatMap((child) => child.below);
}

export const find = (estate, id) => estate.nodes.get(id) ?? estate.modules.get(id);

/** The cluster and the modules that hold it, nearest first. */
export function holdersOf(item) {
  const holders = item.cluster ? [item.cluster] : [];
  for (let module = item.holder; module?.holder; module = module.holder) holders.push(module);
  return holders;
}

/** The nodes that the text and the chips leave, or null where nothing is filtered. */
export function matching(estate, { q, filter }) {
  const text = q.trim().toLowerCase();
  const tests = filter.filter((name) => Object.hasOwn(FILTERS, name)).map((name) => FILTERS[name].test);
  if (!text && !tests.length) return null;
  const hasText = (node) => node.address.toLowerCase().includes(text) || node.type.toLowerCase().includes(text);
  return new Set(estate.root.below.filter((node) => hasText(node) && (!tests.length || tests.some((test) => test(node, estate)))));
}
