use std::path::{Path, PathBuf};

use super::terminal::{note, progress, say};
use crate::author::record::{Draft, Recorder};
use crate::engine::{Target, detect};
use crate::model::Alternative;
use crate::model::Sources;
use crate::pipeline::{Line, Requests};
use crate::support::files;
use crate::support::text::{WARN, printable};
use anyhow::{Result, anyhow, bail, ensure};
use pine_reference::{Profile, Value};

use super::engine::{EngineArgs, oracle, supervise};

/// Make a case from a config and a request, expecting what an engine gives
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pine-conform new my-cases/sort-puts-best-first.json --config config.json --request request.json
  pine-conform new my-cases/boost.json -config config.json -request request.json --cli ./pineapple-run
  pine-conform new --config config.json --request request.json --profile nullable --covers INPUT-2")]
pub struct Args {
    /// The case file to write [default: print the case]
    file: Option<PathBuf>,
    /// A Pineapple config. This flag and the next two also take one dash, as the runner's do
    #[arg(long, value_name = "FILE")]
    config: PathBuf,
    /// The request. It may be gzipped, and - is stdin
    #[arg(long, value_name = "FILE")]
    request: PathBuf,
    /// It is under this key of a log record, as an object or a string. A dot goes one level down
    #[arg(long, value_name = "KEY")]
    request_key: Option<String>,
    /// Resources, by name
    #[arg(long, value_name = "FILE")]
    static_resources: Option<PathBuf>,
    /// What a stand-in server answers, as the case's `downstream`
    #[arg(long, value_name = "FILE")]
    downstream: Option<PathBuf>,
    /// What Redis holds at the start, as the case's `redis`
    #[arg(long, value_name = "FILE")]
    redis: Option<PathBuf>,
    /// What holds, in a sentence [default: the file's name]
    #[arg(long)]
    title: Option<String>,
    /// Anything else that a reader needs
    #[arg(long)]
    note: Option<String>,
    /// The requirements that the case is about
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    covers: Vec<String>,
    /// Add the requirements in this file to the specification, replacing any with the same id
    #[arg(long, value_name = "FILE")]
    spec: Option<PathBuf>,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    engine: EngineArgs,
}

impl Args {
    pub fn run(self) -> Result<bool> {
        let file = self.file.as_deref().map(case_path).transpose()?;
        let mut draft = self.read_inputs()?;
        if let Some(file) = &file {
            // In this order, a file that another command makes at any moment is noticed.
            files::check_output(file, files::Kind::Case)?;
            if file.exists() && !self.force {
                bail!("{}: the file exists; --force replaces it, and bless updates its expectation", file.display());
            }
        }
        draft.title = self.title.clone().unwrap_or_else(|| title_from(file.as_ref().unwrap_or(&self.config)));
        draft.note = self.note.clone();
        draft.covers = self.covers.iter().map(|id| id.to_uppercase()).collect();
        let required = self.required_profile(&draft.covers)?;
        draft.one_profile = required.is_some();

        let _descendants = supervise()?;
        let profile = self.engine.driving.profile;
        let driver = self.engine.driver(profile.or(required))?;
        let identity = detect(&*driver, profile, self.engine.driving.jobs())?;
        if let Some(required) = required.filter(|&required| required != identity.profile) {
            bail!("--covers names a requirement of the {required} profile, and the engine's is {}", identity.profile);
        }
        let (engine, bar) = (Target { driver, identity }, progress(None));
        let recorded = Recorder::new(&engine, &oracle(self.engine.driving.timeout, &bar)).new_case(&draft);
        bar.finish_and_clear();
        let (case, warnings) = recorded?;
        for warning in warnings {
            note(format!("{WARN}warning:{WARN:#} {}", printable(&warning)));
        }
        // The reference's default is strict, and today's engines would all skip such a case.
        if self.engine.is_reference() && profile.or(required).is_none() && case.profiles.len() < Profile::ALL.len() {
            bail!(
                "nothing was recorded: the profiles differ on this; give --profile nullable for engines since 0.9, or \
                 --profile strict for the design document"
            );
        }
        let Some(file) = file else {
            say(case.source.trim_end());
            return Ok(true);
        };
        files::write(&file, files::Kind::Case, &case.source)?;
        let expected = match &case.expect.outcomes[..] {
            [Alternative::Output(_)] => "a result".to_owned(),
            [Alternative::Error(error)] => {
                error.message.as_ref().map_or("an error".to_owned(), |text| format!("the error `{text}`"))
            }
            several => format!("any of {} outcomes", several.len()),
        };
        let profiles: Vec<_> = case.profiles.iter().map(|profile| profile.name).collect();
        let (file, source) = (file.display(), engine.driver.name());
        say(printable(&format!(
            "Wrote {file}, from {source}. Under {} it expects {expected}.",
            profiles.join(" and ")
        )));
        Ok(true)
    }

    /// The error has a line for every broken file.
    fn read_inputs(&self) -> Result<Draft> {
        let mut faults = Vec::new();
        let mut text =
            |read: Result<String>| read.map_err(|fault| faults.push(format!("{fault:#}"))).unwrap_or_default();
        let draft = Draft {
            config: text(read_object(&self.config)),
            data: text(self.read_request()),
            resources: self.static_resources.as_deref().map(read_object).map(&mut text),
            downstream: self.downstream.as_deref().map(read_object).map(&mut text),
            redis: self.redis.as_deref().map(read_object).map(&mut text),
            ..Draft::default()
        };
        if faults.is_empty() { Ok(draft) } else { Err(anyhow!(faults.join("\n"))) }
    }

    fn read_request(&self) -> Result<String> {
        let (name, mut request) = (self.request.display(), None);
        for line in Requests::open(&self.request, self.request_key.as_deref())? {
            let Line { number, text } = line?;
            let text = text.map_err(|cause| anyhow!("{name}: line {number}: {cause}"))?;
            if request.replace(text).is_some() {
                bail!("{name}: a case has one request, and line {number} is a second; pipe one to `--request -`");
            }
        }
        request.ok_or_else(|| anyhow!("{name}: there is no request in it"))
    }

    /// The one profile that these requirements hold in, if they do not hold in all.
    fn required_profile(&self, covers: &[String]) -> Result<Option<Profile>> {
        let sources = Sources { spec: self.spec.clone(), ..Sources::default() };
        let (spec, mut required) = (sources.load_spec()?, None);
        for id in covers {
            let requirement = spec.get(id).ok_or_else(|| anyhow!("the specification has no requirement {id:?}"))?;
            if required.zip(requirement.profile).is_some_and(|(one, other)| one != other) {
                bail!("--covers names requirements of different profiles, so no engine could run the case");
            }
            required = required.or(requirement.profile);
        }
        Ok(required)
    }
}

fn read_object(path: &Path) -> Result<String> {
    let text = files::read(path)?;
    let value: Value = files::parse(&text).map_err(|cause| anyhow!("{}: {cause}", path.display()))?;
    ensure!(value.as_map().is_some(), "{}: expected an object", path.display());
    Ok(text)
}

/// Only `.json` files are cases, so any other name gets that ending.
fn case_path(file: &Path) -> Result<PathBuf> {
    if file.is_dir() || file.as_os_str().as_encoded_bytes().ends_with(b"/") {
        bail!("{}: this is a folder; name the case's file in it", file.display());
    }
    let is_json = file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
    Ok(if is_json { file.to_owned() } else { file.with_added_extension("json") })
}

fn title_from(file: &Path) -> String {
    let words = file.file_stem().unwrap_or_default().to_string_lossy().replace(['-', '_'], " ");
    let mut letters = words.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
