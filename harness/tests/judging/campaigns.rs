use std::collections::BTreeSet;
use std::path::Path;

use pine_conform::engine::{Driver, Job, ReferenceDriver, Target};
use pine_conform::fuzz::{Campaign, Summary};
use pine_conform::judge::{Baseline, Runner};
use pine_conform::model::{Case, Feature, Identity, Observation, Report, Sources, Status, Step, Suite};
use pine_reference::{Profile, Registry};
use serde_json::Value;

/// The reference with a planted bug: a change to each config that it is given.
struct Tampered(ReferenceDriver, fn(&str) -> String);

impl Driver for Tampered {
    fn name(&self) -> String {
        "tampered".into()
    }

    fn flags(&self) -> String {
        String::new()
    }

    fn features(&self) -> BTreeSet<Feature> {
        self.0.features()
    }

    fn run(&self, job: &Job) -> anyhow::Result<Observation> {
        let mut job = job.clone();
        job.config = self.1(&job.config);
        self.0.run(&job)
    }
}

fn target(profile: Profile, tamper: fn(&str) -> String) -> [Target; 1] {
    let driver = Box::new(Tampered(ReferenceDriver::new(profile), tamper));
    [Target { identity: Identity { profile, features: driver.features() }, driver }]
}

fn never_ascending(config: &str) -> String {
    config.replace("\"asc\"", "\"desc\"")
}

/// Each operator waits for the one before it, so that the engine always gives the same answer.
fn in_order(config: &str) -> String {
    let (mut config, mut before): (serde_json::Value, Vec<String>) = (config.parse().unwrap(), Vec::new());
    for (name, operator) in config["pipeline_config"]["operators"].as_object_mut().unwrap() {
        operator["sources"] = std::mem::replace(&mut before, vec![name.clone()]).into();
    }
    config.to_string()
}

fn campaign<'a>(targets: &'a [Target], out: &Path, rounds: u64) -> Campaign<'a> {
    let mut campaign = Campaign::new(targets, out.to_owned(), 7);
    (campaign.rounds, campaign.jobs, campaign.max_rows) = (Some(rounds), 2, 40);
    campaign
}

fn run(campaign: &Campaign) -> Summary {
    campaign.run(|_| {}).unwrap()
}

fn findings(folder: &Path) -> Suite {
    let mut sources = Sources::default();
    sources.cases = Some(folder.to_owned());
    Suite::load(&sources).unwrap()
}

fn report(suite: &Suite, [target]: &[Target; 1]) -> Report {
    Runner::new(suite, &*target.driver, &target.identity).run(&suite.select(&[]).unwrap()).unwrap()
}

#[test]
fn a_correct_engine_gives_no_finding_and_every_operator_is_reached() {
    let (out, mut reached) = (tempfile::tempdir().unwrap(), BTreeSet::new());
    for &profile in Profile::ALL {
        let summary = run(&campaign(&target(profile, str::to_owned), out.path(), 1500));
        assert_eq!((summary.rounds, summary.findings.len(), summary.unconfirmed, summary.undecided), (1500, 0, 0, 0));
        assert!((900..1400).contains(&summary.successes), "{} rounds end in success", summary.successes);
        reached.extend(summary.reached.into_keys());
    }
    let registry = Registry::builtin();
    let features = ["storage:row", "storage:column", "defaults", "skip", "sub-flow", "data_parallel", "set_item_order"];
    let values = ["nil", "sparse column", "mixed column", "large integer", "negative zero", "non-ASCII text"];
    for name in registry.schemas().map(|schema| schema.type_name()).chain(features).chain(values) {
        assert!(reached.contains(name), "{name} was never reached");
    }
}

#[test]
fn a_planted_bug_becomes_one_small_case_that_only_the_buggy_engine_fails() {
    let (out, buggy) = (tempfile::tempdir().unwrap(), target(Profile::NULLABLE, never_ascending));
    let summary = run(&campaign(&buggy, out.path(), 400));
    let [finding] = &summary.findings[..] else { panic!("{:#?}", summary.findings) };
    assert_eq!((finding.operators, finding.rows), (1, 2));
    assert!(finding.count > 5);
    let suite = findings(out.path());
    assert_eq!(report(&suite, &buggy).count(Status::Fail), 2);
    assert_eq!(report(&suite, &target(Profile::NULLABLE, str::to_owned)).count(Status::Pass), 2);
}

#[test]
fn a_bug_in_a_lua_function_shrinks_to_a_few_statements() {
    let buggy = target(Profile::NULLABLE, |config| config.replace("math.floor", "math.ceil"));
    let out = tempfile::tempdir().unwrap();
    let summary = run(&campaign(&buggy, out.path(), 300));
    assert!(!summary.findings.is_empty());
    for finding in &summary.findings {
        let case: Value = std::fs::read_to_string(&finding.file).unwrap().parse().unwrap();
        let mut operators = case["config"]["pipeline_config"]["operators"].as_object().unwrap().values();
        let script = operators.find_map(|operator| operator["lua_script"].as_str()).unwrap();
        let statements = script.lines().filter(|line| !["function f()", "end"].contains(line));
        assert!(script.contains("math.floor") && statements.count() <= 3, "{script}");
    }
}

#[test]
fn a_finding_says_how_the_engine_worded_its_error() {
    let (out, buggy) =
        (tempfile::tempdir().unwrap(), target(Profile::NULLABLE, |config| config.replace("merge_dedup", "x")));
    let summary = run(&campaign(&buggy, out.path(), 60));
    assert!(summary.findings[0].title.contains("`type not registered`"), "{:#?}", summary.findings);
}

#[test]
fn the_number_of_jobs_changes_nothing_that_is_found() {
    let buggy = target(Profile::STRICT, |config| in_order(config).replace("\"item_defaults\"", "\"common_defaults\""));
    let [one, many] = [1, 5].map(|jobs| {
        let out = tempfile::tempdir().unwrap();
        let mut campaign = campaign(&buggy, out.path(), 60);
        campaign.jobs = jobs;
        let files: Vec<_> =
            run(&campaign).findings.iter().map(|f| (f.round, std::fs::read_to_string(&f.file).unwrap())).collect();
        files
    });
    assert!(!one.is_empty());
    similar_asserts::assert_eq!(one, many);
}

#[test]
fn shards_together_run_the_rounds_of_the_whole() {
    let (out, correct) = (tempfile::tempdir().unwrap(), target(Profile::STRICT, str::to_owned));
    let sizes = |shard: &str| {
        let mut campaign = campaign(&correct, out.path(), 100);
        campaign.shard = shard.parse().unwrap();
        let summary = run(&campaign);
        [summary.rounds, summary.operators, summary.rows, summary.successes]
    };
    let parts = ["1/3", "2/3", "3/3"].map(sizes);
    assert_eq!([0, 1, 2, 3].map(|count| parts.iter().map(|part| part[count]).sum::<u64>()), sizes("1/1"));
}

#[test]
fn a_baseline_silences_its_defect_and_no_other() {
    let (first, old) = (tempfile::tempdir().unwrap(), target(Profile::NULLABLE, never_ascending));
    run(&campaign(&old, first.path(), 200));
    let (suite, mut baselines) = (findings(first.path()), [Baseline::empty("tampered", Profile::NULLABLE)]);
    baselines[0].update(&report(&suite, &old), &old[0].identity, &suite);

    let new = target(Profile::NULLABLE, |config| never_ascending(config).replace("merge_dedup", "observe_log"));
    let second = tempfile::tempdir().unwrap();
    let mut campaign = campaign(&new, second.path(), 400);
    campaign.known = Some((&suite, &baselines));
    let summary = run(&campaign);
    assert!(summary.known > 5 && !summary.findings.is_empty());
    assert!(summary.findings.iter().all(|finding| finding.title.contains("merge_dedup")), "{:#?}", summary.findings);
}

/// The reference with two of Go's known defects, and a change to each config.
struct LikeGo(Tampered);

impl Driver for LikeGo {
    fn name(&self) -> String {
        "go 0.10.15".into()
    }

    fn flags(&self) -> String {
        String::new()
    }

    fn features(&self) -> BTreeSet<Feature> {
        self.0.features()
    }

    fn run(&self, job: &Job) -> anyhow::Result<Observation> {
        let mut job = job.clone();
        for step in &mut job.steps {
            let Step::Execute { requests, .. } = step else { continue };
            requests.iter_mut().for_each(|request| *request = rounded(request.parse().unwrap()).to_string());
        }
        let mut observation = self.0.run(&job)?;
        for (operator, sides) in observation.runs.iter_mut().flat_map(|run| &mut run.snapshots) {
            let mut stamped = serde_json::json!(sides);
            let added = stamped.pointer_mut("/output/added_items").and_then(Value::as_array_mut);
            added.into_iter().flatten().for_each(|row| row["_source"] = operator.as_str().into());
            *sides = serde_json::from_value(stamped)?;
        }
        Ok(observation)
    }
}

fn rounded(value: Value) -> Value {
    match value {
        Value::Number(number) if number.as_f64().is_some_and(|float| float.abs() > 9e15) => number.as_f64().into(),
        Value::Array(list) => list.into_iter().map(rounded).collect(),
        Value::Object(map) => map.into_iter().map(|(key, value)| (key, rounded(value))).collect(),
        other => other,
    }
}

fn like_go(tamper: fn(&str) -> String) -> Target {
    let driver = Box::new(LikeGo(Tampered(ReferenceDriver::new(Profile::NULLABLE), tamper)));
    Target { identity: Identity { profile: Profile::NULLABLE, features: driver.features() }, driver }
}

/// A campaign behind the entries of Go's shipped baseline for these cases.
fn behind(cases: &[&str], target: Target, rounds: u64) -> Summary {
    let (out, suite, targets) = (tempfile::tempdir().unwrap(), Suite::embedded().unwrap(), [target]);
    let mut baselines = [Baseline::load(Path::new("baselines/go-0.10.15.json")).unwrap()];
    baselines[0].known.retain(|entry| cases.contains(&&*entry.case));
    let mut campaign = campaign(&targets, out.path(), rounds);
    campaign.known = Some((&suite, &baselines));
    run(&campaign)
}

const KNOWN: [&str; 2] = ["sort/int64-exact", "debug/added-items"];

#[test]
fn a_known_defect_is_no_finding_in_any_operator() {
    let summary = behind(&KNOWN, like_go(str::to_owned), 1500);
    assert!(summary.findings.is_empty(), "{:#?}", summary.findings);
    assert_eq!(Vec::from_iter(summary.known_by_cause.keys()), ["int64-rounded", "snapshot-shares-added-rows"]);
}

#[test]
fn a_known_edge_case_hides_no_plainer_bug_in_its_operator() {
    let summary = behind(&KNOWN, like_go(never_ascending), 500);
    let [finding] = &summary.findings[..] else { panic!("{:#?}", summary.findings) };
    assert!(finding.cause.is_none() && finding.title.ends_with("with: order:asc, reorder_sort"), "{finding:#?}");
}

#[test]
fn a_defect_that_the_baseline_lacks_is_one_named_finding_for_all_engines() {
    let (out, targets) = (tempfile::tempdir().unwrap(), [like_go(str::to_owned), like_go(str::to_owned)]);
    let summary = run(&campaign(&targets, out.path(), 1500));
    let mut found = Vec::from_iter(summary.findings.iter().map(|found| (found.cause.as_deref(), found.also_on.len())));
    found.sort();
    assert_eq!(found, [(Some("int64-rounded"), 1), (Some("snapshot-shares-added-rows"), 1)]);
}

/// The reference, with a bug that shows only in a request of more than 100 rows, or only in a job's second request.
struct Picky(ReferenceDriver, fn(position: usize, rows: usize) -> bool);

impl Driver for Picky {
    fn name(&self) -> String {
        "picky".into()
    }

    fn flags(&self) -> String {
        String::new()
    }

    fn features(&self) -> BTreeSet<Feature> {
        self.0.features()
    }

    fn run(&self, job: &Job) -> anyhow::Result<Observation> {
        let mut observation = self.0.run(job)?;
        for (position, (request, run)) in job.requests().zip(&mut observation.runs).enumerate() {
            if self.1(position, request.parse::<Value>()?["items"].as_array().map_or(0, Vec::len)) {
                run.warnings.push("spurious".to_owned());
            }
        }
        Ok(observation)
    }
}

fn picky(is_wrong: fn(usize, usize) -> bool, max_rows: usize, rounds: u64) -> (Summary, Vec<Case>) {
    let driver = Box::new(Picky(ReferenceDriver::new(Profile::NULLABLE), is_wrong));
    let targets = [Target { identity: Identity { profile: Profile::NULLABLE, features: driver.features() }, driver }];
    let out = tempfile::tempdir().unwrap();
    let mut campaign = campaign(&targets, out.path(), rounds);
    campaign.max_rows = max_rows;
    (run(&campaign), findings(out.path()).cases.into_values().collect())
}

#[test]
fn a_bug_that_needs_many_rows_is_shrunk_to_its_threshold_and_max_rows_keeps_clear_of_it() {
    let (summary, _) = picky(|_, rows| rows > 100, 300, 200);
    assert_eq!(Vec::from_iter(summary.findings.iter().map(|finding| (finding.operators, finding.rows))), [(1, 101)]);
    assert!(picky(|_, rows| rows > 100, 100, 200).0.findings.is_empty());
}

#[test]
fn a_bug_that_needs_a_second_request_is_shrunk_to_two() {
    let (summary, cases) = picky(|position, _| position == 1, 20, 15);
    assert!(summary.requests > summary.rounds);
    assert_eq!(Vec::from_iter(cases.iter().map(|case| case.session.as_ref().unwrap().before.len())), [1]);
}
