//! A request's fields as flags, and parsed flags as a request.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use clap::{Arg, ArgAction, ArgMatches, builder::PossibleValuesParser, value_parser};
use purrser::catalog::{Field, Kind, Source, Verb};
use serde_json::{Map, Value, json};

use crate::input::{self, InputError};

pub fn arguments(field: &'static Field) -> Vec<Arg> {
    let argument = Arg::new(field.name).help(field.doc).required(field.required());
    if field.source == Source::PositionalFile {
        return vec![argument.value_parser(value_parser!(PathBuf))];
    }
    let flag = argument.long(field.flag()).value_name(field.name.to_uppercase());
    let flag = match field.kind {
        // A note may well begin with a dash.
        Kind::Text | Kind::Json | Kind::Document => flag.allow_hyphen_values(true),
        Kind::Switch => flag.action(ArgAction::SetTrue),
        Kind::Count => flag.value_parser(value_parser!(u32)),
        Kind::Number => flag.value_parser(value_parser!(f64)).allow_negative_numbers(true),
        Kind::Texts => flag.action(ArgAction::Append).num_args(1..),
        Kind::Choice(cases) => flag.value_parser(PossibleValuesParser::new(cases)),
    };
    let Source::FlagOrFile(name) = field.source else { return vec![flag] };
    let file =
        Arg::new(name).long(name).value_name("PATH").value_parser(value_parser!(PathBuf)).conflicts_with(field.name);
    vec![flag.required(false), file.help(format!("Read --{} from this file. Default: standard input", field.flag()))]
}

/// `patience` bounds the wait for a file or for standard input.
pub fn request(verb: &Verb, matches: &ArgMatches, patience: Duration) -> Result<Value, InputError> {
    let mut request = Map::new();
    for field in verb.fields {
        let path = |name| matches.get_one::<PathBuf>(name).map_or(Path::new(input::STDIN), PathBuf::as_path);
        let text = || matches.get_one::<String>(field.name);
        let value = match (field.source, field.kind) {
            (Source::PositionalFile, _) => document(path(field.name), patience)?,
            (Source::FlagOrFile(flag), _) if text().is_none() => document(path(flag), patience)?,
            (Source::FlagOrStdin, _) if text().is_some_and(|text| text == input::STDIN) => {
                input::read(Path::new(input::STDIN), patience)?.into()
            }
            (_, Kind::Switch) => matches.get_flag(field.name).into(),
            (_, Kind::Count) => json!(matches.get_one::<u32>(field.name)),
            (_, Kind::Number) => json!(matches.get_one::<f64>(field.name)),
            (_, Kind::Texts) => matches.get_many::<String>(field.name).into_iter().flatten().cloned().collect(),
            (_, Kind::Text | Kind::Json | Kind::Document | Kind::Choice(_)) => json!(text()),
        };
        request.insert(field.name.to_owned(), value);
    }
    Ok(request.into())
}

/// A missing file goes to the verb, which has its own code for that and its own order of checks.
fn document(path: &Path, patience: Duration) -> Result<Value, InputError> {
    match input::read(path, patience) {
        Err(InputError::Unreadable(why)) => Ok(json!({"unreadable": why})),
        text => text.map(Value::from),
    }
}
