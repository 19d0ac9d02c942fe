//! Kills at any moment, and two Troddens in one project. `HARDSHIP_ROUNDS` makes it longer.
#![cfg(target_os = "linux")]

use std::time::Duration;

use rustix::process::{Signal, kill_process};

use crate::support::{Project, Server, browsers_in, wait_until};

#[test]
fn no_file_is_half_written_and_no_browser_is_left() {
    let rounds = std::env::var("HARDSHIP_ROUNDS").map_or(6, |rounds| rounds.parse().unwrap());
    let (mut random, project) = (fastrand::Rng::with_seed(12), Project::empty());
    for round in 0..rounds {
        let mut server = Some(Server::pages(&[("/", "<h1>Shop</h1><button>Buy</button>")]));
        let url = server.as_ref().unwrap().url().to_owned();
        for name in ["a", "b"] {
            let steps = [&*format!("goto: /?{round}"), "click: Buy", "expect: Shop", &format!("screenshot: s{round}")]
                .map(str::to_owned);
            project.flow_with(name, "status: draft", &steps.each_ref().map(String::as_str));
        }
        let mut both = [(); 2].map(|()| project.command(&format!("verify --no-proof --workers 1 --url {url}")).spawn());
        std::thread::sleep(Duration::from_millis(random.u64(50..3500)));
        match round % 3 {
            0 => both[0].signal(Signal::KILL),
            1 => both[0].browsers().into_iter().for_each(|browser| _ = kill_process(browser, Signal::KILL)),
            _ => drop(server.take()),
        }
        for outcome in both.each_mut().map(|running| running.wait()) {
            assert!(matches!(outcome.code, None | Some(0 | 3)), "round {round}: {}", outcome.output());
            outcome.never_says("panicked");
        }
        wait_until("the browsers have gone", || browsers_in(project.home()).is_empty());
        for line in ["check", "list", "runs", "history flows/a.flow.yaml"] {
            project.trodden(line).exits(0);
        }
        for path in project.all_files().iter().filter(|path| path.starts_with(project.path("flows"))) {
            match path.extension().and_then(|ending| ending.to_str()) {
                Some("png") => _ = image::open(path).unwrap(),
                Some("json") => _ = serde_json::from_slice::<serde_json::Value>(&std::fs::read(path).unwrap()).unwrap(),
                _ => {}
            }
        }
    }
}
