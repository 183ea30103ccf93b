// The keys that work everywhere.

import { TABS } from "./inspector/inspector.js";

export const SHORTCUTS = [
  { shown: ["/", "Ctrl K"], what: "Search", run: { "/": (actions) => actions.search() } },
  { shown: ["←", "↑", "↓", "→"], what: "Move between boxes, rows, tabs or revisions" },
  { shown: ["Enter"], what: "Select a resource, or open a card" },
  { shown: ["Backspace"], what: "Close the module around the focus" },
  { shown: ["Esc"], what: "Zoom out, or clear the selection", run: { Escape: (actions) => actions.escape() } },
  { shown: ["g"], what: "Put the focus on the graph or the tree", run: { g: (actions) => actions.focusStage() } },
  { shown: ["0"], what: "Reset the view", run: { 0: (actions) => actions.reset() } },
  { shown: ["f"], what: "Fit to the window", run: { f: (actions) => actions.fit() } },
  { shown: ["+", "−"], what: "Larger, smaller", run: { "+": (actions) => actions.larger(), "=": (actions) => actions.larger(), "-": (actions) => actions.smaller() } },
  { shown: ["1", "…", "5"], what: "The inspector's tabs", run: Object.fromEntries(Object.keys(TABS).map((tab, index) => [index + 1, (actions) => actions.tab(tab)])) },
  { shown: ["[", "]"], what: "Earlier, later revision", run: { "[": (actions) => actions.step(-1), "]": (actions) => actions.step(1) } },
  { shown: ["c"], what: "Compare two revisions", run: { c: (actions) => actions.compare() } },
  { shown: ["n"], what: "Back to now", run: { n: (actions) => actions.travel(null) } },
  { shown: ["v"], what: "Graph or tree", run: { v: (actions) => actions.switchView() } },
  { shown: ["l"], what: "The log", run: { l: (actions) => actions.show("log") } },
  { shown: ["t"], what: "Light or dark", run: { t: (actions) => actions.switchTheme() } },
  { shown: ["?"], what: "This list", run: { "?": (actions) => actions.help() } },
];

export function listenToKeys(actions, isReady) {
  const bound = Object.assign({}, ...SHORTCUTS.map((shortcut) => shortcut.run));
  addEventListener("keydown", (event) => {
    const isCommand = event.metaKey || (event.ctrlKey && !event.altKey); // AltGr is Ctrl and Alt
    const isTyping = event.target.matches("input:not([type=range]), select") || document.querySelector("dialog[open]");
    const run = isCommand ? event.key === "k" && bound["/"] : !isTyping && bound[event.key];
    if (!run || event.defaultPrevented || !isReady()) return;
    event.preventDefault();
    run(actions);
  });
}
