//! A running server, and a client plain enough to send what a real one would not.

use std::{
    io::{BufRead, BufReader, Lines, Read, Write},
    net::TcpStream,
    process::{Child, Command, Stdio},
    time::Duration,
};

use serde_json::Value;

use crate::support::Scratch;

pub struct Server {
    pub process: Child,
    pub address: String,
    pub token: String,
}

pub struct Reply {
    pub status: u16,
    pub head: String,
    pub body: String,
}

impl Server {
    pub fn start(scratch: &Scratch, flags: &[&str]) -> Self {
        Self::spawn(scratch.command(&["serve", "--port=0"]).args(flags).env_remove("PURRSER_TOKEN"))
    }

    pub fn spawn(command: &mut Command) -> Self {
        let mut process = command.stdout(Stdio::piped()).spawn().unwrap();
        let url = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let (address, token) = url.strip_prefix("http://").unwrap().split_once("/#token=").unwrap();
        Self { process, address: address.into(), token: token.into() }
    }

    /// `headers` replace the usual ones of the same name, and an empty value leaves one out.
    pub fn open(&self, line: &str, headers: &[(&str, &str)], body: &[u8]) -> TcpStream {
        let (bearer, length) = (format!("Bearer {}", self.token), body.len().to_string());
        let usual = [("Host", &*self.address), ("Authorization", &bearer), ("Content-Length", &length)];
        let kept = usual.iter().filter(|(name, _)| headers.iter().all(|(other, _)| other != name));
        let sent = kept.chain(headers).filter(|(_, value)| !value.is_empty());
        let head: String = sent.map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let mut stream = TcpStream::connect(&self.address).unwrap();
        // So that a broken server fails the test rather than hangs it.
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        stream.write_all(&[format!("{line} HTTP/1.0\r\n{head}\r\n").as_bytes(), body].concat()).unwrap();
        stream
    }

    pub fn send(&self, line: &str, headers: &[(&str, &str)], body: &[u8]) -> Reply {
        Reply::read(self.open(line, headers, body))
    }

    pub fn call(&self, verb: &str, request: Value) -> Value {
        let reply = self.send(&format!("POST /v1/{verb}"), &[], request.to_string().as_bytes());
        assert_eq!(reply.status, 200, "{}", reply.body);
        reply.json()
    }

    pub fn listen(&self) -> Events {
        let mut events = Events(BufReader::new(self.open("GET /v1/events", &[], b"")).lines());
        assert_eq!(events.next().unwrap().0, "ready");
        events
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

impl Reply {
    pub fn read(mut stream: TcpStream) -> Self {
        let mut text = String::new();
        stream.read_to_string(&mut text).unwrap();
        let (head, body) = text.split_once("\r\n\r\n").unwrap();
        Self { status: head[9..12].parse().unwrap(), head: head.into(), body: body.into() }
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }

    #[track_caller]
    pub fn assert_rejected(&self, status: u16, code: &str) {
        assert_eq!((self.status, self.json()["error_code"].as_str()), (status, Some(code)), "{}", self.body);
    }
}

/// Each event's name and data.
pub struct Events(Lines<BufReader<TcpStream>>);

impl Iterator for Events {
    type Item = (String, Value);

    fn next(&mut self) -> Option<Self::Item> {
        // The headers and a few keep-alive comments may come first. Any more, and the event is not coming.
        let mut comments = 0;
        let name = self.0.by_ref().map(Result::unwrap).find_map(|line| {
            comments += usize::from(line.starts_with(':'));
            assert!(comments < 4, "no event came");
            line.strip_prefix("event: ").map(String::from)
        })?;
        Some((name, serde_json::from_str(self.0.next()?.unwrap().strip_prefix("data: ").unwrap()).unwrap()))
    }
}
