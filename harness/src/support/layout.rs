//! The one layout of our JSON files. It moves white space only: keys keep their order, and numbers their spelling.

use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

const WIDTH: usize = 120;
/// Elements up to this long share lines, so that a hundred small rows stay readable.
const SMALL: usize = 36;

/// JSON with each scalar as it was spelt.
#[derive(Clone, Debug)]
pub enum Node<'a> {
    Scalar(&'a str),
    List(Vec<Node<'a>>),
    Object(Vec<(String, Node<'a>)>),
}

impl<'a> Node<'a> {
    /// `text` must have been parsed before, so that its depth is known to be within bounds.
    pub(crate) fn of_valid(text: &'a str) -> serde_json::Result<Self> {
        let text = text.trim();
        Ok(match text.as_bytes().first() {
            Some(b'[') => {
                let elements: Vec<&RawValue> = serde_json::from_str(text)?;
                Node::List(elements.into_iter().map(|raw| Self::of_valid(raw.get())).collect::<Result<_, _>>()?)
            }
            Some(b'{') => {
                let Entries(entries) = serde_json::from_str(text)?;
                let entries = entries.into_iter().map(|(key, raw)| Ok((key, Self::of_valid(raw.get())?)));
                Node::Object(entries.collect::<serde_json::Result<_>>()?)
            }
            _ => Node::Scalar(text),
        })
    }

    pub fn parse(text: &'a str) -> Result<Self, String> {
        pine_reference::json::parse::<pine_reference::Value>(text)?;
        Self::of_valid(text).map_err(|error| error.to_string())
    }

    /// An entry of an object.
    pub fn entry(&mut self, key: &str) -> Option<&mut Node<'a>> {
        let Node::Object(entries) = self else { return None };
        entries.iter_mut().find(|(name, _)| name == key).map(|(_, node)| node)
    }

    /// Adds an entry to an object.
    pub(crate) fn push(&mut self, key: &str, node: Node<'a>) {
        if let Node::Object(entries) = self {
            entries.push((key.to_owned(), node));
        }
    }

    /// On one line.
    pub fn inline(&self) -> String {
        let mut line = String::new();
        self.write_inline(&mut line, usize::MAX);
        line
    }

    /// Stops soon after `line` is longer than `most` bytes, so that a large value is not written out to learn that it
    /// does not fit.
    fn write_inline(&self, line: &mut String, most: usize) {
        let write_all = |line: &mut String, parts: &mut dyn Iterator<Item = (Option<&String>, &Node)>| {
            for (position, (key, node)) in parts.enumerate() {
                if line.len() > most {
                    break;
                }
                line.push_str(if position == 0 { "" } else { ", " });
                line.extend(key.map(|key| label(key)));
                node.write_inline(line, most);
            }
        };
        match self {
            Node::Scalar(text) => line.push_str(text),
            Node::List(elements) => {
                line.push('[');
                write_all(line, &mut elements.iter().map(|node| (None, node)));
                line.push(']');
            }
            Node::Object(entries) => {
                line.push('{');
                write_all(line, &mut entries.iter().map(|(key, node)| (Some(key), node)));
                line.push('}');
            }
        }
    }

    /// As a file: the outermost object has one entry to a line, and what fits on a line stays on one.
    pub fn file(&self) -> String {
        self.spread(0) + "\n"
    }

    /// As a value that starts in `column`, on a line indented by `indent`.
    pub fn laid_out(&self, indent: usize, column: usize) -> String {
        let mut inline = String::new();
        // A character has at most four bytes.
        self.write_inline(&mut inline, 4 * WIDTH);
        if column + inline.chars().count() < WIDTH { inline } else { self.spread(indent) }
    }

    fn spread(&self, indent: usize) -> String {
        let inner = indent + 2;
        let (open, lines, close) = match self {
            Node::List(elements) if !elements.is_empty() => ('[', list_lines(elements, inner), ']'),
            Node::Object(entries) if !entries.is_empty() => {
                let line = |(key, node): &(String, Node)| {
                    label(key) + &node.laid_out(inner, inner + label(key).chars().count())
                };
                ('{', entries.iter().map(line).collect(), '}')
            }
            _ => return self.inline(),
        };
        let margin = " ".repeat(inner);
        format!("{open}\n{margin}{}\n{}{close}", lines.join(&format!(",\n{margin}")), " ".repeat(indent))
    }
}

fn list_lines(elements: &[Node], indent: usize) -> Vec<String> {
    let laid_out: Vec<String> = elements.iter().map(|node| node.laid_out(indent, indent)).collect();
    if laid_out.iter().any(|element| element.chars().count() > SMALL) {
        return laid_out;
    }
    let mut lines: Vec<String> = Vec::new();
    for element in laid_out {
        match lines.last_mut() {
            Some(line) if indent + line.chars().count() + element.chars().count() + 3 <= WIDTH => {
                *line += &format!(", {element}");
            }
            _ => lines.push(element),
        }
    }
    lines
}

fn label(key: &str) -> String {
    format!("{}: ", serde_json::Value::from(key))
}

/// Any value as a file in this layout.
pub fn to_file(value: &impl serde::Serialize) -> serde_json::Result<String> {
    Ok(Node::of_valid(&serde_json::to_string(value)?)?.file())
}

struct Entries<'a>(Vec<(String, &'a RawValue)>);

impl<'de> Deserialize<'de> for Entries<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Entries(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Entries<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}
