import { useLayoutEffect, useState } from "preact/hooks";
import type { Failure, Replies } from "../../src/envelope.js";
import { useStore } from "../hooks.js";
import { Badge, Empty, Loading, Refusal } from "../parts/basics.js";
import { counted, label, momentOf } from "../words.js";

type Event = Replies["history"]["events"][number];
type Log = { events: Event[]; cursor?: string; refusal?: Failure };

const PAGE = 200;

export function History({ mission }: { mission: string }) {
  const log = useLog(mission);
  const [limit, setLimit] = useState(PAGE);
  if (!log) return <Loading />;
  if (log.refusal) return <Refusal of={log.refusal} />;
  if (log.events.length === 0) return <Empty title="Nothing has happened yet" />;
  const hidden = Math.max(0, log.events.length - limit);
  const rows = log.events.slice(hidden).map((event, at) => <Row key={hidden + at} event={event} />);
  return (
    <div class="stack">
      <ol class="history panel" aria-label="History, newest first">
        {rows.reverse()}
      </ol>
      {hidden > 0 && (
        <button type="button" onClick={() => setLimit(limit + PAGE)}>
          Show more of {counted(hidden, "earlier event")}
        </button>
      )}
    </div>
  );
}

/** After a change it asks only for the events past its cursor. */
function useLog(mission: string): Log | undefined {
  const store = useStore();
  const [log, setLog] = useState<Log>();
  useLayoutEffect(() => {
    let isWanted = true;
    const extend = async (known: Log): Promise<Log> => {
      const reply = await store.source.call("history", { mission, after: known.cursor });
      if (!reply.success) return { events: [], refusal: reply };
      const { events, cursor, restarted, has_more } = reply.data;
      const longer = { events: restarted ? events : known.events.concat(events), cursor };
      return has_more && isWanted ? extend(longer) : longer;
    };
    extend(log ?? { events: [] }).then((longer) => isWanted && setLog(longer));
    return () => {
      isWanted = false;
    };
  }, [store.revisionOf(mission)]);
  return log;
}

function Row({ event }: { event: Event }) {
  const { kind, wp_id, from_lane, to_lane, force, text } = event;
  return (
    <li data-tone={to_lane ?? "design"}>
      <div>
        <span class="facts">
          {wp_id && <code>{wp_id}</code>}
          {from_lane && <span>{label(from_lane)} →</span>}
          {to_lane ? <Badge tone={to_lane} /> : <strong>{label(kind).replace(/^Wp /, "Package ")}</strong>}
          {force && <Badge tone="attention">Forced</Badge>}
        </span>
        {text && <p>{text}</p>}
      </div>
      <span class="faint">{event.actor}</span>
      <time class="faint figure">{momentOf(event.at)}</time>
    </li>
  );
}
