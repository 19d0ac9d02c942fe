//! What comes into a project and goes out of it through Studio: specs, API documents, and the team's files.

use super::Studio;
use crate::models::provider::Provider;
use crate::support::{Project, Server};
use crate::team::hub::{Backend, Hub, found};

const SPEC: &str = "import { test, expect } from '@playwright/test';
import { seed } from './database';
test('The shop opens', async ({ page }) => {
  await page.goto('/');
  await expect(page.getByText('Mugs')).toBeVisible();
});
test('It is <b id=\"planted\">seeded', async ({ page }) => {
  await seed('<b id=\"planted\">');
  await page.goto('/');
});
";

#[test]
fn specs_are_imported_and_exported_with_what_was_refused_and_what_differs() {
    let project = Project::empty();
    project.write("trodden.yaml", "url: http://localhost:9\n").write("tests/shop.spec.ts", SPEC);
    let studio = Studio::open(&project, "");
    let import = studio.form("import", "import");
    import.refuses(&[]).says("paste a test");
    import.refuses(&[("paths", "../tests")]).says("not inside the project");
    import.takes(&[("paths", "tests")]).says("Imported 1 test; 1 test could not be.");
    studio
        .comes_to_show("import", "tests/shop.spec.ts, line 8")
        .says("flows/the-shop-opens.flow.yaml")
        .says("await seed(");
    project.trodden("import tests").says("is unchanged");

    let changed = SPEC.replace("Mugs", "Cups");
    let recording = r#"{ "title": "Home", "steps": [{ "type": "navigate", "url": "http://localhost:9/" }] }"#;
    import.takes(&[("words", recording), ("file_name", "earlier.spec.ts")]).says("Imported 1 test.");
    project.write("tests/shop.spec.ts", changed);
    import.takes(&[("paths", "tests")]).says("Imported 0 tests");
    studio.comes_to_show("import", "tick “Replace what has changed").never_says("--");
    import.takes(&[("paths", "tests"), ("overwrite", "on")]);
    assert!(project.read("flows/the-shop-opens.flow.yaml").contains("Cups"));

    let export = studio.form("export", "export");
    export.refuses(&[]).says("there are only drafts");
    export.refuses(&[("tag", "smoke")]).says("no flow has such a tag");
    export.refuses(&[("path", "Home"), ("out", "../e2e")]).says("not inside the project");
    export.takes(&[("path", "The shop opens")]).says("Exported 1 flow.");
    project.write("e2e/the-shop-opens.spec.ts", "// Mine");
    export.refuses(&[("path", "The shop opens")]).says("not as it was exported").never_says("--overwrite");
    export.takes(&[("path", "The shop opens"), ("overwrite", "on")]);
    assert!(project.read("e2e/the-shop-opens.spec.ts").contains("Cups"));
    studio.comes_to_show("export", "e2e/the-shop-opens.spec.ts").says("In 1 spec: nothing heals");
    studio.looks_right("import export");
}

#[test]
fn a_syntax_error_in_openapi_is_told_with_its_line_and_reaches_no_model() {
    let (provider, project) = (Provider::new("anthropic"), Project::empty());
    project.write("trodden.yaml", format!("url: http://localhost:9\n{}\n", provider.setting("")));
    let studio = Studio::open(&project, "");
    let form = studio.form("create", "import");
    for (text, kind, line) in [
        ("openapi: 3.0.3\npaths:\n  /a:\n    get: {}\n   put: {}\n", "YAML", 5),
        ("# Ours\nopenapi 3.0.3\npaths:\n  /a: {}\n", "YAML", 3),
        ("{\n \"openapi\": \"3.1.0\",\n \"paths\": { \"/a\": {}, }\n}", "JSON", 3),
        ("{\n \"openapi\" \"3.1.0\",\n \"paths\": {}\n}", "JSON", 2),
    ] {
        form.refuses(&[("words", text)]).says(&format!("is not valid {kind}")).says(&format!("the text:{line}:"));
    }
    // Stories may well quote one.
    form.refuses(&[("words", "# Docs\nAs a reader: I see: this\n\n    openapi: 3.0.3\n")]).says("needs a key");
    assert_eq!(provider.requests(), 0);
}

#[test]
fn a_finished_autopilot_names_what_fails_and_has_no_agent_at_work() {
    let app = Server::pages(&[("/", "<title>Guide</title><h1>Guide</h1>")]);
    let project = Project::empty().with_short_waits();
    project.flow("wrong", &["goto: /", "expect: Missing"]);
    let studio = Studio::open(&project, "");
    let url = app.url().replace("//", "//ann:walrus@");
    studio.form("autopilot", "begin").takes(&[("url", &url), ("order", "begin")]);
    let page = studio.comes_to_show("autopilot", "Begin anew…").says("Hands out the work").never_says("trodden ");
    assert!(!page.text.to_lowercase().replace("is running at", "").contains("running"), "{}", page.text);
    page.says("Still failing").says("flows/wrong.flow.yaml");
    assert!(found(r#"(?s)id="stage-run">(.*?)</span>"#, &studio.get("autopilot").1).contains("dot bad"));
    project.keeps_secret(&["walrus".into()], &[]);
}

#[test]
fn a_team_is_joined_and_its_conflicts_are_settled() {
    let (hub, app, project) = (Hub::new(&Backend::Sqlite), Server::pages(&[]), Project::empty());
    let mate = hub.mate("mate", &app);
    ["a", "b"].iter().for_each(|name| _ = project.flow(name, &["goto: /"]));
    let studio = Studio::open(&project, "");
    let sign_in = studio.form("team", "sign-in");
    sign_in.refuses(&[("address", "/acme")]).says("has an address such as");
    sign_in.refuses(&[("address", app.url())]).says("check that it is a Trodden server");
    sign_in.takes(&[("address", &hub.url), ("name", "Shop")]);
    let code = found(r#"class="approval">([^<]+)"#, &studio.get("team").1);
    studio.comes_to_show("team", &format!("{}/-/device", hub.url));
    hub.post(&hub.admin, "/-/device", &[("code", &code), ("organisation", "acme"), ("approve", "yes")]);
    studio.comes_to_show("team", "Signed in as").says(&format!("{}/acme/shop", hub.url));

    let sync = |way: &str, words: &str| {
        studio.form("team", "sync").takes(&[("way", way)]);
        studio.comes_to_show("team", words);
        studio.comes_to_show("team", "Signed in as")
    };
    sync("push", "Pushed: 2 added");
    mate.trodden("pull").exits(0);
    ["a", "b", "c"].iter().for_each(|name| _ = mate.flow(name, &["goto: /theirs"]));
    ["a", "b"].iter().for_each(|name| _ = project.flow(name, &["goto: /mine"]));
    mate.trodden("push").exits(0);
    sync("pull", "Pulled: 1 added").says("2 files in conflict").says("-  - goto: /theirs").never_says("trodden p");
    studio.looks_right("team");

    mate.flow("a", &["goto: /unseen"]);
    mate.trodden("push").exits(0);
    studio.form("team", "flows/a.flow.yaml").takes(&[("way", "push")]);
    studio.comes_to_show("team", "changed again since it was shown").says("-  - goto: /unseen");
    studio.comes_to_show("team", "Signed in as").says("2 files in conflict");
    studio.form("team", "flows/a.flow.yaml").takes(&[("way", "push")]);
    studio.comes_to_show("team", "1 file in conflict");
    studio.comes_to_show("team", "Signed in as");
    studio.form("team", "flows/b.flow.yaml").takes(&[("way", "pull")]);
    studio.comes_to_show("team", "Pulled: 1 changed");
    studio.comes_to_show("team", "Signed in as").never_says("in conflict");
    mate.trodden("pull").exits(0);
    assert!(mate.read("flows/a.flow.yaml").contains("/mine") && project.read("flows/b.flow.yaml").contains("/theirs"));

    // Of the settings too, only what was shown is taken or replaced.
    let people = |of: &Project, people: &str| {
        let text = of.read("trodden.yaml");
        of.write("trodden.yaml", format!("{}people: {{ {people} }}\n", text.split("people:").next().unwrap()));
    };
    let mate_pushes = |theirs: &str| (people(&mate, theirs), mate.trodden("push --ours trodden.yaml").exits(0));
    mate_pushes("sam: { username: sam }");
    sync("pull", "people.sam");
    mate_pushes("sam: { password: '{{BANK_KEY}}' }");
    studio.form("team", "their-settings").takes(&[("way", "pull")]);
    studio.comes_to_show("team", "changed again since it was shown").says("BANK_KEY");
    studio.comes_to_show("team", "Signed in as");
    assert!(!project.read("trodden.yaml").contains("sam"));
    people(&project, "sam: { username: mine }");
    mate_pushes("sam: { username: theirs }, kim: { username: kim }");
    sync("push", "1 file in conflict").never_says("kim");
    studio.form("team", "trodden.yaml").takes(&[("way", "push")]);
    studio.comes_to_show("team", "Pushed: 1 changed");
    studio.comes_to_show("team", "Signed in as");
    sync("pull", "+people.kim").never_says("people.sam");
    studio.form("team", "their-settings").takes(&[("way", "pull")]);
    studio.comes_to_show("team", "Pulled: 1 changed");
    studio.comes_to_show("team", "Signed in as").never_says("settings differ");
    assert!(project.read("trodden.yaml").contains("kim") && project.read("trodden.yaml").contains("mine"));

    studio.form("team", "restricted").takes(&[("path", "flows/c.flow.yaml")]).says("Trusted 1 flow");
    project.trodden("trust flows").says("flows/b.flow.yaml").never_says("flows/c.flow.yaml");

    let key = hub.get(&hub.admin, "/-/account").id_after("Your keys");
    hub.post(&hub.admin, "/-/account/revoke", &[("id", &key)]);
    studio.form("team", "sync").takes(&[("way", "pull")]);
    studio.comes_to_show("team", "does not take this key; use “Sign in” under Team").never_says("Pulled");
    assert!(studio.get("team").1.contains(r#"<pre class="notice bad">http://"#), "an address keeps its small letter");
    studio.form("team", "team/sign-out").takes(&[]);
    studio.comes_to_show("team", "this machine is not signed in").never_says("this key").never_says("still work");
}
