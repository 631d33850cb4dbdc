//! One case file.

use std::collections::BTreeSet;
use std::path::PathBuf;

use pine_reference::frame::StorageMode;
use pine_reference::{Profile, Row, Switch, Value};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::expect::Expect;
use super::feature::{Feature, Identity};
use super::flag::Flag;
use super::needs;
use super::redis::Redis;
use super::scenario::{Downstream, Scenario, Session};
use crate::support::files;
use crate::support::layout::Node;

/// The keys of a case, in the order that [`canonical`] puts them.
const KEYS: [&str; 16] = [
    "$schema",
    "title",
    "note",
    "departs",
    "covers",
    "profiles",
    "switches",
    "needs",
    "config",
    "resources",
    "downstream",
    "redis",
    "data",
    "flags",
    "session",
    "expect",
];

/// A [`Scenario`], what it is expected to give, and a title. The fields are the keys of the file.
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
    /// What holds, in a sentence.
    pub title: String,
    /// Anything else that a reader needs.
    #[serde(default)]
    pub note: String,
    /// Why a team's engine departs here from the specification on purpose, if it does. The reference fails such a case.
    pub departs: Option<String>,
    /// The ids of the requirements that it is about.
    #[serde(default)]
    pub covers: Vec<String>,
    /// The profiles that it holds in.
    #[serde(default = "all_profiles")]
    pub profiles: Vec<Profile>,
    /// The switches of a profile that it depends on. It also holds in any profile that sets these as one of its own
    /// does. Without this it depends on all of them.
    pub switches: Option<BTreeSet<Switch>>,
    /// The features that the file says it needs.
    #[serde(default, rename = "needs")]
    pub declared_needs: BTreeSet<Feature>,
    /// A Pineapple config, as it was written.
    pub config: Box<RawValue>,
    /// The content of the runner's `-static-resources` file.
    pub resources: Option<Box<RawValue>>,
    /// What a stand-in server answers.
    pub downstream: Option<Downstream>,
    /// What Redis holds at the start.
    pub redis: Option<Redis>,
    /// The request, as it was written.
    pub data: Box<RawValue>,
    /// The stock runner's flags, in place of the usual ones.
    pub flags: Option<Vec<Flag>>,
    /// What else happens on the engine.
    pub session: Option<Session>,
    /// The outcome.
    pub expect: Expect,
}

fn all_profiles() -> Vec<Profile> {
    Profile::ALL.to_vec()
}

impl Case {
    /// An error gives the cause and the place, but not the file.
    pub fn parse(id: &str, text: &str) -> Result<Self, String> {
        let (mut case, whole): (Self, Value) = files::parse_both(text)?;
        (case.id, case.source) = (id.to_owned(), text.to_owned());
        case.fixed_storage = Scenario::check(&whole, case.downstream.as_ref(), case.session.as_ref())?;
        case.check()?;
        case.needs = needs::implied(&whole, case.session.as_ref(), Some(&case.expect));
        case.needs.extend(&case.declared_needs);
        Ok(case)
    }

    fn check(&self) -> Result<(), String> {
        let steps = self.session.as_ref().map_or(0, |session| session.steps.len());
        let judged = (self.expect.before.len(), self.expect.beside.len());
        let sent = self.session.as_ref().map_or((0, 0), |session| (session.before.len(), session.beside.len()));
        let faults = [
            (judged != (0, 0) && judged != sent, "expect.before and expect.beside must match the session's requests"),
            (self.expect.steps.len() != steps, "expect.steps must have an entry for each of session.steps"),
            (self.title.trim().is_empty(), "title is empty"),
            (self.profiles.is_empty(), "profiles is empty, so the case would never run"),
            (self.expect.sent.is_some() && self.downstream.is_none(), "expect.sent needs a downstream"),
        ];
        faults.iter().find(|(found, _)| *found).map_or(Ok(()), |(_, fault)| Err((*fault).to_owned()))
    }

    /// A fault for each probe, operator or field that the expectation names and the case does not have. What is expected
    /// of such a thing holds on any engine, or on none.
    pub(crate) fn unknown_names(&self) -> Vec<String> {
        let Expect { probes, snapshots, tolerance, .. } = &self.expect;
        if probes.is_empty() && snapshots.is_empty() && tolerance.is_empty() {
            return Vec::new();
        }
        let config: Value = files::parse(self.config.get()).unwrap_or_default();
        let operators = || config.get("pipeline_config").get("operators").as_map().into_iter().flatten();
        let labels = operators().map(|(_, operator)| operator.get("label").as_str().unwrap_or_default());
        let outputs = ["common_output", "item_output"].map(|list| config.get("flow_contract").get(list).as_list());
        let fields = outputs.into_iter().flatten().flatten().filter_map(Value::as_str);
        [
            not_among("probes", probes.keys(), "probe's label", labels.collect()),
            not_among("snapshots", snapshots.keys(), "operator", operators().map(|(name, _)| name.as_str()).collect()),
            not_among("tolerance", tolerance.keys(), "output of the flow_contract", fields.collect()),
        ]
        .concat()
    }

    /// Whether this text is the same case, whatever its layout, its order of keys and its `$schema`.
    pub(crate) fn is_same_as(&self, text: &str) -> bool {
        let content = |text: &str| {
            let mut keys: Row = files::parse(text).unwrap_or_default();
            keys.remove("$schema");
            Value::from(keys).to_string()
        };
        self.source == text || content(&self.source) == content(text)
    }

    /// Whether it says what an engine of this profile must do.
    pub fn holds_in(&self, profile: Profile) -> bool {
        let matters = |switch: &&Switch| self.switches.as_ref().is_none_or(|switches| switches.contains(switch));
        let is_alike = |own: &Profile| Switch::ALL.iter().filter(matters).all(|&s| own.has(s) == profile.has(s));
        Profile::ALL.iter().all(|known| self.profiles.contains(known)) || self.profiles.iter().any(is_alike)
    }

    /// All that an engine is given.
    pub fn scenario(&self) -> Scenario {
        let mut scenario = Scenario::new(self.config.get(), self.data.get());
        scenario.resources = self.resources.as_ref().map(|resources| resources.get().into());
        scenario.downstream = self.downstream.clone();
        scenario.redis = self.redis.clone();
        scenario.session = self.session.clone().unwrap_or_default();
        scenario.fixed_storage = self.fixed_storage;
        scenario.flags = self.flags.clone();
        scenario.show_requests = self.expect.request_after.is_some();
        scenario
    }

    /// Whether a run can be told to use this mode for it. An embedded case that names a mode is about that, and keeps it.
    pub(crate) fn can_run_in(&self, storage: StorageMode) -> bool {
        self.storage_modes().contains(&storage) || self.path.is_some() && self.scenario().in_any_storage().is_some()
    }

    /// The modes that it runs in.
    pub fn storage_modes(&self) -> Vec<StorageMode> {
        self.fixed_storage.map_or(StorageMode::ALL.to_vec(), |mode| vec![mode])
    }
}

fn not_among<'a>(part: &str, names: impl Iterator<Item = &'a String>, what: &str, known: Vec<&str>) -> Vec<String> {
    let fault = |name: &String| {
        let like = files::suggestion(name, known.iter().copied());
        format!("expect.{part} names {name:?}, which is no {what}{like}")
    };
    names.filter(|name| !known.contains(&name.as_str())).map(fault).collect()
}

/// Why a case cannot run on an engine, if it cannot.
pub fn skip_reason(case: &Case, identity: &Identity) -> Option<String> {
    if !case.holds_in(identity.profile) {
        return Some(format!("not part of the {} profile", identity.profile));
    }
    identity.lacks(&case.needs)
}

/// A case's text in the one canonical form.
pub fn canonical(text: &str) -> Result<String, String> {
    let mut root = Node::parse(text)?;
    if let Node::Object(entries) = &mut root {
        entries.sort_by_key(|(key, _)| KEYS.iter().position(|known| known == key));
    }
    Ok(root.file())
}
