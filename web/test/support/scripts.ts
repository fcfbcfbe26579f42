// Edits and lifecycle requests, as data that can be played anywhere.

import type { VerbName } from "../../src/envelope.js";

export type Edits = Record<string, string | null>;
export type Step = { write: Edits } | { verb: VerbName; request: object };

export const ask = (name: string, request: object = {}): Step => ({
  verb: `lifecycle-${name}` as VerbName,
  request: { task_id: "task", ...request },
});
const write = (edits: Edits): Step => ({ write: edits });

/** A task from start to finish, with each kind of checkpoint and each way that a restore is refused. */
export const WHOLE_TASK: Step[] = [
  write({
    ".gitignore": "build/\n*.log\n!keep.log\n/?\nvoilà\n",
    voilà: "ignored",
    ".agent/lifecycle.toml": "",
    "kitty-specs/one/spec.md": "A spec",
    "src/.gitignore": "!build/\n/generated.rs\n",
    "src/main.rs": "one",
    "src/generated.rs": "ignored",
    "src/build/let-in.rs": "one",
    "build/out": "ignored",
    "build/out.log": "ignored twice",
    "docs/guide.md": "one",
    "keep.log": "one",
    "LOUD.LOG": "one",
    "\ufeffmarked": "one",
    "\uff5e": "one",
    "🐈": "",
  }),
  ask("start"),
  ask("advance"),
  write({ "PLAN.md": "A plan" }),
  ask("advance", { approved_by: "owner" }),

  write({ "src/main.rs": "two", "src/build/let-in.rs": "two", "new/deep/file": "new", "new/run.log": "ignored" }),
  write({ docs: null, "keep.log": null, "keep.log/inside": "new", "\ufeffmarked": "two", "🐈": null, "\uff5e": null }),
  write({ docs: "a file", "build/out": "two", "kitty-specs/one/spec.md": "two", ".agent/lifecycle.toml": "# two" }),
  ask("diff"),
  ask("restore", { dry_run: true }),
  ask("restore"),
  ask("diff"),
  ask("restore", { checkpoint_id: "checkpoint_3" }),

  ask("checkpoint", { files: ["build", "src/main.rs", "not/yet", "kitty-specs/one/spec.md"] }),
  write({ "build/out": "three", "build/out.log": "three", "not/yet": "here", "kitty-specs/one/spec.md": null }),
  ask("restore"),
  ask("checkpoint", { files: [".git/config"] }),
  ask("checkpoint", { files: [".agent/state"] }),

  write({ "keep.log/in-the-way.log": "ignored" }),
  ask("rollback", { before: "execute" }),
  write({ "keep.log/in-the-way.log": null, ".gitignore": "src/\n" }),
  ask("start", { task_id: "other", scope: ["docs"] }),
  ask("checkpoint", { task_id: "other" }),
  ask("rollback", { before: "execute" }),
  ask("rollback", { before: "execute", force: true }),
  ask("restore", { checkpoint_id: "checkpoint_2", force: true }),

  ask("start"),
  ask("advance", { approved_by: "owner" }),
  ask("advance"),
  ask("advance", { errors: 0 }),
  ask("prune", { keep: 1 }),
  ask("restore", { checkpoint_id: "checkpoint_2" }),
  ask("restore", { task_id: "other", force: true }),
  ask("restore", { force: true }),
  ask("advance"),
  ask("advance", { lessons: "None" }),
  ask("status"),
  ask("list"),
];

const NAMES = ["a", "b", "c.log", "[d]"];
const PATTERNS = ["a", "/b", "a/", "!a/", "*.log", "!c.log", "a/b", "**/b/", "b/**", "*", "!*/", "\\[d]", "a/*", "!b"];

/** Edits, ignore rules and requests that keep running into each other. A seed always gives the same ones. */
export function randomScript(seed: number, length: number): Step[] {
  let state = seed;
  const below = (limit: number) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return (state >>> 8) % limit;
  };
  const pick = <Item>(items: Item[]) => items[below(items.length)] as Item;
  const path = (depth = 1 + below(3)) => Array.from({ length: depth }, () => pick(NAMES)).join("/");
  const earlier = () => ({ checkpoint_id: `checkpoint_${1 + below(length >> 3)}` });
  const kinds: (() => Step)[] = [
    ...Array(4).fill(() => write({ [path()]: `text ${below(3)}` })),
    () => write({ [path()]: null }),
    () => write({ [pick([".gitignore", `${path(1)}/.gitignore`])]: `${pick(PATTERNS)}\n${pick(PATTERNS)}\n` }),
    () => ask("checkpoint", pick([{}, { files: [path(), path()] }])),
    () => ask("diff", earlier()),
    () => ask("restore", pick([{}, earlier(), earlier()])),
    () => (below(4) ? ask("restore") : ask("prune", earlier())),
  ];
  return [ask("start"), ...Array.from({ length }, () => pick(kinds)())];
}
