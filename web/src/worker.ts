// The browser's worker.

import { MemoryTree } from "./files/memory.js";
import { answerer } from "./host/answerer.js";
import { memoryPlace } from "./host/place.js";

const answer = answerer({
  async compile(url) {
    const response = await fetch(url);
    if (!response.ok) throw new Error(`${url} gave status ${response.status}.`);
    // Streaming needs this type, which not every static server sends.
    return WebAssembly.compileStreaming(
      new Response(response.body, { headers: { "content-type": "application/wasm" } }),
    );
  },
  place(storage) {
    if ("folder" in storage) throw new Error("A browser cannot open a folder by its path.");
    return memoryPlace(new MemoryTree(storage.entries), storage.writable);
  },
});

addEventListener("message", (event) => answer(event.data).then((reply) => postMessage(reply), reportError));
