// Projects that the component reads in a Worker, with no server.

import { type Files, openMemory, type Project } from "../../src/browser.js";
import { isWithin } from "../../src/files/tree.js";
import { isState, STATE_FOLDERS, TASKS } from "../../src/host/layout.js";
import { buildDemo } from "../demo/build.js";
import type { Source } from "./source.js";

export async function demoSource(): Promise<Source> {
  return sourceOf(await buildDemo(openMemory), "demo", "Demo project");
}

/** Walks the state folders alone, so the size of the rest of the project does not matter. */
export async function pickedSource(root: FileSystemDirectoryHandle): Promise<Source> {
  const files: Files = {};
  const walk = async (folder: FileSystemDirectoryHandle, prefix: string) => {
    const work = [];
    for await (const entry of folder.values()) {
      const path = prefix + entry.name;
      if (entry.kind === "directory" && leadsToState(path)) work.push(walk(entry, `${path}/`));
      if (entry.kind === "file" && isState(path)) work.push(entry.getFile().then((file) => (files[path] = file)));
    }
    await Promise.all(work);
  };
  await walk(root, "");
  return folderSource(root.name, files);
}

/** For browsers whose only way to a folder is a file input. */
export function uploadedSource(picked: File[]): Promise<Source> {
  const located = picked.map((file) => [file.webkitRelativePath.replace(/^[^/]*\//, ""), file] as const);
  const name = picked[0]?.webkitRelativePath.split("/")[0] ?? "The folder";
  return folderSource(name, Object.fromEntries(located.filter(([path]) => isState(path))));
}

function leadsToState(path: string): boolean {
  return isState(path) || isWithin(TASKS, path) || path === ".worktrees" || isState(`${path}/kitty-specs`);
}

async function folderSource(name: string, files: Files): Promise<Source> {
  if (Object.keys(files).length === 0) {
    throw new Error(`${name} has no files in ${STATE_FOLDERS.join(", ")} or ${TASKS}. Pick a project's top folder.`);
  }
  return sourceOf(await openMemory(files, { readOnly: true }), "folder", name);
}

function sourceOf(project: Project, kind: Source["kind"], name: string): Source {
  return {
    kind,
    name,
    writable: kind === "demo",
    call: (verb, request) => project.call(verb, request),
    watch: (watcher) => watcher.ready(),
    close: () => project.close(),
  };
}
