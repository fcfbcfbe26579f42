// Photographs every view, in light and dark, into screenshots/.

import { appendFileSync } from "node:fs";
import { launch, newPage, openLive, serveStatic } from "../test/support/browser.js";
import { DEMO, HOLDS, SEARCH } from "../test/support/demo.js";
import { repositoryWith, startServer } from "../test/support/native.js";

const folder = repositoryWith(DEMO);
appendFileSync(`${folder}/kitty-specs/${SEARCH}/status.events.jsonl`, '{"actor": "cut sho');

const [browser, site, server] = await Promise.all([
  launch(),
  serveStatic(),
  startServer(folder, "dashboard", "--no-open"),
]);
const { page } = await newPage(browser);

async function photograph(name: string) {
  await page.waitForTimeout(500);
  for (const colorScheme of ["light", "dark"] as const) {
    await page.emulateMedia({ colorScheme });
    await page.screenshot({ path: `screenshots/${name}-${colorScheme}.png` });
  }
}

async function visit(name: string, route: string) {
  await page.goto(`${server.url.origin}/#/${route}`);
  await photograph(name);
}

try {
  await page.goto(site.url);
  await photograph("welcome");
  await openLive(page, server.url);
  await photograph("missions");
  await visit("tasks", "tasks");
  await visit("damaged", `missions/${SEARCH}`);
  for (const tab of ["graph", "decisions", "analysis", "spec", "plan", "history", "board"]) {
    await visit(tab, `missions/${HOLDS}/${tab}`);
  }
  await page.locator("[data-package=WP07]").click();
  await photograph("package");
} finally {
  await Promise.all([browser.close(), site.stop(), server.stop()]);
}
