// Starts the page.

import { actionsOf } from "./actions.js";
import { setUpDialogs } from "./dialogs.js";
import { byId, scrollOf } from "./dom.js";
import { Canvas } from "./graph/canvas.js";
import { advanceTimes } from "./inspector/parts.js";
import { listenToKeys } from "./keys.js";
import { Page } from "./page.js";
import { listen } from "./server.js";
import { drawWarnings, showLiveness } from "./toolbar.js";

const CLOCK_MILLISECONDS = 15_000;

const page = new Page();
const actions = (page.actions = actionsOf(page));
page.canvas = new Canvas(byId("canvas"), actions, () => page.noteMove());
page.draw();
setUpDialogs(actions);
listenToKeys(actions, () => page.estate !== null);
byId("query").addEventListener("input", (event) => page.estate && actions.filter(event.target.value));
for (const list of [byId("tree"), byId("log")]) {
  list.addEventListener("scroll", () => list.hidden || actions.scrolled({ scroll: scrollOf(list) }));
}
// Not hashchange, which comes later: a move that came to rest in between would be written over the new address.
addEventListener("popstate", () => page.follow());
setInterval(advanceTimes, CLOCK_MILLISECONDS);

let resizing;
addEventListener("resize", () => {
  if (!page.estate) return;
  page.holdPosition();
  clearTimeout(resizing);
  resizing = setTimeout(() => {
    page.draw();
    page.framing.restore(false);
    page.reveal({ glide: false });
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
