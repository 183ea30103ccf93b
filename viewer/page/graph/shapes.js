// The SVG of each kind of box, and of an edge.

import { classes, icon, svg } from "../dom.js";
import { counted, signOf, tally } from "../words.js";
import { fitted, fittedName, widthOf } from "./labels.js";
import { CARD, LANE, cellGrid } from "./layout.js";
import { wayOf } from "./routing.js";

const nameLabel = (item, x, y, room) => svg("text", { class: "name", x, y }, fittedName(item, room));

const summary = (marks) => marks.map(({ count, word }) => `${count} ${word}`).join(", ");

const contents = (item) => (item.kind === "cluster" ? `cluster of ${item.below.length}` : item.children.slice(0, 8).map((child) => child.name).join(", "));

export function drawBox(box) {
  const { item, shape, x, y, width, height } = box;
  const isNode = shape === "node";
  const marks = isNode ? item.marks : tally(item.below);
  const about = isNode ? [item.type, ...marks.map((mark) => mark.word)] : [counted(item.below.length, "resource"), summary(marks)];
  const description = [item.kind === "cluster" ? `${item.name} cluster` : item.id, ...about].filter(Boolean).join(", ");
  return svg(
    "g",
    {
      class: classes("box", shape, item.kind === "cluster" && "cluster", box.depth === 1 && "outermost", isNode && marks[0] && `marked tone-${marks[0].tone}`,
        isNode && item.presence !== "both" && "one-sided"),
      transform: `translate(${x} ${y})`,
      "data-key": item.id,
      role: "button",
      tabindex: -1,
      "aria-label": description,
      "aria-expanded": isNode ? null : String(shape === "lane"),
    },
    svg("title", {}, description),
    shape === "card" && svg("rect", { class: "behind", x: 5, y: 5, width: width - 10, height, rx: 9 }),
    svg("rect", { class: "frame", width, height, rx: shape === "lane" ? 13 : isNode ? 8 : 10 }),
    { node: nodeFace, card: cardFace, lane: laneFace }[shape](box, marks),
  );
}

function nodeFace({ item, width }, marks) {
  const badges = marks.filter((mark) => mark.tone === "lock" || signOf(mark.tone)).slice(0, 2);
  const type = item.mode === "managed" ? item.type : `${item.mode} ${item.type}`;
  return [
    nameLabel(item, 12, 19, width - 22 - badges.length * 20),
    svg("text", { class: "detail", x: 12, y: 34 }, fitted(type, "detail", width - 22)),
    badges.map(({ tone }, index) =>
      svg("g", { class: `badge tone-${tone}`, transform: `translate(${width - 15 - index * 20} 14)` },
        svg("circle", { r: 8 }),
        tone === "lock" ? icon("lock", { x: -5.5, y: -6, width: 11, height: 11 }) : svg("text", { y: 4 }, signOf(tone)))),
  ];
}

function cardFace({ item, width }, marks) {
  const count = String(item.below.length);
  const said = marks.flatMap(({ count, word, tone }, index) => [index > 0 && " · ", svg("tspan", { class: `toned tone-${tone}` }, `${count} ${word}`)]);
  const brief = marks.map(({ count, tone }) => svg("tspan", { class: `toned tone-${tone}` }, `${signOf(tone) || "●"}${count}\u2002`));
  return [
    nameLabel(item, 12, 23, width - 36 - widthOf(count, "name")),
    svg("text", { class: "count", x: width - 12, y: 23 }, count),
    svg("text", { class: "detail", x: 12, y: 41 },
      !marks.length ? fitted(contents(item), "detail", width - 24) : widthOf(summary(marks), "detail") < width - 32 ? said : brief),
    svg("g", { class: "grid" }, drawCells(item, null)),
  ];
}

/** A square for each resource. Those that look alike are one path, since a page may hold thousands. */
export function drawCells({ below }, matches) {
  const { perRow, step } = cellGrid(below.length), rounded = (length) => Math.round(length * 100) / 100;
  const size = step * (CARD.cell / CARD.step), [side, corner] = [rounded(size * 0.55), rounded(size * 0.45)];
  const look = (index) => classes("cell", below[index].marks[0] && `marked tone-${below[index].marks[0].tone}`, matches && !matches.has(below[index]) && "dimmed");
  const square = (index) =>
    `M${rounded(12 + corner / 2 + (index % perRow) * step)} ${rounded(CARD.top + corner / 2 + Math.floor(index / perRow) * step)}h${side}v${side}h-${side}z`;
  return [...Map.groupBy(below.keys(), look)].map(([name, indexes]) => svg("path", { class: name, "stroke-width": corner, d: indexes.map(square).join("") }));
}

function laneFace({ item, inner, width, height }) {
  const count = String(item.below.length), room = width - 70 - widthOf(count, "name");
  const name = fittedName(item, room), hidden = item.below.length - inner.length;
  const control = (action, text, x) => svg("g", { class: "control", role: "button", tabindex: 0, "data-action": action, transform: `translate(${x} ${height - 38})` },
    svg("rect", { width: 112, height: 26, rx: 7 }), svg("text", { x: 56, y: 17 }, text));
  return [
    svg("text", { class: "name", x: LANE.padding, y: 23 }, name, svg("tspan", { class: "detail", dx: 8 }, count)),
    item.kind === "cluster"
      ? [control("close", "Close cluster", LANE.padding), hidden > 0 && control("rest", `Show ${hidden} more`, LANE.padding + 120)]
      : svg("g", { class: "control fold", "data-action": "close", transform: `translate(${width - 32} 8)` },
        svg("title", {}, "Close this module"), svg("rect", { width: 22, height: 22, rx: 6 }), icon("minus", { x: 5, y: 5, width: 12, height: 12 })),
  ];
}

export function drawEdge({ from, to }, kind) {
  const points = wayOf({ from, to });
  const [start, end] = [points[0], points.at(-1)];
  const curves = points.slice(1).map((point, index) => {
    const last = points[index], pull = point.x < last.x - 1 ? 60 : (point.x - last.x) / 2;
    return `C${last.x + pull} ${last.y} ${point.x - pull} ${point.y} ${point.x} ${point.y}`;
  });
  const head = `M${end.x - 5} ${end.y - 3.5}l4.5 3.5-4.5 3.5`;
  return svg("path", {
    class: kind,
    d: `M${start.x} ${start.y}${curves.join("")}${head}`,
    "data-from": from.item.id,
    "data-to": to.item.id,
  });
}
