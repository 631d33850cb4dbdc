//! The data that the rest works on. Nothing here starts a process or passes a judgement.

mod case;
mod defect;
mod expect;
mod feature;
mod flag;
pub(crate) mod needs;
mod outcome;
mod recipe;
mod redis;
mod scenario;
pub(crate) mod script;
mod serving;
mod shard;
mod spec;
pub(crate) mod suite;
mod symptom;
mod table;
pub(crate) mod verdict;

pub use case::{Case, canonical, skip_reason};
pub use defect::Defect;
pub(crate) use defect::Trigger;
pub use expect::{Alternative, Expect, ExpectedError, ExpectedPhase, ExpectedProbe, Tolerance};
pub(crate) use expect::{distinct, is_result};
pub use feature::{Feature, Identity};
pub use flag::Flag;
pub(crate) use outcome::{Circumstances, Trial};
pub use outcome::{EngineError, Observation, Outcome, Run, TraceEntry};
pub(crate) use recipe::Portion;
pub use redis::{Redis, RedisKey};
pub use scenario::{Downstream, Scenario, Session, Step};
pub use serving::{Action, Sending, ServerStep};
pub use shard::Shard;
pub use spec::{Level, Requirement, Spec};
pub use suite::{Sources, Suite};
pub use symptom::Symptom;
pub use verdict::{CaseResult, Evidence, Failure, Incident, Report, Status};
