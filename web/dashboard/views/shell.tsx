import { useState } from "preact/hooks";
import { useStore } from "../hooks.js";
import { SHORTCUTS } from "../keyboard.js";
import { Logo } from "../parts/basics.js";
import { Dialog } from "../parts/dialog.js";
import { actor, setActor, toggleTheme } from "../preferences.js";
import { linkTo, useRoute } from "../route.js";
import { Mission } from "./mission.js";
import { Missions, NO_FILTER } from "./missions.js";
import { Tasks } from "./tasks.js";

const MODES = { live: "Live", folder: "Read-only", demo: "In memory" };

export function Shell({ onClose }: { onClose?: () => void }) {
  const { source, outage, uncommitted } = useStore();
  const [section, mission, tab] = useRoute();
  const [filter, setFilter] = useState(NO_FILTER);
  const [showsKeys, setShowsKeys] = useState(false);
  const isTasks = section === "tasks";
  return (
    <>
      <header class="top">
        <span class="brand">
          <Logo />
          Purrser
        </span>
        <nav aria-label="Sections">
          <a href={linkTo()} data-key="m" aria-current={isTasks ? undefined : "page"}>
            Missions
          </a>
          <a href={linkTo("tasks")} data-key="t" aria-current={isTasks ? "page" : undefined}>
            Tasks
          </a>
        </nav>
        <span class="source" data-tone={outage ? "blocked" : source.kind}>
          <b>{outage ? "Offline" : MODES[source.kind]}</b> {source.name}
        </span>
        {source.writable && (
          <label class="actor">
            Acting as
            <input defaultValue={actor()} onInput={(event) => setActor(event.currentTarget.value)} />
          </label>
        )}
        <button type="button" class="quiet" data-key="d" onClick={toggleTheme}>
          Theme
        </button>
        <button type="button" class="quiet" data-key="?" onClick={() => setShowsKeys(true)}>
          Keys
        </button>
        {onClose && (
          <button type="button" class="quiet" onClick={onClose}>
            Close project
          </button>
        )}
      </header>
      {outage && (
        <p class="banner" data-tone="blocked" role="alert">
          {outage}
        </p>
      )}
      {uncommitted && (
        <p class="banner" data-tone="attention" role="status">
          Your last change is saved, but not committed. {uncommitted}
        </p>
      )}
      <main>
        {isTasks && <Tasks />}
        {!isTasks && mission && <Mission key={mission} mission={mission} tab={tab} />}
        {!isTasks && !mission && <Missions filter={filter} onFilter={setFilter} />}
      </main>
      {showsKeys && (
        <Dialog title="Keys" onClose={() => setShowsKeys(false)}>
          <dl class="keys">
            {SHORTCUTS.map(([keys, meaning]) => (
              <div key={keys}>
                <dt>
                  <kbd>{keys}</kbd>
                </dt>
                <dd>{meaning}</dd>
              </div>
            ))}
          </dl>
        </Dialog>
      )}
    </>
  );
}
