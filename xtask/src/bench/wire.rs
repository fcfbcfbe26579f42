//! The least that a client of each server must do, so that the server is what gets measured.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    path::Path,
    process::{Child, ChildStdout, Stdio},
    sync::Arc,
};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::{Settings, callers::Caller, fixture};

/// A running server, ended when it is dropped.
pub struct Process(Child);

impl Process {
    fn start(settings: &Settings, root: &Path, arguments: &[&str]) -> Result<(Self, BufReader<ChildStdout>)> {
        let mut command = fixture::command(settings.purrser(), root);
        let mut child = command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let output = BufReader::new(child.stdout.take().context("no pipe")?);
        Ok((Self(child), output))
    }

    pub fn id(&self) -> u32 {
        self.0.id()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub fn line(source: &mut impl BufRead) -> Result<String> {
    source.lines().next().context("the server has ended")?.map_err(Into::into)
}

/// One connection to `purrser serve`, kept alive.
pub struct Http {
    pub server: Arc<Process>,
    token: String,
    pub stream: BufReader<TcpStream>,
}

impl Http {
    pub fn start(settings: &Settings, root: &Path) -> Result<Self> {
        let (server, mut output) = Process::start(settings, root, &["serve", "--port=0"])?;
        let url = line(&mut output)?;
        let (address, token) = url.trim_start_matches("http://").split_once("/#token=").context("no token")?;
        Ok(Self { server: Arc::new(server), token: token.into(), stream: BufReader::new(TcpStream::connect(address)?) })
    }

    pub fn another(&self) -> Result<Self> {
        let stream = BufReader::new(TcpStream::connect(self.stream.get_ref().peer_addr()?)?);
        Ok(Self { server: self.server.clone(), token: self.token.clone(), stream })
    }

    pub fn request(&mut self, method: &str, name: &str, body: &str) -> Result<()> {
        let headers =
            format!("Host: localhost\r\nAuthorization: Bearer {}\r\nContent-Length: {}", self.token, body.len());
        Ok(self
            .stream
            .get_mut()
            .write_all(format!("{method} /v1/{name} HTTP/1.1\r\n{headers}\r\n\r\n{body}").as_bytes())?)
    }
}

impl Caller for Http {
    fn send(&mut self, verb: &str, request: &Value) -> Result<Value> {
        self.request("POST", verb, &request.to_string())?;
        let mut length = 0;
        loop {
            let header = line(&mut self.stream)?;
            if header.is_empty() {
                break;
            }
            length = header.strip_prefix("content-length: ").map_or(Ok(length), str::parse)?;
        }
        let mut body = vec![0; length];
        self.stream.read_exact(&mut body)?;
        Ok(serde_json::from_slice(&body)?)
    }
}

/// `purrser mcp`, past its handshake.
pub struct Mcp {
    pub server: Process,
    replies: BufReader<ChildStdout>,
    last_id: u64,
}

impl Mcp {
    pub fn start(settings: &Settings, root: &Path) -> Result<Self> {
        let (server, replies) = Process::start(settings, root, &["mcp"])?;
        let mut client = Self { server, replies, last_id: 0 };
        let hello = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}});
        client.write(json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello}))?;
        line(&mut client.replies)?;
        client.write(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))?;
        Ok(client)
    }

    fn write(&mut self, message: Value) -> Result<()> {
        Ok(self.server.0.stdin.as_mut().context("no pipe")?.write_all(format!("{message}\n").as_bytes())?)
    }

    pub fn begin(&mut self, verb: &str, request: &Value) -> Result<()> {
        self.last_id += 1;
        let params = json!({"name": verb, "arguments": request});
        self.write(json!({"jsonrpc": "2.0", "id": self.last_id, "method": "tools/call", "params": params}))
    }

    /// The envelope of whichever call ends next.
    pub fn finish(&mut self) -> Result<Value> {
        Ok(serde_json::from_str::<Value>(&line(&mut self.replies)?)?["result"]["structuredContent"].take())
    }
}

impl Caller for Mcp {
    fn send(&mut self, verb: &str, request: &Value) -> Result<Value> {
        self.begin(verb, request)?;
        self.finish()
    }
}
