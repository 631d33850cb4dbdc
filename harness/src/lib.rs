//! Holds Pineapple engines to their specification.
//!
//! A case flows in one line: [`suite`] loads it, [`case`] makes a job of it for each storage mode, a [`driver`] gets an
//! [`outcome`], [`compare`] judges that, [`baseline`] sets known failures aside, and [`report`] tells.
//!
//! ```
//! use pine_conform::driver::ReferenceDriver;
//! use pine_conform::suite::Suite;
//! use pine_reference::{Profile, frame::StorageMode};
//!
//! let suite = Suite::embedded()?;
//! let case = &suite.cases["input/nil-sort-key"];
//! let observed = case.run(&ReferenceDriver::new(Profile::STRICT), StorageMode::Column)?;
//! assert!(pine_conform::compare::judge(case, &observed).is_none());
//! # Ok::<(), anyhow::Error>(())
//! ```

pub mod baseline;
pub mod campaign;
pub mod case;
pub mod compare;
pub mod detect;
mod downstream;
pub mod driver;
pub mod files;
pub mod generate;
pub mod import;
pub mod interrupt;
pub mod layout;
pub mod lint;
pub mod outcome;
pub mod parallel;
pub mod protocol;
pub mod record;
pub mod report;
pub mod run;
pub mod schedules;
pub mod spec;
pub mod suite;
pub mod terminal;
mod wrapper;
