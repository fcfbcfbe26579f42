import type { MemoryProject, openMemory } from "../../src/browser.js";
import { STORIES, type Story } from "./missions.js";
import { dataOf, design, implement, POLICY } from "./tell.js";

/** Makes the demo project from nothing. */
export async function buildDemo(open: typeof openMemory, stories: Story[] = STORIES): Promise<MemoryProject> {
  const designed = await open({}, { policy: POLICY });
  await dataOf(designed, "init", {});
  const missions = new Map<Story, string>();
  for (const story of stories) missions.set(story, await design(designed, story));
  await designed.close();

  // A package in a lane is worked on in a git worktree. One in no lane moves without git.
  const files = Object.entries(designed.files()).filter(([path]) => !path.endsWith("/lanes.json"));
  const project = await open(Object.fromEntries(files), { policy: POLICY });
  for (const [story, mission] of missions) await implement(project, story, mission);

  await dataOf(project, "lifecycle-start", { task_id: "ship-holds", mission: [...missions.values()].at(-1) });
  const task_id = "tidy-the-build";
  await dataOf(project, "lifecycle-start", { task_id });
  await project.write({ Makefile: "all: compile lint package\n" });
  await dataOf(project, "lifecycle-advance", { task_id });
  await project.write({ "PLAN.md": "Remove the unused steps.\n" });
  await dataOf(project, "lifecycle-advance", { task_id, approved_by: "owner" });
  return project;
}
