use std::path::{Path, PathBuf};

use super::terminal::{note, progress, say};
use crate::author::record::{Blessing, Recorder};
use crate::engine::{Target, detect};
use crate::model::Case;
use crate::model::suite;
use crate::support::text::{BAD, DIM, GOOD, WARN, printable, printable_lines};
use crate::support::{files, parallel};
use anyhow::{Result, bail, ensure};
use pine_reference::Profile;

use super::engine::{EngineArgs, oracle, supervise};

/// Update the expectations of failing cases, after a deliberate change
#[derive(clap::Args)]
#[command(after_help = "\
With the reference and no --profile, each case is held to every profile that it lists.

Examples:
  pine-conform bless my-cases --dry-run                 show what would change
  pine-conform bless my-cases/boost.json --cli ./pineapple-run

Exit status: 1 if a failing case is left as it is, because it was refused or this is a dry run.")]
pub struct Args {
    /// Case files, or folders of them
    #[arg(required = true)]
    path: Vec<PathBuf>,
    /// Show the diffs, and write nothing
    #[arg(long, short = 'n')]
    dry_run: bool,
    #[command(flatten)]
    engine: EngineArgs,
}

impl Args {
    pub fn run(self) -> Result<bool> {
        let cases = self.read_cases()?;
        let _descendants = supervise()?;
        let engines = self.engines()?;
        let bar = progress(Some(cases.len() as u64));
        let oracle = oracle(self.engine.driving.timeout, &bar);
        let recorders: Vec<_> = engines.iter().map(|engine| Recorder::new(engine, &oracle)).collect();
        let blessings = parallel::map(&cases, self.engine.driving.jobs(), |case| {
            Recorder::bless(&recorders, case).inspect(|_| bar.inc(1))
        });
        bar.finish_and_clear();

        let (mut changed, mut passing, mut refused, mut skipped) = (0, 0, 0, Vec::new());
        for (case, blessing) in cases.iter().zip(blessings?) {
            let path = case.path.as_deref().unwrap_or(Path::new(&case.id));
            let name = printable(&path.to_string_lossy());
            match blessing {
                Blessing::Passes => passing += 1,
                Blessing::Skipped(reason) => skipped.push(format!("{name}: {reason}")),
                Blessing::Refused(cause) => {
                    refused += 1;
                    say(format!("{name}: {BAD}refused:{BAD:#} {}", printable_lines(&cause)));
                }
                Blessing::Changed { text, warnings } => {
                    changed += 1;
                    diff_lines(&name, &case.source, &text).into_iter().for_each(say);
                    warnings.iter().for_each(|text| say(format!("{name}: {WARN}warning:{WARN:#} {}", printable(text))));
                    if !self.dry_run {
                        files::rewrite(path, files::Kind::Case, &text)?;
                    }
                }
            }
        }
        let verb = if self.dry_run { "to bless" } else { "blessed" };
        say(format!("{changed} {verb}, {refused} refused, {passing} passing, {} skipped.", skipped.len()));
        ensure!(skipped.len() < cases.len(), "no case ran. {}", skipped[0]);
        Ok(refused == 0 && !(self.dry_run && changed > 0))
    }

    fn read_cases(&self) -> Result<Vec<Case>> {
        let (mut cases, mut seen, mut broken) = (Vec::new(), std::collections::HashSet::new(), 0);
        for root in &self.path {
            for case in suite::read_cases(root)? {
                match case {
                    Ok(case) if seen.insert(case.path.as_ref().and_then(|p| p.canonicalize().ok())) => cases.push(case),
                    Ok(_) => {}
                    Err(fault) => {
                        broken += 1;
                        note(format!("{BAD}error:{BAD:#} {}", printable(&fault.to_string())));
                    }
                }
            }
        }
        match () {
            () if broken > 0 => bail!("nothing was changed, since not every file could be read"),
            () if cases.is_empty() => bail!("there is no case to bless"),
            () => Ok(cases),
        }
    }

    fn engines(&self) -> Result<Vec<Target>> {
        let driving = &self.engine.driving;
        let profiles = match driving.profile {
            None if self.engine.is_reference() => Profile::ALL.iter().copied().map(Some).collect(),
            _ => vec![driving.profile],
        };
        let engine = |profile| {
            let driver = self.engine.driver(profile)?;
            Ok(Target { identity: detect(&*driver, profile, driving.jobs())?, driver })
        };
        profiles.into_iter().map(engine).collect()
    }
}

/// What is added is what will hold, so the colours are those of a commit's diff, and not of a failure's.
pub fn diff_lines(name: &str, old: &str, new: &str) -> Vec<String> {
    let diff = similar::TextDiff::configure().timeout(std::time::Duration::from_secs(1)).diff_lines(old, new);
    let coloured = |line: &str| {
        let style = match line.chars().next() {
            Some('-') => BAD,
            Some('+') => GOOD,
            _ => DIM,
        };
        format!("{style}{}{style:#}", printable_lines(line))
    };
    diff.unified_diff().context_radius(2).header(name, name).to_string().lines().map(coloured).collect()
}
