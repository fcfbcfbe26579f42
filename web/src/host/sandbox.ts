// All that the component can reach during one call.

import type { ErrorCode } from "../envelope.js";
import type { Update } from "../files/memory.js";
import { ancestors, isPlain } from "../files/tree.js";
import type { Context } from "../generated/interfaces/purrser-core-types.js";
import type { Change } from "../generated/interfaces/purrser-core-writes.js";
import { Snapshots } from "../snapshots/snapshots.js";
import { isState, STATE_FOLDERS } from "./layout.js";
import type { Place, Repository } from "./place.js";
import { Descriptor } from "./wasi.js";
import { updatesFor } from "./writes.js";

const PLAN = "PLAN.md";
const PLAN_LIMIT = 16 << 20;

export class Sandbox {
  readonly updates: Update[] = [];
  readonly repository: Repository | undefined;
  /** Only a project in memory has them. */
  readonly snapshots: Snapshots | undefined;
  /** Why the component is about to trap, if that is known. */
  stop: { code: ErrorCode; message: string } | undefined;
  readonly #folders = new Set<string>();

  constructor(
    private readonly place: Place,
    private readonly verbWrites: boolean,
  ) {
    this.repository = place.repository?.();
    this.snapshots = place.memory && new Snapshots(place.memory, (update) => this.#write(update));
  }

  context(): Context {
    const grants = { inspect: true, write: this.#writableTree() !== undefined, git: false };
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
    const tree = this.#writableTree();
    if (!tree) throw { tag: "refused", val: "This call may not write." };
    const updates = updatesFor(tree, changes);
    for (const update of updates) this.#write(update);
    return updates.length > 0;
  }

  #write(update: Update) {
    const tree = this.#writableTree();
    if (!tree) throw new Error("this call may not write");
    tree.update(update);
    this.updates.push(update);
  }

  #writableTree() {
    return this.verbWrites && this.place.writable ? this.place.memory : undefined;
  }
}
