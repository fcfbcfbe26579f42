// Finds how the project differs from a snapshot. It only reads.

import { join } from "../files/tree.js";
import { type Entry, inOrder, isProtected, isWhole, type Shape } from "./entry.js";
import { IGNORE_FILE, Rules } from "./rules.js";
import { hashOf, type Store } from "./store.js";

export interface Difference {
  path: string;
  saved: Entry;
  now: Shape;
  /** A rule covers it now, so a restore leaves it. */
  isIgnored?: boolean;
  /** A path that putting it back would destroy, and that no checkpoint can hold. */
  obstacle?: string;
}

interface Findings {
  differences: Difference[];
  /** One path here that a restore must leave. */
  leftover?: string;
}

/** A folder comes before what it holds. */
export function compare(store: Store, id: string): Difference[] {
  const { tree } = store;

  function inside(folder: string, saved: Entry, rules: Rules): Findings {
    const listed = new Map(store.childrenOf(saved).map((entry) => [entry.name, entry]));
    // A folder that stands where a file belongs has to go, with all that is in it.
    const seeksNew = isWhole(saved.reach) || saved.shape === "file";
    const found = mapAll(inOrder([...listed.keys(), ...(seeksNew ? tree.names(folder) : [])]), (name) => {
      return at(join(folder, name), listed.get(name) ?? { name, reach: "found", shape: "absent" }, rules);
    });
    return {
      differences: found.flatMap(({ differences }) => differences),
      leftover: found.find(({ leftover }) => leftover)?.leftover,
    };
  }

  function at(path: string, saved: Entry, rules: Rules): Findings {
    const kind = tree.kindAt(path);
    const now: Shape = kind ? (kind === "directory" ? "folder" : "file") : "absent";
    const left = (...differences: Difference[]) => ({ differences, leftover: kind && path });
    const wasThere = saved.shape !== "absent";

    if (isProtected(path) || saved.name.includes("/")) {
      if (wasThere || saved.children) throw new Error(`${path}: its saved content is damaged or missing`);
      return left();
    }
    if (saved.reach === "passage" && !saved.children) return left();
    // A rule file that ignores itself could otherwise never be put back.
    if (saved.reach === "found" && kind && !(saved.name === IGNORE_FILE && wasThere) && rules.ignores(path)) {
      return wasThere ? left({ path, saved, now, isIgnored: true }) : left();
    }

    const below = inside(path, saved, now === "folder" ? rules.enter(path) : rules);
    if (isSame(path, saved, now, below)) return below;
    const obstacle = saved.shape === "file" ? below.leftover : undefined;
    return { ...below, differences: [{ path, saved, now, obstacle }, ...below.differences] };
  }

  function isSame(path: string, saved: Entry, now: Shape, below: Findings): boolean {
    if (saved.reach === "passage" && below.differences.length === 0) return true;
    if (saved.shape === "absent" && now === "folder") return below.leftover !== undefined;
    return saved.shape === now && (saved.shape !== "file" || saved.hash === hashOf(tree.bytes(path)));
  }

  return inside("", store.root(id), new Rules(tree).enter("")).differences;
}

/** It fails only after trying every item, so that one attempt learns of all the unread Blobs that it can. */
function mapAll<Item, Result>(items: Item[], work: (item: Item) => Result): Result[] {
  const failures: unknown[] = [];
  const results = items.flatMap((item) => {
    try {
      return [work(item)];
    } catch (error) {
      failures.push(error);
      return [];
    }
  });
  if (failures.length > 0) throw failures[0];
  return results;
}
