// The messages between a project and its worker.

import type { Envelope } from "./envelope.js";
import type { Entry, Update } from "./files/memory.js";

export type Storage = { folder: string } | { entries: [string, Entry][]; writable: boolean };

export interface Opening {
  storage: Storage;
  policy: object | undefined;
}

export interface Opened {
  contractVersion: string;
}

export interface Call {
  verb: string;
  request: unknown;
}

/** Changes that the worker's copy of the files lacks. */
export interface Edit {
  updates: Update[];
}

export type Message = Opening | Call | Edit;

export interface Outcome {
  envelope: Envelope;
  updates: Update[];
  /** The instance cannot be entered again, and its updates do not count. */
  trapped: boolean;
  /** Unread files that the call wanted. If there are any, its envelope does not count. */
  missed?: string[];
}

/** A worker, as a browser and Node both have it. It takes one message at a time. */
export interface Thread {
  ask<Reply>(message: Message): Promise<Reply>;
  end(): void;
}
