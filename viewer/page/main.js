// Starts the page.

import { actionsOf } from "./actions.js";
import { setUpDialogs } from "./dialogs.js";
import { byId } from "./dom.js";
import { Canvas } from "./graph/canvas.js";
import { listenToKeys } from "./keys.js";
import { readLink } from "./link.js";
import { Page } from "./page.js";
import { listen } from "./server.js";
import { drawWarnings, showLiveness } from "./toolbar.js";

const page = new Page();
const actions = (page.actions = actionsOf(page));
page.canvas = new Canvas(byId("canvas"), actions);
page.draw();
setUpDialogs(actions);
listenToKeys(actions, () => page.estate !== null);
byId("query").addEventListener("input", (event) => actions.filter(event.target.value));

addEventListener("hashchange", () => {
  const { zoom } = page.view;
  page.trail = [];
  if (page.set(readLink()) || zoom !== page.view.zoom) page.frame();
});

let resizing;
addEventListener("resize", () => {
  clearTimeout(resizing);
  resizing = setTimeout(() => {
    page.draw();
    page.frame(false);
  }, 120);
});

await page.load();

listen({
  onHello(versions) {
    showLiveness("live");
    if (page.trouble || JSON.stringify(versions) !== JSON.stringify(page.estate?.versions)) page.load({ isNews: true });
  },
  onChange: () => page.load({ isNews: true }),
  onLost(wasRefused) {
    showLiveness(wasRefused ? "signed out" : "offline");
    page.trouble = wasRefused
      ? { title: "The server needs its token", what: "Open the link that `deed serve` printed." }
      : { title: "The server is not answering", what: "This is the last picture. The page reads the project again when the server returns." };
    drawWarnings(page.estate, page.trouble);
  },
});
