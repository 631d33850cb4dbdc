//! Making, updating and checking case files. The commands `new`, `bless`, `import` and `check` are its interface.

mod confirm;
pub mod import;
pub mod lint;
pub mod record;
