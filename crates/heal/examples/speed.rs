//! Times one heal on a page of 5,000 elements: the survey, the judgement and the new target.
//!
//!     cargo run --release -p trodden-heal --example speed

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use trodden_browser::{Browser, ContextOptions, Deadline, LaunchOptions};
use trodden_flow::Target;
use trodden_heal::{Fingerprint, Model, SoughtElement, THRESHOLD};

const ROWS: usize = 500;
const ROUNDS: usize = 21;

/// Ten elements to a row, four of them controls.
fn page(button: &str) -> String {
    let row = |number| {
        format!(
            "<tr><td><input type=checkbox name=pick value={number}><td><a href=/orders/{number}>Order {number}</a>\
             <td>Shipped<td><button class=edit>{button}</button><button class=bin><i>Delete</i></button>"
        )
    };
    format!(
        "data:text/html,<table><tr><th><th>Order<th>State<th>Actions{}</table>",
        (0..ROWS).map(row).collect::<String>()
    )
}

#[tokio::main]
async fn main() -> Result<()> {
    let options = LaunchOptions::headless(trodden_browser::find::executable(false)?);
    let browser = Browser::launch(&options).await?;
    let context = browser.new_context(ContextOptions::default()).await?;
    let (tab, deadline) =
        (context.new_page().await?, || Deadline::new(Duration::from_secs(5), Duration::from_secs(30)));

    let (noting, old) = (deadline().with_surveys(), Target::by_css("tr:has([value='317']) .edit"));
    tab.goto(&page("Edit"), &noting).await?;
    tab.text(&old, &noting).await?;
    let (_, survey) = noting.into_surveys().pop().context("the button was not surveyed")?;
    let fingerprint = Fingerprint::of(&survey, survey.marked[0][0]);

    let mut times = Vec::new();
    for _ in 0..ROUNDS {
        // A new document each time, as in a run: nothing in the page is warm.
        tab.goto(&page("Change"), &deadline()).await?;
        tab.count(&old, &deadline()).await?;
        tokio::time::sleep(Duration::from_millis(300)).await;
        let began = Instant::now();
        let survey = tab.survey(&old, &[&fingerprint.traits], &[], &deadline()).await?;
        let surveyed = began.elapsed();
        let sought = SoughtElement {
            fingerprint: &fingerprint,
            intent: None,
            has_effect: false,
            values: &[],
            rules_out: &|_| None,
        };
        let best = Model::fitted().judge(&sought, &survey.candidates).remove(0);
        let judged = began.elapsed();
        let names = tab.name_candidate(&old, best.index, &[], &deadline()).await?;
        times.push((began.elapsed(), surveyed, judged - surveyed));
        ensure!(best.is_good_for(THRESHOLD) && names[0].to_string().contains("Order 317"), "the button was not found");
    }
    times.sort();
    let ((median, survey, judgement), (slowest, ..)) = (times[ROUNDS / 2], times[ROUNDS - 1]);
    let elements = tab.count(&Target::by_css("*"), &deadline()).await?;
    println!(
        "{elements} elements: median {median:.0?} (survey {survey:.0?}, judgement {judgement:.0?}), slowest {slowest:.0?}"
    );
    Ok(())
}
