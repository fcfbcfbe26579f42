//! Does what it is told, with the capabilities of the real component, and reports how that went.

#![cfg(target_family = "wasm")]

wit_bindgen::generate!({
    path: "../../../wit",
    inline: "
        package purrser:probe;
        interface attempts {
            use purrser:core/types@1.4.0.{context, envelope};
            record attempt-request { action: string, path: string }
            attempt: func(context: context, request: attempt-request) -> envelope;
        }
        world probe {
            include purrser:core/capabilities@1.4.0;
            export attempts;
        }
    ",
    world: "purrser:probe/probe",
    generate_all,
});

use std::hint::black_box;

use exports::purrser::probe::attempts::{AttemptRequest, Context, Envelope, Guest};
use purrser::core::{
    diagnostics,
    git::{self, ChangedFile},
    project,
    snapshots::{self, CheckpointFolder, Selection, Snapshot},
    writes::{self, Change, Edit},
};
use wasip2::filesystem::{
    preopens::get_directories,
    types::{DescriptorFlags, OpenFlags, PathFlags},
};

struct Probe;

impl Guest for Probe {
    fn attempt(_: Context, AttemptRequest { action, path }: AttemptRequest) -> Envelope {
        let open = |open_flags, flags| {
            get_directories()
                .iter()
                .any(|(folder, _)| folder.open_at(PathFlags::SYMLINK_FOLLOW, &path, open_flags, flags).is_ok())
        };
        let apply = |edit| writes::apply(&[Change { path: path.clone(), edit }], "").is_ok();
        let success = match action.as_str() {
            "read" => open(OpenFlags::empty(), DescriptorFlags::READ),
            "write-through-wasi" => open(OpenFlags::CREATE, DescriptorFlags::WRITE),
            "write" => apply(Edit::Write(b"probe".into())),
            "remove" => apply(Edit::Remove),
            "reveal" => project::reveal(&path).is_ok(),
            "exists" => project::exist(std::slice::from_ref(&path))[0],
            "start-branch" => git::start_branch(&path).is_ok(),
            "commit" => {
                git::commit_files(None, &[ChangedFile { path, untracked: true, ignored: false }], "probe").is_ok()
            }
            "save" => snapshots::save(&Selection { paths: vec![path], leave_out: Vec::new() }, None, None).is_ok(),
            "discard" => snapshots::discard(&CheckpointFolder { task: path, number: 1 }).is_ok(),
            "collect" => snapshots::collect(&[]).is_ok(),
            // The path is a snapshot's id, then the paths to put back, with spaces between them.
            "put-back" => {
                let mut words = path.split(' ');
                let snapshot = Snapshot { id: words.next().unwrap_or_default().into(), copies: None };
                let _ = (snapshots::lock(), snapshots::compare(&snapshot));
                snapshots::stage(&words.map(Vec::from).collect::<Vec<_>>()).is_ok() && snapshots::put_back().is_ok()
            }
            "loop" => loop {
                black_box(());
            },
            "allocate" => loop {
                black_box(vec![1_u8; 1 << 20]).leak();
            },
            _ => {
                diagnostics::panicked(&format!("no action {action}"));
                unreachable!()
            }
        };
        let blank = String::new;
        let (contract_version, command, timestamp, correlation_id) = (blank(), blank(), blank(), blank());
        Envelope { contract_version, command, timestamp, correlation_id, success, error_code: None, data: "{}".into() }
    }
}

export!(Probe);
