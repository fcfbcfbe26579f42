// The WASI that the component imports: read-only folders, a clock and random bytes.

import { type FileTree, isPlain, type Kind, type OpenFile } from "../files/tree.js";

export class DirectoryEntryStream {
  constructor(private readonly entries: { name: string; type: Kind }[]) {}

  readDirectoryEntry() {
    return this.entries.pop();
  }
}

export class Descriptor {
  constructor(
    private readonly tree: FileTree,
    /** The preopen, which nothing opened from it may leave. */
    private readonly folder: string,
    private readonly path = folder,
    private readonly file?: OpenFile,
  ) {}

  statAt(_flags: object, path: string) {
    const { type, size } = this.locate(path);
    return { type, size: BigInt(size), linkCount: 1n };
  }

  openAt(_flags: object, path: string, { directory }: { directory?: boolean }) {
    const found = this.locate(path);
    if (directory && found.type !== "directory") throw "not-directory";
    const file = found.type === "directory" ? undefined : this.tree.open(found.path);
    return new Descriptor(this.tree, this.folder, found.path, file);
  }

  read(length: bigint, offset: bigint): [Uint8Array, boolean] {
    if (!this.file) throw "is-directory";
    const bytes = this.file.read(Number(offset), Number(length));
    return [bytes, bytes.length === 0];
  }

  readDirectory() {
    return new DirectoryEntryStream(this.tree.list(this.path));
  }

  /** jco calls this when the component drops the handle. */
  [Symbol.dispose ?? Symbol.for("dispose")]() {
    this.file?.close();
  }

  private locate(path: string) {
    if (path !== "." && !isPlain(path)) throw path.split("/").includes("..") ? "not-permitted" : "no-entry";
    return this.tree.locate(this.folder, path === "." ? this.path : `${this.path}/${path}`);
  }
}

let lastMicroseconds = 0;

export const wallClock = {
  now() {
    // Events are ordered by their time, and JavaScript's clock ticks more slowly than calls are made.
    lastMicroseconds = Math.max(Date.now() * 1000, lastMicroseconds + 1);
    return { seconds: BigInt(Math.floor(lastMicroseconds / 1e6)), nanoseconds: (lastMicroseconds % 1e6) * 1000 };
  },
};

export const random = {
  getRandomBytes: (length: bigint) => crypto.getRandomValues(new Uint8Array(Number(length))),
  getRandomU64: () => crypto.getRandomValues(new BigUint64Array(1))[0],
};
