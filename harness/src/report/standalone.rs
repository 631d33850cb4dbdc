//! A failure as a folder of files, for someone who has the engine and not this tool.

use std::path::Path;

use anyhow::Result;

use super::causes;
use super::markdown::{block, text};
use super::text::{Part, details};
use crate::engine::{Driver, case_without_secrets, play, play_alone, without_secrets};
use crate::judge::judge;
use crate::model::{Case, CaseResult, Feature, Report, Suite};
use crate::support::files::{self, Kind};
use crate::support::layout;

/// The README quotes each input of up to this size, so that it can be pasted alone.
const QUOTED_BYTES: usize = 8000;

/// Writes a folder for each case that fails and that no baseline holds, and gives their ids, the most telling first.
pub(crate) fn write(folder: &Path, report: &Report, suite: &Suite, driver: &dyn Driver) -> Result<Vec<String>> {
    let mut written = Vec::new();
    for result in causes::of(report).into_iter().flat_map(|cause| cause.cases) {
        let Some(case) = suite.cases.get(&result.case).filter(|_| !causes::is_bystander(result)) else { continue };
        let (mut contents, how) = inputs(case, result)?;
        let short = contents.iter().filter(|(_, text)| text.len() <= QUOTED_BYTES);
        let quoted =
            String::from_iter(short.map(|(name, text)| format!("\n\n`{name}`:\n\n{}", block("json", text.trim_end()))));
        // A report keeps only a diff, and this shows that the failure needs no other case before it.
        let answers = match judge(case, &play_alone(&case.scenario(), result.storage, driver)?) {
            Some(mismatch) => {
                contents.push(("expected.json", layout::to_file(&mismatch.expected).unwrap_or_default()));
                contents.push(("actual.json", layout::to_file(&mismatch.actual).unwrap_or_default()));
                "`expected.json` has the right answer, and `actual.json` has the engine's."
            }
            None => "It passed when it was run again for these files, so it may take several tries.",
        };
        contents.push(("case.json", case_without_secrets(case)));
        contents.push(("README.md", readme(result, report, suite, &format!("{how}\n\n{answers}{quoted}"))));
        for (name, text) in contents {
            files::write(&folder.join(&case.id).join(name), Kind::of(&text), &text)?;
        }
        written.push(case.id.clone());
    }
    Ok(written)
}

/// What the engine was given, by file name, and how to give it that again.
fn inputs(case: &Case, result: &CaseResult) -> Result<(Vec<(&'static str, String)>, String)> {
    let scenario = case.scenario();
    let mut scenario = if scenario.fixed_storage == Some(result.storage) {
        scenario
    } else {
        scenario.in_any_storage().unwrap_or(scenario)
    };
    scenario.config = without_secrets(&scenario.config).0.into();
    let job = play::job(&scenario, result.storage);
    let (mut contents, mut line) = (Vec::new(), "pineapple-run".to_owned());
    for (flag, text) in job.files(&scenario.request) {
        let name = match flag {
            _ if text.is_none() => "absent.json",
            "-config" => "config.json",
            "-request" => "request.json",
            _ => "resources.json",
        };
        contents.extend(text.map(|text| (name, format!("{text}\n"))));
        line += &format!(" {flag} {name}");
    }

    let needs_server = case.needs.contains(&Feature::Server);
    let needs_adapter = Feature::OF_ADAPTERS.iter().any(|feature| case.needs.contains(feature));
    let (lead, line) = if job.redis.is_some() || case.downstream.is_some() || needs_server {
        let lead = "It needs a server, a Redis or a downstream, as `case.json` describes. pine-conform starts those";
        let driver = match (needs_server, needs_adapter) {
            (true, _) => "--server 'pineapple-server -config {config} -addr 127.0.0.1:{port}'",
            (_, true) => "--adapter pine-adapter",
            _ => "--cli pineapple-run",
        };
        (lead, format!("pine-conform run --cases case.json --storage {} {driver}", result.storage.name()))
    } else if needs_adapter {
        contents.push(("job.jsonl", serde_json::to_string(&job)? + "\n"));
        let lead =
            "The stock runner cannot show it. The engine's adapter, whose source `pine-conform export` writes, does";
        (lead, "pine-adapter < job.jsonl".to_owned())
    } else {
        ("The engine's stock runner shows it", line)
    };
    Ok((contents, format!("{lead}. In this folder:\n\n{}", block("sh", &line))))
}

fn readme(result: &CaseResult, report: &Report, suite: &Suite, how: &str) -> String {
    let (level, mode) = (result.level.name(), result.storage.name());
    let mut parts = vec![
        format!("# Fails: {}", text(&result.case)),
        format!(
            "Seen on {}, in {mode} mode, with the {} profile. The level is `{level}`.",
            text(&report.engine),
            report.profile
        ),
    ];
    for (part, words) in details(result, &suite.spec) {
        match part {
            Part::Diff => parts.push(block("diff", &words)),
            Part::Command => {}
            _ => parts.push(format!("- {}", text(&words))),
        }
    }
    parts.extend(["## To see it".to_owned(), how.to_owned()]);
    parts.join("\n\n") + "\n"
}
