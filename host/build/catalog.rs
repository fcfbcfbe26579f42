//! Renders the contract as the static data that `src/catalog.rs` describes.

use std::fmt::Write;

use anyhow::Result;
use heck::ToUpperCamelCase;

use crate::declarations::{Contract, Field, Kind, Verb};

pub fn render(contract: &Contract) -> Result<String> {
    let mut out = String::new();
    writeln!(out, "/// The version of the contract that the verbs follow.")?;
    writeln!(out, "pub const CONTRACT_VERSION: &str = {:?};", contract.version)?;
    writeln!(out, "/// The WIT files: each one's name and text.")?;
    writeln!(out, "pub static WIT: &[(&str, &str)] = &{:?};", contract.sources)?;

    writeln!(out, "/// Every verb, in the order of its declaration.\npub static VERBS: &[Verb] = &[")?;
    for verb in &contract.verbs {
        writeln!(out, "{},", render_verb(verb))?;
    }
    writeln!(out, "];")?;

    writeln!(out, "/// Why a call failed.\n#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]")?;
    writeln!(out, "#[non_exhaustive]\npub enum ErrorCode {{")?;
    for (name, comment) in &contract.codes {
        writeln!(out, "#[doc = {:?}] #[serde(rename = {name:?})] {},", comment.text, name.to_upper_camel_case())?;
    }
    writeln!(out, "}}\n/// Every error code, in the order of [`ErrorCode`].\npub static ERRORS: &[ErrorInfo] = &[")?;
    for (name, comment) in &contract.codes {
        let (code, doc, common) = (name.to_upper_camel_case(), &comment.text, comment.has("common"));
        writeln!(out, "ErrorInfo {{ code: ErrorCode::{code}, name: {name:?}, doc: {doc:?}, common: {common} }},")?;
    }
    writeln!(out, "];")?;
    Ok(out)
}

fn render_verb(Verb { name, group, interface, comment, fields }: &Verb) -> String {
    let errors = comment.values("errors").into_iter().map(|code| format!("ErrorCode::{}", code.to_upper_camel_case()));
    format!(
        "Verb {{ name: {name:?}, group: {group:?}, interface: {interface:?}, doc: {:?}, aliases: &{:?}, local: {}, \
         access: Access::{}, seconds: {:?}, errors: &[{}], fields: &[{}] }}",
        comment.text,
        comment.values("alias"),
        comment.has("local"),
        comment.values("access").concat().to_upper_camel_case(),
        comment.values("timeout").first().map(|seconds| seconds.parse::<u64>().expect("@timeout takes seconds")),
        errors.collect::<Vec<_>>().join(","),
        fields.iter().map(render_field).collect::<Vec<_>>().join(","),
    )
}

fn render_field(Field { name, comment, kind, optional }: &Field) -> String {
    let kind = match kind {
        Kind::Text => "Text".to_owned(),
        Kind::Json => "Json".to_owned(),
        Kind::Document => "Document".to_owned(),
        Kind::Switch => "Switch".to_owned(),
        Kind::Count => "Count".to_owned(),
        Kind::Number => "Number".to_owned(),
        Kind::Texts => "Texts".to_owned(),
        Kind::Choice { cases, .. } => format!("Choice(&{cases:?})"),
    };
    let source = match comment.values("file").first() {
        Some(flag) => format!("FlagOrFile({flag:?})"),
        None if comment.has("stdin") => "FlagOrStdin".to_owned(),
        None if comment.has("positional") => "PositionalFile".to_owned(),
        None => "Flag".to_owned(),
    };
    format!(
        "Field {{ name: {name:?}, doc: {:?}, kind: Kind::{kind}, optional: {optional}, source: Source::{source} }}",
        comment.text
    )
}
