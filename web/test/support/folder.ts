import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** The regular files in a folder, apart from git's own, in the form that `openMemory` takes. */
export function filesIn(root: string): Record<string, Uint8Array> {
  const below = (prefix: string): [string, Uint8Array][] =>
    readdirSync(join(root, prefix), { withFileTypes: true }).flatMap((entry) => {
      const path = prefix + entry.name;
      if (entry.name === ".git") return [];
      if (entry.isDirectory()) return below(`${path}/`);
      return entry.isFile() ? [[path, new Uint8Array(readFileSync(join(root, path)))]] : [];
    });
  return Object.fromEntries(below(""));
}
