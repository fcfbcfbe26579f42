import { useState } from "preact/hooks";
import type { Replies } from "../../src/envelope.js";
import { useStore } from "../hooks.js";
import type { Lane, WorkPackage } from "../sources/source.js";
import { label } from "../words.js";
import { Card, NoPackages } from "./card.js";
import type { Selection } from "./package.js";

export function Board({ state, onSelect }: { state: Replies["mission-state"]; onSelect(selection: Selection): void }) {
  const { writable } = useStore().source;
  const [dragged, setDragged] = useState<WorkPackage>();
  if (state.work_packages.length === 0) return <NoPackages />;
  const lanes = new Set([...Object.keys(state.summary), ...state.work_packages.map((wp) => wp.lane)] as Lane[]);
  return (
    <div class="board">
      {[...lanes].map((lane) => {
        const packages = state.work_packages.filter((wp) => wp.lane === lane);
        const takesDrop = dragged?.legal_moves.includes(lane);
        return (
          <section
            key={lane}
            aria-label={label(lane)}
            data-tone={lane}
            class={`column${packages.length === 0 ? " vacant" : ""}${takesDrop ? " target" : ""}`}
            onDragOver={(event) => takesDrop && event.preventDefault()}
            onDrop={() => dragged && onSelect({ id: dragged.wp_id, to: lane })}
          >
            <h2>
              {label(lane)} <span>{packages.length}</span>
            </h2>
            {packages.map((wp) => (
              <Card
                key={wp.wp_id}
                wp={wp}
                aside={wp.last_actor}
                draggable={writable}
                onDragStart={() => setDragged(wp)}
                onDragEnd={() => setDragged(undefined)}
                onClick={() => onSelect({ id: wp.wp_id })}
              >
                {wp.dependencies.length > 0 && <small>After {wp.dependencies.join(", ")}</small>}
              </Card>
            ))}
          </section>
        );
      })}
    </div>
  );
}
