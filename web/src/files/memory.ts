import { ancestors, type FileTree, type Kind, type OpenFile } from "./tree.js";

export type Content = Uint8Array | Blob;
export type Entry = Content | "folder";
/** A path, and what is there from now on. */
export type Update = [path: string, entry: Entry | null];

export class MemoryTree implements FileTree {
  readonly #entries = new Map<string, Entry>();
  readonly #names = new Map<string, Set<string>>();
  readonly #readBlob: ((blob: Blob) => Uint8Array) | undefined;

  constructor(entries: [string, Entry][], readBlob?: (blob: Blob) => Uint8Array) {
    this.#readBlob = readBlob;
    for (const entry of entries) this.update(entry);
  }

  entries(): [string, Entry][] {
    return [...this.#entries];
  }

  update([path, entry]: Update) {
    const cut = path.lastIndexOf("/");
    const [parent, name] = [path.slice(0, Math.max(cut, 0)), path.slice(cut + 1)];
    if (entry === null) {
      this.#entries.delete(path);
      this.#names.get(parent)?.delete(name);
      return;
    }
    if (parent && this.kindAt(parent) !== "directory") {
      if (this.#entries.has(parent)) throw new TypeError(`${parent} is a file, so it cannot hold ${name}.`);
      this.update([parent, "folder"]);
    }
    if (entry !== "folder" && this.kindAt(path) === "directory") throw new TypeError(`${path} is a folder.`);
    this.#entries.set(path, entry);
    this.#names.set(parent, (this.#names.get(parent) ?? new Set<string>()).add(name));
  }

  kindAt(path: string): Kind | undefined {
    const entry = this.#entries.get(path);
    return entry && (entry === "folder" ? "directory" : "regular-file");
  }

  locate(_folder: string, path: string) {
    const entry = this.#entries.get(path);
    if (!entry) throw "no-entry";
    if (entry === "folder") return { path, type: "directory", size: 0 } as const;
    return { path, type: "regular-file", size: entry instanceof Blob ? entry.size : entry.length } as const;
  }

  list(path: string) {
    const names = [...(this.#names.get(path) ?? [])];
    return names.map((name) => ({ name, type: this.kindAt(`${path}/${name}`) ?? "unknown" }));
  }

  open(path: string): OpenFile {
    const bytes = this.bytes(path);
    return { read: (offset, length) => bytes.subarray(offset, offset + length), close() {} };
  }

  /** Whether a file stands where this path needs a folder. */
  isObstructed(path: string): boolean {
    return ancestors(path).some((folder) => this.kindAt(folder) === "regular-file");
  }

  bytes(path: string): Uint8Array {
    const entry = this.#entries.get(path);
    if (!entry || entry === "folder") throw entry ? "is-directory" : "no-entry";
    if (!(entry instanceof Blob)) return entry;
    let bytes: Uint8Array | undefined;
    try {
      bytes = this.#readBlob?.(entry);
    } catch {
      // A browser refuses a picked file that has changed since.
    }
    if (!bytes) throw "io";
    this.#entries.set(path, bytes);
    return bytes;
  }
}
