//! `trodden demo`: the whole loop, for real, on a small shop.

mod shop;

use anyhow::{Result, ensure};
use trodden_app::review::Review;
use trodden_app::run::{PreparedRun, RunCommand, RunRequest};
use trodden_app::{Frontend, import};
use trodden_common::{Error, write_file};
use trodden_project::{AppOptions, Project, Selection};
use trodden_store::{Store, Totals, report};

use self::shop::Shop;
use crate::console::Console;
use crate::exit::Exit;
use crate::terminal::println;
use crate::terminal::{BOLD, DIM};

const SPEC: &str = include_str!("shop.spec.ts");

struct Demo {
    project: Project,
    options: AppOptions,
    console: Console,
}

pub async fn show() -> Result<Exit> {
    // Before anything is written, so that a machine without a browser is left as it was.
    trodden_app::install::require_browser()?;
    let shop = Shop::open().await?;
    let folder = tempfile::Builder::new().prefix("trodden-demo-").tempdir()?.keep();
    std::env::set_current_dir(&folder)?;
    let project = Project::new("".into(), Default::default());
    let demo = Demo {
        console: Console::new(&project, false),
        project,
        options: AppOptions {
            url: Some(shop.url()),
            timeout: Some(std::time::Duration::from_secs(2)),
            ..AppOptions::default()
        },
    };
    let cancel = demo.console.cancel();
    match demo.play(&shop).await {
        Err(_) if cancel.is_cancelled() => return Ok(Exit::Interrupted),
        outcome => outcome?,
    }
    println!("\nThe flows, their locks and the report of that failure are in {}", folder.display());
    println!("For your own app: {BOLD}trodden init --url http://localhost:3000{BOLD:#}");
    Ok(Exit::Passed)
}

impl Demo {
    async fn play(&self, shop: &Shop) -> Result<()> {
        heading("1. Import two Playwright tests of a small shop", "trodden import shop.spec.ts");
        write_file("shop.spec.ts".as_ref(), SPEC)?;
        let (specs, out) = (vec!["shop.spec.ts".into()], self.project.flows_folder());
        let imported =
            import::import(&self.project, &import::ImportRequest { specs, out, ..Default::default() }).await?;
        ensure!(imported.refused == 0 && !imported.written.is_empty(), "the demo's tests could not be imported");
        println!(
            "{DIM}# {}{DIM:#}\n{}",
            imported.written[0].display(),
            std::fs::read_to_string(&imported.written[0])?.trim_end()
        );

        heading("2. Verify them: each must pass twice, and fail when the shop is sabotaged", "trodden verify");
        ensure!(
            self.execute(RunCommand::Verify).await?.passed == imported.written.len(),
            "the demo's flows did not verify"
        );

        heading("3. Run them, as CI would", "trodden run");
        ensure!(self.execute(RunCommand::Run).await?.passed == imported.written.len(), "the demo's flows did not pass");

        heading("4. Redesign the shop, with new words on a link, a field and a button, and run again", "trodden run");
        shop.redesign();
        ensure!(self.execute(RunCommand::Run).await?.healed == 1, "the demo's redesign was not healed");

        heading("5. Accept the repairs", "trodden review --accept-all");
        let review = Review::open(&self.project, None)?;
        for pending in review.list(&[])?.items {
            println!("{}", review.accept(&pending.item).await?);
        }

        heading("6. Break the shop, so that it thanks the customer but loses the order, and run again", "trodden run");
        shop.lose_orders();
        ensure!(self.execute(RunCommand::Run).await?.regressions == 1, "the demo's bug was not caught");
        let page = report::html(&Store::report(&self.project, None).await.map_err(Error::from)?, &self.project.root);
        Ok(write_file("report.html".as_ref(), page)?)
    }

    async fn execute(&self, kind: RunCommand) -> Result<Totals> {
        let request = RunRequest { kind, selection: Selection::default(), options: self.options.clone().into() };
        Ok(PreparedRun::prepare(&self.project, request, &self.console)
            .await?
            .execute_unshared(&self.console)
            .await?
            .totals)
    }
}

fn heading(title: &str, command: &str) {
    println!("\n{BOLD}{title}{BOLD:#}\n{DIM}$ {command}{DIM:#}\n");
}
