//! Saves running a script again on an input that it has had. The scripts of Apple's branches have only a few inputs.

use std::sync::{Arc, Mutex};

use crate::base::error::Error;
use crate::base::panics::NO_PANIC;
use crate::operator::context::Context;
use crate::operator::output::OperatorOutput;
use crate::tools::script::ScriptTurn;
use crate::tools::search::memo::{self, Memo};

/// What the Lua operators of one engine have given. A clone shares that with the original.
#[derive(Clone, Default)]
pub struct ScriptRuns(Arc<Mutex<Memo<OperatorOutput>>>);

impl Context {
    /// Lets a request that has a witness reuse what scripts gave in other requests of the same engine. They then print
    /// nothing.
    #[doc(hidden)]
    #[must_use]
    pub fn with_script_runs(self, runs: &ScriptRuns) -> Self {
        self.with_extension(Arc::new(runs.clone()))
    }
}

/// What the reference's own run of a script gives.
pub fn own_run(&ScriptTurn { step, context, input }: &ScriptTurn) -> Result<OperatorOutput, Vec<Error>> {
    let Some(ScriptRuns(runs)) = context.extension() else { return step.execute_all_shards(context, input) };
    let key = memo::key(&step.config.name, input);
    if let Some(output) = runs.lock().expect(NO_PANIC).get(&key) {
        return Ok(output);
    }
    let output = step.execute_all_shards(context, input)?;
    runs.lock().expect(NO_PANIC).insert(key, &output, memo::size_of_output(&output));
    Ok(output)
}
