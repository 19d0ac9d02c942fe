use reqwest::Method;

use super::hub::{ADMIN, Hub, PASSWORD, first_event, found};
use crate::support::services::Nginx;
use crate::support::{Project, Server, free_port};

#[test]
fn a_team_works_behind_nginx_with_tls() {
    let (port, app) = (free_port(), Server::pages(&[("/", "<input type=file aria-label=List>")]));
    let proxy = Nginx::before(port);
    let (hub, laptop) = (Hub::behind(&proxy, port), Project::of(&app));
    let trodden = |line: &str| laptop.command(line).env("SSL_CERT_FILE", &proxy.certificate);
    let login = format!("login {}/acme/shop", proxy.url);
    laptop.trodden(&login).exits(3).says("cannot be reached");
    hub.login(trodden(&login), "acme").exits(0);

    // It is larger than nginx takes by itself.
    laptop.write("flows/list.csv", "a,b\n".repeat(1 << 19));
    laptop.flow("a", &["goto: /", "upload: { label: List, files: [list.csv] }", "screenshot: all"]);
    trodden("push").run().exits(0).says("2 added");
    let link = found(r"Shared: (https\S+)", &trodden("run").run().exits(1).says("1 item to review").output());
    hub.get(&hub.admin, &link).is(200).says("1 failed");
    // What a person's own run has left stays with them.
    hub.page("review").says("Nothing to review");
    assert!(first_event(hub.request(&hub.admin, Method::GET, "/acme/shop/events")).contains("changed"));

    let sign_in = |claimed: usize, password: &str| {
        let request =
            hub.request("", Method::POST, "/-/sign-in").header("x-forwarded-for", format!("192.0.2.{claimed}"));
        hub.submit("", request.form(&[("email", ADMIN), ("password", password)]))
    };
    assert!(sign_in(0, PASSWORD).is(303).header("set-cookie").contains("Secure"));
    // The address that a client claims for itself does not count.
    assert_eq!((1..9).position(|claimed| sign_in(claimed, "a-wrong-password").status == 429), Some(5));
}

#[test]
fn no_key_goes_over_plain_http_to_another_machine() {
    let project = Project::empty();
    project.write("trodden.yaml", "team: http://trodden-server.invalid/acme/shop\n");
    project.command("pull").env("TRODDEN_KEY", "x").run().exits(2).says("TRODDEN_HTTP_HOSTS=trodden-server.invalid");
}
