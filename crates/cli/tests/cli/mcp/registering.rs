//! `trodden init --mcp`.

use serde_json::{Value, json};

use crate::support::Project;

#[test]
fn each_agent_gets_the_server_and_keeps_what_it_had() {
    let project = Project::empty();
    let editor = "\u{feff}{\r\n  // Ours\r\n  \"inputs\": [],\r\n  \"servers\": {\r\n    \"other\": { \"command\": \"x\" },\r\n  },\r\n}\r\n";
    let codex = "# Ours\nmodel = \"m\"\n\n[mcp_servers.other]\ncommand = \"x\" # keep\n";
    project.write(".vscode/mcp.json", editor).write(".codex/config.toml", codex).write(".cursor/mcp.json", "");
    project.trodden("init").exits(0).says("trodden init --mcp");
    assert!(!project.has(".mcp.json"));

    project.trodden("init --mcp all").exits(0);
    let read = |path| serde_json::from_str::<Value>(&project.read(path)).unwrap()["mcpServers"]["trodden"].clone();
    assert_eq!(read(".mcp.json"), json!({ "type": "stdio", "command": "trodden", "args": ["mcp"] }));
    assert_eq!(read(".cursor/mcp.json")["args"], json!(["mcp", "--dir", "${workspaceFolder}"]));
    let edited = project.read(".vscode/mcp.json");
    assert!(
        edited.starts_with(editor.split_once("  },").unwrap().0) && edited.contains("\"trodden\": {\r\n"),
        "{edited}"
    );
    let table = "\n[mcp_servers.trodden]\ncommand = \"trodden\"\nargs = [\"mcp\"]\ntool_timeout_sec = 900\n";
    assert_eq!(project.read(".codex/config.toml"), [codex, table].concat());

    project.trodden("init --mcp vscode,codex").exits(0).says(".vscode/mcp.json has Trodden already");
    assert_eq!(project.read(".vscode/mcp.json"), edited);
}

#[test]
fn a_file_that_cannot_be_read_is_left_alone() {
    let project = Project::empty();
    project.write(".mcp.json", "{ \"mcpServers\": [1] }").write(".codex/config.toml", "[broken");
    project.trodden("init --mcp emacs").exits(2).says("claude, cursor, vscode, codex");
    project
        .trodden("init --mcp claude,codex,cursor")
        .exits(2)
        .says(".mcp.json is left as it is")
        .says("config.toml is left");
    assert_eq!(
        (project.read(".mcp.json").as_str(), project.has(".cursor/mcp.json")),
        ("{ \"mcpServers\": [1] }", true)
    );
}
