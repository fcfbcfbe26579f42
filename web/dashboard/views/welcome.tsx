import { useRef, useState } from "preact/hooks";
import { messageOf } from "../../src/envelope.js";
import { Loading, Logo, Problem } from "../parts/basics.js";
import { demoSource, pickedSource, uploadedSource } from "../sources/local.js";
import type { Source } from "../sources/source.js";

declare const showDirectoryPicker: ((options: { mode: "read" }) => Promise<FileSystemDirectoryHandle>) | undefined;

export function Welcome({ onOpen }: { onOpen(source: Source): void }) {
  const input = useRef<HTMLInputElement>(null);
  const [isBusy, setBusy] = useState(false);
  const [problem, setProblem] = useState<string>();

  async function open(opening: Promise<Source>) {
    setBusy(true);
    setProblem(undefined);
    try {
      onOpen(await opening);
    } catch (error) {
      const wasDismissed = error instanceof DOMException && error.name === "AbortError";
      if (!wasDismissed) setProblem(messageOf(error));
      setBusy(false);
    }
  }

  function pick() {
    if (typeof showDirectoryPicker === "function") open(showDirectoryPicker({ mode: "read" }).then(pickedSource));
    else input.current?.click();
  }

  return (
    <main class="welcome">
      <Logo />
      <h1>Purrser</h1>
      <p>Missions, work packages and decisions, worked out in this tab by the same component as the command line.</p>
      <div class="choices">
        <button type="button" data-item disabled={isBusy} onClick={pick}>
          <strong>Open a folder</strong>
          Look at one of your projects, read-only. Its files stay on this computer.
        </button>
        <button type="button" data-item disabled={isBusy} onClick={() => open(demoSource())}>
          <strong>Play with the demo</strong>
          Move packages and answer decisions in a project that is held in memory.
        </button>
      </div>
      <input
        ref={input}
        type="file"
        hidden
        {...{ webkitdirectory: true }}
        onChange={(event) => open(uploadedSource([...(event.currentTarget.files ?? [])]))}
      />
      {isBusy && <Loading />}
      {problem && <Problem code="Not opened" message={problem} />}
      <p class="faint">
        For live updates and changes on disk, run <code>purrser dashboard</code> in your project.
      </p>
    </main>
  );
}

export function NoToken() {
  return (
    <main class="welcome">
      <Logo />
      <h1>This page needs its token</h1>
      <p>
        Open the whole address that <code>purrser dashboard</code> printed, with the part after <code>#token=</code>.
      </p>
    </main>
  );
}
