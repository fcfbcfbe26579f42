import { useState } from "preact/hooks";
import type { Envelope } from "../../src/envelope.js";
import { useAction, useStore } from "../hooks.js";
import { Badge, Empty, Refusal } from "../parts/basics.js";
import { actor } from "../preferences.js";
import type { DesignStatus } from "../sources/source.js";
import { label } from "../words.js";

export function Decisions({ mission, status }: { mission: string; status: DesignStatus }) {
  const store = useStore();
  const { open_decisions: open, pending_run_decisions: pending } = status;
  if (open.length + pending.length === 0) {
    return <Empty title="No open decisions">Those that were answered are in the history.</Empty>;
  }
  return (
    <div class="stack">
      {pending.map(({ decision_id, step_id, question, options }) => (
        <Question
          key={decision_id}
          origin={`The run waits at ${step_id}`}
          question={question}
          options={options}
          onAnswer={(answer) =>
            store.act("answer-decision", { mission, decision_id, answer, agent: actor(), result: "success" })
          }
        />
      ))}
      {open.map(({ decision_id, origin, question, options }) => (
        <Question
          key={decision_id}
          origin={label(origin)}
          question={question}
          options={options}
          takesRationale
          onAnswer={(final_answer, rationale) => {
            const other_answer = options.length > 0 && !options.includes(final_answer);
            const answer = { final_answer, other_answer, rationale, resolved_by: actor() };
            return store.act("resolve-decision", { mission, decision_id, actor: actor(), ...answer });
          }}
        />
      ))}
    </div>
  );
}

interface Props {
  origin: string;
  question: string;
  options: string[];
  takesRationale?: boolean;
  onAnswer(answer: string, rationale: string | undefined): Promise<Envelope>;
}

function Question({ origin, question, options, takesRationale, onAnswer }: Props) {
  const { writable } = useStore().source;
  const { isBusy, refusal, run } = useAction();
  const [answer, setAnswer] = useState("");
  const [rationale, setRationale] = useState("");
  return (
    <form
      class="panel question"
      aria-label={question}
      onSubmit={(event) => {
        event.preventDefault();
        run(() => onAnswer(answer, rationale.trim() || undefined));
      }}
    >
      <fieldset class="options" disabled={!writable}>
        <legend>
          <Badge tone="attention">{origin}</Badge>
          <h2 class="asked">{question}</h2>
        </legend>
        {options.map((option) => (
          <label key={option}>
            <input type="radio" name="option" checked={option === answer} onChange={() => setAnswer(option)} />
            {option}
          </label>
        ))}
      </fieldset>
      {writable && (
        <div class="fields">
          <label>
            Answer <input required value={answer} onInput={(event) => setAnswer(event.currentTarget.value)} />
          </label>
          {takesRationale && (
            <label>
              Why{" "}
              <input
                placeholder="Optional"
                value={rationale}
                onInput={(event) => setRationale(event.currentTarget.value)}
              />
            </label>
          )}
          <button type="submit" class="primary" disabled={isBusy}>
            Resolve
          </button>
        </div>
      )}
      <Refusal of={refusal} />
    </form>
  );
}
