// The lifecycle's checkpoints in memory, held against the native host's.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { rmSync } from "node:fs";
import { test } from "node:test";
import { type Caller, dataOf } from "../dashboard/demo/tell.js";
import type { Envelope } from "../src/envelope.js";
import type { Files, MemoryProject } from "../src/memory-project.js";
import { launch, newPage, serveStatic } from "./support/browser.js";
import { filesIn } from "./support/folder.js";
import { cli, folderWith, git, writeFiles } from "./support/native.js";
import { openMemory, openProject } from "./support/package.js";
import { type Edits, randomScript, type Step, WHOLE_TASK } from "./support/scripts.js";

type Player = Caller & { write(edits: Edits): Promise<void>; files(): Promise<Files> | Files };
const TASK = { task_id: "task" };

function onDisk(folder = folderWith()): Player {
  const write = async (edits: Edits) => {
    for (const [path, text] of Object.entries(edits)) {
      if (text === null) rmSync(`${folder}/${path}`, { recursive: true, force: true });
      else writeFiles(folder, { [path]: text });
    }
  };
  // The command line makes its paths absolute, and a message may repeat one.
  const call: Caller["call"] = async (verb, request) =>
    JSON.parse(JSON.stringify(await cli(folder).call(verb, request)).replaceAll(`${folder}/`, ""));
  return { call, write, files: () => filesIn(folder) };
}

const textOf = (content: unknown) => new TextDecoder().decode(content as Uint8Array);
const OWN_TO_A_RUN = /^(at|timestamp|\w+_at|duration_ms|(trace|correlation)_id|snapshot|(stored|freed)_bytes)$/;
const general = (json: string) => JSON.parse(json, (key, value) => (OWN_TO_A_RUN.test(key) ? undefined : value));

/** Each request's reply, and all the files after it, apart from each host's own store. */
async function play(player: Player, script: Step[]) {
  const outcomes: { reply: Envelope; files: object }[] = [];
  for (const step of script) {
    if ("write" in step) {
      // A random path may lead through a file, or to a folder. The files show that both sides refused it.
      await player.write(step.write).catch(() => {});
      continue;
    }
    const reply = await player.call(step.verb, step.request as never);
    const files = Object.entries(await player.files())
      .filter(([path]) => !/^\.agent\/state\/\.(store|memory|journal)\//.test(path))
      .map(([path, content]) => [path, path.endsWith(".json") ? general(textOf(content)) : textOf(content)]);
    outcomes.push({ reply: general(JSON.stringify(reply)), files: Object.fromEntries(files) });
  }
  return outcomes;
}

async function assertAsNative(player: Player, script: Step[]) {
  const [expected, actual] = [await play(onDisk(), script), await play(player, script)];
  for (const [at, outcome] of expected.entries()) assert.deepEqual({ at, ...actual[at] }, { at, ...outcome });
  return expected.map(({ reply }) => reply);
}

async function withCheckpoint<Where extends Player>(player: Where): Promise<Where> {
  await player.write({ "a.txt": "saved" });
  await dataOf(player, "lifecycle-start", TASK);
  await dataOf(player, "lifecycle-checkpoint", TASK);
  await player.write({ "a.txt": "edited" });
  return player;
}

async function assertNotRestored(player: Player, why: RegExp) {
  const before = await player.files();
  for (const verb of ["lifecycle-diff", "lifecycle-restore", "lifecycle-rollback"] as const) {
    const reply = await player.call(verb, TASK);
    assert.equal(reply.error_code, "ERR_RESTORE_FAILED");
    assert.match(reply.data.message, why);
  }
  assert.deepEqual(await player.files(), before);
}

const storeOf = (project: MemoryProject) => Object.entries(project.files()).filter(([path]) => /\.memory/.test(path));

test("a whole task gives the same replies and files in memory as on disk", async () => {
  const refusals = (await assertAsNative(await openMemory(), WHOLE_TASK)).flatMap((reply) =>
    reply.success ? [] : reply.data.message,
  );
  const wanted = [/git's own/, /belongs to the lifecycle/, /is in the way/, /may be its work/, /has no checkpoint/];
  assert.equal(refusals.length, wanted.length, refusals.join("\n"));
  for (const [at, why] of wanted.entries()) assert.match(refusals[at] ?? "", why);
});

test("a whole task gives the same replies and files in Chromium as on disk", async (t) => {
  const [browser, site] = await Promise.all([launch(), serveStatic()]);
  t.after(() => Promise.all([browser.close(), site.stop()]));
  const { page, errors } = await newPage(browser);
  await page.goto(site.url);
  const project = await page.evaluateHandle<MemoryProject>(`import("./browser.js").then((it) => it.openMemory())`);
  const call = (verb: string, request: object) =>
    project.evaluate((it, [verb, request]) => it.call(verb as never, request as never), [verb, request]);
  const player = {
    call,
    write: (edits: Edits) => project.evaluate((it, edits) => it.write(edits), edits),
    files: () => project.evaluate((it) => it.files()),
  };
  await assertAsNative(player as Player, WHOLE_TASK);
  assert.deepEqual(errors, []);
});

test("random edits, rules and restores give the same replies and files in memory as on disk", async (t) => {
  for (let seed = 1; seed <= Number(process.env.PURRSER_SEEDS ?? 4); seed++) {
    await t.test(`seed ${seed}`, async () => {
      const project = await openMemory();
      const replies = await assertAsNative(project, randomScript(seed, 200)).finally(() => project.close());
      assert.match(JSON.stringify(replies), /"undo_checkpoint_id":"checkpoint_/);
    });
  }
});

test("a checkpoint outlives the worker, and goes with the exported files", async () => {
  const project = await withCheckpoint(await openMemory());
  await project.close();
  for (const reopened of [await openMemory(project.files()), project]) {
    await dataOf(reopened, "lifecycle-restore", TASK);
    assert.equal(textOf(reopened.files()["a.txt"]), "saved");
  }
});

test("content is stored once, and pruning frees it", async () => {
  const project = await openMemory({
    "a.bin": new Uint8Array(50_000).fill(255),
    "b.bin": new Uint8Array(50_000).fill(255),
  });
  await dataOf(project, "lifecycle-start", TASK);
  const stored = async () => (await dataOf(project, "lifecycle-checkpoint", TASK)).data.checkpoint?.stored_bytes ?? -1;
  const first = await stored();
  assert.ok(first > 50_000 && first < 51_000, `${first}`);
  assert.equal(await stored(), 0);
  assert.equal((await dataOf(project, "lifecycle-prune", { ...TASK, keep: 1 })).data.prune?.freed_bytes, 0);
  assert.equal((await dataOf(project, "lifecycle-prune", { ...TASK, keep: 0 })).data.prune?.freed_bytes, first);
  assert.deepEqual(storeOf(project), []);
});

test("damaged content is refused, and the next save of that content mends it", async () => {
  const project = await withCheckpoint(await openMemory());
  const [[path = ""] = []] = storeOf(project).filter(([, content]) => textOf(content) === "saved");
  await project.write({ [path]: "spoiled" });
  const before = project.files();
  const reply = await project.call("lifecycle-restore", TASK);
  assert.match(reply.success ? "" : reply.data.message, /a\.txt: its saved content is damaged/);
  assert.deepEqual(project.files(), before);

  await project.write({ "b.txt": "saved" });
  await dataOf(project, "lifecycle-checkpoint", TASK);
  await dataOf(project, "lifecycle-restore", { ...TASK, checkpoint_id: "checkpoint_1" });
  assert.equal(textOf(project.files()["a.txt"]), "saved");
});

test("a forged checkpoint writes nothing outside the project's own files", async () => {
  const project = await withCheckpoint(await openMemory());
  const stored = async (text: string) => {
    const hash = createHash("sha256").update(text).digest("hex");
    await project.write({ [`.agent/state/.memory/${hash}`]: text });
    return hash;
  };
  for (const path of [".git/config", "../outside", ".agent/lifecycle.toml", ".agent/state/task/pipeline.json"]) {
    let entry: object = { shape: "file", hash: await stored("forged"), size: 6 };
    for (const name of path.split("/").reverse()) {
      entry = { shape: "folder", children: await stored(JSON.stringify([{ name, reach: "named", ...entry }])) };
    }
    const id = await stored(JSON.stringify({ name: "", reach: "named", ...entry }));
    for (const record of ["pipeline.json", "checkpoint_1/manifest.json"].map((name) => `.agent/state/task/${name}`)) {
      await project.write({ [record]: textOf(project.files()[record]).replace(/\b[0-9a-f]{64}\b/, id) });
    }
    await assertNotRestored(project, /damaged or missing/);
  }
});

test("each host refuses the other's checkpoints, and leaves them sound", async () => {
  const project = await openMemory(await (await withCheckpoint(onDisk())).files());
  await assertNotRestored(project, /lacks the checkpoint's content/);
  await dataOf(project, "lifecycle-checkpoint", TASK);
  await dataOf(project, "lifecycle-prune", { ...TASK, keep: 2 });

  const native = onDisk(folderWith(project.files()));
  await assertNotRestored(native, /damaged or missing/);
  await dataOf(native, "lifecycle-prune", { ...TASK, keep: 2 });
  await dataOf(native, "lifecycle-restore", { ...TASK, checkpoint_id: "checkpoint_1" });
  assert.equal(textOf((await native.files())["a.txt"]), "saved");

  const back = await openMemory(await native.files());
  await dataOf(back, "lifecycle-restore", { ...TASK, checkpoint_id: "checkpoint_2" });
  assert.equal(textOf(back.files()["a.txt"]), "edited");
});

test("git does not see exported checkpoints", async () => {
  const folder = folderWith((await withCheckpoint(await openMemory())).files());
  git(folder, "init", "--quiet");
  assert.equal(git(folder, "status", "--porcelain"), "?? a.txt\n");
});

test("a read-only project of Blobs is compared with its checkpoint", async () => {
  const files = Object.entries((await withCheckpoint(await openMemory({ "b/c.txt": "same" }))).files());
  const blobs = files.map(([path, bytes]) => [path, new Blob([bytes as Uint8Array<ArrayBuffer>])]);
  const project = await openMemory(Object.fromEntries(blobs), { readOnly: true });
  assert.deepEqual((await dataOf(project, "lifecycle-diff", TASK)).data.diff?.modified, ["a.txt"]);
  assert.equal((await project.call("lifecycle-restore", TASK)).error_code, "UNSUPPORTED_CAPABILITY");
});

test("on disk, a task's checkpoints are listed, and comparing one is refused", async () => {
  const folder = folderWith();
  const [native, project] = [await withCheckpoint(onDisk(folder)), await openProject(folder)];
  const reply = await project.call("lifecycle-diff", TASK);
  assert.equal(reply.error_code, "UNSUPPORTED_CAPABILITY");
  assert.match(reply.data.message, /checkpoints of a project on disk/);
  for (const verb of ["lifecycle-status", "lifecycle-list"] as const) {
    assert.deepEqual(await dataOf(project, verb, TASK), await dataOf(native, verb, TASK));
  }
});
