//! What an autopilot did, in Markdown.

use std::fmt::Write;

use crate::autopilot::state::AutopilotState;
use crate::autopilot_stage::AutopilotStage;
use crate::event::CaseResult;

pub(super) fn of(state: &AutopilotState) -> String {
    let mut text = "# Autopilot\n\n".to_owned();
    for (stage, (how, note)) in AutopilotStage::ALL.iter().filter_map(|stage| Some((stage, state.stages.get(stage)?))) {
        _ = writeln!(text, "{}. {} ({how}): {}", stage.number(), stage.title(), plain(note));
    }
    let line = |it: &CaseResult| {
        let place =
            it.draft.as_ref().or(it.path.as_ref()).map(|path| format!(" ({})", plain(path))).unwrap_or_default();
        let remarks =
            it.strength.map(|it| it.to_string()).into_iter().chain((!it.detail.is_empty()).then(|| plain(&it.detail)));
        format!(
            "- {}{place}: {}{}\n",
            plain(&it.name),
            it.outcome,
            String::from_iter(remarks.map(|it| format!("; {it}")))
        )
    };
    let sections = [
        ("New flows", String::from_iter(state.written.values().map(line))),
        ("Fixes", state.fixes.values().map(line).collect()),
        ("Still failing", state.failing.iter().map(|path| format!("- {}\n", plain(path))).collect()),
    ];
    for (title, lines) in sections.iter().filter(|(_, lines)| !lines.is_empty()) {
        _ = write!(text, "\n## {title}\n\n{lines}");
    }
    text + &format!("\nTokens used: {}\n", state.tokens)
}

/// A model's and a page's words make no link, picture or tag.
fn plain(text: &str) -> String {
    trodden_common::pattern(r"[\\`*_\[\]<>&]").replace_all(&text.replace('\n', " "), r"\$0").into_owned()
}
