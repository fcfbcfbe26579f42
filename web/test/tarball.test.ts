import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { test } from "node:test";
import { launch, newPage, serveStatic } from "./support/browser.js";
import { DEMO, HOLDS } from "./support/demo.js";
import { folderWith } from "./support/native.js";

const run = (folder: string, program: string, ...args: string[]) =>
  execFileSync(program, args, { cwd: folder, encoding: "utf8" });

const user = folderWith();
const packed = folderWith();
run(".", "npm", "pack", "--ignore-scripts", "--silent", "--pack-destination", packed);
run(user, "npm", "install", "--offline", "--no-audit", "--prefix", user, `${packed}/${readdirSync(packed)[0]}`);

const manual = readFileSync("../docs/npm.md", "utf8");
const [onDisk = "", inMemory = "", checkpoints = ""] = [...manual.matchAll(/```js\n(.*?)```/gs)].map(
  ([, code]) => code,
);

test("the tarball installs alone in an empty folder", () => {
  assert.deepEqual(readdirSync(`${user}/node_modules`), [".package-lock.json", "purrser"]);
});

test("the manual's first example reads a project on disk", () => {
  writeFileSync(`${user}/disk.mjs`, onDisk);
  assert.match(run(folderWith(DEMO), "node", `${user}/disk.mjs`), new RegExp(`${HOLDS} implement`));
});

test("the manual's second example runs in Node", () => {
  writeFileSync(`${user}/memory.mjs`, inMemory);
  assert.equal(run(user, "node", "memory.mjs"), "plan\n");
});

test("the manual's second example runs in Chromium, with no bundler", async (t) => {
  const site = `${user}/node_modules/purrser/dist`;
  const map = JSON.stringify({ imports: { purrser: "./browser.js" } });
  writeFileSync(
    `${site}/example.html`,
    `<script type="importmap">${map}</script><script type="module">${inMemory}</script>`,
  );
  const [browser, server] = await Promise.all([launch(), serveStatic(site)]);
  t.after(() => Promise.all([browser.close(), server.stop()]));
  const { page } = await newPage(browser);
  const logged = page.waitForEvent("console", (message) => message.type() === "log");
  await page.goto(`${server.url}example.html`);
  assert.equal((await logged).text(), "plan");
});

test("the manual's third example restores a checkpoint", () => {
  writeFileSync(`${user}/checkpoints.mjs`, checkpoints);
  assert.equal(run(user, "node", "checkpoints.mjs"), "first\n");
});

test("the types accept a right call and refuse a wrong one", () => {
  writeFileSync(
    `${user}/typed.mts`,
    `import { openProject } from "purrser";
     const project = await openProject(".");
     const reply = await project.call("mission-state", { mission: "todo" });
     export const planned: number = reply.success ? reply.data.summary.planned : reply.data.message.length;
     // @ts-expect-error
     await project.call("mission-state", {});
     // @ts-expect-error
     await project.call("design-validate", { mission: "todo", stage: "later" });
     // @ts-expect-error
     reply.error_code === "NO_SUCH_CODE";`,
  );
  assert.equal(
    run(user, resolve("node_modules/.bin/tsc"), "--noEmit", "--strict", "--module", "nodenext", "typed.mts"),
    "",
  );
});

test("the lock file names no registry but the public one", () => {
  const hosts = readFileSync("package-lock.json", "utf8").match(/(?<="resolved": ")\w+:\/\/[^/]+/g) ?? [];
  assert.deepEqual(
    hosts.filter((host) => host !== "https://registry.npmjs.org"),
    [],
  );
});
