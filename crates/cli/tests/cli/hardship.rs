//! Kills at any moment, a full disk, and two Troddens in one project. `HARDSHIP_ROUNDS` makes it longer.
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
        assert_whole(&project);
    }
}

/// The project is copied to a small disk that only this script and its children see, and back.
const ON_A_FULL_DISK: &str = r#"set -e
free=$1; shift
disk=$(mktemp -d); home=$PWD
mount -t tmpfs -o size=4m tmpfs "$disk"
cp -a . "$disk"; cd "$disk"
cat /dev/zero >filling 2>/dev/null || truncate -s "-$free" filling
"$@" && code=0 || code=$?
rm filling; cp -a . "$home"; exit "$code""#;

#[test]
fn a_full_disk_is_named_and_approves_no_flow_by_half() {
    let server = Server::pages(&[("/", "<h1>Shop</h1><button>Buy</button>")]);
    let verify = format!("verify --no-proof --url {}", server.url());
    let verify_with = |kilobytes: u32| {
        let project = Project::empty();
        project.flow_with("a", "status: draft", &["goto: /", "click: Buy", "expect: Shop", "screenshot: s"]);
        let wrapper = ["unshare", "-rm", "sh", "-c", ON_A_FULL_DISK, "sh", &format!("{kilobytes}K")];
        let outcome = project.command(&verify).through(&wrapper).run();
        let (has_fitted, said) = (outcome.code == Some(0), outcome.output());
        let is_named = ["No space left", "disk is full", "disk I/O error"].iter().any(|it| said.contains(it));
        assert!(has_fitted || (outcome.code == Some(3) && is_named), "{kilobytes} kB: {said}");
        assert_whole(&project);
        let has_baseline = project.path("flows/a.shots/s.desktop.linux.png").exists();
        assert!(has_baseline || project.read("flows/a.flow.yaml").contains("draft"), "{kilobytes} kB");
        (project, has_fitted)
    };
    // Halving closes in on the last writes.
    let (mut too_little, mut enough) = (0, 512);
    while enough - too_little > 8 {
        let middle = (too_little + enough) / 2;
        *(if verify_with(middle).1 { &mut enough } else { &mut too_little }) = middle;
    }
    assert!(too_little > 0 && enough < 512);
    for kilobytes in [0, 64] {
        verify_with(kilobytes).0.trodden(&verify).exits(0);
    }
}

fn assert_whole(project: &Project) {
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
