//! ARIA snapshots, as Playwright writes them: reading one, and holding a page's tree against it.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::yaml::{self, Kind, Node};
use crate::{Source, TextRule, TextTest};

/// An element of the page that has a role, or a text, whose role is "text".
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct AriaNode {
    pub role: String,
    pub name: String,
    /// Its states, and its properties with their slash, such as `/url`.
    pub attributes: BTreeMap<String, String>,
    pub children: Vec<AriaNode>,
}

/// What a snapshot asks of one node.
#[derive(Debug, Default)]
pub struct AriaPattern {
    written: String,
    role: String,
    name: Option<TextRule>,
    attributes: Vec<(String, TextRule)>,
    children: Vec<AriaPattern>,
    /// The node has no other children, and with "deep-equal" neither have those.
    mode: String,
}

const STATES: [&str; 7] = ["active", "checked", "disabled", "expanded", "level", "pressed", "selected"];

impl AriaPattern {
    pub fn parse(snapshot: &str) -> Result<Self, String> {
        let root = yaml::parse(&Source::new("", snapshot)).map_err(|problem| problem.message)?;
        let mut pattern = Self::default();
        pattern.add_children(&root)?;
        if pattern.children.is_empty() { Err("it is a list, as in `- heading \"Orders\"`".into()) } else { Ok(pattern) }
    }

    fn add_children(&mut self, list: &Node) -> Result<(), String> {
        for item in list.items() {
            let entries = item.entries().iter().map(|(key, value)| (key, Some(value)));
            for (key, value) in entries.chain(item.text().map(|_| (item, None))) {
                let (key, text) = (key.text().unwrap_or_default(), value.and_then(Node::text).unwrap_or_default());
                match key {
                    "/children" if ["contain", "equal", "deep-equal"].contains(&text) => self.mode = text.to_owned(),
                    "/url" | "/placeholder" => self.attributes.push((key.to_owned(), rule_for(text))),
                    "text" => self.children.push(Self::text(text)),
                    _ => {
                        let mut child = Self::of_key(key)?;
                        match value.map(|it| (it, &it.kind)) {
                            Some((list, Kind::List(_))) => child.add_children(list)?,
                            _ => child.children.extend((!text.is_empty()).then(|| Self::text(text))),
                        }
                        self.children.push(child);
                    }
                }
            }
        }
        Ok(())
    }

    fn text(text: &str) -> Self {
        Self { written: format!("text: {text}"), role: "text".into(), name: Some(rule_for(text)), ..Self::default() }
    }

    /// Such as `heading "Orders" [level=1]`.
    fn of_key(key: &str) -> Result<Self, String> {
        static KEY: LazyLock<regress::Regex> = LazyLock::new(|| {
            regress::Regex::new(r#"^([a-z]+)\s*("(?:\\.|[^"\\])*"|/.*/)?((?:\s*\[[^\]]*\])*)\s*$"#)
                .expect("the pattern is fixed")
        });
        let found = KEY.find(key).ok_or_else(|| format!("`{key}` is not a role with a name in quotes"))?;
        let [role, name, states] = [1, 2, 3].map(|group| found.group(group).map_or("", |range| &key[range]));
        if !crate::ROLES.split(' ').chain(["iframe"]).any(|known| known == role) {
            return Err(format!("`{role}` is not an ARIA role"));
        }
        let name = match name.chars().next() {
            Some('"') => {
                Some(TextTest::Equals(squeeze(&serde_json::from_str::<String>(name).unwrap_or_default())).into())
            }
            first => first.map(|_| rule_for(name)),
        };
        let mut pattern = Self { written: key.to_owned(), role: role.to_owned(), name, ..Self::default() };
        for state in states.split(['[', ']']).map(str::trim).filter(|it| !it.is_empty()) {
            let (name, value) = state.split_once('=').unwrap_or((state, "true"));
            if !STATES.contains(&name.trim()) {
                return Err(format!("`{name}` is none of {}", STATES.join(", ")));
            }
            pattern.attributes.push((name.trim().to_owned(), TextTest::Equals(value.trim().to_owned()).into()));
        }
        Ok(pattern)
    }

    /// Absent if the snapshot holds for `root`, or for anything in it. Otherwise the line to blame.
    pub fn mismatch(&self, root: &AriaNode) -> Option<&str> {
        let anywhere = |test: &dyn Fn(&AriaNode) -> bool| root.all().into_iter().any(test);
        if anywhere(&|node| self.has_children_of(node, false)) {
            return None;
        }
        let mut blamed = self;
        while let Some(child) = blamed.children.iter().find(|it| !anywhere(&|node| it.matches(node, false))) {
            blamed = child;
            if !anywhere(&|node| child.is_like(node)) {
                break;
            }
        }
        Some(&blamed.written)
    }

    fn is_like(&self, node: &AriaNode) -> bool {
        let has = |(name, rule): &(String, TextRule)| rule.matches(node.attributes.get(name).map_or("false", |it| it));
        (self.role == node.role || (self.role == "image" && node.role == "img"))
            && self.name.as_ref().is_none_or(|name| name.matches(&node.name))
            && self.attributes.iter().all(has)
    }

    fn matches(&self, node: &AriaNode, is_deep: bool) -> bool {
        self.is_like(node) && self.has_children_of(node, is_deep)
    }

    fn has_children_of(&self, node: &AriaNode, is_deep: bool) -> bool {
        let is_deep = self.mode == "deep-equal" || (is_deep && self.mode.is_empty());
        let mut rest = node.children.iter();
        (!(is_deep || self.mode == "equal") || self.children.len() == node.children.len())
            && self.children.iter().all(|wanted| rest.any(|child| wanted.matches(child, is_deep)))
    }
}

impl AriaNode {
    fn all(&self) -> Vec<&Self> {
        std::iter::once(self).chain(self.children.iter().flat_map(Self::all)).collect()
    }

    /// The lines that a snapshot would have for those with that role.
    pub fn lines_with_role(&self, role: &str) -> Vec<String> {
        let line = |node: &Self| {
            let states = node.attributes.iter().filter(|(name, _)| !name.starts_with('/'));
            let states = String::from_iter(states.map(|(name, value)| format!(" [{name}={value}]")));
            format!("{role} {}{states}", serde_json::Value::from(&*node.name))
        };
        self.all().into_iter().filter(|it| it.role == role).map(line).collect()
    }
}

fn rule_for(text: &str) -> TextRule {
    match text.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')).filter(|it| !it.is_empty()) {
        // A path looks like a pattern.
        Some(pattern) => TextTest::Pattern(format!("^{}$|{pattern}", regress::escape(text))).into(),
        None => TextTest::Equals(squeeze(text)).into(),
    }
}

fn squeeze(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}
