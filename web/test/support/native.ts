// The native binary, and scratch projects for it.

import { type ChildProcess, execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { type Caller, POLICY } from "../../dashboard/demo/tell.js";
import { verbs } from "../../src/generated/component.js";
import type { Files } from "../../src/memory-project.js";

export const BIN_DIR = resolve(process.env.PURRSER_BIN_DIR ?? "../target/debug");
export const BINARY = join(BIN_DIR, "purrser");

// The settings of whoever runs the tests stay out of them.
Object.assign(process.env, {
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_AUTHOR_NAME: "Test",
  GIT_AUTHOR_EMAIL: "test@example.com",
  GIT_COMMITTER_NAME: "Test",
  GIT_COMMITTER_EMAIL: "test@example.com",
});

const scratch = realpathSync(mkdtempSync(join(tmpdir(), "purrser-web-")));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

export function folderWith(files: Files = {}): string {
  const folder = mkdtempSync(join(scratch, "project-"));
  writeFiles(folder, files);
  return folder;
}

export function writeFiles(folder: string, files: Files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content as string | Uint8Array);
  }
}

export const git = (folder: string, ...args: string[]) => execFileSync("git", args, { cwd: folder, encoding: "utf8" });

export function repositoryWith(files: Files): string {
  const folder = folderWith({ "README.md": "A project.\n", ...files });
  // Missions made in memory are for `main`, so new ones stay there too.
  appendFileSync(join(folder, ".kittify/config.yaml"), "protection: {protected_branches: []}\n");
  git(folder, "init", "--quiet", "--initial-branch=main");
  git(folder, "add", "--all");
  git(folder, "commit", "--quiet", "--message", "Start");
  return folder;
}

/** A caller that gives a policy to each verb that takes one. */
export function callerOf(send: (verb: string, request: Record<string, unknown>) => unknown): Caller {
  const takesPolicy = (name: string) =>
    verbs.some((verb) => verb.name === name && verb.fields.some((field) => field.name === "policy"));
  const call = async (verb: string, request: object) =>
    send(verb, { ...(takesPolicy(verb) && { policy: POLICY }), ...request });
  return { call } as Caller;
}

export function cli(folder: string): Caller {
  return callerOf((verb, request) => {
    const flags = Object.entries(request).flatMap(([name, value]) => {
      const flag = `--${name.replaceAll("_", "-")}`;
      if (value === undefined || typeof value === "boolean") return value ? [flag] : [];
      const kind = verbs.find((known) => known.name === verb)?.fields.find((field) => field.name === name)?.kind;
      if (kind === "texts" && Array.isArray(value)) return [flag, ...value];
      return [flag, typeof value === "string" ? value : JSON.stringify(value)];
    });
    const run = spawnSync(BINARY, [verb, ...flags], { cwd: folder, encoding: "utf8" });
    if (!run.stdout) throw run.error ?? new Error(run.stderr);
    return JSON.parse(run.stdout);
  });
}

export async function startServer(folder: string, ...args: string[]) {
  const server = spawn(BINARY, args, { cwd: folder, stdio: ["ignore", "pipe", "inherit"] });
  for await (const url of createInterface(server.stdout)) return { url: new URL(url), stop: () => stop(server) };
  throw new Error(`purrser ${args[0]} ended without printing its address`);
}

async function stop(child: ChildProcess) {
  if (child.exitCode === null && child.kill()) await once(child, "exit");
}
