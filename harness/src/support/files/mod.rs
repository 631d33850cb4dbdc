//! One way to read a user's file, and one way to write one.
//!
//! The reader notes each file that a command reads, and the writer consults those notes, so no command needs a guard of
//! its own.

mod kind;
mod notes;
mod read;
mod values;
mod write;

pub use self::kind::Kind;
pub use self::notes::start_command;
pub use self::read::{
    closest, is_json, json_files, load, load_versioned, open, parse, parse_both, read, read_unnamed, suggestion,
};
pub use self::values::{Found, Values};
pub use self::write::{check_output, holds, lock, prepare_folder, rewrite, write};
