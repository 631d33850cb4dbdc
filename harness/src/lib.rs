//! Holds Pineapple engines to their specification.
//!
//! Each module uses only those before it:
//!
//! | module | holds |
//! | --- | --- |
//! | [`model`] | The data: scenarios, cases, what an engine did, and verdicts. It starts no process. |
//! | [`engine`] | The ways to reach an engine. |
//! | [`judge`] | The comparator, the oracle, baselines, and running a suite. |
//! | [`report`] | Verdicts as text, JUnit, Markdown and HTML. |
//! | [`fuzz`] | Campaigns of generated scenarios. |
//!
//! ```
//! use pine_conform::engine::{ReferenceDriver, play};
//! use pine_conform::judge::{Oracle, Verdict, judge};
//! use pine_conform::model::Suite;
//! use pine_reference::{Profile, StorageMode};
//!
//! let suite = Suite::embedded()?;
//! let case = &suite.cases["input/nil-sort-key"];
//! let scenario = case.scenario();
//! let observed = play(&scenario, StorageMode::Column, &ReferenceDriver::new(Profile::STRICT))?;
//!
//! // What the engine did can be held to the case's own expectation, or to all that the reference allows.
//! assert!(judge(case, &observed).is_none());
//! let verdict = Oracle::new(Profile::STRICT).judge(&scenario, StorageMode::Column, &observed)?;
//! assert!(matches!(verdict, Verdict::Allowed));
//! # Ok::<(), anyhow::Error>(())
//! ```

#![warn(missing_docs)]

#[doc(hidden)]
pub mod support;

pub mod model;

pub mod engine;

pub mod judge;

pub mod report;

#[doc(hidden)]
pub mod author;

mod pipeline;

pub mod fuzz;

mod audit;

#[doc(hidden)]
pub mod cli;
