//! What an action has come to, by its page before it, after it, and opened anew.

use trodden_page_model::{FieldState, PageSnapshot};
use trodden_proof::{Evidence, Exchange};
use trodden_traffic::{Entry, EntryKind, PolicyDecision, route};

/// For an action that has left nothing behind: whether the app refused it, asked back, or ended the session.
pub fn judge_reply(
    (before, after, anew): (&PageSnapshot, &PageSnapshot, &PageSnapshot),
    sent: &[Exchange],
    entered: &[Entry],
    evidence: &mut Evidence,
) {
    let has_content = entered.iter().any(Entry::is_content);
    let is_answered_by_page = |it: &&Exchange| {
        it.decision != PolicyDecision::Read
            && it.sent.message.is_for_tab
            && it.reply.as_ref().is_some_and(|reply| reply.status == 200)
    };
    let answered = sent.iter().find(is_answered_by_page);
    let is_same = |old: &FieldState| after.fields.iter().any(|new| new.name == old.name && new.is_visible);
    let fields = Vec::from_iter(before.fields.iter().filter(|field| field.is_visible && !field.is_toggle));
    let has_form = !fields.is_empty() && fields.iter().all(|field| is_same(field));
    let complains = after.complaints.iter().any(|it| !before.complaints.contains(it) && !anew.complaints.contains(it));
    let was_empty = fields.iter().all(|field| field.value.is_empty()) && answered.is_some();
    let has_stored = evidence.is_stored || evidence.is_gone;
    evidence.is_refused = has_form && !has_stored && (complains || (was_empty && !evidence.has_lasted));
    let asks_on = |asked: &Exchange| {
        let goes_there =
            |(action, _): &&(String, String)| route::route_of(action) == route::route_of(&asked.sent.message.url);
        after.forms.iter().filter(goes_there).any(|form| !before.forms.contains(form))
    };
    evidence.only_asks = !has_stored
        && !evidence.has_lasted
        && !has_form
        && entered.iter().all(|it| it.kind != EntryKind::Text)
        && answered.is_some_and(asks_on);
    evidence.signs_out = !has_content
        && !has_stored
        && !before.asks_password
        && anew.asks_password
        && (after.asks_password
            || sent.iter().any(|it| it.reply.as_ref().is_some_and(|reply| reply.header("set-cookie").is_some())));
}

/// True if a line or a field that the action changed is so on the page opened anew too.
pub fn has_lasted(before: &PageSnapshot, after: &PageSnapshot, anew: &PageSnapshot) -> bool {
    let came = after.lines.iter().any(|line| !before.lines.contains(line) && anew.lines.contains(line));
    let went = before
        .lines
        .iter()
        .any(|line| !after.lines.contains(line) && !anew.lines.contains(line) && !before.messages.contains(line));
    // What a menu or a dialog showed is gone from a page opened anew whatever was done, and that page lacks more then.
    let is_like_after = anew.lines.iter().all(|line| after.lines.contains(line)) && !anew.lines.is_empty();
    let is_set = |new: &&FieldState| {
        before.fields.iter().any(|old| old.target == new.target && old.value != new.value && !new.value.is_empty())
    };
    came || (went && is_like_after) || after.fields.iter().filter(is_set).any(|field| anew.fields.contains(field))
}
