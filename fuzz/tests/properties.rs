//! The properties of the fuzz targets, on seeded inputs. Each test also shows that its inputs reach what they should.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use pine_conform::engine::{ReferenceDriver, play};
use pine_conform::fuzz::generate::SAMPLE_BYTES;
use pine_conform::judge::judge;
use pine_conform::model::Case;
use pine_fuzz::case::Reached;
use pine_fuzz::{case, config, pipeline, presence};
use pine_reference::Phase;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner};

/// Runs `check` on `cases` inputs, the same ones each time, and gives all that it returned.
fn run<T>(cases: u32, inputs: impl Strategy<Value = Vec<u8>>, check: impl Fn(&[u8]) -> T) -> Vec<T> {
    let config = Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let returned = RefCell::new(Vec::new());
    let outcome = TestRunner::new(config).run(&inputs, |bytes| {
        let value = check(&bytes);
        returned.borrow_mut().push(value);
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
    returned.into_inner()
}

/// The contents of a target's seed files, by name.
fn seeds(target: &str) -> BTreeMap<String, Vec<u8>> {
    let folder = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("seeds").join(target)).unwrap();
    let read =
        |entry: std::fs::DirEntry| (entry.file_name().into_string().unwrap(), std::fs::read(entry.path()).unwrap());
    folder.map(|entry| read(entry.unwrap())).collect()
}

/// Noise, or a seed with a few edits. Random bytes alone would never pass the JSON parser.
fn damaged(target: &str) -> impl Strategy<Value = Vec<u8>> + use<> {
    let words = include_str!("../json.dict").lines().filter_map(|line| line.strip_prefix('"')?.strip_suffix('"'));
    let words: Vec<Vec<u8>> = words.map(|word| word.replace("\\\"", "\"").into_bytes()).collect();
    let edit = (any::<Index>(), prop_oneof![9 => select(words), 1 => vec(any::<u8>(), 0..4)]);
    let edited =
        (select(Vec::from_iter(seeds(target).into_values())), vec(edit, 1..3)).prop_map(|(mut text, edits)| {
            for (place, word) in edits {
                // Replacing all between two marks mostly leaves the text JSON.
                let marks: Vec<usize> = (0..text.len()).filter(|&at| b"{}[]:,".contains(&text[at])).collect();
                let tokens: Vec<_> =
                    marks.windows(2).map(|pair| pair[0] + 1..pair[1]).filter(|at| at.len() > 1).collect();
                text.splice(place.get(&tokens).clone(), word);
            }
            text
        });
    prop_oneof![9 => edited, 1 => vec(any::<u8>(), 0..64)]
}

#[test]
fn both_frames_agree_with_the_model() {
    // `arbitrary` ends a list at the first even byte, so odd ones make for longer scripts.
    let byte = prop_oneof![any::<u8>(), any::<u8>().prop_map(|byte| byte | 1)];
    let errors = run(1500, vec(byte, 0..600), presence::check).concat();
    for words in [
        "is nil in common",
        "is nil on item",
        "is missing in common",
        "is missing on item",
        "SetItem index",
        "RemoveItem index",
        "SetItemOrder index",
        "SetItemOrder length",
        "SetItemOrder duplicate",
        "NaN/Inf",
    ] {
        assert!(errors.iter().any(|error| error.contains(words)), "no step failed with {words:?}");
    }
}

#[test]
fn generated_pipelines_have_every_property() {
    let mut applied: BTreeMap<&str, usize> = BTreeMap::new();
    for name in run(300, vec(any::<u8>(), 0..SAMPLE_BYTES), pipeline::check).concat() {
        *applied.entry(name).or_default() += 1;
    }
    assert!(applied.len() == 5 && applied.values().all(|&samples| samples >= 20), "{applied:?}");
}

#[test]
fn any_config_gives_a_result_or_a_clean_error() {
    let phases = run(1000, damaged("config"), config::check).concat();
    for phase in [Some(Phase::Load), Some(Phase::Request), Some(Phase::Execute), None] {
        assert!(phases.contains(&phase), "nothing ended in {phase:?}");
    }
}

#[test]
fn any_case_file_gives_a_verdict_or_a_clean_error() {
    let reached = BTreeSet::from_iter(run(1000, damaged("case"), case::check));
    assert_eq!(reached, [Reached::Refused, Reached::Parsed, Reached::Failed, Reached::Passed].into());
}

/// Any other seed of `config` or `case` is an input that once failed, and only has to pass `check`.
fn is_json(name: &str) -> bool {
    name.ends_with(".json")
}

#[test]
fn the_seeds_of_config_run_to_a_result() {
    for (name, seed) in seeds("config") {
        assert!(config::check(&seed).contains(&None) || !is_json(&name), "{name}");
    }
}

#[test]
fn the_seeds_of_case_pass_unless_they_would_wait_or_start_a_server() {
    for (name, seed) in seeds("case") {
        let expected = if name.starts_with("unrun-") { Reached::Parsed } else { Reached::Passed };
        assert!(case::check(&seed) == expected || !is_json(&name), "{name}");
    }
}

#[test]
fn the_seeds_of_presence_and_pipeline_still_reach_something() {
    assert!(seeds("presence").values().flat_map(|seed| presence::check(seed)).count() > 0);
    assert!(seeds("pipeline").values().all(|seed| !pipeline::check(seed).is_empty()));
}

#[test]
fn a_pipeline_input_becomes_a_case_that_the_reference_passes() {
    run(30, vec(any::<u8>(), 0..SAMPLE_BYTES), |bytes| {
        let case = Case::parse("converted", &pipeline::to_case_file(bytes)).unwrap();
        assert!(case.note.starts_with("Every property held"), "{}", case.note);
        for storage in case.storage_modes() {
            let observation = play(&case.scenario(), storage, &ReferenceDriver::new(case.profiles[0])).unwrap();
            assert!(judge(&case, &observation).is_none(), "{}", case.source);
        }
    });
}
