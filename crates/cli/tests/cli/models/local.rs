//! A real Ollama with a real, tiny model. It writes no flow, and shows that the protocols are spoken right.

use std::process::{Child, Command, Stdio};

use super::{events, outcomes};
use crate::support::{Project, Server, free_port, repository, wait_for_port};

struct Ollama(Child);

impl Drop for Ollama {
    /// It ends its runners when it is asked to end.
    fn drop(&mut self) {
        _ = rustix::process::kill_process(rustix::process::Pid::from_child(&self.0), rustix::process::Signal::TERM);
        _ = self.0.wait();
    }
}

#[test]
fn a_real_model_is_heard_by_both_of_its_protocols() {
    let (project, port, tools) = (Project::empty(), free_port(), repository().join(".tools"));
    let ollama = |arguments: &[&str]| {
        let mut command =
            Command::new(Some(tools.join("ollama/bin/ollama")).filter(|path| path.exists()).unwrap_or("ollama".into()));
        command
            .args(arguments)
            .current_dir(project.path(""))
            .env("HOME", project.home())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        command.env("OLLAMA_HOST", format!("127.0.0.1:{port}")).env("OLLAMA_NO_CLOUD", "1");
        command
    };
    let _running = Ollama(ollama(&["serve"]).spawn().unwrap());
    wait_for_port(port);
    project.write("Modelfile", format!("FROM {}\n{}", tools.join("model").display(), include_str!("Modelfile")));
    assert!(ollama(&["create", "tiny"]).status().unwrap().success());

    let server = Server::pages(&[("/", "<h1>Garden</h1>")]);
    let generate = |provider: &str, name: &str, path: &str| {
        let model =
            format!("{{ provider: {provider}, name: {name}, url: 'http://127.0.0.1:{port}{path}', reply_tokens: 8 }}");
        project.write("trodden.yaml", format!("url: {}\nmodel: {model}\n", server.url()));
        project.trodden("generate garden --json")
    };
    for (provider, path) in [("ollama", ""), ("openai-compatible", "/v1")] {
        let outcome = generate(provider, "tiny", path).exits(1).says("replies of the model in a row could not be used");
        let used = Vec::from_iter(events(&outcome, "tokens").iter().map(|it| it["used"].as_u64().unwrap()));
        // An estimate, which would count the tools' schemas, is several times as much.
        assert!(outcomes(&outcome) == ["not_written"] && used.len() == 4 && (300..1000).contains(&used[0]), "{used:?}");
        generate(provider, "huge", path).exits(2).says("not found");
    }
}
