use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use anyhow::Result;
use pine_reference::Phase;

use super::engine::{Engines, seconds, supervise};
use super::judging::{Done, KnownArgs, Reporting, announcement, counts, pin_all};
use super::pipeline::{PipelineArgs, reach_in_words};
use super::terminal::{progress, say};
use crate::engine::{Refused, Target, play};
use crate::fuzz::{Campaign, Lesson, Summary, Variations};
use crate::judge::Subject;
use crate::model::{Outcome, Shard, Suite};
use crate::support::files;
use crate::support::text::{BOLD, DIM, printable, shell_quote};

const DEFAULT_TIME: Duration = Duration::from_secs(60);

/// Run generated pipelines on engines, or yours on varied data, and write a small case for each cause of failure
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pine-conform fuzz --cli ./pineapple-run --out findings
  pine-conform fuzz --adapter ./go-adapter --adapter ./cpp-adapter --time 300 --out findings
  pine-conform fuzz --adapter ./adapter --config config.json --request request.json --out findings
  pine-conform fuzz --adapter ./adapter --baseline known.json --seed 7 --rounds 1000000 --shard 2/4 --out findings")]
pub struct Args {
    /// The folder for findings
    #[arg(long, value_name = "DIR", default_value = "findings")]
    out: PathBuf,
    /// The same seed and rounds give the same inputs [default: from the clock]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Stop after this long [default: 60]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, conflicts_with = "rounds")]
    time: Option<Duration>,
    /// Stop after this many rounds, counting those of all shards
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    rounds: Option<u64>,
    /// No generated request has more rows than this
    #[arg(long, value_name = "N", default_value_t = Campaign::MAX_ROWS)]
    max_rows: usize,
    /// Run only part I of N of the rounds; give every part the same seed
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    known: KnownArgs,
    #[command(flatten)]
    pipeline: PipelineArgs,
    #[command(flatten)]
    engines: Engines,
    #[command(flatten)]
    reporting: Reporting,
}

impl Args {
    pub fn run(self) -> Result<bool> {
        self.reporting.judge("fuzz", || self.fuzz())
    }

    fn fuzz(&self) -> Result<Done> {
        let (driving, (baselines, suite)) = (&self.engines.driving, self.known.load()?);
        let own = self.pipeline.open(driving.allowing.real_operators)?;
        files::prepare_folder(&self.out)?;

        let _descendants = supervise()?;
        let mut targets = self.engines.targets(None)?;
        pin_all(&mut targets, &baselines, driving.profile)?;
        let inputs = own.as_ref().map_or("generated pipelines".to_owned(), |own| own.in_words());
        let own = own.map(|own| own.for_campaign(&targets, driving.timeout)).transpose()?;
        let variations = own.as_ref().map(|(pipeline, samples)| Variations::new(pipeline, samples));
        let seed = self.seed.unwrap_or_else(|| SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs()));
        say(format!("seed {seed}"));
        let mut campaign = Campaign::new(&targets, self.out.clone(), seed);
        campaign.rounds = self.rounds;
        campaign.time = self.time.or(self.rounds.is_none().then_some(DEFAULT_TIME));
        campaign.shard = self.shard.unwrap_or_default();
        // A round is a few short turns between us and each engine, so one job for each core leaves a fifth of them idle.
        campaign.jobs = driving.jobs_or(|cores| cores + cores / 2);
        campaign.timeout = self.engines.driving.timeout;
        campaign.max_rows = self.max_rows;
        campaign.own = variations.as_ref();
        let lessons = if own.is_none() { lessons(&suite, &targets)? } else { Vec::new() };
        campaign.lessons = &lessons;
        campaign.known = Some((&suite, &baselines));

        let (bar, mut told) = (progress(self.rounds.map(|rounds| rounds.div_ceil(campaign.shard.count))), 0);
        let subjects = Subject::all(&targets, &baselines, driving.timeout)?;
        for subject in subjects.iter().filter(|_| own.is_none()) {
            let (unbuilt, name) = (subject.unbuilt().join(", "), subject.driver.name());
            if !unbuilt.is_empty() {
                say(printable(&format!("left out, since {name} has not built them: {unbuilt}")));
            }
        }
        let (mut ledger, summary) = campaign.ledger(&subjects, |summary| {
            for found in &summary.findings[std::mem::replace(&mut told, summary.findings.len())..] {
                bar.suspend(|| say(announcement(found)));
            }
            bar.set_position(summary.rounds);
            bar.set_message(format!("{} rounds, {} findings", summary.rounds, summary.findings.len()));
        });
        bar.finish_and_clear();

        say(in_words(&summary));
        counts(&summary.findings).into_iter().for_each(say);
        for (report, target) in ledger.reports.iter_mut().zip(&targets) {
            let (flags, out) = (target.driver.flags(), shell_quote(&self.out.to_string_lossy()));
            let command = format!("pine-conform run {flags} --profile {} --cases {out}", target.identity.profile);
            if !report.results.is_empty() {
                say(format!("{DIM}reproduce:{DIM:#} {}", printable(&command)));
            }
            report.results.iter_mut().for_each(|result| result.reproduce = Some(command.clone()));
            report.shard = self.shard;
        }
        let mut done = Done::new(
            ledger,
            format!("{inputs}, from seed {seed}"),
            &format!("{:?}", (seed, self.rounds, self.max_rows)),
        );
        done.keys.extend([("seed".to_owned(), seed.into()), ("summary".to_owned(), serde_json::to_value(summary)?)]);
        Ok(done)
    }
}

/// The operators that the team's cases teach, and that every engine loads.
fn lessons(suite: &Suite, targets: &[Target]) -> Result<Vec<Lesson>> {
    let mut lessons = Vec::new();
    'lessons: for lesson in Lesson::all(suite) {
        for Target { driver, .. } in targets {
            let cause = match play(&lesson.case.scenario(), lesson.case.storage_modes()[0], &**driver) {
                Err(error) if error.is::<Refused>() => error.to_string(),
                played => match played?.runs.swap_remove(0).outcome {
                    Outcome::Error(error) if error.phases.contains(&Phase::Load) => error.message,
                    _ => continue,
                },
            };
            say(printable(&format!("left out: {}, which {} does not load: {cause}", lesson.type_name, driver.name())));
            continue 'lessons;
        }
        let how = if targets.len() > 1 { "compared" } else { "taken on trust, with no other engine to compare" };
        say(printable(&format!("learnt from your cases: {}. What it writes is {how}", lesson.type_name)));
        lessons.push(lesson);
    }
    Ok(lessons)
}

/// What generated samples had in them.
fn spread_in_words(summary: &Summary) -> Vec<String> {
    let reached: Vec<_> = summary.reached.iter().map(|(name, rounds)| format!("{name:30}{rounds:>8}")).collect();
    let mut lines = vec![format!("\n{BOLD}Rounds that reached{BOLD:#}")];
    lines.extend(reached.chunks(2).map(|pair| format!("  {}", pair.join("      "))));
    for (what, spread, total) in [
        ("rows", &summary.rounds_by_rows, summary.rows),
        ("operators", &summary.rounds_by_operators, summary.operators),
    ] {
        let bands = Vec::from_iter(spread.iter().map(|(most, rounds)| format!("{rounds} with up to {most}")));
        let mean = total as f64 / summary.rounds.max(1) as f64;
        lines.push(format!("{BOLD}Rounds by {what}:{BOLD:#} {}; {mean:.1} on average", bands.join(", ")));
    }
    let rows_a_second = summary.rows_in_requests as f64 / summary.seconds;
    lines.push(format!("{} requests to each engine, with {rows_a_second:.0} rows a second", summary.requests));
    lines
}

fn in_words(summary: &Summary) -> String {
    let mut lines = summary.pipeline.as_ref().map_or_else(|| spread_in_words(summary), reach_in_words);
    lines.push(format!(
        "\n{} rounds in {:.1} s ({:.0} a second); {:.0}% end in success",
        summary.rounds,
        summary.seconds,
        summary.rounds as f64 / summary.seconds,
        100.0 * summary.successes as f64 / summary.rounds.max(1) as f64,
    ));
    lines.join("\n")
}
