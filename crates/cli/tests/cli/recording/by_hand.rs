use super::hand::{GRID, Hand, row};
use super::{FLOW, steps};
use crate::support::{Project, Server, wait_until};

fn app(body: &str) -> (Server, Project) {
    let server = Server::pages(&[("/", &format!("{GRID}{body}"))]);
    let project = Project::of(&server);
    (server, project)
}

#[test]
fn the_toolbar_works_and_is_never_recorded_or_felt_by_the_page() {
    let (server, project) = app("<label class=at style=--row:0>Name <input></label>
        <label class=at style=--row:1><input type=checkbox> Gift wrap</label>
        <button class=at style=--row:2 onclick='$(`p`).textContent = `Saved`'>Save</button>
        <p class=at style=--row:3 role=status></p><button class=at style=--row:4>Oops</button>
        <script>onclick = (e) => report(e.target.localName)</script>");
    let mut hand = Hand::record(&project, &server, "");
    hand.click((30, 110)).write("Anx").key("BackSpace").write("n").click(row(1)).click(row(2)).sees("click");
    hand.click(row(4))
        .sees("click: { role: button, name: Oops }")
        .key("alt+shift+u")
        .sees("click: { role: button, name: Save }");
    hand.key("alt+shift+p").click(row(4)).key("alt+shift+p");
    let felt = server.ledger("");
    hand.key("alt+shift+e")
        .click(row(3))
        .sees("expect")
        .key("alt+shift+s")
        .write("done")
        .key("Return")
        .sees("screenshot");
    // Which button lies here depends on the fonts.
    hand.click((600, 24)).key("Escape");
    assert_eq!(server.ledger(""), felt);
    hand.key("alt+shift+q").outcome().exits(0).says("approved");
    assert_eq!(
        steps(&project)[..6],
        [
            "goto: /",
            "fill: { role: textbox, name: Name, value: Ann }",
            "check: { role: checkbox, name: Gift wrap }",
            "click: { role: button, name: Save }",
            "expect: { role: status, contains: Saved }",
            "screenshot: done",
        ]
    );
}

#[test]
fn pick_prints_the_target_of_what_is_clicked_and_the_page_feels_no_click() {
    let (server, project) = app("<button class=at style=--row:0 onclick='report(`felt`)'><b>Save</b></button>");
    project.trodden("pick").exits(2).says("picking needs a window");
    let outcome = Hand::at(&project, &server, "pick /").click(row(0)).reads("Save").interrupt().outcome().exits(0);
    assert_eq!((&*outcome.stdout, server.ledger("").len()), ("{ role: button, name: Save }\n", 0));
}

#[test]
fn only_the_hovers_and_scrolls_that_a_step_needs_are_recorded() {
    let (server, project) = app("<div class=at style=--row:0 onmouseenter='setTimeout(() => $(`#menu`).hidden = false, 150)'>Account</div>
        <button id=menu class=at style=--row:0;left:220px hidden onclick='report(`profile`)'>Profile</button>
        <style>#tip:not(:hover) i { display: none }</style><div id=tip class=at style=--row:1>Help <i>Ask us</i></div>
        <div class=at style='--row:2; overflow: auto' role=list aria-label=Short><div style=height:300px></div>
          <button style='width: 100%; height: 40px; display: block' onclick='report(`end`)'>End</button></div>
        <div id=list class=at style='--row:3; overflow: auto' role=listbox aria-label=Parcels><div style=height:800px></div>
          <div role=option style='position: sticky; bottom: 0; height: 40px' onclick='report(this.textContent)'>Top</div></div>
        <script>list.onscroll = () => $('[role=option]').textContent = list.scrollTop > 700 ? 'Bottom' : 'Top'</script>");
    let mut hand = Hand::record(&project, &server, "--no-verify");
    hand.go(row(1)).go(row(0)).click((320, 120)).sees("click");
    for list in [2, 3] {
        hand.go(row(list)).xdotool(&["click", "--repeat", "12", "--delay", "40", "5"]);
        hand.click(row(list));
    }
    hand.sees("click: { role: option").kill_browser().outcome().exits(0).says("Saved 6 steps");
    assert_eq!(
        steps(&project)[1..],
        [
            "hover: Account",
            "click: { role: button, name: Profile }",
            "click: { role: button, name: End }",
            "scroll: { role: listbox, name: Parcels, to: { x: 0, y: 800 } }",
            "click: { role: option, name: Bottom }",
        ]
    );
    project.trodden(&format!("run {FLOW}")).exits(0);
    assert_eq!(server.ledger(""), ["profile", "end", "Bottom"].repeat(2));
}

#[test]
fn a_hover_is_recorded_on_a_page_that_never_stops_changing() {
    let (server, project) = app("<style>#menu:not(:hover) button { display: none }</style>
        <div id=menu class=at style=--row:0><span>Account</span>
          <button style='position: absolute; left: 100%; top: 0; width: 200px; height: 100%'>Profile</button></div>
        <p id=clock class=at style=--row:3></p><script>setInterval(() => clock.textContent = Date.now(), 1)</script>");
    let mut hand = Hand::record(&project, &server, "--no-verify");
    hand.go(row(0)).click((320, 120)).sees("click").kill_browser().outcome().exits(0);
    assert_eq!(steps(&project)[1..], ["hover: Account", "click: { role: button, name: Profile }"]);
}

#[test]
fn drags_are_recorded_and_selecting_text_is_not() {
    let (server, project) = app("<p class=at style=--row:0>Some words to select by dragging</p>
        <div class=at style=--row:1 draggable=true>Card</div>
        <div class=at style=--row:3 data-testid=done ondragover='event.preventDefault()' ondrop='report(`dropped`)'></div>
        <canvas class=at style=--row:4 onpointerup='report(event.offsetX)'></canvas>");
    let mut hand = Hand::record(&project, &server, "--no-verify");
    hand.drag((25, 110), (200, 110)).drag(row(1), row(3)).sees("drag").drag((40, 360), (140, 360)).sees("drag: { css");
    hand.interrupt().outcome().exits(0);
    assert_eq!(
        steps(&project)[1..],
        [
            "drag: { text: Card, to: { test_id: done } }",
            "drag: { css: canvas, position: { x: 20, y: 20 }, by: { x: 100, y: 0 } }"
        ]
    );
    project.trodden(&format!("run {FLOW}")).exits(0);
    assert_eq!(server.ledger(""), ["dropped", "120"].repeat(2));
}

#[test]
fn several_people_are_recorded_each_in_their_own_context() {
    let (server, project) = app(
        "<input class=at style=--row:0 aria-label=Note><input class=at style=--row:1 type=password aria-label=Password>
        <button class=at style=--row:2 onclick='report(document.cookie)'>Post</button>",
    );
    server.set_page("/login", "<input aria-label=User onchange='document.cookie = `user=` + this.value'>");
    let people = "people:\n  buyer: { username: ann, email: ann@example.test, sign_in: in.flow.yaml }\n  \
                  seller: { username: bob, sign_in: in.flow.yaml, start: /?desk }";
    project
        .write("trodden.yaml", format!("url: {}\n{people}", server.url()))
        .write(".env", "BUYER_PASSWORD=ann-secret");
    project.write(
        "in.flow.yaml",
        "name: In\nsteps:\n  - goto: /login\n  - fill: { label: User, value: '{{username}}' }\n  - press: Tab",
    );
    let mut hand = Hand::record(&project, &server, "--as buyer");
    hand.click(row(0)).write("ann@example.test").click(row(1)).write("ann-secret").click(row(2)).sees("click");
    hand.key("alt+shift+2").sees("goto").find_page();
    hand.click(row(2)).sees("click").interrupt().outcome().exits(0).says("approved").never_says("ann-secret");
    assert!(project.read(FLOW).contains("\nas: buyer\n"));
    assert_eq!(
        steps(&project),
        [
            "goto: /",
            r#"fill: { role: textbox, name: Note, value: "{{email}}" }"#,
            r#"fill: { role: textbox, name: Password, value: "{{password}}" }"#,
            "click: { role: button, name: Post }",
            "as: seller",
            "goto: /?desk",
            "click: { role: button, name: Post }",
        ]
    );
    assert_eq!(server.ledger(""), ["user=ann", "user=bob"].repeat(3));
}

#[test]
fn playwrights_own_recorder_can_be_used() {
    let (server, project) = app("<input class=at style=--row:0 type=password aria-label=Password>
        <button class=at style=--row:1 onclick='report($(`input`).value)'>Send</button>");
    project.write(".env", "TEST_PASSWORD=that-of-another-account\n");
    let mut hand = Hand::record(&project, &server, "--engine playwright");
    hand.click(row(0)).rest();
    hand.write("s3cret").click(row(1));
    wait_until("the click arrives", || !server.ledger("").is_empty());
    hand.rest();
    hand.interrupt().outcome().exits(0).says("approved").never_says("s3cret");
    let recorded = steps(&project);
    assert_eq!(recorded[0], "goto: /");
    assert_eq!(
        recorded[recorded.len() - 2..],
        [
            r#"fill: { role: textbox, name: Password, value: "{{TEST_PASSWORD_2}}" }"#,
            "click: { role: button, name: Send }"
        ]
    );
    assert_eq!(server.ledger(""), ["s3cret"; 3]);
}
