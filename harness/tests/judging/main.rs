//! The parts of the harness that decide a verdict, and the consistency of the suite itself.

mod campaigns;
mod comparator;
mod defects;
mod extras;
mod layers;
mod lua_coverage;
mod oracle;
mod protocol;
mod public_names;
mod runner_output;
mod scripts;
mod switches;
mod traceability;
mod unspecified;
mod unspecified_lua;
