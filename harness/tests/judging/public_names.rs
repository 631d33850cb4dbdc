//! Every name that rustdoc has shown is still there. This is checked by being compiled.

#![allow(dead_code, unused_imports, reason = "that this compiles is the test")]

use pine_conform::engine::protocol::{self, Greeting, Reply, ReplyError, ReplyPhase, RequestResult};
use pine_conform::engine::{
    AdapterDriver, CliDriver, Driver, Job, OUTPUT_BYTES, ReferenceDriver, ServerDriver, Target, detect, play,
};
use pine_conform::fuzz::generate::{SAMPLE_BYTES, Sample};
use pine_conform::fuzz::{Campaign, Finding, Reach, Rounds, Summary};
use pine_conform::judge::{
    Allowed, Baseline, CannotTell, Change, Difference, Entry, Mismatch, Oracle, Progress, Runner, Update, Verdict,
    judge,
};
use pine_conform::model::{
    Action, Alternative, Case, CaseResult, Defect, Downstream, EngineError, Evidence, Expect, ExpectedError,
    ExpectedPhase, ExpectedProbe, Failure, Feature, Flag, Identity, Incident, Level, Observation, Outcome, Redis,
    RedisKey, Report, Requirement, Run, Scenario, Sending, ServerStep, Session, Shard, Sources, Spec, Status, Step,
    Suite, Symptom, Tolerance, TraceEntry, canonical, skip_reason,
};
use pine_conform::report::{Matrix, text};

/// Each type has these fields, and after the bar these methods and constants.
macro_rules! members {
    ($($kind:ident: $($field:ident)* $(| $($item:ident)*)?;)*) => {
        $(let _ = |_it: $kind| { $(let _ = &_it.$field;)* $($(let _ = $kind::$item;)*)? };)*
    };
}

fn of_model() {
    members! {
        Case: id path source needs fixed_storage title note departs covers profiles switches declared_needs config
            resources downstream redis data flags session expect | parse holds_in scenario storage_modes;
        CaseResult: case storage level status title covers reason failure causes intermittent reproduce | is_fatal;
        Defect: name engines cause case expected actual | all named reason;
        Downstream: status body text pad_to delay_ms refuses;
        EngineError: phases message line;
        Evidence: reruns repeats before stderr;
        Expect: outcomes warnings snapshots probes sent trace request_after before beside http steps redis tolerance
            | any_of;
        ExpectedError: phase operator message stderr stderr_starts | new;
        Failure: summary diff;
        Feature: | OF_ENGINES OF_ADAPTERS;
        Identity: profile features;
        Incident: summary evidence;
        Level: | ALL name;
        Observation: runs events sent steps redis | disorder all from_reply;
        Outcome: | is_orderly from_stdout from_stderr;
        Redis: keys unreachable;
        Report: format engine profile suite features level not_run error shard results incidents sources
            | load save count is_as_expected to_junit;
        Requirement: id level basis profile text why tests;
        Run: outcome warnings snapshots http trace request_after;
        Scenario: config resources downstream redis request session fixed_storage | new storage_modes config_in steps;
        Sending: method path text pad_to;
        ServerStep: action config text in_flight;
        Session: compile before closed_first repeat beside cancel_after_ms closes http steps;
        Shard: index count | holds;
        Sources: cases extra spec | load_spec flags;
        Spec: requirements | parse get;
        Suite: spec cases | embedded load level pick select expand;
        Symptom: | in_words is_orderly;
        TraceEntry: operator skipped;
    }
    // These can be matched in full, so they cannot grow.
    let _ = |(Status::Pass | Status::Fail | Status::Skip | Status::Known | Status::Stale): Status| ();
    let _ = |(Level::Must | Level::Should | Level::Intended): Level| ();
    let _ = |(Alternative::Output(_) | Alternative::Error(_)): Alternative| ();
}

fn of_engine(driver: &dyn Driver, job: &Job) {
    members! {
        AdapterDriver: | start name family flags features reference_profile run run_alone finish;
        CliDriver: | new;
        Greeting: pine_adapter engine version features;
        Job: number config resources compile show_requests steps | new single requests;
        ReferenceDriver: | new in_sandbox with_timeout answer;
        Reply: reply error results events;
        ReplyError: phase text;
        RequestResult: output error warnings snapshots trace request_after;
        ServerDriver: | new;
        Target: driver identity;
    }
    let _ = |reference: ReferenceDriver| reference.serve(&b""[..], Vec::new());
    let _: (u32, anyhow::Result<Observation>) = (protocol::VERSION, driver.run(job));
}

fn of_judge() {
    members! {
        Allowed: | alternatives expect first_unexpected;
        Baseline: format suite engine profile features known
            | empty load save pin entry apply reapply orphans update update_file;
        Difference: path expected got is_surplus;
        Entry: case storage fails reason flaky;
        Mismatch: symptom differences expected actual | summary to_failure;
        Oracle: profile timeout with_extras knows_every_type tolerance progress | new under allowed judge admits;
        Progress: done failed total;
        Runner: suite driver identity baseline storage level jobs fail_fast suite_flags progress | new run;
        Update: only_remove forget_missing;
    }
    let _ = |(Verdict::Allowed | Verdict::Wrong(_) | Verdict::CannotTell(_)): Verdict| ();
}

fn of_report_and_fuzz() {
    members! {
        Matrix: | new caveats to_markdown to_html;
        Campaign: targets out seed rounds time shard jobs known timeout max_rows | MAX_ROWS new;
        Finding: file engine also_on cause title summary intermittent round operators rows count;
        Reach: operators branches stops judged;
        Rounds: ran skipped;
        Sample: json | generate generate_script generate_local of_case of_scenario scenario operators rows to_case_file;
        Summary: rounds seconds successes operators rows requests rows_in_requests rounds_by_rows rounds_by_operators
            reached pipeline known known_by_cause unconfirmed undecided undecided_by_reason findings;
    }
    let _ = (text::header, text::failures, text::summary);
    let _ = |campaign: Campaign| campaign.run(|_: &Summary| ());
}
