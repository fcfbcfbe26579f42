//! Damages the snapshot store at random. The binary must then restore exactly, or refuse with a code.

use std::{fs, os::unix::fs::FileExt, process::Command};

use fastrand::Rng;
use serde_json::{Value, json};

use super::{TASK, Tree, assert_says, differing, seeds};
use crate::support::{BINARY, Scratch, parsed};

const FILES: [&str; 5] = ["src/a.txt", "src/b.txt", "src/deep/er/c.txt", "top", "docs/d.txt"];
/// Every file begins with this, and no listing does.
const CONTENT: &str = "content";
const HEADER: &[u8] = b"purrser pack 1\n\0";
const ROW: usize = 48;
const FOOTER: usize = 40;
const HUGE: [u64; 6] = [0, 1 << 31, 1 << 40, u64::MAX / 48, i64::MAX as u64, u64::MAX];

/// A pack's objects, with their hashes.
type Objects = Vec<([u8; 32], Vec<u8>)>;

/// Two checkpoints that share content, the first one's tree, and files that have changed since.
fn scene() -> (Scratch, Tree) {
    let scratch = Scratch::empty();
    let write =
        |files: &[&str], version| files.iter().for_each(|it| scratch.write(it, [CONTENT, it, version].concat()));
    write(&FILES, "1");
    write(&[".git/HEAD", "../outside/kept"], "1");
    std::os::unix::fs::symlink("../outside", scratch.root.join("link")).unwrap();
    scratch.task("start", json!({}));
    scratch.task("checkpoint", json!({}));
    let saved = scratch.tree();
    write(&FILES[..2], "2");
    scratch.task("checkpoint", json!({}));
    write(&FILES[1..], "3");
    fs::remove_dir_all(scratch.root.join("src/deep")).unwrap();
    fs::remove_file(scratch.root.join("link")).unwrap();
    (scratch, saved)
}

/// Fails on a crash, on running out of time, and on needing more than 768 MiB, most of which is threads' stacks.
fn ask(scratch: &Scratch, words: &str) -> Value {
    let mut command = Command::new("sh");
    command.args(["-c", r#"ulimit -d 786432 && exec "$@""#, "sh", BINARY, "lifecycle"]).args(words.split(' '));
    command.args(["--task-id", TASK, "--timeout", "60"]).current_dir(&scratch.root);
    let (_, reply) = parsed(command.output().unwrap());
    let is_refusal = matches!(reply["error"]["code"].as_str(), Some("ERR_RESTORE_FAILED" | "ERR_CHECKPOINT_FAILED"));
    assert!(reply["status"] == "success" || (is_refusal && !reply.to_string().contains("time ran out")), "{reply}");
    reply
}

fn mutate(bytes: &mut Vec<u8>, random: &mut Rng) {
    let place = random.usize(..bytes.len());
    match random.u8(..6) {
        0 | 1 => bytes[place] ^= 1 << random.u8(..8),
        2 => bytes.truncate(place),
        3 => bytes[place..].iter_mut().take(random.usize(1..64)).for_each(|byte| *byte = 0),
        // A listing's lengths take as many bytes as they need.
        4 => drop(bytes.splice(place..=place, [vec![0xff; random.usize(3..10)], vec![1]].concat())),
        _ => drop(bytes.splice(place..place, (0..random.usize(1..50)).map(|_| random.u8(..)))),
    }
}

fn number(bytes: &[u8]) -> usize {
    u64::from_le_bytes(bytes[..8].try_into().unwrap()) as usize
}

fn index_start(pack: &[u8]) -> usize {
    pack.len() - FOOTER - ROW * number(&pack[pack.len() - 8..])
}

fn seal(mut body: Vec<u8>, index: &[u8]) -> Vec<u8> {
    body.extend([index, blake3::hash(index).as_bytes(), &((index.len() / ROW) as u64).to_le_bytes()].concat());
    body
}

/// With the index's hash put right, the damage gets past that check.
fn damage(pack: &mut Vec<u8>, random: &mut Rng) {
    let (start, end, huge) = (index_start(pack), pack.len() - FOOTER, random.choice(HUGE).unwrap().to_le_bytes());
    let mut index = pack[start..end].to_vec();
    let [row, other] = [(); 2].map(|()| ROW * random.usize(..index.len() / ROW));
    match random.u8(..8) {
        0..4 => return mutate(pack, random),
        4 => return pack[end + 32..].copy_from_slice(&huge),
        5 => index[row + 32 + 8 * random.usize(..2)..][..8].copy_from_slice(&huge),
        6 => index.copy_within(other + 32..other + ROW, row + 32),
        _ => index[row + random.usize(..ROW)] ^= 1 << random.u8(..8),
    }
    *pack = seal(pack[..start].to_vec(), &index);
}

#[test]
fn a_damaged_pack_gives_an_exact_restore_or_none() {
    let (mut restores, mut refusals) = (0, 0);
    for seed in seeds() {
        let ((scratch, saved), mut random) = (scene(), Rng::with_seed(seed));
        let mut packs = scratch.packs();
        packs.sort();
        let path = random.choice(packs).unwrap();
        let mut pack = fs::read(&path).unwrap();
        damage(&mut pack, &mut random);
        scratch.write(path, pack);

        let mut restore = |id: &str, saved: &Tree| {
            let before = scratch.tree();
            let is_done = ask(&scratch, &format!("restore --checkpoint-id {id}"))["status"] == "success";
            assert!(differing(if is_done { saved } else { &before }, &scratch.tree()).is_empty(), "seed {seed}");
            *if is_done { &mut restores } else { &mut refusals } += 1;
        };
        ask(&scratch, "diff");
        restore("1", &saved);
        // A new checkpoint and a prune read the damaged store too.
        let latest = scratch.tree();
        if let Some(id) = ask(&scratch, "checkpoint")["data"]["checkpoint"]["id"].as_str() {
            ask(&scratch, "prune --keep 1");
            FILES.iter().for_each(|path| scratch.write(path, "overwritten"));
            restore(id, &latest);
        }
        assert_untouched_outside(&scratch, seed);
    }
    assert!(restores > 0 && refusals > 0);
    println!("{restores} exact restores, {refusals} refusals");
}

fn assert_untouched_outside(scratch: &Scratch, seed: u64) {
    let count = |folder: &str| fs::read_dir(scratch.root.join(folder)).unwrap().count();
    assert_eq!(["..", "../outside", ".git"].map(count), [2, 1, 1], "seed {seed}");
    for path in [".git/HEAD", "../outside/kept"] {
        assert_eq!(scratch.read(path), [CONTENT, path, "1"].concat(), "seed {seed}");
    }
}

/// Takes every object out of the store.
fn unpack(scratch: &Scratch) -> Objects {
    let mut objects = Objects::new();
    for path in scratch.packs() {
        let pack = fs::read(&path).unwrap();
        let object =
            |row: &[u8]| (row[..32].try_into().unwrap(), pack[number(&row[32..])..][..number(&row[40..])].into());
        objects.extend(pack[index_start(&pack)..pack.len() - FOOTER].chunks(ROW).map(object));
        fs::remove_file(path).unwrap();
    }
    objects
}

fn repack(scratch: &Scratch, objects: &Objects) {
    let (mut body, mut index) = (HEADER.to_vec(), Vec::new());
    for (hash, bytes) in objects {
        index.extend([&hash[..], &(body.len() as u64).to_le_bytes(), &(bytes.len() as u64).to_le_bytes()].concat());
        body.extend(bytes);
    }
    scratch.write(".agent/state/.store/packs/0.pack", seal(body, &index));
}

fn replace(bytes: &mut Vec<u8>, old: &[u8], new: &[u8]) -> bool {
    let place = bytes.windows(old.len()).position(|window| window == old);
    place.map(|place| drop(bytes.splice(place..place + old.len(), new.iter().copied()))).is_some()
}

/// Gives a changed object its true hash, and so on up to the task's records.
fn rehash(scratch: &Scratch, objects: &mut Objects, changed: usize) {
    let (old, new) = (blake3::Hash::from(objects[changed].0), blake3::hash(&objects[changed].1));
    objects[changed].0 = new.into();
    for record in ["pipeline.json", "checkpoint_1/manifest.json", "checkpoint_2/manifest.json"] {
        let path = format!(".agent/state/{TASK}/{record}");
        scratch.write(&path, scratch.read(&path).replace(&*old.to_hex(), &new.to_hex()));
    }
    for parent in 0..objects.len() {
        if old != new && replace(&mut objects[parent].1, old.as_bytes(), new.as_bytes()) {
            rehash(scratch, objects, parent);
        }
    }
}

/// Only a listing whose hash is right reaches the decoder. What it says is then the truth, so no tree is expected.
#[test]
fn a_listing_that_is_wrong_under_a_right_hash_changes_nothing_outside() {
    let (mut restores, mut refusals) = (0, 0);
    for seed in seeds() {
        let ((scratch, _), mut random) = (scene(), Rng::with_seed(seed));
        let mut objects = unpack(&scratch);
        let listings = (0..objects.len()).filter(|place| !objects[*place].1.starts_with(CONTENT.as_bytes()));
        let changed = random.choice(listings.collect::<Vec<_>>()).unwrap();
        let [old, new] = [&["docs", "src", "top"][..], &["..", ".git", "../outside", "link", "link/kept", ""]]
            .map(|names| random.choice(names).map(|name| [&[name.len() as u8], name.as_bytes()].concat()).unwrap());
        if random.bool() || !replace(&mut objects[changed].1, &old, &new) {
            mutate(&mut objects[changed].1, &mut random);
        }
        rehash(&scratch, &mut objects, changed);
        repack(&scratch, &objects);

        for words in ["restore --checkpoint-id 1", "restore --checkpoint-id 2"] {
            *if ask(&scratch, words)["status"] == "success" { &mut restores } else { &mut refusals } += 1;
        }
        for words in ["checkpoint", "prune --keep 2"] {
            ask(&scratch, words);
        }
        // A folder may have been given any mode.
        assert!(Command::new("chmod").args(["-R", "u+rwX"]).arg(&scratch.root).status().unwrap().success());
        assert_untouched_outside(&scratch, seed);
    }
    assert!(restores > 0 && refusals > 0);
    println!("{restores} restores, {refusals} refusals");
}

#[test]
fn a_wrong_count_does_not_load_a_large_pack_as_its_index() {
    let ((scratch, saved), size) = (scene(), 4u64 << 30);
    let sparse = fs::File::create(scratch.root.join(".agent/state/.store/packs/large.pack")).unwrap();
    sparse.write_all_at(HEADER, 0).unwrap();
    sparse.write_all_at(&(size / ROW as u64 - 2).to_le_bytes(), size - 8).unwrap();
    assert_eq!(ask(&scratch, "restore --checkpoint-id 1")["status"], "success");
    scratch.assert_tree(&saved);
}

#[test]
fn a_damaged_header_is_not_taken_for_a_newer_format() {
    let (scratch, _) = scene();
    for path in scratch.packs() {
        fs::File::options().write(true).open(path).unwrap().write_all_at(b"\xb1", 13).unwrap();
    }
    assert_says(&ask(&scratch, "restore"), "damaged");
    assert_eq!(ask(&scratch, "checkpoint")["status"], "success");
}
