//! A change of behaviour that a team has made on purpose, as a campaign learns it from the cases that record it.

use std::collections::BTreeMap;

use anyhow::Result;

use super::bench::Bench;
use super::causes::Form;
use super::generate::Sample;
use super::traits::{self, Traits};
use crate::engine::Target;
use crate::judge::Oracle;
use crate::model::{Suite, Symptom, skip_reason};
use crate::support::parallel;

/// A longer case takes long to shrink, and says no more than the short ones.
const LONGEST_CASE: usize = 20_000;

pub(super) struct Departure {
    /// What its cases say in `departs`.
    pub reason: String,
    /// What is left of each of them, once it is shrunk.
    forms: Vec<Form>,
    /// What they all need.
    needs: Traits,
}

impl Departure {
    /// Those of a suite's departures that the engine has.
    pub fn all(suite: &Suite, target: &Target, oracle: &Oracle, jobs: usize) -> Result<Vec<Self>> {
        let cases = suite.cases.values().filter(|case| case.departs.is_some() && case.source.len() <= LONGEST_CASE);
        let cases = Vec::from_iter(cases.filter(|case| skip_reason(case, &target.identity).is_none()));
        let forms = parallel::map(&cases, jobs, |case| {
            for storage in case.storage_modes() {
                if let Some(form) = Form::of_sample(&Sample::of_case(case)?, &Bench::new(target, oracle, storage))? {
                    return Ok(Some(form));
                }
            }
            Ok(None)
        })?;
        let mut by_reason: BTreeMap<String, Vec<Form>> = BTreeMap::new();
        for (reason, form) in cases.iter().zip(forms).filter_map(|(case, form)| case.departs.clone().zip(form)) {
            by_reason.entry(reason).or_default().push(form);
        }
        let departure = |(reason, forms): (String, Vec<Form>)| {
            let needs = forms.iter().fold(forms[0].traits.clone(), |needs, form| &needs & &form.traits);
            Self { reason, forms, needs }
        };
        Ok(by_reason.into_iter().map(departure).collect())
    }

    /// A change in the engine's core shows through every operator, and in more ways than its cases do. So it also
    /// explains a failure that needs all that they have in common, provided that this is more than an operator. One that
    /// only rewords errors explains nothing but those words.
    pub fn explains(&self, other: &Form) -> bool {
        let is_alike = match self.forms.iter().all(|form| form.symptom == Symptom::WrongError) {
            true => self.forms.iter().any(|form| (form.symptom, &form.outline) == (other.symptom, &other.outline)),
            false => other.symptom.is_orderly() && self.needs.iter().any(|name| !traits::is_operator(name)),
        };
        is_alike && self.needs.is_subset(&other.traits) || self.forms.iter().any(|form| form.explains(other))
    }
}
