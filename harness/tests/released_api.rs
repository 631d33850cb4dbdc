//! Every public path, signature and field of the first release, which programs may still use.
//!
//! This is checked by being compiled. A type that could be matched or built whole then must not have grown.

#![allow(dead_code, clippy::type_complexity)]

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anstyle::Style;
use anyhow::Result;
use indicatif::ProgressBar;
use pine_conform::baseline::{Baseline, Entry};
use pine_conform::campaign::{Campaign, Summary, Target};
use pine_conform::case::{
    Alternative, Case, Downstream, Expect, ExpectedError, ExpectedPhase, ExpectedProbe, Feature, Session,
};
use pine_conform::compare::{Difference, Failure, Mismatch};
use pine_conform::detect::Identity;
use pine_conform::driver::{AdapterDriver, CliDriver, Descendants, Driver, ReferenceDriver};
use pine_conform::generate::Sample;
use pine_conform::import::{Conversion, Imported};
use pine_conform::interrupt::Interrupted;
use pine_conform::layout::Node;
use pine_conform::lint::{File, Severity};
use pine_conform::outcome::{EngineError, Observation, Outcome, Run};
use pine_conform::protocol::{Greeting, Job, Reply, ReplyError, ReplyPhase, RequestResult, Step};
use pine_conform::record::{Blessing, Draft, Engine};
use pine_conform::report::{CaseResult, Matrix, Report, Status};
use pine_conform::run::{Runner, Shard};
use pine_conform::schedules::{Allowed, Search};
use pine_conform::spec::{Level, Requirement, Spec};
use pine_conform::suite::{Sources, Suite};
use pine_conform::*;
use pine_reference::frame::StorageMode;
use pine_reference::operators::Sandbox;
use pine_reference::{Execution, Phase, Profile, Row, Value};
use serde_json::value::RawValue;

/// The type has these fields, and no others unless `..` follows.
macro_rules! fields {
    ($name:ident { $($field:ident: $kind:ty),* } $($rest:tt)?) => {
        let _ = |$name { $($field,)* $($rest)? }: $name| { $(let _: $kind = $field;)* };
    };
}

fn of_baseline() {
    let _: u32 = baseline::FORMAT;
    let _: fn(&str, Profile) -> Baseline = Baseline::empty;
    let _: fn(&Path) -> Result<Baseline> = Baseline::load;
    let _: fn(&Baseline, &Path) -> Result<()> = Baseline::save;
    let _: fn(&Baseline, &mut Identity) = Baseline::pin;
    let _: for<'a> fn(&'a Baseline, &str, StorageMode) -> Option<&'a Entry> = Baseline::entry;
    let _: fn(&Baseline, &mut CaseResult) = Baseline::apply;
    let _: fn(&Baseline, &mut Report) = Baseline::reapply;
    let _: fn(&Baseline, &Suite) -> Vec<CaseResult> = Baseline::orphans;
    let _: fn(&mut Baseline, &Report, &Identity, &Suite) = Baseline::update;
    fields!(Baseline { format: u32, suite: String, engine: String, profile: Profile, features: BTreeSet<Feature>, known: Vec<Entry> } ..);
    fields!(Entry { case: String, storage: Option<StorageMode>, fails: String, reason: String, flaky: bool } ..);
}

fn of_campaign() {
    use campaign::Finding;
    let _: fn(&'static [Target], PathBuf, u64) -> Campaign<'static> = Campaign::new;
    fields!(Target { driver: Box<dyn Driver>, identity: Identity });
    fields!(Campaign { targets: &[Target], out: PathBuf, seed: u64, rounds: Option<u64>, time: Option<Duration>, shard: Shard, jobs: usize, known: Option<(&Suite, &[Baseline])> } ..);
    fields!(Summary { rounds: u64, seconds: f64, successes: u64, operators: u64, rows: u64, reached: BTreeMap<String, u64>, known: u64, unconfirmed: u64, undecided: u64, findings: Vec<Finding> } ..);
    let _: fn(&Sample, Profile) -> Result<Expect> = campaign::expectation;
    fields!(
        Finding {
            file: PathBuf,
            engine: String,
            title: String,
            summary: String,
            round: u64,
            operators: usize,
            rows: usize,
            count: u64
        }..
    );
}

fn of_case() {
    let _: fn(ExpectedPhase) -> ExpectedError = ExpectedError::new;
    let _: fn(Vec<Alternative>) -> Expect = Expect::any_of;
    fields!(Expect { outcomes: Vec<Alternative>, warnings: Option<Vec<String>>, snapshots: BTreeMap<String, Row>, probes: BTreeMap<String, ExpectedProbe>, sent: Option<Vec<Value>> } ..);
    fields!(ExpectedError { phase: ExpectedPhase, operator: Option<String>, message: Option<String>, stderr: Option<String> } ..);
    let _ = |(Alternative::Output(_) | Alternative::Error(_)): Alternative| ();
    let _ = |(ExpectedPhase::Compile
             | ExpectedPhase::Load
             | ExpectedPhase::Request
             | ExpectedPhase::Execute
             | ExpectedPhase::Any): ExpectedPhase| ();
    let _: &[Feature] = Feature::OF_ENGINES;
    let _: &[Feature] = Feature::OF_ADAPTERS;
    let _ = |it: Feature| {
        matches!(
            it,
            Feature::Lua
                | Feature::Remote
                | Feature::Resources
                | Feature::ResourceConfig
                | Feature::Templates
                | Feature::CommonInputSkip
                | Feature::SetCommon
                | Feature::Runner
                | Feature::Adapter
                | Feature::Probe
                | Feature::Close
                | Feature::Cancel
                | Feature::Compile
        )
    };
    let _: fn(&Case, &dyn Driver, StorageMode) -> Result<Observation> = Case::run;
    let _: fn(&str) -> Result<String, String> = case::canonical;
    let _: fn(&str, &str) -> Result<Case, String> = Case::parse;
    let _: fn(&Case) -> Vec<StorageMode> = Case::storage_modes;
    fields!(Case { id: String, path: Option<PathBuf>, source: String, needs: BTreeSet<Feature>, fixed_storage: Option<StorageMode>, title: String, note: String, covers: Vec<String>, profiles: Vec<Profile>, declared_needs: BTreeSet<Feature>, config: Box<RawValue>, resources: Option<Box<RawValue>>, downstream: Option<Downstream>, data: Box<RawValue>, session: Option<Session>, expect: Expect } ..);
    fields!(Downstream { status: Option<u16>, body: Option<Box<RawValue>>, text: Option<String> } ..);
    fields!(Session { compile: bool, before: Vec<Box<RawValue>>, closed_first: bool, repeat: Option<u32>, beside: Vec<Box<RawValue>>, cancel_after_ms: Option<u64>, closes: Option<u32> } ..);
}

fn of_compare() {
    let _: fn(&str, &[Value]) -> Value = compare::probe_record;
    let _: fn(&Case, &Observation) -> Option<Mismatch> = compare::judge;
    let _: fn(&[Alternative], &Outcome) -> Option<Mismatch> = compare::judge_outcome;
    let _: fn(&str) -> u64 = compare::digest;
    let _: fn(&Mismatch) -> String = Mismatch::summary;
    let _: fn(&Mismatch) -> Failure = Mismatch::to_failure;
    fields!(Mismatch { differences: Vec<Difference>, expected: Value, actual: Value } ..);
    fields!(Failure { summary: String, diff: String }..);
    let _: fn(&str, &Value, &Value) -> Vec<Difference> = compare::differences;
    fields!(Difference { path: String, expected: String, got: String }..);
}

fn of_detect() {
    let _: fn(&dyn Driver, Option<Profile>, usize) -> Result<Identity> = detect::detect;
    fields!(Identity { profile: Profile, features: BTreeSet<Feature> });
}

fn of_driver() {
    let _: fn(&str, Duration) -> Result<AdapterDriver> = AdapterDriver::start;
    let _: fn(&str, Duration) -> Result<CliDriver> = CliDriver::new;
    let _: usize = driver::OUTPUT_BYTES;
    let _: fn(&str) -> String = driver::shell_quote;
    let _: fn() -> Descendants = Descendants::adopt;
    let _: fn(Profile) -> ReferenceDriver = ReferenceDriver::new;
    let _: fn(Profile, Sandbox) -> ReferenceDriver = ReferenceDriver::in_sandbox;
    let _: fn(&ReferenceDriver, &Job) -> Reply = ReferenceDriver::answer;
}

fn of_files() {
    let _: fn(&Path) -> Result<String> = files::read;
    let _: fn(&Path) -> Result<Vec<PathBuf>> = files::json_files;
    let _: fn(&Path, &str) -> Result<()> = files::write;
}

fn of_generate() {
    use serde_json::Value;
    let _: usize = generate::SAMPLE_BYTES;
    let _: fn(&[u8], &Identity) -> Sample = Sample::generate;
    let _: fn(&[u8], Profile) -> Sample = Sample::generate_local;
    let _: fn(&Case) -> serde_json::Result<Sample> = Sample::of_case;
    let _: fn(&Sample) -> Case = Sample::runnable;
    let _: fn(&Sample, &str, &str, Profile, &Expect) -> String = Sample::to_case_file;
    fields!(Sample { json: Value }..);
}

fn of_import() {
    let _: fn(&str, &str, Profile) -> Result<Result<Vec<Imported>, String>> = import::convert;
    fields!(Imported { name: Option<String>, conversion: Conversion } ..);
    let _ = |(Conversion::Exact { .. } | Conversion::Doubtful { .. } | Conversion::Impossible { .. }): Conversion| ();
}

fn of_interrupt() {
    let _: fn() -> anyhow::Result<()> = interrupt::listen;
    let _: fn() -> bool = interrupt::requested;
}

fn of_layout() {
    let _: fn(&'static str) -> Result<Node<'static>, String> = Node::parse;
    let _: for<'a> fn(&'a mut Node<'static>, &str) -> Option<&'a mut Node<'static>> = Node::entry;
    let _: fn(&Node<'static>) -> String = Node::inline;
    let _: fn(&Node<'static>) -> String = Node::file;
    let _: fn(&Node<'static>, usize, usize) -> String = Node::laid_out;
    let _ = |(Node::Scalar(_) | Node::List(_) | Node::Object(_)): Node| ();
}

fn of_lint() {
    use lint::Finding;
    let _: fn(&[File], &Spec, Option<Profile>, usize) -> Result<Vec<Vec<Finding>>> = lint::check;
    fields!(Finding { severity: Severity, message: String }..);
    let _ = |(Severity::Error | Severity::Warning): Severity| ();
}

fn of_outcome() {
    let _: fn(&str) -> Result<Value, String> = outcome::read_exactly;
    let _: fn(&Job, Outcome) -> Observation = Observation::all;
    let _: fn(&Job, Reply) -> Observation = Observation::from_reply;
    let _: fn(&str) -> Outcome = Outcome::from_stdout;
    let _: fn(&str) -> Outcome = Outcome::from_stderr;
    let _: fn(&Outcome) -> bool = Outcome::is_orderly;
    fields!(EngineError { phases: Vec<Phase>, message: String, line: String } ..);
    fields!(Run { outcome: Outcome, warnings: Vec<String>, snapshots: Row } ..);
    fields!(Observation { runs: Vec<Run>, events: Vec<Value>, sent: Vec<Value> } ..);
    let _ = |it: Outcome| {
        matches!(
            it,
            Outcome::Output(_)
                | Outcome::Error(_)
                | Outcome::Crash(_)
                | Outcome::TimedOut
                | Outcome::Flooded
                | Outcome::Malformed(_)
        )
    };
}

fn of_protocol() {
    let _: u32 = protocol::VERSION;
    let _: fn(String, Vec<Step>) -> Job = Job::new;
    let _: fn(String, String) -> Job = Job::single;
    fields!(Greeting { pine_adapter: u32, engine: String, version: String, features: Vec<String> } ..);
    fields!(Job { number: u64, config: String, resources: Option<String>, compile: bool, steps: Vec<Step> } ..);
    fields!(Reply { reply: u64, error: Option<ReplyError>, results: Vec<RequestResult>, events: Vec<Value> } ..);
    fields!(RequestResult { output: Option<String>, error: Option<ReplyError>, warnings: Vec<String>, snapshots: Row } ..);
    fields!(ReplyError { phase: ReplyPhase, text: String });
    let _ = |it: Step| matches!(it, Step::Execute { .. } | Step::Close);
    let _ = |it: ReplyPhase| {
        matches!(
            it,
            ReplyPhase::Compile
                | ReplyPhase::Load
                | ReplyPhase::Request
                | ReplyPhase::Execute
                | ReplyPhase::Encode
                | ReplyPhase::Crash
        )
    };
}

fn of_record() {
    let _: fn(&Case, &[Engine]) -> Result<Blessing> = record::bless;
    let _ = |(Blessing::Passes | Blessing::Skipped(_) | Blessing::Refused(_) | Blessing::Changed { .. }): Blessing| ();
    let _: fn(&Draft, &Engine) -> Result<(Case, Vec<String>)> = Draft::record;
    fields!(Draft { title: String, note: Option<String>, covers: Vec<String>, one_profile: bool, config: String, resources: Option<String>, downstream: Option<String>, data: String } ..);
    fields!(Engine { driver: Box<dyn Driver>, identity: Identity });
}

fn of_report() {
    let _: fn(&Report, &Spec) -> Result<String> = Report::to_junit;
    let _: fn(&Matrix<'static>) -> String = Matrix::to_markdown;
    let _: fn(Vec<(PathBuf, Report)>, &'static Suite) -> Result<Matrix<'static>> = Matrix::new;
    let _: u32 = report::FORMAT;
    let _: fn(&CaseResult, Level) -> bool = CaseResult::is_fatal;
    let _: fn(&Path) -> Result<Report> = Report::load;
    let _: fn(&Report, &Path) -> Result<()> = Report::save;
    let _: fn(&Report, Status) -> usize = Report::count;
    let _: fn(&Report) -> bool = Report::is_as_expected;
    fields!(Report { format: u32, engine: String, profile: Profile, suite: String, features: BTreeSet<String>, level: Level, not_run: usize, error: Option<String>, shard: Option<Shard>, results: Vec<CaseResult>, sources: BTreeMap<String, String> } ..);
    fields!(CaseResult { case: String, storage: StorageMode, level: Level, status: Status, title: String, covers: Vec<String>, reason: Option<String>, failure: Option<Failure>, reproduce: Option<String> } ..);
    let _ = |(Status::Pass | Status::Fail | Status::Skip | Status::Known | Status::Stale): Status| ();
    let _: fn(&Matrix<'static>) -> Result<String> = Matrix::to_html;
    let _: fn(&str, &Identity) -> String = report::text::header;
    let _: fn(&Report, &Spec) -> String = report::text::failures;
    let _: fn(&Report) -> String = report::text::summary;
}

fn of_run() {
    let _: fn(&Case, &Identity) -> Option<String> = run::skip_reason;
    let _: fn(Shard, u64) -> bool = Shard::holds;
    let _: fn(&'static Suite, &'static dyn Driver, &'static Identity) -> Runner<'static> = Runner::new;
    let _: fn(&Runner<'static>, &[&Case]) -> Result<Report> = Runner::run;
    fields!(Shard { index: u64, count: u64 });
    fields!(Runner { suite: &Suite, driver: &dyn Driver, identity: &Identity, baseline: Option<&Baseline>, storage: Option<StorageMode>, level: Level, jobs: usize, fail_fast: bool, suite_flags: Vec<String> } ..);
}

fn of_schedules() {
    let _: fn(&ReferenceDriver, &Job, &str, Search) -> Allowed = schedules::allowed;
    let _: fn(&Case, Profile, StorageMode) -> Result<Option<Allowed>> = schedules::allowed_for;
    let _: fn(&Case, &Allowed) -> Option<Mismatch> = schedules::first_unexpected;
    let _: fn(&Allowed) -> Vec<Alternative> = Allowed::alternatives;
    fields!(Allowed { executions: Vec<Execution>, complete: bool } ..);
    let _ = |(Search::PipelineOrder | Search::States(_)): Search| ();
}

fn of_spec() {
    let _: [Level; 3] = Level::ALL;
    let _: fn(Level) -> &'static str = Level::name;
    let _: fn(&str) -> Result<Spec, String> = Spec::parse;
    let _: for<'a> fn(&'a Spec, &str) -> Option<&'a Requirement> = Spec::get;
    fields!(Requirement { id: String, level: Level, basis: String, profile: Option<Profile>, text: String, why: String, tests: Vec<String> } ..);
    fields!(Spec { requirements: Vec<Requirement> });
    let _ = |(Level::Must | Level::Should | Level::Intended): Level| ();
}

fn of_suite() {
    let _: fn(&Spec, &Case) -> Option<String> = suite::unknown_requirement;
    let _: fn(&Path) -> Result<Vec<Result<Case>>> = suite::read_cases;
    let _: fn() -> Result<Suite> = Suite::embedded;
    let _: fn(&Sources) -> Result<Suite> = Suite::load;
    let _: fn(&Suite, &Case) -> Level = Suite::level;
    let _: for<'a> fn(&'a Suite, &[String]) -> Result<Vec<&'a Case>> = Suite::select;
    let _: fn(&Sources) -> Result<Spec> = Sources::load_spec;
    let _: fn(&Sources) -> Vec<String> = Sources::flags;
    fields!(Suite { spec: Spec, cases: BTreeMap<String, Case> } ..);
    fields!(Sources { cases: Option<PathBuf>, extra: Vec<PathBuf>, spec: Option<PathBuf> } ..);
}

fn of_terminal() {
    let _: Style = terminal::BOLD;
    let _: Style = terminal::DIM;
    let _: Style = terminal::GOOD;
    let _: Style = terminal::BAD;
    let _: Style = terminal::WARN;
    let _: fn(&str) -> String = terminal::printable;
    let _: fn(&str) -> String = terminal::printable_lines;
    let _: fn(&str) -> String = terminal::coloured_diff;
    let _: fn(Option<u64>) -> ProgressBar = terminal::progress;
}

/// What is generic has no one signature, so it is called.
fn of_generics(case: &Case, job: &Job, expect: &Expect, seen: &Observation, path: &PathBuf) -> Result<()> {
    let reference = ReferenceDriver::new(Profile::STRICT);
    let _: Observation = case.run_with(StorageMode::Row, |job: Job| reference.run(&job))?;
    let _: Option<Mismatch> = compare::judge_requests(expect, seen, [0]);
    let _: Summary = Campaign::new(&[], path.clone(), 1).run(|_: &Summary| ())?;
    reference.serve(&b""[..], Vec::new())?;
    let _: Option<&String> = job.requests().next();
    let _: Option<String> = Matrix::new(Vec::new(), &Suite::embedded()?)?.caveats().next();
    let sample = Sample::of_case(case)?;
    let _: Option<&serde_json::Value> = sample.operators().chain(sample.rows()).next();
    let _: (Result<Value, String>, Value, Value) =
        (files::parse(""), files::load(path)?, files::load_versioned(path, 1)?);
    let _: Option<&str> = files::closest("", [""]);
    files::check_outputs([path], [path])?;
    let _: String = layout::to_file(&1)?;
    let _: (Vec<u8>, Vec<Option<u8>>) =
        (parallel::map(&[1], 1, |n| Ok(*n))?, parallel::map_until(&[1], 1, |n| Ok(*n), |_| true)?);
    terminal::say(1);
    terminal::note(1);
    let _: (ExpectedProbe, anyhow::Error) = (Row::new(), Interrupted.into());
    Ok(())
}

#[test]
fn the_old_search_still_rejects_a_case_that_only_one_schedule_passes() {
    let recall = |a| serde_json::json!({"type_name": "recall_static", "items": [{"a": a}]});
    let order = |a, b| serde_json::json!({"output": {"common": {}, "items": [{"a": a}, {"a": b}]}});
    let unexpected = |expect| {
        let config = serde_json::json!({"pipeline_config": {"operators": {"r": recall(1), "s": recall(2)}},
            "pipeline_group": {"main": {"pipeline": ["r", "s"]}}, "flow_contract": {"item_output": ["a"]}});
        let case = serde_json::json!({"title": "t", "config": config, "data": {"common": {}}, "expect": expect});
        let case = Case::parse("c", &case.to_string()).unwrap();
        let allowed = schedules::allowed_for(&case, Profile::STRICT, StorageMode::Row).unwrap().unwrap();
        schedules::first_unexpected(&case, &allowed).map(|mismatch| mismatch.differences[0].to_string())
    };
    assert_eq!(unexpected(order(1, 2)).as_deref(), Some("items[0].a: expected 1, got 2"));
    assert_eq!(unexpected(serde_json::json!({"any_of": [order(1, 2), order(2, 1)]})), None);
}

#[derive(clap::Parser)]
struct Flags {
    #[arg(long)]
    level: Level,
    #[command(flatten)]
    sources: Sources,
}

#[test]
fn a_program_can_still_take_levels_and_sources_as_flags() {
    let flags = <Flags as clap::Parser>::parse_from(["mine", "--level", "should", "--extra", "a", "--extra", "b"]);
    assert_eq!((flags.level, flags.sources.extra.len()), (Level::Should, 2));
}
