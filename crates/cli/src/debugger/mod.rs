//! `run --debug`: the debugger at a prompt.

mod input;
mod printer;
mod words;

use anyhow::Result;
use tokio::sync::mpsc;
use trodden_app::Frontend;
use trodden_app::debug::{
    DebugEvent, DebugRequest, Debugged, Ending, Order, PreparedDebugging, Remote, channel, lack_of_window,
};
use trodden_project::Project;
use trodden_store::{Verdict, report};

use self::input::Lines;
use self::printer::Printer;
use self::words::Command;
use crate::console::Console;
use crate::exit::Exit;
use crate::terminal::{DIM, print, println};

/// With a window, unless `is_headless` or none can be shown.
pub async fn debug(project: &Project, mut request: DebugRequest, is_headless: bool) -> Result<Exit> {
    let (console, lack) = (Console::new(project, false), lack_of_window(request.options.app.browser(project)?));
    request.options.app.headed = !is_headless && lack.is_none();
    let prepared = PreparedDebugging::prepare(project, request, &console).await?;
    if let Some(why) = lack.filter(|_| !is_headless) {
        println!("{DIM}The page is not shown, since {why}. Picking and recording need a window or Studio.{DIM:#}\n");
    }
    let ((remote, orders), (ready, awaited)) = (channel(), mpsc::unbounded_channel());
    let (printer, cancel) = (Printer::new(project.root.clone()), console.cancel());
    let emit = |event: DebugEvent<'_>| {
        printer.show(event);
        if matches!(event, DebugEvent::Ready) {
            _ = ready.send(());
        }
    };
    let debugged = tokio::select! {
        debugged = prepared.execute(orders, None, &emit, &console) => debugged,
        () = take_orders(&remote, awaited, &printer) => unreachable!("it goes on for as long as it is asked"),
    };
    printer.finish();
    let Debugged { endings, failed_setup } = debugged?;
    for (result, attempt) in failed_setup.iter().filter_map(|result| Some((result, result.deciding_attempt()?))) {
        print!("\n{} did not pass:\n{}", result.name, report::explain(attempt, &project.root, true));
    }
    let has = |ending| endings.contains(&ending);
    Ok(match () {
        () if cancel.is_cancelled() => Exit::Interrupted,
        () if has(Ending::Broken) || failed_setup.iter().any(|it| it.verdict == Verdict::Error) => Exit::CouldNotRun,
        () if has(Ending::Failed) || has(Ending::Helped) || !failed_setup.is_empty() => Exit::FlowFailed,
        () if has(Ending::Unfinished) => Exit::Interrupted,
        () => Exit::Passed,
    })
}

/// Reads one order each time that one is awaited. The end of the input quits.
async fn take_orders(remote: &Remote, mut awaited: mpsc::UnboundedReceiver<()>, printer: &Printer) {
    let mut lines = Lines::new();
    while awaited.recv().await.is_some() {
        let order = loop {
            printer.prompt();
            let Some(line) = lines.next().await else {
                printer.end_prompt(None);
                break Order::Quit;
            };
            printer.end_prompt(Some(&line));
            match words::read(&line, &printer.view()) {
                Ok(Command::Order(order)) => break order,
                Ok(Command::EditInEditor) => match input::edit(&printer.view().text) {
                    Ok(text) => break Order::Edit(text),
                    Err(why) => printer.refuse(why),
                },
                Ok(Command::List) => printer.list(),
                Ok(Command::Diff) => printer.diff(),
                Ok(Command::Help) => print!("{}", words::help()),
                Ok(Command::Nothing) => {}
                Err(why) => printer.refuse(why),
            }
        };
        // The flow may have ended while the line was being typed, and have asked for it anew.
        while awaited.try_recv().is_ok() {}
        let marks = matches!(order, Order::Mark(_));
        match remote.order(order).await {
            Ok(()) if marks => printer.marks(),
            Ok(()) => {}
            Err(why) => printer.refuse(why),
        }
    }
}
