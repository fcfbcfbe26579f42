import ignore, { type Ignore } from "ignore";
import type { MemoryTree } from "../files/memory.js";
import { join } from "../files/tree.js";

export const IGNORE_FILE = ".gitignore";

/** One ignore file, and the length of the path that leads to the names beside it. */
interface Layer {
  patterns: Ignore;
  base: number;
}

const noPatterns = () => ignore({ ignorecase: false });

/** Git's `?` and `[…]` match one byte, so each byte beyond ASCII becomes a character that means nothing else. */
const bytewise = (text: string) =>
  text.replace(/\P{ASCII}/gu, (character) =>
    String.fromCharCode(...Array.from(new TextEncoder().encode(character), (byte) => 0xe000 + byte)),
  );

/** The ignore rules in force in one folder: its own, and those of the folders around it. */
export class Rules {
  constructor(
    private readonly tree: MemoryTree,
    /** Innermost first. */
    private readonly layers: Layer[] = [],
  ) {}

  /** The rules inside one of this folder's folders. The empty path is the project. */
  enter(folder: string): Rules {
    const layers = this.layers.map((layer) => opened(layer, folder));
    const file = join(folder, IGNORE_FILE);
    if (this.tree.kindAt(file) === "regular-file") {
      const patterns = noPatterns().add(bytewise(new TextDecoder().decode(this.tree.bytes(file))));
      layers.unshift({ patterns, base: file.length - IGNORE_FILE.length });
    }
    return new Rules(this.tree, layers);
  }

  ignores(path: string): boolean {
    const spelled = this.tree.kindAt(path) === "directory" ? `${path}/` : path;
    const verdicts = this.layers.map(({ patterns, base }) => patterns.test(bytewise(spelled.slice(base))));
    return verdicts.find(({ ignored, unignored }) => ignored || unignored)?.ignored ?? false;
  }
}

/** The library ignores all that an ignored folder holds. But one that was named, or let back in, is entered. */
function opened({ patterns, base }: Layer, folder: string): Layer {
  const below = bytewise(folder.slice(base));
  if (!patterns.ignores(`${below}/`)) return { patterns, base };
  const foldersThisDeep = `/${below.replace(/[^/]+/g, "*")}/`;
  return { patterns: noPatterns().add(patterns).add(`!${foldersThisDeep}`), base };
}
