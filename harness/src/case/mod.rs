//! One case file.

mod expect;
mod feature;
mod job;

use std::collections::BTreeSet;
use std::path::PathBuf;

pub use expect::{Alternative, Expect, ExpectedError, ExpectedPhase, ExpectedProbe};
pub use feature::Feature;
use pine_reference::frame::StorageMode;
use pine_reference::{Profile, Row, Value};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::files;
use crate::layout::Node;

/// The keys of a case, in the order that [`canonical`] puts them.
const KEYS: [&str; 12] = [
    "$schema",
    "title",
    "note",
    "covers",
    "profiles",
    "needs",
    "config",
    "resources",
    "downstream",
    "data",
    "session",
    "expect",
];
/// The most times that a session may repeat a request or close the engine.
const MAX_TIMES: u32 = 1000;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a case: an object with title, config, data and expect")]
#[non_exhaustive]
pub struct Case {
    /// Its path under the folder of cases, without `.json`.
    #[serde(skip)]
    pub id: String,
    /// `None` for an embedded case.
    #[serde(skip)]
    pub path: Option<PathBuf>,
    /// The text of the file.
    #[serde(skip)]
    pub source: String,
    /// All that it needs: what it says, and what its content implies.
    #[serde(skip)]
    pub needs: BTreeSet<Feature>,
    /// The mode that its config names, if it does.
    #[serde(skip)]
    pub fixed_storage: Option<StorageMode>,

    #[serde(default, rename = "$schema")]
    _schema: String,
    pub title: String,
    #[serde(default)]
    pub note: String,
    #[serde(default)]
    pub covers: Vec<String>,
    #[serde(default = "all_profiles")]
    pub profiles: Vec<Profile>,
    #[serde(default, rename = "needs")]
    pub declared_needs: BTreeSet<Feature>,
    pub config: Box<RawValue>,
    pub resources: Option<Box<RawValue>>,
    pub downstream: Option<Downstream>,
    pub data: Box<RawValue>,
    pub session: Option<Session>,
    pub expect: Expect,
}

fn all_profiles() -> Vec<Profile> {
    Profile::ALL.to_vec()
}

/// What a stand-in server answers.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with status, and body or text")]
#[non_exhaustive]
pub struct Downstream {
    pub status: Option<u16>,
    pub body: Option<Box<RawValue>>,
    pub text: Option<String>,
}

/// What happens on the engine beside one run of `data`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "an object")]
#[non_exhaustive]
pub struct Session {
    pub compile: bool,
    pub before: Vec<Box<RawValue>>,
    pub closed_first: bool,
    pub repeat: Option<u32>,
    pub beside: Vec<Box<RawValue>>,
    pub cancel_after_ms: Option<u64>,
    pub closes: Option<u32>,
}

impl Case {
    /// An error gives the cause and the place, but not the file.
    pub fn parse(id: &str, text: &str) -> Result<Self, String> {
        let (mut case, whole): (Self, Value) = files::parse_both(text)?;
        (case.id, case.source) = (id.to_owned(), text.to_owned());
        let config: &Row = whole.get("config").as_map().ok_or("config must be an object")?;
        case.check(&whole)?;
        case.fixed_storage = config
            .get("storage_mode")
            .map(|mode| if mode.as_str() == Some("column") { StorageMode::Column } else { StorageMode::Row });
        case.needs = feature::implied(&case, whole.get("config"));
        case.needs.extend(&case.declared_needs);
        Ok(case)
    }

    fn check(&self, whole: &Value) -> Result<(), String> {
        let session = self.session.clone().unwrap_or_default();
        let downstream = self.downstream.as_ref();
        // serde would read a list as a struct's fields in order.
        let expect = whole.get("expect");
        let errors = expect.get("any_of").as_list().into_iter().flatten().chain([expect]).map(|one| one.get("error"));
        let mut objects = errors.chain([expect, whole.get("session"), whole.get("downstream")]);
        let faults = [
            (objects.any(|part| part.as_list().is_some()), "session, downstream, expect and error must be objects"),
            (self.title.trim().is_empty(), "title is empty"),
            (self.profiles.is_empty(), "profiles is empty, so the case would never run"),
            (self.resources.is_some() && whole.get("resources").as_map().is_none(), "resources must be an object"),
            (!(1..=MAX_TIMES).contains(&session.repeat.unwrap_or(1)), "session.repeat must be from 1 to 1000"),
            (session.closes.unwrap_or(1) > MAX_TIMES, "session.closes must be at most 1000"),
            (session.beside.len() > 64, "session.beside must hold at most 64 requests"),
            (downstream.is_some_and(|d| d.body.is_some() && d.text.is_some()), "downstream has both body and text"),
            (
                downstream.and_then(|d| d.status).is_some_and(|status| !(200..600).contains(&status)),
                "downstream.status must be from 200 to 599",
            ),
            (self.expect.sent.is_some() && downstream.is_none(), "expect.sent needs a downstream"),
        ];
        faults.iter().find(|(found, _)| *found).map_or(Ok(()), |(_, fault)| Err((*fault).to_owned()))
    }

    pub fn storage_modes(&self) -> Vec<StorageMode> {
        self.fixed_storage.map_or(StorageMode::ALL.to_vec(), |mode| vec![mode])
    }
}

/// A case's text in the one canonical form.
pub fn canonical(text: &str) -> Result<String, String> {
    let mut root = Node::parse(text)?;
    if let Node::Object(entries) = &mut root {
        entries.sort_by_key(|(key, _)| KEYS.iter().position(|known| known == key));
    }
    Ok(root.file())
}
