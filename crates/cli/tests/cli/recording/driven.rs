use std::cell::RefCell;
use std::path::Path;

use rustix::process::Signal;
use serde_json::json;

use super::driver::Driver;
use super::{FLOW, steps};
use crate::gauntlet::{self, CASES};
use crate::support::{Keyboard, Outcome, Project, Server, wait_until};

thread_local! {
    /// One for all of a test's recordings, since Playwright takes longer to load than most of them do.
    static DRIVER: RefCell<Driver> = RefCell::new(Driver::start());
}

/// Records while Playwright does what `spec` says, and then interrupts.
fn record(project: &Project, url: &str, spec: &Path, flags: &str) -> Outcome {
    record_at(None, project, url, spec, flags)
}

fn record_at(keyboard: Option<&Keyboard>, project: &Project, url: &str, spec: &Path, flags: &str) -> Outcome {
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let command = project.command(&format!("record {url} --out {FLOW} --headless --cdp-port {port} {flags}"));
    let mut recorder = match keyboard {
        Some(keyboard) => command.at(keyboard).spawn(),
        None => command.spawn(),
    };
    wait_until("the first step is saved", || project.has(FLOW));
    DRIVER.with_borrow_mut(|driver| driver.drive(port, spec));
    recorder.signal(Signal::INT);
    recorder.wait()
}

fn record_script(server: &Server, settings: &str, script: &str, flags: &str) -> (Project, Outcome) {
    let project = Project::empty();
    project.write("trodden.yaml", settings).write("script.js", format!("page.goto('/')\n{script}\n}});"));
    let outcome = record(&project, server.url(), &project.path("script.js"), flags);
    (project, outcome)
}

fn replay_gauntlet(half: usize) {
    let (names, server) = gauntlet::serve();
    let is_recordable =
        |name: &&String| gauntlet::case(name)["record"] == true && gauntlet::case(name)["playwright"] != "fails";
    for name in names.iter().filter(is_recordable).filter(|name| name.len() % 2 == half) {
        let project = Project::of(&server);
        let spec = Path::new(CASES).join(name).join("test.spec.ts");
        record(&project, &format!("{}/{name}/", server.url()), &spec, "--no-verify").exits(0);
        let recorded = server.ledger(name).len();
        project.trodden(&format!("run {FLOW}")).exits(0);
        assert_eq!(json!(server.ledger(name)[recorded..]), gauntlet::case(name)["ledger"], "{}", project.read(FLOW));
    }
}

#[test]
fn one_half_of_the_gauntlet_replays_to_its_ledger() {
    replay_gauntlet(0);
}

#[test]
fn the_other_half_of_the_gauntlet_replays_to_its_ledger() {
    replay_gauntlet(1);
}

#[test]
fn a_password_is_verified_from_memory_and_reaches_no_file() {
    let page = "<form action=/home><input type=password name=p aria-label='New password'>
        <button type=button onclick='$(`input`).type = `text`'>Show</button></form>";
    let server = Server::pages(&[
        ("/", page),
        (
            "/home",
            "<button></button><script>
        $('button').textContent = 'Keep ' + new URLSearchParams(location.search).get('p')</script>",
        ),
    ]);
    let script = "await page.getByLabel('New password').fill('s3cr');
        await page.getByText('Show').click();
        await page.getByLabel('New password').fill('s3cret &pass');
        await page.keyboard.press('Enter');
        await page.getByText('Keep').click();";
    let (project, outcome) = record_script(&server, "", script, "");
    outcome.exits(0).says("trodden vault set TEST_NEW_PASSWORD_2").says("approved").never_says("s3cr");
    assert_eq!(steps(&project)[5], r#"click: { role: button, name: "Keep {{TEST_NEW_PASSWORD_2}}" }"#);
    for file in project.all_files().into_iter().filter(|file| !file.ends_with("script.js")) {
        assert!(!String::from_utf8_lossy(&std::fs::read(&file).unwrap()).contains("s3cr"), "{}", file.display());
    }
}

#[test]
fn a_sign_in_becomes_a_persons_unless_the_app_has_refused_it() {
    let page = "<form onsubmit='return $(`#word`).value == `otter-lamp`' action=/home>
        <input aria-label=Name><input id=word type=password aria-label=Password><button>Go</button></form>";
    let server = Server::pages(&[("/", page), ("/home", "<h1>Home</h1>")]);
    let record = |settings: &str, password: &str| {
        let script = format!(
            "await page.getByLabel('Name').fill('sam');
            await page.getByLabel('Password').fill('{password}');
            await page.getByText('Go').click();"
        );
        record_script(&server, settings, &script, "--no-verify")
    };
    let (project, outcome) = record("", "otter-lamp");
    outcome.exits(0).says("It signs in as sam").says("trodden vault set TEST_PASSWORD");
    assert!(steps(&project)[1].contains("{{username}}") && steps(&project)[2].contains("{{password}}"));
    project.command(&format!("run {FLOW}")).env("TEST_PASSWORD", "otter-lamp").run().exits(0);

    let (project, outcome) =
        record("people: { keeper: { username: sam, sign_in: flows/old.flow.yaml } }\n", "otter-lamp");
    outcome.exits(0).says("It signs in as keeper").says("trodden vault set KEEPER_PASSWORD");
    assert!(project.read("trodden.yaml").contains("old.flow") && project.read(FLOW).contains("session: none"));

    let (project, outcome) = record("", "a-wrong-one");
    outcome.exits(0).never_says("It signs in");
    assert!(!project.read("trodden.yaml").contains("sam") && project.read(FLOW).contains("{{TEST_PASSWORD}}"));
}

#[test]
fn elements_are_named_as_a_person_would_and_never_by_what_was_generated() {
    let page = "<table><tr><td>41<td>Order 1<td><button id=':r1:' class=css-x9k2>Open</button>
          <tr><td>42<td>Order 12<td><button>Open</button></table>
        <div><div><b>Teapot</b><p><button>Buy</button></div><div><b>Bowl</b><p><button>Buy</button></div></div>
        <div><span>Town</span><input id=f-81723></div><div><span>Street</span><input id=f-99120></div>
        <a href=#x>Inbox (3)</a> <button data-testid=send>Send {{now}}</button>
        <button onclick='navigator.clipboard.writeText(`a`)'>Copy</button>
        <a href=#y onclick='event.preventDefault(); history.back()'>Return</a>";
    let script = "await page.getByText('Open').first().click();
        await page.getByText('Buy').last().click();
        await page.locator('input').last().fill('Mill Lane');
        await page.getByText('Inbox').click();
        await page.getByTestId('send').click();
        await page.getByText('Copy').click();
        await page.getByText('Return').click();
        await expect(page).not.toHaveURL(/#x/);
        await page.reload();
        await page.goto('/other?a=1');
        await page.goBack();
        await page.goForward();";
    let server = Server::pages(&[("/", page), ("/other", "Other")]);
    let (project, outcome) = record_script(&server, "", script, "");
    outcome.exits(0).says("approved");
    assert_eq!(
        steps(&project),
        [
            "goto: /",
            "click: { role: button, name: Open, in: { role: row, has: { text: Order 1, exact: true } } }",
            "click:",
            "fill:",
            "click: { role: link, name: Inbox }",
            r#"click: { role: button, name: "Send {{{{now}}" }"#,
            "click: { role: button, name: Copy }",
            "click: { role: link, name: Return }",
            "reload",
            "goto: /other?a=1",
            "back",
            "forward",
        ]
    );
    let flow = project.read(FLOW);
    assert!(
        flow.contains("in: { text: Bowl, exact: true }") && flow.contains("in: { text: Street, exact: true }"),
        "{flow}"
    );
    assert!(flow.contains("needs: [clipboard]"), "{flow}");

    let (project, _) = record_script(
        &server,
        "recorder: { targets: [test_id] }",
        "await page.getByTestId('send').click();",
        "--no-verify",
    );
    assert_eq!(steps(&project)[1], "click: { test_id: send }");
}

#[test]
fn a_target_that_is_gone_on_replay_is_shown_with_others_and_the_draft_stays() {
    let page = "<button data-testid=go></button><script>$('button').textContent = 'Go ' + Math.random()</script>";
    let server = Server::pages(&[("/", page)]);
    let (project, outcome) = record_script(&server, "timeout: 500ms", "await page.getByTestId('go').click();", "");
    outcome
        .exits(1)
        .says("failed its first run")
        .says("1  click: { test_id: go }")
        .says("timeout: 20s")
        .says("stays a draft");
    assert!(project.read(FLOW).contains("status: draft"));
}

#[test]
fn nothing_is_recorded_over_a_file_or_for_an_app_that_is_down() {
    let project = Project::empty();
    project.write(FLOW, "mine");
    project.trodden(&format!("record localhost:3000 --out {FLOW} --headless")).exits(2).says("--overwrite");
    assert_eq!(project.read(FLOW), "mine");
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    project.trodden(&format!("record {closed} --headless")).exits(3).says("CONNECTION_REFUSED");
    project.trodden("record --headless").exits(2).says("say where to begin");
}

#[test]
fn a_value_that_the_app_has_stored_is_offered_unique() {
    let app = crate::proof::notes::Notes::start();
    let script = "page.goto('/')\nawait page.getByText('New').click();
        await page.getByLabel('Title').fill('Blue mug');
        await page.getByLabel('Place').fill('Shelf');
        await page.getByText('Save').click();\n});";
    app.project.write("script.js", script);
    let keyboard = Keyboard::typing("y\nn\n");
    let recorded = record_at(Some(&keyboard), &app.project, app.server.url(), &app.project.path("script.js"), "");
    recorded.exits(0).says("The app has stored \"Blue mug\".").says("approved");
    let flow = app.project.read(FLOW);
    assert!(flow.contains("\"Blue mug {{unique}}\"") && flow.contains("value: Shelf }"), "{flow}");
    assert_eq!(app.titles(), ["Old note", "Blue mug"]);
}

#[test]
fn a_click_in_a_cookie_banner_is_optional() {
    let page = "<button>Buy</button><div style='position: fixed; bottom: 0'>Wir nutzen Cookies. <button>Ablehnen</button></div>";
    let script = "await page.getByText('Ablehnen').click(); await page.getByText('Buy').click();";
    let (project, _) = record_script(&Server::pages(&[("/", page)]), "", script, "--no-verify");
    let flow = project.read(FLOW);
    assert!(flow.contains("Ablehnen }\n    optional: true") && flow.matches("optional").count() == 1, "{flow}");
}

#[test]
fn a_dropped_file_is_kept_and_dropped_again() {
    let page = "<div style='height: 99px'>Drop here</div><script>ondragover = (it) => it.preventDefault();
        ondrop = (it) => { it.preventDefault(); report(it.dataTransfer.files[0].name) }</script>";
    let script = "const devtools = await page.context().newCDPSession(page);
        await page.getByText('Drop here').waitFor();
        const data = { items: [], files: [FILE], dragOperationsMask: 1 };
        for (const type of ['dragEnter', 'dragOver', 'drop']) await devtools.send('Input.dispatchDragEvent', { type, x: 30, y: 30, data });
        await page.waitForTimeout(300);";
    let (server, project) = (Server::pages(&[("/", page)]), Project::empty());
    let script = script.replace("FILE", &format!("{:?}", project.write("note.txt", "Hello").path("note.txt")));
    project.write("script.js", format!("page.goto('/')\n{script}\n}});"));
    record(&project, server.url(), &project.path("script.js"), "--no-verify").exits(0);
    assert!(steps(&project)[1].starts_with("drop: { text: Drop here, files:"), "{}", project.read(FLOW));
    project.trodden(&format!("run {FLOW} --url {}", server.url())).exits(0);
    assert_eq!(server.ledger(""), ["note.txt", "note.txt"]);
}
