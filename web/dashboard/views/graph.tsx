import { useMemo } from "preact/hooks";
import type { WorkPackage } from "../sources/source.js";
import { label } from "../words.js";
import { Card, NoPackages } from "./card.js";
import { layOut, NODE } from "./graph-layout.js";
import type { Selection } from "./package.js";

export function Graph({ packages, onSelect }: { packages: WorkPackage[]; onSelect(selection: Selection): void }) {
  const { size, corners, arrows } = useMemo(() => layOut(packages), [packages]);
  if (packages.length === 0) return <NoPackages />;
  return (
    <div class="graph panel">
      <div style={pixels(size)}>
        <svg {...size} role="img" aria-label="Arrows lead from each package to those that wait for it">
          <marker id="head" viewBox="0 0 8 8" refX="7" refY="4" markerWidth="6" markerHeight="6" orient="auto">
            <path d="M0 0l8 4-8 4z" />
          </marker>
          {arrows.map(({ name, path }) => (
            <path key={name} class="arrow" d={path} marker-end="url(#head)">
              <title>{name}</title>
            </path>
          ))}
        </svg>
        {packages.map((wp) => (
          <Card
            key={wp.wp_id}
            wp={wp}
            aside={label(wp.lane)}
            data-tone={wp.lane}
            title={wp.title ?? undefined}
            style={pixels({ ...NODE, ...corners.get(wp.wp_id) })}
            onClick={() => onSelect({ id: wp.wp_id })}
          />
        ))}
      </div>
    </div>
  );
}

const pixels = (lengths: Record<string, number>) =>
  Object.fromEntries(Object.entries(lengths).map(([name, length]) => [name, `${length}px`]));
