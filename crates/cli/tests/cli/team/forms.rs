use reqwest::Method;

use super::hub::{Backend, Hub, found, send};

pub fn no_reload_repeats_a_form_and_none_destroys_unasked(backend: &Backend) {
    let hub = Hub::new(backend);
    let posted =
        |path: &str, fields: &[(&str, &str)]| send(hub.request(&hub.admin, Method::POST, path).form(fields)).unwrap();
    let made = posted("/acme", &[("action", "create_key"), ("text", "ci"), ("role", "member")]);
    let shown = hub.follow(&hub.admin, &made);
    let key = found(r"(trodden_[\w-]+)", &shown.text);
    assert_eq!(shown.cookies(), ["trodden-sequel="]);
    assert!(!format!("{:?}", made.headers).contains(&key));
    let page = hub.get(&hub.admin, "/acme").never_says(&key);
    assert_eq!(page.text.matches("<b>ci</b>").count(), 1);

    // A refusal is a page of its own too, with what was typed, but for a password.
    for (path, fields, says) in [
        ("/acme", &[("action", "create_project"), ("text", "Shop")][..], r#"value="Shop""#),
        ("/acme", &[("action", "set_token"), ("text", "not for showing")], "no token of GitHub"),
        ("/acme", &[("action", "revoke"), ("id", "999")], "no such key"),
        ("/-/organisations", &[("name", "acme")], "acme already"),
        ("/-/sign-in", &[("email", "kim@acme.test"), ("password", "not for showing")], r#"value="kim@acme.test""#),
        ("/-/device", &[("code", "BBBB-BBBB")], "code is wrong"),
        ("/-/account/password", &[("old", "not for showing")], "password is wrong"),
        ("/acme/shop/rename", &[("name", "???")], "Latin letters"),
    ] {
        let refusal = hub.follow(&hub.admin, &posted(path, fields)).says(says).never_says("not for showing");
        assert!((400..500).contains(&refusal.status), "{path}");
    }

    // Each of these buttons only leads to a question.
    hub.member("acme", "sam@acme.test", "member");
    hub.invitation("acme", "kim@acme.test", "member");
    hub.order("set_token", &[("text", "ghp_x")]).is(200);
    let (own, page) = (hub.personal_key(&hub.admin, "acme"), hub.get(&hub.admin, "/acme"));
    for (action, row, question) in [
        ("remove", "sam@acme.test", "Remove sam@acme.test from acme?"),
        ("revoke", "<b>ci", "Revoke the key “ci”?"),
        ("withdraw", "kim@acme.test", "Withdraw the invitation for kim@acme.test?"),
        ("forget_token", "A token is set", "Forget the token"),
    ] {
        let form = format!(
            r#"(?s){row}.*?<form action="/-/ask/acme"><input [^>]*value="(\d+)"><button [^>]*value="{action}""#
        );
        let id = found(&form, &page.text);
        hub.get(&hub.admin, &format!("/-/ask/acme?action={action}&id={id}")).is(200).says(question);
        hub.get(&hub.admin, "/acme").says(row);
        hub.order(action, &[("id", &id)]).is(200);
        hub.get(&hub.admin, "/acme").never_says(row);
    }
    let id = hub.get(&hub.admin, "/-/account").never_says(r#"post" action="/-/account/revoke"#).id_after("Your keys");
    hub.get(&hub.admin, &format!("/-/account/revoke?id={id}")).says("Revoke the key");
    hub.get(&own, "/api/me").is(200);
    hub.post(&hub.admin, "/-/account/revoke", &[("id", &id)]).says("has been revoked");
    hub.get(&own, "/api/me").is(401);

    let of_project =
        "audit?id=9 audit?id=x run?id=9 run?id=x run runs?before=x flow review?id=00000009 picture?id=x suites?name=x";
    let others = [
        "/-/ask/acme?action=remove&id=99",
        "/-/ask/acme?action=x",
        "/-/account/revoke?id=x",
        "/-/sign-out",
        "/a/b/c/d",
    ];
    for address in of_project.split(' ').map(|it| format!("/acme/shop/{it}")).chain(others.map(Into::into)) {
        let page = hub.get(&hub.admin, &address);
        assert!(page.status == 404 && page.text.starts_with("<!doctype html>"), "{address}: {}", page.text);
        page.never_says("deserial").never_says("missing field").never_says("invalid digit").never_says("`trodden");
    }
    hub.order("unheard_of", &[]).is(422).says("<h1>").never_says("variant");
    // Studio's script shows a refusal as text.
    for (who, status) in [(&*hub.admin, 404), ("", 401)] {
        let mut request = hub.request(who, Method::POST, "/acme/shop/run/cancel").form(&[("id", "9")]);
        request = request.headers([("accept".parse().unwrap(), "*/*".parse().unwrap())].into_iter().collect());
        send(request).unwrap().is(status).says("This cannot be done").never_says("<");
    }
}
