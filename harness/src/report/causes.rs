//! Cases grouped by what makes them fail, with the most telling first.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::model::{CaseResult, Defect, Level, Report, Status};
use crate::support::text::counted;

/// The cause of the failures that no process shows unless it has run other cases first.
const BYSTANDERS: &str = "passes-alone";
/// The cause of the failures that only say that the engine lacks an operator.
pub(super) const UNBUILT: &str = "not-built";

/// The chapters of the small operators. One slip in such an operator spoils the results of cases for most of its rules.
const OPERATORS: [&str; 12] = [
    "RECALL-",
    "LOOKUP-",
    "COPY-",
    "DISPATCH-",
    "SIZE-",
    "NORMALIZE-",
    "CONDITION-",
    "TRUNCATE-",
    "PAGINATE-",
    "DEDUP-",
    "SORT-",
    "SHUFFLE-",
];

/// The cases of one level that have one cause, as far as that is known. No case is in two, so their counts add up.
pub(super) struct Cause<'a> {
    pub level: Level,
    /// The names of known defects, or else the most suspect requirement that its cases cover.
    pub name: String,
    /// One result for each case. The first is the one to read.
    pub cases: Vec<&'a CaseResult>,
}

impl Cause<'_> {
    pub fn defects(&self) -> Vec<&'static Defect> {
        self.cases[0].causes.iter().filter_map(|name| Defect::named(name)).collect()
    }

    /// What is wrong, as far as anybody knows.
    pub fn explanation(&self) -> String {
        let (first, defects) = (self.cases[0], self.defects());
        match &first.reason {
            _ if !defects.is_empty() => Vec::from_iter(defects.iter().map(|defect| defect.cause.as_str())).join(" "),
            Some(reason) if !is_new_failure(first) => reason.clone(),
            _ if self.name == UNBUILT => "The engine has not registered these operators.".to_owned(),
            _ if is_bystander(first) => "They fail only after other cases. Mend the other causes first.".to_owned(),
            _ => format!("Not a known defect. See {}.", first.case),
        }
    }
}

/// Whether a result is a failure that no baseline holds.
fn is_new_failure(result: &CaseResult) -> bool {
    result.status == Status::Fail || result.status == Status::Stale && result.failure.is_some()
}

/// Whether it failed in a process that had run other cases, and never alone.
pub(super) fn is_bystander(result: &CaseResult) -> bool {
    let seen = result.intermittent.as_ref().filter(|_| result.causes.is_empty());
    seen.is_some_and(|seen| seen.reruns > 0 && seen.repeats == 0 && !seen.before.is_empty())
}

/// Of the results of one case in its storage modes, the one that stands for it.
pub(super) fn worst<'a>(results: impl IntoIterator<Item = &'a CaseResult>) -> Option<&'a CaseResult> {
    results.into_iter().min_by_key(|result| {
        let rank = Status::WORST_FIRST.iter().position(|status| *status == result.status);
        (rank, result.failure.is_none(), is_bystander(result), result.intermittent.is_some())
    })
}

/// The [worst] result of each case, in order of id.
pub(super) fn cases(report: &Report) -> Vec<&CaseResult> {
    let mut results = Vec::from_iter(&report.results);
    results.sort_by_key(|result| &result.case);
    results.chunk_by(|a, b| a.case == b.case).filter_map(|modes| worst(modes.iter().copied())).collect()
}

/// The causes of the failures that no baseline holds.
pub(super) fn of(report: &Report) -> Vec<Cause<'_>> {
    group(report, cases(report).into_iter().filter(|result| is_new_failure(result)).collect())
}

/// Groups some of a report's cases. The strongest level comes first, within a level what nobody has explained, and
/// bystanders last.
pub(super) fn group<'a>(report: &Report, failing: Vec<&'a CaseResult>) -> Vec<Cause<'a>> {
    let suspects = Suspects {
        ran: by_requirement(cases(report).into_iter().filter(|result| result.status != Status::Skip)),
        unexplained: by_requirement(failing.iter().copied().filter(|it| it.causes.is_empty() && !is_bystander(it))),
        failing: &failing,
    };
    let mut groups: BTreeMap<(Level, String), Vec<&CaseResult>> = BTreeMap::new();
    for &result in &failing {
        let name = if is_bystander(result) {
            BYSTANDERS.to_owned()
        } else if result.unbuilt_type().is_some() {
            UNBUILT.to_owned()
        } else if result.causes.is_empty() {
            suspects.most_likely(result).to_owned()
        } else {
            result.causes.join(", ")
        };
        groups.entry((result.level, name)).or_default().push(result);
    }
    let mut causes = Vec::from_iter(groups.into_iter().map(|((level, name), cases)| Cause { level, name, cases }));
    for Cause { name, cases, .. } in &mut causes {
        let example = Defect::named(name).map(|defect| &defect.case);
        cases.sort_by_key(|it| {
            (Some(&it.case) != example, it.intermittent.is_some(), !it.covers.contains(name), it.covers.len())
        });
    }
    causes.sort_by_cached_key(|cause| {
        let weight = Reverse((suspects.suspicion(&cause.name), cause.cases.len()));
        (cause.name == BYSTANDERS, cause.level, !cause.defects().is_empty(), weight)
    });
    causes
}

/// The requirements that the unexplained failures of a run may have broken.
struct Suspects<'a> {
    /// How many cases of each ran, and how many of those fail.
    ran: BTreeMap<&'a str, usize>,
    unexplained: BTreeMap<&'a str, usize>,
    failing: &'a [&'a CaseResult],
}

impl<'a> Suspects<'a> {
    /// A fault fails most cases of the requirement that it breaks, and a few of many others.
    fn suspicion(&self, id: &str) -> usize {
        self.unexplained.get(id).map_or(0, |count| 1000 * count * count / self.ran.get(id).unwrap_or(&1))
    }

    /// The most suspect that the case covers. For a wrong result, that may be any rule of a small operator in it.
    fn most_likely(&self, result: &'a CaseResult) -> &'a str {
        let own = result.covers.iter().min_by_key(|id| Reverse(self.suspicion(id))).unwrap_or(&result.case);
        let summary = result.failure.as_ref().map_or("", |failure| &failure.summary);
        if !summary.starts_with("items") && !summary.starts_with("common") {
            return own;
        }
        let is_suspect = |chapter: &&&str| {
            result.covers.iter().any(|id| id.starts_with(**chapter))
                && self.in_chapter(chapter).any(|id| self.suspicion(id) >= self.suspicion(own))
        };
        OPERATORS.iter().find(is_suspect).and_then(|chapter| self.first_of(chapter)).unwrap_or(own)
    }

    fn in_chapter(&self, chapter: &str) -> impl Iterator<Item = &'a str> {
        self.unexplained.keys().copied().filter(move |id| id.starts_with(chapter))
    }

    /// The other rules of a chapter are about the edges of its first, so that leads if half of its cases fail.
    fn first_of(&self, chapter: &str) -> Option<&'a str> {
        let is_main =
            |id: &str| id == format!("{chapter}1") && 2 * self.unexplained[id] >= *self.ran.get(id).unwrap_or(&0);
        let covering = |id: &'a str| self.failing.iter().filter(move |it| it.covers.iter().any(|own| own == id));
        let level = |id| covering(id).map(|it| it.level).min();
        self.in_chapter(chapter).min_by_key(|id| (!is_main(id), level(id), Reverse(self.suspicion(id))))
    }
}

fn by_requirement<'a>(cases: impl Iterator<Item = &'a CaseResult>) -> BTreeMap<&'a str, usize> {
    let mut counts = BTreeMap::new();
    for id in cases.flat_map(|result| &result.covers) {
        *counts.entry(id.as_str()).or_default() += 1;
    }
    counts
}

/// The results that are `fail` or `stale`, with those that are alike together, in the order of their causes.
pub(super) fn surprises(report: &Report) -> Vec<&[CaseResult]> {
    let order = of(report).into_iter().flat_map(|cause| cause.cases).map(|result| &result.case);
    let places: BTreeMap<&String, usize> = order.zip(0..).collect();
    let mut groups = report.surprises();
    groups.sort_by_key(|group| {
        let first = &group[0];
        (is_bystander(first), places.get(&first.case).unwrap_or(&usize::MAX), first.intermittent.is_some())
    });
    groups
}

/// As in `3 cases (2 must, 1 should)`.
pub(super) fn count(causes: &[Cause]) -> String {
    let count = |level| causes.iter().filter(|cause| cause.level == level).map(|cause| cause.cases.len()).sum();
    let counts: [(usize, _); 3] = Level::ALL.map(|level| (count(level), level.name()));
    let levels = counts.iter().filter(|(count, _)| *count > 0).map(|(count, level)| format!("{count} {level}"));
    format!("{} ({})", counted(counts.iter().map(|(count, _)| count).sum(), "case"), Vec::from_iter(levels).join(", "))
}
