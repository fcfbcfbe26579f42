//! `TARGET=log CARGO_PROFILE_RELEASE_LTO=false cargo fuzz run --sanitizer none parsers`, from `guest/`.

#![no_main]

use std::{env, sync::LazyLock};

use purrser_guest::fuzzing::{TARGETS, Target};

static TARGET: LazyLock<Target> = LazyLock::new(|| {
    let wanted = env::vars().find_map(|(name, value)| (name == "TARGET").then_some(value));
    let found = TARGETS.into_iter().find(|target| Some(target.name) == wanted.as_deref());
    found.unwrap_or_else(|| panic!("set TARGET to one of {:?}", TARGETS.map(|target| target.name)))
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| (TARGET.check)(&String::from_utf8_lossy(bytes)));

// An empty corpus starts from the target's sample.
libfuzzer_sys::fuzz_mutator!(|bytes: &mut [u8], size: usize, most: usize, _seed: u32| {
    let sample = TARGET.sample.as_bytes();
    if size > 1 || sample.len() > most {
        return libfuzzer_sys::fuzzer_mutate(bytes, size, most);
    }
    bytes[..sample.len()].copy_from_slice(sample);
    sample.len()
});
