//! Saves random trees, scrambles them, and expects every byte back.

use std::{
    ffi::OsStr,
    fs,
    os::unix::{ffi::OsStrExt, fs::symlink},
    path::{Path, PathBuf},
};

use fastrand::Rng;
use serde_json::json;

use super::{Tree, differing, let_the_clock_tick, seeds};
use crate::support::Scratch;

const NAMES: [&[u8]; 12] = [
    b"a",
    b"b",
    b"c",
    b"a.b",
    b"-rf",
    b"two words",
    b"line\nbreak",
    b"*?[x]\\",
    b".hidden",
    "日本😀".as_bytes(),
    b"#",
    NOT_UNICODE,
];
/// macOS allows no such name.
const NOT_UNICODE: &[u8] = if cfg!(target_os = "linux") { b"\xff\xfe" } else { b"d" };
const FILE_MODES: [u32; 6] = [0o644, 0o600, 0o755, 0o444, 0o400, 0o4711];
const FOLDER_MODES: [u32; 4] = [0o755, 0o700, 0o775, 0o555];

fn is_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_dir())
}

fn folders(scratch: &Scratch) -> Vec<PathBuf> {
    scratch.tree().into_keys().map(|path| scratch.root.join(path)).filter(|path| is_folder(path)).collect()
}

fn open_up(scratch: &Scratch) {
    folders(scratch).iter().for_each(|folder| scratch.set_mode(folder, 0o755));
}

/// Puts a file, a link, a folder or nothing at random paths, whatever was there.
pub fn scramble(scratch: &Scratch, random: &mut Rng, changes: usize) {
    open_up(scratch);
    for _ in 0..changes {
        let mut path = scratch.root.clone();
        while is_folder(&path) && (path == scratch.root || random.u8(..5) > 0) {
            path.push(OsStr::from_bytes(random.choice(NAMES).unwrap()));
        }
        if path.is_file() && !path.is_symlink() && random.bool() {
            scratch.set_mode(&path, random.choice(FILE_MODES).unwrap());
            continue;
        }
        if is_folder(&path) {
            fs::remove_dir_all(&path).unwrap()
        } else {
            _ = fs::remove_file(&path)
        }
        match random.u8(..10) {
            0 => {}
            1 => symlink(random.choice(["a", "../b", "nowhere", ".", "/nowhere/at/all"]).unwrap(), &path).unwrap(),
            2..=5 => fs::create_dir(&path).unwrap(),
            _ => {
                let mut bytes = vec![0; random.choice([0, 1, 1, 2, 100, 5000, 256 << 10, 300_000]).unwrap()];
                random.fill(&mut bytes);
                fs::write(&path, bytes).unwrap();
                scratch.set_mode(&path, random.choice(FILE_MODES).unwrap());
            }
        }
    }
    folders(scratch).iter().for_each(|folder| scratch.set_mode(folder, random.choice(FOLDER_MODES).unwrap()));
}

/// Restores, undoes that, and undoes the undoing.
#[track_caller]
fn assert_restores(scratch: &Scratch, id: serde_json::Value, saved: &Tree, seed: u64) {
    let (scrambled, mut id) = (scratch.tree(), id);
    for expected in [saved, &scrambled, saved] {
        if !id.is_null() {
            id = scratch.task("restore", json!({"checkpoint_id": id}))["restore"]["undo_checkpoint_id"].take();
        }
        assert_eq!(differing(expected, &scratch.tree()), Vec::<&PathBuf>::new(), "seed {seed}");
    }
}

#[test]
fn every_checkpoint_and_every_undo_is_exact() {
    for seed in seeds() {
        let (scratch, mut random) = (Scratch::empty(), Rng::with_seed(seed));
        scratch.task("start", json!({}));
        let mut saved = Vec::new();
        for changes in [80, 30, 3] {
            scramble(&scratch, &mut random, changes);
            if random.bool() {
                let_the_clock_tick();
            }
            let files = if random.u8(..4) == 0 { json!(["."]) } else { json!([]) };
            saved
                .push((scratch.task("checkpoint", json!({"files": files}))["checkpoint"]["id"].take(), scratch.tree()));
        }
        random.shuffle(&mut saved);
        for (id, tree) in saved {
            scramble(&scratch, &mut random, 30);
            assert_restores(&scratch, id.clone(), &tree, seed);
            scratch.task("prune", json!({"checkpoint_id": id}));
        }
        open_up(&scratch);
    }
}

#[test]
fn named_paths_come_back_and_no_others_change() {
    for seed in seeds() {
        let (scratch, mut random) = (Scratch::empty(), Rng::with_seed(seed));
        scratch.task("start", json!({}));
        scramble(&scratch, &mut random, 80);
        let (named, saved) = (["a", "b", "c", "two words"], scratch.tree());
        let id = scratch.task("checkpoint", json!({"files": named}))["checkpoint"]["id"].take();
        scramble(&scratch, &mut random, 60);

        let is_named = |path: &PathBuf| named.iter().any(|name| path.starts_with(name));
        let others = scratch.tree().into_iter().filter(|(path, _)| !is_named(path));
        assert_restores(
            &scratch,
            id,
            &saved.into_iter().filter(|(path, _)| is_named(path)).chain(others).collect(),
            seed,
        );
        open_up(&scratch);
    }
}
