// Reads branches with the `git` command. It is started only if a verb asks about one.

import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import type { Repository } from "./place.js";

const UNDER_WAY = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"];

export function findRepository(root: string): Repository | undefined {
  let top = root;
  for (; !existsSync(join(top, ".git")); top = dirname(top)) {
    if (top === dirname(top)) return undefined;
  }
  let table: string[][] | undefined;
  const reference = (name: string) => {
    table ??= (
      git(root, "for-each-ref", "--format=%(refname) %(objectname) %(symref)", "refs/heads", "refs/remotes/origin") ??
      ""
    )
      .split("\n")
      .map((line) => line.split(" "));
    return table.find((row) => row[0] === name);
  };
  return {
    prefix: top === root ? "" : `${relative(top, root).replaceAll(sep, "/")}/`,
    headOf: (worktree) => head(worktree === undefined ? top : join(root, ".worktrees", worktree)),
    branchTip: (branch) => reference(`refs/heads/${branch}`)?.[1],
    originTip: (branch) => reference(`refs/remotes/origin/${branch}`)?.[1],
    originDefaultBranch: () => reference("refs/remotes/origin/HEAD")?.[2]?.replace("refs/remotes/origin/", ""),
  };
}

function head(checkout: string) {
  if (!existsSync(join(checkout, ".git"))) return undefined;
  // One process tells all three. Before the first commit it tells only the folder.
  const all = git(checkout, "rev-parse", "--absolute-git-dir", "--revs-only", "HEAD", "--symbolic-full-name", "HEAD");
  const [gitFolder = "", commit, name = git(checkout, "symbolic-ref", "--quiet", "HEAD")] = all?.split("\n") ?? [];
  return {
    branch: name?.startsWith("refs/heads/") ? name.replace("refs/heads/", "") : undefined,
    commit,
    busy: UNDER_WAY.some((marker) => existsSync(join(gitFolder, marker))),
  };
}

/** Undefined if git found nothing. It throws the interface's `git-error`. */
function git(folder: string, ...args: string[]): string | undefined {
  // Inside a hook, these would name another repository.
  const env = { ...process.env, GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_COMMON_DIR: undefined };
  const run = spawnSync("git", args, { cwd: folder, env, encoding: "utf8", timeout: 10_000, maxBuffer: 1 << 28 });
  if (run.status === 0) return run.stdout.trimEnd();
  if (run.status === 1) return undefined;
  throw { tag: "failed", val: run.error?.message ?? run.stderr.trim() };
}
