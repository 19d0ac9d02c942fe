//! The examples in the README and in docs/.

use regex::Regex;

use crate::support::{Project, Server, repository};

/// Each with the name of its page.
fn examples(language: &str) -> Vec<(String, String)> {
    let pages = std::fs::read_dir(repository().join("docs")).unwrap().flatten().map(|entry| entry.path());
    let (block, mut all) = (Regex::new(&format!("(?ms)^```{language}\n(.*?)^```")).unwrap(), Vec::new());
    for page in pages.chain([repository().join("README.md")]).filter(|path| path.extension().unwrap() == "md") {
        let text = std::fs::read_to_string(&page).unwrap();
        all.extend(
            block
                .captures_iter(&text)
                .map(|found| (page.file_name().unwrap().display().to_string(), found[1].to_owned())),
        );
    }
    assert!(all.len() > 10);
    all
}

#[test]
fn every_yaml_example_is_a_sound_file_or_a_sound_part_of_one() {
    use trodden_flow::{FlowFile, Source, yaml};
    for (page, text) in examples("yaml") {
        let indented = String::from_iter(text.lines().map(|line| format!("  {line}\n")));
        let as_flows = [
            text.clone(),
            format!("name: A\n{text}"),
            format!("name: A\nsteps:\n{indented}"),
            format!("name: A\nsteps: [goto: /]\n{text}"),
        ];
        let source = Source::new(&page, &*text);
        let is_sound = as_flows.into_iter().any(|text| FlowFile::parse(Source::new("", text)).is_ok())
            || yaml::from_source::<trodden_project::Config>(&source).is_ok()
            || yaml::from_source::<trodden_project::suites::Suite>(&source).is_ok()
            || yaml::from_source::<trodden_project::areas::AreaFile>(&source).is_ok();
        assert!(is_sound, "{page}:\n{text}");
    }
}

/// With `--help` after them, all the words are read and nothing is done.
#[test]
fn every_command_line_is_one_that_trodden_takes() {
    let (project, word) = (Project::empty(), Regex::new(r#""([^"]*)"|'([^']*)'|(\S+)"#).unwrap());
    let command = Regex::new(r"(?m)(?:^|\s)trodden ([^#|<>\n]*)").unwrap();
    for (page, text) in examples("sh") {
        for line in command.captures_iter(&text.replace("\\\n", " ")) {
            let words =
                word.captures_iter(&line[1]).map(|found| found.iter().skip(1).flatten().next().unwrap().as_str());
            let outcome = project.command("").args(words.take_while(|word| *word != "--").chain(["--help"])).run();
            assert_eq!(outcome.code, Some(0), "{page}: {}\n{}", &line[0], outcome.output());
        }
    }
}

#[test]
fn the_readmes_flow_buys_the_mug_and_not_the_plate() {
    let shop = "<ul><li>Plate <button onclick=report(`plate`)>Add to cart</button><li>Mug <button onclick=report(`mug`)>Add to cart</button></ul>\
        <input aria-label='Gift note'><button onclick='localStorage.note = $(`input`).value'>Pay</button><a href=/orders>Orders</a>";
    let server = Server::pages(&[
        ("/shop", shop),
        ("/orders", "<table><tr><td></table><script>$('td').append(localStorage.note)</script>"),
    ]);
    let (_, flow) = examples("yaml").into_iter().find(|(page, _)| page == "README.md").unwrap();
    Project::of(&server).write("flows/a.flow.yaml", flow).trodden("run").exits(0);
    assert_eq!(server.ledger("shop"), ["mug"]);
}
