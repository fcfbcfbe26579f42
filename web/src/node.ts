import { once } from "node:events";
import { realpath, stat } from "node:fs/promises";
import { Worker } from "node:worker_threads";
import { type Files, type MemoryOptions, MemoryProject } from "./memory-project.js";
import { type Options, Project } from "./project.js";
import type { Thread } from "./protocol.js";

export type { Envelope, ErrorCode, Failure, Replies, Requests, Success, VerbName } from "./envelope.js";
export type { Files, MemoryOptions, MemoryProject } from "./memory-project.js";
export type { Options, Project } from "./project.js";

/** Opens the project in this folder, for reading. */
export async function openProject(folder: string, options: Options = {}): Promise<Project> {
  if (!(await stat(folder)).isDirectory()) throw new Error(`${folder} is not a folder.`);
  return DiskProject.open(await realpath(folder), options);
}

/** Opens a project held in memory. */
export function openMemory(files: Files = {}, options: MemoryOptions = {}): Promise<MemoryProject> {
  return MemoryProject.open(spawn, files, options);
}

class DiskProject extends Project {
  #folder = "";

  static async open(folder: string, options: Options) {
    const project = new DiskProject(spawn, options);
    project.#folder = folder;
    await project.start();
    return project;
  }

  protected storage() {
    return { folder: this.#folder };
  }
}

function spawn(): Thread {
  // The parent's flags, such as --input-type, may not suit a worker.
  const worker = new Worker(new URL("./node-worker.js", import.meta.url), { execArgv: [] });
  return {
    async ask(message) {
      worker.postMessage(message);
      worker.ref();
      const [reply] = await once(worker, "message");
      // An idle project does not keep the process alive.
      worker.unref();
      return reply;
    },
    end: () => void worker.terminate(),
  };
}
