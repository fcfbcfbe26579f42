import { Badge, Empty } from "../parts/basics.js";
import type { DesignStatus } from "../sources/source.js";
import { counted, momentOf } from "../words.js";
import { Artifact } from "./artifact.js";

export function Analysis({ mission, analysis }: { mission: string; analysis: DesignStatus["analysis"] }) {
  if (!analysis) {
    return (
      <Empty title="No analysis yet">
        <code>purrser record-analysis</code> stores one.
      </Empty>
    );
  }
  const { verdict, stale, findings, generated_at } = analysis;
  return (
    <div class="stack">
      <section class="panel" aria-label="Findings">
        <p class="facts padded">
          <strong>Verdict</strong> <Badge tone={verdict} />
          <span>{counted(findings.length, "finding")}</span>
          <span>{momentOf(generated_at)}</span>
          {stale && <Badge tone="attention">Stale: the design has changed since</Badge>}
        </p>
        {findings.length > 0 && (
          <table>
            <thead>
              <tr>
                <th>Severity</th>
                <th>Id</th>
                <th>Category</th>
                <th>Summary</th>
              </tr>
            </thead>
            <tbody>
              {findings.map(({ id, severity, category, summary }, at) => (
                <tr key={at}>
                  <td>
                    <Badge tone={severity} />
                  </td>
                  <td>{id}</td>
                  <td>{category}</td>
                  <td>{summary}</td>
                </tr>
              ))}
            </tbody>
          </table>
        )}
      </section>
      <Artifact mission={mission} kind="analysis" />
    </div>
  );
}
