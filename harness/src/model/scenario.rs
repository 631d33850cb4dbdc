//! All that an engine is given, with no word on what it should do.

use std::sync::Arc;

use pine_reference::Value;
use pine_reference::frame::StorageMode;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::flag::Flag;
use super::redis::Redis;
use super::serving::{Action, MAX_PADDING, Sending, ServerStep};
use crate::support::exact::optional_integer;
use crate::support::files;
use crate::support::layout::Node;

/// The most times that a session may repeat a request or close the engine.
const MAX_TIMES: u32 = 1000;

/// The parts of a case that serde would also read from a list, as a struct's fields in order. `*` is every entry.
const OBJECTS: [&str; 13] = [
    "downstream",
    "redis",
    "redis.keys.*",
    "session",
    "session.http",
    "session.steps.*",
    "expect",
    "expect.error",
    "expect.any_of.*.error",
    "expect.before.*.error",
    "expect.beside.*.error",
    "expect.trace.*",
    "expect.redis.*",
];

/// A config, its resources and services, and a script of [steps](Self::steps) around one request.
///
/// The parts that are JSON are held as text, so that an engine gets every number as it was spelt.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Scenario {
    /// A Pineapple config.
    pub config: Arc<str>,
    /// The content of the runner's `-static-resources` file.
    pub resources: Option<Arc<str>>,
    /// What a stand-in server answers.
    pub downstream: Option<Downstream>,
    /// The Redis that its `redis_connection` resources are pointed at. Without this, an empty one.
    pub redis: Option<Redis>,
    /// The request whose answer is judged.
    pub request: Arc<str>,
    /// What else happens on the engine.
    pub session: Session,
    /// The mode that the config names. Without one, it is added for each run.
    pub fixed_storage: Option<StorageMode>,
    /// The stock runner's flags, in place of the usual ones.
    pub(crate) flags: Option<Vec<Flag>>,
    /// Whether an adapter is to show each request as the engine left it.
    pub(crate) show_requests: bool,
    /// What more an adapter with the feature `audit` is to do.
    pub(crate) audit: Option<Auditing>,
}

/// The key `audit` of a job.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
pub(crate) struct Auditing {
    /// How many more times each request runs, until it gets another answer.
    pub repeats: u32,
    /// How many more times the whole job is taken, with a measure of the process after each.
    pub lives: u32,
}

/// What a stand-in server answers.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields, expecting = "an object with status, and body or text")]
#[non_exhaustive]
pub struct Downstream {
    /// 200 if absent.
    #[serde(default, deserialize_with = "optional_integer", skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    /// The answer, as JSON.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<Box<RawValue>>,
    /// The answer, as any text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// Spaces follow the answer until it has this many bytes.
    #[serde(default, deserialize_with = "optional_integer", skip_serializing_if = "Option::is_none")]
    pub pad_to: Option<usize>,
    /// The server waits this long before each answer.
    #[serde(default, deserialize_with = "optional_integer", skip_serializing_if = "Option::is_none")]
    pub delay_ms: Option<u64>,
    /// If true, nothing listens on the port, so every connection is refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refuses: Option<bool>,
}

/// What happens on the engine beside one run of the request.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "an object")]
#[non_exhaustive]
pub struct Session {
    /// The flow goes through the compile-time rules before it is loaded.
    pub compile: bool,
    /// Requests to run first, one at a time.
    pub before: Vec<Box<RawValue>>,
    /// The resources while those run. They are then refreshed to the scenario's own.
    pub resources_before: Option<Box<RawValue>>,
    /// The engine is closed before the request runs.
    pub closed_first: bool,
    /// How many times the request runs. Once, if absent.
    #[serde(deserialize_with = "optional_integer")]
    pub repeat: Option<u32>,
    /// Requests to run at the same time as each run of the request.
    pub beside: Vec<Box<RawValue>>,
    /// Each run of the request is cancelled after this long.
    #[serde(deserialize_with = "optional_integer")]
    pub cancel_after_ms: Option<u64>,
    /// How many times the engine is closed at the end. Once, if absent.
    #[serde(deserialize_with = "optional_integer")]
    pub closes: Option<u32>,
    /// How the request is sent to a server.
    pub http: Option<Sending>,
    /// What then happens to the server.
    pub steps: Vec<ServerStep>,
}

/// One thing that happens to a loaded engine.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(tag = "do", rename_all = "lowercase")]
#[non_exhaustive]
pub enum Step {
    /// Runs requests at the same time, and waits for them.
    Execute {
        /// Each as JSON text.
        requests: Vec<String>,
        /// They are cancelled after this long.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        cancel_after_ms: Option<u64>,
    },
    /// Gives the job's resources new values, for the requests that follow.
    Refresh {
        /// As JSON text.
        resources: String,
    },
    /// Closes the engine.
    Close,
}

impl Scenario {
    /// One request on a config. The config must be a JSON object that names no storage mode.
    pub fn new(config: &str, request: &str) -> Self {
        let (config, request, session) = (config.trim().into(), request.into(), Session::default());
        Self {
            config,
            request,
            session,
            resources: None,
            downstream: None,
            fixed_storage: None,
            flags: None,
            redis: None,
            show_requests: false,
            audit: None,
        }
    }

    /// From the keys of a case that are its inputs. Of a session, only the other requests are taken.
    pub(crate) fn of_json(json: &serde_json::Value) -> Self {
        let mut scenario = Self::new(&json["config"].to_string(), &json["data"].to_string());
        scenario.resources = json.get("resources").map(|resources| resources.to_string().into());
        scenario.downstream = json.get("downstream").and_then(|answer| serde_json::from_str(&answer.to_string()).ok());
        scenario.redis = json.get("redis").and_then(|redis| serde_json::from_value(redis.clone()).ok());
        let requests = |list: &str| {
            let requests = json["session"][list].as_array().into_iter().flatten();
            requests.filter_map(|request| serde_json::value::to_raw_value(request).ok()).collect()
        };
        (scenario.session.before, scenario.session.beside) = (requests("before"), requests("beside"));
        let named = |mode: &serde_json::Value| if mode == "column" { StorageMode::Column } else { StorageMode::Row };
        scenario.fixed_storage = json["config"].get("storage_mode").map(named);
        scenario
    }

    /// Reads an object that has the inputs of a case, and gives it as plain JSON too. Other keys are passed over.
    pub(crate) fn parse(text: &str) -> Result<(Self, Value), String> {
        #[derive(Deserialize)]
        struct Parts<'a> {
            #[serde(borrow)]
            config: &'a RawValue,
            resources: Option<&'a RawValue>,
            downstream: Option<Downstream>,
            redis: Option<Redis>,
            data: &'a RawValue,
        }
        let (parts, whole): (Parts, Value) = files::parse_both(text)?;
        let mut scenario = Self::new(parts.config.get(), parts.data.get());
        scenario.fixed_storage = Self::check(&whole, parts.downstream.as_ref(), None)?;
        scenario.resources = parts.resources.map(|resources| resources.get().into());
        (scenario.downstream, scenario.redis) = (parts.downstream, parts.redis);
        Ok((scenario, whole))
    }

    /// Refuses inputs that cannot be run, and gives the mode that the config names. `whole` holds them as plain JSON.
    pub(super) fn check(
        whole: &Value,
        downstream: Option<&Downstream>,
        session: Option<&Session>,
    ) -> Result<Option<StorageMode>, String> {
        let config = whole.get("config").as_map().ok_or("config must be an object")?;
        let (session, resources) = (session.cloned().unwrap_or_default(), whole.get("resources"));
        let status = downstream.and_then(|downstream| downstream.status).unwrap_or(200);
        if let Some(place) = OBJECTS.iter().find(|place| has_list_at(whole, place)) {
            return Err(format!("{place} must be an object"));
        }
        let (sending, steps, redis) = (session.http.clone().unwrap_or_default(), &session.steps, whole.get("redis"));
        let goes_on_after_shutdown = steps.iter().rev().skip(1).any(|step| step.action == Action::Shutdown);
        let is_unreachable = *redis.get("unreachable") == Value::Bool(true);
        let is_refreshed = resources.as_map().is_some()
            && whole.get("session").get("resources_before").as_map().is_some()
            && !session.before.is_empty();
        let faults = [
            (is_unreachable && redis.get("keys").as_map().is_some(), "an unreachable redis cannot have keys"),
            (!sending.is_sound(), "session.http needs a method of one word, and a path of one that starts with /"),
            (sending.pad_to.is_some_and(|bytes| bytes > MAX_PADDING), "session.http.pad_to must be at most 32 MiB"),
            (
                !steps.iter().all(ServerStep::is_sound),
                "a reload needs one of config and text, and only a shutdown may have one too",
            ),
            (
                (redis.as_map().is_none() || is_unreachable) && steps.iter().any(|step| step.action.needs_redis()),
                "a step that acts on Redis needs a redis that can be reached",
            ),
            (goes_on_after_shutdown, "a shutdown must be the last of session.steps"),
            (downstream.is_none() && steps.iter().any(|step| step.in_flight), "in_flight needs a downstream"),
            (*resources != Value::Nil && resources.as_map().is_none(), "resources must be an object"),
            (
                session.resources_before.is_some() && !is_refreshed,
                "session.resources_before must be an object, and needs resources and session.before",
            ),
            (!(1..=MAX_TIMES).contains(&session.repeat.unwrap_or(1)), "session.repeat must be from 1 to 1000"),
            (session.closes.unwrap_or(1) > MAX_TIMES, "session.closes must be at most 1000"),
            (session.beside.len() > 64, "session.beside must hold at most 64 requests"),
            (downstream.is_some_and(|d| d.body.is_some() && d.text.is_some()), "downstream has both body and text"),
            (downstream.is_some_and(|d| d.pad_to > Some(1 << 26)), "downstream.pad_to must be at most 67108864"),
            (!(200..600).contains(&status), "downstream.status must be from 200 to 599"),
        ];
        if let Some((_, fault)) = faults.iter().find(|(found, _)| *found) {
            return Err((*fault).to_owned());
        }
        let named = |mode: &Value| if mode.as_str() == Some("column") { StorageMode::Column } else { StorageMode::Row };
        Ok(config.get("storage_mode").map(named))
    }

    /// The modes that it runs in.
    pub fn storage_modes(&self) -> Vec<StorageMode> {
        self.fixed_storage.map_or(StorageMode::ALL.to_vec(), |mode| vec![mode])
    }

    /// The config as it was written, with `storage_mode` added if it has none.
    pub fn config_in(&self, storage: StorageMode) -> String {
        let Some(rest) = self.config.strip_prefix('{').filter(|_| self.fixed_storage.is_none()) else {
            return self.config.to_string();
        };
        let comma = if rest.trim_start().starts_with('}') { "" } else { "," };
        format!("{{\"storage_mode\": \"{}\"{comma}{rest}", storage.name())
    }

    /// The same without the mode that its config names, so that it runs in either. `None` if it names none that is valid.
    pub(crate) fn in_any_storage(&self) -> Option<Self> {
        let mut config = Node::parse(&self.config).ok()?;
        let Node::Object(keys) = &mut config else { return None };
        let is_mode = |node: &Node| matches!(node, Node::Scalar("\"row\"" | "\"column\""));
        keys.remove(keys.iter().position(|(key, node)| key == "storage_mode" && is_mode(node))?);
        Some(Self { config: config.inline().into(), fixed_storage: None, ..self.clone() })
    }

    /// The config, and each that a server is to reload.
    pub(crate) fn configs(&self) -> impl Iterator<Item = &str> {
        [&*self.config].into_iter().chain(self.session.steps.iter().filter_map(ServerStep::new_config))
    }

    /// Whether one of its operators is a `transform_redis_set`.
    pub(crate) fn writes_to_redis(&self) -> bool {
        self.config.contains("\"transform_redis_set\"")
    }

    pub(crate) fn has_several_requests(&self) -> bool {
        let Session { before, beside, repeat, .. } = &self.session;
        before.len() + beside.len() > 0 || repeat.is_some_and(|times| times > 1)
    }

    /// What happens once the config is loaded.
    pub fn steps(&self) -> Vec<Step> {
        let (session, mut steps) = (&self.session, Vec::new());
        let refresh = |resources: &str| Step::Refresh { resources: resources.to_owned() };
        steps.extend(session.resources_before.as_ref().map(|earlier| refresh(earlier.get())));
        for request in &session.before {
            steps.push(Step::Execute { requests: vec![request.get().to_owned()], cancel_after_ms: None });
        }
        if session.resources_before.is_some() {
            steps.extend(self.resources.as_deref().map(refresh));
        }
        if session.closed_first {
            steps.push(Step::Close);
        }
        let mut requests = vec![self.request.to_string()];
        requests.extend(session.beside.iter().map(|request| request.get().to_owned()));
        let judged = Step::Execute { requests, cancel_after_ms: session.cancel_after_ms };
        steps.extend(std::iter::repeat_n(judged, session.repeat.unwrap_or(1) as usize));
        steps.extend(std::iter::repeat_n(Step::Close, session.closes.unwrap_or(1) as usize));
        steps
    }
}

fn has_list_at(value: &Value, place: &str) -> bool {
    match place.split_once('.').unwrap_or((place, "")) {
        ("", _) => value.as_list().is_some(),
        ("*", rest) => {
            let fields = value.as_map().into_iter().flat_map(|fields| fields.values());
            fields.chain(value.as_list().unwrap_or_default()).any(|entry| has_list_at(entry, rest))
        }
        (key, rest) => has_list_at(value.get(key), rest),
    }
}

impl Session {
    /// Which requests of the steps are runs of the judged one.
    pub(crate) fn judged_requests(&self) -> impl Iterator<Item = usize> + use<> {
        let (before, together) = (self.before.len(), 1 + self.beside.len());
        (0..self.repeat.unwrap_or(1) as usize).map(move |round| before + round * together)
    }
}
