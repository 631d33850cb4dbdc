//! The parts of the harness that decide a verdict, and the consistency of the suite itself.

mod campaigns;
mod comparator;
mod defects;
mod extras;
mod layers;
mod oracle;
mod protocol;
mod runner_output;
mod traceability;
