import type { JSX } from "preact";
import { Empty } from "../parts/basics.js";
import type { WorkPackage } from "../sources/source.js";

/** A package, on the board or in the graph. `aside` stands beside its id. */
export function Card(props: { wp: WorkPackage; aside: string | null } & JSX.IntrinsicElements["button"]) {
  const { wp, aside, children, ...attributes } = props;
  return (
    <button type="button" class="card" data-item data-package={wp.wp_id} {...attributes}>
      <span class="id">
        <code>{wp.wp_id}</code> <small>{aside}</small>
      </span>
      <strong>{wp.title}</strong>
      {children}
    </button>
  );
}

export const NoPackages = () => (
  <Empty title="No work packages yet">
    They appear once the plan is broken down and <code>purrser tasks</code> has checked them.
  </Empty>
);
