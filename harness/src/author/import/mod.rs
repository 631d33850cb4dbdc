//! Turns Pineapple's own fixtures into cases.
//!
//! A fixture is looser than a case: it may leave fields out, round numbers, or give part of an error. The reference
//! fills in the rest, but only where it agrees with what the fixture does say.

mod complete;
mod operator;
mod pipeline;

use anyhow::Result;

use self::complete::Claim;
use crate::author::record::Draft;
use crate::judge::Oracle;
use crate::support::files;
use crate::support::layout::Node;

/// What became of one case of a fixture.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Imported {
    /// Its name in the fixture. `None` for an error fixture, which is one case.
    pub name: Option<String>,
    pub conversion: Conversion,
}

/// Each `text` is a case file.
#[derive(Clone, Debug)]
pub enum Conversion {
    /// The case asks all that the fixture does, and the reference passes it.
    Exact {
        text: String,
    },
    /// The case asks less than the fixture, or the reference does not pass it.
    Doubtful {
        text: String,
        reason: String,
    },
    Impossible {
        reason: String,
    },
}

/// A fixture's case before the reference has seen it, or why it cannot be a case.
type Question = Result<(Draft, Claim), String>;

/// The cases of a fixture of any kind. `origin` names it in their notes. The inner error says why it is no fixture.
pub fn convert(text: &str, origin: &str, oracle: &Oracle) -> Result<Result<Vec<Imported>, String>> {
    let questions = match questions(text, origin) {
        Ok(questions) => questions,
        Err(cause) => return Ok(Err(cause)),
    };
    let mut imported = Vec::new();
    for (name, question) in questions {
        let conversion = match question {
            Ok((draft, claim)) => {
                complete::convert(&Draft { note: Some(format!("Imported from {origin}.")), ..draft }, &claim, oracle)?
            }
            Err(reason) => Conversion::Impossible { reason },
        };
        imported.push(Imported { name, conversion });
    }
    Ok(Ok(imported))
}

fn questions(text: &str, origin: &str) -> Result<Vec<(Option<String>, Question)>, String> {
    let root = Node::parse(text)?;
    let file = Object::new(&root, "a fixture")?;
    let title = file.string("name")?.or(file.string("operator")?).filter(|name| !name.trim().is_empty());
    let title = title.unwrap_or(origin.to_owned());
    let titled = |question: Question, title| question.map(|(draft, claim)| (Draft { title, ..draft }, claim));
    let read = match () {
        () if file.get("expected_error").is_some() => return Ok(vec![(None, titled(pipeline::error(file), title))]),
        () if file.get("operator").is_some() => operator::question,
        () if file.get("config").is_some() && file.get("cases").is_some() => pipeline::question,
        () => return Err("this is no fixture: it needs config and cases, operator and cases, or expected_error".into()),
    };
    let cases = file.list("cases")?;
    if cases.is_empty() {
        return Err("the fixture has no cases".to_owned());
    }
    let question = |(case, number): (&Node, usize)| {
        let case = Object::new(case, "a case");
        let name = case.as_ref().ok().and_then(|case| case.string("name").ok()?).unwrap_or(format!("case {number}"));
        let question = titled(case.and_then(|case| read(file, case)), format!("{title}: {name}"));
        (Some(name), question)
    };
    Ok(cases.iter().zip(1..).map(question).collect())
}

/// An object in a fixture. As in Pineapple's own tests, a null entry counts as an absent one.
#[derive(Clone, Copy)]
struct Object<'a>(&'a [(String, Node<'a>)]);

impl<'a> Object<'a> {
    fn new(node: &'a Node<'a>, what: &str) -> Result<Self, String> {
        if let Node::Object(entries) = node { Ok(Self(entries)) } else { Err(format!("{what} must be an object")) }
    }

    fn get(self, key: &str) -> Option<&'a Node<'a>> {
        let found = self.0.iter().find(|(name, _)| name == key).map(|(_, node)| node);
        found.filter(|node| !matches!(node, Node::Scalar("null")))
    }

    fn object(self, key: &str) -> Result<Self, String> {
        self.get(key).map_or(Ok(Self(&[])), |node| Self::new(node, key))
    }

    fn list(self, key: &str) -> Result<&'a [Node<'a>], String> {
        match self.get(key) {
            None => Ok(&[]),
            Some(Node::List(elements)) => Ok(elements),
            Some(_) => Err(format!("{key} must be a list")),
        }
    }

    fn rows(self, key: &str) -> Result<Vec<Self>, String> {
        self.list(key)?.iter().map(|row| Self::new(row, &format!("each entry of {key}"))).collect()
    }

    fn typed<T: serde::de::DeserializeOwned>(self, key: &str, kind: &str) -> Result<Option<T>, String> {
        let parsed = self.get(key).map(|node| serde_json::from_str(&node.inline()));
        parsed.transpose().map_err(|_| format!("{key} must be {kind}"))
    }

    fn string(self, key: &str) -> Result<Option<String>, String> {
        self.typed(key, "a string")
    }

    fn strings(self, key: &str) -> Result<Vec<String>, String> {
        Ok(self.typed(key, "a list of strings")?.unwrap_or_default())
    }

    /// Refuses any other key but a remark, since it may ask for something that the case would then leave out.
    fn only(self, known: &[&str]) -> Result<Self, String> {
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

    fn node(self) -> Node<'a> {
        Node::Object(self.0.to_vec())
    }
}

/// A request or a result, as JSON.
fn frame(common: Node, items: Vec<Node>) -> String {
    Node::Object(vec![("common".to_owned(), common), ("items".to_owned(), Node::List(items))]).inline()
}
