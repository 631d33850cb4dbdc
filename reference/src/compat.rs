//! Public paths that are left out of the documentation. The suite's own crates use them, and so may older callers.

/// The compiler's rules.
pub mod compile {
    pub use crate::config::compile::check;
}

/// Frames, for tests that drive them directly.
pub mod frame {
    pub use crate::data::column_frame::ColumnFrame;
    pub use crate::data::frame::{Frame, to_result};
    pub use crate::data::row_frame::RowFrame;
    pub use crate::data::storage::{StorageMode, new_frame};
}

/// JSON files and text.
pub mod json {
    pub use crate::data::json::{JsonError, parse, parse_value};
    pub use crate::tools::files::{decode, read};
}

/// What goes with the built-in operators.
pub mod operators {
    pub use crate::builtin::sandbox::Sandbox;
    pub use crate::tools::probe::ProbeLog;
}
