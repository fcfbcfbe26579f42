import type { MemoryTree } from "../files/memory.js";
import type { FileTree } from "../files/tree.js";
import type * as Git from "../generated/interfaces/purrser-core-git.js";

/** The reading half of the `git` interface. */
export interface Repository extends Pick<typeof Git, "headOf" | "branchTip" | "originTip" | "originDefaultBranch"> {
  /** The project's place in the repository, ending in `/`. Empty at the top. */
  prefix: string;
}

/** Where a project's files are. */
export interface Place {
  root: string;
  tree: FileTree;
  /** The same tree, if it is in memory. Only such a one can be writable. */
  memory?: MemoryTree;
  writable?: boolean;
  /** A fresh view for each call. */
  repository?(): Repository | undefined;
}

export function memoryPlace(tree: MemoryTree, writable: boolean): Place {
  return { root: "/project", tree, memory: tree, writable };
}
