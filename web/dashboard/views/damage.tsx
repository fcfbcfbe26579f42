import { useAction, useStore, useVerb } from "../hooks.js";
import { Refusal, withCode } from "../parts/basics.js";
import { label } from "../words.js";

/** What `doctor` finds wrong with a mission. */
export function Damage({ mission }: { mission: string }) {
  const store = useStore();
  const report = useVerb("doctor", { mission });
  const { isBusy, refusal, run } = useAction();
  const findings = report?.success ? report.data.findings : [];
  if (findings.length === 0) return null;
  return (
    <section class="problem findings" aria-label="Damage">
      <ul>
        {findings.map(({ kind, message }) => (
          <li key={message}>
            <strong>{label(kind)}.</strong> {withCode(message)}
          </li>
        ))}
      </ul>
      {store.source.writable && findings.some((finding) => finding.fixable) && (
        <button
          type="button"
          disabled={isBusy}
          title="Runs doctor --fix, which keeps a copy of whatever it removes"
          onClick={() => run(() => store.act("doctor", { mission, fix: true }))}
        >
          Repair
        </button>
      )}
      <Refusal of={refusal} />
    </section>
  );
}
