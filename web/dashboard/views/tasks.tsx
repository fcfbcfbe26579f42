import type { Replies } from "../../src/envelope.js";
import { useVerb } from "../hooks.js";
import { Badge, Empty, Problem, Steps, shown } from "../parts/basics.js";
import { linkTo } from "../route.js";
import { counted, label, momentOf, sizeOf } from "../words.js";

type Listed = NonNullable<Replies["lifecycle-list"]["data"]["tasks"]>[number];
type Task = Extract<Listed, { current_phase: string }>;

export function Tasks() {
  const reply = useVerb("lifecycle-list", {});
  return (
    <>
      <header class="heading">
        <h1>Lifecycle tasks</h1>
      </header>
      {shown(reply, ({ data }) =>
        data.tasks?.length ? (
          <div class="stack">
            {data.tasks.map((task) => (
              <section key={task.task_id} class="panel task" aria-label={task.task_id}>
                {"error" in task ? <Damaged task={task} /> : <Overview task={task} />}
              </section>
            ))}
          </div>
        ) : (
          <Empty title="No tasks yet">
            <code>purrser lifecycle start</code> creates one.
          </Empty>
        ),
      )}
    </>
  );
}

function Damaged({ task }: { task: Exclude<Listed, Task> }) {
  return (
    <>
      <header class="facts">
        <h2>{task.task_id}</h2> <Badge tone="damaged" />
      </header>
      <Problem {...task.error} />
    </>
  );
}

function Overview({ task }: { task: Task }) {
  const { phases_completed: completed, current_phase: current, phases_remaining: remaining } = task;
  const steps = [...new Set([...completed, current, ...remaining])];
  return (
    <>
      <header class="facts">
        <h2>{task.task_id}</h2>
        <Badge tone={task.state.toLowerCase()} />
        {task.phase_owner && <span>Owner: {task.phase_owner}</span>}
        {task.mission && <a href={linkTo("missions", task.mission)}>{task.mission}</a>}
        <time>{momentOf(task.updated_at)}</time>
      </header>
      <Steps name="Phases" steps={steps} reached={task.next_phase ? steps.indexOf(current) : steps.length} />
      {task.interrupted_restore && (
        <Problem
          code={task.interrupted_restore}
          message="Its restore was cut short. The task's next request that writes finishes it."
        />
      )}
      {task.checkpoints.length > 0 && <Checkpoints checkpoints={task.checkpoints} />}
      <details>
        <summary>{counted(task.history.length, "event")}</summary>
        <ol>
          {task.history.map((event, at) => (
            <li key={at}>
              <time class="faint">{momentOf(event.at)}</time> {label(event.event)} in {event.phase}
              {"to" in event && ` to ${event.to}`}
              {"checkpoint_id" in event && `: ${event.checkpoint_id}`}
              {"reason" in event && `: ${event.reason}`}
            </li>
          ))}
        </ol>
      </details>
    </>
  );
}

function Checkpoints({ checkpoints }: Pick<Task, "checkpoints">) {
  return (
    <table>
      <thead>
        <tr>
          <th>Checkpoint</th>
          <th>Kind</th>
          <th>Taken</th>
          <th>Holds</th>
          <th>Time</th>
        </tr>
      </thead>
      <tbody>
        {checkpoints.map(({ id, kind, phase, before, file_count, bytes, timestamp }) => (
          <tr key={id}>
            <td>
              <code>{id}</code>
            </td>
            <td>{label(kind)}</td>
            <td>{before ? `Before ${before}` : `In ${phase}`}</td>
            <td>{`${counted(file_count, "file")}, ${sizeOf(bytes)}`}</td>
            <td>{momentOf(timestamp)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
