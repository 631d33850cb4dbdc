//! The paths and functions of earlier releases. They keep working, and new code has no use for them.

#![allow(missing_docs)]

use anyhow::Result;
use pine_reference::frame::StorageMode;

use crate::engine::{Driver, Job, play, play_as};
use crate::fuzz::generate::Sample;
use crate::model::{Case, Observation};

#[doc(hidden)]
impl Case {
    pub fn run(&self, driver: &dyn Driver, storage: StorageMode) -> Result<Observation> {
        play(&self.scenario(), storage, driver)
    }

    pub fn run_with(&self, storage: StorageMode, run: impl FnOnce(Job) -> Result<Observation>) -> Result<Observation> {
        play_as(0, &self.scenario(), storage, run)
    }
}

#[doc(hidden)]
impl Sample {
    /// As a case that expects nothing in particular.
    pub fn runnable(&self) -> Case {
        let inputs = self.json.to_string();
        let text = format!(r#"{{"title": "sample", "expect": {{"error": {{"phase": "any"}}}}, {}"#, &inputs[1..]);
        Case::parse("sample", &text).expect("a sample has the parts of a case")
    }
}

pub mod baseline {
    pub use crate::judge::baseline::FORMAT;
    pub use crate::judge::{Baseline, Entry};
}

pub mod campaign {
    pub use crate::engine::Target;
    pub use crate::fuzz::{Campaign, Finding, Summary, expectation};
}

pub mod case {
    pub use crate::model::{
        Alternative, Case, Downstream, Expect, ExpectedError, ExpectedPhase, ExpectedProbe, Feature, Session, canonical,
    };
}

pub mod compare {
    pub use crate::judge::compare::{
        Difference, Mismatch, differences, judge, judge_outcome, judge_requests, probe_record,
    };
    pub use crate::model::Failure;
    pub use crate::support::text::digest;
}

pub mod detect {
    pub use crate::engine::detect;
    pub use crate::model::Identity;
}

pub mod driver {
    pub use crate::engine::{AdapterDriver, CliDriver, Descendants, Driver, OUTPUT_BYTES, ReferenceDriver};
    pub use crate::support::text::shell_quote;
}

pub mod files {
    pub use crate::support::files::{check_outputs, closest, json_files, load, load_versioned, parse, read, write};
}

pub mod generate {
    pub use crate::fuzz::generate::{SAMPLE_BYTES, Sample};
}

pub mod import {
    pub use crate::author::import::{Conversion, Imported};

    pub fn convert(
        text: &str,
        origin: &str,
        profile: pine_reference::Profile,
    ) -> anyhow::Result<Result<Vec<Imported>, String>> {
        crate::author::import::convert(text, origin, &crate::judge::Oracle::new(profile))
    }
}

pub mod interrupt {
    pub use crate::support::interrupt::{Interrupted, listen, requested};
}

pub mod layout {
    pub use crate::support::layout::{Node, to_file};
}

pub mod lint {
    use pine_reference::Profile;

    pub use crate::author::lint::{File, Finding, Severity};
    use crate::judge::Oracle;
    use crate::model::Spec;

    pub fn check(files: &[File], spec: &Spec, only: Option<Profile>, jobs: usize) -> anyhow::Result<Vec<Vec<Finding>>> {
        let rules = crate::author::lint::Rules { spec, only, oracle: &Oracle::new(Profile::default()), own_types: &[] };
        crate::author::lint::check(files, &rules, jobs)
    }
}

pub mod outcome {
    pub use crate::model::{EngineError, Observation, Outcome, Run};
    pub use crate::support::exact::read_exactly;
}

pub mod parallel {
    pub use crate::support::parallel::{map, map_until};
}

pub mod protocol {
    pub use crate::engine::protocol::{Greeting, Job, Reply, ReplyError, ReplyPhase, RequestResult, Step, VERSION};
}

pub mod record {
    use anyhow::Result;

    use crate::author::record::Recorder;
    pub use crate::author::record::{Blessing, Draft};
    pub use crate::engine::Target as Engine;
    use crate::judge::Oracle;
    use crate::model::Case;

    fn recorder(engine: &Engine) -> Recorder<'_> {
        Recorder::new(engine, &Oracle::new(engine.identity.profile))
    }

    pub fn bless(case: &Case, engines: &[Engine]) -> Result<Blessing> {
        Recorder::bless(&Vec::from_iter(engines.iter().map(recorder)), case)
    }

    impl Draft {
        pub fn record(&self, engine: &Engine) -> Result<(Case, Vec<String>)> {
            recorder(engine).new_case(self)
        }
    }
}

pub mod run {
    pub use crate::judge::Runner;
    pub use crate::model::{Shard, skip_reason};
}

pub mod schedules {
    use anyhow::Result;
    use pine_reference::frame::StorageMode;
    use pine_reference::operators::ProbeLog;
    use pine_reference::{Execution, Profile, Request, limits};

    use crate::engine::{Job, ReferenceDriver, TimeLimit, play};
    use crate::judge::{self, Mismatch};
    use crate::model::{Alternative, Case};

    #[derive(Clone, Debug)]
    #[non_exhaustive]
    pub struct Allowed {
        pub executions: Vec<Execution>,
        pub complete: bool,
    }

    #[derive(Clone, Copy, Debug)]
    pub enum Search {
        PipelineOrder,
        States(usize),
    }

    impl Default for Search {
        fn default() -> Self {
            Search::States(limits::SCHEDULE_STATES)
        }
    }

    impl Allowed {
        pub fn alternatives(&self) -> Vec<Alternative> {
            judge::Allowed { executions: self.executions.clone() }.alternatives()
        }
    }

    pub fn allowed(reference: &ReferenceDriver, job: &Job, request: &str, search: Search) -> Allowed {
        let loaded = reference.load(job, &ProbeLog::default(), &TimeLimit::from_now(None));
        match (loaded.and_then(|loaded| Ok((loaded, Request::parse(request)?))), search) {
            (Err(error), _) => Allowed { executions: vec![error.into()], complete: true },
            (Ok(((engine, context), request)), Search::PipelineOrder) => {
                Allowed { executions: vec![engine.execute_in_order(request, &context())], complete: false }
            }
            (Ok(((engine, context), request)), Search::States(most)) => {
                let outcomes = engine.allowed_outcomes(request, &context(), most);
                Allowed { executions: outcomes.allowed, complete: outcomes.complete }
            }
        }
    }

    pub fn allowed_for(case: &Case, profile: Profile, storage: StorageMode) -> Result<Option<Allowed>> {
        let scenario = case.scenario();
        if scenario.session.cancel_after_ms.is_some() || scenario.session.closed_first || scenario.flags.is_some() {
            return Ok(None);
        }
        let (job, _services) = play::prepare(&scenario, storage)?;
        Ok(Some(allowed(&ReferenceDriver::new(profile), &job, &scenario.request, Search::default())))
    }

    pub fn first_unexpected(case: &Case, allowed: &Allowed) -> Option<Mismatch> {
        judge::Allowed { executions: allowed.executions.clone() }.first_unexpected(&case.expect)
    }
}

pub mod spec {
    pub use crate::model::{Level, Requirement, Spec};
}

pub mod suite {
    pub use crate::model::suite::{read_cases, unknown_requirement};
    pub use crate::model::{Sources, Suite};
}

pub mod terminal {
    pub use crate::cli::terminal::{note, progress, say};
    pub use crate::support::text::{BAD, BOLD, DIM, GOOD, WARN, coloured_diff, printable, printable_lines};
}
