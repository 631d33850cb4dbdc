//! What an engine, or the way that it is driven, may offer or lack.

use std::collections::BTreeSet;

use pine_reference::Profile;
use serde::{Deserialize, Serialize};

/// An ability that a case may need. Without it the case is skipped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Feature {
    /// `transform_by_lua`.
    Lua,
    /// `transform_by_remote_pineapple`.
    Remote,
    /// Static resources, given beside the config.
    Resources,
    /// `resource_config` in the config.
    ResourceConfig,
    /// Params given as `{{field}}`.
    Templates,
    /// The metadata list `common_input_skip`.
    CommonInputSkip,
    /// The param `set_common` of `recall_static`.
    SetCommon,
    /// Shows the stock runner's whole error line.
    Runner,
    /// Takes several requests on one engine, and shows warnings and snapshots. A server can do this too.
    Adapter,
    /// The probe operators.
    Probe,
    /// Closing the engine.
    Close,
    /// Cancelling a request.
    Cancel,
    /// The compile-time rules.
    Compile,
    /// The probe's calls that read and write a whole column.
    BatchColumns,
    /// The probe's calls that write the nine types as the engine's language has them.
    TypedValues,
    /// The probe's templatable param, and the call that reads it.
    TemplatedProbe,
    /// The probe's call that waits for other operators or shards.
    Rendezvous,
    /// Shows which operators ran and which were skipped.
    Trace,
    /// Shows the caller's request as the engine left it.
    RequestAfter,
    /// The Redis operators, with `redis_connection` resources.
    Redis,
    /// A Redis for them to talk to. The harness needs the program `redis-server` for any engine but its own.
    RedisServer,
    /// Answers over HTTP, reloads its config and shuts down.
    Server,
    /// Shows what an audit of operators needs. No case does.
    Audit,
    /// Giving the resources new values between two requests.
    Refresh,
}

impl Feature {
    /// Those of the engine itself, which are found by trying them.
    pub const OF_ENGINES: &[Feature] = &[
        Feature::Lua,
        Feature::Remote,
        Feature::Resources,
        Feature::ResourceConfig,
        Feature::Templates,
        Feature::CommonInputSkip,
        Feature::SetCommon,
        Feature::Redis,
    ];
    /// Those that only an adapter can offer.
    pub const OF_ADAPTERS: &[Feature] = &[
        Feature::Adapter,
        Feature::Probe,
        Feature::Close,
        Feature::Cancel,
        Feature::Compile,
        Feature::BatchColumns,
        Feature::TypedValues,
        Feature::TemplatedProbe,
        Feature::Rendezvous,
        Feature::Trace,
        Feature::RequestAfter,
        Feature::Refresh,
    ];
}

impl std::fmt::Display for Feature {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// What an engine is to be held to.
#[derive(Clone, Debug, PartialEq)]
pub struct Identity {
    /// Its answers to the questions on which releases differ.
    pub profile: Profile,
    /// What it offers.
    pub features: BTreeSet<Feature>,
}

impl Identity {
    /// Why it cannot do something that has these needs, if it cannot.
    pub(crate) fn lacks(&self, needs: &BTreeSet<Feature>) -> Option<String> {
        let lacking: Vec<_> = needs.difference(&self.features).collect();
        let wants_adapter = lacking.iter().any(|feature| Feature::OF_ADAPTERS.contains(feature));
        let has_adapter = self.features.contains(&Feature::Adapter) && !self.features.contains(&Feature::Server);
        Some(match *lacking.first()? {
            _ if lacking.contains(&&Feature::Server) => "needs a server (--server)".to_owned(),
            Feature::RedisServer => "needs the program redis-server on the PATH; install Redis".to_owned(),
            Feature::Runner => "needs the stock runner (--cli)".to_owned(),
            _ if wants_adapter && !has_adapter => "needs an adapter (--adapter)".into(),
            feature => format!("the engine lacks the feature {feature}"),
        })
    }
}
