//! Pages that tempt a runner into a wrong pass, or into input on the wrong element.

use crate::support::{Case, Project, Server, check};

/// Reports each change of a field as "ID=VALUE".
const WATCH: &str = "<script>addEventListener('input', (e) => report(`${e.target.id}=${e.target.value}`))</script>";

fn watched(page: &str, steps: &[&str]) -> Case {
    Case::new(&format!("{WATCH}{page}"), steps)
}

#[test]
fn text_never_goes_to_another_field() {
    let trap = "<input id=name aria-label=Name><div role=dialog><button autofocus>Close</button><input id=news aria-label=News></div>
        <script>addEventListener('focusin', (e) => e.target.id == 'name' && $('#news').focus())</script>";
    let thief = "<input id=name aria-label=Name value=Ann><input id=chat aria-label=Chat value=Hi>
        <script>$('#name').addEventListener('focus', () => queueMicrotask(() => $('#chat').select()), { once: true })</script>";
    let held = r#"field "Name" does not take the focus, which is on textbox "News""#;
    check([
        watched(trap, &["fill: { label: Name, value: Ann }"]).fails(held),
        watched(trap, &["type: { label: Name, value: A }"]).fails(held),
        watched(trap, &["press: { label: Name, key: A }"]).fails(held),
        watched(thief, &["fill: { label: Name, value: Bo }"]).reports(&["name=Bo"]),
        watched(thief, &["fill: { label: Name, value: '' }"]).reports(&["name="]),
        watched(thief, &["type: { label: Name, value: B }"]).reports(&["name=BAnn"]),
        watched(
            "<input id=a aria-label=Search><p>Notes</p>",
            &["focus: { label: Search }", "type: { text: Notes, value: x }"],
        )
        .fails(r#"text "Notes" does not take the focus, which is on textbox "Search""#),
        watched("<input id=a aria-label=Code readonly>", &["type: { label: Code, value: x }"])
            .fails(r#"field "Code" is read-only"#),
        watched("<input id=a aria-label=Code onfocus='this.readOnly = true'>", &["fill: { label: Code, value: x }"])
            .fails(r#"field "Code" is read-only"#),
    ]);
}

#[test]
fn a_field_may_hand_its_focus_to_one_that_it_opens() {
    let search =
        "<input aria-label=Search onfocus=\"$('#panel').hidden = false; $('#panel').focus()\"><input id=panel hidden>";
    let redrawn = "<p><input aria-label=Name onfocus=\"const p = this.parentNode;
        p.innerHTML = '<input id=fresh aria-label=Name>'; p.firstChild.focus()\"></p>";
    let wrapper = "<div tabindex=0 onfocus='this.firstChild.focus()'><input id=inner></div>";
    check([
        watched(search, &["fill: { label: Search, value: mug }"]).reports(&["panel=mug"]),
        watched(search, &["fill: { label: Search, value: a }", "fill: { label: Search, value: b }"])
            .reports(&["panel=a", "panel=b"]),
        watched(search, &["type: { label: Search, value: m }"]).reports(&["panel=m"]),
        watched(redrawn, &["fill: { label: Name, value: Ann }"]).reports(&["fresh=Ann"]),
        watched(wrapper, &["type: { css: div, value: a }"]).reports(&["inner=a"]),
        watched("<input id=a autofocus>", &["focus: { css: input }", "press: { css: body, key: a }"]).reports(&["a=a"]),
    ]);
}

#[test]
fn nothing_behind_a_modal_dialog_or_in_an_inert_part_is_changed() {
    let fields = "<select id=size aria-label=Size><option>S<option>L</select><input id=day type=date aria-label=Day>";
    let modal = format!("{fields}<dialog>Wait</dialog><script>$('dialog').showModal()</script>");
    let inert = format!("<div inert>{fields}</div>");
    let inside = format!("<div inert><dialog>{fields}</dialog></div><script>$('dialog').showModal()</script>");
    check([
        watched(&modal, &["select: { label: Size, option: L }"]).fails(r#"field "Size" is covered by dialog "Wait""#),
        watched(&inert, &["select: { label: Size, option: L }"]).fails(r#"field "Size" is disabled"#),
        watched(&inert, &["fill: { label: Day, value: 2030-01-02 }"]).fails(r#"field "Day" is disabled"#),
        watched(&inside, &["select: { label: Size, option: L }"]).reports(&["size=L"]),
    ]);
}

#[test]
fn a_click_reaches_its_element_or_nothing() {
    let go = "<button onclick='report(`go`)'>Go</button>";
    let clicks = |page: &str| Case::new(page, &["click: { role: button, name: Go }"]).reports(&["go"]);
    check([
        clicks(&format!("<div style='zoom: 1.7; margin: 90px'>{go}</div>")),
        clicks(&format!("<div style='rotate: 40deg; margin: 200px; width: 90px'>{go}</div>")),
        clicks(&format!("<style>html {{ scroll-behavior: smooth }}</style><div style='margin: 3000px'>{go}</div>")),
        clicks(&format!("<div style='height: 3000px'></div><div style='content-visibility: auto'>{go}</div>")),
        clicks(&format!(
            "<div dir=rtl style='overflow: auto'><div style='width: 4000px; text-align: left'>{go}</div></div>"
        )),
        clicks(
            "<div style='height: 60px; overflow: auto'><button style='height: 600px' onclick='report(`go`)'>Go</button></div>",
        ),
        clicks("<svg><g role=button aria-label=Go onclick='report(`go`)'><circle cx=50 cy=50 r=20 /></g></svg>"),
        clicks(&format!(
            "<style>@keyframes pulse {{ to {{ scale: 1.2 }} }} button {{ animation: pulse 1s linear infinite }}</style>{go}"
        )),
        // The pointer's arrival puts another button where this one was.
        clicks(&format!(
            "<div onmouseover='this.firstChild.hidden = false'><button hidden onclick='report(`delete`)'>Delete it</button>{go}</div>"
        )),
        Case::new(
            "<button onmouseover='this.textContent = `Delete`' onclick='report(`clicked`)'>Go</button>",
            &["click: Go"],
        )
        .fails(r#"nothing matches text "Go""#),
        Case::new("<button onmouseover='this.disabled = true' onclick='report(`clicked`)'>Go</button>", &["click: Go"])
            .fails(r#"text "Go" is disabled"#),
        Case::new(&format!("<fieldset disabled>{go}</fieldset>"), &["click: Go"]).fails(r#"text "Go" is disabled"#),
        Case::new(&format!("<details><summary>More</summary>{go}</details>"), &["click: Go"])
            .fails(r#"text "Go" is hidden"#),
    ]);
}

#[test]
fn a_styled_checkbox_is_clicked_beside_the_link_in_its_label() {
    let page = "<label><input id=terms type=checkbox hidden>I accept
        <a href='#terms' onclick='report(`link`)'>the terms and conditions of sale</a></label>";
    let with_a_box = format!("<style>label {{ display: inline-block }}</style>{page}");
    check([page, &with_a_box].map(|page| watched(page, &["check: { label: I accept }"]).reports(&["terms=on"])));
}

#[test]
fn frames_of_every_kind_are_entered() {
    let buttons = "<body style='margin: 0'><button onclick='report(`go`)'>Go</button><button onclick='report(`stop`)'>Stop</button>";
    let go = "click: { text: Go, frame: { css: iframe } }";
    let framed = |page: &str| Case::new(page, &[go]).beside("inner", buttons).reports(&["go"]);
    let hidden = r#"text "Go" in frame `iframe` is hidden"#;
    let scriptless = "<iframe sandbox src=inner></iframe>";
    let mail = "<p>Welcome</p><input aria-label=Code><a href='done?_report=confirmed'>Confirm</a>";
    check([
        framed("<iframe src=inner style='scale: 0.5; border: 20px solid; padding: 30px'></iframe>"),
        framed("<iframe src=inner style='zoom: 2; border: 20px solid; margin: 40px'></iframe>"),
        framed("<iframe src=inner loading=lazy style='margin-top: 9000px'></iframe>"),
        framed("<iframe src=inner></iframe><script>frames[0].touched = true</script>"),
        framed(
            "<iframe></iframe><script>$('iframe').src = otherSite + location.pathname + 'inner?_delay=300'</script>",
        ),
        Case::new(
            scriptless,
            &[
                "fill: { label: Code, value: x, frame: { css: iframe } }",
                "click: { text: Confirm, frame: { css: iframe } }",
            ],
        )
        .beside("inner", mail)
        .reports(&["confirmed"]),
        Case::new(scriptless, &["expect: { text: Goodbye, frame: { css: iframe } }"])
            .beside("inner", mail)
            .fails(r#"nothing matches text "Goodbye" in frame `iframe`"#),
        Case::new(
            "<iframe srcdoc='<body contenteditable>Old</body>'></iframe>",
            &[
                "fill: { css: body, value: New, frame: { css: iframe } }",
                "expect: { css: body, equals: New, frame: { css: iframe } }",
            ],
        ),
        Case::new("<iframe src=inner hidden></iframe>", &["expect: { text: Go, frame: { css: iframe } }"])
            .beside("inner", buttons)
            .fails(hidden),
        Case::new(
            "<iframe src=inner style='visibility: hidden'></iframe>",
            &["expect: { text: Go, frame: { css: iframe } }"],
        )
        .beside("inner", buttons)
        .fails(hidden),
        Case::new(
            "<iframe src=inner style='visibility: hidden'></iframe>",
            &["expect: { text: Go, visible: false, frame: { css: iframe } }"],
        )
        .beside("inner", buttons),
    ]);
}

#[test]
fn fields_named_like_properties_of_their_form_do_no_harm() {
    let case = |name: &str| {
        let page = format!(
            "<form aria-label=Booking onsubmit='report(`booked`); return false'><label>Guests <input name={name}></label><button>Book</button></form>"
        );
        let fill = "fill: { label: Guests, value: 2, in: { role: form } }";
        Case::new(&page, &[fill, "click: { text: Book }", "expect: { css: form, visible: false }"])
            .reports(&["booked"])
            .fails(r#"form "Booking" is visible"#)
    };
    check(["children", "id", "name", "title", "role", "labels", "style", "hidden", "attributes"].map(case));
    check(["matches", "closest", "getAttribute", "parentNode", "tagName", "childNodes", "shadowRoot"].map(case));
}

#[test]
fn an_absence_is_judged_after_the_servers_answer() {
    let page = "<button onclick=\"fetch('/_delay?ms=400').then(() => $('div').innerHTML = '<p role=alert>Declined</p>')\">Pay</button><div></div>";
    let after_paying = |step| Case::new(page, &["click: Pay", step]);
    check([
        after_paying("expect: { role: alert, visible: false }").fails(r#"alert "Declined" is visible"#),
        after_paying("expect: { role: alert, count: 0 }").fails("there is 1"),
        after_paying("expect: { css: div, contains: Declined, not: true }").fails(r#"its text is "Declined""#),
    ]);
}

#[test]
fn an_upper_bound_or_any_negation_is_judged_after_the_servers_answer() {
    let page = "<button onclick=\"fetch('/_delay?ms=400').then(() => {
        $('div').innerHTML = '<p role=alert>Declined</p>'; $('div').className = document.title = 'error' })\">Pay</button><div></div>";
    let after_paying = |step| Case::new(page, &["click: Pay", step]);
    check([
        after_paying("expect: { role: alert, count: { max: 0 } }").fails("there is 1"),
        after_paying("expect: { css: div, class: error, not: true }").fails(r#"its classes are "error""#),
        after_paying("expect: { title: error, not: true }").fails(r#"its title is "error""#),
    ]);
}

#[test]
fn input_waits_for_a_page_that_is_not_ready_for_it() {
    let cover = "<div id=sheet style='position: fixed; inset: 0' onmouseup='report(`sheet`)' ondragover='return false' ondrop='report(`sheet`)'></div>";
    let board = "<p draggable=true>Card</p><p style='position: relative' ondragover='return false' ondrop='report(`done`)'>Done";
    let busy = "<b style='position: absolute; inset: 0' ondrop='event.stopPropagation(); report(`sheet`)'></b>";
    check([
        Case::new(&format!("{board}</p>{cover}"), &["drag: { text: Card, to: { text: Done } }"])
            .fails(r#"text "Card" is covered by <div id="sheet">"#),
        Case::new(
            &format!("{board}</p><div style='position: absolute; top: 45px; left: 0; right: 0; height: 60px' ondragover='return false'>{busy}</div>"),
            &["drag: { text: Card, to: { text: Done } }"],
        )
        .fails(r#"text "Done" is covered by <b>"#),
        Case::new(
            &format!("<body ondragstart='$(`b`).hidden = false'>{board}</p><b hidden style='position: fixed; inset: 45px 0 0'
                ondragover='return false' ondrop='report(`dropped`)'>Let go</b>"),
            &["drag: { text: Card, to: { text: Done } }"],
        )
        .reports(&["dropped"]),
        watched(
            "<select id=city aria-label=City><option>Loading</select>
            <script>setTimeout(() => $('select').innerHTML = '<option>Bern<option>Oslo', 300)</script>",
            &["select: { label: City, option: Oslo }"],
        )
        .reports(&["city=Oslo"]),
        watched(
            "<input id=name aria-label=Name><dialog>Saving</dialog><script>$('dialog').showModal(); setTimeout(() => $('dialog').close(), 300)</script>",
            &["fill: { label: Name, value: Ann }"],
        )
        .reports(&["name=Ann"]),
        Case::new("<div style='height: 0; overflow: clip'><button onclick='report(`go`)'>Go</button></div>", &["click: Go"])
            .fails(r#"text "Go" is covered by document"#),
        Case::new("<button>Go</button><script>setTimeout(() => { document.open(); document.write('<a onclick=report(`new`)>Next</a>'); document.close() }, 100)</script>", &["click: Next"])
            .reports(&["new"]),
    ]);
}

/// A person loses this click too, so clicking again would hide a fault of the app.
#[test]
fn a_click_that_the_page_breaks_in_two_is_not_repeated() {
    let shifting = "<input aria-label=Name onblur='$(`p`).hidden = false'><p hidden style='height: 90px'>Too short</p>
        <div><button onclick='report(`saved`)'>Save</button></div>";
    let redrawn = "<input aria-label=Name onblur='$(`div`).innerHTML += ``'><div><button onclick='report(`saved`)'>Save</button></div>";
    let steps = ["fill: { label: Name, value: A }", "click: Save"];
    check([shifting, redrawn].map(|page| Case::new(page, &steps).reports(&[])));
}

#[test]
fn editors_and_custom_elements_take_their_input() {
    let field = "<x-field></x-field><script>customElements.define('x-field', class extends HTMLElement { constructor() { super();
        this.attachShadow({ mode: 'open', delegatesFocus: true }).innerHTML = '<input aria-label=Name>';
        this.shadowRoot.firstChild.oninput = (event) => report(event.target.value) } })</script>";
    let editor = "<input autofocus oninput='report(`outer`)'><iframe srcdoc='<body contenteditable oninput=parent.report(this.innerText)></body>'></iframe>";
    check([
        Case::new(field, &["type: { css: x-field, value: a }", "fill: { label: Name, value: b }"]).reports(&["a", "b"]),
        Case::new(editor, &["focus: { css: input }", "type: { css: body, value: a, frame: { css: iframe } }"])
            .reports(&["a"]),
        Case::new(
            "<div contenteditable oninput='report(this.innerText)'><p>Old</p></div>",
            &["fill: { css: p, value: New }"],
        )
        .reports(&["New"]),
        Case::new("<button onkeydown='report(event.key)'>Menu</button>", &["press: { text: Menu, key: ArrowDown }"])
            .reports(&["ArrowDown"]),
        Case::new(
            "<input><button onclick='report(`go`)'><b>Go</b></button>",
            &["focus: { css: input }", "press: { text: Go, key: Enter }"],
        )
        .reports(&["go"]),
    ]);
}

/// A secret takes one more round trip, which is time enough for the next page to arrive before the input is confirmed.
#[test]
fn input_is_not_repeated_on_the_page_that_it_led_to() {
    let page = "<input oninput=\"report(location.pathname); location = '/next'\">";
    let server = Server::pages(&[("/", page), ("/next", page)]);
    let project = Project::of(&server);
    project.flow("a", &["fill: { css: input, value: '{{CODE}}' }", "expect: { url: /next }"]);
    project.command("run").env("CODE", "493817").run().exits(0);
    assert_eq!([server.ledger(""), server.ledger("next")].concat(), ["/"]);
}

#[test]
fn input_may_lead_to_another_site_while_its_page_is_still_busy() {
    let leave = "<script>function leave() { report('acted'); location = otherSite + location.pathname + 'next';
        const wait = new XMLHttpRequest(); wait.open('GET', '/_delay?ms=1000', false); wait.send() }</script>";
    let case = |page: &str, step| {
        Case::new(&format!("{leave}{page}"), &[step, "expect: { text: Done }"])
            .beside("next", "Done")
            .reports(&["acted"])
    };
    check([
        case("<button onclick='leave()'>Delete</button>", "click: Delete"),
        case("<input oninput='leave()'>", "fill: { css: input, value: x }"),
    ]);
}
