use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use anyhow::{Result, ensure};

use super::engine::{Engines, seconds, supervise};
use super::pipeline::{PipelineArgs, reach_in_words};
use super::terminal::{progress, say};
use crate::fuzz::{Campaign, Finding, Summary, Variations};
use crate::judge::Baseline;
use crate::model::{Defect, Shard, Sources};
use crate::report::text;
use crate::support::text::{BAD, BOLD, DIM, GOOD, counted, printable, printable_lines, shell_quote};
use crate::support::{files, interrupt};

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
    /// Failures that have the cause of one in this baseline are counted, and are no findings. May be repeated
    #[arg(long, value_name = "FILE")]
    baseline: Vec<PathBuf>,
    /// Write the summary as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    #[command(flatten)]
    pipeline: PipelineArgs,
    #[command(flatten)]
    engines: Engines,
    #[command(flatten)]
    sources: Sources,
}

impl Args {
    pub fn run(self) -> Result<bool> {
        let baselines = self.baseline.iter().map(|path| Baseline::load(path)).collect::<Result<Vec<_>>>()?;
        let suite = (!baselines.is_empty() || !self.sources.flags().is_empty())
            .then(|| super::sources::load_suite(&self.sources))
            .transpose()?;
        let own = self.pipeline.open(self.engines.driving.allowing.real_operators)?;
        self.json.iter().try_for_each(|path| files::check_output(path, files::Kind::Report))?;
        files::prepare_folder(&self.out)?;
        let _descendants = supervise()?;
        let targets = self.engines.targets(None)?;

        let own = own.map(|own| own.for_campaign(&targets, self.engines.driving.timeout)).transpose()?;
        let variations = own.as_ref().map(|(pipeline, samples)| Variations::new(pipeline, samples));
        let seed = self.seed.unwrap_or_else(|| SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs()));
        say(format!("seed {seed}"));
        let mut campaign = Campaign::new(&targets, self.out.clone(), seed);
        campaign.rounds = self.rounds;
        campaign.time = self.time.or(self.rounds.is_none().then_some(DEFAULT_TIME));
        campaign.shard = self.shard.unwrap_or_default();
        campaign.jobs = self.engines.driving.jobs();
        campaign.timeout = self.engines.driving.timeout;
        campaign.max_rows = self.max_rows;
        campaign.own = variations.as_ref();
        campaign.known = suite.as_ref().map(|suite| (suite, &baselines[..]));

        let (bar, mut told) = (progress(self.rounds.map(|rounds| rounds.div_ceil(campaign.shard.count))), 0);
        let summary = campaign.run(|summary| {
            for found in &summary.findings[std::mem::replace(&mut told, summary.findings.len())..] {
                bar.suspend(|| say(announcement(found)));
            }
            bar.set_position(summary.rounds);
            bar.set_message(format!("{} rounds, {} findings", summary.rounds, summary.findings.len()));
        });
        bar.finish_and_clear();
        let summary = summary?;

        say(in_words(&summary));
        for target in
            targets.iter().filter(|target| summary.findings.iter().any(|f| engines(f).contains(&&target.driver.name())))
        {
            let (flags, out) = (target.driver.flags(), shell_quote(&self.out.to_string_lossy()));
            let command = format!("pine-conform run {flags} --profile {} --cases {out}", target.identity.profile);
            say(format!("{DIM}reproduce:{DIM:#} {}", printable(&command)));
        }
        if let Some(path) = &self.json {
            let json = serde_json::json!({"format": 1, "seed": seed, "summary": summary});
            files::write(path, files::Kind::Report, &format!("{json:#}\n"))?;
        }
        ensure!(summary.rounds > 0, "no round ran");
        ensure!(!interrupt::requested() || !summary.findings.is_empty(), "interrupted");
        Ok(summary.findings.is_empty())
    }
}

fn engines(finding: &Finding) -> Vec<&String> {
    [&finding.engine].into_iter().chain(&finding.also_on).collect()
}

pub fn announcement(found: &Finding) -> String {
    let (file, engine) = (printable(&found.file.to_string_lossy()), printable(&found.engine));
    let mut lines = vec![printable(&found.title), printable(&found.summary)];
    lines.extend(found.cause.iter().map(|name| format!("cause: {}", Defect::reason(std::slice::from_ref(name)))));
    lines.extend(found.intermittent.iter().flat_map(text::evidence_lines).map(|line| printable_lines(&line)));
    format!("\n{BAD}FOUND{BAD:#} {BOLD}{file}{BOLD:#} on {engine}\n  {}", lines.join("\n  "))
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
    for (cause, runs) in &summary.known_by_cause {
        lines.push(format!("{DIM}{} had the known cause {}{DIM:#}", counted(*runs as usize, "run"), printable(cause)));
    }
    for (reason, runs) in &summary.undecided_by_reason {
        lines.push(format!("the reference could not judge {}: {}", counted(*runs as usize, "run"), printable(reason)));
    }
    for finding in &summary.findings {
        let (runs, file) = (counted(finding.count as usize, "run"), finding.file.display());
        let engines = Vec::from_iter(engines(finding).into_iter().map(String::as_str)).join(", ");
        lines.push(printable(&format!("{file}: {runs}, on {engines}")));
    }
    let failed: u64 = summary.findings.iter().map(|finding| finding.count).sum();
    lines.push(match summary.findings.len() {
        0 => format!("{GOOD}no findings{GOOD:#}"),
        findings => format!("{BAD}{findings} findings, from {failed} failed runs{BAD:#}"),
    });
    lines.join("\n")
}
