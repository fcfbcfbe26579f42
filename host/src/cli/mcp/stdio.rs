//! One JSON-RPC message a line. The SDK's own transport leaves a line that is not JSON unanswered.

use std::{
    fmt,
    io::{self, BufRead, Read, Write},
    thread,
};

use rmcp::{
    ErrorData, RoleServer,
    model::{ClientJsonRpcMessage, RequestId, ServerJsonRpcMessage},
    transport::Transport,
};
use serde::{
    Deserialize, Deserializer,
    de::{IgnoredAny, MapAccess, Visitor},
};
use serde_json::Value;
use tokio::sync::mpsc;

use crate::service::MOST_REQUEST_BYTES;

pub struct Stdio(mpsc::Receiver<ClientJsonRpcMessage>);

impl Stdio {
    pub fn open() -> io::Result<Self> {
        let (sender, messages) = mpsc::channel(1);
        thread::Builder::new().name("stdin".into()).spawn(move || {
            if let Err(error) = read_all(io::stdin().lock(), &sender) {
                eprintln!("purrser mcp: {error}");
            }
        })?;
        Ok(Self(messages))
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let written = tokio::task::spawn_blocking(move || write(&message));
        async { written.await? }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.0.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn write(message: &ServerJsonRpcMessage) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    io::stdout().write_all(&line)
}

enum Line {
    Message(Box<ClientJsonRpcMessage>),
    Refused(ErrorData, Option<RequestId>),
    Ignored,
}

fn read_all(mut input: impl BufRead, messages: &mpsc::Sender<ClientJsonRpcMessage>) -> io::Result<()> {
    while let Some(line) = read_line(&mut input)? {
        match line {
            Line::Message(message) => drop(messages.blocking_send(*message)),
            Line::Refused(error, id) => write(&ServerJsonRpcMessage::error(error, id))?,
            Line::Ignored => {}
        }
    }
    Ok(())
}

fn read_line(input: &mut impl BufRead) -> io::Result<Option<Line>> {
    let mut bytes = Vec::new();
    let length = input.take(MOST_REQUEST_BYTES as u64 + 1).read_until(b'\n', &mut bytes)?;
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    if length > MOST_REQUEST_BYTES && !text.ends_with(b"\n") {
        input.skip_until(b'\n')?;
        let why = format!("The line is longer than {} MiB.", MOST_REQUEST_BYTES >> 20);
        return Ok(Some(Line::Refused(ErrorData::invalid_request(why, None), leading_id(text))));
    }
    Ok((length > 0).then(|| parse(text)))
}

fn parse(text: &[u8]) -> Line {
    if text.trim_ascii().is_empty() {
        return Line::Ignored;
    }
    let json: Value = match serde_json::from_slice(text) {
        Ok(json) => json,
        Err(why) => return Line::Refused(ErrorData::parse_error(format!("The line is not JSON: {why}."), None), None),
    };
    let has = |key| json.get(key).is_some();
    let is_notification = json["jsonrpc"] == "2.0" && json["method"].is_string() && !has("id");
    // This server asks nothing. Answering a reply could also start an endless exchange of errors.
    let is_reply = !has("method") && (has("result") || has("error"));
    match ClientJsonRpcMessage::deserialize(&json) {
        Ok(message @ ClientJsonRpcMessage::Request(_)) => Line::Message(message.into()),
        Ok(message) if is_notification => Line::Message(message.into()),
        _ if is_notification || is_reply => Line::Ignored,
        _ => {
            let why = "A request is one object, with `jsonrpc` \"2.0\", a string or an integer as `id`, a `method`, \
                and an object as `params`, if any.";
            Line::Refused(ErrorData::invalid_request(why, None), RequestId::deserialize(&json["id"]).ok())
        }
    }
}

/// The id of a request whose end is cut off, if it comes before the cut.
fn leading_id(text: &[u8]) -> Option<RequestId> {
    struct Search<'a>(&'a mut Option<RequestId>);

    impl<'de> Visitor<'de> for Search<'_> {
        type Value = ();

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
            while fields.next_key::<String>()?.is_some_and(|key| key != "id") {
                fields.next_value::<IgnoredAny>()?;
            }
            fields.next_value().map(|id| *self.0 = id)
        }
    }

    let mut id = None;
    // It always fails, for want of the rest.
    let _ = serde_json::Deserializer::from_slice(text).deserialize_map(Search(&mut id));
    id
}
