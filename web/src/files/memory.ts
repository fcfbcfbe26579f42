import { ancestors, type FileTree, join, type Kind, type OpenFile } from "./tree.js";

/** An `unread` file is a Blob that no verb has needed yet. */
export type Entry = Uint8Array | "folder" | "unread" | "unreadable";
/** A path, and what is there from now on. `null` removes it, with all that it holds. */
export type Update = [path: string, entry: Entry | null];

export class MemoryTree implements FileTree {
  readonly #entries = new Map<string, Entry>();
  readonly #names = new Map<string, Set<string>>();
  readonly #missed = new Set<string>();

  constructor(updates: Update[]) {
    for (const update of updates) this.update(update);
  }

  entries(): [string, Entry][] {
    return [...this.#entries];
  }

  update([path, entry]: Update) {
    const cut = path.lastIndexOf("/");
    const [parent, name] = [path.slice(0, Math.max(cut, 0)), path.slice(cut + 1)];
    if (entry === null) {
      for (const child of this.names(path)) this.update([join(path, child), null]);
      this.#entries.delete(path);
      this.#names.delete(path);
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
    return { path, type: "regular-file", size: typeof entry === "string" ? 0 : entry.length } as const;
  }

  /** The empty path is the project. */
  names(folder: string): string[] {
    return [...(this.#names.get(folder) ?? [])];
  }

  list(path: string) {
    return this.names(path).map((name) => ({ name, type: this.kindAt(join(path, name)) ?? "unknown" }));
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
    if (entry === "unread") this.#missed.add(path);
    if (typeof entry === "string") throw "io";
    return entry;
  }

  /** The unread files that were wanted since this was last asked. */
  takeMissed(): string[] {
    const missed = [...this.#missed];
    this.#missed.clear();
    return missed;
  }
}
