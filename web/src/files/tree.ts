export type Kind = "regular-file" | "directory" | "symbolic-link" | "unknown";

export interface Stat {
  type: Kind;
  size: number;
}

export interface OpenFile {
  read(offset: number, length: number): Uint8Array;
  close(): void;
}

/** A project's files, by their relative paths. What fails throws the name of a WASI error code. */
export interface FileTree {
  /** What is at this very path, without following a link there. */
  kindAt(path: string): Kind | undefined;
  /** Follows links, as long as they stay in `folder`. */
  locate(folder: string, path: string): Stat & { path: string };
  /** These two take a path that `locate` gave. */
  list(path: string): { name: string; type: Kind }[];
  open(path: string): OpenFile;
}

/** Whether the path stays in the project and out of `.git`. */
export function isPlain(path: string): boolean {
  // Half a surrogate pair would reach the component as another name.
  return !/(^|\/)(|\.|\.\.|\.git)(\/|$)|\0|\p{Surrogate}/iu.test(path);
}

export const join = (folder: string, name: string) => (folder ? `${folder}/${name}` : name);

export const isWithin = (path: string, folder: string) => path === folder || path.startsWith(`${folder}/`);

/** The folders on the way to a path, outermost first. */
export function ancestors(path: string): string[] {
  const names = path.split("/");
  return names.slice(1).map((_, depth) => names.slice(0, depth + 1).join("/"));
}
