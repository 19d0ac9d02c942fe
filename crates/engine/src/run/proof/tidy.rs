//! Deleting what a trial made, for a flow that deletes its own records and was kept from doing so.

use trodden_flow::{Message, Request};

use super::body::Body;
use super::carry::id_made;
use super::observe::Observation;
use super::tap::{Fate, Write};
use super::writes::{is_deletion, is_edit, is_id, path_of};
use crate::run::execution::Execution;

/// Sends the flow's own deletion for each record that the trial really made, by the id that the app gave for it.
/// False if a record that the flow would have deleted is left.
pub(super) async fn delete_as_the_flow_would(
    execution: &mut Execution<'_>,
    seen: &Observation,
    writes: &[Write],
) -> bool {
    let was_sent = |effect: usize| writes.iter().find(|write| write.effect == Some(effect) && write.fate == Fate::Sent);
    let creations = seen.effects.iter().enumerate().filter(|(_, it)| {
        !it.is_refused && (it.write.has_created() || !is_edit(&it.write.request)) && !is_deletion(&it.write.request)
    });
    let made: Vec<_> = creations.filter_map(|(index, effect)| Some((&effect.write, was_sent(index)?))).collect();
    let mut is_tidy = true;
    for (index, deletion) in seen.effects.iter().enumerate().filter(|(_, effect)| is_deletion(&effect.write.request)) {
        if made.is_empty() || was_sent(index).is_some() {
            continue;
        }
        let latest = latest_to_site_of(&deletion.write, writes);
        let request = made.iter().find_map(|(then, now)| request_for(&deletion.write, then, now, latest?));
        is_tidy &= match request {
            Some(request) => execution.request(&request, false, &execution.progress(0)).await.is_ok(),
            None => false,
        };
    }
    is_tidy
}

/// One site's tokens are not for another.
fn latest_to_site_of<'a>(write: &Write, writes: &'a [Write]) -> Option<&'a Write> {
    let site = |write: &Write| url::Url::parse(&write.request.url).ok().map(|url| url.origin());
    writes.iter().rfind(|other| site(other) == site(write))
}

/// `deletion` for the record that `now` made, if in the observed run it was for the one that `then` made. `latest`
/// gives this session's tokens.
fn request_for(deletion: &Write, then: &Write, now: &Write, latest: &Write) -> Option<Request> {
    let (old_id, new_id) = (id_made(then.reply.as_ref()?)?, id_made(now.reply.as_ref()?)?);
    let path = path_of(&deletion.request.url);
    let collection =
        path.split_inclusive('/').take_while(|part| part.trim_end_matches('/') != old_id).collect::<String>();
    // Another collection may have a record with the same id.
    let rest = path[collection.len()..]
        .strip_prefix(&old_id)
        .filter(|_| format!("{}/", path_of(&then.request.url)).starts_with(&collection))?;
    // A reply may lead to the record's parent, which was there before. Nor is anything below the record known to be new.
    if path_of(&now.request.url).split('/').skip(collection.matches('/').count()).any(|part| part == new_id)
        || rest.split('/').any(is_id)
    {
        return None;
    }
    let mut url = url::Url::parse(&deletion.request.url).ok()?;
    url.set_path(&format!("{collection}{new_id}{rest}"));

    let mut body = Body::of(&deletion.request);
    for (name, value) in Body::of(&latest.request).fields() {
        if ["csrf", "token", "nonce"].iter().any(|word| name.to_lowercase().contains(word)) && body.get(&name).is_some()
        {
            body.set(&name, Some(&value));
        }
    }
    let is_kept =
        |name: &str| !["cookie", "content-type", "content-length", "accept-encoding"].contains(&&*name.to_lowercase());
    let kind = deletion.request.header("content-type").map(|kind| ("content-type".to_owned(), kind.to_owned()));
    let headers = latest.request.headers.iter().filter(|(name, _)| is_kept(name)).cloned().chain(kind).collect();
    let method = serde_json::from_value(deletion.request.method.as_str().into()).ok()?;
    Some(Request {
        method,
        url: url.into(),
        message: Message { headers, body: body.to_text(), json: None },
        ..Request::default()
    })
}

#[cfg(test)]
mod tests {
    use trodden_browser::Reply;

    use super::super::{Role, request};
    use super::*;

    fn write(line: &str, leads_to: &str) -> Write {
        Write {
            request: request(line, ""),
            role: Role::Effect,
            shape: String::new(),
            kind: String::new(),
            step: 0,
            reply: Some(Reply { status: 303, headers: vec![("Location".into(), leads_to.into())], body: Vec::new() }),
            effect: None,
            fate: Fate::Sent,
        }
    }

    #[test]
    fn only_a_record_that_the_trial_made_is_deleted() {
        for (creation, deletion, path) in [
            ("POST /books/new", "DELETE /books/7", Some("/books/8")),
            ("POST /books/new", "DELETE /books/3", None),
            ("POST /books/new", "DELETE /authors/7", None),
            ("POST /books/new", "DELETE /books/7/reviews/2", None),
            ("POST /books/8/reviews", "DELETE /books/7", None),
        ] {
            let (then, now) = (write(creation, "/books/7"), write(creation, "/books/8"));
            let url = request_for(&write(deletion, ""), &then, &now, &now).map(|request| request.url);
            assert_eq!(url, path.map(|path| format!("http://app.test{path}")), "{creation}, {deletion}");
        }
    }

    #[test]
    fn tokens_are_taken_from_a_write_to_the_same_site() {
        let mut writes = [write("POST /books", ""), write("POST /events", "")];
        writes[1].request.url = "http://other.test/events".into();
        let latest = latest_to_site_of(&write("DELETE /books/7", ""), &writes);
        assert_eq!(latest.map(|write| &*write.request.url), Some("http://app.test/books"));
    }
}
