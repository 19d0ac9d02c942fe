//! The names that a spec gets from outside: globals and imports.

use trodden_flow::template;

use super::{ScopeId, Template, Value};
use crate::import::draft::MAIN_TAB;
use crate::import::playwright::Interpreter;
use crate::import::playwright::api::{DEVICE_KEY, Handle};
use crate::import::playwright::syntax::Pattern;
use crate::import::problem::{Problem, Result, Span};
use crate::{SIGN_IN_FOLDER, SUPPORT_MODULE};

const GLOBALS: &str = "Array Boolean Buffer Date Error JSON Map Math Number Object Promise RegExp Set String URL \
    console crypto encodeURIComponent expect fetch import.meta parseFloat parseInt process require setTimeout test";

const OTHER_FILE: &str = "it uses code from another file or a package";

impl Interpreter<'_> {
    pub(super) fn global(&self, name: &str, span: Span) -> Result<Value> {
        match name {
            "undefined" => Ok(Value::Undefined),
            "__dirname" => Ok(self.spec_folder()),
            // `playwright codegen` opens tabs with it, and does not ask for the fixture.
            "context" if self.run.is_test => Ok(Handle::Context(MAIN_TAB.into()).into()),
            _ if GLOBALS.split(' ').any(|global| global == name) => Ok(Value::Builtin(name.to_owned())),
            _ => Err(Problem::new(format!("`{name}` is not declared in this file"), span).of_kind(OTHER_FILE)),
        }
    }

    fn spec_folder(&self) -> Value {
        let folder = self.source.path.parent().filter(|folder| !folder.as_os_str().is_empty());
        Value::string(&folder.map_or(".".into(), |folder| folder.to_string_lossy()))
    }

    pub(super) fn import(&mut self, name: &str, pattern: Option<&Pattern>, scope: ScopeId, span: Span) -> Result<()> {
        match (pattern, module(name)) {
            (Some(pattern), module) => self.bind(pattern, module, scope, span),
            (None, Value::Builtin(_)) => Ok(()),
            (None, _) => Err(Problem::unsupported(format!("what loading `{name}` does"), span).of_kind(OTHER_FILE)),
        }
    }

    pub(super) fn builtin_member(&mut self, path: &str, name: &str, span: Span) -> Result<Value> {
        Ok(match (path, name) {
            ("playwright", "default") => Value::Builtin("test".into()),
            ("playwright", _) | ("test", "expect") | (SUPPORT_MODULE, "test") => Value::Builtin(name.into()),

            (_, "default") => Value::Builtin(path.into()),
            ("import.meta", "dirname") => self.spec_folder(),
            ("devices", _) => Value::Object(self.memory.new_object([(DEVICE_KEY.into(), Value::string(name))].into())),
            ("process.env", _) if template::is_name(name) && template::is_environment_name(name) => {
                Value::String(Template::variable(name))
            }
            ("process.env", _) => {
                let message = format!("a flow reads only names in capitals from the environment, not `{name}`");
                return Err(Problem::new(message, span));
            }
            _ => Value::Builtin(format!("{path}.{name}")),
        })
    }

    pub(super) fn module_member(&mut self, module: &str, name: &str, span: Span) -> Value {
        if name == "test" {
            // Its fixtures may act and check unseen. The tests are still walked, so that each is reported.
            let problem = Problem::unsupported(format!("a `test` with the fixtures of `{module}`"), span);
            self.suite.block_group(problem.of_kind("a `test` with custom fixtures cannot be imported"));
        }
        if matches!(name, "test" | "expect") {
            return Value::Builtin(name.into());
        }
        let problem =
            Problem::new(format!("this comes from `{module}`, and only the spec itself is read"), Span::default());
        Value::Unknown(problem.help("copy the helper or constant into the spec").of_kind(OTHER_FILE).into())
    }
}

pub(super) fn module(name: &str) -> Value {
    if let Some(path) = name.strip_suffix(".js").filter(|path| path.starts_with('.')) {
        let top = path.trim_start_matches(['.', '/']).split('/').next();
        if let Some(exported @ (SUPPORT_MODULE | SIGN_IN_FOLDER)) = top {
            return Value::Builtin(exported.into());
        }
    }
    match name.trim_start_matches("node:") {
        "@playwright/test" | "playwright/test" => Value::Builtin("playwright".into()),
        known @ ("path" | "crypto" | "uuid" | "nanoid") => Value::Builtin(known.into()),
        "dotenv" | "dotenv/config" => Value::Builtin("dotenv".into()),
        _ => Value::Module(name.to_owned()),
    }
}
