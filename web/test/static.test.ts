// The dashboard as a static page, with the component in a Worker.

import assert from "node:assert/strict";
import { after, type TestContext, test } from "node:test";
import type { Page } from "playwright-core";
import { STORIES } from "../dashboard/demo/missions.js";
import { launch, newPage, serveStatic } from "./support/browser.js";
import { DEMO, HOLDS } from "./support/demo.js";
import { folderWith } from "./support/native.js";

const [browser, site] = await Promise.all([launch(), serveStatic()]);
after(() => Promise.all([browser.close(), site.stop()]));

async function open(t: TestContext): Promise<Page> {
  const { page, errors } = await newPage(browser);
  t.after(async () => {
    await page.close();
    assert.deepEqual(errors, []);
  });
  await page.goto(site.url);
  return page;
}

const rows = (page: Page) => page.getByRole("list", { name: "Missions" }).getByRole("link");

test("the demo is played from the keyboard alone", async (t) => {
  const page = await open(t);
  const press = async (...keys: string[]) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await press("Tab", "Tab", "Enter");
  await rows(page).first().waitFor();
  assert.equal(await rows(page).count(), STORIES.length);

  await press("/");
  await page.keyboard.type("waiting holds");
  await rows(page).nth(1).waitFor({ state: "detached" });
  await press("ArrowDown", "Enter");
  await page.getByRole("region", { name: "Planned" }).waitFor();
  await press("j", "l", "l", "Enter");
  const dialog = page.getByRole("dialog", { name: "WP04" });
  await dialog.getByRole("heading", { name: "Goal" }).waitFor();
  await press("Space", "Enter");
  await page.getByRole("region", { name: "In review" }).locator("[data-package=WP04]:focus").waitFor();

  await press("2");
  await page.locator(".graph").waitFor();
  const arrows = STORIES.at(-1)?.packages.flatMap(([, needs], at) => needs.map((from) => `WP0${from} → WP0${at + 1}`));
  assert.deepEqual(await page.locator(".arrow").allTextContents(), arrows);
  await press("4");
  await page.getByRole("row", { name: /Medium A1 ambiguity/ }).waitFor();
  await press("6");
  await page.getByRole("heading", { name: "Technical Context" }).waitFor();
  await press("t");
  await page.getByRole("row", { name: /checkpoint_2.*Before execute 4 files/ }).waitFor();
  await press("d");
  assert.equal(await page.evaluate("getComputedStyle(document.body).colorScheme"), "dark");
});

test("a review is recorded with a move", async (t) => {
  const page = await open(t);
  await page.getByRole("button", { name: "Play with the demo" }).click();
  await page.getByRole("link", { name: "Holds and waiting lists" }).click();
  await page.locator("[data-package=WP07]").click();
  await page.getByRole("radio", { name: "Approved" }).check();
  await page.getByRole("button", { name: "Move" }).click();
  await page.getByText("TRANSITION_REJECTED").waitFor();
  await page.getByRole("textbox", { name: "Review" }).fill("review-7");
  await page.getByRole("button", { name: "Move" }).click();
  await page.getByRole("region", { name: "Approved" }).locator("[data-package=WP07]").waitFor();
});

async function expectReadOnlyProject(page: Page) {
  await page.getByRole("link", { name: HOLDS }).click();
  await page.getByRole("link", { name: "Decisions" }).click();
  await page.getByText("How long does a copy wait").waitFor();
  assert.equal(await page.getByRole("button", { name: "Resolve" }).count(), 0);
  await page.getByRole("link", { name: "Tasks", exact: true }).click();
  await page.getByRole("region", { name: "ship-holds" }).waitFor();
}

test("a folder from a file input opens read-only, and one that is no project is refused", async (t) => {
  const page = await open(t);
  await page.locator("input[type=file]").setInputFiles(folderWith({ "notes.txt": "" }));
  await page.getByText("Pick a project's top folder").waitFor();
  await page.locator("input[type=file]").setInputFiles(folderWith(DEMO));
  await expectReadOnlyProject(page);
});

test("a folder from the browser's picker opens read-only", async (t) => {
  const page = await open(t);
  // No test can click in the system's dialog, so a real handle comes from the page's own storage.
  const files = Object.entries(DEMO).map(
    ([path, bytes]) => [path, new TextDecoder().decode(bytes as Uint8Array)] as const,
  );
  await page.evaluate(async (files) => {
    const root = await navigator.storage.getDirectory();
    for (const [path, text] of files) {
      let folder = root;
      const names = path.split("/");
      for (const name of names.slice(0, -1)) folder = await folder.getDirectoryHandle(name, { create: true });
      const writer = await (await folder.getFileHandle(names.at(-1) ?? "", { create: true })).createWritable();
      await writer.write(text);
      await writer.close();
    }
    Object.assign(window, { showDirectoryPicker: Promise.resolve.bind(Promise, root) });
  }, files);
  await page.getByRole("button", { name: "Open a folder" }).click();
  await expectReadOnlyProject(page);
});

test("markup in titles, names, questions and findings is shown as text, and loads nothing", async (t) => {
  const page = await open(t);
  const markup = "<img src=bait><script src=bait></script>";
  const phrases = /Store holds|How long does a copy wait|builder-1|ambiguity|(?<="friendly_name": ?")/g;
  const files = Object.entries(DEMO).map(([path, bytes]) => {
    return [path, new TextDecoder().decode(bytes as Uint8Array).replace(phrases, markup)];
  });
  const requested: string[] = [];
  page.on("request", (request) => requested.push(request.url()));
  await page.locator("input[type=file]").setInputFiles(folderWith(Object.fromEntries(files)));
  await page.getByRole("link", { name: HOLDS }).filter({ hasText: markup }).click();
  const views = { Board: ".board", Graph: ".graph", Decisions: ".question", Analysis: "td", History: ".history" };
  for (const [name, view] of Object.entries(views)) {
    await page.getByRole("link", { name }).click();
    await page.locator(view, { hasText: markup }).first().waitFor();
    assert.equal(await page.locator("body img, body script").count(), 0);
  }
  assert.doesNotMatch(requested.join(), /bait/);
});

test("a restore that is ended at the deadline changes nothing, and a new Worker repeats it", async (t) => {
  const page = await open(t);
  const started = page.waitForEvent("worker");
  await page.evaluate(`import("./browser.js").then(async (purrser) => {
    project = await purrser.openMemory({ "a.txt": "saved" });
    ask = (name) => project.call("lifecycle-" + name, { task_id: "task" }).then((reply) => reply.error_code);
    await Promise.all([ask("start"), ask("checkpoint"), project.write({ "a.txt": "edited" })]);
  })`);
  const [worker, before] = [await started, await page.evaluate("project.files()")];
  const [finished, ended] = [page.waitForEvent("console"), worker.waitForEvent("close")];
  // The Worker restores its own copy, and then hangs with the reply in hand.
  await worker.evaluate("postMessage = (outcome) => { console.log(outcome.envelope.data.status); for (;;); }; 0");
  await page.clock.install();
  await page.evaluate(`late = ask("restore"); 0`);
  assert.equal((await finished).text(), "success");
  await page.clock.fastForward(30_000);
  assert.equal(await page.evaluate("late"), "DEADLINE_EXCEEDED");
  await ended;
  assert.deepEqual(await page.evaluate("project.files()"), before);
  assert.equal(await page.evaluate(`ask("restore")`), null);
  assert.equal(await page.evaluate(`new TextDecoder().decode(project.files()["a.txt"])`), "saved");
});
