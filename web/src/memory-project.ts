import { MemoryTree, type Update } from "./files/memory.js";
import { isPlain } from "./files/tree.js";
import { type Options, Project } from "./project.js";
import type { Call, Outcome, Storage, Thread } from "./protocol.js";

export interface MemoryOptions extends Options {
  /** Refuses the verbs that write, and reads each `Blob` only when a verb needs it. */
  readOnly?: boolean;
}

type Content = string | Uint8Array | Blob;

/** Contents, by their path in the project. */
export type Files = Record<string, Content>;

/**
 * A project held in memory. The worker changes only its own copy, and a call's changes are kept
 * when its reply arrives. So a call that is ended at the deadline has written nothing.
 */
export class MemoryProject extends Project {
  #tree = new MemoryTree([]);
  readonly #blobs = new Map<string, Blob>();
  #writable = true;

  static async open(spawn: () => Thread, files: Files, options: MemoryOptions): Promise<MemoryProject> {
    const project = new MemoryProject(spawn, options);
    project.#writable = !options.readOnly;
    project.keep(await project.#takeAll(files));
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

  /** Writes all of these files or none, in turn with the calls. `null` removes a file, or a whole folder. */
  write(files: Record<string, Content | null>): Promise<void> {
    return this.inTurn(async () => {
      if (!this.#writable) throw new TypeError("The project was opened with `readOnly`.");
      const updates = await this.#takeAll(files);
      const thread = await this.start();
      this.#tree = new MemoryTree([...this.#tree.entries(), ...updates]);
      await thread.ask({ updates });
    });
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
    const updates = await Promise.all(outcome.missed.map((path) => this.#read(path)));
    this.keep(updates);
    await thread.ask({ updates });
    return this.ask(thread, call);
  }

  protected override keep(updates: Update[]) {
    for (const update of updates) this.#tree.update(update);
  }

  #takeAll(files: Record<string, Content | null>): Promise<Update[]> {
    return Promise.all(Object.entries(files).map(([path, content]) => this.#take(path, content)));
  }

  /** Checks a caller's file, and copies it. */
  async #take(path: string, content: Content | null): Promise<Update> {
    if (!isPlain(path)) throw new TypeError(`"${path}" must be a relative path with no ".", ".." or ".git" in it.`);
    if (content === null) return [path, null];
    if (typeof content === "string") return [path, new TextEncoder().encode(content)];
    if (content instanceof Uint8Array) return [path, new Uint8Array(content)];
    if (!(content instanceof Blob)) throw new TypeError(`"${path}" must hold a string, a Uint8Array or a Blob.`);
    if (this.#writable) return [path, await bytesOf(content)];
    this.#blobs.set(path, content);
    return [path, "unread"];
  }

  async #read(path: string): Promise<Update> {
    // A browser refuses a picked file that has changed since.
    return [path, await bytesOf(this.#blobs.get(path) as Blob).catch(() => "unreadable" as const)];
  }
}

const bytesOf = async (blob: Blob) => new Uint8Array(await blob.arrayBuffer());
