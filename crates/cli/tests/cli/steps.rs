//! Each kind of step, where it works and where it cannot.

use crate::support::{Case, Project, Server, check};

#[test]
fn navigating() {
    let two = |steps| Case::new("<title>One</title><a href=two>Next</a>", steps).beside("two", "<title>Two</title>");
    check([
        two(&["click: Next", "back", "expect: { title: One }", "forward", "expect: { title: Two }"]),
        two(&["back"]).fails("there is no page to go back to"),
        two(&["forward"]).fails("there is no page to go forward to"),
        Case::new("<script>report('loaded')</script>", &["reload"]).reports(&["loaded", "loaded"]),
        two(&["goto: { url: /gone, status: 404 }", "goto: { url: /_status/503, status: 503 }"]),
        two(&["goto: { url: /gone, status: 200 }"]).fails("the page has status 404, not 200"),
        two(&["goto: /_status/500?body=oops"]).fails("the server answered with status 500"),
        Case::new("<body onresize='report(innerWidth + `x` + innerHeight)'>", &["resize: { width: 400, height: 800 }"])
            .reports(&["400x800"]),
    ]);
}

#[test]
fn what_the_old_page_still_does_is_not_taken_for_the_end_of_a_reload() {
    let page = "<script>report('loaded'); setInterval(() => history.replaceState(null, ''), 100)</script>Here";
    check([Case::new("<a href=slow?_delay=600>Next</a>", &["click: Next", "expect: Here", "reload"])
        .beside("slow", page)
        .reports(&["loaded", "loaded"])]);
}

#[test]
fn pointing() {
    let pad = |event: &str, step| {
        let seen = "[event.button, event.detail, event.shiftKey, event.offsetX, event.offsetY, event.isTrusted]";
        Case::new(&format!("<div style='width: 100px; height: 40px' on{event}='report({seen})'>Pad</div>"), &[step])
    };
    let covered = "<button>Pay</button><div role=dialog aria-label=Cookies style='position: fixed; inset: 0' onclick='report(`sheet`)'></div>";
    let board = "<p draggable=true ondragstart='event.dataTransfer.setData(`text`, `card`)'>Card</p>
        <p ondragover='return false' ondrop='report(event.dataTransfer.getData(`text`)); return false'>Done</p>";
    let slider =
        "<body onmousedown='from = event.x' onmouseup='report(event.x - from)' style='user-select: none'><p>Knob</p>";
    check([
        pad("click", "click: Pad").reports(&["0,1,false,50,20,true"]),
        pad("dblclick", "click: { text: Pad, clicks: 2 }").reports(&["0,2,false,50,20,true"]),
        pad("mouseup", "click: { text: Pad, button: right }").reports(&["2,1,false,50,20,true"]),
        pad("click", "click: { text: Pad, modifiers: Shift, position: { x: 3, y: 4 } }")
            .reports(&["0,1,true,3,4,true"]),
        pad("mouseenter", "hover: Pad").reports(&["0,0,false,50,20,true"]),
        pad("click", "click: Pay").fails(r#"nothing matches text "Pay""#),
        Case::new("<p>Pay</p><p>Pay</p>", &["click: Pay"]).fails(r#"2 elements match text "Pay""#),
        Case::new("<p hidden>Menu</p>", &["hover: Menu"]).fails(r#"text "Menu" is hidden"#),
        Case::new(covered, &["click: Pay"]).fails(r#"text "Pay" is covered by dialog "Cookies""#),
        Case::new(covered, &["click: { text: Pay, force: true }"]).reports(&["sheet"]),
        Case::new(board, &["drag: { text: Card, to: { text: Done } }"]).reports(&["card"]),
        Case::new(board, &["drag: { text: Card, to: { text: Bin } }"]).fails(r#"nothing matches text "Bin""#),
        Case::new(slider, &["drag: { text: Knob, by: { x: 120, y: 0 } }"]).reports(&["120"]),
    ]);
}

#[test]
fn scrolling() {
    let long = |steps| {
        Case::new(
            "<body style='margin: 0'><div style='height: 2000px'></div><div style='height: 20px'>End</div>",
            steps,
        )
    };
    check([
        long(&["scroll: { to: bottom }", "expect: { script: scrollY == 1300 }"]),
        long(&["scroll: { by: { x: 0, y: 300 } }", "expect: { script: scrollY == 300 }"]),
        long(&[
            "expect: { text: End, in_viewport: false }",
            "scroll: { text: End }",
            "expect: { text: End, in_viewport: true }",
        ]),
        long(&["scroll: { text: Start }"]).fails(r#"nothing matches text "Start""#),
    ]);
}

#[test]
fn filling_in_forms() {
    let page = "<body oninput='const it = event.target; report(it.type == `checkbox` ? it.checked : it.selectedOptions ? [...it.selectedOptions].map((o) => o.value) : it.value)'>
        <input aria-label=Code value=old><input aria-label=Age type=number><input aria-label=Day type=date>
        <input aria-label=Terms type=checkbox><input aria-label=Card type=radio checked>
        <select aria-label=Size><option value=s>Small<option value=l>Large<option disabled>Huge</select>
        <select aria-label=Extras multiple><option>a<option>b<option>c</select>";
    let form = |steps| Case::new(page, steps);
    check([
        form(&[
            "fill: { label: Code, value: 007 }",
            "fill: { label: Code, value: NO }",
            "fill: { label: Code, value: 1.10 }",
        ])
        .reports(&["007", "NO", "1.10"]),
        form(&["fill: { label: Code, value: '' }"]).reports(&[""]),
        form(&["fill: { label: Age, value: old }"]).fails("a number field cannot take this text"),
        form(&["fill: { label: Age, value: 0x10 }"]).fails("a number field cannot take this text"),
        form(&["fill: { label: Age, value: -1.5e3 }"]).reports(&["-1.5e3"]),
        form(&["fill: { label: Day, value: 2030-02-31 }"])
            .fails(r#"an input of type date does not accept "2030-02-31""#),
        form(&["fill: { label: Size, value: s }"]).fails(r#"combobox "Size" takes no text; use `select`"#),
        form(&["fill_form: { Code: A1, Size: Large, Terms: yes }"]).reports(&["A1", "l", "true"]),
        form(&["fill_form: { Terms: maybe }"])
            .fails(r#"field "Terms" is a checkbox or radio button; give it true or false"#),
        form(&["select: { label: Extras, option: [a, { index: 2 }] }"]).reports(&["a,c"]),
        form(&["select: { label: Size, option: Huge }"]).fails(r#"field "Size" offers no such option"#),
        form(&["select: { label: Size, option: [s, l] }"]).fails("this select takes only one option"),
        form(&["check: Terms", "check: Terms", "uncheck: Terms"]).reports(&["true", "false"]),
        form(&["check: Code"]).fails(r#"textbox "Code" is not a checkbox or a radio button"#),
        form(&["uncheck: Card"]).fails("a radio button cannot be unchecked; check another of its group"),
        form(&["press: { label: Code, key: Control+A }", "type: aÉ", "press: Backspace"]).reports(&["a", "aÉ", "a"]),
        Case::new(
            "<input onfocus='report(`in`)' onblur='report(`out`)'>",
            &["focus: { css: input }", "blur: { css: input }"],
        )
        .reports(&["in", "out"]),
    ]);
}

#[test]
fn files() {
    let page = "<input type=file aria-label=Notes multiple
        onchange='Promise.all([...this.files].map((file) => file.text())).then((all) => $(`p`).textContent = all)'><p></p>
        <button onclick='$(`input`).click()'>Attach</button><a href='/_download?name=totals.csv&body=1,2,3'>Export</a><b>Help</b>";
    let files = |steps| Case::new(page, steps);
    check([
        files(&["upload: { label: Notes, files: [a.txt, b.txt] }", "expect: { css: p, equals: 'first,second' }"]),
        files(&["upload: { text: Attach, files: b.txt, chooser: true }", "expect: { css: p, equals: second }"]),
        files(&[
            "upload: { label: Notes, files: a.txt, send_as: c.txt, append: ' draft' }",
            "expect: { css: p, equals: first draft }",
        ]),
        files(&["upload: { text: Attach, files: a.txt }"])
            .fails(r#"button "Attach" is not a file input; if it opens a file chooser, add `chooser: true`"#),
        files(&["upload: { text: Help, files: a.txt, chooser: true }"]).fails("no file chooser opened"),
        files(&[
            "download: Export",
            "expect: { download: { name: totals.csv, content: '1,2,3' } }",
            "expect: { download: { name: x }, not: true }",
        ]),
        files(&["download: Export", "expect: { download: { content: { contains: '4' } } }"])
            .fails(r#"the download is "totals.csv", and holds "1,2,3""#),
        files(&["download: Help"]).fails("no download began"),
    ]);
}

#[test]
fn dialogs_and_tabs() {
    let page = "<title>Main</title><button onclick='report(prompt(`Title?`))'>Rename</button><a href=two target=_blank>Open</a>";
    let app = |steps| Case::new(page, steps).beside("two", "<title>Two</title>");
    check([
        app(&["dialog: { answer: accept, value: Plan, message: Title? }", "click: Rename", "click: Rename"])
            .reports(&["Plan", "null"]),
        app(&["dialog: { answer: accept, value: A, always: true }", "click: Rename", "click: Rename"])
            .reports(&["A", "A"]),
        app(&["dialog: { answer: dismiss }", "click: Rename"]).reports(&["null"]),
        app(&["dialog: { answer: accept, message: Sure? }"]).fails("the dialog never opened"),
        app(&[
            "click: Open",
            "popup: two",
            "expect: { title: Two }",
            "close_tab",
            "tab: main",
            "expect: { title: Main }",
        ]),
        app(&["open_tab: other", "expect: { url: 'about:blank' }", "tab: main", "expect: { title: Main }"]),
        app(&["popup: two"]).fails("no tab or window opened"),
        app(&["close_tab", "expect: { text: Error, visible: false }"]).fails("the tab has been closed"),
    ]);
}

#[test]
fn a_dialog_that_says_something_else_is_dismissed_and_fails_its_step() {
    let server = Server::pages(&[("/", "<button onclick='report(confirm(`Delete all?`))'>Delete</button>")]);
    let project = Project::of(&server);
    project.flow("a", &["goto: /", "dialog: { answer: accept, message: Delete one? }", "click: Delete"]);
    project
        .trodden("run")
        .exits(1)
        .says(r#"the dialog said "Delete all?"; expected a message"#)
        .says("flows/a.flow.yaml:4:5");
    assert_eq!(server.ledger(""), ["false"]);
}

#[test]
fn waiting_scripts_and_stored_values() {
    let page = "<title>Shop</title><p data-id=x9>Order #42</p><input value=Ann><b></b>
        <script>fetch('/_delay?ms=200').then(() => $('p').after('Ready'))</script>";
    let shop = |steps| Case::new(page, steps);
    let tell = "evaluate: { script: '({ it }) => report(it)', with: { it: '{{it}}' } }";
    check([
        shop(&["wait_for: Ready", "wait_for: 10ms"]),
        shop(&["wait_for: { load: networkidle }", "evaluate: report(document.body.innerText.includes('Ready'))"])
            .reports(&["true"]),
        shop(&["wait_for: Never"]).fails(r#"nothing matches text "Never""#),
        shop(&["evaluate: throw new Error('no')"]).fails("the script threw Error: no"),
        shop(&["evaluate: { css: p, script: 'async (p) => [p.localName, 1]', as: it }", tell]).reports(&[r#"["p",1]"#]),
        shop(&[r"store: { css: p, pattern: '#(\d+)', as: it }", tell]).reports(&["42"]),
        shop(&["store: { css: p, attribute: data-id, as: it }", tell]).reports(&["x9"]),
        shop(&["store: { css: input, from: value, as: it }", tell]).reports(&["Ann"]),
        shop(&["store: { from: title, as: it }", tell]).reports(&["Shop"]),
        shop(&["store: { css: b, as: it }"]).fails("there is nothing to store: it is empty"),
        shop(&["store: { css: p, pattern: Invoice, as: it }"]).fails(r#"the pattern does not match "Order #42""#),
    ]);
}

#[test]
fn screenshots_have_the_size_and_the_masks_that_were_asked_for() {
    let page =
        "<body style='margin: 0; height: 1500px'><div style='width: 60px; height: 30px; background: #f00'></div>";
    let server = Server::pages(&[("/", page)]);
    let project = Project::of(&server);
    project.flow(
        "a",
        &[
            "goto: /",
            "screenshot: { label: masked, mask: { css: div } }",
            "screenshot: { label: whole, full_page: true }",
            "screenshot: { label: part, of: { css: div } }",
        ],
    );
    let flows = project.trodden("verify --json").exits(0).flows();
    let [masked, whole, part] =
        [1, 2, 3].map(|step| project.picture(&flows[0]["attempts"][0]["steps"][step]["screenshot"]));
    assert_eq!([masked.dimensions(), whole.dimensions(), part.dimensions()], [(1280, 720), (1280, 1500), (60, 30)]);
    let [red, green, blue] = masked[(30, 15)].0;
    assert_eq!([green, blue], [red, red]);
    assert!(part.pixels().all(|pixel| pixel.0 == [255, 0, 0]));
}
