//! What `run` picks, says and exits with.

use serde_json::json;

use crate::project::{MARKUP, Project, assert_inert, case, case_with};

#[test]
fn passing_cases_run_in_both_modes_and_exit_0() {
    let project = Project::new(&[("a", "ok"), ("b", "ok")]);
    assert_eq!(project.run("").exits(0).says("4 passed, 0 failed").stderr, "");
}

#[test]
fn a_failure_shows_its_requirement_path_and_diff_once_and_exits_1() {
    let ran = Project::new(&[("a", "ok"), ("b", "no")]).run("").exits(1);
    assert_eq!(ran.stdout.matches("FAIL").count(), 1);
    ran.says("FAIL b (must; row and column)\n  A value is copied\n  COPY-1: A copy has the `same` value.")
        .says(r#"common.b: expected "ok", got "no""#)
        .says(r#"+  "output": {"common": {"b": "no"}, "items": []}"#)
        .says("2 passed, 2 failed (2 must, 0 should, 0 intended)");
}

#[test]
fn running_no_case_exits_2() {
    let project = Project::new(&[]);
    project.run("").exits(2).warns("no case ran");
    project.add("a", &case_with("ok", "profiles", json!(["nullable"])));
    project.run("").exits(2).says("2 skipped: not part of the strict profile").warns("no case ran");
    project.run("--profile nullable").exits(0);
}

#[test]
fn bad_flags_exit_2() {
    let project = Project::new(&[("a", "ok")]);
    for flags in [
        "--shard 0/2",
        "--shard 3/2",
        "--shard 1",
        "--jobs 0",
        "--timeout 0",
        "--timeout nan",
        "--level may",
        "--storage heap",
        "--profile lax",
        "--name ''",
        "--update-baseline",
        "--cli a --adapter b",
    ] {
        project.run(flags).exits(2).warns(flags.split(' ').next().unwrap());
    }
}

#[test]
fn a_filter_is_an_id_a_part_of_ids_or_a_requirement() {
    let project = Project::new(&[("sort/up", "ok"), ("sort/up-twice", "ok"), ("copy/x", "ok")]);
    project.add("polite", &case_with("ok", "covers", json!(["COPY-2"])));
    for (filters, picked) in [
        ("sort/up", "sort/up:pass"),
        ("sort/up.json", "sort/up:pass"),
        ("sort/", "sort/up:pass sort/up-twice:pass"),
        ("COPY-2", "polite:pass"),
        ("copy-2", "polite:pass"),
        ("twice copy/ twice", "copy/x:pass sort/up-twice:pass"),
    ] {
        project.run(filters).exits(0);
        assert_eq!(project.statuses(), picked);
    }
    project.run("copy/x sort/pu").exits(2).warns(r#"no case matches "sort/pu"; did you mean sort/up?"#);
}

#[test]
fn extra_cases_add_to_the_others_and_replace_those_with_their_id() {
    let project = Project::new(&[("a", "no"), ("b", "ok")]);
    project.write("first/c.json", case("ok").to_string());
    project.write("second/a.json", case("ok").to_string());
    project.run("--extra first --extra second").exits(0);
    assert_eq!(project.statuses(), "a:pass b:pass c:pass");
}

#[test]
fn cases_may_name_one_file() {
    let project = Project::new(&[("a", "ok"), ("b", "no")]);
    project.shell("pine-conform run --spec spec.md --cases cases/a.json").exits(0).says("2 passed, 0 failed");
}

#[test]
fn storage_picks_the_mode_that_the_engine_is_given() {
    let project = Project::new(&[("a", "ok")]);
    project.runner(r#"*'"column"'*) answer no;;"#);
    project.run("--cli 'sh runner.sh'").exits(1).says("FAIL a (must; column)");
    project.run("--cli 'sh runner.sh' --storage row").exits(0).says("1 passed, 0 failed");
    project.run("--cli 'sh runner.sh' --storage column").exits(1).says("0 passed, 1 failed");
}

#[test]
fn a_config_that_names_its_mode_runs_in_that_one_unless_told_otherwise() {
    let (project, mut fixed) = (Project::new(&[]), case("ok"));
    fixed["config"]["storage_mode"] = json!("column");
    project.add("a", &fixed);
    project.run("").exits(0).says("1 passed");
    assert_eq!(project.results()[0]["storage"], "column");
    project.run("--storage row").exits(0).says("1 passed");
    assert_eq!(project.results()[0]["storage"], "row");
}

#[test]
fn shards_share_out_every_case_once() {
    let project = Project::new(&["a", "b", "c", "d", "e"].map(|id| (id, "ok")));
    let shards = [1, 2, 3].map(|index| {
        project.run(&format!("--shard {index}/3")).exits(0);
        project.statuses()
    });
    assert_eq!(shards, ["a:pass d:pass", "b:pass e:pass", "c:pass"]);
}

#[test]
fn level_moves_the_line_at_which_a_failure_fails_the_run() {
    let project = Project::new(&[]);
    project.add("should", &case_with("no", "covers", json!(["COPY-1", "COPY-2"])));
    project.add("intended", &case_with("no", "covers", json!(["COPY-3"])));
    let outside = |rest: &str| project.run(&format!("--adapter 'pine-conform adapter' {rest}"));
    outside("should").exits(1).says("(0 must, 2 should, 0 intended)");
    outside("should --level must").exits(0).says("see --level");
    outside("intended").exits(0).says("FAIL intended");
    outside("intended --level intended").exits(1);
    project.run("intended").exits(1);
}

#[test]
fn fail_fast_stops_at_the_first_failure_that_counts() {
    let project = Project::new(&[("b", "ok"), ("c", "no"), ("d", "no")]);
    project.add("a", &case_with("no", "covers", json!(["COPY-3"])));
    project.run("--fail-fast --jobs 1 --storage row --level should").exits(1).says("1 not run");
    assert_eq!(project.statuses(), "a:fail b:pass c:fail");
}

#[test]
fn the_json_report_has_the_fixed_keys() {
    let project = Project::new(&[("area/a", "ok"), ("area/b", "no")]);
    project.run("--name mine --shard 1/1").exits(1).says("mine: profile strict");
    let report = project.json("report.json");
    let head = ["format", "engine", "profile", "shard", "not_run"].map(|key| &report[key]);
    assert_eq!(json!(head), json!([1, "mine", "strict", "1/1", 0]));
    let results = project.results();
    let keys = |at: usize| json!(["case", "storage", "level", "status"].map(|key| &results[at][key]));
    assert_eq!(keys(0), json!(["area/a", "row", "must", "pass"]));
    assert_eq!(keys(3), json!(["area/b", "column", "must", "fail"]));
    assert_eq!(results[3]["failure"]["summary"], r#"common.b: expected "ok", got "no""#);
}

#[test]
fn the_number_of_jobs_does_not_change_the_report() {
    let project = Project::new(&[("a", "ok"), ("b", "no"), ("c", "ok"), ("d", "never")]);
    let [one, many] = [1, 8].map(|jobs| (project.run(&format!("--jobs {jobs}")).stdout, project.read("report.json")));
    assert_eq!(one, many);
}

#[test]
fn a_file_that_cannot_be_written_is_found_before_the_engine_starts() {
    let project = Project::new(&[("a", "ok")]);
    project.runner("");
    for (flags, cause) in [
        ("--json cases", "cannot write cases: it is a folder"),
        ("--junit new/", "cannot write new/: it is a folder"),
        ("--junit spec.md/junit.xml", "cannot write spec.md/junit.xml: Not a directory"),
        ("--baseline spec.md/known.json --update-baseline", "cannot write spec.md/known.json"),
        ("--json out/same --junit ./out/same", "uses that file for something else"),
        ("--json known.json --baseline known.json --update-baseline", "uses that file for something else"),
    ] {
        project.command("run", &format!("--cli 'sh runner.sh' {flags}")).exits(2).warns(cause);
    }
    assert!(!project.path("pids").exists() && !project.path("out").exists());
    project.command("run", "--json out/deep/report.json").exits(0);
    assert_eq!(project.json("out/deep/report.json")["format"], 1);
}

#[test]
fn the_reproduce_command_gives_the_same_failure_alone() {
    let project = Project::new(&[("-it's $odd", "no"), ("-it's $odd too", "no")]);
    project.write("my cases/own.json", case("no").to_string());
    project.runner(r#"*'"no"'*) answer "it's wrong";;"#);
    for engine in ["", r#"--cli "sh 'runner.sh'""#, "--adapter 'pine-conform adapter --profile nullable'"] {
        project.run(&format!("{engine} --extra 'my cases' --storage column")).exits(1);
        for result in project.results() {
            let again = project.shell(result["reproduce"].as_str().unwrap()).exits(1);
            again.says(result["failure"]["summary"].as_str().unwrap()).says("0 passed, 1 failed");
        }
    }
}

#[test]
fn the_reproduce_command_keeps_the_level_and_the_timeout() {
    let project = Project::new(&[]);
    project.add("a", &case_with("no", "covers", json!(["COPY-3"])));
    let ran = project.run("--adapter 'pine-conform adapter' --level intended --timeout 42.5").exits(1);
    project.shell(ran.reproduce()).exits(1).says("--timeout 42.5");
}

#[test]
fn colour_is_for_terminals_unless_forced_and_never_with_no_color() {
    let project = Project::new(&[("a", "no")]);
    for (variables, coloured) in [("", false), ("CLICOLOR_FORCE=1", true), ("CLICOLOR_FORCE=1 NO_COLOR=1", false)] {
        for command in ["run", "list", "show a", "run nothing"] {
            let ran = project.shell(&format!("{variables} pine-conform {command} --cases cases --spec spec.md 2>&1"));
            assert_eq!(ran.stdout.contains('\u{1b}'), coloured, "{variables} {command}");
        }
    }
}

#[test]
fn outside_text_cannot_act_on_a_terminal() {
    let project = Project::new(&[]);
    project.add("a\u{1b}[31m", &case_with(MARKUP, "title", json!(MARKUP)));
    for command in ["run", "list", "show a", "show a --part case"] {
        let ran = project.shell(&format!("CLICOLOR_FORCE=1 pine-conform {command} --cases cases --spec spec.md"));
        let own_styles =
            ["\u{1b}[0m", "\u{1b}[1m", "\u{1b}[2m", "\u{1b}[32m-", "\u{1b}[31m+", "\u{1b}[31mFAIL", "\u{1b}[31m0"];
        assert_inert(&own_styles.iter().fold(ran.says("<img").stdout, |text, style| text.replace(style, "")));
    }
}

#[test]
fn a_reader_that_goes_away_does_not_cost_the_report() {
    let project = Project::new(&[("a", "no")]);
    assert_eq!(project.run("| true").stderr, "");
    assert_eq!(project.statuses(), "a:fail");
}
