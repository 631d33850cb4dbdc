//! In both crates, each folder imports only those before it, so that a reader can take them in order.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// Each file that names a later layer, outside a comment.
fn breaches(source: &str, layers: &[&str]) -> Vec<String> {
    let mut found = Vec::new();
    for entry in walkdir::WalkDir::new(source).min_depth(1) {
        let path = entry.unwrap().into_path();
        let top = path.strip_prefix(source).unwrap().iter().next().unwrap();
        let own = Path::new(top).file_stem().unwrap().to_str().unwrap();
        if path.extension().is_none_or(|extension| extension != "rs") || ["lib", "main", "bin", "tests"].contains(&own)
        {
            continue;
        }
        let rank = layers.iter().position(|layer| *layer == own).unwrap_or_else(|| panic!("{own} is no layer"));
        let text = std::fs::read_to_string(&path).unwrap();
        for line in text.lines().filter(|line| !line.trim_start().starts_with("//")) {
            // What is not named by its layer, as through a re-export at the root, could be from any.
            let mut named = line.split("crate::").skip(1);
            if named.any(|path| !layers[..=rank].iter().any(|layer| path.starts_with(layer))) {
                found.push(format!("{}: {}", path.display(), line.trim()));
            }
        }
    }
    found
}

const HARNESS: [&str; 10] =
    ["support", "model", "engine", "judge", "report", "author", "pipeline", "fuzz", "audit", "cli"];
const REFERENCE: [&str; 8] = ["sync", "base", "data", "config", "operator", "run", "builtin", "tools"];

#[test]
fn layers_import_one_way() {
    assert_eq!(breaches("src", &HARNESS), [""; 0]);
    assert_eq!(breaches("../reference/src", &REFERENCE), [""; 0]);
}

#[test]
fn layers_in_another_order_are_noticed() {
    let mut swapped = HARNESS;
    swapped.swap(2, 3);
    assert!(breaches("src", &swapped).iter().any(|breach| breach.contains("judge/oracle.rs")));
}

#[test]
fn only_the_command_line_knows_of_flags_and_progress_bars() {
    for entry in
        walkdir::WalkDir::new("src").into_iter().filter_entry(|entry| entry.file_name() != "cli" || entry.depth() > 1)
    {
        let text = std::fs::read_to_string(entry.as_ref().unwrap().path()).unwrap_or_default();
        assert!(!text.contains("clap::") && !text.contains("indicatif::"), "{entry:?}");
    }
}

/// The file that a path of modules leads to, from a folder.
fn file_of<'a>(folder: &Path, names: impl Iterator<Item = &'a str>) -> PathBuf {
    let mut place = folder.to_owned();
    for name in names {
        match name {
            "super" => _ = place.pop(),
            _ if place.join(name).is_dir() => place.push(name),
            _ if place.join(format!("{name}.rs")).is_file() => return place.join(format!("{name}.rs")),
            _ => break,
        }
    }
    place.join("mod.rs")
}

/// The other files that one names, outside its comments and its tests.
fn imports(source: &Path, file: &Path) -> BTreeSet<PathBuf> {
    let text = std::fs::read_to_string(file).unwrap().replace("pub(in crate::", "");
    let lines = text.lines().take_while(|line| *line != "#[cfg(test)]").filter(|line| !line.trim().starts_with("//"));
    let (text, mut found) = (String::from_iter(lines), BTreeSet::new());
    let module = if file.ends_with("mod.rs") { file.with_file_name("") } else { file.with_extension("") };
    let is_in_path = |c: char| c.is_alphanumeric() || "_:".contains(c);
    let mut rest = &text[..];
    while let Some(start) = rest.find(is_in_path) {
        let (path, after) =
            rest[start..].split_at(rest[start..].find(|c| !is_in_path(c)).unwrap_or(rest.len() - start));
        let group = after.strip_prefix('{').filter(|_| path.ends_with("::")).and_then(|group| group.split('}').next());
        for leaf in group.unwrap_or("").split(',') {
            let whole = format!("{path}{}", leaf.trim());
            found.extend(match whole.split_once("::") {
                Some(("crate", names)) => Some(file_of(source, names.split("::"))),
                Some(("super", _)) => Some(file_of(&module, whole.split("::"))),
                Some(_) => Some(file_of(&module, whole.trim_start_matches("self::").split("::"))),
                None => None,
            });
        }
        rest = after;
    }
    found.into_iter().filter(|other| other != file && other.is_file()).collect()
}

/// What is left once each file that imports none of the rest, or that none of them imports, has been taken away.
fn in_circles(source: &Path) -> Vec<PathBuf> {
    let files = walkdir::WalkDir::new(source).into_iter().map(|entry| entry.unwrap().into_path());
    let files = files.filter(|file| file.extension().is_some_and(|extension| extension == "rs"));
    let mut left = BTreeMap::from_iter(files.map(|file| (file.clone(), imports(source, &file))));
    loop {
        let before = left.clone();
        left.retain(|file, own| {
            own.iter().any(|other| before.contains_key(other)) && before.values().any(|others| others.contains(file))
        });
        if left.len() == before.len() {
            return left.into_keys().collect();
        }
    }
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    for source in ["src", "../reference/src"] {
        assert_eq!(in_circles(Path::new(source)), Vec::<PathBuf>::new());
    }
}

#[test]
fn a_circle_is_noticed() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("a")).unwrap();
    for (file, text) in
        [("a/mod.rs", "use one::X;"), ("a/one.rs", "use super::{two::Y};"), ("a/two.rs", "crate::a::z()")]
    {
        std::fs::write(folder.path().join(file), text).unwrap();
    }
    assert_eq!(in_circles(folder.path()).len(), 3);
}
