import type { Envelope, Replies, Requests, VerbName } from "../../src/envelope.js";

/** The folders of the missions that changed, and whether any lifecycle task did. */
export interface Change {
  missions: string[];
  tasks: boolean;
}

export interface Watcher {
  /** Anything may have changed before this. */
  ready(): void;
  changed(change: Change): void;
  lost(why: string): void;
}

/** Where the views get their answers: a server, or the component in a Worker. */
export interface Source {
  kind: "live" | "folder" | "demo";
  name: string;
  writable: boolean;
  call<V extends VerbName>(verb: V, request: Requests[V]): Promise<Envelope<V>>;
  watch(watcher: Watcher): void;
  close(): void;
}

export type ListedMission = Replies["list-missions"]["missions"][number];
export type DesignStatus = Replies["design-status"];
export type WorkPackage = Replies["mission-state"]["work_packages"][number];
export type Summary = Replies["mission-state"]["summary"];
export type Lane = keyof Summary;
