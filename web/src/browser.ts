import { type Files, type MemoryOptions, MemoryProject } from "./memory-project.js";
import type { Thread } from "./protocol.js";

export type { Envelope, ErrorCode, Failure, Replies, Requests, Success, VerbName } from "./envelope.js";
export type { Files, MemoryOptions, MemoryProject } from "./memory-project.js";
export type { Options, Project } from "./project.js";

/** Opens a project held in memory. */
export function openMemory(files: Files = {}, options: MemoryOptions = {}): Promise<MemoryProject> {
  return MemoryProject.open(spawn, files, options);
}

function spawn(): Thread {
  const worker = new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
  return {
    ask: (message) =>
      new Promise((resolve, reject) => {
        worker.onmessage = (event) => resolve(event.data);
        worker.onerror = (event) => reject(new Error(event.message || "worker.js or component.js did not load."));
        worker.postMessage(message);
      }),
    end: () => worker.terminate(),
  };
}
