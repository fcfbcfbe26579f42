// What a change set does to a project in memory.

import type { Entry, MemoryTree, Update } from "../files/memory.js";
import { isWithin } from "../files/tree.js";
import type { Change } from "../generated/interfaces/purrser-core-writes.js";
import { isState, RULE_FILES, TASKS } from "./layout.js";

/** The changes that make a difference. If one cannot be made, it throws a `write-error`. */
export function updatesFor(tree: MemoryTree, changes: Change[]): Update[] {
  const updates = changes.flatMap((change): Update[] => {
    const entry = outcome(tree, change);
    return entry === undefined ? [] : [[change.path, entry]];
  });
  // The tasks' folder holds copies of the project's files, so git must not see it once it is on a disk.
  const rule = `${TASKS}/.gitignore`;
  if (updates.some(([path]) => isWithin(path, TASKS)) && !tree.kindAt(rule)) {
    updates.push([rule, new TextEncoder().encode("*\n")]);
  }
  return updates;
}

/** What the path will hold. Undefined if the project is already as the change wants it. */
function outcome(tree: MemoryTree, { path, edit }: Change): Entry | null | undefined {
  if (!isState(path) && !(RULE_FILES.includes(path) && edit.tag === "ensure-lines")) {
    throw { tag: "refused", val: `${path} is outside the state folders.` };
  }
  const kind = tree.kindAt(path);
  const wanted = edit.tag === "make-folder" ? "directory" : "regular-file";
  if (tree.isObstructed(path) || (kind && kind !== wanted)) {
    throw { tag: "failed", val: `${path}: a file is where a folder should be, or a folder where a file should be` };
  }
  if (edit.tag === "make-folder") return kind ? undefined : "folder";
  if (edit.tag === "remove") return kind ? null : undefined;

  const old = kind ? tree.bytes(path) : new Uint8Array();
  if (edit.tag === "write") {
    const isSame = kind && old.length === edit.val.length && old.every((byte, at) => byte === edit.val[at]);
    return isSame ? undefined : edit.val;
  }
  const added = edit.tag === "append" ? edit.val : missingLines(old, edit.val);
  if (added.length === 0) return undefined;
  const whole = new Uint8Array(old.length + added.length);
  whole.set(old);
  whole.set(added, old.length);
  return whole;
}

/** What to append so that the file has all of these lines, in its own line ending. */
function missingLines(bytes: Uint8Array, wanted: string[]): Uint8Array {
  const text = new TextDecoder().decode(bytes);
  const ending = text.includes("\r\n") ? "\r\n" : "\n";
  const present = text.split("\n").map((line) => line.trim());
  const added = wanted.flatMap((line) => (present.includes(line) ? [] : line + ending)).join("");
  return new TextEncoder().encode(added && text && !text.endsWith("\n") ? ending + added : added);
}
