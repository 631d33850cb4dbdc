//! A report for the terminal.

use std::collections::{BTreeMap, BTreeSet};

use super::causes::{self, Cause};
use crate::judge::unbuilt::NOT_BUILT;
use crate::model::verdict::modes;
use crate::model::{CaseResult, Defect, Evidence, Feature, Identity, Incident, Level, Report, Spec, Status};
use crate::support::text::{BAD, BOLD, DIM, GOOD, WARN, coloured_diff, counted, printable, printable_lines};

/// The most causes in a summary, and the most incidents or bystanders that are told in full.
const CAUSES: usize = 30;
const INCIDENTS: usize = 3;
/// The failures of one cause that are told in full. The others are only named.
const IN_FULL: usize = 3;
/// A line of the summary is cut to about this many characters.
const WIDTH: usize = 120;

/// The first line of a run.
pub fn header(engine: &str, identity: &Identity) -> String {
    // Whether redis-server is installed says nothing of the engine.
    let features = identity.features.iter().filter(|feature| **feature != Feature::RedisServer);
    let features: Vec<_> = features.map(ToString::to_string).collect();
    format!("{BOLD}{}{BOLD:#}: profile {}, features: {}", printable(engine), identity.profile, features.join(", "))
}

/// Each failure, the most telling first, and the first few of each cause in full. One that is the same in both storage modes is told once.
pub fn failures(report: &Report, spec: &Spec) -> String {
    let mut groups = causes::surprises(report);
    groups.retain(|group| group[0].unbuilt_type().is_none());
    groups.truncate(groups.partition_point(|group| !causes::is_bystander(&group[0])) + INCIDENTS);
    // In an audit, each operator has a fault of its own.
    let all = if report.command == "audit" { Vec::new() } else { causes::of(report) };
    let repeats = BTreeSet::from_iter(all.iter().flat_map(|cause| cause.cases.iter().skip(IN_FULL)).map(|it| &it.case));
    let failures = groups.into_iter().map(|group| match repeats.contains(&group[0].case) {
        true => heading(group, report.level),
        false => failure(group, report.level, spec),
    });
    failures.chain(report.incidents.iter().take(INCIDENTS).map(incident)).collect()
}

/// The parts of what is said of a result.
pub(super) enum Part {
    Plain,
    Aside,
    Caveat,
    Summary,
    Diff,
    Command,
}

/// All that there is to say of a result beside its name. The text is not yet safe to print.
pub(super) fn details(result: &CaseResult, spec: &Spec) -> Vec<(Part, String)> {
    let mut parts = Vec::from_iter((!result.title.is_empty()).then(|| (Part::Plain, result.title.clone())));
    for requirement in result.covers.iter().filter_map(|id| spec.get(id)) {
        parts.push((Part::Aside, format!("{}: {}", requirement.id, requirement.text)));
    }
    parts.extend(result.reason.clone().map(|reason| (Part::Caveat, reason)));
    if let Some(failure) = &result.failure {
        parts.extend([(Part::Summary, failure.summary.clone()), (Part::Diff, failure.diff.clone())]);
    }
    if !result.causes.is_empty() {
        parts.push((Part::Plain, format!("cause: {}", Defect::reason(&result.causes))));
    }
    if let Some(evidence) = &result.intermittent {
        parts.extend(evidence_lines(evidence).into_iter().map(|line| (Part::Caveat, line)));
    }
    parts.extend(result.reproduce.iter().map(|command| (Part::Command, format!("reproduce: {command}"))));
    parts
}

/// What is known of a failure that cannot be had again at will. The text is not yet safe to print.
pub(crate) fn evidence_lines(Evidence { reruns, repeats, before, stderr }: &Evidence) -> Vec<String> {
    let mut lines = Vec::new();
    if *reruns > 0 {
        lines.push(format!("intermittent: run alone, it failed {repeats} of {reruns} times"));
    }
    if !before.is_empty() {
        lines.push(format!("its process had just run: {}", before.join(", ")));
    }
    if !stderr.is_empty() {
        lines.push("the engine's stderr:".to_owned());
        lines.extend(stderr.lines().map(|line| format!("  {line}")));
    }
    lines
}

fn heading(group: &[CaseResult], level: Level) -> String {
    let result = &group[0];
    let label = if result.status == Status::Stale { "STALE" } else { "FAIL" };
    let (style, case) = (if result.is_fatal(level) { BAD } else { WARN }, printable(&result.case));
    format!("{style}{label}{style:#} {BOLD}{case}{BOLD:#} ({}; {})\n", result.level.name(), modes(group))
}

fn failure(group: &[CaseResult], level: Level, spec: &Spec) -> String {
    let (result, mut text) = (&group[0], format!("\n{}", heading(group, level)));
    for (part, words) in details(result, spec) {
        text += &match part {
            Part::Plain | Part::Command => format!("  {}\n", printable(&words)),
            Part::Aside => format!("  {DIM}{}{DIM:#}\n", printable(&words)),
            Part::Caveat => format!("  {WARN}{}{WARN:#}\n", printable(&words.replace('\t', "    "))),
            Part::Summary => format!("  {BOLD}{}{BOLD:#}\n", printable(&words)),
            Part::Diff => coloured_diff(&words).lines().map(|line| format!("    {line}\n")).collect(),
        };
    }
    text
}

/// An incident in full.
fn incident(incident: &Incident) -> String {
    let evidence = evidence_lines(&incident.evidence).into_iter().map(|line| format!("  {}\n", printable_lines(&line)));
    format!("\n{BAD}INCIDENT{BAD:#} {BOLD}{}{BOLD:#}\n", printable(&incident.summary)) + &String::from_iter(evidence)
}

/// A line for each cause, under one that counts them.
pub(super) fn by_cause(title: &str, causes: &[Cause]) -> Vec<String> {
    let shown = &causes[..causes.len().min(CAUSES)];
    let Some(width) = shown.iter().map(|cause| cause.name.chars().count()).max() else { return Vec::new() };
    let names = counted(BTreeSet::from_iter(causes.iter().map(|cause| &cause.name)).len(), "cause");
    let mut lines = vec![format!("{BOLD}{title}: {}, from {names}{BOLD:#}", causes::count(causes))];
    for cause in shown {
        let (level, cases) = (cause.level.name(), counted(cause.cases.len(), "case"));
        let line = printable(&format!("  {level:8}  {:width$}  {cases:9}  {}", cause.name, cause.explanation()));
        let cut = line.char_indices().nth(WIDTH).filter(|_| !cause.defects().is_empty());
        lines.push(cut.map_or(line.clone(), |(end, _)| format!("{}...", &line[..end])));
    }
    if causes.len() > CAUSES {
        lines.push(format!("  and {} more, which `pine-conform report` lists", causes.len() - CAUSES));
    }
    lines
}

/// How many answers came to each end, each on a line.
pub(crate) fn answers(reports: &[Report]) -> String {
    let mut text = String::new();
    for report in reports {
        let engine = if reports.len() > 1 { format!("{}: ", report.engine) } else { String::new() };
        answer_lines(report).iter().for_each(|line| text += &(printable(&format!("{engine}{line}")) + "\n"));
    }
    text
}

/// The text is not yet safe to print.
pub(super) fn answer_lines(Report { answers, incidents, .. }: &Report) -> Vec<String> {
    let count = |count: &u64| counted(*count as usize, "answer");
    let mut lines =
        Vec::from_iter(answers.right.iter().map(|(basis, right)| format!("{} found right {basis}", count(right))));
    // An answer with several causes is counted under one.
    lines.extend(answers.known.iter().map(|(cause, known)| match known {
        0 => format!("the known cause {cause} was seen too"),
        _ => format!("{} had the known cause {cause}", count(known)),
    }));
    lines.extend(answers.not_judged.iter().map(|(reason, left)| format!("{} not judged: {reason}", count(left))));
    if answers.cells_on_trust > 0 {
        lines.push(format!("{} taken on trust", counted(answers.cells_on_trust as usize, "cell")));
    }
    lines.extend(
        incidents.iter().take(INCIDENTS).map(|incident| format!("with no request to blame: {}", incident.summary)),
    );
    lines
}

/// The failures by cause, the reasons for skips, and the counts.
pub fn summary(report: &Report) -> String {
    let mut lines = vec![String::new()];
    let mut causes = causes::of(report);
    causes.retain(|cause| cause.name != causes::UNBUILT);
    lines.extend(by_cause("Failing", &causes));
    lines.extend(report.unbuilt_in_words());
    lines.push(format!("{DIM}The counts below are of runs: a case runs once in each storage mode.{DIM:#}"));
    let mut skips: BTreeMap<&str, usize> = BTreeMap::new();
    for result in report.results.iter().filter(|result| result.status == Status::Skip) {
        let reason = result.reason.as_deref().unwrap_or("");
        *skips.entry(if reason.ends_with(NOT_BUILT) { "an operator is not built" } else { reason }).or_default() += 1;
    }
    lines.extend(skips.iter().map(|(reason, count)| format!("{DIM}{count} skipped: {}{DIM:#}", printable(reason))));

    let mut counts = format!("{} passed, {} failed", report.count(Status::Pass), report.count(Status::Fail));
    if report.count(Status::Fail) > 0 {
        counts +=
            &format!(" ({})", Level::ALL.map(|level| format!("{} {}", report.failed(level), level.name())).join(", "));
    }
    let others = [
        (report.count(Status::Known), "known"),
        (report.count(Status::Stale), "stale"),
        (report.count(Status::Skip), "skipped"),
        (report.not_run, "not run"),
    ];
    counts.extend(others.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!(", {count} {what}")));
    if !report.incidents.is_empty() {
        counts += &format!(", {} for which no case is to blame", counted(report.incidents.len(), "incident"));
    }
    if report.is_as_expected() && report.count(Status::Fail) > 0 {
        lines.push(format!("Failures below the level {} do not fail the run; see --level.", report.level.name()));
    }
    let style = if report.is_as_expected() { GOOD } else { BAD };
    lines.push(format!("{style}{counts}{style:#}"));
    lines.join("\n")
}
