import { type Envelope, failure, messageOf, type Requests, type VerbName } from "./envelope.js";
import type { Update } from "./files/memory.js";
import type { Call, Opened, Outcome, Storage, Thread } from "./protocol.js";

export interface Options {
  /** The time limit of each call, in milliseconds. Default: 30,000. */
  timeout?: number;
  /** Fills in for requests that give no `policy`. */
  policy?: object;
}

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
    return this.inTurn(() => this.#run(verb, request)) as Promise<Envelope<V>>;
  }

  /** Ends the worker once the calls made so far have their replies. A later call starts another. */
  close(): Promise<void> {
    return this.inTurn(async () => this.#stop());
  }

  protected abstract storage(): Storage;

  protected ask(thread: Thread, call: Call): Promise<Outcome> {
    return thread.ask(call);
  }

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

  protected inTurn<T>(work: () => Promise<T>): Promise<T> {
    const done = this.#queue.then(work);
    this.#queue = done.catch(() => {});
    return done;
  }

  async #run(verb: string, request: unknown): Promise<Envelope> {
    let timer: ReturnType<typeof setTimeout> | undefined;
    try {
      const thread = await this.start();
      const deadline = new Promise<void>((resolve) => {
        timer = setTimeout(resolve, this.#timeout);
      });
      const outcome = await Promise.race([this.ask(thread, { verb, request }), deadline]);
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
