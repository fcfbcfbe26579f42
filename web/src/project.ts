import { type Envelope, failure, messageOf, type Requests, type VerbName } from "./envelope.js";
import { type Content, MemoryTree, type Update } from "./files/memory.js";
import { isPlain } from "./files/tree.js";
import type { Opened, Outcome, Storage, Thread } from "./protocol.js";

export interface Options {
  /** The time limit of each call, in milliseconds. Default: 30,000. */
  timeout?: number;
  /** Fills in for requests that give no `policy`. */
  policy?: object;
}

export interface MemoryOptions extends Options {
  /** Makes verbs that write fail with `UNSUPPORTED_CAPABILITY`. */
  readOnly?: boolean;
}

/** Contents, by their path in the project. */
export type Files = Record<string, Content | string>;

const LONGEST_TIMER = 2 ** 31 - 1;

/** A project that verbs are called on. The component runs in a worker, one call at a time. */
export abstract class Project {
  readonly #spawn: () => Thread;
  readonly #policy: object | undefined;
  readonly #timeout: number;
  #thread: Thread | undefined;
  #queue: Promise<unknown> = Promise.resolve();
  #contractVersion = "";

  protected constructor(spawn: () => Thread, { timeout = 30_000, policy }: Options) {
    if (!(timeout > 0)) throw new RangeError(`timeout must be a number of milliseconds above 0, not ${timeout}.`);
    this.#spawn = spawn;
    this.#policy = policy;
    this.#timeout = Math.min(timeout, LONGEST_TIMER);
  }

  /** Calls a verb. It never rejects: whatever goes wrong is an envelope with an error code. */
  call<V extends VerbName>(verb: V, request: Requests[V]): Promise<Envelope<V>> {
    return this.#inTurn(() => this.#run(verb, request)) as Promise<Envelope<V>>;
  }

  /** Ends the worker once the calls made so far have their replies. A later call starts another. */
  close(): Promise<void> {
    return this.#inTurn(async () => this.#stop());
  }

  protected abstract storage(): Storage;

  protected keep(_updates: Update[]): void {}

  protected async start(): Promise<Thread> {
    if (this.#thread) return this.#thread;
    const thread = this.#spawn();
    try {
      const opened = await thread.ask<Opened>({ storage: this.storage(), policy: this.#policy });
      this.#contractVersion = opened.contractVersion;
    } catch (error) {
      thread.end();
      throw error;
    }
    this.#thread = thread;
    return thread;
  }

  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    const done = this.#queue.then(work);
    this.#queue = done;
    return done;
  }

  async #run(verb: string, request: unknown): Promise<Envelope> {
    let timer: ReturnType<typeof setTimeout> | undefined;
    try {
      const thread = await this.start();
      const deadline = new Promise<void>((resolve) => {
        timer = setTimeout(resolve, this.#timeout);
      });
      const outcome = await Promise.race([thread.ask<Outcome>({ verb, request }), deadline]);
      if (outcome && !outcome.trapped) this.keep(outcome.updates);
      else this.#stop();
      const late = `The call took more than ${this.#timeout / 1000} s. Allow more with the \`timeout\` option.`;
      return outcome?.envelope ?? failure(this.#contractVersion, verb, "DEADLINE_EXCEEDED", late);
    } catch (error) {
      this.#stop();
      const code = error instanceof Error && error.name === "DataCloneError" ? "USAGE_ERROR" : "INTERNAL_ERROR";
      return failure(this.#contractVersion, verb, code, `The worker could not take the call: ${messageOf(error)}`);
    } finally {
      clearTimeout(timer);
    }
  }

  #stop() {
    this.#thread?.end();
    this.#thread = undefined;
  }
}

/**
 * A project held in memory. The worker changes only its own copy, and a call's changes are kept
 * when its reply arrives. So a call that is ended at the deadline has written nothing.
 */
export class MemoryProject extends Project {
  readonly #tree = new MemoryTree([]);
  #writable = true;

  static async open(spawn: () => Thread, files: Files, options: MemoryOptions): Promise<MemoryProject> {
    const project = new MemoryProject(spawn, options);
    project.#writable = !options.readOnly;
    for (const [path, content] of Object.entries(files)) {
      if (!isPlain(path)) throw new TypeError(`"${path}" must be a relative path with no ".", ".." or ".git" in it.`);
      project.#tree.update([path, typeof content === "string" ? new TextEncoder().encode(content) : content]);
    }
    await project.start();
    return project;
  }

  /** A copy of every file as it is now, which `openMemory` takes back. */
  files(): Record<string, Content> {
    const files = this.#tree.entries().filter((pair): pair is [string, Content] => pair[1] !== "folder");
    return structuredClone(Object.fromEntries(files));
  }

  protected storage(): Storage {
    return { entries: this.#tree.entries(), writable: this.#writable };
  }

  protected override keep(updates: Update[]) {
    for (const update of updates) this.#tree.update(update);
  }
}
