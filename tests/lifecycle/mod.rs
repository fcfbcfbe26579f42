//! The task lifecycle, through the real component.

mod checkpoints;
mod command_line;
mod crashes;
mod damaged_packs;
mod missions;
mod phases;
mod random_trees;
mod restores;
mod run;
mod stored;
#[cfg(feature = "telemetry")]
mod telemetry;

use std::{
    collections::BTreeMap,
    env, fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    thread,
    time::Duration,
};

use purrser::catalog::Verb;
use serde_json::{Value, json};

use crate::support::Scratch;

const TASK: &str = "demo";

/// Each path's type and permissions, and its bytes or its link's target.
type Tree = BTreeMap<PathBuf, (u32, Vec<u8>)>;

/// Everything but `.agent`.
fn tree(root: &Path) -> Tree {
    let (mut found, mut folders) = (Tree::new(), vec![root.to_owned()]);
    while let Some(folder) = folders.pop() {
        for path in
            fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).filter(|path| *path != root.join(".agent"))
        {
            let metadata = path.symlink_metadata().unwrap();
            let content = match metadata.file_type() {
                kind if kind.is_symlink() => fs::read_link(&path).unwrap().into_os_string().into_encoded_bytes(),
                kind if kind.is_file() => fs::read(&path).unwrap(),
                _ => Vec::new(),
            };
            found.insert(path.strip_prefix(root).unwrap().to_owned(), (metadata.permissions().mode(), content));
            folders.extend(metadata.is_dir().then_some(path));
        }
    }
    found
}

/// The paths at which two trees differ.
fn differing<'a>(one: &'a Tree, other: &'a Tree) -> Vec<&'a PathBuf> {
    let changed = one.keys().filter(|path| one.get(*path) != other.get(*path));
    changed.chain(other.keys().filter(|path| !one.contains_key(*path))).collect()
}

/// `PURRSER_SEEDS` asks for a longer search.
fn seeds() -> std::ops::Range<u64> {
    0..env::var("PURRSER_SEEDS").map_or(25, |count| count.parse().unwrap())
}

/// A stamp is trusted only once the filesystem's clock has moved past it.
fn let_the_clock_tick() {
    thread::sleep(Duration::from_millis(25));
}

fn for_task(request: &str, mut fields: Value) -> (String, Value) {
    let verb = format!("lifecycle-{request}");
    fields.as_object_mut().unwrap().entry("task_id").or_insert(json!(TASK));
    // A task has no mission unless a test gives it one.
    if Verb::named(&verb).unwrap().field("mission").is_some() {
        fields.as_object_mut().unwrap().entry("mission").or_insert(Value::Null);
    }
    (verb, fields)
}

impl Scratch {
    /// Two files, no git, and a task in `input`.
    fn with_task() -> Self {
        let scratch = Self::empty();
        scratch.write("src/a.txt", "a");
        scratch.write("src/b.txt", "b");
        scratch.task("start", json!({}));
        scratch
    }

    fn executing() -> Self {
        let scratch = Self::with_task();
        scratch.task("advance", json!({}));
        scratch.write("PLAN.md", "# Plan\n");
        scratch.task("advance", json!({"approved_by": "owner"}));
        scratch
    }

    /// The `data` of a request that must succeed.
    #[track_caller]
    fn task(&self, request: &str, fields: Value) -> Value {
        let (verb, fields) = for_task(request, fields);
        self.ok(&verb, fields)["data"].take()
    }

    /// Expects this code, and the project's files as they were. Gives the lifecycle reply.
    #[track_caller]
    fn task_fails(&self, code: &str, request: &str, fields: Value) -> Value {
        let ((verb, fields), before) = (for_task(request, fields), self.tree());
        let reply = self.call(&verb, fields);
        assert_eq!(json!(reply.error_code), code, "{reply}");
        assert_eq!(reply.data["error"]["code"], code);
        assert_eq!(reply.data["error"]["message"], reply.data["message"]);
        self.assert_tree(&before);
        reply.data
    }

    /// The phase and the state.
    fn standing(&self) -> [String; 2] {
        let pipeline = &self.task("status", json!({}))["pipeline"];
        ["current_phase", "state"].map(|key| pipeline[key].as_str().unwrap().to_owned())
    }

    fn checkpoints(&self) -> Vec<Value> {
        self.task("list", json!({}))["tasks"][0]["checkpoints"].as_array().unwrap().clone()
    }

    fn tree(&self) -> Tree {
        tree(&self.root)
    }

    #[track_caller]
    fn assert_tree(&self, expected: &Tree) {
        assert_eq!(differing(expected, &self.tree()), Vec::<&PathBuf>::new());
    }

    fn set_mode(&self, path: impl AsRef<Path>, mode: u32) {
        fs::set_permissions(self.root.join(path), fs::Permissions::from_mode(mode)).unwrap();
    }

    fn packs(&self) -> Vec<PathBuf> {
        let packs = fs::read_dir(self.root.join(".agent/state/.store/packs")).unwrap();
        packs.map(|entry| entry.unwrap().path()).collect()
    }
}

#[track_caller]
fn assert_says(reply: &Value, words: &str) {
    let message = reply["error"]["message"].as_str().unwrap();
    assert!(message.contains(words), "{message}");
}
