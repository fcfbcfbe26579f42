import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { appendFileSync, rmSync, symlinkSync } from "node:fs";
import { test } from "node:test";
import { STORIES, type Story } from "../dashboard/demo/missions.js";
import { type Caller, dataOf, design } from "../dashboard/demo/tell.js";
import type { Envelope, VerbName } from "../src/envelope.js";
import { verbs } from "../src/generated/component.js";
import { isRequired } from "../src/host/catalog.js";
import { DEMO, HOLDS, SEARCH } from "./support/demo.js";
import { BINARY, cli, folderWith, git, repositoryWith } from "./support/native.js";
import { openMemory, openProject } from "./support/package.js";
import { NATIVE_WAYS, npmWay, type Way } from "./support/ways.js";

type Call = [verb: VerbName, request: object];
const STORY = STORIES.at(-1) as Story;

/** Every reply that the calls got, without the two fields that are unique to a reply. */
async function transcript(way: Way, calls: (caller: Caller) => Promise<unknown>) {
  const replies: Omit<Envelope, "timestamp" | "correlation_id">[] = [];
  const call: Caller["call"] = async (verb, request) => {
    const reply = await way.call(verb, request);
    const { timestamp, correlation_id, ...rest } = reply;
    assert.match(`${timestamp} ${correlation_id}`, /^[\d-]+T[\d:]+\.\d{6}\+00:00 corr-[0-9a-f]{32}$/);
    replies.push(rest);
    return reply;
  };
  await calls({ call }).finally(way.close);
  return replies;
}

const each = (calls: Call[]) => async (caller: Caller) => {
  for (const [verb, request] of calls) await caller.call(verb, request as never);
};

test("reads and refusals are the same through the CLI, the Rust API, HTTP, MCP and npm", async (t) => {
  const folder = repositoryWith(DEMO);
  const native = cli(folder);
  const coordinated = async (name: string) => {
    const call: Caller["call"] = (verb, request) =>
      native.call(verb, verb === "specify" ? { ...request, topology: "coord" } : request);
    return design({ call }, { ...STORY, name });
  };
  const [inWorktree, withoutWorktree] = [await coordinated("coordinated"), await coordinated("stranded")];
  await dataOf(native, "start-implementation", { mission: inWorktree, wp: "WP01", actor: "builder" });
  await dataOf(native, "lifecycle-advance", { task_id: "ship-holds" });
  git(folder, "worktree", "remove", "--force", `.worktrees/${withoutWorktree}-coord`);
  appendFileSync(`${folder}/kitty-specs/${SEARCH}/status.events.jsonl`, "not an event\n");
  rmSync(`${folder}/kitty-specs/${SEARCH}/plan.md`);
  symlinkSync("../../README.md", `${folder}/kitty-specs/${SEARCH}/plan.md`);

  const calls: Call[] = [
    ["contract-version", {}],
    ["contract-version", { provider_version: "0.0.1" }],
    ["list-missions", {}],
    ["list-missions", { only: [HOLDS, SEARCH] }],
    ["lifecycle-list", {}],
    ["lifecycle-status", { task_id: "ship-holds" }],
    ["lifecycle-status", { task_id: "no-such-task" }],
    ["lifecycle-context-check", { token_usage_percent: 72.5 }],
    ...[HOLDS, inWorktree, withoutWorktree, SEARCH, "no-such-mission", "../x"].flatMap((mission): Call[] => [
      ["design-status", { mission }],
      ["mission-state", { mission }],
      ["list-ready", { mission }],
      ["history", { mission }],
      ["design-context", { mission, stage: "plan" }],
      ["design-validate", { mission, stage: "tasks" }],
      ["check-prerequisites", { mission, include_tasks: true }],
      ["resolve-workspace", { mission, wp: "WP01" }],
      ["artifact-read", { mission, kind: "plan" }],
    ]),
  ];
  // These replies say when they were made.
  const timeless = (replies: object[]) =>
    JSON.parse(JSON.stringify(replies, (key, value) => (/^now_utc_iso$/i.test(key) ? undefined : value)));

  const expected = await transcript(npmWay(await openProject(folder)), each(calls));
  const codes = new Set<string | null>(expected.map((reply) => reply.error_code));
  for (const code of [null, "MISSION_NOT_FOUND", "STATUS_READ_PATH_NOT_FOUND", "PATH_REFUSED", "FILE_UNREADABLE"]) {
    assert.ok(codes.has(code), `no call gave ${code}`);
  }
  for (const [name, open] of Object.entries(NATIVE_WAYS)) {
    await t.test(`${name} and npm agree on ${calls.length} calls`, async () => {
      assert.deepEqual(timeless(await transcript(await open(folder), each(calls))), timeless(expected));
    });
  }
});

test("a mission designed from nothing gets the same replies all five ways", async (t) => {
  const calls = async (caller: Caller) => {
    await dataOf(caller, "init", {});
    const mission = await design(caller, STORY);
    await each([
      ["transition", { mission, wp: "WP02", to: "blocked", actor: "builder", note: "Ünïcödé 🐈" }],
      ["transition", { mission, wp: "WP03", to: "done", actor: "builder" }],
      ["start-implementation", { mission, wp: "WP01", actor: "builder" }],
      ["append-history", { mission, wp: "WP01", actor: "builder", note: "A note" }],
      ["plan", { mission, policy: { orchestrator_id: "alone" } }],
      ["mission-state", { mission }],
      ["design-status", { mission }],
      ["doctor", {}],
    ])(caller);
  };
  // Each way has a project of its own, so its place, its ids and its times differ.
  const general = (replies: object[], root: string) => {
    const text = JSON.stringify(replies).replaceAll(root, "ROOT");
    return JSON.parse(
      text
        .replace(/\b(0[0-9A-Z]{25}|0[0-9A-Z]{7}|[0-9a-f]{32})\b/g, "ID")
        .replace(/\d{4}-\d\d-\d\dT[\d:.+Z]+/g, "TIME"),
    );
  };

  const expected = general(await transcript(npmWay(await openMemory()), calls), "/project");
  for (const [name, open] of Object.entries(NATIVE_WAYS)) {
    await t.test(`${name} and npm agree on ${expected.length} calls`, async () => {
      const folder = folderWith();
      assert.deepEqual(general(await transcript(await open(folder), calls), folder), expected);
    });
  }
});

test("a malformed request gets the same usage error wherever requests are JSON", async () => {
  const folder = folderWith(DEMO);
  const calls = each([
    ["mission-state", {}],
    ["mission-state", { mission: 7 }],
    ["mission-state", { mission: HOLDS, colour: "red" }],
    ["list-missions", { only: [1] }],
    ["design-validate", { mission: HOLDS, stage: "later" }],
    ["check-prerequisites", { mission: HOLDS, include_tasks: "yes" }],
    ["lifecycle-advance", { task_id: "ship-holds", errors: -1 }],
  ]);
  const expected = await transcript(npmWay(await openProject(folder)), calls);
  assert.deepEqual([...new Set(expected.map((reply) => reply.error_code))], ["USAGE_ERROR"]);
  for (const [name, open] of Object.entries(NATIVE_WAYS).filter(([name]) => name !== "CLI")) {
    assert.deepEqual(await transcript(await open(folder), calls), expected, name);
  }
});

test("the package's table of verbs is the one that `purrser schema` prints", () => {
  type Schemas = Record<string, { access: string; request: { properties: object; required: string[] } }>;
  const schemas: Schemas = JSON.parse(execFileSync(BINARY, ["schema"], { encoding: "utf8", maxBuffer: 1 << 26 }));
  const printed = Object.entries(schemas).map(([name, { access, request }]) => {
    return [name, [access !== "read", Object.keys(request.properties), request.required]];
  });
  const ours = verbs.map(({ name, writes, fields }) => {
    return [name, [writes, fields.map((field) => field.name), fields.filter(isRequired).map((field) => field.name)]];
  });
  assert.deepEqual(Object.fromEntries(ours), Object.fromEntries(printed));
});
