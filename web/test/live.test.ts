// The dashboard that the binary serves, in Chromium.

import assert from "node:assert/strict";
import { appendFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { after, type TestContext, test } from "node:test";
import { STORIES, type Story } from "../dashboard/demo/missions.js";
import { dataOf, design } from "../dashboard/demo/tell.js";
import { launch, newPage, openLive } from "./support/browser.js";
import { DEMO, HOLDS, SEARCH } from "./support/demo.js";
import { cli, git, repositoryWith, startServer } from "./support/native.js";

const browser = await launch();
after(() => browser.close());

async function dashboard(t: TestContext) {
  const folder = repositoryWith(DEMO);
  const server = await startServer(folder, "dashboard", "--no-open");
  const { page, errors } = await newPage(browser);
  t.after(async () => {
    await Promise.all([page.close(), server.stop()]);
    assert.deepEqual(errors, []);
  });
  await openLive(page, server.url);
  await page.getByRole("link", { name: HOLDS }).waitFor();
  const visit = async (mission: string, tab: string) => {
    await page.getByRole("link", { name: mission }).click();
    await page.getByRole("link", { name: tab }).click();
  };
  const card = (lane: string, wp: string) =>
    page.getByRole("region", { name: lane, exact: true }).getByRole("button", { name: new RegExp(`^${wp}`) });
  return { folder, server, page, visit, card, native: cli(folder) };
}

test("a decision that the CLI opens appears, is resolved on the page, and is found on disk", async (t) => {
  const { folder, page, visit, native } = await dashboard(t);
  await visit(SEARCH, "Decisions");
  await page.getByText("No open decisions").waitFor();

  const asked = {
    origin: "plan",
    step_id: "plan",
    input_key: "index",
    question: "Which index?",
    options: ["Trie", "Trigram"],
  };
  const { decision_id } = await dataOf(native, "open-decision", { mission: SEARCH, actor: "planner", ...asked });
  const form = page.getByRole("form", { name: "Which index?" });
  await page.getByLabel("Acting as").fill("owner");
  await form.getByRole("radio", { name: "Trigram" }).check();
  await Promise.all([
    page.waitForResponse("**/v1/resolve-decision"),
    form.getByRole("button", { name: "Resolve" }).click(),
  ]);
  await page.getByText("No open decisions").waitFor();

  const index = JSON.parse(readFileSync(`${folder}/kitty-specs/${SEARCH}/decisions/index.json`, "utf8"));
  const [{ decision_id: id, status, final_answer, resolved_by }] = index.entries;
  assert.deepEqual([id, status, final_answer, resolved_by], [decision_id, "resolved", "Trigram", "owner"]);
  assert.equal(git(folder, "status", "--porcelain"), "");
});

test("a change reloads only its own mission, and missions come and go", async (t) => {
  const { folder, page, native } = await dashboard(t);
  const asked = new Set<string | null>();
  page.on("request", (request) => asked.add(request.postData()));
  await dataOf(native, "transition", { mission: SEARCH, wp: "WP04", to: "canceled", actor: "planner" });
  await page.getByRole("link", { name: SEARCH }).getByRole("img", { name: "1 canceled" }).waitFor();
  assert.deepEqual([...asked], [JSON.stringify({ only: [SEARCH] })]);

  await dataOf(native, "specify", { mission: "brand-new", mission_type: "research" });
  await page.getByRole("link", { name: "Brand new" }).waitFor();
  rmSync(`${folder}/kitty-specs/${SEARCH}`, { recursive: true });
  await page.getByRole("link", { name: SEARCH }).waitFor({ state: "detached" });
});

test("claiming a package on the board makes its worktree, and a refused move says why", async (t) => {
  const { folder, page, visit, card, native } = await dashboard(t);
  const mission = await design(native, { ...(STORIES[0] as Story), name: "with-lanes" });
  await visit(mission, "Board");

  await card("Planned", "WP02").click();
  await page.getByRole("radio", { name: "Claimed" }).check();
  await page.getByRole("button", { name: "Move" }).click();
  await page.getByRole("dialog").getByText("DEPENDENCIES_NOT_SATISFIED").waitFor();
  await page.keyboard.press("Escape");

  await card("Planned", "WP01").dragTo(page.getByRole("region", { name: "Claimed" }));
  await page.getByRole("button", { name: "Move" }).click();
  await card("Claimed", "WP01").waitFor();
  assert.match(git(folder, "worktree", "list"), new RegExp(`\\.worktrees/${mission}-lane-`));
});

test("a change that git did not take is said to be uncommitted", async (t) => {
  const { folder, page, visit } = await dashboard(t);
  git(folder, "switch", "--quiet", "--create", "elsewhere");
  await visit(HOLDS, "Decisions");
  const form = page.getByRole("form").first();
  await form.getByRole("textbox", { name: "Answer" }).fill("A fortnight");
  await form.getByRole("button", { name: "Resolve" }).click();
  await page.getByText("saved, but not committed. The branch main is not checked out.").waitFor();
});

test("the history grows from its cursor", async (t) => {
  const { page, visit, native } = await dashboard(t);
  await visit(HOLDS, "History");
  const rows = page.getByRole("list", { name: "History" }).getByRole("listitem");
  await rows.first().waitFor();
  const before = await rows.count();
  const request = page.waitForRequest("**/v1/history");
  await dataOf(native, "append-history", { mission: HOLDS, wp: "WP05", actor: "builder", note: "Half way" });
  await rows.first().getByText("Half way").waitFor();
  assert.equal(await rows.count(), before + 1);
  assert.ok((await request).postDataJSON().after);
});

test("the question that a run waits at is answered on the page", async (t) => {
  const { folder, page, visit, native } = await dashboard(t);
  const audit = "audit_steps:\n  - {id: gate, title: Go ahead, audit: {trigger_mode: manual, enforcement: blocking}}\n";
  mkdirSync(`${folder}/.kittify/overrides/missions/software-dev`, { recursive: true });
  writeFileSync(
    `${folder}/.kittify/overrides/missions/software-dev/mission-runtime.yaml`,
    `mission: {key: software-dev, name: Gated, version: "1"}\nsteps: []\n${audit}`,
  );
  const { mission_slug: mission } = await dataOf(native, "specify", { mission: "gated", mission_type: "software-dev" });
  await dataOf(native, "next", { mission, agent: "builder", result: "success" });
  await visit(mission, "Decisions");
  await page.getByRole("radio", { name: "approve" }).check();
  await page.getByRole("button", { name: "Resolve" }).click();
  await page.getByText("No open decisions").waitFor();
  assert.deepEqual((await dataOf(native, "design-status", { mission })).pending_run_decisions, []);
});

test("a damaged mission says what is wrong, and can be repaired", async (t) => {
  const { folder, page, card } = await dashboard(t);
  const log = `${folder}/kitty-specs/${HOLDS}/status.events.jsonl`;
  const whole = readFileSync(log, "utf8");
  appendFileSync(log, '{"actor": "cut sho');
  await page.getByRole("link", { name: /Damaged.*status\.events\.jsonl/ }).click();
  await page.getByRole("region", { name: "Damage" }).getByRole("button", { name: "Repair" }).click();
  await card("Done", "WP01").waitFor();
  assert.equal(readFileSync(log, "utf8"), whole);
});

test("a task's phase and checkpoints follow the CLI", async (t) => {
  const { page, native } = await dashboard(t);
  await page.getByRole("link", { name: "Tasks", exact: true }).click();
  const task = page.getByRole("region", { name: "ship-holds" });
  await task.locator("[aria-current=step]", { hasText: "Input" }).waitFor();
  await dataOf(native, "lifecycle-advance", { task_id: "ship-holds" });
  await task.locator("[aria-current=step]", { hasText: "Plan" }).waitFor();
  await task.getByRole("row", { name: /checkpoint_1.*Before plan/ }).waitFor();
});

test("scripts, odd links and images in a mission's text are shown as text", async (t) => {
  const { folder, page, visit } = await dashboard(t);
  const inert = [
    "<script>document.title = 'ran'</script>",
    `<img src="x" onerror="document.title = 'ran'">`,
    "[script link](javascript:document.title='ran')",
    "[data link](data:text/html,hello)",
    "[local link](/v1/events)",
    "![picture](picture.png)",
  ];
  const fine = "[Fine](https://example.com/) &amp; `a < b`\n\n- [x] ticked";
  writeFileSync(`${folder}/kitty-specs/${HOLDS}/spec.md`, [...inert, fine].join("\n\n"));
  await visit(HOLDS, "Spec");
  const article = page.getByRole("article");
  await article.getByText("Fine & a < b").waitFor();
  const text = await article.innerText();
  for (const line of inert) assert.ok(text.includes(line), line);
  assert.equal(await article.locator("script, img").count(), 0);
  assert.equal(await article.locator("a").getAttribute("href"), "https://example.com/");
  assert.ok(await article.getByRole("checkbox").isChecked());
  assert.equal(await page.title(), "Purrser");
});

test("the token leaves the address, and the page says when it lacks one or the server is gone", async (t) => {
  const { page, server } = await dashboard(t);
  assert.doesNotMatch(page.url(), /token/);
  await page.reload();
  await page.getByRole("link", { name: HOLDS }).waitFor();

  const { page: stranger } = await newPage(browser);
  await openLive(stranger, new URL("/", server.url));
  await stranger.getByText("This page needs its token").waitFor();
  await stranger.goto(new URL("/#token=mistyped", server.url).href);
  await stranger.getByText("The server refuses this page's token").waitFor();

  await server.stop();
  await page.getByText("The server does not answer").waitFor();
});
