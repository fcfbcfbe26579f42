// Saved content, by its SHA-256. It is kept among the project's own files, so it outlives the worker as they do.

import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import type { MemoryTree, Update } from "../files/memory.js";
import { join } from "../files/tree.js";
import { MEMORY_STORE } from "../host/layout.js";
import type { Entry } from "./entry.js";

/** A file's bytes are replaced and never edited, so each is hashed once. */
const hashes = new WeakMap<Uint8Array, string>();

export function hashOf(bytes: Uint8Array): string {
  const hash = hashes.get(bytes) ?? bytesToHex(sha256(bytes));
  hashes.set(bytes, hash);
  return hash;
}

const storedAt = (hash: string) => join(MEMORY_STORE, hash);

export class Store {
  /** How much this call has added. */
  addedBytes = 0;

  constructor(
    readonly tree: MemoryTree,
    private readonly write: (update: Update) => void,
  ) {}

  /** Gives the hash. With `place`, the bytes go there as a plain copy. */
  put(bytes: Uint8Array, place = storedAt(hashOf(bytes))): string {
    const hash = hashOf(bytes);
    if (!this.#holds(hash, place)) {
      this.write([place, bytes]);
      this.addedBytes += bytes.length;
    }
    return hash;
  }

  get(hash: string, place = storedAt(hash)): Uint8Array {
    if (!this.#holds(hash, place)) throw new Error("its saved content is damaged or missing");
    return this.tree.bytes(place);
  }

  /** Undefined for no entries. */
  putListing(entries: Entry[]): string | undefined {
    return entries.length > 0 ? this.#putJson(entries) : undefined;
  }

  childrenOf({ children }: Entry): Entry[] {
    return children ? this.#getJson(children) : [];
  }

  /** A snapshot's id is the hash of the project's own entry. */
  putRoot(root: Entry): string {
    return this.#putJson(root);
  }

  root(id: string): Entry {
    if (!this.tree.kindAt(storedAt(id))) {
      throw new Error("this project lacks the checkpoint's content. If the `purrser` command saved it, use that");
    }
    return this.#getJson(id);
  }

  /** Every entry below this one, with its path. A folder comes before what it holds. */
  *below(entry: Entry, folder = ""): Generator<[string, Entry]> {
    for (const child of this.childrenOf(entry)) {
      const path = join(folder, child.name);
      yield [path, child];
      yield* this.below(child, path);
    }
  }

  /** Deletes what none of these snapshots needs, and gives the bytes freed. */
  collect(ids: string[]): number {
    const [needed, walked] = [new Set(ids), new Set<string>()];
    // A listing that is damaged, or that the native host has, must not stop the pruning.
    const isSound = (hash: string) => this.#holds(hash, storedAt(hash));
    const mark = (entry: Entry) => {
      if (entry.shape === "file") needed.add(entry.hash);
      if (!entry.children || walked.has(entry.children)) return;
      walked.add(entry.children);
      if (isSound(entry.children)) this.childrenOf(entry).forEach(mark);
    };
    for (const id of ids.filter(isSound)) mark(this.root(id));

    let freed = 0;
    for (const hash of this.tree.names(MEMORY_STORE).filter((hash) => !needed.has(hash) && !walked.has(hash))) {
      freed += this.tree.locate(MEMORY_STORE, storedAt(hash)).size;
      this.write([storedAt(hash), null]);
    }
    return freed;
  }

  #holds(hash: string, place: string): boolean {
    return this.tree.kindAt(place) === "regular-file" && hashOf(this.tree.bytes(place)) === hash;
  }

  #putJson(value: Entry | Entry[]): string {
    return this.put(new TextEncoder().encode(JSON.stringify(value)));
  }

  #getJson<Value>(hash: string): Value {
    return JSON.parse(new TextDecoder().decode(this.get(hash)));
  }
}
