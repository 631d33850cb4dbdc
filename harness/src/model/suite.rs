//! The cases of a run, and the specification that they cite.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Result, anyhow, bail};
use pine_reference::{Value, json};

use super::case::Case;
use super::defect::Defect;
use super::portion::Portion;
use super::spec::{Level, Spec};
use super::{enumerated, recipe};
use crate::support::files;
use crate::support::text::shell_quote;

/// Cases, with their specification.
#[non_exhaustive]
pub struct Suite {
    /// The requirements that the cases cite.
    pub spec: Spec,
    /// By id.
    pub cases: BTreeMap<String, Case>,
    /// The cases that are made when they are needed, and have not been [expanded](Self::expand), by id.
    pub(crate) portions: BTreeMap<String, Portion>,
    /// The ids of the files that took the place of another case, differ from it, and have no `departs` to say why. One that
    /// took a recipe's place has not been compared with it.
    pub(crate) shadows: BTreeSet<String>,
}

/// Where a suite comes from.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Sources {
    /// A folder of cases, or one file, in place of the embedded ones.
    pub cases: Option<PathBuf>,
    /// Folders whose cases are laid over the others, replacing any with the same id. No id may be in two of them.
    pub extra: Vec<PathBuf>,
    /// A file of requirements to add to the embedded SPEC.md. One with the id of an embedded one replaces that.
    pub spec: Option<PathBuf>,
}

impl Suite {
    /// The suite that is built into this crate.
    pub fn embedded() -> Result<Self> {
        Self::load(&Sources::default())
    }

    /// The error has a line for every broken file.
    pub fn load(sources: &Sources) -> Result<Self> {
        let spec = sources.load_spec()?;
        let mut loaded = sources.cases.as_deref().map_or_else(embedded_cases, cases_or_fault);
        let first_extra = loaded.len();
        loaded.extend(sources.extra.iter().flat_map(|folder| cases_or_fault(folder)));
        let (mut cases, mut faults) = (BTreeMap::<String, Case>::new(), Vec::new());
        let (mut extra_ids, mut shadows) = (BTreeSet::new(), BTreeSet::new());
        for (position, case) in loaded.into_iter().enumerate() {
            let Ok(case) = case.map_err(|fault| faults.push(fault.to_string())) else { continue };
            let earlier = cases.get(&case.id);
            if position >= first_extra && !extra_ids.insert(case.id.clone()) {
                faults.extend(earlier.and_then(|earlier| clash(earlier, &case)));
            }
            if is_shadow(&case, earlier) {
                shadows.insert(case.id.clone());
            }
            cases.insert(case.id.clone(), case);
        }
        shadows.retain(|id| cases[id].departs.is_none());
        faults.extend(cases.values().filter_map(|case| unknown_requirement(&spec, case)));
        let mut portions = if sources.cases.is_none() { portions().clone() } else { BTreeMap::new() };
        portions.retain(|id, _| !cases.contains_key(id));
        match faults.len() {
            0 => Ok(Self { spec, cases, portions, shadows }),
            1 => bail!("{}", faults[0]),
            count => bail!("{count} cases are broken:\n{}", faults.join("\n")),
        }
    }

    /// The weakest level of what a case covers, since breaking any of that fails it.
    pub fn level(&self, case: &Case) -> Level {
        self.level_of(&case.covers)
    }

    pub(crate) fn level_of(&self, covers: &[String]) -> Level {
        covers.iter().filter_map(|id| self.spec.get(id)).map(|found| found.level).max().unwrap_or(Level::Must)
    }

    /// The title of each case and what it covers, by id. Those of recipes are among them.
    pub(crate) fn index(&self) -> BTreeMap<&String, (String, Vec<String>)> {
        let written = self.cases.iter().map(|(id, case)| (id, (case.title.clone(), case.covers.clone())));
        written
            .chain(self.portions.iter().map(|(id, portion)| (id, (portion.title.clone(), portion.covers.clone()))))
            .collect()
    }

    /// The ids of the cases that any filter picks, or of all if there is none, in order. A filter is a case's id, a
    /// requirement's id, a defect's name, or else a part of ids. One that picks nothing is an error.
    pub fn pick(&self, filters: &[String]) -> Result<Vec<String>> {
        let (index, mut selected) = (self.index(), BTreeSet::new());
        for filter in filters {
            let id = filter.strip_suffix(".json").unwrap_or(filter).to_owned();
            let is_covered = |covers: &[String]| covers.iter().any(|covered| covered.eq_ignore_ascii_case(filter));
            let of_defect = Defect::named(filter).map(Defect::cases).unwrap_or_default();
            let like = index.iter().filter(|(other, (_, covers))| {
                other.contains(&id) || is_covered(covers) || of_defect.contains(**other)
            });
            let picked: Vec<&String> = match index.get_key_value(filter).or(index.get_key_value(&id)) {
                Some((id, _)) => vec![id],
                None => like.map(|(id, _)| *id).collect(),
            };
            if picked.is_empty() {
                let like = files::closest(&id, index.keys().map(|id| id.as_str()));
                bail!("no case matches {filter:?}{}", like.map_or(String::new(), |id| format!("; did you mean {id}?")));
            }
            selected.extend(picked);
        }
        Ok(index.keys().filter(|id| filters.is_empty() || selected.contains(**id)).map(|id| (*id).clone()).collect())
    }

    /// The cases that the filters [pick](Self::pick), but for those that have not been [expanded](Self::expand).
    pub fn select(&self, filters: &[String]) -> Result<Vec<&Case>> {
        Ok(self.pick(filters)?.iter().filter_map(|id| self.cases.get(id)).collect())
    }
}

impl Sources {
    /// The specification alone.
    pub fn load_spec(&self) -> Result<Spec> {
        let mut spec = Spec::parse(pine_spec_cases::SPEC).map_err(|cause| anyhow!("SPEC.md: {cause}"))?;
        let Some(path) = &self.spec else { return Ok(spec) };
        let own = Spec::parse(&files::read(path)?).map_err(|cause| anyhow!("{}: {cause}", path.display()))?;
        if own.requirements.is_empty() {
            bail!("{}: it has no requirement, such as `- **MINE-1** (must, design) The rule.`", path.display());
        }
        for requirement in own.requirements {
            match spec.requirements.iter_mut().find(|shipped| shipped.id == requirement.id) {
                Some(shipped) => *shipped = requirement,
                None => spec.requirements.push(requirement),
            }
        }
        Ok(spec)
    }

    /// The same choice as flags, quoted for a shell.
    pub fn flags(&self) -> Vec<String> {
        let flag = |name: &str, path: &PathBuf| format!("--{name} {}", shell_quote(&path.to_string_lossy()));
        let cases = self.cases.iter().map(|path| flag("cases", path));
        let extra = self.extra.iter().map(|path| flag("extra", path));
        cases.chain(extra).chain(self.spec.iter().map(|path| flag("spec", path))).collect()
    }
}

/// The fault of a case that cites a requirement which is not in the specification.
pub fn unknown_requirement(spec: &Spec, case: &Case) -> Option<String> {
    let unknown = case.covers.iter().find(|id| spec.get(id).is_none())?;
    let file = case.path.as_ref().map_or(case.id.clone(), |path| path.display().to_string());
    Some(format!("{file}: covers: the specification has no requirement {unknown:?}"))
}

fn cases_or_fault(root: &Path) -> Vec<Result<Case>> {
    read_cases(root).unwrap_or_else(|fault| vec![Err(fault)])
}

/// The fault of two extra cases with one id. It is none if they are one file, or if `accept` made the later of the earlier.
fn clash(earlier: &Case, later: &Case) -> Option<String> {
    let (first, second) = (earlier.path.as_ref()?, later.path.as_ref()?);
    let question = |case: &Case| [&case.config, &case.data].map(|part| json::parse::<Value>(part.get()));
    let is_accepted =
        later.departs.is_some() && later.departs != earlier.departs && question(later) == question(earlier);
    if is_accepted || first.canonicalize().ok() == second.canonicalize().ok() {
        return None;
    }
    Some(format!("{} and {} are both the case {}; rename one", first.display(), second.display(), later.id))
}

/// Whether a file has the id of an earlier or embedded case, and is not known to be the same.
fn is_shadow(case: &Case, earlier: Option<&Case>) -> bool {
    match earlier.map(|earlier| earlier.source.as_str()).or(embedded_source(&case.id)) {
        Some(other) => !case.is_same_as(other),
        None => portions().contains_key(&case.id),
    }
}

/// All the cases that are made when they are needed, by id.
fn portions() -> &'static BTreeMap<String, Portion> {
    static ALL: LazyLock<BTreeMap<String, Portion>> =
        LazyLock::new(|| recipe::cases().into_iter().chain(enumerated::cases()).collect());
    &ALL
}

fn id_of(relative: &Path) -> String {
    relative.with_extension("").to_string_lossy().into_owned()
}

/// Whether the suite that is built into this crate has a case with this id.
pub(crate) fn is_embedded(id: &str) -> bool {
    embedded_source(id).is_some() || portions().contains_key(id)
}

/// The text of the embedded case with this id.
pub(crate) fn embedded_source(id: &str) -> Option<&'static str> {
    static SOURCES: LazyLock<BTreeMap<String, &[u8]>> =
        LazyLock::new(|| pine_spec_cases::cases().into_iter().map(|(path, bytes)| (id_of(path), bytes)).collect());
    str::from_utf8(SOURCES.get(id)?).ok()
}

fn embedded_cases() -> Vec<Result<Case>> {
    let files = pine_spec_cases::cases().into_iter().filter(|(path, _)| files::is_json(path));
    let parse = |(path, bytes): (&Path, &[u8])| {
        let case = Case::parse(&id_of(path), str::from_utf8(bytes)?);
        case.map_err(|cause| anyhow!("{}: {cause}", path.display()))
    };
    files.map(parse).collect()
}

/// Each case under a folder, or the one that a file holds. An inner error names its file.
pub fn read_cases(root: &Path) -> Result<Vec<Result<Case>>> {
    let paths = if root.is_file() { vec![root.to_owned()] } else { files::json_files(root)? };
    let base = if root.is_file() { root.parent().unwrap_or(root) } else { root };
    let mut taken = BTreeMap::new();
    let read = |path: PathBuf| {
        let id = id_of(path.strip_prefix(base)?);
        if let Some(other) = taken.insert(id.clone(), path.clone()) {
            bail!("{} and {} are both the case {id}; rename one", other.display(), path.display());
        }
        let case = Case::parse(&id, &files::read(&path)?);
        let mut case = case.map_err(|cause| anyhow!("{}: {cause}", path.display()))?;
        case.path = Some(path);
        Ok(case)
    };
    Ok(paths.into_iter().map(read).collect())
}
