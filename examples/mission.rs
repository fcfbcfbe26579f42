//! Takes a whole mission from nothing to the merge, in a scratch folder, and shows each step.

use std::{fs, path::Path, process::Command, time::Instant};

use anyhow::{Context, Result, ensure};
use purrser::{Project, requests::*};
use serde_json::{Value, json};

const SPEC: &str = "# Todo list\n\n## Functional Requirements\n\n\
    - **FR-001**: Items survive a restart.\n- **FR-002**: A command prints every item.\n";
const PLAN: &str = "# Plan\n\n## Technical Context\n\n**Language/Version**: POSIX shell\n**Storage**: one text file\n";
const OUTLINE: &str =
    "work_packages:\n  - {id: WP01, title: Store}\n  - {id: WP02, title: List, dependencies: [WP01]}\n";
const REPORT: &str = "---\nschema: analysis-findings/v1\nfindings:\n  \
    - {id: A1, severity: low, category: coverage, summary: An empty list is not specified.}\n---\n\nOne small gap.\n";
/// Each package, its requirement, and the file that its agent writes.
const WORK: [(&str, &str, &str, &str); 2] =
    [("WP01", "FR-001", "add.sh", "echo \"$1\" >> todo.txt\n"), ("WP02", "FR-002", "list.sh", "cat todo.txt\n")];

struct Host {
    project: Project,
    mission: String,
}

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    git(folder.path(), &["init", "--quiet", "--initial-branch=main"])?;
    for (key, value) in [("user.name", "Example"), ("user.email", "example@example.com"), ("commit.gpgSign", "false")] {
        git(folder.path(), &["config", key, value])?;
    }
    git(folder.path(), &["commit", "--quiet", "--allow-empty", "--message", "Start"])?;

    let host = Host { project: Project::open(folder.path())?, mission: "todo-list".into() };
    host.design()?;
    WORK.iter().try_for_each(|(id, _, file, code)| host.build(id, file, code))?;
    host.land()?;
    println!("\n{}", git(folder.path(), &["log", "--first-parent", "--format=%h %s"])?);
    Ok(())
}

impl Host {
    fn design(&self) -> Result<()> {
        let mission = || self.mission.clone();
        println!("Design");
        self.call(Init::default(), "/idempotent")?;
        self.call(
            Specify { mission: mission(), mission_type: "software-dev".into(), policy: policy(), ..Default::default() },
            "/started_branch",
        )?;
        self.submit("specification", None, SPEC)?;

        let question = OpenDecision {
            mission: mission(),
            origin: "plan".into(),
            step_id: Some("storage".into()),
            input_key: "storage".into(),
            question: "Where do items live?".into(),
            actor: "planner".into(),
            policy: policy(),
            ..Default::default()
        };
        let decision_id = self.call(question, "/decision_id")?;
        self.call(DesignStatus { mission: mission() }, "/next_action")?;
        let (final_answer, actor) = ("In one text file".into(), "owner".into());
        self.call(
            ResolveDecision {
                mission: mission(),
                decision_id,
                final_answer,
                actor,
                policy: policy(),
                ..Default::default()
            },
            "/status",
        )?;

        self.submit("plan", None, PLAN)?;
        self.call(Plan { mission: mission(), policy: policy() }, "/phase_complete")?;
        self.submit("outline", None, OUTLINE)?;
        for (id, requirement, file, _) in WORK {
            let fields = format!(
                "work_package_id: {id}\nrequirement_refs: [{requirement}]\nowned_files: [{file}]\ncreate_intent: [{file}]"
            );
            self.submit("work_package", Some(id), &format!("---\n{fields}\n---\n\nWrite {file}.\n"))?;
        }
        self.call(Tasks { mission: mission(), dry_run: false, policy: policy() }, "/lanes/lane_ids")?;
        self.call(CheckPrerequisites { mission: mission(), include_tasks: true }, "/available_docs")?;
        self.call(RecordAnalysis { mission: mission(), body: REPORT.into(), agent: None, policy: policy() }, "/verdict")
            .map(drop)
    }

    fn build(&self, id: &str, file: &str, code: &str) -> Result<()> {
        let (mission, wp) = (|| self.mission.clone(), || id.to_owned());
        println!("\n{id}");
        self.call(ListReady { mission: mission() }, "/ready_work_packages/0/wp_id")?;
        let claim = StartImplementation { mission: mission(), wp: wp(), actor: "builder".into(), policy: policy() };
        let workspace = self.call(claim, "/workspace_path")?;

        // An agent would do this part.
        let workspace = Path::new(&workspace);
        fs::write(workspace.join(file), code)?;
        git(workspace, &["add", file])?;
        git(workspace, &["commit", "--quiet", "--message", &format!("Write {file}")])?;

        let moving = |to: &str, actor: &str| Transition {
            mission: mission(),
            wp: wp(),
            to: to.into(),
            actor: actor.into(),
            policy: policy(),
            ..Default::default()
        };
        self.call(moving("for_review", "builder"), "/to_lane")?;
        self.call(
            StartReview { mission: mission(), wp: wp(), actor: "checker".into(), review_ref: None, policy: policy() },
            "/to_lane",
        )?;
        let review_result_json = Some(json!({"reviewer": "checker", "verdict": "approved", "reference": "review-1"}));
        self.call(Transition { review_result_json, ..moving("approved", "checker") }, "/to_lane").map(drop)
    }

    fn land(&self) -> Result<()> {
        let mission = || self.mission.clone();
        println!("\nMerge");
        self.call(AcceptMission { mission: mission(), actor: "owner".into() }, "/accepted_wps")?;
        self.call(MergeMission { mission: mission(), ..Default::default() }, "/merged_wps")?;
        self.call(MissionState { mission: mission() }, "/summary/done").map(drop)
    }

    fn submit(&self, kind: &str, id: Option<&str>, content: &str) -> Result<()> {
        let current =
            ArtifactRead { mission: self.mission.clone(), kind: kind.into(), artifact_id: id.map(String::from) };
        let expected = self.project.call(&current).into_data()?["sha256"].take();
        let request_json =
            json!({"artifacts": [{"kind": kind, "artifact_id": id, "content": content, "expected_sha256": expected}]});
        self.call(
            ArtifactSubmit { mission: self.mission.clone(), request_json, actor: "author".into(), policy: policy() },
            "/surfaces/0",
        )
        .map(drop)
    }

    /// Calls a verb, and shows and returns one value from its reply.
    fn call<R: Request>(&self, request: R, pointer: &str) -> Result<String> {
        let began = Instant::now();
        let data = self.project.call(&request).into_data().context(R::verb().name)?;
        let value = data.pointer(pointer).context("the reply lacks a key")?;
        let text = value.as_str().map_or_else(|| value.to_string(), String::from);
        println!(
            "  {:<21}{:>6.1} ms  {}: {text}",
            R::verb().name,
            began.elapsed().as_secs_f64() * 1000.0,
            &pointer[1..]
        );
        Ok(text)
    }
}

fn policy() -> Option<Value> {
    Some(json!({
        "orchestrator_id": "example", "orchestrator_version": "1.0", "agent_family": "example", "approval_mode": "supervised",
        "sandbox_mode": "workspace_write", "network_mode": "none", "dangerous_flags": [],
    }))
}

fn git(folder: &Path, arguments: &[&str]) -> Result<String> {
    let output = Command::new("git").args(arguments).current_dir(folder).output().context("git cannot be started")?;
    ensure!(output.status.success(), "git {}: {}", arguments[0], String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?.trim_end().to_owned())
}
