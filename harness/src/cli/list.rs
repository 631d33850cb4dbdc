use super::sources::load_suite;
use super::terminal::say;
use crate::model::Sources;
use crate::support::text::{BOLD, printable};
use anyhow::{Result, bail};

/// List cases, or requirements
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pine-conform list sort/              the cases about sorting
  pine-conform list INPUT-2            the cases that cover a requirement
  pine-conform list nested-nan         the cases that show a known defect
  pine-conform list --requirements LUA")]
pub struct Args {
    /// Only these: an id, a part of ids, a requirement or a defect's name
    filter: Vec<String>,
    /// List requirements, each with its level, basis and number of cases
    #[arg(long, short)]
    requirements: bool,
    #[command(flatten)]
    sources: Sources,
}

impl Args {
    pub fn run(self) -> Result<bool> {
        let suite = load_suite(&self.sources)?;
        let index = suite.index();
        let rows: Vec<(&str, String)> = if self.requirements {
            let picked =
                |id: &str| self.filter.is_empty() || self.filter.iter().any(|f| id.contains(&f.to_uppercase()));
            let requirements = suite.spec.requirements.iter().filter(|requirement| picked(&requirement.id));
            requirements
                .map(|found| {
                    let cases = index.values().filter(|(_, covers)| covers.contains(&found.id)).count();
                    (&*found.id, format!("{:8}  {:7}  {cases:3}  {}", found.level.name(), found.basis, found.text))
                })
                .collect()
        } else {
            let picked = suite.pick(&self.filter)?.into_iter().filter_map(|id| index.get_key_value(&id));
            let row = |title, covers| format!("{:8}  {title}", suite.level_of(covers).name());
            picked.map(|(id, (title, covers))| (id.as_str(), row(title, covers))).collect()
        };
        let Some(width) = rows.iter().map(|(id, _)| id.chars().count()).max() else {
            bail!("there is nothing to list")
        };
        for (id, rest) in rows {
            say(format!("{BOLD}{:width$}{BOLD:#}  {}", printable(id), printable(&rest)));
        }
        Ok(true)
    }
}
