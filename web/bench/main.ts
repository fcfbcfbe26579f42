// Times the start of the package's worker, and the dashboard, on a project with 400 missions.

import { buildDemo } from "../dashboard/demo/build.js";
import { STORIES, type Story } from "../dashboard/demo/missions.js";
import { dataOf } from "../dashboard/demo/tell.js";
import { launch, newPage, openLive, serveStatic } from "../test/support/browser.js";
import { cli, folderWith, repositoryWith, startServer } from "../test/support/native.js";
import { openMemory, openProject } from "../test/support/package.js";

const MISSIONS = 400;

async function report(name: string, rounds: number, sample: (round: number) => Promise<number>) {
  const times: number[] = [];
  for (let round = 0; round < rounds; round++) times.push(await sample(round));
  times.sort((a, b) => a - b);
  const [median, slowest] = [times[rounds >> 1], times.at(-1)].map((time) => time?.toFixed(2));
  console.log(`| ${name} | ${rounds} | ${median} | ${slowest} |`);
}

// Every mission is the demo's largest: nine packages, with their moves, decisions and an analysis.
const stories = Array.from({ length: MISSIONS }, (_, at) => ({ ...(STORIES.at(-1) as Story), name: `lending-n${at}` }));
const inMemory = await buildDemo(openMemory, stories);
const folder = repositoryWith(inMemory.files());
const names = (await dataOf(inMemory, "list-missions", {})).missions.map(({ mission }) => mission);
await inMemory.close();
const mission = names[0] ?? "";

console.log(`| On ${names.length} missions | Runs | Median, ms | Slowest, ms |\n|---|---|---|---|`);
await report("npm: start a worker", 10, async () => {
  const start = performance.now();
  await (await openProject(folder)).close();
  return performance.now() - start;
});

/** For the page: a promise of the time just after the first frame in which the condition holds. */
const painted = (condition: string) => `new Promise((resolve) => {
  const look = () => (${condition}) ? setTimeout(() => resolve(Date.now())) : requestAnimationFrame(look);
  requestAnimationFrame(look);
})`;
const ALL_LISTED = painted(`document.querySelectorAll(".missions li").length === ${MISSIONS}`);

const [browser, site, server] = await Promise.all([
  launch(),
  serveStatic(),
  startServer(folder, "dashboard", "--no-open"),
]);
try {
  await report("Dashboard: from navigation to the painted list", 10, async () => {
    const { page } = await newPage(browser);
    await openLive(page, server.url);
    const time = await page.evaluate<number>(`${ALL_LISTED}.then((now) => now - performance.timeOrigin)`);
    await page.close();
    return time;
  });

  const { page } = await newPage(browser);
  await openLive(page, server.url);
  await page.evaluate(ALL_LISTED);
  const change = async (mission: string, to: string, selector: string) => {
    await page.evaluate(`shown = ${painted(`document.querySelector(${JSON.stringify(selector)})`)}; 0`);
    const start = Date.now();
    await dataOf(cli(folder), "transition", { mission, wp: "WP05", to, actor: "bench" });
    return (await page.evaluate<number>("shown")) - start;
  };
  await report("Dashboard: from starting the CLI to the painted row", 20, (round) => {
    const changed = names[round + 1] ?? "";
    return change(changed, "blocked", `a[href$="${changed}"] [data-tone=blocked]`);
  });
  await page.getByRole("link", { name: mission }).click();
  await page.locator(".board").waitFor();
  await report("Dashboard: from starting the CLI to the painted board", 20, (round) => {
    const to = round % 2 ? "in_progress" : "blocked";
    return change(mission, to, `.column[data-tone=${to}] [data-package=WP05]`);
  });

  const picked = folderWith(inMemory.files());
  await report("Static page: from a picked folder to the painted list", 3, async () => {
    const { page } = await newPage(browser);
    await page.goto(site.url);
    await page.evaluate(`addEventListener("change", () => { began = Date.now(); shown = ${ALL_LISTED} }, true)`);
    await page.locator("input[type=file]").setInputFiles(picked);
    const time = await page.evaluate<number>("shown.then((now) => now - began)");
    await page.close();
    return time;
  });
} finally {
  await Promise.all([browser.close(), site.stop(), server.stop()]);
}
