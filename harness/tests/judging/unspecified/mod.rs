//! No right engine is blamed on the ground that SPEC.md leaves open, and no case is recorded there that it would fail.

mod example;
mod table;

use std::collections::BTreeSet;

use pine_conform::author::record::{Draft, Recorder};
use pine_conform::engine::{Driver, Job, ReferenceDriver, Target, play};
use pine_conform::judge::{Oracle, Verdict, judge};
use pine_conform::model::{Feature, Identity, Observation};
use pine_reference::{Profile, StorageMode};

use self::example::Example;
use self::table::{Row, table};

const PROFILE: Profile = Profile::NULLABLE;

/// The entries of the list, each on one line.
fn entries() -> Vec<String> {
    let spec = include_str!("../../../../spec-cases/SPEC.md");
    let chapter = spec.split("\n## ").find(|chapter| chapter.starts_with("What is unspecified")).unwrap();
    chapter.split("\n- ").skip(1).map(|entry| Vec::from_iter(entry.split_whitespace()).join(" ")).collect()
}

fn examples() -> impl Iterator<Item = (&'static str, Example)> {
    table().into_iter().filter_map(|(entry, row)| match row {
        Row::Reached(example) => Some((entry, *example)),
        Row::OutOfReach(_) => None,
    })
}

fn oracle() -> Oracle {
    let mut oracle = Oracle::new(PROFILE);
    oracle.with_extras = true;
    oracle
}

/// An engine that gives one answer to everything.
impl Driver for Example {
    fn name(&self) -> String {
        "other".into()
    }

    fn flags(&self) -> String {
        String::new()
    }

    fn features(&self) -> BTreeSet<Feature> {
        ReferenceDriver::new(PROFILE).features()
    }

    fn run(&self, job: &Job) -> anyhow::Result<Observation> {
        let reply = format!(r#"{{"reply": 0, "results": [{}]}}"#, self.answer);
        Ok(Observation::from_reply(job, serde_json::from_str(&reply)?))
    }
}

fn verdict(example: &Example) -> Verdict {
    let observed = play(&example.scenario(), StorageMode::Row, example).unwrap();
    oracle().judge(&example.scenario(), StorageMode::Row, &observed).unwrap()
}

#[test]
fn every_entry_has_a_row_and_every_row_an_entry() {
    let (mut entries, table) = (entries(), table());
    let position = |start: &str| entries.iter().position(|entry| entry.starts_with(start)).unwrap();
    entries.drain(position("The text of an error that a Lua VM")..=position("How often a Lua script's top level"));
    for entry in &entries {
        assert!(table.iter().any(|(start, _)| entry.starts_with(start)), "no row for: {entry}");
    }
    for (start, row) in &table {
        assert_eq!(entries.iter().filter(|entry| entry.starts_with(start)).count(), 1, "entries for: {start}");
        assert!(!matches!(row, Row::OutOfReach("")), "no reason for: {start}");
    }
}

#[test]
fn another_right_answer_is_not_wrong_and_is_wrong_on_the_specified_ground_beside_it() {
    let mut faults = Vec::new();
    for (entry, example) in examples() {
        if let Verdict::Wrong(mismatch) = verdict(&example) {
            faults.push(format!("{entry}, at {:?}: blamed, {}", example.open, mismatch.summary()));
        }
        let beside = verdict(&example.neighbour());
        if !matches!(beside, Verdict::Wrong(_)) {
            faults.push(format!("{entry}, at {:?}: the neighbour is {beside:?}", example.open));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn no_case_is_recorded_that_one_of_two_right_engines_fails() {
    // A new case has no session.
    for (entry, example) in examples().filter(|(_, example)| example.session.is_none()) {
        let engines = [Box::new(ReferenceDriver::new(PROFILE)) as Box<dyn Driver>, Box::new(example.clone())]
            .map(|driver| Target { identity: Identity { profile: PROFILE, features: driver.features() }, driver });
        let mut draft = Draft::default();
        (draft.title, draft.config, draft.data) = ("t".into(), example.config.clone(), example.request.clone());
        (draft.resources, draft.downstream) = (example.resources.clone(), example.downstream.clone());
        draft.redis = example.redis.clone();
        for source in &engines {
            let Ok((case, warnings)) = Recorder::new(source, &oracle()).new_case(&draft) else { continue };
            // A type of resource that the reference lacks may be the engine's own, so its author is only warned.
            if warnings.iter().any(|warning| warning.contains(r#"type "feed" is not supported"#)) {
                continue;
            }
            for engine in &engines {
                let observed = play(&case.scenario(), case.storage_modes()[0], &*engine.driver).unwrap();
                let failure = judge(&case, &observed).map(|mismatch| mismatch.summary());
                assert_eq!(failure, None, "{entry}, at {:?}: {}", example.open, case.source);
            }
        }
    }
}

#[test]
fn open_ground_that_the_outcome_does_not_depend_on_excuses_nothing() {
    for example in table::harmless() {
        let found = verdict(&example);
        assert!(matches!(found, Verdict::Wrong(_)), "{} on {}: {found:?}", example.request, example.config);
    }
}
