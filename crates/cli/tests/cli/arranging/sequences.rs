//! After any sequence of moves, renames and restores, the suites and all that belongs to each flow are as before.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use tokio_util::sync::CancellationToken;
use trodden_app::Frontend;
use trodden_app::arrange::{Destination, Position, relocate};
use trodden_app::review::Review;
use trodden_common::Error;
use trodden_flow::{FlowFile, digest, fs};
use trodden_project::areas::Area;
use trodden_project::{FlowStatus, SelectedFlow, Selection, suites};
use trodden_store::versions::{self, Reason, VersionState};
use trodden_store::{Store, Trends};

use crate::support::{Project, Server};

struct Nobody;

impl Frontend for Nobody {
    fn cancel(&self) -> CancellationToken {
        CancellationToken::new()
    }
}

/// Flows are told apart by their goals, which nothing here changes.
#[derive(Debug, Default, PartialEq)]
struct State {
    suites: BTreeMap<String, Vec<String>>,
    /// Its id, status, results, baselines and review items.
    flows: BTreeMap<String, String>,
}

fn goal(flow: &SelectedFlow) -> String {
    flow.flow().goal.clone().unwrap()
}

async fn state_of(project: &trodden_project::Project) -> State {
    let (mut state, mut trends) = (State::default(), Trends::default());
    for file in suites::all(project, &mut Vec::new()).unwrap() {
        let flows = file.selection().load(project).unwrap().valid().unwrap();
        let runs = flows.iter().filter(|flow| flow.status != FlowStatus::Part);
        state.suites.insert(file.suite.name.clone(), runs.map(|it| format!("{} {}", goal(it), it.status)).collect());
    }
    trends.catch_up(&Store::open(project).await.unwrap()).await.unwrap();
    let (flows, review) = (Selection::default().load(project).unwrap().valid().unwrap(), Review::open(project, None));
    let (items, pending) =
        (review.unwrap().list(&[]).unwrap().items, versions::pending(project, &flows).await.unwrap());
    for flow in &flows {
        let results = Vec::from_iter(trends.of(&flow.id).map(|it| (it.run, it.worked)));
        let baseline = |name| {
            let file = format!("{name}.desktop.{}.png", std::env::consts::OS);
            std::fs::read(fs::baselines_of(flow.plan.file.path()).join(file)).map(digest).ok()
        };
        let baselines =
            Vec::from_iter((0..flow.plan.steps.len()).filter_map(|at| flow.plan.screenshot_name(at)).map(baseline));
        let own = items.iter().filter(|it| it.item.flow == flow.path);
        let own = Vec::from_iter(own.map(|it| (&it.item.id, &it.view.title, &it.stale)));
        let (id, status, pending) = (&flow.id, flow.status, pending.get(&flow.id));
        state.flows.insert(goal(flow), format!("{id} {status} {pending:?} {results:?} {baselines:?} {own:?}"));
    }
    state
}

/// By each flow's goal. Any of them could be restored.
async fn versions_of(project: &trodden_project::Project, flows: &[PathBuf]) -> BTreeMap<String, Vec<String>> {
    let mut all = BTreeMap::new();
    for (history, path) in versions::histories(project, flows).await.unwrap().into_iter().zip(flows) {
        for version in &history.versions {
            let mistakes = trodden_app::editing::mistakes_in(project, path, &version.text).unwrap();
            assert!(mistakes.is_empty(), "{version} of {path:?}: {mistakes:?}");
        }
        let versions = history.versions.iter().map(|it| format!("{it} {:?}", it.verification));
        all.insert(FlowFile::read(path).unwrap().flow.goal.unwrap(), versions.collect());
    }
    all
}

fn areas_in(area: &Area) -> Vec<PathBuf> {
    area.areas().flat_map(areas_in).chain([area.folder.clone()]).collect()
}

/// Verified flows with parts, a sign-in, uploads, baselines, a changed screenshot, a repair and a pending version.
fn worked_on(server: &Server) -> Project {
    let project = Project::of(server).with_short_waits();
    let people = "timeout: 1s\npeople:\n  keeper: { sign_in: flows/in.flow.yaml }\n";
    project.write("trodden.yaml", project.read("trodden.yaml") + people).write("flows/shop/note.txt", "Hello");
    let flows: [(&str, &str, &[&str]); 8] = [
        ("in", "status: part", &["use: shop/open.flow.yaml"]),
        ("shop/open", "status: part", &["goto: /", "expect: Home"]),
        ("shop/look", "status: part", &["goto: /", "screenshot: home"]),
        ("shop/a", "", &["use: look.flow.yaml", "expect: Home"]),
        ("shop/b", "id: own", &["use: open.flow.yaml", "upload: { label: File, files: note.txt }", "expect: Home"]),
        ("shop/cart/c", "", &["use: ../open.flow.yaml", "click: Add note", "expect: Added"]),
        ("d", "", &["use: shop/open.flow.yaml", "expect: Home"]),
        ("admin/e", "as: keeper", &["goto: /", "expect: Home"]),
    ];
    for (name, fields, steps) in flows {
        project.flow_with(name, &format!("goal: {name}\n{fields}"), &[steps, &["reload"]].concat());
        project.trodden(&format!("history flows/{name}.flow.yaml")).exits(0);
        project.flow_with(name, &format!("goal: {name}\n{fields}"), steps);
    }
    project.write("suites/a.suite.yaml", "name: A\nflows: [flows/admin/e.flow.yaml, flows/shop]\n");
    project.write("suites/b.suite.yaml", "name: B\nas: keeper\nflows: [flows/d.flow.yaml]\n");
    project.write("suites/c.suite.yaml", "name: C\nflows: [flows/shop/cart, flows/admin, flows/shop/a.flow.yaml]\n");
    let page = |button: &str| {
        format!(
            "<h1>Home</h1><input type=file aria-label=File><button id=add name=add onclick=\"$('p').innerText = 'Added'\">{button}</button><p></p>"
        )
    };
    server.set_page("/", &page("Add note"));
    project.trodden("verify --no-proof --suite A").exits(0);
    project.trodden("verify --no-proof --suite B").exits(0);
    server.set_page("/", &page("Add a note"));
    project.trodden("run --suite C").exits(1).says("1 healed");
    project
}

#[test]
fn any_sequence_of_moves_renames_and_restores_loses_nothing() {
    let server = Server::pages(&[]);
    let folder = worked_on(&server);
    let find = || trodden_project::Project::find(&folder.path("")).unwrap();
    let tree = || Area::read(&folder.path("flows"), &mut Vec::new()).unwrap();
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let (path, text) = (folder.path("flows/shop/b.flow.yaml"), folder.read("flows/shop/b.flow.yaml"));
        versions::propose(&find(), &path, &text, text.clone() + "priority: low\n", Reason::Agent).await.unwrap();
        let (first, mut history) = (state_of(&find()).await, versions_of(&find(), &tree().flows()).await);
        assert_eq!(Review::open(&find(), None).unwrap().count(), 2);
        assert_eq!(first.suites["B"], ["d verified"]);
        let (mut random, mut moves) = (fastrand::Rng::with_seed(24), 0);
        for round in 0..40 {
            let (project, flows, areas) = (find(), tree().flows(), areas_in(&tree()));
            let things = [&flows[..], &areas[..areas.len() - 1]].concat();
            let (path, mut is_edit) = (random.choice(&things).unwrap(), false);
            let is_pending =
                |path: &Path| FlowFile::read(path).is_ok_and(|file| file.flow.id.as_deref() == Some("own"));
            let mut to = Destination::default();
            match random.u8(..8) {
                0 if path.is_file() && !is_pending(path) => {
                    let versions = versions::history(&project, path).await.unwrap().versions;
                    let current = versions.iter().find(|it| it.state == VersionState::Current).unwrap().number;
                    versions::restore(&project, path, 1).await.unwrap();
                    Selection::default().load(&project).unwrap().valid().unwrap();
                    versions::restore(&project, path, current).await.unwrap();
                    is_edit = true;
                }
                1 if !is_pending(path) => (to.title, is_edit) = (Some(format!("Title {round}")), true),
                2 | 3 => {
                    to.file_name = Some(random.choice(["a", "b", "look", "open", "shop", "zebra"]).unwrap().into())
                }
                4 => to.area = Some(random.choice(&areas).unwrap().join(random.choice(["new", "a/b"]).unwrap())),
                _ => {
                    to.area = random.choice(areas.clone());
                    to.position = Position::Before(random.choice(things.clone()).unwrap());
                }
            }
            match relocate(&project, path, &to, &Nobody).await {
                Ok(arranged) => moves += usize::from(arranged.path != *path),
                Err(Error::NeedsConsent { .. }) => {}
                Err(Error::Request(why)) if why.contains("exists already") || why.contains("into itself") => {}
                Err(error) => panic!("round {round}, {path:?}: {error}"),
            }
            assert_eq!(state_of(&find()).await, first, "round {round}, {path:?}");
            let now = versions_of(&find(), &tree().flows()).await;
            assert!(
                now == history || is_edit && now.iter().all(|(goal, it)| it.starts_with(&history[goal])),
                "round {round}"
            );
            history = now;
        }
        assert!(moves >= 15, "{moves}");
    });
    let before = super::files(&folder);
    folder.trodden("review --accept-all").exits(0);
    folder.trodden("run --suite C --no-heal").exits(0).says("1 fix");
    folder.trodden("undo").exits(0);
    folder.trodden("undo").exits(0);
    assert_eq!(super::files(&folder), before);
    folder.trodden("review --list").exits(0).says("2 to review").never_says("stale");
}
