import * as fs from "node:fs";
import { join, relative, sep } from "node:path";
import { type FileTree, isWithin, type Kind, type OpenFile } from "./tree.js";

const WASI_CODES: Record<string, string> = {
  EACCES: "access",
  EISDIR: "is-directory",
  ELOOP: "loop",
  ENAMETOOLONG: "name-too-long",
  ENOENT: "no-entry",
  ENOTDIR: "not-directory",
};

export class DiskTree implements FileTree {
  readonly #root: string;

  /** The root must have no link in it. */
  constructor(root: string) {
    this.#root = root;
  }

  kindAt(path: string): Kind | undefined {
    try {
      const found = fs.lstatSync(join(this.#root, path), { throwIfNoEntry: false });
      return found && kindOf(found);
    } catch {
      return undefined;
    }
  }

  locate(folder: string, path: string) {
    const full = join(this.#root, path);
    const found = translated(() => fs.statSync(full, { throwIfNoEntry: false }));
    if (!found) throw "no-entry";
    const real = translated(() => relative(this.#root, fs.realpathSync.native(full)).replaceAll(sep, "/"));
    if (!isWithin(real, folder)) throw "not-permitted";
    return { path: real, type: kindOf(found), size: found.size };
  }

  list(path: string) {
    const entries = translated(() => fs.readdirSync(join(this.#root, path), { withFileTypes: true }));
    return entries.map((entry) => ({ name: entry.name, type: kindOf(entry) }));
  }

  open(path: string): OpenFile {
    // Since it was located, it may have become a link, or a pipe that would block.
    const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK } = fs.constants;
    const file = translated(() => fs.openSync(join(this.#root, path), O_RDONLY | O_NOFOLLOW | O_NONBLOCK));
    return {
      read(offset, length) {
        const bytes = Buffer.allocUnsafe(length);
        const count = translated(() => fs.readSync(file, bytes, 0, length, offset));
        return bytes.subarray(0, count);
      },
      close: () => fs.closeSync(file),
    };
  }
}

function kindOf(found: fs.Stats | fs.Dirent): Kind {
  if (found.isFile()) return "regular-file";
  if (found.isDirectory()) return "directory";
  return found.isSymbolicLink() ? "symbolic-link" : "unknown";
}

function translated<T>(operation: () => T): T {
  try {
    return operation();
  } catch (error) {
    throw WASI_CODES[(error as NodeJS.ErrnoException).code ?? ""] ?? "io";
  }
}
