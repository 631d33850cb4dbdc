//! The specification, the case schema and the cases, embedded.

/// The suite's version, which baselines and reports record.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
pub const SPEC: &str = include_str!("../SPEC.md");
pub const CASE_SCHEMA: &str = include_str!("../case.schema.json");

static CASES: include_dir::Dir = include_dir::include_dir!("$CARGO_MANIFEST_DIR/cases");

/// Each case file's path under `cases/`, with its content.
pub fn cases() -> Vec<(&'static std::path::Path, &'static [u8])> {
    let (mut files, mut folders) = (Vec::new(), vec![&CASES]);
    while let Some(folder) = folders.pop() {
        files.extend(folder.files().map(|file| (file.path(), file.contents())));
        folders.extend(folder.dirs());
    }
    files
}
