//! The stock runner's command line, for a case that is about it (ERROR-9, ERROR-10).

use serde::Deserialize;

/// One flag of the runner, and the file that it names.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Flag {
    /// `-config`, with the case's config.
    Config,
    /// `-request`, with the case's request.
    Request,
    /// `-static-resources`, with the case's resources.
    Resources,
    /// `-config`, with a file that does not exist.
    AbsentConfig,
    /// `-request`, with a file that does not exist.
    AbsentRequest,
    /// `-static-resources`, with a file that does not exist.
    AbsentResources,
    /// `-request`, with a file that is not JSON.
    BrokenRequest,
}
