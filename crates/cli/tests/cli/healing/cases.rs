//! A page before and after a change, and what must come of a flow that was verified on the first.

use super::{SAVE, renamed, show};
use crate::support::{Project, Server};

struct Change {
    before: String,
    after: String,
    steps: Vec<String>,
    /// What the changed page must report, if the flow is to be healed. Otherwise a part of the refusal.
    wanted: Result<Vec<&'static str>, &'static str>,
}

fn heals(before: &str, after: &str, steps: &[&str], used: &[&'static str]) -> Change {
    let steps = steps.iter().map(ToString::to_string).collect();
    Change { before: before.into(), after: after.into(), steps, wanted: Ok(used.to_vec()) }
}

fn refuses(before: &str, after: &str, steps: &[&str], why: &'static str) -> Change {
    Change { wanted: Err(why), ..heals(before, after, steps, &[]) }
}

#[track_caller]
fn check(changes: impl IntoIterator<Item = Change>) {
    let changes: Vec<_> = changes.into_iter().enumerate().map(|(at, it)| (format!("case{at:02}"), it)).collect();
    let server = Server::pages(&[]);
    let project = Project::of(&server);
    for (name, change) in &changes {
        show(&server, &format!("/{name}/"), &change.before);
        let steps = [&[format!("goto: /{name}/")], &change.steps[..], &["expect: { text: Done }".into()]].concat();
        project.flow(name, &steps.iter().map(String::as_str).collect::<Vec<_>>());
    }
    project.trodden("verify --no-proof").exits(0);
    let earlier: Vec<_> = changes.iter().map(|(name, _)| server.ledger(name).len()).collect();
    changes.iter().for_each(|(name, change)| show(&server, &format!("/{name}/"), &change.after));

    let results = project.trodden("run --json --timeout 1s --workers 3").flows();
    let mut mismatches = String::new();
    for (((name, change), result), earlier) in changes.iter().zip(&results).zip(earlier) {
        let (used, failure) = (server.ledger(name).split_off(earlier), result["attempts"][0]["failure"].to_string());
        let is_right = match &change.wanted {
            Ok(wanted) => result["verdict"] == "healed" && used == *wanted,
            Err(why) => result["verdict"] == "failed" && used.is_empty() && failure.contains(why),
        };
        if !is_right {
            mismatches +=
                &format!("{name}: wanted {:?}, used {used:?}, {} {failure}\n", change.wanted, result["verdict"]);
        }
    }
    assert!(results.len() == changes.len() && mismatches.is_empty(), "\n{mismatches}");
}

fn table(rows: &[&str], button: &str) -> String {
    let row = |name: &&str| format!("<tr><td>{name}<td>€12<td><button onclick=\"did('{name}')\">{button}</button>");
    format!("<table><tr><th>Product<th>Price<th>Actions{}</table>", rows.iter().map(row).collect::<String>())
}

#[test]
fn a_control_is_followed_through_a_redesign() {
    let icon = "<div class=bar><a href=# aria-label='Save changes' onclick=did('save')><svg width=20 height=20></svg></a></div>";
    let two = |first: &str, second: &str| {
        format!(
            "<p><label>{first} <input name=given oninput=report('given')></label><p><label>{second} <input name=family oninput=did('family')></label>"
        )
    };
    let framed =
        |body: &str| format!("<iframe title=Editor srcdoc=\"{}\"></iframe>", body.replace("did(", "parent.did("));
    let shadow = |text: &str| {
        format!(
            "<x-bar><template shadowrootmode=open><button id=go onclick=did('go')>{text}</button></template></x-bar>"
        )
    };
    let styled =
        |text: &str| format!("<label><input type=checkbox name=terms hidden onchange=did('terms')>{text}</label>");
    check([
        heals(SAVE, &renamed(), &["click: Save"], &["save"]),
        heals(SAVE, icon, &["click: { role: button, name: Save }"], &["save"]),
        heals(
            "<button class=a1 onclick=did('pay')>Pay</button>",
            "<div><button class=b2 onclick=did('pay')>Pay</button></div>",
            &["click: { css: .a1 }"],
            &["pay"],
        ),
        heals(
            "<button onclick=did('pay')>Pay</button>",
            "<button onclick=did('pay')>Place order</button>",
            &["click: Pay"],
            &["pay"],
        ),
        heals(
            "<button onclick=did('in')>Log in</button>",
            "<p><button onclick=did('up')>Sign up</button><button onclick=did('in')>Sign in</button>",
            &["click: Log in"],
            &["in"],
        ),
        heals(
            &two("First name", "Last name"),
            &two("Vorname", "Nachname"),
            &["fill_form: { First name: Ann, Last name: Lee }"],
            &["given", "family"],
        ),
        heals(&framed(SAVE), &framed(&renamed()), &["click: { text: Save, frame: { title: Editor } }"], &["save"]),
        heals(&shadow("Start"), &shadow("Begin"), &["click: Start"], &["go"]),
        heals(&styled("I agree"), &styled("Accept the terms"), &["check: { label: I agree }"], &["terms"]),
        // The target has become ambiguous.
        heals(
            SAVE,
            &format!("{SAVE}<footer><button onclick=did('search')>Save this search</button></footer>"),
            &["click: Save"],
            &["save"],
        ),
    ]);
}

#[test]
fn an_icon_is_not_named_by_a_title_that_is_never_drawn() {
    let logo = |id: &str| {
        format!(
            "<a id={id} href=#top onclick=did('home')><svg aria-hidden=true width=40 height=20><title>Start</title></svg></a>"
        )
    };
    check([heals(&logo("logo"), &logo("site-logo"), &["click: { css: '#logo' }"], &["home"])]);
}

#[test]
fn a_rows_control_stays_with_its_row() {
    let step = ["click: { role: button, name: Edit, in: { role: row, text: Mug } }"];
    let (all, by_css) = (table(&["Bowl", "Mug", "Vase"], "Edit"), ["click: { css: 'tr:nth-child(3) button:not(.x)' }"]);
    let restyled = |rows: &[&str]| table(rows, "Edit").replace("<button", "<button class=x");
    let links = |names: &[&str]| {
        names.iter().map(|name| format!("<li><a href=#1 onclick=did('link')>{name}</a>")).collect::<String>()
    };
    let typed = |shown: &str| format!("<input aria-label=Name><ul>{}</ul>", links(&["Bowl", shown]));
    check([
        heals(&all, &table(&["Mug", "Vase", "Bowl"], "Change"), &step, &["Mug"]),
        heals(&all, &restyled(&["Vase", "Bowl", "Mug"]), &by_css, &["Mug"]),
        refuses(&all, &table(&["Bowl", "Jug", "Vase"], "Edit"), &step, "it lacks the value that the step names"),
        refuses(&all, &restyled(&["Bowl", "Mug, large", "Vase"]), &by_css, "it is in another row"),
        refuses(&table(&["Mug"], "Edit"), &table(&["Jug"], "Change"), &["click: Edit"], "it is in another row"),
        // The app has made the record twice.
        refuses(&all, &table(&["Bowl", "Mug", "Mug", "Vase"], "Edit"), &step, "clear lead"),
        refuses(
            &all,
            &table(&["Bowl", "Mug"], "Edit"),
            &["click: { role: button, name: Edit, nth: 2 }"],
            "in another position",
        ),
        // The app has not kept what was typed.
        refuses(
            &typed("Teapot"),
            &typed("Old pot"),
            &["fill: { label: Name, value: Teapot }", "click: { role: link, name: Teapot }"],
            "it lacks the value",
        ),
    ]);
}

#[test]
fn a_bug_is_not_healed() {
    let save = ["click: { role: button, name: Save, exact: true }"];
    let with = |extra: &str| SAVE.replace("<button type", &format!("<button {extra} type"));
    let pair = "<button onclick=did('save')>Save</button><button onclick=did('more')>Save and add another</button>";
    let late = format!(
        "<script>fetch('/_delay?ms=2500').then(() => document.body.insertAdjacentHTML('beforeend', `{SAVE}`))</script>"
    );
    check([
        refuses(SAVE, &SAVE.replace(">Save<", ">Delete<"), &save, "it does something else"),
        refuses(SAVE, &SAVE.replace(">Save<", ">Cancel<"), &save, "it does something else"),
        refuses(
            pair,
            "<button onclick=did('more')>Save and add another</button>",
            &save,
            "it was there before, beside the target",
        ),
        refuses(SAVE, "<h2>Save</h2>", &save, "it takes no input"),
        refuses(
            "<div role=menu><button role=menuitem aria-haspopup=menu id=a onclick=did('list')>Export as</button></div>",
            "<div role=menu><button role=menuitem id=a onclick=did('export')>Export</button></div>",
            &["click: Export as"],
            "it does something else",
        ),
        refuses(
            SAVE,
            &SAVE.replace("name=save", "name=invite").replace(">Save<", ">Invite a friend<"),
            &save,
            "no candidate reaches",
        ),
        refuses(SAVE, &format!("{}{}", with("hidden"), renamed()), &save, "hidden, covered"),
        refuses(SAVE, &format!("{}{}", with("disabled"), renamed()), &save, "is disabled"),
        refuses(SAVE, &format!("{SAVE}<div style='position:fixed;inset:0'>{}</div>", renamed()), &save, "is covered"),
        refuses(SAVE, &format!("{}{late}", renamed()), &save, "only late"),
        refuses("<p>Total: 12</p>Done", "<p>Total: 13</p>Done", &["expect: { text: 'Total: 12' }"], "nothing matches"),
        refuses("<b id=a>12</b>Done", "<b id=b>12</b>Done", &["store: { css: '#a', as: total }"], "nothing matches"),
    ]);
}

#[test]
fn another_amount_or_a_broken_one_is_not_healed() {
    let pay = |text: &str| format!("<button id=pay onclick=did('pay')>{text}</button>");
    let step = ["click: { role: button, name: Pay $12.00, exact: true }"];
    check([
        refuses(&pay("Pay $12.00"), &pay("Pay $1,200.00"), &step, "another number"),
        refuses(&pay("Pay $12.00"), &pay("Pay $NaN"), &step, "another number"),
        heals(&pay("Pay $12.00"), &pay("Buy for $12"), &step, &["pay"]),
    ]);
}

/// A button that shows "Done" once the app has had its request, which the ledger notes as `what`.
fn sending(label: &str, request: &str, body: &str, what: &str) -> String {
    let (method, path) = request.split_once(' ').unwrap();
    let address = format!("`{path}?_report={what}`");
    format!(
        "<form><button type=button onclick=\"fetch({address}, {{ method: '{method}', body: new URLSearchParams('{body}') }}).then(() => document.body.append('Done'))\">{label}</button></form>"
    )
}

#[test]
fn a_healed_step_must_have_the_effect_that_it_had() {
    let (save, step) = (sending("Speichern", "POST notiz/7", "aktion=sichern", "save"), ["click: Speichern"]);
    let moved = |button: String| {
        format!(
            "<p style=height:90px>Notiz</p>{}",
            button
                .replace("type=button", "type=button class=gross")
                .replace("Speichern", "<svg width=40 height=16></svg>")
        )
    };
    let link =
        |label: &str, to: &str| format!("<a id=a href='{to}' onclick=\"document.body.append('Done')\">{label}</a>");
    check([
        heals(&save, &save.replace("Speichern", "Übernehmen"), &step, &["save"]),
        refuses(
            &save,
            &sending("Löschen", "DELETE notiz/7", "", "delete"),
            &step,
            "was held back, since the step sent POST",
        ),
        refuses(&save, &sending("Löschen", "POST notiz/7", "aktion=loeschen", "save"), &step, "another `aktion`"),
        refuses(&save, &sending("Löschen", "POST notiz/7", "weg=1", "save"), &step, "sent no `weg`"),
        refuses(
            &save,
            &save.replace("Speichern", "Speichern!").replace("notiz/7", "archiv/7"),
            &["click: { text: Speichern, exact: true }"],
            "was held back",
        ),
        refuses(
            &link("Weiter", "/_status/200?body=Done"),
            &link("Fort", "/_status/200?body=Done")
                .replace("onclick", "onmousedown=\"this.href='weg?_report=gone'\" onclick"),
            &["click: Weiter"],
            "it leads to",
        ),
        heals(&save, &format!("<div>{}</div>", save.replace("Speichern", "Übernehmen")), &step, &["save"]),
        // Too little is left of it to be sure, until its request is seen.
        heals(&save, &moved(save.clone()), &step, &["save"]),
        refuses(
            &save,
            &moved(save.replace("fetch(", "Promise.resolve(")),
            &step,
            "it was tried, and did not send POST",
        ),
    ]);
}

#[test]
fn a_lock_holds_nobodys_data_and_still_tells_their_rows_apart() {
    let server = Server::pages(&[]);
    let project = Project::of(&server);
    let people =
        ["Greta Olsen<td>greta@example.org<td>+1 202 555 0143", "Tomas Berg<td>tomas@example.org<td>+1 202 555 0188"];
    let list = |rows: &[&str], class: &str| {
        let row = |cells: &&str| {
            format!("<tr><td>{cells}<td><button class={class} onclick=did('{}')>Edit</button>", &cells[..5])
        };
        format!("<table><tr><th>Name<th>Mail<th>Phone<th>Actions{}</table>", rows.iter().map(row).collect::<String>())
    };
    show(&server, "/list/", &list(&people, "old"));
    project.flow("edit", &["goto: /list/", "click: { css: 'tr:nth-child(3) .old' }", "expect: Done"]);
    project.trodden("verify --no-proof").exits(0);
    let lock = project.read("flows/edit.lock.json").to_lowercase();
    assert!(
        ["greta", "olsen", "tomas", "berg", "example.org", "0143", "0188"].iter().all(|it| !lock.contains(it)),
        "{lock}"
    );

    show(&server, "/list/", &list(&[people[1], people[0]], "new"));
    project.trodden("run --timeout 1s").exits(0).says("healed");
    assert_eq!(server.ledger("list"), ["Tomas"; 3]);
}
