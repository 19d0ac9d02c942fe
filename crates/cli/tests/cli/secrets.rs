//! Secrets reach the app, and nothing that Trodden prints, stores or pictures.

use crate::support::{Project, Server};

/// No escaping changes the letters of these, so looking for the letters finds every form.
const PASSWORD: &str = r#"zebrafish &"<é/ quokkas"#;
const COOKIE: &str = "narwhal0123456789";
const TOKEN: &str = "axolotl9876543210";
const WORDS: [&str; 5] = ["zebrafish", "quokkas", "narwhal", "axolotl", "pangolin"];

#[test]
fn nothing_printed_or_written_holds_a_secret_in_any_form() {
    let page = r#"<input aria-label=Password><button>Sign in</button><h1></h1><script>
        $('button').onclick = () => {
          const typed = $('input').value, token = localStorage.token = 'axolotl' + 9876543210, request = new XMLHttpRequest();
          report([typed, document.cookie, token]);
          request.open('GET', '/_status/401?' + new URLSearchParams({ typed, token }), false);
          request.setRequestHeader('Authorization', 'Bearer ' + token);
          request.send();
          $('h1').id = $('h1').textContent = document.title = `Hello ${typed} ${document.cookie} ${token}`;
          history.pushState(null, '', '?p=' + encodeURIComponent(typed));
          for (const form of [JSON.stringify({ typed }), $('h1').outerHTML, typed.toUpperCase(), escape(typed)]) console.error(form);
          for (let pad = 0; pad < 600; pad += 19) console.error('.'.repeat(pad) + typed);
          alert(typed);
          throw new Error(typed);
        }</script>"#;
    let server = Server::pages(&[("/", page)]);
    server.set_page("/start", &format!("<script>location = '/_cookie?to=/&name=session&value={COOKIE}'</script>"));
    let project = Project::empty();
    let sign_in =
        ["goto: /start", "fill: { label: Password, value: '{{PASSWORD}}' }", "click: Sign in", "click: { css: h1 }"];
    let then =
        |step: &str| project.flow(&step[..5], &[&sign_in[..], &[&format!("{step}\n    timeout: 200ms")]].concat());
    project.flow("passes", &sign_in);
    then("click: { role: heading, name: 'Hello {{PASSWORD}}!' }");
    then("expect: { css: h1, equals: Goodbye }");

    let url = server.url().replace("//", "//ann:pangolin77@");
    let trodden = |line: &str| project.command(line).env("PASSWORD", PASSWORD).env("TRODDEN_URL", &url).run();
    let verify =
        trodden("verify --json --junit out.xml").exits(1).says("Hello {{PASSWORD}} session=[credential] [credential]");
    assert_eq!(server.ledger("")[0], format!("{PASSWORD},session={COOKIE},{TOKEN}"));
    assert!(project.read("flows/passes.lock.json").contains("{{PASSWORD}}"));

    let printed = [verify, trodden("report"), trodden("runs"), trodden("run --help")]
        .map(|it| ("the output".into(), it.output()));
    let written = project
        .all_files()
        .into_iter()
        .map(|path| (path.display().to_string(), String::from_utf8_lossy(&std::fs::read(&path).unwrap()).into_owned()));
    for (place, text) in written.chain(printed) {
        let text = text.to_lowercase();
        assert_eq!(WORDS.into_iter().find(|word| text.contains(word)), None, "in {place}");
    }
}

/// The page draws each form of the secret in pure red, and a control in pure green.
#[test]
fn no_picture_shows_a_secret() {
    let forms = [
        "$('div').textContent = typed",
        "$('div').innerHTML = `<b>${typed.slice(0, 5)}</b>`; $('div').append(typed.slice(5))",
        "$('div').textContent = encodeURIComponent(typed)",
        "$('div').textContent = JSON.stringify({ typed }).slice(10, -2)",
        "$('div').textContent = document.cookie.slice(2)",
        "$('div').textContent = typed; $('div').style.webkitTextFillColor = 'red'",
        "$('div').attachShadow({ mode: 'open' }).textContent = typed",
        "$('div').dataset.shown = typed",
        "$('div').innerHTML = '<textarea></textarea>'; $('textarea').value = typed",
        "$('div').innerHTML = '<svg><text y=50 fill=red></text></svg>'; $('text').textContent = typed",
        "$('div').innerHTML = '<iframe></iframe>'; $('iframe').src = otherSite + '/frame#' + encodeURIComponent(typed); await new Promise((done) => $('iframe').onload = done)",
        "$('div').innerHTML = '<iframe></iframe>'; Object.assign($('iframe').contentDocument.body, { textContent: typed, style: 'color: red; font: bold 30px sans-serif' })",
    ];
    let style = "<style>* { color: red; font: bold 30px sans-serif } h1 { color: lime } iframe { border: 0 } div::after { content: attr(data-shown) }</style>";
    let server = Server::pages(&[(
        "/frame",
        &format!("{style}<p></p><script>$('p').append(decodeURIComponent(location.hash.slice(1)))</script>"),
    )]);
    let project = Project::of(&server);
    for (index, form) in forms.iter().enumerate() {
        let script = format!(
            "document.cookie = 's={COOKIE}'; $('input').oninput = async () => {{ const typed = $('input').value; {form}; $('h1').append('Shown') }}"
        );
        server.set_page(&format!("/{index}"), &format!("{style}<h1></h1><input><div></div><script>{script}</script>"));
        let steps = [
            "fill: { css: input, value: '{{PASSWORD}}' }",
            "wait_for: Shown",
            "screenshot: shown",
            "{ fill: { css: h1, value: x }, timeout: 200ms }",
        ];
        project.flow(&format!("{index:02}"), &[&[&*format!("goto: /{index}")], &steps[..]].concat());
    }
    let flows = project.command("run --json --trace").env("PASSWORD", PASSWORD).run().exits(1).flows();
    let mut shown: Vec<&str> = Vec::new();
    for (form, flow) in forms.iter().zip(flows) {
        let attempt = &flow["attempts"][0];
        for path in
            [&attempt["steps"][2]["frame"], &attempt["steps"][3]["screenshot"], &attempt["failure"]["screenshot"]]
        {
            let picture = project.picture(path);
            let has =
                |channel: usize| picture.pixels().any(|it| it[channel] > 180 && it[1 - channel] < 90 && it[2] < 90);
            assert!(has(1), "{form}: the picture is blank");
            shown.extend(has(0).then_some(*form));
        }
    }
    shown.dedup();
    assert!(shown.is_empty(), "{shown:#?}");
}

#[test]
fn a_secret_stays_hidden_in_another_shape_and_so_do_keys_and_literal_passwords() {
    let (card, key, password) = ("4242424242424242", "k3y9f2m7q1w8z5x4c6v0", "heron-ladder-55");
    let page = format!("<input aria-label=Card oninput=\"$('p').append(this.value.replace(/..../g, '$& '), btoa('ann:' + this.value))\">
        <input aria-label=PIN type=password><code>{key}</code><p></p>");
    let server = Server::pages(&[("/", &page)]);
    let project = Project::of(&server);
    project.flow(
        "shapes",
        &[
            "store: { css: code, as: key }",
            "request: { url: /_status/200, headers: { X-Api-Key: '{{key}}' } }",
            &format!("fill: {{ label: PIN, value: {password} }}"),
            "fill: { label: Card, value: '{{CARD}}' }",
            "expect: { css: p, equals: '{{key}}' }",
        ],
    );
    let run = project.command("run --json --timeout 1s").env("CARD", card).run().exits(1);
    for secret in ["4242 4242", "NDI0MjQy", "QyNDI0Mj", "0MjQyNDI", key, password] {
        assert!(!run.output().contains(secret), "{secret} is in {}", run.output());
    }
}

#[test]
fn init_keeps_env_files_out_of_git() {
    let project = Project::empty();
    project.write(".gitignore", "dist").trodden("init").exits(0);
    let ignored = project.read(".gitignore");
    assert!(["dist", ".env"].iter().all(|name| ignored.lines().any(|line| line == *name)), "{ignored}");
}
