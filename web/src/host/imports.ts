// The component's imports. One instance serves many calls, so each asks for the sandbox of the call under way.

import { messageOf } from "../envelope.js";
import type { Change } from "../generated/interfaces/purrser-core-writes.js";
import type { ImportObject } from "../generated/purrser.js";
import { Snapshots } from "../snapshots/snapshots.js";
import type { Sandbox } from "./sandbox.js";
import { Descriptor, DirectoryEntryStream, random, wallClock } from "./wasi.js";

export function imports(current: () => Sandbox): ImportObject {
  function unsupported(need: string): never {
    const message = `This needs ${need}, which the npm package does not provide. Use the \`purrser\` command.`;
    current().stop = { code: "UNSUPPORTED_CAPABILITY", message };
    throw new Error(message);
  }

  const onSnapshots =
    <Inputs extends unknown[]>(operation: (this: Snapshots, ...inputs: Inputs) => unknown) =>
    (...inputs: Inputs) => {
      const snapshots = current().snapshots ?? unsupported("the checkpoints of a project on disk");
      try {
        return operation.apply(snapshots, inputs);
      } catch (error) {
        throw { tag: "failed", val: error === "io" ? "a file cannot be read" : messageOf(error) };
      }
    };
  const { compare, paths, save, stage, putBack, discard, collect } = Snapshots.prototype;

  const offered: Record<string, Record<string, unknown>> = {
    "wasi:clocks/wall-clock": wallClock,
    "wasi:random/random": random,
    "wasi:filesystem/types": { Descriptor, DirectoryEntryStream },
    "wasi:filesystem/preopens": { getDirectories: () => current().preopens() },
    "purrser:core/diagnostics": {
      panicked(message: string) {
        current().stop = { code: "INTERNAL_ERROR", message: `The component stopped: ${message}.` };
      },
    },
    "purrser:core/project": {
      exist: (paths: string[]) => paths.map((path) => current().exists(path)),
      readPlan: () => current().plan(),
      reveal(folder: string) {
        const refusal = current().reveal(folder);
        if (refusal) throw refusal;
      },
    },
    // Calls run one at a time, so neither `lock` has anybody to keep out.
    "purrser:core/writes": { lock() {}, apply: (changes: Change[]) => current().apply(changes) },
    "purrser:core/snapshots": {
      lock() {},
      compare: onSnapshots(compare),
      paths: onSnapshots(paths),
      save: onSnapshots(save),
      stage: onSnapshots(stage),
      putBack: onSnapshots(putBack),
      discard: onSnapshots(discard),
      collect: onSnapshots(collect),
    },
    "purrser:core/git": {
      headOf: (worktree?: string) => current().repository?.headOf(worktree),
      branchTip: (branch: string) => current().repository?.branchTip(branch),
      originTip: (branch: string) => current().repository?.originTip(branch),
      originDefaultBranch: () => current().repository?.originDefaultBranch(),
    },
  };
  const interfaceNamed = (name: string) =>
    new Proxy({}, { get: (_, member: string) => offered[name]?.[member] ?? (() => unsupported(`\`${name}\``)) });
  return new Proxy({} as ImportObject, { get: (_, name: string) => interfaceNamed(name) });
}
