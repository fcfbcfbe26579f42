import { buildDemo } from "../../dashboard/demo/build.js";
import { dataOf } from "../../dashboard/demo/tell.js";
import { openMemory } from "./package.js";

const project = await buildDemo(openMemory);
const { missions } = await dataOf(project, "list-missions", {});
await project.close();

/** The files of the demo project. */
export const DEMO = project.files();

function folderOf(name: string): string {
  const found = missions.find(({ mission }) => mission.startsWith(name));
  if (!found) throw new Error(`The demo has no mission ${name}`);
  return found.mission;
}

/** Nine packages in many states, two open decisions and an analysis. */
export const HOLDS = folderOf("holds");
export const SEARCH = folderOf("faster-search");
