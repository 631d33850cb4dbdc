//! In both crates, each folder imports only those before it, so that a reader can take them in order.

use std::path::Path;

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

const HARNESS: [&str; 9] = ["support", "model", "engine", "judge", "report", "author", "pipeline", "fuzz", "cli"];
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
