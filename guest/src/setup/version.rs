use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    platform::{CONTRACT_VERSION, Project},
    refusal::{Code, Result},
    requests::setup::ContractVersionRequest,
    verbs,
};

const OLDEST_PROVIDER: &str = "0.1.0";

#[derive(Serialize, JsonSchema)]
pub struct Versions {
    api_version: &'static str,
    min_supported_provider_version: &'static str,
    verbs: Vec<String>,
}

pub fn contract_version(_: &Project, request: ContractVersionRequest) -> Result<Versions> {
    if let Some(given) = request.provider_version {
        let why = match release(&given) {
            None => Some("is not a version such as 1.2.3".to_owned()),
            version if version < release(OLDEST_PROVIDER) => {
                Some(format!("is older than {OLDEST_PROVIDER}, the oldest supported"))
            }
            _ => None,
        };
        if let Some(why) = why {
            return Err(Code::ContractVersionMismatch
                .because(format!("--provider-version {given} {why}."))
                .with("provider_version", given)
                .with("min_supported_provider_version", OLDEST_PROVIDER)
                .with("api_version", CONTRACT_VERSION));
        }
    }
    let verbs = verbs::names().filter(|name| !name.starts_with("merge-driver-") && name != "lifecycle-step").collect();
    Ok(Versions { api_version: CONTRACT_VERSION, min_supported_provider_version: OLDEST_PROVIDER, verbs })
}

/// The numbers, and whether it is final: a pre-release comes before its release.
fn release(version: &str) -> Option<([u64; 3], bool)> {
    let version = version.trim().trim_start_matches(['v', 'V']).to_ascii_lowercase();
    let (numbers, suffix) =
        version.split_at(version.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(version.len()));
    let mut parts =
        numbers.trim_end_matches('.').split('.').map(|part| part.parse().ok()).collect::<Option<Vec<u64>>>()?;
    parts.resize(3, 0);
    let suffix = suffix.trim_start_matches(['-', '_']);
    let is_final = suffix.is_empty() || suffix.starts_with('+') || suffix.starts_with("post");
    let is_early = ["a", "b", "c", "rc", "pre", "dev"].iter().any(|mark| suffix.starts_with(mark));
    (is_final || is_early).then(|| ([parts[0], parts[1], parts[2]], is_final))
}
