import { MemoryTree, type Update } from "./files/memory.js";
import { isPlain } from "./files/tree.js";
import { type Options, Project } from "./project.js";
import type { Call, Outcome, Storage, Thread } from "./protocol.js";

export interface MemoryOptions extends Options {
  /** Refuses the verbs that write, and reads each `Blob` only when a verb needs it. */
  readOnly?: boolean;
}

/** Contents, by their path in the project. */
export type Files = Record<string, string | Uint8Array | Blob>;

const bytesOf = async (blob: Blob) => new Uint8Array(await blob.arrayBuffer());

/**
 * A project held in memory. The worker changes only its own copy, and a call's changes are kept
 * when its reply arrives. So a call that is ended at the deadline has written nothing.
 */
export class MemoryProject extends Project {
  readonly #tree = new MemoryTree([]);
  readonly #blobs = new Map<string, Blob>();
  #writable = true;

  static async open(spawn: () => Thread, files: Files, options: MemoryOptions): Promise<MemoryProject> {
    const project = new MemoryProject(spawn, options);
    project.#writable = !options.readOnly;
    await Promise.all(Object.entries(files).map(([path, content]) => project.#add(path, content)));
    await project.start();
    return project;
  }

  /** A copy of every file as it is now, which `openMemory` takes back. */
  files(): Record<string, Uint8Array | Blob> {
    const files = this.#tree.entries().flatMap(([path, entry]) => {
      const content = typeof entry === "string" ? this.#blobs.get(path) : entry.slice();
      return content ? [[path, content]] : [];
    });
    return Object.fromEntries(files);
  }

  protected storage(): Storage {
    return { entries: this.#tree.entries(), writable: this.#writable };
  }

  /**
   * The component cannot wait for a Blob, and handing thousands to a worker takes seconds. So a
   * call, which here only reads, is repeated with the files that it missed until it misses none.
   */
  protected override async ask(thread: Thread, call: Call): Promise<Outcome> {
    const outcome = await thread.ask<Outcome>(call);
    if (outcome.trapped || !outcome.missed?.length) return outcome;
    const supplied = await Promise.all(outcome.missed.map((path) => this.#read(path)));
    this.keep(supplied);
    return this.ask(thread, { ...call, supplied });
  }

  protected override keep(updates: Update[]) {
    for (const update of updates) this.#tree.update(update);
  }

  async #add(path: string, content: Files[string]) {
    if (!isPlain(path)) throw new TypeError(`"${path}" must be a relative path with no ".", ".." or ".git" in it.`);
    if (typeof content === "string") return this.#tree.update([path, new TextEncoder().encode(content)]);
    if (content instanceof Uint8Array) return this.#tree.update([path, new Uint8Array(content)]);
    if (!(content instanceof Blob)) throw new TypeError(`"${path}" must hold a string, a Uint8Array or a Blob.`);
    if (this.#writable) return this.#tree.update([path, await bytesOf(content)]);
    this.#blobs.set(path, content);
    this.#tree.update([path, "unread"]);
  }

  async #read(path: string): Promise<Update> {
    // A browser refuses a picked file that has changed since.
    return [path, await bytesOf(this.#blobs.get(path) as Blob).catch(() => "unreadable" as const)];
  }
}
