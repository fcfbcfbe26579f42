import { useAction, useStore } from "../hooks.js";
import { Badge, Refusal } from "../parts/basics.js";
import { Dialog } from "../parts/dialog.js";
import { actor } from "../preferences.js";
import type { WorkPackage } from "../sources/source.js";
import { label } from "../words.js";
import { Artifact } from "./artifact.js";

/** A package to show, and the state that it was dragged to. */
export interface Selection {
  id: string;
  to?: string;
}

interface Props {
  mission: string;
  wp: WorkPackage;
  to: string | undefined;
  onClose(): void;
}

export function PackageDialog({ mission, wp, to, onClose }: Props) {
  const { writable } = useStore().source;
  return (
    <Dialog title={[wp.wp_id, wp.title].filter(Boolean).join(" · ")} onClose={onClose}>
      <p class="facts">
        <Badge tone={wp.lane} />
        {wp.last_actor && <span>Last moved by {wp.last_actor}</span>}
        {wp.dependencies.length > 0 && <span>After {wp.dependencies.join(", ")}</span>}
      </p>
      {writable && wp.legal_moves.length > 0 && (
        <MoveForm key={wp.lane} mission={mission} wp={wp} to={to} onClose={onClose} />
      )}
      <Artifact mission={mission} kind="work_package" id={wp.wp_id} />
    </Dialog>
  );
}

/** It passes on whatever is filled in. What a move needs is for the component to say. */
function MoveForm({ mission, wp, to: dropped, onClose }: Props) {
  const store = useStore();
  const { isBusy, refusal, run } = useAction();

  function move(form: FormData) {
    const [to = "", note, reference, verdict] = ["to", "note", "reference", "verdict"].map((name) =>
      String(form.get(name)).trim(),
    );
    const review = reference ? { reviewer: actor(), verdict, reference } : undefined;
    return store.act("transition", {
      mission,
      wp: wp.wp_id,
      to,
      actor: actor(),
      note: note || undefined,
      force: form.has("force"),
      review_ref: review?.reference,
      review_result_json: review,
      evidence_json: verdict === "approved" && review ? { review } : undefined,
    });
  }

  return (
    <form
      class="move"
      onSubmit={(event) => {
        event.preventDefault();
        const form = new FormData(event.currentTarget);
        run(() => move(form)).then((hasMoved) => hasMoved && onClose());
      }}
    >
      <fieldset class="options">
        <legend>Move to</legend>
        {wp.legal_moves.map((lane) => (
          <label key={lane}>
            <input
              type="radio"
              name="to"
              value={lane}
              required
              defaultChecked={lane === dropped}
              autofocus={lane === (dropped ?? wp.legal_moves[0])}
            />
            {label(lane)}
          </label>
        ))}
      </fieldset>
      <div class="fields">
        <label>
          Note <input name="note" placeholder="Why" />
        </label>
        <label>
          Review <input name="reference" placeholder="Where it is recorded" />
        </label>
        <label>
          Verdict
          <select name="verdict">
            <option value="approved">Approved</option>
            <option value="changes_requested">Changes requested</option>
          </select>
        </label>
      </div>
      <Refusal of={refusal} />
      <footer>
        <label>
          <input type="checkbox" name="force" /> Force, skipping the guards
        </label>
        <button type="submit" class="primary" disabled={isBusy}>
          Move
        </button>
      </footer>
    </form>
  );
}
