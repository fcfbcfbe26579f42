// All that the component can reach during one call.

import type { ErrorCode } from "../envelope.js";
import type { Update } from "../files/memory.js";
import { ancestors, isPlain } from "../files/tree.js";
import type { Context } from "../generated/interfaces/purrser-core-types.js";
import type { Change } from "../generated/interfaces/purrser-core-writes.js";
import type { ImportObject } from "../generated/purrser.js";
import { isState, STATE_FOLDERS } from "./layout.js";
import type { Place, Repository } from "./place.js";
import { Descriptor, DirectoryEntryStream, random, wallClock } from "./wasi.js";
import { applyChanges } from "./writes.js";

const PLAN = "PLAN.md";
const PLAN_LIMIT = 16 << 20;

export class Sandbox {
  readonly updates: Update[] = [];
  readonly repository: Repository | undefined;
  /** Why the component is about to trap, if that is known. */
  stop: { code: ErrorCode; message: string } | undefined;
  readonly #folders = new Set<string>();

  constructor(
    private readonly place: Place,
    private readonly verbWrites: boolean,
  ) {
    this.repository = place.repository?.();
  }

  context(): Context {
    const grants = { inspect: true, write: this.verbWrites && this.place.writable === true, git: false };
    return { root: this.place.root, prefix: this.repository?.prefix ?? "", fromWorktree: false, grants };
  }

  /** Gives the reason if a state folder cannot be offered. */
  openStateFolders(): string | undefined {
    return STATE_FOLDERS.map((folder) => this.reveal(folder)).find(Boolean);
  }

  /** Gives the reason if it refuses. A link on the way could lead anywhere, even to `.git`. */
  reveal(folder: string): string | undefined {
    if (!isState(folder, this.repository?.prefix)) return `${folder} is not a state folder.`;
    const link = [...ancestors(folder), folder].find((path) => this.place.tree.kindAt(path) === "symbolic-link");
    if (link) return `${this.place.root}/${link} is a symbolic link. Put a real folder in its place.`;
    this.#folders.add(folder);
    return undefined;
  }

  preopens(): [Descriptor, string][] {
    const existing = [...this.#folders].filter((folder) => this.place.tree.kindAt(folder) === "directory");
    return existing.map((folder) => [new Descriptor(this.place.tree, folder), folder]);
  }

  exists(path: string): boolean {
    return isPlain(path) && this.place.tree.kindAt(path) !== undefined;
  }

  plan(): Uint8Array | undefined {
    const kind = this.place.tree.kindAt(PLAN);
    if (!kind) return undefined;
    if (kind !== "regular-file") throw "it is not a regular file";
    const file = this.place.tree.open(PLAN);
    try {
      return file.read(0, PLAN_LIMIT);
    } finally {
      file.close();
    }
  }

  apply(changes: Change[]): boolean {
    const { memory, writable } = this.place;
    if (!this.verbWrites || !writable || !memory) throw { tag: "refused", val: "This call may not write." };
    const updates = applyChanges(memory, changes);
    this.updates.push(...updates);
    return updates.length > 0;
  }
}

/** One instance serves many calls, so each import asks for the sandbox of the call under way. */
export function imports(current: () => Sandbox): ImportObject {
  const offered: Record<string, Record<string, unknown>> = {
    "wasi:clocks/wall-clock": wallClock,
    "wasi:random/random": random,
    "wasi:filesystem/types": { Descriptor, DirectoryEntryStream },
    "wasi:filesystem/preopens": { getDirectories: () => current().preopens() },
    "purrser:core/diagnostics": {
      panicked(message: string) {
        current().stop = { code: "INTERNAL_ERROR", message: `The component stopped: ${message}.` };
      },
    },
    "purrser:core/project": {
      exist: (paths: string[]) => paths.map((path) => current().exists(path)),
      readPlan: () => current().plan(),
      reveal(folder: string) {
        const refusal = current().reveal(folder);
        if (refusal) throw refusal;
      },
    },
    // Calls run one at a time, so there is nobody to lock out.
    "purrser:core/writes": { lock() {}, apply: (changes: Change[]) => current().apply(changes) },
    "purrser:core/git": {
      headOf: (worktree?: string) => current().repository?.headOf(worktree),
      branchTip: (branch: string) => current().repository?.branchTip(branch),
      originTip: (branch: string) => current().repository?.originTip(branch),
      originDefaultBranch: () => current().repository?.originDefaultBranch(),
    },
  };
  const unsupported = (name: string) => () => {
    const message = `This needs \`${name}\`, which the npm package does not provide. Use the \`purrser\` command.`;
    current().stop = { code: "UNSUPPORTED_CAPABILITY", message };
    throw new Error(message);
  };
  const interfaceNamed = (name: string) =>
    new Proxy({}, { get: (_, member: string) => offered[name]?.[member] ?? unsupported(name) });
  return new Proxy({} as ImportObject, { get: (_, name: string) => interfaceNamed(name) });
}
