//! `purrser mcp`, spoken to in plain JSON-RPC.

use std::{
    io::{BufRead, BufReader, Lines, Write},
    process::{Child, ChildStdout, Stdio},
};

use purrser::catalog::{Access, VERBS, Verb};
use serde_json::{Value, json};

use crate::support::{Scratch, policy, validate};

struct Client {
    process: Child,
    replies: Lines<BufReader<ChildStdout>>,
    last_id: u32,
}

impl Client {
    fn spawn(scratch: &Scratch, flags: &[&str]) -> Self {
        let mut process =
            scratch.command(&["mcp"]).args(flags).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self { replies: BufReader::new(process.stdout.take().unwrap()).lines(), process, last_id: 0 }
    }

    fn start(scratch: &Scratch, flags: &[&str]) -> Self {
        let mut client = Self::spawn(scratch, flags);
        let hello = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "tests", "version": "1"}});
        let server = client.ask("initialize", hello)["result"].take();
        assert_eq!(
            (&server["protocolVersion"], &server["serverInfo"]["name"]),
            (&json!("2025-11-25"), &json!("purrser"))
        );
        client.write(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        client
    }

    fn write(&mut self, line: impl std::fmt::Display) {
        writeln!(self.process.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    fn send(&mut self, method: &str, params: Value) {
        self.last_id += 1;
        self.write(json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}));
    }

    fn receive(&mut self) -> Value {
        let mut replies = self.replies.by_ref().map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        replies.find(|reply| reply["id"] == self.last_id).unwrap()
    }

    /// The code and the id of the error that this line gets.
    fn refusal(&mut self, line: &[u8]) -> Value {
        self.process.stdin.as_mut().unwrap().write_all(&[line, b"\n"].concat()).unwrap();
        let reply: Value = serde_json::from_str(&self.replies.next().unwrap().unwrap()).unwrap();
        json!([reply["error"]["code"], reply["id"]])
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(method, params);
        self.receive()
    }

    fn tools(&mut self) -> Vec<Value> {
        serde_json::from_value(self.ask("tools/list", json!({}))["result"]["tools"].take()).unwrap()
    }

    fn call(&mut self, name: &str, arguments: Value) -> Value {
        self.ask("tools/call", json!({"name": name, "arguments": arguments}))["result"].take()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

#[test]
fn every_verb_that_is_not_local_is_a_tool() {
    let tools = Client::start(&Scratch::new(), &[]).tools();
    let served: Vec<&Verb> = VERBS.iter().filter(|verb| !verb.local).collect();
    assert_eq!(tools.len(), served.len());
    for (tool, verb) in tools.iter().zip(served) {
        assert_eq!(tool["name"], verb.name);
        assert_eq!(tool["annotations"]["readOnlyHint"], verb.access == Access::Read);
        for schema in [&tool["inputSchema"], &tool["outputSchema"]] {
            assert_eq!(schema["type"], "object");
            validate(json!({"$ref": "https://json-schema.org/draft/2020-12/schema"}), schema);
        }
    }
}

#[test]
fn a_result_is_the_envelope_and_fits_the_tools_schema() {
    let scratch = Scratch::finalized("lanes");
    let mut client = Client::start(&scratch, &[]);
    let tool = client.tools().into_iter().find(|tool| tool["name"] == "mission-state").unwrap();
    let cases =
        [(json!("todo"), json!(null)), (json!("other"), json!("MISSION_NOT_FOUND")), (json!(7), json!("USAGE_ERROR"))];
    for (mission, code) in cases {
        let result = client.call("mission-state", json!({"mission": mission}));
        let envelope = &result["structuredContent"];
        assert_eq!((&envelope["error_code"], &result["isError"]), (&code, &json!(!code.is_null())));
        assert_eq!(result["content"][0]["text"], envelope.to_string());
        validate(tool["outputSchema"].clone(), envelope);
        assert!(!code.is_null() || envelope["data"] == scratch.ok("mission-state", json!({})));
    }
}

#[test]
fn bad_messages_get_errors_and_the_server_carries_on() {
    let scratch = Scratch::finalized("lanes");
    let mut client = Client::start(&scratch, &[]);
    for name in VERBS.iter().filter(|verb| verb.local).map(|verb| verb.name).chain(["nothing"]) {
        let error = client.ask("tools/call", json!({"name": name}))["error"].take();
        assert_eq!((&error["code"], &error["data"]["error_code"]), (&json!(-32602), &json!("USAGE_ERROR")));
    }
    assert!(client.ask("tools/call", json!({"name": "init", "arguments": 7}))["error"]["code"].is_i64());
    assert_eq!(client.ask("no/such-method", json!({}))["error"]["code"], -32601);
    let unreadable = scratch.complete("record-analysis", json!({"body": {"unreadable": "gone"}}));
    assert_eq!(client.call("record-analysis", unreadable)["structuredContent"]["error_code"], "USAGE_ERROR");
    assert_eq!(client.call("list-missions", json!({}))["isError"], false);
}

#[test]
fn a_malformed_line_gets_a_code_before_the_handshake_and_after() {
    let scratch = Scratch::new();
    for mut client in [Client::spawn(&scratch, &[]), Client::start(&scratch, &[])] {
        for line in [&b"{not json"[..], b"\xff\xfe", br#"{"jsonrpc": "2.0", "id": 1"#, &[b'['; 10_000]] {
            assert_eq!(client.refusal(line), json!([-32700, null]));
        }
        for (line, id) in [
            (json!(7), json!(null)),
            (json!({}), json!(null)),
            (json!([{"jsonrpc": "2.0", "id": 1, "method": "ping"}]), json!(null)),
            (json!({"jsonrpc": "2.0", "id": null, "method": "ping"}), json!(null)),
            (json!({"jsonrpc": "2.0", "id": "mine"}), json!("mine")),
            (json!({"jsonrpc": "1.0", "id": 8, "method": "ping"}), json!(8)),
        ] {
            assert_eq!(client.refusal(line.to_string().as_bytes()), json!([-32600, id]), "{line}");
        }
        // None of these is answered, so the next reply is the last line's.
        client.write(" \r");
        client.write(json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": 7}));
        client.write(json!({"jsonrpc": "2.0", "error": {"code": -32700, "message": "An echo."}}));
        assert_eq!(client.refusal(br#"{"id": 9}"#), json!([-32600, 9]));
        assert_eq!(client.ask("ping", json!({}))["result"], json!({}));
        drop(client.process.stdin.take());
        assert!(client.process.wait().unwrap().success());
    }
}

#[test]
fn a_line_may_hold_the_largest_document_and_a_longer_one_is_not_kept() {
    let scratch = Scratch::new();
    let mut client = Client::start(&scratch, &[]);
    let input = client.process.stdin.as_mut().unwrap();
    input.write_all(br#"{"jsonrpc": "2.0", "id": "long", "method": "ping", "params": {"filler": ""#).unwrap();
    let mebibyte = "x".repeat(1 << 20);
    (0..512).for_each(|_| input.write_all(mebibyte.as_bytes()).unwrap());
    assert_eq!(client.refusal(br#""}}"#), json!([-32600, "long"]));
    if cfg!(target_os = "linux") {
        let status = std::fs::read_to_string(format!("/proc/{}/status", client.process.id())).unwrap();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB")).unwrap();
        assert!(peak.trim().parse::<u32>().unwrap() < 128 << 10, "{peak} kB");
    }
    assert_eq!(client.ask("ping", json!({"filler": mebibyte.repeat(17)}))["result"], json!({}));
}

#[test]
fn a_read_only_server_lists_only_reads_and_refuses_writes() {
    let scratch = Scratch::new();
    let mut client = Client::start(&scratch, &["--read-only"]);
    let tools = client.tools();
    assert!(!tools.is_empty() && tools.iter().all(|tool| tool["annotations"]["readOnlyHint"] == true));
    let specify = json!({"mission": "todo", "mission_type": "plan", "policy": policy()});
    assert_eq!(client.call("specify", specify)["structuredContent"]["error_code"], "UNSUPPORTED_CAPABILITY");
}

#[test]
fn a_last_call_runs_under_the_servers_policy_before_it_exits() {
    let scratch = Scratch::new();
    let mut client = Client::start(&scratch, &["--policy", &policy().to_string()]);
    client.send("tools/call", json!({"name": "specify", "arguments": {"mission": "todo", "mission_type": "plan"}}));
    drop(client.process.stdin.take());
    assert_eq!(client.receive()["result"]["structuredContent"]["data"]["commit_status"], "committed");
    assert!(client.process.wait().unwrap().success());
}

#[test]
fn a_client_of_the_stateless_revision_needs_no_handshake() {
    let scratch = Scratch::new();
    let mut client = Client::spawn(&scratch, &[]);
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": {"name": "tests", "version": "1"},
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let listed = client.ask("tools/list", json!({"_meta": meta}))["result"].take();
    assert!(listed["ttlMs"].is_u64() && listed["cacheScope"].is_string());
    let result = client.ask("tools/call", json!({"name": "list-missions", "_meta": meta}))["result"].take();
    assert_eq!(result["structuredContent"]["data"], json!({"missions": []}));
}
