use std::os::unix::fs::PermissionsExt;

use reqwest::Method;

use super::hub::{ADMIN, Backend, Hub, NEW_PASSWORD, PASSWORD, found};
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
    let again = "fill: { label: once more, value: '{{PASSWORD}}' }";
    browse(&hub.first_link, &[organisation, &email, password, again, "click: Continue", "expect: No projects yet"]);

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
    hub.post("", &link, &[("password", PASSWORD), ("again", "copper-meadow-14")]).is(400).says("not the same");
    let member = hub.post("", &link, &NEW_PASSWORD).cookie();
    hub.post("", &link, &NEW_PASSWORD).is(404);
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
    hub.post(&member, "/-/device", &[("code", &typed), ("organisation", "rival"), ("approve", "yes")]).is(404);
    hub.post(&member, "/-/device", &[("code", &typed)]).says("was denied");
    hub.poll(&code).says("access_denied");

    let page = hub.get(&hub.admin, "/acme").never_says("<i id=");
    let [admin_id, member_id] = [ADMIN, "member@acme.test"].map(|email| page.id_after(&format!(r#"words">{email}"#)));
    hub.order("remove", &[("id", &admin_id)]).says("at least one admin");
    hub.order("change_role", &[("id", &member_id), ("role", "viewer")]).is(200);
    assert_eq!(hub.get(&own, "/api/me").json()["role"], "viewer");
    hub.order("revoke", &[("id", &page.id_after("planted"))]).is(200);
    hub.get(&ci, "/api/me").is(401);

    let reset = found(r"(http://\S+)", &hub.command("--reset-password member@acme.test").run().exits(0).stdout);
    let member_again =
        hub.post("", &reset, &[("password", "another-password"), ("again", "another-password")]).cookie();
    assert_eq!([hub.get(&own, "/api/me").status, hub.get(&member, "/acme").status], [401, 303]);
    let own = hub.personal_key(&member_again, "acme");
    hub.order("remove", &[("id", &member_id)]).is(200);
    assert_eq!([hub.get(&own, "/api/me").status, hub.get(&member_again, "/acme").status], [401, 404]);
}

pub fn no_link_outlasts_what_it_was_for(backend: &Backend) {
    let hub = Hub::new(backend);
    let id_of = |email: &str| hub.get(&hub.admin, "/acme").id_after(&format!(r#"words">{email}"#));
    let [first, second] = [(); 2].map(|()| hub.invitation("acme", "sam@acme.test", "viewer"));
    hub.get("", &first).is(404);
    let sam = hub.post("", &second, &NEW_PASSWORD).cookie();
    hub.order("invite", &[("text", "Sam@acme.test"), ("role", "admin")])
        .is(400)
        .says("is here as viewer")
        .never_says("/-/join/");

    // An admin's invitations end with their role, and nobody else's do.
    let (id, others) = (id_of("sam@acme.test"), hub.invitation("acme", "kim@acme.test", "member"));
    for (action, role) in [("change_role", "member"), ("remove", "admin")] {
        hub.order("change_role", &[("id", &id), ("role", "admin")]).says("is now admin");
        let made = hub.post(&sam, "/acme", &[("action", "invite"), ("text", "sam@home.test"), ("role", "admin")]);
        let way_back = found(r"(/-/join/[\w-]+)", &made.text);
        hub.get("", &way_back).is(200).says("Join acme as admin");
        hub.order(action, &[("id", &id), ("role", role)]).is(200);
        hub.post("", &way_back, &NEW_PASSWORD).is(404);
    }
    hub.get("", &others).is(200);

    let reset = || found(r"(http://\S+)", &hub.command(&format!("--reset-password {ADMIN}")).run().exits(0).stdout);
    let [older, newer] = [reset(), reset()];
    assert_eq!([&older, &newer].map(|link| hub.get("", link).status), [404, 200]);
    let change = |old: &str, again: &str| {
        hub.post(&hub.admin, "/-/account/password", &[("old", old), ("new", "another-password"), ("again", again)])
    };
    change("a-wrong-password", "another-password").is(401).says("current password is wrong");
    change(PASSWORD, "another-passwort").is(400).says("not the same");
    hub.follow("", &change(PASSWORD, "another-password")).is(200).says("your password has been changed");
    hub.post("", &newer, &NEW_PASSWORD).is(404);
}

pub fn guessing_keeps_no_owner_out(backend: &Backend) {
    let hub = Hub::new(backend);
    let sign_in = |cookie: &str, address: u32, password: &str| {
        let request =
            hub.request(cookie, Method::POST, "/-/sign-in").header("x-forwarded-for", format!("192.0.2.{address}"));
        hub.submit(cookie, request.form(&[("email", ADMIN), ("password", password)]))
    };
    let guesses = |cookie: &str, address| {
        (0..9).take_while(|_| sign_in(cookie, address, "a-wrong-password").status == 401).count()
    };
    let known =
        sign_in("", 1, PASSWORD).cookies().into_iter().find(|it| it.starts_with("trodden-browser")).unwrap().to_owned();
    // Together they use up the account's tries, and each further address has only a few.
    assert_eq!([1, 2, 3, 4, 5].map(|address| guesses("", address)), [5, 5, 5, 5, 3]);
    sign_in("", 1, PASSWORD).is(429);
    sign_in("trodden-browser=made.up", 1, PASSWORD).is(429);
    // The owner gets in from the guesser's own address with a browser that has been here, and with any from elsewhere.
    sign_in(&known, 1, PASSWORD).is(303);
    sign_in("", 6, PASSWORD).is(303);
    assert_eq!(guesses(&known, 1), 5);
    let fields = [("old", PASSWORD), ("new", "another-password"), ("again", "another-password")];
    let change = hub.request(&hub.admin, Method::POST, "/-/account/password").header("x-forwarded-for", "192.0.2.1");
    hub.submit(&hub.admin, change.form(&fields)).is(303);
}

pub fn a_login_goes_where_its_address_says(backend: &Backend) {
    let (hub, laptop) = (Hub::new(backend), Project::empty());
    hub.post(&hub.admin, "/-/organisations", &[("name", "zenith")]).is(303);
    let asking_for = |scope: &str| {
        let code = hub.post("", "/api/sign-in/device", &[("client_id", "test"), ("scope", scope)]).json();
        let page = hub.get(&hub.admin, code["verification_uri_complete"].as_str().unwrap());
        (code, page)
    };
    asking_for("").1.says("Choose one").says("<option>acme");
    asking_for("rival").1.says("you are no member").never_says(">Approve<");
    let (code, page) = asking_for("zenith");
    page.says("<option>zenith").never_says("<option>acme");
    let fields = [("code", code["user_code"].as_str().unwrap()), ("organisation", "acme"), ("approve", "yes")];
    hub.post(&hub.admin, "/-/device", &fields).is(400).says("has asked to sign in to zenith");
    hub.poll(&code).says("authorization_pending");

    let login = |rest: &str| laptop.command(&format!("login {}{rest}", hub.url));
    hub.login(login("/zenith/shop"), "zenith").exits(0).says("Signed in to zenith");
    login("/zenith/blog").run().exits(0).says(&format!("It was {}/zenith/shop.", hub.url));
    assert_eq!(laptop.read("trodden.yaml"), format!("team: {}/zenith/blog\n", hub.url));
    login("/zenith/blog").run().exits(0).never_says("This project");
    login("/zenith/shop")
        .env("TRODDEN_TEAM", format!("{}/zenith/blog", hub.url))
        .run()
        .exits(2)
        .says("TRODDEN_TEAM names");

    // A server of 0.1 does not keep the organisation, and the key that comes of that is revoked.
    let mut asking = login("/acme/shop --no-open").spawn();
    wait_until("it shows a code", || asking.printed().contains("Approve it at"));
    hub.sql(backend, "UPDATE devices SET wanted = NULL");
    let code = found(r"code is (\S+)\.", &asking.printed());
    hub.post(&hub.admin, "/-/device", &[("code", &code), ("organisation", "zenith"), ("approve", "yes")]).is(200);
    asking.wait().exits(2).says("approved for zenith, and not for acme");
    assert_eq!(hub.get(&hub.admin, "/-/account").text.matches("For zenith").count(), 1);
    laptop.trodden("status").exits(0);

    let key = hub.key("zenith", "old", "member");
    let id = hub.get(&hub.admin, "/zenith").id_after("<b>old");
    hub.post(&hub.admin, "/zenith", &[("action", "revoke"), ("id", &id)]).says("has been revoked");
    let refused = laptop.command("pull").env("TRODDEN_KEY", key).run();
    refused.exits(3).says("does not take the key in TRODDEN_KEY").never_says("trodden login");
}
