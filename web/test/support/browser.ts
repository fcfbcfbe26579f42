import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { basename, delimiter, extname, join } from "node:path";
import { type Browser, chromium, type Page } from "playwright-core";

const TYPES: Record<string, string> = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css" };

export function launch(): Promise<Browser> {
  const onPath = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "chromium"));
  const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
  if (!executablePath) throw new Error("Install chromium, or name a build of it in the variable CHROMIUM.");
  return chromium.launch({ executablePath });
}

/** A page, with every uncaught error and every breach of its content policy. */
export async function newPage(browser: Browser): Promise<{ page: Page; errors: string[] }> {
  const page = await browser.newPage({ viewport: { width: 1360, height: 800 }, locale: "en-GB" });
  const errors: string[] = [];
  page.setDefaultTimeout(20_000);
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("console", (message) => /Content Security Policy/.test(message.text()) && errors.push(message.text()));
  return { page, errors };
}

/** With PURRSER_FRESH_PAGE set, the last build stands in for the page that the binary embeds. */
export async function openLive(page: Page, url: URL) {
  if (process.env.PURRSER_FRESH_PAGE) {
    await page.route(`${url.origin}/`, (route) => route.fulfill({ path: "dashboard/index.html" }));
    await page.route("**/app.*", (route) => route.fulfill({ path: `dist/${basename(route.request().url())}` }));
  }
  await page.goto(url.href);
}

/** Serves a flat folder, below the root, as a plain static host might. */
export async function serveStatic(folder = "dist") {
  const server = createServer((request, response) => {
    const path = join(folder, request.url?.endsWith("/") ? "index.html" : basename(request.url ?? ""));
    if (!existsSync(path)) return void response.writeHead(404).end();
    response.writeHead(200, { "content-type": TYPES[extname(path)] ?? "application/octet-stream" });
    response.end(readFileSync(path));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/purrser/`, stop: () => server.close() };
}
