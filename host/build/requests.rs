//! Renders a Rust struct for each verb's request.

use std::{collections::BTreeMap, fmt::Write};

use anyhow::Result;
use heck::ToUpperCamelCase;

use crate::declarations::{Contract, Field, Kind};

pub fn render(contract: &Contract) -> Result<String> {
    let mut out = String::new();
    let mut choices = BTreeMap::new();
    for (index, verb) in contract.verbs.iter().enumerate() {
        let name = verb.name.to_upper_camel_case();
        writeln!(out, "#[doc = {:?}]\n#[derive(Clone, Debug, Default, serde::Serialize)]", verb.comment.text)?;
        writeln!(out, "pub struct {name} {{")?;
        for field in &verb.fields {
            writeln!(out, "#[doc = {:?}] pub {}: {},", field.comment.text, field.name, rust_type(field))?;
            if let Kind::Choice { name, cases } = &field.kind {
                choices.insert(name.to_upper_camel_case(), cases);
            }
        }
        writeln!(out, "}}\nimpl Request for {name} {{ fn verb() -> &'static Verb {{ &VERBS[{index}] }} }}")?;
    }
    for (name, cases) in choices {
        let cases: Vec<_> =
            cases.iter().map(|case| format!("#[doc = \"`{case}`\"] {}", case.to_upper_camel_case())).collect();
        writeln!(out, "/// One of a fixed set of values.")?;
        writeln!(out, "#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]")?;
        writeln!(out, "#[serde(rename_all = \"snake_case\")]\npub enum {name} {{ #[default] {} }}", cases.join(","))?;
    }
    Ok(out)
}

fn rust_type(field: &Field) -> String {
    let inner = match &field.kind {
        Kind::Text | Kind::Document => "String".to_owned(),
        Kind::Json => "serde_json::Value".to_owned(),
        Kind::Switch => "bool".to_owned(),
        Kind::Count => "u32".to_owned(),
        Kind::Number => "f64".to_owned(),
        Kind::Texts => "Vec<String>".to_owned(),
        Kind::Choice { name, .. } => name.to_upper_camel_case(),
    };
    if field.optional { format!("Option<{inner}>") } else { inner }
}
