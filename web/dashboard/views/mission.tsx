import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useStore, useVerb } from "../hooks.js";
import { Badge, LaneBar, Steps, shown } from "../parts/basics.js";
import { linkTo } from "../route.js";
import type { DesignStatus, ListedMission } from "../sources/source.js";
import { counted, dayOf, label } from "../words.js";
import { Analysis } from "./analysis.js";
import { Artifact } from "./artifact.js";
import { Board } from "./board.js";
import { Damage } from "./damage.js";
import { Decisions } from "./decisions.js";
import { Graph } from "./graph.js";
import { History } from "./history.js";
import { titleOf } from "./missions.js";
import { PackageDialog, type Selection } from "./package.js";

const TABS = ["board", "graph", "decisions", "analysis", "spec", "plan", "history"];
const DESIGN_PHASES: DesignStatus["current_phase"][] = ["specify", "plan", "tasks", "analyze"];

export function Mission({ mission, tab: asked = "" }: { mission: string; tab?: string }) {
  const listed = useStore().missions?.find((listed) => listed.mission === mission);
  const design = useVerb("design-status", { mission });
  const state = useVerb("mission-state", { mission });
  const [selection, select] = useState<Selection>();
  const tab = TABS.includes(asked) ? asked : "board";
  const status = design?.success ? design.data : undefined;
  const counts: Record<string, number | undefined> = {
    decisions: status && status.open_decisions.length + status.pending_run_decisions.length,
    analysis: status?.analysis?.findings.length,
  };
  const selected = state?.success && state.data.work_packages.find(({ wp_id }) => wp_id === selection?.id);
  useLayoutEffect(() => void scrollTo(0, 0), []);
  useFocusOnCard(selection?.id);
  return (
    <>
      <Heading listed={listed ?? { mission, error: null }} status={status} />
      <Damage mission={mission} />
      <nav class="tabs" aria-label="Views of the mission">
        {TABS.map((name, at) => (
          <a
            key={name}
            href={linkTo("missions", mission, name)}
            data-key={at + 1}
            aria-current={name === tab ? "page" : undefined}
          >
            {label(name)}{" "}
            {counts[name] ? <Badge tone={name === "decisions" ? "attention" : "planned"}>{counts[name]}</Badge> : null}
          </a>
        ))}
      </nav>
      {tab === "board" && shown(state, (data) => <Board state={data} onSelect={select} />)}
      {tab === "graph" && shown(state, (data) => <Graph packages={data.work_packages} onSelect={select} />)}
      {tab === "decisions" && shown(design, (data) => <Decisions mission={mission} status={data} />)}
      {tab === "analysis" && shown(design, (data) => <Analysis mission={mission} analysis={data.analysis} />)}
      {tab === "spec" && <Artifact mission={mission} kind="specification" />}
      {tab === "plan" && <Artifact mission={mission} kind="plan" />}
      {tab === "history" && <History mission={mission} />}
      {selected && (
        <PackageDialog mission={mission} wp={selected} to={selection?.to} onClose={() => select(undefined)} />
      )}
    </>
  );
}

/** A card that moves is a new element, so the browser cannot give it the focus back after its dialog. */
function useFocusOnCard(selected: string | undefined) {
  const last = useRef(selected);
  last.current = selected ?? last.current;
  useLayoutEffect(() => {
    if (selected || !last.current || document.activeElement !== document.body) return;
    document.querySelector<HTMLElement>(`[data-package="${CSS.escape(last.current)}"]`)?.focus({ preventScroll: true });
  });
}

function Heading({ listed, status }: { listed: ListedMission; status: DesignStatus | undefined }) {
  const { summary, progress } = listed;
  return (
    <>
      <header class="heading">
        <div>
          <h1>
            {titleOf(listed)} {(listed.phase ?? listed.error) && <Badge tone={listed.phase ?? "damaged"} />}
          </h1>
          <p class="faint">
            {[listed.friendly_name && listed.mission, listed.mission_type, dayOf(listed.created_at)]
              .filter(Boolean)
              .join(" · ")}
          </p>
        </div>
      </header>
      {summary && progress && (
        <div class="standing">
          <section class="panel">
            <h2>
              Design
              {status?.next_action && (
                <span>
                  Next: <code>{status.next_action}</code>
                </span>
              )}
            </h2>
            <Steps
              name="Design phases"
              steps={DESIGN_PHASES}
              reached={DESIGN_PHASES.indexOf(listed.design_phase ?? "specify") + (status?.next_action === null ? 1 : 0)}
            />
          </section>
          <section class="panel">
            <h2>
              Progress
              <span>
                <b>{Math.round(progress.weighted_percentage)}%</b> of {counted(progress.total_wps, "package")}
              </span>
            </h2>
            <LaneBar summary={summary} />
          </section>
        </div>
      )}
    </>
  );
}
