//! A page's DOM at one moment. `crates/browser/page/trace` writes it, and the viewer builds it again.

use serde::de::value::MapAccessDeserializer;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

#[derive(Clone, Debug, PartialEq, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Document {
    pub url: String,
    /// What its relative addresses start from.
    pub base: String,
    pub width: u32,
    pub height: u32,
    /// It has no doctype.
    pub is_quirky: bool,
    /// It was shown with `prefers-color-scheme: dark`.
    pub is_dark: bool,
    /// The keys among the resources of the sheets that a script has adopted.
    pub sheets: Vec<String>,
    pub root: Element,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Node {
    Text(String),
    Element(Box<Element>),
}

/// Scripts, comments and event handlers are left out.
#[derive(Clone, Debug, PartialEq, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Element {
    pub tag: String,
    /// Absent for HTML's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub attributes: Vec<(String, String)>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub children: Vec<Node>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shadow: Option<ShadowRoot>,
    /// What an iframe showed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frame: Option<Box<Document>>,
    /// A key among the resources: the sheet of a `style` or a `link`, or the picture of an `img` or a `canvas`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resource: Option<String>,
    /// Of a field. A password is as many dots.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    /// Of a checkbox or a radio button, and of an option.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub is_chosen: Option<bool>,
    /// From the left and from the top. The document's own is on its root.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scroll: Option<(f64, f64)>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub top_layer: Option<TopLayer>,
    /// The pseudo-classes that it matched and that a copy of it would not, such as `hover`, `focus` and `defined`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub states: Vec<String>,
    /// How many pixels of an `img`'s picture make one of the page, if a `srcset` has said so.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub density: Option<f64>,
    /// The step's target matches it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_target: bool,
}

#[derive(Clone, Debug, PartialEq, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ShadowRoot {
    pub children: Vec<Node>,
    /// As a document's.
    pub sheets: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TopLayer {
    Modal,
    Popover,
}

/// A sheet's own addresses start from its key, or from the document's base if the key begins with `inline:`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Resource {
    Text { media_type: String, text: String },
    Bytes { media_type: String, base64: String },
}

impl Document {
    /// The places for the documents of its own frames, in order.
    pub fn frames_mut(&mut self) -> Vec<&mut Option<Box<Self>>> {
        fn add<'a>(element: &'a mut Element, places: &mut Vec<&'a mut Option<Box<Document>>>) {
            let Element { frame, shadow, children, .. } = element;
            places.extend(frame.is_some().then_some(frame));
            for child in shadow.iter_mut().flat_map(|root| &mut root.children).chain(children) {
                if let Node::Element(child) = child {
                    add(child, places);
                }
            }
        }
        let mut places = Vec::new();
        add(&mut self.root, &mut places);
        places
    }
}

impl Element {
    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(own, _)| own == name).map(|(_, value)| value.as_str())
    }

    pub fn text(&self) -> String {
        let text_of = |child: &Node| match child {
            Node::Text(text) => text.clone(),
            Node::Element(element) => element.text(),
        };
        self.children.iter().map(text_of).collect()
    }

    /// Itself and all within it, through shadow roots and frames.
    pub fn visit(&self, visitor: &mut impl FnMut(&Self)) {
        visitor(self);
        self.frame.iter().for_each(|document| document.root.visit(visitor));
        for child in self.shadow.iter().flat_map(|root| &root.children).chain(&self.children) {
            if let Node::Element(child) = child {
                child.visit(visitor);
            }
        }
    }
}

impl Resource {
    pub fn size(&self) -> usize {
        match self {
            Self::Text { text, .. } => text.len(),
            Self::Bytes { base64, .. } => base64.len() / 4 * 3,
        }
    }
}

/// A derived one would copy each element once for every element around it.
impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct NodeVisitor;
        impl<'de> Visitor<'de> for NodeVisitor {
            type Value = Node;

            fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str("a text or an element")
            }

            fn visit_str<E>(self, text: &str) -> Result<Node, E> {
                Ok(Node::Text(text.to_owned()))
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Node, A::Error> {
                Deserialize::deserialize(MapAccessDeserializer::new(map)).map(Node::Element)
            }
        }
        deserializer.deserialize_any(NodeVisitor)
    }
}
