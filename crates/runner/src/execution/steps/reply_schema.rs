//! Holding a reply's JSON against a JSON Schema.

use boon::{Compiler, Draft, Schemas, SchemeUrlLoader, ValidationError};
use serde_json::Value;

/// A schema has to have one, though nothing is ever loaded from it.
const ADDRESS: &str = "urn:trodden:reply";

/// The first way in which `reply` is not as `schema` says. The error is for a schema that is none.
pub fn mismatch(schema: &Value, reply: &Value) -> Result<Option<String>, String> {
    let (mut compiler, mut schemas) = (Compiler::new(), Schemas::new());
    compiler.set_default_draft(Draft::V2020_12);
    // By default a `$ref` could name any file of this machine.
    compiler.use_loader(Box::new(SchemeUrlLoader::new()));
    let refuse = |error: boon::CompileError| format!("`schema` is no JSON Schema: {error:#}").replace(ADDRESS, "");
    compiler.add_resource(ADDRESS, schema.clone()).map_err(refuse)?;
    let compiled = compiler.compile(ADDRESS, &mut schemas).map_err(refuse)?;
    Ok(schemas.validate(reply, compiled).err().map(|error| {
        let cause = deepest(&error);
        let place = cause.instance_location.to_string().trim_start_matches('/').replace('/', ".");
        let place = if place.is_empty() { String::new() } else { format!(" at {place}") };
        format!("the reply breaks its schema{place}: {}", trodden_common::shorten(&cause.kind.to_string()))
    }))
}

/// Of several alternatives, the one that got furthest is most likely the one that was meant.
fn deepest<'a, 's, 'v>(error: &'a ValidationError<'s, 'v>) -> &'a ValidationError<'s, 'v> {
    let causes = error.causes.iter().rev().map(deepest);
    causes.max_by_key(|cause| cause.instance_location.tokens.len()).unwrap_or(error)
}
