//! Sending a page's forms as a browser would, with no browser.

use regex::Regex;
use serde_json::Value;

use super::Studio;
use crate::support::wait_until;

/// With the fields that it had when its page was drawn.
pub struct Form<'a> {
    studio: &'a Studio,
    action: String,
    fields: Vec<(String, String)>,
}

/// An answer or a page, without its markup.
pub struct Words {
    pub text: String,
    is_refusal: bool,
}

crate::support::can_say!(Words, |it| it.text);

fn unescaped(html: &str) -> String {
    let character = |found: &regex::Captures<'_>| char::from(found[1].parse::<u8>().unwrap()).to_string();
    Regex::new(r"&#(\d+);").unwrap().replace_all(html, character).into_owned()
}

fn text_in(html: &str) -> String {
    unescaped(&Regex::new("<[^>]*>").unwrap().replace_all(html, ""))
}

fn attribute(tag: &str, name: &str) -> Option<String> {
    Some(unescaped(tag.split_once(&format!(" {name}=\""))?.1.split_once('"')?.0))
}

impl Studio {
    /// The one whose `id` or `aria-label` or `action` is `name`.
    #[track_caller]
    pub(super) fn form(&self, page: &str, name: &str) -> Form<'_> {
        let page = self.get(page).1;
        let mut forms = page.split("<form").skip(1).filter_map(|it| it.split_once("</form>")?.0.split_once('>'));
        let is_it =
            |tag: &str| ["id", "aria-label", "action"].iter().any(|it| attribute(tag, it).as_deref() == Some(name));
        let (tag, inner) = forms.find(|(tag, _)| is_it(tag)).unwrap_or_else(|| panic!("no form {name} in {page}"));
        let controls = Regex::new(r"(?s)<input[^>]*>|<select.*?</select>|<textarea.*?</textarea>").unwrap();
        let field = |control: &str| {
            let (tag, inner) = control.split_once('>')?;
            let value = if tag.starts_with("<select") {
                let options = Vec::from_iter(inner.split("<option").skip(1).filter_map(|it| it.split_once('>')));
                let (tag, words) = options.iter().find(|(tag, _)| tag.contains("selected")).or(options.first())?;
                attribute(tag, "value").unwrap_or_else(|| text_in(words))
            } else if tag.contains("checkbox") {
                tag.contains(" checked").then(|| "on".to_owned())?
            } else {
                attribute(tag, "value").unwrap_or_else(|| text_in(inner.trim_start_matches('\n')))
            };
            Some((attribute(tag, "name")?, value))
        };
        let fields = controls.find_iter(inner).filter_map(|it| field(it.as_str())).collect();
        Form { studio: self, action: attribute(tag, "action").unwrap(), fields }
    }

    /// Once the page has those words.
    #[track_caller]
    pub(super) fn comes_to_show(&self, page: &str, words: &str) -> Words {
        let mut text = String::new();
        wait_until(&format!("{page} shows {words}"), || {
            let whole = self.get(page).1;
            let html = whole.split_once("<main").unwrap().1.split_once("</main>").unwrap().0;
            text = text_in(html);
            assert!(text.contains(words) || !html.contains("notice bad"), "{text}");
            // Drawing a page is work, for which the cores are needed elsewhere.
            text.contains(words) || (std::thread::sleep(std::time::Duration::from_millis(100)), false).1
        });
        Words { text, is_refusal: false }
    }
}

impl Form<'_> {
    fn answer(&self, typed: &[(&str, &str)]) -> Words {
        let kept = self.fields.iter().filter(|(name, _)| !typed.iter().any(|(other, _)| name == other));
        let all = kept.map(|(name, value)| (&**name, &**value)).chain(typed.iter().copied());
        let body = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(all).finish();
        let reply = self.studio.call("POST", &self.action, &body).1;
        let answer: Value = serde_json::from_str(reply.split_once("\r\n\r\n").unwrap().1).expect(&reply);
        let [go, say, ask, problem] =
            ["go", "say", "ask", "problem"].map(|key| answer[key].as_str().unwrap_or_default());
        Words { text: [go, say, ask, &text_in(problem)].concat(), is_refusal: !problem.is_empty() }
    }

    #[track_caller]
    pub fn takes(&self, typed: &[(&str, &str)]) -> Words {
        let answer = self.answer(typed);
        assert!(!answer.is_refusal, "{}", answer.text);
        answer
    }

    #[track_caller]
    pub fn refuses(&self, typed: &[(&str, &str)]) -> Words {
        let answer = self.answer(typed);
        assert!(answer.is_refusal, "{}", answer.text);
        answer
    }
}
