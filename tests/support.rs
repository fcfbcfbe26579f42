//! A scratch project, and ways to bring a mission to a given point.
#![allow(dead_code)]

use std::{
    collections::BTreeMap,
    fs,
    io::Write,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
};

use purrser::{Envelope, Options, Project, catalog::Verb, schema};
use serde_json::{Value, json};

pub const BINARY: &str = env!("CARGO_BIN_EXE_purrser");
pub const SPEC: &str = "# Todo\n\n## Requirements\n\n| ID | Title |\n|---|---|\n| FR-001 | Keep items |\n| FR-002 | List items |\n| FR-003 | Explain usage |\n";
pub const PLAN: &str = "# Plan\n\n## Technical Context\n\n**Language/Version**: Rust\n**Storage**: one file\n";
/// Each package, the folder under `src` that it owns, and its dependencies.
pub const PACKAGES: [(&str, &str, &str); 3] = [("WP01", "store", ""), ("WP02", "cli", "WP01"), ("WP03", "guide", "")];

pub fn policy() -> Value {
    json!({
        "orchestrator_id": "tests", "orchestrator_version": "1", "agent_family": "robot", "approval_mode": "supervised",
        "sandbox_mode": "workspace_write", "network_mode": "none", "dangerous_flags": [],
    })
}

pub fn report(severity: &str) -> String {
    format!(
        "---\nschema: analysis-findings/v1\nfindings:\n  - {{id: A1, severity: {severity}, summary: Vague.}}\n---\n\n# Analysis\n"
    )
}

pub fn package_text(id: &str, folder: &str, needs: &str) -> String {
    format!(
        "---\nwork_package_id: {id}\ntitle: Write {folder}\ndependencies: [{needs}]\nrequirement_refs: [FR-0{}]\n\
         execution_mode: code_change\nowned_files: [src/{folder}/**]\n---\n\nFill in {folder}.\n",
        &id[2..]
    )
}

pub fn workspace_root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

pub fn git(folder: &Path, arguments: &[&str]) -> String {
    let output =
        Command::new("git").args(arguments).current_dir(folder).env("GIT_CONFIG_GLOBAL", "/dev/null").output().unwrap();
    assert!(
        output.status.success(),
        "git {arguments:?}: {}{}",
        String::from_utf8_lossy(&output.stderr),
        String::from_utf8_lossy(&output.stdout)
    );
    String::from_utf8(output.stdout).unwrap().trim_end().to_owned()
}

/// The repository's own settings win over whatever the person running the tests has.
pub fn configure_git(folder: &Path) {
    let settings =
        "[user]\nname = Test\nemail = test@example.com\n[commit]\ngpgSign = false\n[core]\nautocrlf = false\n";
    let hooks = format!("hooksPath = {}\n", folder.join(".git/hooks").display());
    let mut config = fs::File::options().append(true).open(folder.join(".git/config")).unwrap();
    config.write_all((settings.to_owned() + &hooks).as_bytes()).unwrap();
}

pub struct Scratch {
    pub folder: tempfile::TempDir,
    pub root: PathBuf,
    pub mission: String,
    pub options: Options,
}

impl Scratch {
    /// An empty folder.
    pub fn empty() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap().join("project");
        fs::create_dir(&root).unwrap();
        Self {
            folder,
            root,
            mission: String::new(),
            options: Options { merge_driver: BINARY.into(), ..Options::default() },
        }
    }

    /// A project with one commit, on the branch `work`.
    pub fn new() -> Self {
        let scratch = Self::empty();
        scratch.git(&["init", "--quiet", "--initial-branch=work"]);
        configure_git(&scratch.root);
        PACKAGES.iter().for_each(|(_, folder, _)| scratch.write(format!("src/{folder}/main.txt"), "empty\n"));
        scratch.save();
        scratch.ok("init", json!({}));
        scratch
    }

    pub fn specified(topology: &str) -> Self {
        let mut scratch = Self::new();
        scratch.specify("todo", topology);
        scratch
    }

    pub fn drafted(topology: &str) -> Self {
        let scratch = Self::specified(topology);
        scratch.draft();
        scratch
    }

    pub fn finalized(topology: &str) -> Self {
        let scratch = Self::drafted(topology);
        scratch.ok("tasks", json!({}));
        scratch
    }

    pub fn approved(topology: &str) -> Self {
        let scratch = Self::finalized(topology);
        for (id, ..) in PACKAGES {
            scratch.implement(id);
            scratch.review(id, "approved");
        }
        scratch
    }

    /// Makes a mission with a written spec. Later calls are about it.
    pub fn specify(&mut self, name: &str, topology: &str) {
        let data = self.ok("specify", json!({"mission": name, "mission_type": "software-dev", "topology": topology}));
        self.mission = data["mission_slug"].as_str().unwrap().to_owned();
        self.write(self.file("spec.md"), SPEC);
    }

    pub fn draft(&self) {
        self.write(self.file("plan.md"), PLAN);
        self.write(self.file("tasks.md"), PACKAGES.map(|(id, folder, _)| format!("## {id} - {folder}\n\n")).concat());
        PACKAGES.iter().for_each(|(id, folder, needs)| {
            self.write(self.file(&format!("tasks/{id}.md")), package_text(id, folder, needs))
        });
    }

    /// Claims a package and commits some work. Gives the worktree.
    pub fn implement(&self, id: &str) -> PathBuf {
        let data = self.ok("start-implementation", json!({"wp": id}));
        let workspace = PathBuf::from(data["workspace_path"].as_str().unwrap());
        let (_, folder, _) = PACKAGES.iter().find(|package| package.0 == id).unwrap();
        fs::write(workspace.join(format!("src/{folder}/main.txt")), format!("by {id}\n")).unwrap();
        git(&workspace, &["commit", "--quiet", "--all", "--message", &format!("Implement {id}")]);
        workspace
    }

    /// Reviews a package, and moves it to `approved` or back to `in_progress`.
    pub fn review(&self, id: &str, to: &str) {
        self.ok("transition", json!({"wp": id, "to": "for_review"}));
        self.ok("start-review", json!({"wp": id, "actor": "checker"}));
        let verdict = if to == "approved" { "approved" } else { "changes_requested" };
        let result = json!({"reviewer": "checker", "verdict": verdict, "reference": "review-1"});
        self.ok("transition", json!({"wp": id, "to": to, "actor": "checker", "review_result_json": result}));
    }

    /// Opens a decision, and gives its id.
    pub fn ask(&self, key: &str) -> Value {
        self.ok("open-decision", json!({"origin": "plan", "step_id": key, "input_key": key, "question": "Which?"}))["decision_id"].take()
    }

    pub fn project(&self) -> Project {
        Project::open(&self.root).unwrap().with(self.options.clone())
    }

    /// The request with the mission, the policy and the actor filled in. A null leaves one out.
    pub fn complete(&self, verb: &str, mut request: Value) -> Value {
        for (name, value) in [("mission", json!(self.mission)), ("policy", policy()), ("actor", json!("builder"))] {
            if Verb::named(verb).unwrap().field(name).is_some() && value != "" {
                request.as_object_mut().unwrap().entry(name).or_insert(value);
            }
        }
        request
    }

    /// Every reply is checked against the verb's schema, which lists its error codes too.
    pub fn call(&self, verb: &str, request: Value) -> Envelope {
        let reply = self.project().call_json(verb, self.complete(verb, request));
        let declared = Verb::named(verb).unwrap();
        validate(schema::reply(declared), &json!(reply));
        if reply.success {
            validate(schema::data(declared).clone(), &reply.data);
        }
        reply
    }

    #[track_caller]
    pub fn ok(&self, verb: &str, request: Value) -> Value {
        let reply = self.call(verb, request);
        assert!(reply.success, "{verb}: {reply}");
        reply.data
    }

    /// Expects this code, and that no file and no branch changed.
    #[track_caller]
    pub fn refused(&self, code: &str, verb: &str, request: Value) -> Value {
        let before = self.state();
        let reply = self.call(verb, request);
        assert_eq!(json!(reply.error_code), code, "{verb}: {reply}");
        assert!(self.state() == before, "{verb} was refused, yet changed the project");
        reply.data
    }

    /// The binary, to be run in the project.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(BINARY);
        command.args(arguments).current_dir(&self.root).env_remove("SPECIFY_REPO_ROOT").stdin(Stdio::null());
        command
    }

    /// The exit code, and stdout as one JSON value.
    pub fn cli(&self, arguments: &[&str]) -> (i32, Value) {
        parsed(self.command(arguments).output().unwrap())
    }

    /// The path of one of the mission's files.
    pub fn file(&self, name: &str) -> String {
        format!("kitty-specs/{}/{name}", self.mission)
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    #[track_caller]
    pub fn edit(&self, path: impl AsRef<Path>, old: &str, new: &str) {
        let text = self.read(&path);
        assert!(text.contains(old), "no {old:?} in {text}");
        self.write(path, text.replace(old, new));
    }

    pub fn git(&self, arguments: &[&str]) -> String {
        git(&self.root, arguments)
    }

    pub fn save(&self) {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--no-verify", "--message", "Save"]);
    }

    pub fn hook(&self, name: &str, script: &str) {
        let path = self.root.join(".git/hooks").join(name);
        self.write(&path, format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// Every file outside `.git`, and every reference.
    pub fn state(&self) -> (BTreeMap<PathBuf, Vec<u8>>, String) {
        let (mut files, mut folders) = (BTreeMap::new(), vec![self.root.clone()]);
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(folder).unwrap().map(Result::unwrap).filter(|entry| entry.file_name() != ".git") {
                let (kind, path) = (entry.file_type().unwrap(), entry.path());
                if kind.is_dir() {
                    folders.push(path);
                } else if kind.is_file() && path.extension().is_none_or(|extension| extension != "lock") {
                    files.insert(path.strip_prefix(&self.root).unwrap().to_owned(), fs::read(&path).unwrap());
                }
            }
        }
        (files, if self.root.join(".git").exists() { self.git(&["for-each-ref"]) } else { String::new() })
    }
}

pub fn parsed(output: Output) -> (i32, Value) {
    let value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("not one JSON value: {output:?}"));
    (output.status.code().unwrap(), value)
}

#[track_caller]
pub fn validate(schema: Value, value: &Value) {
    let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
    compiler.add_resource("urn:schema", schema).unwrap();
    let compiled = compiler.compile("urn:schema", &mut schemas).unwrap();
    schemas.validate(value, compiled).unwrap_or_else(|error| panic!("{error:#}\nin {value}"));
}
