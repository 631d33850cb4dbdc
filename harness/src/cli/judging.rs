//! What every command that judges has in common: its reports, its last words and its exit status.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, bail};
use serde_json::{Map, Value};

use super::terminal::{note, say};
use crate::engine::Target;
use crate::fuzz::Finding;
use crate::judge::{Baseline, Ledger, Standing, shipped};
use crate::model::{Identity, Report, Selection, Sources, Spec, Suite};
use crate::report::{stored, text, to_junit};
use crate::support::files::{self, Kind};
use crate::support::text::{BAD, BOLD, GOOD, counted, digest, printable, printable_lines};

#[derive(clap::Args)]
#[command(next_help_heading = "Results")]
pub struct Reporting {
    /// Write a JSON report
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Write a JUnit XML report, for a CI system
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Give status 0 even if some answers could not be judged. A run that judged nothing still gets 2
    #[arg(long)]
    allow_unjudged: bool,
}

/// What a command's work comes to.
pub struct Done {
    pub ledger: Ledger,
    pub spec: Spec,
    /// Keys for the JSON report, beside those that every command has.
    pub keys: Map<String, Value>,
    /// Lines to follow the summary.
    pub advice: Vec<String>,
}

impl Done {
    /// `only` says what was asked for. `basis` is all that shards of one run must share.
    pub fn new(mut ledger: Ledger, only: String, basis: &str) -> Self {
        for report in &mut ledger.reports {
            report.selection = Some(Selection { only: only.clone(), digest: format!("{:016x}", digest(basis)) });
        }
        Self { ledger, spec: Spec { requirements: Vec::new() }, keys: Map::new(), advice: Vec::new() }
    }

    fn failed(command: &str, error: &anyhow::Error) -> Self {
        let mut ledger =
            Ledger { reports: vec![Report::new(command, "no engine", Default::default())], is_interrupted: false };
        ledger.add_error(error);
        Self::new(ledger, String::new(), "")
    }
}

impl Reporting {
    /// Does the work, and gives whether it came to status 0. The error is for status 2.
    pub fn judge(&self, command: &str, work: impl FnOnce() -> Result<Done>) -> Result<bool> {
        self.clear(command, "the run did not finish")?;

        let (mut done, has_run) =
            work().map_or_else(|error| (Done::failed(command, &error), false), |done| (done, true));
        let standing = done.ledger.close(self.allow_unjudged);
        match &done.ledger.reports[..] {
            _ if !has_run => {}
            [report] if command == "run" => say(text::failures(report, &done.spec) + &text::summary(report)),
            reports => say(text::answers(reports) + &last_words(&standing, reports)),
        }
        done.advice.iter().for_each(say);
        // One report that cannot be written does not cost the other.
        let saved = Vec::from_iter(self.outputs().map(|(path, kind)| files::write(path, kind, &render(&done, kind)?)));
        let mut faults = Vec::from_iter(saved.into_iter().filter_map(|saved| Some(format!("{:#}", saved.err()?))));
        match standing {
            Standing::Wrong => {
                faults.extend(done.ledger.reports[0].error.clone());
                faults.iter().for_each(|fault| note(format!("{BAD}error:{BAD:#} {}", printable_lines(fault))));
                Ok(false)
            }
            Standing::Checked if faults.is_empty() => Ok(true),
            Standing::Checked => bail!("{}", faults.join("\n")),
            Standing::Unchecked(reasons) => bail!("{}", [reasons, faults].concat().join("\n")),
        }
    }

    /// An earlier run's green report must not outlive this one, however this one ends.
    fn clear(&self, command: &str, why: &'static str) -> Result<()> {
        let unfinished = Done::failed(command, &anyhow::anyhow!(why));
        let mut checked = Ok(());
        for (path, kind) in self.outputs() {
            let is_stale = path.is_file() && !path.starts_with("/dev");
            let clear = |()| if is_stale { files::write(path, kind, &render(&unfinished, kind)?) } else { Ok(()) };
            checked = checked.and(files::check_output(path, kind).and_then(clear));
        }
        checked
    }

    /// Clears the reports that a command line names, though it could not be parsed.
    pub fn after_a_usage_error(words: &[OsString]) {
        let value = |flag: &str| {
            let joined =
                words.iter().find_map(|word| Some(word.to_str()?.strip_prefix(flag)?.strip_prefix('=')?.into()));
            joined.or_else(|| words.iter().skip_while(|word| *word != flag).nth(1).map(PathBuf::from))
        };
        let command = words.get(1).and_then(|word| word.to_str()).unwrap_or_default();
        if ["run", "verify", "audit", "fuzz", "soak"].contains(&command) {
            let reporting = Self { json: value("--json"), junit: value("--junit"), allow_unjudged: false };
            // A file of another kind stays, and the usage error is all that there is to say.
            let _ = reporting.clear(command, "the command line was wrong");
        }
    }

    fn outputs(&self) -> impl Iterator<Item = (&PathBuf, Kind)> {
        self.json.iter().map(|path| (path, Kind::Report)).chain(self.junit.iter().map(|path| (path, Kind::Junit)))
    }
}

fn render(done: &Done, kind: Kind) -> Result<String> {
    match kind {
        Kind::Junit => to_junit(&done.ledger.reports, &done.spec),
        _ => stored::to_json(&done.ledger.reports, &done.keys),
    }
}

fn last_words(standing: &Standing, reports: &[Report]) -> String {
    let count = |of: fn(&Report) -> usize| reports.iter().map(of).sum::<usize>();
    let (wrong, deaths) = (count(|report| report.answers.wrong as usize), count(|report| report.incidents.len()));
    let known = count(|report| report.answers.known.values().sum::<u64>() as usize);
    let differing = count(|report| report.answers.differing as usize);
    match standing {
        Standing::Checked if reports[0].command == "fuzz" => format!("{GOOD}no findings{GOOD:#}"),
        Standing::Checked if known > 0 => format!("{GOOD}nothing new was seen{GOOD:#}, beside the known causes"),
        Standing::Checked => format!("{GOOD}nothing wrong was seen{GOOD:#}"),
        Standing::Wrong if reports[0].command == "audit" => {
            format!("{BAD}{} failed{BAD:#}", counted(count(|report| report.surprises().len()), "check"))
        }
        Standing::Wrong if wrong == 0 => format!("{BAD}{} of an engine's process{BAD:#}", counted(deaths, "death")),
        Standing::Wrong if wrong == differing => format!("{BAD}they differ on {}{BAD:#}", counted(wrong, "answer")),
        Standing::Wrong => format!("{BAD}{} wrong{BAD:#}", counted(wrong - differing, "answer")),
        Standing::Unchecked(_) => format!("{BAD}not everything was checked{BAD:#}"),
    }
}

/// The flags that say what is known of the engines, for a command whose inputs are no cases.
#[derive(clap::Args)]
pub struct KnownArgs {
    /// An engine's known failures. One that has the cause of any of them is only counted. May be repeated
    #[arg(long, value_name = "FILE")]
    baseline: Vec<PathBuf>,
    #[command(flatten)]
    pub sources: Sources,
}

impl KnownArgs {
    /// The baselines, and the suite that has their cases.
    pub fn load(&self) -> Result<(Vec<Baseline>, Suite)> {
        let baselines = self.baseline.iter().map(|path| Baseline::load(path)).collect::<Result<Vec<_>>>()?;
        let mut suite = super::sources::load_suite(&self.sources)?;
        let entries = baselines.iter().flat_map(|baseline| &baseline.known).filter(|entry| entry.defects.is_empty());
        suite.expand(&Vec::from_iter(entries.map(|entry| entry.case.clone())), 2)?;
        Ok((baselines, suite))
    }
}

/// Holds each engine to the profile and the features of its own baselines.
pub fn pin_all(targets: &mut [Target], baselines: &[Baseline], asked: Option<pine_reference::Profile>) -> Result<()> {
    for (own, target) in shipped::own_baselines(baselines, targets)?.into_iter().zip(targets) {
        for baseline in own {
            if asked.is_some_and(|asked| asked != baseline.profile) {
                bail!("the baseline of {} is for the {} profile", baseline.engine, baseline.profile);
            }
            if target.identity.profile != baseline.profile {
                note(format!(
                    "note: the engine now acts as {}, and the baseline holds it to {}",
                    target.identity.profile, baseline.profile
                ));
            }
            target.identity.profile = baseline.profile;
            pin(baseline, &mut target.identity);
        }
    }
    Ok(())
}

/// Holds the engine to the baseline's features, and gives whether it has lost any.
pub fn pin(baseline: &Baseline, identity: &mut Identity) -> bool {
    let found = identity.features.clone();
    baseline.pin(identity);
    let lost: Vec<_> = identity.features.difference(&found).map(ToString::to_string).collect();
    if !lost.is_empty() {
        note(format!("note: the engine no longer offers {}, which the baseline holds it to", lost.join(", ")));
    }
    !lost.is_empty()
}

/// All that there is to say of a finding, as soon as it is known.
pub fn announcement(found: &Finding) -> String {
    let (place, engine) = (printable(&found.seen_at), printable(&found.engine));
    let mut lines = found.details.clone();
    lines.extend(found.intermittent.iter().flat_map(text::evidence_lines));
    let mut lines = Vec::from_iter(lines.iter().flat_map(|line| line.lines()).map(printable_lines));
    if !found.file.as_os_str().is_empty() {
        lines.push(format!("{BAD}FOUND{BAD:#} {BOLD}{}{BOLD:#}", printable(&found.file.to_string_lossy())));
        lines.extend([&found.title, &found.summary].map(|line| format!("  {}", printable(line))));
    }
    let (word, other) = found
        .differs_from
        .as_ref()
        .map_or(("WRONG", String::new()), |other| ("THEY DIFFER", format!(", and on {}", printable(other))));
    let (mode, lines) = (found.storage.name(), lines.join("\n  "));
    format!("\n{BAD}{word}{BAD:#} {BOLD}{place}{BOLD:#} on {engine}, in {mode} mode{other}\n  {lines}")
}

/// A line for each finding, with how often it was seen.
pub fn counts(findings: &[Finding]) -> Vec<String> {
    let line = |found: &Finding| {
        let engines = [std::slice::from_ref(&found.engine), &found.also_on].concat().join(", ");
        let file =
            if found.file.as_os_str().is_empty() { String::new() } else { format!(": {}", found.file.display()) };
        let how = if found.differs_from.is_some() { "different" } else { "wrong" };
        let count = counted(found.count as usize, "answer");
        printable(&format!("{count} {how} on {engines}, as on {}{file}", found.seen_at))
    };
    findings.iter().map(line).collect()
}
