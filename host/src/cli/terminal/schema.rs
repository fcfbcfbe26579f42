//! `purrser schema`: what each verb takes and gives, as JSON Schema.

use anyhow::{Context, Result};
use clap::{Arg, ArgMatches, Command};
use purrser::{
    catalog::{Access, VERBS, Verb},
    schema,
};
use serde_json::{Map, Value, json};

use super::show;
use crate::tools::Tool;

pub const SCHEMA: Tool = Tool {
    name: "schema",
    command: || {
        let verb = Arg::new("verb").value_name("VERB").help("Default: every verb that other programs may call");
        Command::new("schema").about("Prints the JSON Schemas of the verbs' requests and data").arg(verb)
    },
    run: |matches| show(format!("{:#}\n", Value::from(chosen(matches)?.into_iter().map(entry).collect::<Map<_, _>>()))),
};

fn chosen(matches: &ArgMatches) -> Result<Vec<&'static Verb>> {
    let Some(name) = matches.get_one::<String>("verb") else {
        return Ok(VERBS.iter().filter(|verb| !verb.local).collect());
    };
    Ok(vec![Verb::named(name).with_context(|| format!("there is no verb {name:?}. `purrser --help` lists them"))?])
}

fn entry(verb: &Verb) -> (String, Value) {
    let access = match verb.access {
        Access::Read => "read",
        Access::Write => "write",
        Access::Worktree => "worktree",
    };
    let schemas =
        json!({"doc": verb.doc, "access": access, "request": schema::request(verb), "data": schema::data(verb)});
    (verb.name.to_owned(), schemas)
}
