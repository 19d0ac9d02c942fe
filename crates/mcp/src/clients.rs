//! Registering the server in a project's files for coding agents. All else in such a file stays as it is written.

use std::path::{Path, PathBuf};

use jsonc_parser::cst::CstRootNode;
use jsonc_parser::{ParseOptions, json};
use toml_edit::{DocumentMut, Item, Table, value};
use trodden_common::{Error, Result, write_file};
use trodden_flow::{Source, yaml};

const NAME: &str = "trodden";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Client {
    ClaudeCode,
    Cursor,
    VsCode,
    Codex,
}

impl Client {
    pub const ALL: [Self; 4] = [Self::ClaudeCode, Self::Cursor, Self::VsCode, Self::Codex];

    /// As a flag names it.
    pub fn word(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude",
            Self::Cursor => "cursor",
            Self::VsCode => "vscode",
            Self::Codex => "codex",
        }
    }

    pub fn file(self) -> &'static str {
        match self {
            Self::ClaudeCode => ".mcp.json",
            Self::Cursor => ".cursor/mcp.json",
            Self::VsCode => ".vscode/mcp.json",
            Self::Codex => ".codex/config.toml",
        }
    }

    /// Gives the file, unless it has a server of our name already. That is left as the user has it.
    pub fn register(self, root: &Path) -> Result<Option<PathBuf>> {
        let path = root.join(self.file());
        let old = if path.exists() { Source::read(&path, yaml::LARGEST_FILE)? } else { Source::new(&path, "") };
        let (mark, text) = old.text.split_at(old.start());
        let edited = match self {
            Self::Codex => with_table(text),
            Self::VsCode => with_entry(text, "servers", true),
            Self::Cursor => with_entry(text, "mcpServers", true),
            Self::ClaudeCode => with_entry(text, "mcpServers", false),
        };
        let refused =
            |why| Error::Request(format!("{} is left as it is, since it cannot be read: {why}", path.display()));
        let Some(new) = edited.map_err(refused)? else { return Ok(None) };
        let new = if text.contains("\r\n") { new.replace("\r\n", "\n").replace('\n', "\r\n") } else { new };
        write_file(&path, [mark, &new].concat()).map(|()| Some(path))
    }
}

/// An editor may start a server in any folder, and has a variable for the project's.
fn with_entry(text: &str, key: &str, names_folder: bool) -> Result<Option<String>, String> {
    let root = CstRootNode::parse(text, &ParseOptions::default()).map_err(|error| error.to_string())?;
    let servers = root.object_value_or_create().and_then(|all| all.object_value_or_create(key));
    let servers = servers.ok_or_else(|| format!("it is no object with one under \"{key}\""))?;
    if servers.get(NAME).is_some() {
        return Ok(None);
    }
    let args = if names_folder { json!(["mcp", "--dir", "${workspaceFolder}"]) } else { json!(["mcp"]) };
    servers.append(NAME, json!({ "type": "stdio", "command": NAME, "args": args }));
    Ok(Some(root.to_string()))
}

fn with_table(text: &str) -> Result<Option<String>, String> {
    let mut document: DocumentMut = text.parse().map_err(|error: toml_edit::TomlError| error.message().to_owned())?;
    let mut unwritten = Table::new();
    unwritten.set_implicit(true);
    let servers = document.entry("mcp_servers").or_insert(Item::Table(unwritten)).as_table_like_mut();
    let servers = servers.ok_or("`mcp_servers` is no table")?;
    if servers.contains_key(NAME) {
        return Ok(None);
    }
    // Codex gives a tool a minute by default, and writing a suite takes several.
    let settings = [
        ("command", value(NAME)),
        ("args", value(toml_edit::Array::from_iter(["mcp"]))),
        ("tool_timeout_sec", value(900)),
    ];
    servers.insert(NAME, Item::Table(Table::from_iter(settings)));
    Ok(Some(document.to_string()))
}
