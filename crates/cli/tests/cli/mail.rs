//! Codes and links from mail: natively and exported, from the catcher and from Mailpit.

use std::process::Command;

use crate::support::{Club, Mailpit, Smtp, free_port, repository, wait_for_port};

const INVITATION: [&str; 9] = [
    "fill: { label: Address, value: guest@club.test }",
    "click: Invite",
    "expect: Invitation sent",
    "as: guest",
    "goto: '{{link}}'",
    "fill: { label: Code, value: '{{code}}' }",
    "click: Join",
    "expect: Joined",
    "as: sam",
];

fn with_invitation(club: Club) -> Club {
    club.test("invitation", "sam", &[&INVITATION[..], &["goto: /home", "expect: Hello sam"]].concat());
    club
}

/// Each run is a process of its own, which cannot know what codes the last has used.
fn passes_natively_and_through_playwright(club: &Club) {
    for line in ["run flows/t --trace", "run flows/t --engine playwright --browser chromium"] {
        let outcome = club.command(line).run().exits(0);
        club.project.keeps_secret(&club.secrets(), &[&outcome]);
        club.forget_used_codes();
    }
    assert_eq!(club.joined(), 2);
}

fn passes_in_plain_playwright(club: &Club, mailpit_url: Option<&str>) {
    club.command("export flows/t --out e2e").run().exits(0);
    let chromium = std::env::var("TRODDEN_CHROME").unwrap_or_else(|_| {
        let folders = Vec::from_iter(std::env::split_paths(&std::env::var_os("PATH").unwrap()));
        let names = ["chromium-headless-shell", "chrome-headless-shell", "chromium", "google-chrome"];
        let mut paths = names.iter().flat_map(|name| folders.iter().map(move |folder| folder.join(name)));
        paths.find(|path| path.exists()).expect("set TRODDEN_CHROME to a Chromium").display().to_string()
    });
    let settings =
        serde_json::json!({ "use": { "baseURL": club.server.url(), "launchOptions": { "executablePath": chromium } } });
    club.project.write("playwright.config.js", format!("module.exports = {settings};"));
    let modules = repository().join("node_modules");
    let mut playwright = Command::new("node");
    playwright.arg(modules.join("@playwright/test/cli.js")).arg("test").current_dir(club.project.path(""));
    playwright.env("NODE_PATH", modules).envs(club.environment()).envs(mailpit_url.map(|url| ("MAILPIT_URL", url)));
    let output = playwright.output().unwrap();
    assert!(
        output.status.success(),
        "{}{}",
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr)
    );
    assert_eq!(club.joined(), 3);
}

#[test]
fn an_invitation_with_an_authenticator_passes_in_every_way_with_the_catcher() {
    let (smtp, port) = (Smtp::on_free_port(), free_port());
    let club = with_invitation(Club::with_catcher(smtp));
    passes_natively_and_through_playwright(&club);
    let _catcher = club.command(&format!("mail --port {port}")).spawn();
    wait_for_port(port);
    passes_in_plain_playwright(&club, Some(&format!("http://127.0.0.1:{port}")));
    club.command("run flows/t").run().exits(2).says(&format!("cannot catch mail on port {}", smtp.port));
}

#[test]
fn an_invitation_with_an_authenticator_passes_in_every_way_with_mailpit() {
    let mailpit = Mailpit::start();
    let club = with_invitation(Club::with_mail(mailpit.smtp, &format!("mailpit: '{}'", mailpit.url)));
    passes_natively_and_through_playwright(&club);
    passes_in_plain_playwright(&club, None);
}

#[test]
fn an_app_may_sign_in_to_the_catcher() {
    for auth in
        [&["AUTH PLAIN AGFwcABzZWNyZXQ="][..], &["AUTH LOGIN", "YXBw", "c2VjcmV0"], &["AUTH LOGIN YXBw", "c2VjcmV0"]]
    {
        let club = Club::with_catcher(Smtp { auth, ..Smtp::on_free_port() });
        club.test("a", "ann", &INVITATION[..8]).command("run flows/t").run().exits(0);
    }
}

#[test]
fn only_mail_to_the_person_during_the_flow_counts() {
    let mailpit = Mailpit::start();
    let clubs = [
        Club::with_catcher(Smtp::on_free_port()),
        Club::with_mail(mailpit.smtp, &format!("mailpit: '{}'", mailpit.url)),
    ];
    for club in clubs {
        let to_another = "fill: { label: Address, value: other-guest@club.test }";
        club.test("a", "ann", &INVITATION[..3]);
        club.test("b", "ann", &[&[to_another], &INVITATION[1..4], &["goto: '{{link}}'\n    timeout: 300ms"]].concat());
        let outcome = club.command("run flows/t --workers 1 --json").run().says("no mail came for guest@club.test");
        assert_eq!(outcome.each("verdict"), ["t/a: passed", "t/b: failed"]);
    }
}

#[test]
fn flows_on_one_mailbox_take_turns() {
    let club = Club::with_catcher(Smtp::on_free_port());
    let steps = [&INVITATION[..3], &["wait_for: 500ms"], &INVITATION[3..8]].concat();
    club.test("a", "ann", &steps).test("b", "bob", &steps).test("c", "ann", &steps);
    for line in ["run flows/t --workers 3", "run flows/t --workers 3 --engine playwright --browser chromium"] {
        club.command(line).run().exits(0);
    }
    assert_eq!(club.joined(), 6);
}

#[test]
fn a_failure_shows_no_code_or_link() {
    let club = Club::with_catcher(Smtp::on_free_port());
    club.test("a", "ann", &[&INVITATION[..8], &["expect: { css: h1, equals: Other }\n    timeout: 200ms"]].concat());
    for line in
        ["run flows/t --trace --json --junit out.xml", "run flows/t --engine playwright --browser chromium --json"]
    {
        let outcome =
            club.command(line).run().exits(1).says("Joined with {{code}} and {{link}}").says("a.flow.yaml:11");
        club.project.keeps_secret(&club.secrets(), &[&outcome, &club.command("report").run()]);
    }
}

#[test]
fn mail_that_cannot_be_read_is_no_fault_of_the_flow() {
    let unset = Club::open();
    unset.test("a", "guest", &["goto: '{{link}}'"]).command("run flows/t").run().exits(2).says("has no `mail`");
    let stopped = Mailpit::start().url.clone();
    let club =
        Club::with_mail(Smtp::on_free_port(), &format!("mailpit: '{}'", stopped.replace("//", "//me:pangolin@")));
    club.test("a", "guest", &["goto: '{{link}}'"]);
    for line in ["run flows/t", "run flows/t --engine playwright --browser chromium"] {
        club.command(line).run().exits(3).says("Mailpit").never_says("pangolin");
    }
    club.command("source flows/t/a.flow.yaml").run().exits(0).says(&stopped).never_says("pangolin");
}
