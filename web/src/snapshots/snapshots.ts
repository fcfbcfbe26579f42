// The `snapshots` interface for a project in memory, as one call sees it.

import { messageOf } from "../envelope.js";
import type { MemoryTree, Update } from "../files/memory.js";
import { isPlain, join } from "../files/tree.js";
import type * as Wit from "../generated/interfaces/purrser-core-snapshots.js";
import { TASKS } from "../host/layout.js";
import { compare, type Difference } from "./compare.js";
import type { Reach } from "./entry.js";
import { save } from "./save.js";
import { Store } from "./store.js";

const MOST_LISTED = 1000;

const encoded = (path: string) => new TextEncoder().encode(path);
const decoded = (path: Wit.Path) => new TextDecoder("utf-8", { ignoreBOM: true }).decode(path);

export class Snapshots implements Omit<typeof Wit, "lock"> {
  readonly #store: Store;
  #compared: { differences: Difference[]; copies: string | undefined } | undefined;
  #staged: Update[] | undefined;

  constructor(
    private readonly tree: MemoryTree,
    private readonly write: (update: Update) => void,
  ) {
    this.#store = new Store(tree, write);
  }

  compare({ id, copies }: Wit.Snapshot): Wit.Difference[] {
    this.#compared = { differences: compare(this.#store, id), copies: copiesIn(copies) };
    return this.#compared.differences.map(describe);
  }

  paths(id: string): Wit.Path[] {
    const entries = [...this.#store.below(this.#store.root(id))];
    return entries.filter(([, { reach }]) => reach !== "passage").map(([path]) => encoded(path));
  }

  save({ paths, leaveOut }: Wit.Selection, copies: Wit.CheckpointFolder | undefined): Wit.Saved {
    return this.#save([...reaching(paths, "named"), ...reaching(leaveOut, "passage")], copiesIn(copies));
  }

  /** Only what the comparison found can be chosen, so no other path can ever be written. */
  stage(paths: Wit.Path[]): Wit.Saved {
    if (!this.#compared) throw new Error("nothing was compared");
    const { differences, copies } = this.#compared;
    const wanted = new Set(paths.map(decoded));
    const chosen = differences.filter(({ path, isIgnored }) => !isIgnored && wanted.has(path));
    this.#staged = chosen.map((difference) => [difference.path, this.#savedContent(difference, copies)]);
    return this.#save(chosen.map(({ path }) => [path, "itself"]));
  }

  putBack() {
    if (!this.#staged) throw new Error("nothing was staged");
    for (const [path, content] of [...this.#staged].reverse()) {
      // A new folder stays if it also holds files that the snapshot does not speak for.
      const stays = content === null && this.tree.names(path).length > 0;
      if (!stays) this.write([path, null]);
    }
    for (const update of this.#staged) if (update[1] !== null) this.write(update);
  }

  discard(folder: Wit.CheckpointFolder) {
    this.write([pathOf(folder), null]);
  }

  collect(keep: string[]): bigint {
    return BigInt(this.#store.collect(keep));
  }

  #savedContent({ path, saved, obstacle }: Difference, copies: string | undefined): Update[1] {
    try {
      if (obstacle) throw new Error(`${obstacle} is in the way, and no checkpoint can hold it. Move it`);
      if (saved.shape === "file") return this.#store.get(saved.hash, copies && join(copies, path));
      return saved.shape === "folder" ? "folder" : null;
    } catch (error) {
      throw new Error(`${path}: ${messageOf(error)}`);
    }
  }

  #save(wanted: [string, Reach][], copies?: string): Wit.Saved {
    const before = this.#store.addedBytes;
    const id = save(this.#store, wanted, copies);
    const files = [...this.#store.below(this.#store.root(id))].filter(([, { shape, reach }]) => {
      return shape === "file" || (shape === "absent" && (reach === "named" || reach === "itself"));
    });
    return {
      id,
      files: files.slice(0, MOST_LISTED).map(([path]) => encoded(path)),
      fileCount: BigInt(files.length),
      bytes: BigInt(files.reduce((sum, [, entry]) => sum + (entry.shape === "file" ? entry.size : 0), 0)),
      storedBytes: BigInt(this.#store.addedBytes - before),
      skipped: [],
    };
  }
}

const reaching = (paths: string[], reach: Reach) => paths.map((path): [string, Reach] => [path, reach]);

function pathOf({ task, number }: Wit.CheckpointFolder): string {
  if (!isPlain(task) || /^\.|\//.test(task)) throw new Error(`\`${task}\` names no task`);
  return `${TASKS}/${task}/checkpoint_${number}`;
}

const copiesIn = (folder: Wit.CheckpointFolder | undefined) => folder && `${pathOf(folder)}/files`;

function describe({ path, saved, now, isIgnored }: Difference): Wit.Difference {
  const [wasFile, isFile] = [saved.shape === "file", now === "file"];
  const isRemoved = wasFile ? !isFile : now === "absent";
  const drift = isRemoved ? "removed" : wasFile ? "modified" : "added";
  return { path: encoded(path), drift: isIgnored ? "ignored" : drift, isFile: wasFile || isFile };
}
