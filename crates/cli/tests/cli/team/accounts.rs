use std::os::unix::fs::PermissionsExt;

use super::hub::{ADMIN, Backend, Hub, PASSWORD, found};
use crate::support::{Project, wait_until};

pub fn a_device_is_signed_in_through_a_browser(backend: &Backend) {
    let (hub, laptop, person) = (Hub::bare(backend, &[]), Project::empty(), Project::empty());
    let browse = |address: &str, steps: &[&str]| {
        let goto = format!("goto: {address}");
        person.flow("a", &[&[&*goto], steps].concat());
        person.command("run --no-heal --timeout 30s").env("PASSWORD", PASSWORD).run().exits(0);
    };
    let (email, password) = (
        format!("fill: {{ label: Email address, value: {ADMIN} }}"),
        "fill: { label: assword, value: '{{PASSWORD}}' }",
    );
    let organisation = "fill: { label: Organisation, value: Acme }";
    browse(&hub.first_link, &[organisation, &email, password, "click: Continue", "expect: No projects yet"]);

    laptop.write("trodden.yaml", "name: The Shop # ours\n").flow("home", &["goto: /"]);
    let mut login = laptop.command(&format!("login {} --no-open", hub.url)).spawn();
    wait_until("it shows a code", || login.printed().contains("Approve it at") && login.printed().ends_with('\n'));
    let (code, link) = (found(r"code is (\S+)\.", &login.printed()), found(r"at (\S+)", &login.printed()));
    let (sign_in, shown) = ("click: { role: button, name: Sign in }", format!("expect: {code}"));
    browse(
        &link,
        &[
            &email,
            password,
            sign_in,
            &shown,
            "click: { role: button, name: Approve }",
            "expect: The machine is signed in",
        ],
    );
    let outcome = login.wait().exits(0).says(&format!("Signed in to acme as {ADMIN} (admin)"));
    assert_eq!(laptop.read("trodden.yaml"), format!("name: The Shop # ours\nteam: {}/acme/the-shop\n", hub.url));
    let file = laptop.home().join(".config/trodden/logins.json");
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    let key = found(r"(trodden_[\w-]+)", &std::fs::read_to_string(&file).unwrap());
    outcome.never_says(&key);

    laptop.trodden("push").exits(0).says("1 added");
    laptop.trodden("logout").exits(0).says("Signed out of acme");
    hub.get(&key, "/api/me").is(401);
    laptop.trodden("push").exits(2).says("trodden login");
    assert!(!hub.stored(backend).contains(PASSWORD));
}

pub fn links_work_once_and_keys_can_be_revoked(backend: &Backend) {
    let mut hub = Hub::new(backend);
    hub.get("", &hub.first_link).is(404);
    hub.kill();
    assert!(!hub.start().contains("join"));
    let link = hub.invitation("acme", " Member@Acme.test", "member");
    hub.post("", &link, &[("password", "short")]).is(400).says("at least 12");
    let member = hub.post("", &link, &[("password", PASSWORD)]).cookie();
    hub.post("", &link, &[("password", PASSWORD)]).is(404);
    let (own, ci) = (hub.personal_key(&member, "acme"), hub.key("acme", "<i id=planted>", "admin"));
    assert_eq!(hub.get(&own, "/api/me").json()["name"], "member@acme.test");
    assert_eq!(hub.get(&ci, "/api/me").json()["role"], "member");
    let stored = hub.stored(backend);
    assert!(stored.contains("member@acme.test"));
    assert_eq!([&*own, &ci, &member[16..], &link[8..]].iter().find(|secret| stored.contains(**secret)), None);

    // An admin who invites an address does not get its account.
    hub.post(&hub.admin, "/-/organisations", &[("name", "rival")]).is(303);
    hub.post("", &hub.invitation("rival", "member@acme.test", "viewer"), &[("password", "another-password")]).is(401);
    let fields = [("email", ADMIN), ("password", PASSWORD), ("next", "//other.test")];
    assert_eq!(hub.post("", "/-/sign-in", &fields).is(303).header("location"), "/");

    let code = hub.post("", "/api/sign-in/device", &[("client_id", "test")]).json();
    assert_eq!(
        [hub.poll(&code), hub.poll(&code)].map(|it| it.is(400).json()["error"].clone()),
        ["authorization_pending", "slow_down"]
    );
    let typed = code["user_code"].as_str().unwrap().to_lowercase().replace('-', " ");
    hub.post(&member, "/-/device", &[("code", &typed), ("organisation", "rival"), ("approve", "yes")])
        .says("was denied");
    hub.poll(&code).says("access_denied");

    let page = hub.get(&hub.admin, "/acme").never_says("<i id=").text;
    let id_after = |words: &str| found(&format!(r#"(?s){words}.*?name="id" value="(\d+)""#), &page);
    let (admin_id, member_id) = (id_after(&format!("<td>{ADMIN}")), id_after("<td>member@acme.test"));
    hub.order("remove", &[("id", &admin_id)]).says("at least one admin");
    hub.order("change_role", &[("id", &member_id), ("role", "viewer")]).is(303);
    assert_eq!(hub.get(&own, "/api/me").json()["role"], "viewer");
    hub.order("revoke", &[("id", &id_after("planted"))]).is(303);
    hub.get(&ci, "/api/me").is(401);

    let reset = found(r"(http://\S+)", &hub.command("--reset-password member@acme.test").run().exits(0).stdout);
    let member_again = hub.post("", &reset, &[("password", "another-password")]).cookie();
    assert_eq!([hub.get(&own, "/api/me").status, hub.get(&member, "/acme").status], [401, 303]);
    let own = hub.personal_key(&member_again, "acme");
    hub.order("remove", &[("id", &member_id)]).is(303);
    assert_eq!([hub.get(&own, "/api/me").status, hub.get(&member_again, "/acme").status], [401, 404]);
}
