//! Reads the verbs and the error codes out of the WIT.

use anyhow::{Context, Result, bail};
use heck::{ToShoutySnakeCase, ToSnakeCase};
use wit_parser::{Docs, Function, Resolve, Type, TypeDefKind, WorldItem};

pub struct Contract {
    pub version: String,
    pub verbs: Vec<Verb>,
    pub codes: Vec<(String, Comment)>,
    /// Each WIT file's name and text.
    pub sources: Vec<(String, String)>,
}

pub struct Verb {
    pub name: String,
    pub group: String,
    pub interface: String,
    pub comment: Comment,
    pub fields: Vec<Field>,
}

pub struct Field {
    pub name: String,
    pub comment: Comment,
    pub kind: Kind,
    pub optional: bool,
}

pub enum Kind {
    Text,
    Json,
    Document,
    Switch,
    Count,
    Number,
    Texts,
    Choice { name: String, cases: Vec<String> },
}

/// A doc comment, split into its prose and its `@` tags.
pub struct Comment {
    pub text: String,
    tags: Vec<String>,
}

impl Comment {
    fn new(docs: &Docs) -> Self {
        let lines = docs.contents.as_deref().unwrap_or_default().lines().map(str::trim);
        let (tags, prose): (Vec<_>, Vec<_>) = lines.partition(|line| line.starts_with('@'));
        Self { text: prose.join(" "), tags: tags.iter().map(|tag| tag[1..].to_owned()).collect() }
    }

    pub fn has(&self, tag: &str) -> bool {
        self.tags.iter().any(|line| line.split(' ').next() == Some(tag))
    }

    pub fn values(&self, tag: &str) -> Vec<&str> {
        let tagged = self.tags.iter().filter(|line| line.split(' ').next() == Some(tag));
        tagged.flat_map(|line| line.split(' ').skip(1)).collect()
    }
}

pub fn read(folder: &str) -> Result<Contract> {
    let mut resolve = Resolve::new();
    let (package, files) = resolve.push_dir(folder)?;
    let world = resolve.select_world(&[package], Some("purrser"))?;

    let mut verbs = Vec::new();
    for item in resolve.worlds[world].exports.values() {
        let WorldItem::Interface { id, .. } = item else { continue };
        let interface = &resolve.interfaces[*id];
        for function in interface.functions.values() {
            let comment = Comment::new(&function.docs);
            if comment.has("access") {
                verbs.push(Verb {
                    name: function.name.clone(),
                    group: interface.name.clone().context("an unnamed interface")?,
                    interface: resolve.id_of(*id).context("an unnamed interface")?,
                    fields: fields(&resolve, function).with_context(|| function.name.clone())?,
                    comment,
                });
            }
        }
    }

    let codes = resolve.types.iter().find_map(|(_, definition)| match &definition.kind {
        TypeDefKind::Enum(codes) if definition.name.as_deref() == Some("error-code") => Some(&codes.cases),
        _ => None,
    });
    let codes = codes.context("no error-code enum")?.iter();
    let mut sources = Vec::new();
    for path in files.paths() {
        let name = path.file_name().context("a WIT file without a name")?;
        sources.push((name.to_string_lossy().into_owned(), std::fs::read_to_string(path)?));
    }
    sources.sort();
    Ok(Contract {
        version: resolve.packages[package].name.version.as_ref().context("no version")?.to_string(),
        codes: codes.map(|case| (case.name.to_shouty_snake_case(), Comment::new(&case.docs))).collect(),
        verbs,
        sources,
    })
}

fn fields(resolve: &Resolve, function: &Function) -> Result<Vec<Field>> {
    let Some(Type::Id(request)) = function.params.get(1).map(|param| param.ty) else { bail!("no request") };
    let TypeDefKind::Record(record) = &resolve.types[request].kind else { bail!("the request is not a record") };
    let field = |field: &wit_parser::Field| {
        let (kind, optional) = kind(resolve, field.ty).with_context(|| field.name.clone())?;
        Ok(Field { name: field.name.to_snake_case(), comment: Comment::new(&field.docs), kind, optional })
    };
    record.fields.iter().map(field).collect()
}

/// A field's kind, and whether it is an `option`.
fn kind(resolve: &Resolve, ty: Type) -> Result<(Kind, bool)> {
    let kind = match ty {
        Type::String => Kind::Text,
        Type::Bool => Kind::Switch,
        Type::U32 => Kind::Count,
        Type::F64 => Kind::Number,
        Type::Id(id) => match (resolve.types[id].name.as_deref(), &resolve.types[id].kind) {
            (Some("json"), _) => Kind::Json,
            (Some("document"), _) => Kind::Document,
            (_, TypeDefKind::Type(inner)) => return kind(resolve, *inner),
            (_, TypeDefKind::Option(inner)) => return Ok((kind(resolve, *inner)?.0, true)),
            (_, TypeDefKind::List(Type::String)) => Kind::Texts,
            (Some(name), TypeDefKind::Enum(choice)) => Kind::Choice {
                name: name.to_owned(),
                cases: choice.cases.iter().map(|case| case.name.to_snake_case()).collect(),
            },
            _ => bail!("no flag can carry this type"),
        },
        _ => bail!("no flag can carry this type"),
    };
    Ok((kind, false))
}
