//! The `--policy` that a host states about itself.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    formats::{json, spelling},
    refusal::{Code, Result, filled},
};

const BANNED_FLAGS: [&str; 4] =
    ["--full-auto", "--yolo", "--dangerously-bypass-approvals-and-sandbox", "--dangerously-skip-permissions"];
const SECRET_WORDS: [&str; 9] =
    ["token", "secret", "key", "password", "passwd", "credential", "apikey", "accesskey", "privatekey"];
/// How the credentials of well-known services begin.
const SECRET_PREFIXES: [&str; 8] = ["sk-", "ghp_", "gho_", "ghs_", "github_pat_", "xoxb-", "xoxp-", "AKIA"];

/// Events store exactly these keys.
#[derive(Serialize, Deserialize)]
pub struct Policy {
    orchestrator_id: String,
    orchestrator_version: String,
    pub agent_family: String,
    approval_mode: String,
    sandbox_mode: String,
    network_mode: String,
    dangerous_flags: Vec<String>,
    tool_restrictions: Option<String>,
}

impl Policy {
    pub fn required(text: Option<&str>) -> Result<Self> {
        let missing = || {
            Code::PolicyMetadataRequired.because(
                "--policy is required: a JSON object with orchestrator_id, orchestrator_version, agent_family, \
                 approval_mode, sandbox_mode, network_mode and dangerous_flags.",
            )
        };
        Self::optional(text)?.ok_or_else(missing)
    }

    pub fn optional(text: Option<&str>) -> Result<Option<Self>> {
        let Some(text) = filled(text) else { return Ok(None) };
        let malformed = |error: crate::formats::ParseError| error.refusal(Code::PolicyValidationFailed, "--policy");
        let refuse = |why: String| Err(Code::PolicyValidationFailed.because(format!("--policy: {why}.")));
        let Value::Object(fields) = json::parse(text.trim_start_matches('\u{feff}')).map_err(malformed)? else {
            return refuse("it is not an object".into());
        };
        // Before any message could quote a value.
        if let Some((name, _)) = fields.iter().find(|(_, value)| holds_secret(value)) {
            return refuse(format!("`{name}` looks like a secret, and policies are stored in git. Remove it"));
        }
        if let Err(why) = spelling::check_keys(&fields, &["tool_restrictions"]) {
            return refuse(why);
        }
        let policy: Self = json::typed(fields.into()).map_err(malformed)?;
        let mut words = policy.dangerous_flags.iter().flat_map(|flags| flags.split([' ', '\t', '\n', '=', ',']));
        match words.find(|word| BANNED_FLAGS.iter().any(|flag| word.trim().eq_ignore_ascii_case(flag))) {
            Some(flag) => refuse(format!("the flag {flag} is not allowed")),
            None => Ok(Some(policy)),
        }
    }
}

fn holds_secret(value: &Value) -> bool {
    match value {
        Value::String(text) => looks_secret(text),
        Value::Array(items) => items.iter().any(holds_secret),
        Value::Object(fields) => fields.values().any(holds_secret),
        _ => false,
    }
}

/// Whole words count, so `api_key=…` and `authToken` are secrets and `monkey` is not.
fn looks_secret(text: &str) -> bool {
    let (mut spaced, mut previous) = (String::new(), ' ');
    for c in text.chars() {
        spaced.extend((c.is_uppercase() && previous.is_lowercase()).then_some(' '));
        spaced.push(if c.is_alphabetic() { c.to_ascii_lowercase() } else { ' ' });
        previous = c;
    }
    let is_secret_word = |word: &str| {
        let singular = word.strip_suffix('s').unwrap_or(word);
        SECRET_WORDS.iter().any(|secret| singular == *secret || (*secret != "key" && singular.ends_with(secret)))
    };
    let is_credential = |word: &str| word.len() >= 20 && SECRET_PREFIXES.iter().any(|prefix| word.starts_with(prefix));
    spaced.split(' ').any(is_secret_word) || text.split([' ', '=', ':']).any(is_credential)
}

#[cfg(test)]
mod tests {
    use super::looks_secret;

    #[test]
    fn secrets_are_told_from_words_that_contain_one() {
        for secret in ["api_key=abc", "authToken", "GITHUBTOKEN", "my-secrets", "Password1", "ghp_0123456789abcdefghij"]
        {
            assert!(looks_secret(secret), "{secret}");
        }
        for word in ["monkey", "keyboard", "tokenizer", "secretary", "turnkey-agent", "task-runner-with-a-long-name"] {
            assert!(!looks_secret(word), "{word}");
        }
    }
}
