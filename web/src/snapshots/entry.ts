// A snapshot is a tree of entries. Each folder's listing is stored under its hash, so an unchanged one costs nothing.

import { isPlain, isWithin } from "../files/tree.js";
import { AGENT_COMMANDS, TASKS } from "../host/layout.js";

/**
 * How much of a path a snapshot speaks for.
 *
 * - `passage`: only its listed children. Without any, it was ignored or left out, and a restore never touches it.
 * - `itself`: the path and its listed children.
 * - `named`: the path and all below it, even if a rule ignores the path.
 * - `found`: the path and all below it.
 */
export type Reach = "passage" | "itself" | "named" | "found";

export type Shape = "file" | "folder" | "absent";

export type Entry = {
  name: string;
  reach: Reach;
  /** The hash of the listing below it. */
  children?: string;
} & ({ shape: "folder" | "absent" } | { shape: "file"; hash: string; size: number });

export const isWhole = (reach: Reach) => reach === "named" || reach === "found";

/** Whether no snapshot may read or write this path. */
export const isProtected = (path: string) =>
  !isPlain(path) || [TASKS, AGENT_COMMANDS].some((ours) => isWithin(path.toLowerCase(), ours));

/** Each name once, in the order of their UTF-8 bytes, as the native host lists them. */
export function inOrder(names: Iterable<string>): string[] {
  return [...new Set(names)].sort((a, b) => {
    let at = 0;
    while (at < a.length && a[at] === b[at]) at++;
    return (a.codePointAt(at) ?? -1) - (b.codePointAt(at) ?? -1);
  });
}
