//! Reads the settings of a playwright.config that its tests may rely on. No code is run.

use std::path::{Path, PathBuf};

use oxc::allocator::Allocator;
use oxc::ast::AstKind;
use oxc::ast::ast::{BinaryOperator, Expression, ObjectProperty, UnaryOperator};
use oxc::parser::Parser;
use oxc::semantic::{AstNodes, SemanticBuilder};
use oxc::span::SourceType;
use serde_json::{Map, Value};
use trodden_flow::{Diagnostic, Location, Severity, Source};

use super::limits;
use super::playwright::on_deep_stack;

/// By its place in the config: the key of trodden.yaml that does the same, or else what to do in its place.
const SETTINGS: [(&str, Result<&str, &str>); 17] = [
    ("use.testIdAttribute", Ok("test_id_attribute")),
    ("use.baseURL", Ok("url")),
    ("use.viewport", Ok("viewport")),
    ("use.actionTimeout", Ok("timeout")),
    ("expect.timeout", Ok("timeout")),
    ("use.navigationTimeout", Ok("navigation_timeout")),
    ("use.storageState", Err("the flows begin signed out; give them `as`, with a person who signs in")),
    ("use.locale", Ok("locale")),
    ("use.timezoneId", Ok("timezone")),
    ("use.colorScheme", Ok("color_scheme")),
    ("use.geolocation", Ok("geolocation")),
    ("use.userAgent", Ok("user_agent")),
    ("use.permissions", Err("list them under `permissions` in trodden.yaml, or the clipboard under a flow's `needs`")),
    ("use.httpCredentials", Err("put them under `http_auth` in trodden.yaml, with the password as a secret")),
    ("use.extraHTTPHeaders", Err("put them under `headers` in trodden.yaml, with their values as secrets")),
    ("use.ignoreHTTPSErrors", Err("give the environment `ignore_certificate_errors` in trodden.yaml")),
    ("use.javaScriptEnabled", Err("the flows run with JavaScript")),
];
const MOST_HOPS: usize = 8;

#[derive(Debug)]
pub struct ConfigSetting {
    /// Such as `use.baseURL`.
    pub name: &'static str,
    /// Its key and value in trodden.yaml, or why it has none.
    pub carried: Result<(&'static str, Value), &'static str>,
    location: Location,
}

impl ConfigSetting {
    pub fn warning(&self, help: impl Into<String>) -> Diagnostic {
        let message = format!("`{}` is not carried over, and the tests may rely on it", self.name);
        // The line may hold a credential.
        let location = Location { line_text: String::new(), ..self.location.clone() };
        Diagnostic { severity: Severity::Warning, ..Diagnostic::error(message, location).with_help(help) }
    }
}

/// The nearest one at or above the spec's folder, within its package.
pub fn config_of(spec: &Path) -> Option<PathBuf> {
    let whole = std::path::absolute(spec).ok()?;
    for folder in whole.ancestors().skip(1) {
        let names =
            ["ts", "js", "mts", "mjs", "cts", "cjs"].map(|ending| folder.join(format!("playwright.config.{ending}")));
        if let Some(found) = names.into_iter().find(|path| path.is_file()) {
            return Some(trodden_flow::fs::relative(&found, Path::new("")).into());
        } else if folder.join("package.json").exists() {
            break;
        }
    }
    None
}

pub fn read_config(path: &Path) -> Result<Vec<ConfigSetting>, Diagnostic> {
    let source = Source::read(path, limits::FILE_BYTES)?;
    let unreadable =
        |why: String| Diagnostic::error(format!("its settings are not carried over: {why}"), Location::of_file(path));
    let read = on_deep_stack(&source.text, || settings_in(&source)).map_err(|problem| unreadable(problem.message))?;
    read.ok_or_else(|| unreadable("it has a syntax error".into()))
}

fn settings_in(source: &Source) -> Option<Vec<ConfigSetting>> {
    let allocator = Allocator::default();
    let parsed = Parser::new(&allocator, &source.text, SourceType::from_path(&source.path).ok()?).parse();
    let semantic = SemanticBuilder::new().with_build_nodes(true).build(&parsed.program).semantic;
    let (nodes, mut found) = (semantic.nodes(), Vec::<ConfigSetting>::new());
    for node in nodes.iter() {
        let Some(property) = node.kind().as_object_property() else { continue };
        let key_of = |it: &ObjectProperty<'_>| it.key.static_name().unwrap_or_default().into_owned();
        let outer = nodes.ancestor_kinds(node.id()).find_map(|kind| match kind {
            AstKind::ObjectProperty(it) => Some(key_of(it)),
            _ => None,
        });
        // An object that is spread into `use` may be declared anywhere.
        let place = format!("{}.{}", outer.as_deref().unwrap_or("use"), key_of(property));
        let Some((name, meaning)) = SETTINGS.iter().find(|(name, _)| *name == place) else { continue };
        let value = value_of(&property.value, nodes, MOST_HOPS);
        let carried = meaning.and_then(|key| {
            let value = value.ok_or("its value is known only when it runs; put it into trodden.yaml")?;
            Ok((key, value.as_f64().map_or(value, |millis| format!("{millis}ms").into())))
        });
        let location = source.locate(property.span.start as usize..property.span.end as usize);
        match found.iter_mut().find(|it| it.name == *name) {
            Some(earlier) if earlier.carried != carried && earlier.carried.is_ok() => {
                earlier.carried = Err("its projects have different values; put one into trodden.yaml");
            }
            Some(_) => {}
            None => found.push(ConfigSetting { name, carried, location }),
        }
    }
    parsed.diagnostics.is_empty().then_some(found)
}

/// Of `process.env.X || 'a'`, the default.
fn value_of(expression: &Expression<'_>, nodes: &AstNodes<'_>, hops: usize) -> Option<Value> {
    let hops = hops.checked_sub(1)?;
    let inner = |it| value_of(it, nodes, hops);
    let text = |value: Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let number = |value: f64| (value.fract() == 0.0).then(|| Value::from(value as i64));
    match expression.get_inner_expression() {
        Expression::StringLiteral(it) => Some(it.value.as_str().into()),
        Expression::NumericLiteral(it) => number(it.value).or(Some(it.value.into())),
        Expression::UnaryExpression(it) if it.operator == UnaryOperator::UnaryNegation => {
            Some((-inner(&it.argument)?.as_f64()?).into())
        }
        Expression::LogicalExpression(it) if !it.operator.is_and() => inner(&it.left).or_else(|| inner(&it.right)),
        Expression::BinaryExpression(it) if it.operator == BinaryOperator::Multiplication => {
            number(inner(&it.left)?.as_f64()? * inner(&it.right)?.as_f64()?)
        }
        Expression::TemplateLiteral(it) => {
            let mut whole = it.quasis.first()?.value.raw.to_string();
            for (part, after) in it.expressions.iter().zip(&it.quasis[1..]) {
                whole += &(text(inner(part)?) + &after.value.raw);
            }
            Some(whole.into())
        }
        Expression::ObjectExpression(it) => {
            let entry =
                |it: &ObjectProperty<'_>| Some((it.key.static_name()?.into_owned(), value_of(&it.value, nodes, hops)?));
            it.properties.iter().map(|it| entry(it.as_property()?)).collect::<Option<Map<_, _>>>().map(Value::Object)
        }
        Expression::Identifier(name) => {
            let mut declared = nodes.iter().filter_map(|it| it.kind().as_variable_declarator());
            let own = declared.find(|it| it.id.get_identifier_name().is_some_and(|it| it == name.name))?;
            value_of(own.init.as_ref()?, nodes, hops)
        }
        _ => None,
    }
}
