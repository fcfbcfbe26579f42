//! `purrser serve` and `purrser dashboard`.

mod client;
mod events;

use std::{
    fs,
    io::{Read, Write},
    net::TcpStream,
    process::Command,
    thread,
    time::Duration,
};

use client::{Reply, Server};
use purrser::catalog::{Access, VERBS};
use serde_json::json;

use crate::support::{Scratch, policy, report, validate};

const VERSION: &str = "POST /v1/contract-version";

#[test]
fn a_verb_answers_as_it_does_in_the_library() {
    let scratch = Scratch::finalized("lanes");
    let server = Server::start(&scratch, &[]);
    assert!(server.address.starts_with("127.0.0.1:"));
    assert_eq!(
        server.call("mission-state", json!({"mission": "todo"}))["data"],
        scratch.ok("mission-state", json!({}))
    );
    assert_eq!(server.call("mission-state", json!({"mission": "other"}))["error_code"], "MISSION_NOT_FOUND");
    assert_eq!(server.call("consolidate-mission", json!({}))["command"], "orchestrator-api.consolidate-mission");
}

#[test]
fn the_api_needs_the_token_and_the_page_does_not() {
    let scratch = Scratch::new();
    let server = Server::start(&scratch, &[]);
    let (prefix, basic) = (format!("Bearer {}", &server.token[..31]), format!("Basic {}", server.token));
    for line in [VERSION, "GET /v1/events", "GET /v1/openapi.json", "POST /v1/no-such-verb"] {
        for offered in ["", "Bearer", &prefix, &basic] {
            server.send(line, &[("Authorization", offered)], b"").assert_rejected(401, "USAGE_ERROR");
        }
    }
    for (path, kind) in [("", "html"), ("app.js", "javascript"), ("app.css", "css")] {
        let page = server.send(&format!("GET /{path}"), &[("Authorization", "")], b"");
        assert_eq!(page.status, 200);
        for header in [&format!("content-type: text/{kind}"), "default-src 'none'", "nosniff"] {
            assert!(page.head.contains(header), "{}", page.head);
        }
    }
    assert_ne!(server.token, Server::start(&scratch, &[]).token);
}

#[test]
fn a_token_comes_from_a_flag_a_file_or_the_environment() {
    let scratch = Scratch::new();
    scratch.write("token", "from-a-file-0123456789\n");
    let serve = |flags: &[&str]| {
        let mut command = scratch.command(&["serve", "--port=0"]);
        command.args(flags).env("PURRSER_TOKEN", "from-the-environment");
        command
    };
    let sources: [(&[&str], _); 3] = [
        (&[], "from-the-environment"),
        (&["--token=from-a-flag-0123456789"], "from-a-flag-0123456789"),
        (&["--token-file=token"], "from-a-file-0123456789"),
    ];
    for (flags, token) in sources {
        let server = Server::spawn(&mut serve(flags));
        assert_eq!((&*server.token, server.send(VERSION, &[], b"").status), (token, 200));
    }
    for weak in ["--token=", "--token=short", "--token=long enough but with spaces"] {
        let output = serve(&[weak]).output().unwrap();
        assert!(!output.status.success() && output.stdout.is_empty(), "{weak}");
    }
}

#[test]
fn other_sites_are_kept_out_even_with_the_token() {
    let scratch = Scratch::new();
    let server = Server::start(&scratch, &["--allow-host=build.example"]);
    let strangers = [
        ("Host", "other.example"),
        ("Host", "localhost.other.example"),
        ("Host", ""),
        ("Origin", "http://other.example"),
        ("Origin", "http://127.0.0.1:1"),
        ("Origin", "null"),
    ];
    for header in strangers {
        server.send(VERSION, &[header], b"").assert_rejected(403, "USAGE_ERROR");
        server.send("GET /", &[header], b"").assert_rejected(403, "USAGE_ERROR");
    }
    for host in [&server.address, "localhost:9000", "[::1]:9000", "Build.Example"] {
        assert_eq!(server.send(VERSION, &[("Host", host), ("Origin", &format!("http://{host}"))], b"").status, 200);
    }
}

#[test]
fn a_malformed_request_gets_a_code_and_the_server_carries_on() {
    let scratch = Scratch::new();
    let server = Server::start(&scratch, &[]);
    for body in [b"{".as_slice(), b"\xff\xfe", "[".repeat(10_000).as_bytes()] {
        server.send(VERSION, &[], body).assert_rejected(400, "USAGE_ERROR");
    }
    for request in [json!([]), json!(7), json!({"mission": 7}), json!({"misson": "todo"})] {
        assert_eq!(server.call("mission-state", request)["error_code"], "USAGE_ERROR");
    }
    for line in ["POST /v1/nothing", "POST /v1/%ff", "POST /v1/a/b", "GET /../Cargo.toml"] {
        server.send(line, &[], b"").assert_rejected(404, "USAGE_ERROR");
    }
    server.send("GET /v1/init", &[], b"").assert_rejected(405, "USAGE_ERROR");
    server.send(VERSION, &[("Content-Length", "40000000")], b"").assert_rejected(413, "INPUT_TOO_LARGE");
    assert_eq!(server.call("contract-version", json!({}))["success"], true);
}

#[test]
fn a_body_of_unstated_length_is_capped_too() {
    let scratch = Scratch::new();
    let server = Server::start(&scratch, &[]);
    let mut stream = TcpStream::connect(&server.address).unwrap();
    let headers = format!("Host: localhost\r\nAuthorization: Bearer {}\r\nTransfer-Encoding: chunked", server.token);
    let size = (32 << 20) + 1;
    write!(stream, "{VERSION} HTTP/1.1\r\n{headers}\r\nConnection: close\r\n\r\n{size:x}\r\n").unwrap();
    stream.write_all(&vec![b' '; size]).unwrap();
    Reply::read(stream).assert_rejected(413, "INPUT_TOO_LARGE");
}

#[test]
fn a_request_that_never_ends_loses_its_connection() {
    let scratch = Scratch::new();
    let server = Server::start(&scratch, &["--read-timeout=1"]);
    let mut events = server.listen();
    let begin = |text: &str| {
        let mut stream = TcpStream::connect(&server.address).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        stream.write_all(text.as_bytes()).map(|()| stream).unwrap()
    };
    let head = format!("{VERSION} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {}\r\n", server.token);
    let [mut silent, idle, short_body, mut dripping] =
        ["", &format!("{head}\r\n"), &format!("{head}Content-Length: 9\r\n\r\n{{"), &format!("{head}Slow: ")]
            .map(begin);
    let is_cut_off = (0..600).any(|_| {
        thread::sleep(Duration::from_millis(100));
        dripping.write_all(b"x").is_err()
    });
    assert!(is_cut_off);
    assert_eq!(silent.read(&mut [0]).unwrap(), 0);
    // Each of these reads until the server hangs up.
    assert_eq!(Reply::read(idle).status, 200);
    Reply::read(short_body).assert_rejected(408, "DEADLINE_EXCEEDED");

    scratch.write("kitty-specs/late/spec.md", "");
    assert_eq!(events.next().unwrap().1["missions"], json!(["late"]));
}

#[test]
fn what_only_the_command_line_may_do_is_not_served() {
    let scratch = Scratch::finalized("lanes");
    let server = Server::start(&scratch, &["--policy", &policy().to_string()]);
    for verb in VERBS.iter().filter(|verb| verb.local) {
        server.send(&format!("POST /v1/{}", verb.name), &[], b"{}").assert_rejected(404, "USAGE_ERROR");
    }
    let record = |body| server.call("record-analysis", json!({"mission": "todo", "body": body}));
    assert_eq!(record(json!({"unreadable": "gone"}))["data"]["message"], "`body` must be a string.");
    assert_eq!(record(json!(report("low")))["success"], true);
}

#[test]
fn a_checkpoint_saves_nothing_from_outside_the_project() {
    let scratch = Scratch::new();
    scratch.write("../outside.txt", "private");
    let server = Server::start(&scratch, &[]);
    assert_eq!(server.call("lifecycle-start", json!({"task_id": "job"}))["success"], true);
    for path in ["../outside.txt".into(), scratch.root.with_file_name("outside.txt")] {
        let reply = server.call("lifecycle-checkpoint", json!({"task_id": "job", "files": [path]}));
        assert_eq!(reply["error_code"], "ERR_CHECKPOINT_FAILED");
    }
}

#[test]
fn the_servers_policy_fills_in_for_calls_that_give_none() {
    let scratch = Scratch::new();
    let specify = |server: Server, name: &str, policy| {
        server.call("specify", json!({"mission": name, "mission_type": "plan", "policy": policy}))["error_code"].take()
    };
    let with_policy = || Server::start(&scratch, &["--policy", &policy().to_string()]);
    assert_eq!(specify(Server::start(&scratch, &[]), "one", json!(null)), "POLICY_METADATA_REQUIRED");
    assert_eq!(specify(with_policy(), "one", json!({})), "POLICY_VALIDATION_FAILED");
    assert_eq!(specify(with_policy(), "one", json!(null)), json!(null));
    assert_eq!(specify(Server::spawn(&mut scratch.command(&["dashboard"])), "two", json!(null)), json!(null));
}

#[test]
fn a_read_only_server_changes_nothing() {
    let scratch = Scratch::finalized("lanes");
    let (before, server) = (scratch.state(), Server::start(&scratch, &["--read-only"]));
    let claim = scratch.complete("start-implementation", json!({"wp": "WP01"}));
    assert_eq!(server.call("start-implementation", claim)["error_code"], "UNSUPPORTED_CAPABILITY");
    assert_eq!(server.call("list-ready", json!({"mission": "todo"}))["success"], true);
    assert!(scratch.state() == before);
    let paths = server.send("GET /v1/openapi.json", &[], b"").json()["paths"].take();
    for verb in VERBS.iter().filter(|verb| !verb.local) {
        assert_eq!(paths.get(format!("/v1/{}", verb.name)).is_some(), verb.access == Access::Read, "{}", verb.name);
    }
}

#[test]
fn the_openapi_document_describes_real_calls() {
    let scratch = Scratch::finalized("lanes");
    let server = Server::start(&scratch, &[]);
    let document = server.send("GET /v1/openapi.json", &[], b"").json();
    for verb in VERBS {
        assert_eq!(document["paths"].get(format!("/v1/{}", verb.name)).is_none(), verb.local, "{}", verb.name);
    }
    let (operation, request) = (&document["paths"]["/v1/history"]["post"], json!({"mission": "todo"}));
    let described = [
        (&operation["requestBody"], request.clone()),
        (&operation["responses"]["200"], server.call("history", request)),
        (&document["components"]["responses"]["rejected"], server.send("GET /nothing", &[], b"").json()),
    ];
    for (part, value) in described {
        validate(part["content"]["application/json"]["schema"].clone(), &value);
    }
}

#[test]
fn more_writers_than_slots_all_get_their_turn() {
    let scratch = Scratch::finalized("lanes");
    let server = Server::start(&scratch, &[]);
    thread::scope(|scope| {
        for writer in 0..40 {
            let note = scratch.complete("append-history", json!({"wp": "WP01", "note": format!("Writer {writer}.")}));
            scope.spawn(|| assert_eq!(server.call("append-history", note)["success"], true));
        }
    });
    let history = scratch.ok("history", json!({})).to_string();
    assert!((0..40).all(|writer| history.contains(&format!("Writer {writer}."))));
}

#[test]
fn a_write_under_way_holds_up_no_read_and_outlasts_a_stop() {
    let scratch = Scratch::finalized("lanes");
    let pipe = scratch.folder.path().join("pipe");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    scratch.hook("pre-commit", &format!("cat '{}'", pipe.display()));
    let mut server = Server::start(&scratch, &[]);
    let mut events = server.listen();
    let note = scratch.complete("append-history", json!({"wp": "WP01", "note": "Last words."}));
    let write = server.open("POST /v1/append-history", &[], note.to_string().as_bytes());

    // This returns once the hook is running, and the hook ends when it is dropped.
    let hook = fs::File::options().write(true).open(&pipe).unwrap();
    assert_eq!(server.call("list-ready", json!({"mission": "todo"}))["success"], true);
    assert!(Command::new("kill").arg(server.process.id().to_string()).status().unwrap().success());
    assert!(events.all(|(name, _)| name == "change"));
    drop(hook);

    assert_eq!(Reply::read(write).json()["success"], true);
    assert!(server.process.wait().unwrap().success());
    assert!(scratch.git(&["show", "HEAD"]).contains("Last words."));
}
