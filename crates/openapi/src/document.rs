//! An OpenAPI document of any version, as JSON with its references. It is read leniently, since few real ones are valid.

use std::path::{Path, PathBuf};

use serde_json::Value;
use trodden_common::{Error, Result, pattern};
use trodden_flow::{Diagnostic, Source, fs, yaml};

pub const LARGEST_DOCUMENT: u64 = 32 << 20;

/// Where the files that it refers to are kept in it.
const FILES: &str = "x-trodden-files";
const MOST_FILES: usize = 2000;
/// References that only lead to each other end here.
const MOST_HOPS: usize = 32;

pub struct Api {
    pub(super) root: Value,
}

impl Api {
    /// Nothing, if the text does not claim to be one.
    pub fn read(source: &Source, is_file: bool) -> Result<Option<Self>> {
        let claims = pattern(r#"(?m)(^[ \t\x{feff}]*["']?|[{,]\s*")(openapi|swagger)["']?\s*:\s*["']?\d"#)
            .is_match(&source.text);
        let is_data = source
            .path
            .extension()
            .is_some_and(|it| ["json", "yaml", "yml"].iter().any(|known| it.eq_ignore_ascii_case(known)));
        // A mistake may be in the very line that claims it. Stories do not begin with one of a document's keys.
        let begins_so = pattern(
            r#"\A[\s\x{feff}]*((#|---|%YAML)[^\n]*\n\s*)*(\{|["']?(openapi|swagger|info|paths|components|servers|x-[\w-]+)["']?\s*:|(openapi|swagger)\s+["']?\d)"#,
        )
        .is_match(&source.text);
        let has_paths = pattern(r#"(?m)(^[ \t]*["']?|[{,]\s*["']?)paths["']?\s*:"#).is_match(&source.text);
        let is_meant = (is_data || begins_so) && (claims || has_paths);
        let mut root = match (claims || is_meant).then(|| parse(source)) {
            Some(Err(error)) if is_meant => return Err(error),
            Some(Ok(root)) if claims && root.is_object() => root,
            _ if is_meant => {
                return Err(Error::Request(format!("{} has no `openapi` or `swagger` version", source.path.display())));
            }
            _ => return Ok(None),
        };
        let version =
            root.get("openapi").or(root.get("swagger")).map(|it| it.to_string().replace('"', "")).unwrap_or_default();
        if !version.starts_with(['2', '3']) {
            return Err(Error::Request(format!("{} is no OpenAPI document of version 2 or 3", source.path.display())));
        }
        let mut files = vec![fs::tidy(&source.path)];
        gather(&mut root, 0, &mut files)?;
        if files.len() > 1 && !is_file {
            return Err(Error::Request(format!(
                "{} refers to other files; bundle it into one first",
                source.path.display()
            )));
        }
        let mut others = vec![Value::Null];
        while let Some(path) = files.get(others.len()) {
            let mut other = parse(&Source::read(path, LARGEST_DOCUMENT)?)?;
            gather(&mut other, others.len(), &mut files)?;
            others.push(other);
        }
        root[FILES] = others.into();
        let api = Self { root };
        if api.operations().is_empty() {
            return Err(Error::Request(format!("{} has no operations", source.path.display())));
        }
        Ok(Some(api))
    }

    /// What a reference leads to, or else the value itself. A broken one leads to null.
    pub(super) fn resolve<'a>(&'a self, value: &'a Value) -> &'a Value {
        let chain = std::iter::successors(Some(value), |it| Some(self.follow(it["$ref"].as_str()?)));
        chain.take(MOST_HOPS).last().filter(|last| !last["$ref"].is_string()).unwrap_or(&Value::Null)
    }

    pub(super) fn follow(&self, reference: &str) -> &Value {
        let pointer = percent_encoding::percent_decode_str(reference.trim_start_matches('#')).decode_utf8_lossy();
        self.root.pointer(&pointer).unwrap_or(&Value::Null)
    }

    /// The path that all operations are below, without a slash at its end.
    pub(super) fn base_path(&self) -> String {
        let server = &self.root["servers"][0];
        let mut written = server["url"].as_str().or(self.root["basePath"].as_str()).unwrap_or_default().to_owned();
        for (name, variable) in server["variables"].as_object().into_iter().flatten() {
            written = written.replace(&format!("{{{name}}}"), &variable["default"].to_string().replace('"', ""));
        }
        let path = written.split_once("//").map_or(&*written, |(_, rest)| rest.find('/').map_or("", |at| &rest[at..]));
        let path = path.trim_start_matches('.').trim_matches('/');
        if path.is_empty() { String::new() } else { format!("/{path}") }
    }
}

fn parse(source: &Source) -> Result<Value> {
    let text = &source.text[source.start()..];
    let refuse = |problem: Diagnostic| {
        Diagnostic { message: format!("in the OpenAPI document, {}", problem.message), ..problem }.into()
    };
    if !text.trim_start().starts_with('{') {
        return yaml::parse(source).map(|root| root.to_json()).map_err(refuse);
    }
    serde_json::from_str(text).map_err(|error| {
        let above: usize = text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
        let at = source.start() + (above + error.column().saturating_sub(1)).min(text.trim_end().len());
        let why = match error.is_eof() {
            true => "it ends before all that is open has been closed",
            false => "a comma, a quote or a bracket is missing or in excess, here or just before",
        };
        refuse(source.error("this is not valid JSON", at..at + 1).with_help(why))
    })
}

/// Makes each reference in the file at `own` one into the whole, and adds the files that they name.
fn gather(value: &mut Value, own: usize, files: &mut Vec<PathBuf>) -> Result<()> {
    if let Some(Value::String(reference)) = value.get_mut("$ref") {
        let (file, pointer) = reference.split_once('#').unwrap_or((reference, ""));
        let refuse = |why: &str| Error::Request(format!("{} refers to {file}, {why}", files[own].display()));
        let at = if file.is_empty() {
            own
        } else if file.contains("://") {
            return Err(refuse("which is not fetched; bundle the document into one file first"));
        } else if ![".json", ".yaml", ".yml"].iter().any(|ending| file.to_lowercase().ends_with(ending))
            || Path::new(file).has_root()
        {
            return Err(refuse("which is no JSON or YAML file beside it"));
        } else if files.len() > MOST_FILES {
            return Err(refuse(&format!("which is past the limit of {MOST_FILES} files")));
        } else {
            let path = fs::tidy(&files[own].with_file_name("").join(file));
            files.iter().position(|known| *known == path).unwrap_or_else(|| (files.push(path), files.len() - 1).1)
        };
        *reference = if at == 0 { format!("#{pointer}") } else { format!("#/{FILES}/{at}{pointer}") };
    }
    match value {
        Value::Array(items) => items.iter_mut().try_for_each(|item| gather(item, own, files)),
        Value::Object(entries) => entries.values_mut().try_for_each(|entry| gather(entry, own, files)),
        _ => Ok(()),
    }
}
