//! Each planted fault is found, none of their twins is, and each one's flow tells the two apart.

use super::{PASSWORD, Shop, findings};
use crate::support::Project;

const PLANTED: [&str; 23] = [
    "cookie-for-scripts / sid",
    "crash /banner text",
    "crash /labels size",
    "crash /notes/new body",
    "crash /notes/new stars",
    "dom-script /guide # !",
    "dom-script /theme colour !",
    "failed-request /gallery",
    "open-page /takings",
    "open-redirect /go next !",
    "open-redirect /login next !",
    "other-role /admin/staff clerk",
    "page-error /calendar",
    "reflected-script /greet name !",
    "reflected-script /search q !",
    "session-forged / sid",
    "session-replayed / sid",
    "sql-injection /login username !",
    "sql-injection /products category !",
    "sql-injection /products/:id :id !",
    "sql-injection /suppliers q !",
    "stored-script /notes/new title",
    "trodden.python.command app/views.py",
];

fn keeps_its_data(project: &Project) {
    let check = "request: { url: /ledger, expect: { body: { pattern: '^((?!rodden).)*Stocktaking((?!rodden).)*Deliveries((?!rodden).)*\\s*$' } } }";
    project.flow("untouched", &[check]).trodden("run flows/untouched.flow.yaml").exits(0);
}

#[test]
fn the_faults_are_found_and_confirmed_and_their_flows_are_red_until_they_are_fixed() {
    let (project, port) = Project::for_shop();
    let shop = Shop::open("faulty", port);
    project.take_source("faulty").give_advisories(0);
    let audit = project.with_scanners("audit --json --html audit.html --sarif audit.sarif").run().exits(1);
    let planted = Vec::from_iter(PLANTED.into_iter().chain(["trodden.python.path app/views.py"]));
    assert_eq!(findings(&audit), planted, "{}", audit.json()["not_covered"]);
    for it in audit.json()["findings"].as_array().unwrap().iter().filter(|it| it["source"] == "dynamic") {
        assert!(it["flow"].is_string(), "{it:#}\n{}", audit.json()["not_covered"]);
        let is_grave = it["severity"] == "high" || it["severity"] == "critical";
        assert!(is_grave || (it["category"] != "xss" && it["category"] != "injection"), "{it:#}");
    }
    keeps_its_data(&project);
    project.keeps_secret(&[PASSWORD.to_owned()], &[&audit]);
    assert!(project.read("audit.html").contains("onerror") && !project.read("audit.html").contains("<img"));
    assert!(project.read("audit.sarif").contains("Confirmed exploitable"));

    let id_of = |rule: &str| {
        audit.json()["findings"].as_array().unwrap().iter().find(|it| it["rule"] == rule).unwrap()["id"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    project.trodden(&format!("audit accept {} --reason legacy", id_of("page-error"))).exits(0);
    project.trodden("audit show").exits(1).says("/calendar: legacy").says("1 accepted").says("confirmed exploitable");
    assert!(project.read("flows/security/page-error-calendar.flow.yaml").contains("status: draft"));
    project.trodden(&format!("audit reopen {}", id_of("page-error"))).exits(0);

    drop(shop);
    let _shop = Shop::open("fixed", port);
    let rerun = project.with_scanners("audit --mode dynamic --run-mode auto --json").run().exits(0);
    assert_eq!(rerun.json()["fixed"].as_array().unwrap().len(), 22);
}

#[test]
fn nothing_is_reported_of_the_fixed_twin() {
    let (project, port) = Project::for_shop();
    let _shop = Shop::open("fixed", port);
    project.take_source("fixed").give_advisories(0).with_scanners("audit").run().exits(0).says("No findings");
    assert!(!project.has("flows/security") && !project.has("suites"));
    keeps_its_data(&project);
}
