import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, symlinkSync } from "node:fs";
import { test } from "node:test";
import { type Caller, dataOf, POLICY } from "../dashboard/demo/tell.js";
import { DEMO, HOLDS } from "./support/demo.js";
import { folderWith, git, repositoryWith } from "./support/native.js";
import { openMemory, openProject } from "./support/package.js";

const NOTE = { mission: HOLDS, wp: "WP01", actor: "tester", note: "A note" };

async function notesIn(project: Caller) {
  const { events } = await dataOf(project, "history", { mission: HOLDS });
  return events.filter((event) => event.kind === "note").map((event) => event.text?.split("tester: ").at(-1));
}

test("a project on disk is never written to", async () => {
  const folder = repositoryWith(DEMO);
  const reply = await (await openProject(folder)).call("append-history", NOTE);
  assert.equal(reply.error_code, "UNSUPPORTED_CAPABILITY");
  assert.equal(git(folder, "status", "--porcelain"), "");
});

test("a folder that is missing, or is a file, is named in the error", async () => {
  const folder = folderWith({ "file.txt": "" });
  await assert.rejects(openProject(`${folder}/missing`), /missing/);
  await assert.rejects(openProject(`${folder}/file.txt`), /file\.txt is not a folder/);
});

test("a state folder that is a link is refused", async () => {
  const [real, folder] = [folderWith(DEMO), folderWith()];
  symlinkSync(`${real}/kitty-specs`, `${folder}/kitty-specs`);
  assert.equal((await (await openProject(folder)).call("list-missions", {})).error_code, "PATH_REFUSED");
});

test("a pipe in the place of a document is reported, not waited for", async () => {
  const folder = folderWith(DEMO);
  execFileSync("mkfifo", [`${folder}/kitty-specs/${HOLDS}/research.md`]);
  const reply = await (await openProject(folder)).call("artifact-read", { mission: HOLDS, kind: "research" });
  assert.equal(reply.error_code, "FILE_UNREADABLE");
});

test("calls leave no file open", { skip: !existsSync("/dev/fd") }, async () => {
  const project = await openProject(folderWith(DEMO));
  const before = readdirSync("/dev/fd").length;
  for (let round = 0; round < 20; round++) await dataOf(project, "list-missions", {});
  assert.ok(readdirSync("/dev/fd").length <= before);
});

test("calls made at once all land, in the order they were made", async () => {
  const project = await openMemory(DEMO);
  const notes = Array.from({ length: 30 }, (_, at) => `Note ${at}`);
  await Promise.all(notes.map((note) => dataOf(project, "append-history", { ...NOTE, note })));
  assert.deepEqual(await notesIn(await openMemory(project.files())), notes);
});

test("what a verb wrote outlives the worker", async () => {
  const project = await openMemory(DEMO);
  await dataOf(project, "append-history", NOTE);
  await project.close();
  assert.deepEqual(await notesIn(project), [NOTE.note]);
});

test("a call that passes its deadline writes nothing, and the next one works", async (t) => {
  const project = await openMemory(DEMO, { timeout: 5000 });
  t.mock.timers.enable({ apis: ["setTimeout"] });
  const late = project.call("append-history", NOTE);
  // The call is handed over within these turns, and no reply can arrive until the event loop runs.
  for (let turn = 0; turn < 20; turn++) await null;
  t.mock.timers.tick(5000);
  assert.equal((await late).error_code, "DEADLINE_EXCEEDED");
  assert.deepEqual(project.files(), DEMO);
  assert.deepEqual(await notesIn(project), []);
});

test("written files are seen by later calls, and a write that cannot land whole changes nothing", async () => {
  const project = await openMemory(DEMO);
  const spec = { mission: HOLDS, kind: "specification" };
  const [before, , after] = await Promise.all([
    dataOf(project, "artifact-read", spec),
    project.write({ [`kitty-specs/${HOLDS}/spec.md`]: new Blob(["Rewritten"]), ".agent": null }),
    dataOf(project, "artifact-read", spec),
  ]);
  assert.deepEqual([before.content?.startsWith("# "), after.content], [true, "Rewritten"]);

  const files = project.files();
  await assert.rejects(project.write({ fine: "", "kitty-specs": "" }), /kitty-specs is a folder/);
  await assert.rejects(project.write({ fine: "", "a/.GIT/config": null }), /must be a relative path/);
  await assert.rejects((await openMemory({}, { readOnly: true })).write({ fine: "" }), /readOnly/);
  assert.deepEqual(project.files(), files);
  assert.deepEqual((await dataOf(project, "lifecycle-list", {})).data.tasks, []);
});

test("a read-only project reads only the Blobs that a verb needs, and gives the same answers", async () => {
  const read: string[] = [];
  const blobs = Object.entries(DEMO).map(([path, bytes]) => {
    const blob = new Blob([bytes as Uint8Array<ArrayBuffer>]);
    const arrayBuffer = () => {
      read.push(path);
      return path.endsWith("plan.md") ? Promise.reject(new Error("changed")) : Blob.prototype.arrayBuffer.call(blob);
    };
    return [path, Object.assign(blob, { arrayBuffer })];
  });
  const [lazy, whole] = [await openMemory(Object.fromEntries(blobs), { readOnly: true }), await openMemory(DEMO)];
  assert.deepEqual(await dataOf(lazy, "list-missions", {}), await dataOf(whole, "list-missions", {}));
  assert.deepEqual(
    read.filter((path) => path.endsWith(".md")),
    [],
  );
  for (const verb of ["mission-state", "history"] as const) {
    assert.deepEqual(await dataOf(lazy, verb, { mission: HOLDS }), await dataOf(whole, verb, { mission: HOLDS }));
  }
  assert.equal((await lazy.call("artifact-read", { mission: HOLDS, kind: "plan" })).error_code, "FILE_UNREADABLE");
  assert.equal((await lazy.call("append-history", NOTE)).error_code, "UNSUPPORTED_CAPABILITY");
  assert.equal(new Set(read).size, read.length);
});

test("a change set that cannot land whole changes nothing", async () => {
  const project = await openMemory({ "kitty-specs": "a file" }, { policy: POLICY });
  await dataOf(project, "init", {});
  const before = project.files();
  const reply = await project.call("specify", { mission: "todo", mission_type: "software-dev" });
  assert.match(reply.success ? "" : reply.data.message, /a file is where a folder should be/);
  assert.deepEqual(project.files(), before);
});

test("`init` keeps the lines of an ignore file, and its line ending", async () => {
  const project = await openMemory({ ".gitignore": "build\r\ndist" });
  await dataOf(project, "init", {});
  const once = project.files();
  assert.match(new TextDecoder().decode(once[".gitignore"] as Uint8Array), /^build\r\ndist\r\n([^\r\n]+\r\n)+$/);
  await dataOf(project, "init", {});
  assert.deepEqual(project.files(), once);
});

test("bad input is an error that names the cause", async () => {
  const project = await openMemory();
  assert.equal((await project.call("constructor" as never, {} as never)).error_code, "USAGE_ERROR");
  assert.equal((await project.call("init", null as never)).error_code, "USAGE_ERROR");
  assert.equal((await project.call("init", { ai() {} } as never)).error_code, "USAGE_ERROR");
  assert.equal((await project.call("mission-state", { mission: "__proto__" })).success, false);
  assert.ok((await project.call("init", {})).success);
  await assert.rejects(openMemory({ "../outside": "" }), /"\.\.\/outside" must be a relative path/);
  await assert.rejects(openMemory({ a: "", "a/b": "" }), /a is a file/);
  await assert.rejects(openMemory({}, { timeout: 0 }), /timeout must be/);
});
