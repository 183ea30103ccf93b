// Fitting a name into its box, so that it can still be told from its siblings'.

const FONTS = { name: "600 13px", detail: "400 11px" };
const WIDEST_CONTEXT = 24;
const pen = document.createElement("canvas").getContext("2d");
const widths = new Map();

export function widthOf(text, style) {
  const key = style + text;
  if (!widths.has(key)) {
    pen.font = `${FONTS[style]} ${(widths.family ??= getComputedStyle(document.body).fontFamily)}`;
    widths.set(key, pen.measureText(text).width);
  }
  return widths.get(key);
}

export function fitted(text, style, room) {
  if (widthOf(text, style) <= room) return text;
  const letters = [...text].slice(0, Math.ceil(room / 4));
  while (letters.length > 1 && widthOf(`${letters.join("")}…`, style) > room) letters.pop();
  return `${letters.join("")}…`;
}

/** Keeps the name's start, and the letters around each place where a sibling's name parts from it. */
export function fittedName(item, room) {
  const cut = fitted(item.name, "name", room);
  if (cut === item.name) return cut;
  const letters = [...item.name], forks = forksIn(letters, item.holder);
  if (forks.every((fork) => fork < [...cut].length - 1)) return cut;
  let text;
  for (let context = WIDEST_CONTEXT; context >= 0; context--) {
    const isKept = (index) => index < context || forks.some((fork) => Math.abs(fork - index) <= context);
    text = letters.map((letter, index) => (isKept(index) ? letter : index === 0 || isKept(index - 1) ? "…" : "")).join("");
    if (widthOf(text, "name") <= room) break;
  }
  return fitted(text, "name", room);
}

function forksIn(letters, module) {
  let branch = (module.names ??= treeOf([...new Set([...module.members, ...module.children])]));
  const forks = [];
  for (const [index, letter] of [...letters, ""].entries()) {
    if (branch.size > 1) forks.push(Math.min(index, letters.length - 1));
    branch = branch.get(letter);
  }
  return forks;
}

/** The names, letter by letter. The empty text ends one. */
function treeOf(items) {
  const root = new Map();
  for (const { name } of items) [...name, ""].reduce((branch, letter) => branch.get(letter) ?? branch.set(letter, new Map()).get(letter), root);
  return root;
}
