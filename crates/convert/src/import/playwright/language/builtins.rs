//! The functions of JavaScript and Node that specs use to prepare their data.

use std::path::PathBuf;

use trodden_flow::template;

use super::memory::ArrayId;
use super::{Template, Value, modules};
use crate::SUPPORT_MODULE;
use crate::import::limits;
use crate::import::playwright::Interpreter;
use crate::import::playwright::api::Handle;
use crate::import::problem::{Problem, Result, Span};

impl Interpreter<'_> {
    pub(super) fn call_builtin(&mut self, path: &str, arguments: Vec<Value>, span: Span) -> Result<Value> {
        let refusal = || Problem::unsupported(format!("`{path}`"), span);
        let constant = |value: &Value| value.constant().ok_or_else(refusal);
        if let Some((SUPPORT_MODULE, name)) = path.split_once('.') {
            let call = self.describe_call(name, &arguments, span)?;
            return self.call_support(call);
        }
        Ok(match (path, &arguments[..]) {
            ("require", [name]) => modules::module(&constant(name)?),
            // Trodden reads .env itself.
            ("dotenv.config", []) => Value::Undefined,
            ("process.cwd", []) => Value::string("."),
            ("path.join", _) => Value::string(&arguments.iter().map(constant).collect::<Result<Vec<_>>>()?.join("/")),
            ("path.resolve", _) => {
                Value::string(&arguments.iter().map(constant).collect::<Result<PathBuf>>()?.to_string_lossy())
            }
            ("Date.now", []) => {
                self.warn(Problem::new(
                    "`Date.now()` becomes `{{unique}}`, which is fresh for each run but is no time",
                    span,
                ));
                Value::Now(self.next_unique())
            }
            ("Math.random", []) => Value::Random,
            ("crypto.randomInt", [.., Value::Number(1000.0..)])
            | ("Math.floor" | "Math.round" | "Math.ceil", [Value::Random]) => {
                self.warn(Problem::new("this random number becomes `{{unique}}`, which has letters too", span));
                Value::Now(self.next_unique())
            }
            ("crypto.randomUUID" | "uuid.v4" | "nanoid.nanoid" | "crypto.randomBytes", _) => self.random_text(span),
            ("String" | "Buffer.from", [_]) => self.joined(&arguments, span)?,
            ("encodeURIComponent", [text]) => Value::string(&encode_component(&constant(text)?)),
            ("RegExp" | "new RegExp", [pattern, flags @ ..]) => Value::Regex {
                pattern: pattern.text().ok_or_else(refusal)?,
                flags: flags.first().map(constant).transpose()?.unwrap_or_default(),
            },
            ("Array" | "new Array", [Value::Number(length)]) if *length > limits::ITEMS as f64 => {
                return Err(Problem::over_limit("items in an array", limits::ITEMS, span));
            }
            ("Array" | "new Array", [Value::Number(length)]) => {
                self.memory.new_array(vec![Value::Undefined; *length as usize])
            }
            ("JSON.stringify", [data]) => {
                let json = self.memory.snapshot(data, span)?.json().ok_or_else(refusal)?;
                self.joined(&[Value::string(&json.to_string())], span)?
            }
            ("Object.freeze", [object]) => object.clone(),
            ("Object.keys" | "Object.values" | "Object.entries", [object]) => {
                let entries = self.entries(object, span)?.into_iter();
                let items = entries.map(|(key, value)| match path {
                    "Object.keys" => Value::string(&key),
                    "Object.values" => value,
                    _ => self.memory.new_array(vec![Value::string(&key), value]),
                });
                let items = items.collect();
                self.memory.new_array(items)
            }
            ("Promise.all", [promises]) => {
                let promises = self.items(promises, span)?;
                let results = promises.into_iter().map(|promise| self.settle(promise, span)).collect::<Result<_>>()?;
                self.memory.new_array(results)
            }
            _ if matches!(path.split('.').next(), Some("test" | "expect")) => {
                let call = self.describe_call(path, &arguments, span)?;
                self.call_test_runner(call)?
            }
            _ => return Err(refusal()),
        })
    }

    fn random_text(&mut self, span: Span) -> Value {
        self.warn(Problem::new("this random text becomes `{{unique}}`, which has ten letters and digits", span));
        Value::String(self.next_unique())
    }

    /// Each has nothing in common with the others. Past the ninth they only differ.
    fn next_unique(&mut self) -> Template {
        let (round, at) =
            (self.run.unique_values / template::UNIQUES.len(), self.run.unique_values % template::UNIQUES.len());
        self.run.unique_values += 1;
        let number = if round == 0 { String::new() } else { (round + 1).to_string() };
        Template::join(&[Template::literal(&number), Template::variable(template::UNIQUES[at])])
    }

    pub(super) fn call_data_method(
        &mut self,
        receiver: &Value,
        name: &str,
        arguments: Vec<Value>,
        span: Span,
    ) -> Result<Value> {
        let result = match (receiver, name, &arguments[..]) {
            (Value::Array(id), ..) => self.call_array_method(*id, name, &arguments, span)?,
            (Value::Random, "toString", [Value::Number(36.0)]) => Some(Value::RandomDigits),
            // The first two characters are "0.".
            (Value::RandomDigits, "slice" | "substring" | "substr", [Value::Number(from), ..])
                if *from >= 2.0 || *from < 0.0 =>
            {
                Some(self.random_text(span))
            }
            // A part of a random text, or its bytes in some encoding, is as good as the whole.
            (Value::String(text), "slice" | "substring" | "substr" | "toString" | "replaceAll", [_, ..])
                if is_unique(text) =>
            {
                Some(receiver.clone())
            }
            (Value::Now(text), "toString", [_]) => Some(Value::String(text.clone())),
            (_, "toString", []) => receiver.shown().map(Value::String),
            (Value::String(text), ..) => text.constant().and_then(|text| string_method(&text, name, &arguments)),
            _ => None,
        };
        result.ok_or_else(|| Problem::unsupported(format!("`{name}` on {}", receiver.kind()), span))
    }

    fn call_array_method(&mut self, id: ArrayId, name: &str, arguments: &[Value], span: Span) -> Result<Option<Value>> {
        let items = self.items(&Value::Array(id), span)?;
        let index = |index: usize| Value::Number(index as f64);
        let results = match (name, arguments) {
            ("push", [_]) if items.len() >= limits::ITEMS => {
                return Err(Problem::over_limit("items in an array", limits::ITEMS, span));
            }
            ("push", [item]) => {
                self.check_change_in_handler(item, span)?;
                // One page error stands for any number of them.
                let is_error = matches!(item, Value::Handle(Handle::PageError));
                self.memory.array_mut(id).push(if is_error { Handle::PageErrors.into() } else { item.clone() });
                return Ok(Some(index(items.len() + 1)));
            }
            ("fill", [item]) => {
                self.check_change_in_handler(&Value::Undefined, span)?;
                self.memory.array_mut(id).fill(item.clone());
                return Ok(Some(Value::Array(id)));
            }
            ("join", [separator]) => {
                let parts: Vec<_> = items.into_iter().flat_map(|item| [separator.clone(), item]).skip(1).collect();
                return self.joined(&parts, span).map(Some);
            }
            ("entries", []) => {
                items.into_iter().enumerate().map(|(at, item)| self.memory.new_array(vec![index(at), item])).collect()
            }
            ("map" | "forEach", [function]) => {
                let mut results = Vec::new();
                for (at, item) in items.into_iter().enumerate() {
                    let result = self.call(function.clone(), vec![item, index(at), Value::Array(id)], span)?;
                    results.push(if name == "map" { result } else { self.settle(result, span)? });
                }
                results
            }
            _ => return Ok(None),
        };
        Ok(Some(if name == "forEach" { Value::Undefined } else { self.memory.new_array(results) }))
    }
}

fn string_method(text: &str, name: &str, arguments: &[Value]) -> Option<Value> {
    Some(match (name, arguments) {
        ("trim", []) => Value::string(text.trim()),
        ("toLowerCase", []) => Value::string(&text.to_lowercase()),
        ("toUpperCase", []) => Value::string(&text.to_uppercase()),
        ("repeat", [Value::Number(times)]) if text.len() as f64 * times <= limits::TEXT_BYTES as f64 => {
            Value::string(&text.repeat(*times as usize))
        }
        _ => return None,
    })
}

fn encode_component(text: &str) -> String {
    let encode = |byte: u8| match byte {
        _ if byte.is_ascii_alphanumeric() || b"-_.!~*'()".contains(&byte) => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    text.bytes().map(encode).collect()
}

fn is_unique(text: &Template) -> bool {
    template::UNIQUES.iter().any(|name| *text == Template::variable(name))
}
