//! `run`, `list`, `show` and `report`, as a user runs them.

mod accepting;
mod adapters;
mod baselines;
mod browsing;
mod causes;
mod comparing;
mod detection;
mod doubts;
mod fuzzing;
mod intermittent;
mod junit;
mod knowing;
mod large;
mod manual;
mod merging;
mod pipelines;
mod project;
mod redis;
mod runners;
mod saved_files;
mod servers;
mod services;
mod surroundings;
mod unchecked;
mod verdicts;
mod wrongs;
