//! The secret that every API call must carry.

use std::{env, fs, path::PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use clap::{Arg, ArgMatches, value_parser};
use subtle::ConstantTimeEq;

const VARIABLE: &str = "PURRSER_TOKEN";
/// Nothing limits how fast a caller may guess.
const SHORTEST: usize = 16;

pub struct Token(String);

pub fn arguments() -> [Arg; 2] {
    let file = Arg::new("token-file").long("token-file").value_name("PATH").value_parser(value_parser!(PathBuf));
    [
        Arg::new("token").long("token").value_name("TOKEN").help("Default: $PURRSER_TOKEN, else a new random one"),
        file.conflicts_with("token").help("Read the token from this file"),
    ]
}

impl Token {
    pub fn choose(matches: &ArgMatches) -> Result<Self> {
        let given = match (matches.get_one::<String>("token"), matches.get_one::<PathBuf>("token-file")) {
            (Some(token), _) => Some(token.clone()),
            (None, Some(path)) => Some(fs::read_to_string(path).with_context(|| path.display().to_string())?),
            (None, None) => env::var_os(VARIABLE).map(|token| token.to_string_lossy().into_owned()),
        };
        given.map_or_else(Self::random, |token| Self::parse(token.trim()))
    }

    fn random() -> Result<Self> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes).map_err(|error| anyhow!("no random bytes for a token: {error}"))?;
        Ok(Self(format!("{:032x}", u128::from_ne_bytes(bytes))))
    }

    fn parse(text: &str) -> Result<Self> {
        let suits_a_header = text.chars().all(|c| c.is_ascii_alphanumeric() || "-._~+/=".contains(c));
        ensure!(
            suits_a_header && text.len() >= SHORTEST,
            "a token is at least {SHORTEST} characters long, and holds only letters, digits and -._~+/="
        );
        Ok(Self(text.to_owned()))
    }

    pub fn is(&self, offered: &str) -> bool {
        self.0.as_bytes().ct_eq(offered.as_bytes()).into()
    }

    /// A bare `+` would be read as a space.
    pub fn for_url(&self) -> String {
        self.0.replace('+', "%2B")
    }
}
