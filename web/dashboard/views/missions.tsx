import { useMemo } from "preact/hooks";
import { useStore } from "../hooks.js";
import { Badge, Empty, LaneBar, Loading, Refusal, withCode } from "../parts/basics.js";
import { linkTo } from "../route.js";
import type { ListedMission } from "../sources/source.js";
import { capitalized, counted, dayOf } from "../words.js";

const GROUPS = {
  all: { title: "All missions", has: () => true },
  design: { title: "In design", has: ({ phase }) => phase === "design" },
  implement: { title: "Under way", has: ({ phase }) => phase === "implement" },
  approved: { title: "Ready to merge", has: ({ phase }) => phase === "approved" },
  done: { title: "Done", has: ({ phase }) => phase === "done" },
  attention: { title: "Need attention", has: ({ error, open_decisions }) => Boolean(error ?? open_decisions?.length) },
} satisfies Record<string, { title: string; has(mission: ListedMission): boolean }>;

type Filter = { search: string; group: keyof typeof GROUPS };
export const NO_FILTER: Filter = { search: "", group: "all" };

export const titleOf = (listed: ListedMission) =>
  listed.friendly_name ? capitalized(listed.friendly_name) : listed.mission;

export function Missions({ filter, onFilter }: { filter: Filter; onFilter(filter: Filter): void }) {
  const { missions, failure } = useStore();
  if (!missions) return failure ? <Refusal of={failure} /> : <Loading />;
  const words = filter.search.toLowerCase().split(/\s+/);
  const found = missions.filter((listed) => {
    const text = [listed.mission, listed.friendly_name, listed.mission_type, listed.phase].join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  });
  const rows = found.filter(GROUPS[filter.group].has).sort(newestFirst);
  return (
    <>
      <header class="heading">
        <h1>Missions</h1>
        <input
          type="search"
          data-key="/"
          aria-label="Search missions"
          placeholder="Search (press /)"
          value={filter.search}
          onInput={(event) => onFilter({ ...filter, search: event.currentTarget.value })}
        />
      </header>
      <Refusal of={failure} />
      <div class="groups">
        {Object.entries(GROUPS).map(([group, { title, has }]) => (
          <button
            key={group}
            type="button"
            data-tone={group}
            aria-pressed={group === filter.group}
            onClick={() => onFilter({ ...filter, group: group as Filter["group"] })}
          >
            <span>{title}</span>
            <b>{found.filter(has).length}</b>
          </button>
        ))}
      </div>
      {missions.length === 0 && (
        <Empty title="No missions yet">
          <code>purrser specify</code> creates one.
        </Empty>
      )}
      {missions.length > 0 && rows.length === 0 && <Empty title="No mission matches" />}
      {rows.length > 0 && (
        <ul class="missions panel" aria-label="Missions">
          {rows.map((listed) => (
            <Row key={listed.mission} listed={listed} />
          ))}
        </ul>
      )}
    </>
  );
}

/** A damaged mission has no date, and comes first. */
function newestFirst(a: ListedMission, b: ListedMission): number {
  const key = (listed: ListedMission) => `${listed.error ? "~" : (listed.created_at ?? "")} ${listed.mission}`;
  return key(a) < key(b) ? 1 : -1;
}

function Row({ listed }: { listed: ListedMission }) {
  // Among hundreds of rows, only those of missions that changed are drawn again.
  return useMemo(() => {
    const { mission, error, phase, summary, progress, open_decisions = [] } = listed;
    return (
      <li>
        <a href={linkTo("missions", mission)} data-item>
          <span class="name">
            <strong>{titleOf(listed)}</strong>
            {!error && <small>{`${mission} · ${listed.mission_type}`}</small>}
          </span>
          <span class="states">
            <Badge tone={phase ?? "damaged"} />
            {phase === "design" && <span class="faint">{listed.design_phase}</span>}
            {open_decisions.length > 0 && <Badge tone="attention">{counted(open_decisions.length, "decision")}</Badge>}
          </span>
          {error && <span class="damage">{withCode(error.message)}</span>}
          {summary && progress && (
            <>
              <LaneBar summary={summary} />
              <span class="figure">{progress.total_wps > 0 && `${Math.round(progress.weighted_percentage)}%`}</span>
              <span class="faint figure">{progress.total_wps > 0 && counted(progress.total_wps, "package")}</span>
              <span class="faint figure">{dayOf(listed.created_at)}</span>
            </>
          )}
        </a>
      </li>
    );
  }, [listed]);
}
