// Answers verbs on standard input with the built package, a line each, for `cargo xtask bench` to time.
//
//   node --import tsx bench/caller.ts disk|memory PROJECT_DIR

import { createInterface } from "node:readline";
import { filesIn } from "../test/support/folder.js";
import { openMemory, openProject } from "../test/support/package.js";

const [place = "", folder] = process.argv.slice(2);
if (!["disk", "memory"].includes(place) || !folder) throw new Error("Usage: caller.ts disk|memory PROJECT_DIR");

const memory = place === "memory" ? await openMemory(filesIn(folder)) : undefined;
const project = memory ?? (await openProject(folder));
/** Each host keeps its own checkpoints, and only the native one has worktrees. */
const isShared = (path: string) => !/^\.(agent|worktrees)\//.test(path);
const print = (line: object) => console.log(JSON.stringify(line));

print({ ready: true });
for await (const line of createInterface(process.stdin)) {
  const { verb, request, reload } = JSON.parse(line);
  if (reload) {
    if (!memory) throw new Error("A project on disk needs no reload.");
    const gone = Object.keys(memory.files())
      .filter(isShared)
      .map((path) => [path, null]);
    await memory.write(
      Object.fromEntries([...gone, ...Object.entries(filesIn(folder)).filter(([path]) => isShared(path))]),
    );
    print({ ready: true });
  } else {
    const start = performance.now();
    const reply = await project.call(verb, request);
    print({ reply, ms: performance.now() - start });
  }
}
await project.close();
