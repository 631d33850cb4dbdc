//! Reading the parts of a fixture.

use super::complete::Claim;
use crate::author::record::Draft;
use crate::support::files;
use crate::support::layout::Node;

/// A fixture's case before the reference has seen it, or why it cannot be a case.
pub(super) type Question = Result<(Draft, Claim), String>;

/// An object in a fixture. As in Pineapple's own tests, a null entry counts as an absent one.
#[derive(Clone, Copy)]
pub(super) struct Object<'a>(pub &'a [(String, Node<'a>)]);

impl<'a> Object<'a> {
    pub fn new(node: &'a Node<'a>, what: &str) -> Result<Self, String> {
        if let Node::Object(entries) = node { Ok(Self(entries)) } else { Err(format!("{what} must be an object")) }
    }

    pub fn get(self, key: &str) -> Option<&'a Node<'a>> {
        let found = self.0.iter().find(|(name, _)| name == key).map(|(_, node)| node);
        found.filter(|node| !matches!(node, Node::Scalar("null")))
    }

    pub fn object(self, key: &str) -> Result<Self, String> {
        self.get(key).map_or(Ok(Self(&[])), |node| Self::new(node, key))
    }

    pub fn list(self, key: &str) -> Result<&'a [Node<'a>], String> {
        match self.get(key) {
            None => Ok(&[]),
            Some(Node::List(elements)) => Ok(elements),
            Some(_) => Err(format!("{key} must be a list")),
        }
    }

    pub fn rows(self, key: &str) -> Result<Vec<Self>, String> {
        self.list(key)?.iter().map(|row| Self::new(row, &format!("each entry of {key}"))).collect()
    }

    pub fn typed<T: serde::de::DeserializeOwned>(self, key: &str, kind: &str) -> Result<Option<T>, String> {
        let parsed = self.get(key).map(|node| serde_json::from_str(&node.inline()));
        parsed.transpose().map_err(|_| format!("{key} must be {kind}"))
    }

    pub fn string(self, key: &str) -> Result<Option<String>, String> {
        self.typed(key, "a string")
    }

    pub fn strings(self, key: &str) -> Result<Vec<String>, String> {
        Ok(self.typed(key, "a list of strings")?.unwrap_or_default())
    }

    /// Refuses any other key but a remark, since it may ask for something that the case would then leave out.
    pub fn only(self, known: &[&str]) -> Result<Self, String> {
        let is_known = |key: &str| {
            known.contains(&key) || ["name", "description", "notes"].contains(&key) || key.starts_with(['_', '$'])
        };
        let Some((key, _)) = self.0.iter().find(|(key, _)| !is_known(key)) else { return Ok(self) };
        let like = files::closest(key, known.iter().copied());
        Err(format!(
            "a case has nothing like the key {key:?}{}",
            like.map_or(String::new(), |k| format!("; did you mean {k:?}?"))
        ))
    }

    pub fn node(self) -> Node<'a> {
        Node::Object(self.0.to_vec())
    }
}

/// A request or a result, as JSON.
pub(super) fn frame(common: Node, items: Vec<Node>) -> String {
    Node::Object(vec![("common".to_owned(), common), ("items".to_owned(), Node::List(items))]).inline()
}
