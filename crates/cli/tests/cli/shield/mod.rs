//! `trodden explore` and `trodden shield`.

mod boards;
mod notes;
mod tours;

use rustix::process::Signal;
use serde_json::{Value, json};

use self::boards::Boards;
use self::notes::{FAR_HOST, Notes};
use self::tours::Tours;
use crate::support::roster::{Bug, PASSWORD, Roster};
use crate::support::{Outcome, Project, Server, free_port, wait_until};

fn texts(items: &Value, key: &str) -> Vec<String> {
    items.as_array().unwrap().iter().map(|item| item[key].as_str().unwrap().to_owned()).collect()
}

fn failures(run: &Outcome) -> Vec<String> {
    let flows = run.json()["run"]["flows"].as_array().unwrap().clone();
    let mut names = texts(&flows.into_iter().filter(|flow| flow["verdict"] != "passed").collect(), "name");
    names.sort();
    names
}

#[test]
fn exploring_maps_the_app_and_changes_nothing() {
    let app = Roster::open();
    let before = app.contacts();
    let map = app.command("explore --json").run().exits(0).json();

    let mut templates = texts(&map["pages"], "template");
    templates.sort();
    assert_eq!(templates, ["/", "/account", "/calendar/:id", "/contacts", "/contacts/:id", "/contacts/new", "/help"]);
    let page = |template: &str| map["pages"].as_array().unwrap().iter().find(|it| it["template"] == template).unwrap();
    let list = page("/contacts");
    assert_eq!(
        list["lists"],
        json!([{ "rows": 5, "columns": ["Name", "Email", "City", "Team"], "sorts_by": ["Name"] }])
    );
    assert_eq!((&list["has_search"], &list["has_paging"]), (&json!(true), &json!(true)));
    assert_eq!(list["create"], json!([r#"link "Add contact""#]));
    assert_eq!(texts(&page("/contacts/new")["forms"][0]["fields"], "label"), ["Name", "Email", "City", "Team"]);
    let problems = texts(&map["findings"], "problem").join("\n");
    assert!(problems.contains("undefinedHelper") && problems.contains("\"Old notes\" to /gone fails"), "{problems}");
    assert!(map["avoided"].as_array().unwrap().contains(&json!(r#"link "Delete all contacts""#)), "{map}");
    assert_eq!((app.contacts(), app.records.lock().harm.clone()), (before, vec![]));

    app.command("explore --max-pages 2").run().exits(0).says("2 pages on").says("Past the limit of pages");
}

/// One test, since writing the suite is what takes the time.
#[test]
fn a_suite_spares_the_data_catches_bugs_and_is_updated_around_edits() {
    let app = Roster::open();
    let before = app.contacts();
    let first = app.command("shield --json").run().exits(0);
    assert_eq!((app.contacts(), app.records.lock().harm.clone()), (before.clone(), vec![]));
    app.project.keeps_secret(&[PASSWORD.into()], &[&first]);
    let written = &first.json()["written"];
    assert_eq!(written["suite"], "Shield: 127.0.0.1");
    assert_eq!(texts(&written["flows"], "strength").iter().find(|it| *it != "strong"), None, "{written:#}");
    assert!(
        texts(&written["flows"], "name").contains(&"A visitor cannot open a new contact".to_owned()),
        "{written:#}"
    );
    assert!(texts(&written["findings"], "problem").concat().contains("undefinedHelper"));

    let run_with = |bugs: &[Bug]| {
        app.records.lock().bugs = bugs.to_vec();
        failures(&app.command("shield --json --timeout 2s").run().exits(1))
    };
    let of_lists = [Bug::FilterIgnored, Bug::SortReversed, Bug::PageRepeats];
    assert_eq!(
        run_with(&[&of_lists[..], &[Bug::EditDropsCity, Bug::NameNotRequired, Bug::SignOutKeepsSession]].concat()),
        [
            "A contact without its required fields is refused",
            "Editing a contact keeps every field",
            "Signing out ends the session",
            "The contact list can be sorted",
            "The contact list has a second page",
            "The team filter narrows the contact list",
        ]
    );
    assert_eq!(run_with(&[Bug::DeleteDoesNothing]), ["A new contact is kept until it is deleted"]);
    let lost = run_with(&[Bug::AddNotSaved, Bug::SearchIgnored]);
    for name in
        ["A new contact is kept until it is deleted", "A search finds a new contact", "Search narrows the contact list"]
    {
        assert!(lost.contains(&name.to_owned()), "{lost:?}");
    }
    // Not even with a search that shows every record does a cleanup take another.
    assert!(before.iter().all(|(id, contact)| app.contacts().get(id) == Some(contact)));

    let paths = texts(&written["flows"], "path");
    let path_with = |part: &str| paths.iter().find(|path| path.contains(part)).unwrap();
    let (edited, deleted) = (path_with("sorted"), path_with("second-page"));
    let own_text = format!("# Ours now\n{}", app.project.read(edited));
    app.project.write(edited, &own_text);
    app.project.command("suite rm").args(["Shield: 127.0.0.1", deleted]).run().exits(0);
    std::fs::remove_file(app.project.path(deleted)).unwrap();
    let mut records = app.records.lock();
    (records.bugs, records.has_reports, records.contacts) = (Vec::new(), true, before);
    drop(records);
    let update = &app.command("shield --update --json").run().exits(0).json()["written"];
    assert_eq!(
        (texts(&update["flows"], "name"), &update["findings"]),
        (vec!["\"Reports\" opens".to_owned()], &json!([]))
    );
    assert_eq!((app.project.read(edited), app.project.has(deleted)), (own_text, false));
}

#[test]
fn records_inside_records_are_learnt_with_no_word_to_go_by() {
    let app = Boards::open();
    let before = app.store.lock().items.clone();
    let written = app.shield("").run().exits(0).json()["written"].clone();
    assert_eq!(written["left_behind"], json!([]));
    assert_eq!(app.store.lock().items, before, "{}", app.project.read(".trodden/shield/tries.log"));
    assert!(app.store.lock().sign_in_visits <= 4);

    let row = |kind: &Value| {
        let cells = ["create", "edit", "delete"].map(|cell| kind[cell]["is_guarded"].clone());
        json!([kind["inside"], kind["name"], cells, kind["actions"]])
    };
    assert_eq!(
        Vec::from_iter(written["kinds"].as_array().unwrap().iter().map(row)),
        [
            json!([[], "tahvlid", [true, false, true], []]),
            json!([["tahvlid"], "failid", [true, false, false], []]),
            json!([["tahvlid"], "kaardid", [true, false, false], ["Valmis"]]),
        ]
    );
    for (lost, flow) in [("/valmis", "\"Valmis\" on a kaardid lasts"), ("/failid", "A new failid is kept")] {
        app.store.lock().lost = Some(lost);
        assert_eq!(failures(&app.shield("--timeout 1s").run().exits(1)), [flow]);
    }
    assert_eq!(app.store.lock().items, before);
}

#[test]
fn an_empty_app_gets_the_records_that_its_forms_and_lists_need() {
    let app = Tours::open();
    let written = app.shield("").exits(0).json()["written"].clone();
    let log = app.project.read(".trodden/shield/tries.log");
    assert_eq!((&written["left_behind"], app.count()), (&json!([]), 0), "{log}");
    let is_strong = |flow: &&Value| flow["strength"] == "strong";
    let strong = texts(&written["flows"].as_array().unwrap().iter().filter(is_strong).cloned().collect(), "name");
    for name in [
        "A new tour is kept until it is deleted",
        "A new sketch is kept until it is deleted",
        "A filter finds a new guide",
        "\"Unarchive\" on a guide lasts",
    ] {
        assert!(strong.contains(&name.to_owned()), "{name} is not among {strong:?}\n{log}");
    }
    let listing = app.project.read("flows/guide/a-filter-finds-a-new-guide.flow.yaml");
    assert!(listing.contains("sorted: ascending") && listing.contains("sorted: descending"), "{listing}");
}

#[test]
fn hints_give_a_value_a_page_and_a_way_and_keep_it_off_a_control() {
    // The records are in the browser. The form wants a code, and no link leads to it.
    const FORM: &str = "<h1>NOUNs</h1><form><label>Title <input name=title></label><label>Code <input name=code required></label>
        <button>Add</button></form><ul></ul><button onclick=\"report('rung')\">Ring</button><script>
        const all = JSON.parse(localStorage.NOUN ?? '[]');
        const draw = () => $('ul').replaceChildren(...all.map((it) => Object.assign(document.createElement('li'), { textContent: it })));
        $('form').onsubmit = (event) => {
          event.preventDefault();
          if ($('[name=code]').value !== 'K-41') return;
          all.push($('input').value); localStorage.NOUN = JSON.stringify(all); $('form').reset(); draw();
        };
        draw();
        </script>";
    let (seeds, bulbs) = (FORM.replace("NOUN", "Seed"), FORM.replace("NOUN", "Bulb").replace("K-41", "B-7"));
    let server = Server::pages(&[("/", "<h1>Garden</h1>"), ("/seeds", &seeds), ("/bulbs", &bulbs)]);
    let (project, line) = (Project::empty(), format!("shield {} --update --max-pages 1", server.url()));
    project.trodden(&line).exits(0).says("No write is covered");

    let steps = ["goto: /bulbs", "fill_form: { Title: Tulip, Code: B-7 }", "click: Add", "expect: Tulip"];
    project.write("bulb.flow.yaml", format!("name: Add a bulb\nsteps:\n  - {}\n", steps.join("\n  - ")));
    let hints = "shield:\n  start: [/seeds]\n  values: { code: K-41 }\n  avoid: [ring]\n  examples: [bulb.flow.yaml]\n";
    project.write("trodden.yaml", &(project.read("trodden.yaml") + hints));
    project.trodden(&line).exits(0).says("✓ A new seed is kept").says("✓ A new bulb is kept");
    assert_eq!(server.ledger("rung"), [""; 0]);
}

#[test]
fn a_rate_limit_is_not_taken_for_a_wrong_password() {
    let form = "<form method=post><input name=name><input type=password name=word><button>Go</button></form>";
    let refuse = async || (axum::http::StatusCode::TOO_MANY_REQUESTS, "Later");
    let server = Server::with(
        axum::Router::new().route("/in", axum::routing::get(async move || axum::response::Html(form)).post(refuse)),
    );
    let shield = Project::empty();
    let run =
        shield.command(&format!("shield {}/in --user keeper", server.url())).env("TRODDEN_PASSWORD", PASSWORD).run();
    run.exits(2).says("the app limits how often its sign-in is used");
}

#[test]
fn where_nothing_can_be_deleted_it_says_what_it_left() {
    let app = Notes::with_api_at("127.0.0.1");
    app.shield("").exits(0).says("Left in the app").says("no way was found to delete it").says("A new note is kept");
    assert_eq!(app.notes.lock()[..2], ["Water the ferns", "Oil the gate"]);

    // The same front end, now in front of somebody's real data.
    let count = app.count();
    app.move_api_to(FAR_HOST);
    app.shield("").exits(1).says(FAR_HOST).says("--allow-writes");
    assert_eq!(app.count(), count);
    app.shield("--allow-writes").exits(0);
    assert_eq!(app.count(), count + 1);
}

#[test]
fn a_local_page_writes_to_no_remote_api_unless_that_is_allowed() {
    let app = Notes::with_api_at(FAR_HOST);
    app.shield("").exits(0).says("it would write to another machine");
    assert_eq!(app.count(), 2);
    app.shield("--update --allow-writes").exits(0).says("A new note is kept");
    assert!(app.count() > 2);
}

#[test]
fn a_wrong_password_or_a_missing_app_gives_no_suite() {
    let app = Roster::open();
    app.command("shield").env("TRODDEN_PASSWORD", "another").run().exits(2).says("Wrong name or password");
    app.project.trodden(&format!("shield {}", app.server.url())).exits(2).says("give `--user NAME`");
    app.project.trodden(&format!("shield {} --user keeper", app.server.url())).exits(2).says("needs a password");
    app.project.trodden(&format!("shield http://127.0.0.1:{}", free_port())).exits(3).says("cannot be reached");
    let empty = Server::pages(&[]);
    app.project.trodden(&format!("shield {}", empty.url())).exits(2).says("there is no app to explore");
    assert!(!app.project.has("flows") && !app.project.has("suites") && !app.project.has("trodden.yaml"));
}

#[test]
fn an_interrupted_call_keeps_its_flows_and_the_next_carries_on() {
    let server = Server::pages(&[
        ("/", "<h1>Garden</h1><a href=/ferns>Ferns</a>"),
        ("/ferns", "<h1>All about ferns</h1><a href=/moss>Moss</a>"),
        ("/moss", "<h1>All about moss</h1><a href=/>Garden</a><script>report('moss')</script>"),
    ]);
    let (project, line) = (Project::empty(), format!("shield {} --json", server.url()));
    let mut first = project.command(&line).spawn();
    // It is opened once in the search for forms, and then for its flow.
    wait_until("the last page is open", || server.ledger("moss").len() > 1);
    first.signal(Signal::INT);
    first.wait().exits(130).says("The next call carries on").says("0 verified flows").never_says("new flow");
    assert!(project.read("flows/pages/the-home-page-opens.flow.yaml").contains("status: draft"));

    let second = project.trodden(&line).exits(0).json();
    assert_eq!(texts(&second["run"]["flows"], "verdict"), ["passed"; 3]);
}

#[test]
fn a_cookie_banner_is_closed_and_only_a_new_violation_alarms() {
    let page = |more: &str| {
        format!(
            "<html lang=de><title>Laden</title><main aria-hidden=true><h1>Der Laden</h1><img class=logo src=data:,>{more}</main>
            <div role=dialog aria-modal=true style='position: fixed; inset: 0; background: white'>Cookies? <button>Mehr</button>
            <button onclick='this.parentNode.remove(); $(`main`).ariaHidden = null'>Ablehnen</button></div>"
        )
    };
    let (server, project) = (Server::pages(&[("/", &page(""))]), Project::empty().with_short_waits());
    crate::flow_keys::add_axe(&project);
    project.trodden(&format!("shield --url {} --template marketing --accessibility", server.url())).exits(0);
    let flow = project.read("flows/pages/the-home-page-opens.flow.yaml");
    assert!(["dismiss:", "Ablehnen", "Der Laden", "image-alt img.logo"].iter().all(|it| flow.contains(it)), "{flow}");
    server.set_page("/", &page("<input>"));
    project.trodden("shield").exits(1).says("label: Form elements must have labels").never_says("image-alt:");
}
