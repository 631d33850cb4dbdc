//! Writes out in full the cases that are not kept on disk. The oracle gives an expectation to each that has none.

use anyhow::{Result, anyhow, ensure};
use pine_reference::Profile;
use pine_reference::frame::StorageMode;
use serde_json::Value;

use super::oracle::Oracle;
use crate::model::{Alternative, Case, Expect, ExpectedError, Portion, Scenario, Suite};
use crate::support::parallel;

impl Suite {
    /// Adds to [`cases`](Self::cases) those of `ids` that recipes stand for. All of them take some seconds.
    pub fn expand(&mut self, ids: &[String], jobs: usize) -> Result<()> {
        let wanted: Vec<_> = ids.iter().filter_map(|id| self.portions.remove_entry(id)).collect();
        let cases = parallel::map(&wanted, jobs, |(id, portion)| expand(id, portion))?;
        self.cases.extend(cases.into_iter().map(|case| (case.id.clone(), case)));
        Ok(())
    }
}

fn expand(id: &str, portion: &Portion) -> Result<Case> {
    let case = portion.make();
    // An expectation of the oracle's is added as text: it is the larger part, and there is no need to hold it twice.
    let text = match case.get("expect") {
        Some(_) => case.to_string(),
        None => format!("{{\"expect\": {}, {}", serde_json::to_string(&expect(id, &case)?)?, &case.to_string()[1..]),
    };
    Case::parse(id, &text).map_err(|cause| anyhow!("{id}: {cause}"))
}

fn expect(id: &str, case: &Value) -> Result<Expect> {
    // The oracle sets the storage mode itself.
    let mut config = case["config"].clone();
    config.as_object_mut().map(|config| config.shift_remove("storage_mode"));
    let mut scenario = Scenario::new(&config.to_string(), "");
    scenario.resources = case.get("resources").map(|resources| resources.to_string().into());
    scenario.downstream = case.get("downstream").map(|answer| serde_json::from_str(&answer.to_string())).transpose()?;

    let outcome = |request: &Value| -> Result<Alternative> {
        let scenario = Scenario { request: request.to_string().into(), ..scenario.clone() };
        let allowed = Oracle::new(Profile::NULLABLE).allowed(&scenario, StorageMode::Row)?;
        let mut outcomes =
            allowed.map_err(|cause| anyhow!("{id}: the reference cannot answer: {cause}"))?.alternatives();
        // A small case is the place to ask how an error is worded, and which of two operators fails first.
        if let Some(Alternative::Error(first)) = outcomes.first()
            && outcomes.iter().all(|outcome| matches!(outcome, Alternative::Error(_)))
        {
            return Ok(Alternative::Error(ExpectedError::new(first.phase)));
        }
        ensure!(outcomes.len() == 1, "{id}: the outcome depends on the schedule");
        Ok(outcomes.swap_remove(0))
    };
    let outcomes =
        |list: &str| case["session"][list].as_array().into_iter().flatten().map(outcome).collect::<Result<_>>();
    let mut expect = Expect::any_of(vec![outcome(&case["data"])?]);
    (expect.before, expect.beside) = (outcomes("before")?, outcomes("beside")?);
    Ok(expect)
}
