import type { Envelope, Failure, Requests, VerbName } from "../src/envelope.js";
import type { Change, ListedMission, Source } from "./sources/source.js";

/** The list of missions, kept current, and a count of changes by which other views know to reload. */
export class Store {
  /** Undefined until the first reply. */
  missions: ListedMission[] | undefined;
  failure: Failure | undefined;
  /** Why changes no longer arrive. */
  outage: string | undefined;
  /** Why the last change made from this page is on disk and not in git. */
  uncommitted: string | undefined;

  readonly #listeners = new Set<() => void>();
  readonly #revisions = new Map<string, number>();
  #reloads = 0;
  #taskRevision = 0;
  #stale: Set<string> | "all" = new Set();
  #isLoading = false;

  constructor(readonly source: Source) {
    source.watch({
      ready: () => this.#reload(),
      changed: (change) => this.#changed(change),
      lost: (why) => {
        // A server that cannot watch the project may still answer.
        if (!this.missions) this.#reload();
        this.outage = why;
        this.#notify();
      },
    });
  }

  subscribe(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  revisionOf(mission: string): number {
    return this.#reloads + (this.#revisions.get(mission) ?? 0);
  }

  get taskRevision(): number {
    return this.#reloads + this.#taskRevision;
  }

  /** Calls a verb that changes a mission. Even a refusal may mean that the page is behind. */
  async act<V extends VerbName>(verb: V, request: Requests[V] & { mission: string }): Promise<Envelope<V>> {
    const reply = await this.source.call(verb, request);
    const { commit_detail } = reply.data as { commit_detail?: string | null };
    this.uncommitted = (this.source.kind === "live" && reply.success && commit_detail) || undefined;
    this.#changed({ missions: [request.mission], tasks: false });
    return reply;
  }

  #reload() {
    this.outage = undefined;
    this.#reloads += 1;
    this.#stale = "all";
    this.#notify();
    this.#load();
  }

  #changed({ missions, tasks }: Change) {
    if (tasks) this.#taskRevision += 1;
    for (const mission of missions) {
      this.#revisions.set(mission, (this.#revisions.get(mission) ?? 0) + 1);
      if (this.#stale !== "all") this.#stale.add(mission);
    }
    if (this.failure) this.#stale = "all";
    this.#notify();
    this.#load();
  }

  /** One request at a time, so that an old reply never replaces a newer one. */
  async #load() {
    if (this.#isLoading) return;
    this.#isLoading = true;
    while (this.#stale === "all" || this.#stale.size > 0) {
      const asked = this.#stale;
      this.#stale = new Set();
      const reply = await this.source.call("list-missions", asked === "all" ? {} : { only: [...asked] });
      this.failure = reply.success ? undefined : reply;
      if (reply.success) {
        const kept = asked === "all" ? [] : (this.missions ?? []).filter(({ mission }) => !asked.has(mission));
        this.missions = [...kept, ...reply.data.missions];
      }
      this.#notify();
    }
    this.#isLoading = false;
  }

  #notify() {
    for (const listener of this.#listeners) listener();
  }
}
