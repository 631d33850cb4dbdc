use super::sources::{expand_for_reading, load_suite};
use super::terminal::say;
use crate::model::{Case, Defect, Requirement, Sources, Suite};
use crate::support::text::{BOLD, DIM, printable, printable_lines};
use anyhow::{Result, bail};

/// Show a case with its requirements, or a requirement or a known defect with its cases
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pine-conform show INPUT-2
  pine-conform show nested-nan
  pine-conform show input/nil-sort-key
  pine-conform show input/nil-sort-key --part config > config.json")]
pub struct Args {
    /// The id of a case or of a requirement, or a defect's name
    #[arg(required = true)]
    id: Vec<String>,
    /// Print only this part of a case, as JSON for an engine's runner
    #[arg(long, value_parser = ["case", "config", "data", "resources"])]
    part: Option<String>,
    #[command(flatten)]
    sources: Sources,
}

impl Args {
    pub fn run(self) -> Result<bool> {
        let mut suite = load_suite(&self.sources)?;
        for id in &self.id {
            let (requirement, defect) = (suite.spec.get(&id.to_uppercase()), Defect::named(id));
            if self.part.is_none() && (requirement.is_some() || defect.is_some()) {
                requirement.inspect(|requirement| show_requirement(requirement));
                let of_defect = defect.inspect(|defect| show_defect(defect)).map(Defect::cases).unwrap_or_default();
                for (id, (title, covers)) in suite.index() {
                    if of_defect.contains(id) || requirement.is_some_and(|found| covers.contains(&found.id)) {
                        say(format!("  {}  {DIM}{}{DIM:#}", printable(id), printable(&title)));
                    }
                }
                continue;
            }
            let id = defect.map_or(id, |defect| &defect.case);
            expand_for_reading(&mut suite, std::slice::from_ref(id))?;
            match (&self.part, &suite.select(std::slice::from_ref(id))?[..]) {
                (None, cases) => cases.iter().for_each(|case| show_case(&suite, case)),
                (Some(part), [case]) => say(printable_json(case_part(case, part))),
                (Some(_), cases) => bail!("--part is for one case, and {id:?} matches {} cases", cases.len()),
            }
        }
        Ok(true)
    }
}

fn case_part<'a>(case: &'a Case, part: &str) -> &'a str {
    match part {
        "config" => case.config.get(),
        "data" => case.data.get(),
        "resources" => case.resources.as_ref().map_or("{}", |resources| resources.get()),
        _ => case.source.trim_end(),
    }
}

/// What a terminal would act on can only be inside a string, where an escape means the same.
fn printable_json(json: &str) -> String {
    let escaped = |c: char| match c.to_string() {
        text if c.is_ascii_whitespace() || printable(&text) == text => text,
        _ => format!("\\u{:04x}", u32::from(c)),
    };
    json.chars().map(escaped).collect()
}

fn show_case(suite: &Suite, case: &Case) {
    say(format!("{BOLD}{}{BOLD:#} ({})", printable(&case.id), suite.level(case).name()));
    say(printable_lines(&case.source));
    case.covers.iter().filter_map(|id| suite.spec.get(id)).for_each(show_requirement);
}

fn show_defect(Defect { name, engines, cause, case, expected, actual, .. }: &Defect) {
    say(format!("{BOLD}{name}{BOLD:#} ({}) {cause}", engines.join(", ")));
    say(format!("  Example: {case}\n  Expected: {expected}\n  Actual: {actual}\n  Cases:"));
}

fn show_requirement(requirement: &Requirement) {
    let Requirement { id, level, basis, profile, text, why, tests, .. } = requirement;
    let profile = profile.map_or(String::new(), |profile| format!(", {profile}"));
    say(format!("{BOLD}{}{BOLD:#} ({}, {basis}{profile}) {}", printable(id), level.name(), printable(text)));
    for (label, detail) in [("Why", why), ("Test", &tests.join(", "))] {
        if !detail.is_empty() {
            say(format!("  {label}: {}", printable(detail)));
        }
    }
}
