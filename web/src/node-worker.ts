// Node's worker.

import { readFile } from "node:fs/promises";
import { parentPort } from "node:worker_threads";
import { DiskTree } from "./files/disk.js";
import { MemoryTree } from "./files/memory.js";
import { answerer } from "./host/answerer.js";
import { memoryPlace } from "./host/place.js";
import { findRepository } from "./host/repository.js";

const answer = answerer({
  compile: async (url) => WebAssembly.compile(new Uint8Array(await readFile(url))),
  place: (storage) =>
    "folder" in storage
      ? { root: storage.folder, tree: new DiskTree(storage.folder), repository: () => findRepository(storage.folder) }
      : memoryPlace(new MemoryTree(storage.entries), storage.writable),
});

parentPort?.on("message", async (message) => parentPort?.postMessage(await answer(message)));
