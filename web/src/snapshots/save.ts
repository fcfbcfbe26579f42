// Walks a selection, and stores what the store lacks.

import { join } from "../files/tree.js";
import { type Entry, inOrder, isProtected, isWhole, type Reach } from "./entry.js";
import { Rules } from "./rules.js";
import type { Store } from "./store.js";

/** The paths that a save was asked for, as a tree. */
interface Selection {
  /** Undefined for a folder that only lies on the way. */
  reach?: Reach;
  children: Map<string, Selection>;
}

/** Gives the snapshot's id. With `copies`, the files go into that folder, and not into the store. */
export function save(store: Store, wanted: [path: string, Reach][], copies?: string): string {
  const { tree } = store;

  function entryAt(path: string, name: string, reach: Reach, selection: Selection | undefined, outer: Rules): Entry {
    const selected = selection?.children ?? new Map<string, Selection>();
    if (reach === "passage" && selected.size === 0) return { name, reach, shape: "absent" };

    const isFolder = path === "" || tree.kindAt(path) === "directory";
    const rules = isFolder ? outer.enter(path) : outer;
    const takesAll = isFolder && isWhole(reach);
    const entries = inOrder([...(takesAll ? tree.names(path) : []), ...selected.keys()]).flatMap((name) => {
      const [below, chosen] = [join(path, name), selected.get(name)];
      if (isProtected(below)) return [];
      const reach = chosen?.reach ?? (takesAll && !rules.ignores(below) ? "found" : "passage");
      return entryAt(below, name, reach, chosen, rules);
    });
    const common = { name, reach, children: store.putListing(entries) };
    if (isFolder) return { ...common, shape: "folder" };
    if (reach === "passage" || !tree.kindAt(path)) return { ...common, shape: "absent" };
    const bytes = tree.bytes(path);
    return { ...common, shape: "file", size: bytes.length, hash: store.put(bytes, copies && join(copies, path)) };
  }

  const selection = selectionOf(wanted);
  return store.putRoot(entryAt("", "", selection.reach ?? "passage", selection, new Rules(tree)));
}

function selectionOf(wanted: [string, Reach][]): Selection {
  const root: Selection = { children: new Map() };
  for (const [path, reach] of wanted) {
    if (path && isProtected(path)) throw new Error(`${path}: it is not one of the project's files`);
    let place = root;
    for (const name of path ? path.split("/") : []) {
      const next = place.children.get(name) ?? { children: new Map() };
      place.children.set(name, next);
      place = next;
    }
    place.reach = reach;
  }
  return root;
}
