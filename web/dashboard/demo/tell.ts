// Brings a mission about by calling verbs, as an agent would.

import type { Project, Replies, Requests, VerbName } from "../../src/browser.js";
import * as documents from "./documents.js";
import type { Story } from "./missions.js";

export type Caller = Pick<Project, "call">;

export const POLICY = {
  orchestrator_id: "purrser-demo",
  orchestrator_version: "1",
  agent_family: "demo",
  approval_mode: "supervised",
  sandbox_mode: "workspace_write",
  network_mode: "none",
  dangerous_flags: [],
};
const ROUTE = ["claimed", "in_progress", "for_review", "in_review", "approved", "done"];

export async function dataOf<V extends VerbName>(project: Caller, verb: V, request: Requests[V]): Promise<Replies[V]> {
  const reply = await project.call(verb, request);
  if (!reply.success) throw new Error(`${verb}: ${reply.error_code}: ${reply.data.message}`);
  return reply.data;
}

/** Gives the mission's folder name. */
export async function design(project: Caller, story: Story): Promise<string> {
  const created = await dataOf(project, "specify", { mission: story.name, mission_type: "software-dev" });
  const author = { mission: created.mission_slug, actor: "planner" };
  const { mission } = author;
  const submit = async (kind: string, content: string, artifact_id?: string) => {
    const { sha256 } = await dataOf(project, "artifact-read", { mission, kind, artifact_id });
    const artifacts = [{ kind, artifact_id, content, expected_sha256: sha256 }];
    await dataOf(project, "artifact-submit", { ...author, request_json: { artifacts } });
  };

  await submit("specification", documents.specification(story));
  if (story.stopsAfter !== "specify") await submit("plan", documents.plan(story));
  if (!story.stopsAfter) {
    await submit("tasks", documents.outline(story));
    for (const [at, wp] of story.packages.entries()) {
      await submit("work_package", documents.workPackage(story, wp, at + 1), documents.packageId(at + 1));
    }
    await dataOf(project, "tasks", { mission });
  }
  if (story.findings) await dataOf(project, "record-analysis", { mission, body: documents.analysis(story) });
  for (const [at, [question, options, final_answer]] of (story.decisions ?? []).entries()) {
    const asked = { origin: "plan", step_id: "plan", input_key: `question_${at + 1}`, question, options };
    const { decision_id } = await dataOf(project, "open-decision", { ...author, ...asked });
    if (final_answer) await dataOf(project, "resolve-decision", { ...author, decision_id, final_answer });
  }
  return mission;
}

export async function implement(project: Caller, story: Story, mission: string) {
  for (const [at, [, , state]] of story.packages.entries()) {
    const wp = documents.packageId(at + 1);
    const review = { reviewer: "reviewer", verdict: "approved", reference: `review-${at + 1}` };
    const details: Record<string, Partial<Requests["transition"]>> = {
      blocked: { note: "It waits for the stock count." },
      in_review: { actor: "reviewer" },
      approved: { actor: "reviewer", review_result_json: review },
      done: { actor: "reviewer", evidence_json: { review } },
    };
    for (const to of state === "blocked" ? [state] : ROUTE.slice(0, ROUTE.indexOf(state) + 1)) {
      await dataOf(project, "transition", { mission, wp, to, actor: `builder-${(at % 2) + 1}`, ...details[to] });
    }
  }
}
