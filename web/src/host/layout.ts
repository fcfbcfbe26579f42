// Which paths of a project the component may touch.

import { isPlain, isWithin } from "../files/tree.js";

/** Every call may read these. It asks for any other with `project.reveal`. */
export const STATE_FOLDERS = ["kitty-specs", ".kittify", "kitty-ops"];
export const TASKS = ".agent/state";
export const AGENT_COMMANDS = ".agent/lifecycle.toml";
/** What checkpoints hold. The native host has a store of its own, and never looks here. */
export const MEMORY_STORE = `${TASKS}/.memory`;
/** `init` adds lines to these. */
export const RULE_FILES = [".gitignore", ".gitattributes"];

/** `prefix` is the project's place in its repository. */
export function isState(path: string, prefix = ""): boolean {
  const inCoordination = /^\.worktrees\/[^/]*-coord\/(.*)/s.exec(path)?.[1] ?? "";
  const isOwn = [...STATE_FOLDERS, TASKS].some((folder) => isWithin(path, folder));
  return isPlain(path) && (isOwn || isWithin(inCoordination, `${prefix}kitty-specs`));
}
