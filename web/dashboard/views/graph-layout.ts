// Where the graph's cards and arrows go.

import dagre from "@dagrejs/dagre";
import type { WorkPackage } from "../sources/source.js";

export const NODE = { width: 204, height: 78 };
type Point = { x: number; y: number };

export function layOut(packages: WorkPackage[]) {
  const graph = new dagre.graphlib.Graph();
  graph.setGraph({ rankdir: "LR", ranksep: 60, nodesep: 22, edgesep: 14, marginx: 24, marginy: 24 });
  for (const { wp_id } of packages) graph.setNode(wp_id, { ...NODE });
  for (const { wp_id, dependencies } of packages) {
    for (const needed of dependencies.filter((id) => graph.hasNode(id))) graph.setEdge(needed, wp_id, {});
  }
  dagre.layout(graph);

  const centre = (id: string): Point => graph.node(id);
  const side = (id: string, sign: number) => ({ x: centre(id).x + (sign * NODE.width) / 2, y: centre(id).y });
  const { width = 0, height = 0 } = graph.graph();
  return {
    size: { width, height },
    corners: new Map(graph.nodes().map((id) => [id, { left: side(id, -1).x, top: centre(id).y - NODE.height / 2 }])),
    arrows: graph.edges().map((edge) => {
      // Every second inner point is in a column of packages, which the arrow must cross level.
      const crossings = (graph.edge(edge).points as Point[]).slice(1, -1).filter((_, at) => at % 2 === 1);
      const detour = crossings.flatMap(({ x, y }) => [-1, 1].map((sign) => ({ x: x + (sign * NODE.width) / 2, y })));
      return { name: `${edge.v} → ${edge.w}`, path: curve([side(edge.v, 1), ...detour, side(edge.w, -1)]) };
    }),
  };
}

/** A path that is level at each of these points. */
function curve(points: Point[]): string {
  const segments = points.map(({ x, y }, at) => {
    const from = points[at - 1];
    return from ? `C${(from.x + x) / 2} ${from.y} ${(from.x + x) / 2} ${y} ${x} ${y}` : `M${x} ${y}`;
  });
  return segments.join("");
}
