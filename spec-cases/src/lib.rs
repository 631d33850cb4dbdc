//! The specification, the case schema and the cases, embedded.

/// The suite's version, which baselines and reports record.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
pub const SPEC: &str = include_str!("../SPEC.md");
pub const CASE_SCHEMA: &str = include_str!("../case.schema.json");

static CASES: include_dir::Dir = include_dir::include_dir!("$CARGO_MANIFEST_DIR/cases");
static RECIPES: include_dir::Dir = include_dir::include_dir!("$CARGO_MANIFEST_DIR/recipes");

/// Each case file's path under `cases/`, with its content.
pub fn cases() -> Vec<(&'static std::path::Path, &'static [u8])> {
    files_under(&CASES).into_iter().map(|file| (file.path(), file.contents())).collect()
}

/// The name and the text of each recipe. The name is its path under `recipes/`, without `.json`.
pub fn recipes() -> Vec<(&'static str, &'static str)> {
    let recipe =
        |file: &'static include_dir::File| Some((file.path().to_str()?.strip_suffix(".json")?, file.contents_utf8()?));
    files_under(&RECIPES).into_iter().filter_map(recipe).collect()
}

fn files_under(root: &'static include_dir::Dir) -> Vec<&'static include_dir::File<'static>> {
    let (mut files, mut folders) = (Vec::new(), vec![root]);
    while let Some(folder) = folders.pop() {
        files.extend(folder.files());
        folders.extend(folder.dirs());
    }
    files
}
