//! The cases that recipes stand for, those that are enumerated, and `soak`.

use crate::project::Project;

/// The reference behind a filter that changes its jobs.
fn filtered(filter: &str) -> Project {
    let project = Project::new(&[]);
    project.write("adapter.sh", format!("{filter} | pine-conform adapter --profile nullable"));
    project
}

#[test]
fn the_reference_passes_the_smaller_ones_in_the_profile_that_did_not_make_them() {
    let ran = Project::new(&[]).shell("pine-conform run --profile strict --timeout 120 -- -65 repeated/").exits(0);
    assert!(!ran.stdout.contains("skipped"));
}

#[test]
fn the_reference_passes_some_of_each_enumerated_family() {
    let run = "pine-conform run --timeout 120 -- -66 shards/ projection/ sequence/add-remove_middle";
    assert!(!Project::new(&[]).shell(run).exits(0).stdout.contains("skipped"));
}

#[test]
fn one_lost_edge_or_one_cell_out_of_place_fails_an_enumerated_case() {
    for (fault, case, symptom) in [
        // It also sleeps longer, so that a busy machine cannot hide the fault.
        (
            r#"s/\\"s64\\",\\"s65\\"\]/\\"s65\\"]/; s/\(s64\\",\[\\"sleep\\",\)40/\1600/"#,
            "wide/sources-66",
            r#"before[2].common.awaited: expected "s64""#,
        ),
        (r#"s/\[1,2,0\]/[1,0,2]/"#, "sequence/write-reorder", "FAIL sequence/write-reorder"),
    ] {
        filtered(&format!("sed -u '{fault}'"))
            .shell(&format!("pine-conform run --adapter 'sh adapter.sh' --timeout 120 {case}"))
            .exits(1)
            .says(symptom);
    }
}

#[test]
fn a_bug_that_needs_many_rows_fails_the_sizes_above_it_and_a_baseline_can_hold_them() {
    let project = filtered(r#"sed -u '/\\"id\\":64,/s/asc/desc/'"#);
    let run = "pine-conform run --adapter 'sh adapter.sh' --json report.json large/sort-up-64 large/sort-up-65";
    project.shell(run).exits(1);
    assert_eq!(project.statuses(), "large/sort-up-64:pass large/sort-up-65:fail");
    project.shell(&format!("{run} --baseline known.json --update-baseline")).exits(0).says("added large/sort-up-65: ");
    project
        .shell("pine-conform run --adapter 'sh adapter.sh' --baseline known.json input/nil-sort-key large/sort-up-13")
        .exits(0);
}

#[test]
fn a_wrong_answer_to_any_request_of_a_repeated_case_fails_it() {
    let project = filtered("sed -u s/u3/u0/");
    project
        .shell("pine-conform run --adapter 'sh adapter.sh' repeated/shards")
        .exits(1)
        .says("before[2].items[0].c: expected");
}

#[test]
fn one_is_listed_and_shown_in_full_as_an_ordinary_case() {
    let project = Project::new(&[]);
    project.shell("pine-conform list LOCK-1").exits(0).says("repeated/contended-items");
    project.shell("pine-conform show repeated/lookup --part case > cases/mine.json").exits(0);
    assert_eq!(project.json("cases/mine.json")["needs"], serde_json::json!(["resources", "adapter"]));
    project
        .shell("pine-conform run --cases cases && pine-conform fmt --check cases && pine-conform check cases")
        .exits(0);
}

/// Baselines keep digests of what these cases give, so their data must never change.
#[test]
fn the_data_of_a_recipe_is_fixed() {
    let data = Project::new(&[]).shell("pine-conform show large/remove-item-65 --part data").exits(0).stdout;
    assert_eq!(pine_conform::support::text::digest(&data), 71_008_808_398_475_294);
}

#[test]
#[cfg(target_os = "linux")]
fn a_soak_fails_an_engine_whose_memory_keeps_growing_or_whose_answers_go_wrong() {
    let soak = "pine-conform soak --adapter 'sh adapter.sh' --requests 20 large/sort-up-13 --allow-unjudged";
    filtered("cat").shell(soak).exits(0).says("large/sort-up-13 (row): ").says("20 answers found right");
    filtered("sed -u s/asc/desc/").shell(soak).exits(1).says("items[0].dense: expected");

    // Each `tail` holds what it has read until its input ends.
    let leak =
        "for i in 1 2 3 4 5 6 7 8 9; do (head -c 20000000 /dev/zero; sleep 600) | tail > /dev/null & sleep 0.4; done";
    let relay =
        format!(r#"while read -r line; do case $line in *soak_rows*) {leak};; esac; printf '%s\n' "$line"; done"#);
    filtered(&relay).shell(soak).exits(1).says("memory that keeps growing").says("a leak of under");
}
