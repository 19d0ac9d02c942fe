//! Labelled pairs of pages, surveyed in a real browser.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::Deserialize;
use trodden_browser::{Browser, ContextOptions, Deadline, LaunchOptions, Page};
use trodden_flow::Target;
use trodden_heal::Vocabulary;
use trodden_page_model::{ElementSurvey, ElementTraits};

/// One control, on the page where it is remembered and on the page where it is sought.
pub struct Pair {
    pub app: String,
    pub what: String,
    /// The words of the page where it is sought.
    pub vocabulary: Arc<Vocabulary>,
    /// The labels were made for this direction. The other is for fitting only.
    pub is_labelled: bool,
    /// The first of its `marked` is the control.
    pub before: ElementSurvey,
    /// Those of its `marked` are right. None are if the control is gone.
    pub after: ElementSurvey,
}

#[derive(Deserialize)]
struct Case {
    page: String,
    old: Option<String>,
    new: Option<String>,
    #[serde(default)]
    also: Vec<String>,
    #[serde(default)]
    what: String,
}

pub async fn survey(root: &Path) -> Result<Vec<Pair>> {
    let options = LaunchOptions::headless(trodden_browser::find::executable(false)?);
    let browser = Browser::launch(&options).await?;
    let context = browser.new_context(ContextOptions::default()).await?;
    let (old, new) = (context.new_page().await?, context.new_page().await?);
    let mut folders: Vec<_> = root.read_dir()?.flatten().map(|entry| entry.path()).collect();
    folders.sort();
    let mut pairs = Vec::new();
    for folder in folders.iter().filter(|folder| folder.join("cases.json").exists()) {
        let read = |name| -> Result<Vec<Case>> { Ok(serde_json::from_slice(&std::fs::read(folder.join(name))?)?) };
        let mut cases = read("cases.json")?;
        cases.extend(read("added.json")?);
        cases.sort_by(|a, b| a.page.cmp(&b.page));
        let app = folder.file_name().unwrap_or_default().to_string_lossy();
        for cases in cases.chunk_by(|a, b| a.page == b.page) {
            for (tab, version) in [(&old, "old"), (&new, "new")] {
                let file = folder.join(format!("{}.{version}.html", cases[0].page)).canonicalize()?;
                tab.goto(url::Url::from_file_path(file).ok().context("a page has no address")?.as_str(), &deadline())
                    .await?;
            }
            let (old_words, new_words) = (vocabulary_of(&old).await?, vocabulary_of(&new).await?);
            for case in cases {
                let pair = |is_labelled, vocabulary: &Arc<_>, (before, after)| Pair {
                    app: app.to_string(),
                    what: format!("{}: {}", case.page, case.what),
                    vocabulary: Arc::clone(vocabulary),
                    is_labelled,
                    before,
                    after,
                };
                if let Some(control) = &case.old {
                    pairs.push(pair(
                        true,
                        &new_words,
                        follow(&old, control, &new, case.new.iter().chain(&case.also)).await?,
                    ));
                }
                if let Some(control) = &case.new {
                    pairs.push(pair(
                        case.old.is_none(),
                        &old_words,
                        follow(&new, control, &old, case.old.iter()).await?,
                    ));
                }
            }
        }
    }
    Ok(pairs)
}

async fn vocabulary_of(page: &Page) -> Result<Arc<Vocabulary>> {
    let mut vocabulary = Vocabulary::default();
    page.texts(&Target::default(), &deadline()).await?.iter().for_each(|text| vocabulary.add(text));
    Ok(Arc::new(vocabulary))
}

async fn follow(
    from: &Page,
    control: &str,
    to: &Page,
    right: impl Iterator<Item = &String>,
) -> Result<(ElementSurvey, ElementSurvey)> {
    let by_xpath = |xpath: &str| Target { xpath: Some(xpath.to_owned()), ..Target::default() };
    let noting = deadline().with_surveys();
    from.text(&by_xpath(control), &noting).await?;
    let (_, before) = noting.into_surveys().pop().context("the control was not surveyed")?;
    let own: &ElementTraits =
        &before.candidates[*before.marked[0].first().with_context(|| format!("{control} is not shown"))?];
    let right: Vec<_> = right.map(|xpath| by_xpath(xpath)).collect();
    let mut after = to.survey(&Target::default(), &[own], &[], &deadline()).await?;
    // Marking adds what the page would not have offered by itself, so it is done apart.
    let marked = to.survey(&Target::default(), &[own], &right, &deadline()).await?;
    let is_right = |path: &str| {
        let is_or_holds = |outer: &str, inner: &str| {
            inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        marked.marked.iter().flatten().any(|index| is_or_holds(&marked.candidates[*index].path, path))
    };
    let found = (0..after.candidates.len()).filter(|index| is_right(&after.candidates[*index].path));
    after.marked = right.first().map(|_| found.collect()).into_iter().collect();
    Ok((before, after))
}

fn deadline() -> Deadline {
    Deadline::new(Duration::from_secs(10), Duration::from_secs(30))
}
