//! Each way of being wrong, against each command that judges.

use serde_json::json;

use crate::project::{Project, Ran, case};

/// Every command that judges. Each gets the same pipeline, whose operator has the name of a generated one's first.
const COMMANDS: &[&str] = &[
    "run --cases cases --spec spec.md --jobs 1",
    "verify --config config.json --request requests.jsonl --jobs 1",
    "audit --config config.json --request requests.jsonl --built-in --law survives",
    "fuzz --config config.json --request requests.jsonl --jobs 1 --seed 1 --rounds 40 --max-rows 5",
    "fuzz --jobs 1 --seed 1 --rounds 40 --max-rows 5",
    "soak --cases cases --spec spec.md --requests 5 --allow-unjudged",
    "accept mine --reason why --dry-run --cases cases --spec spec.md --jobs 1",
];

/// The reference, behind a script that can do a deed before it answers a job of ours, and one after.
const ENGINE: &str = r#"
    mkfifo in$$ out$$; pine-conform adapter --profile nullable < in$$ > out$$ & exec 3> in$$ 4< out$$; rm in$$ out$$
    hear() { read -r blank <&4; read -r reply <&4; }
    tell() { printf '%s\n' "$reply"; }
    spoil() { reply=$(tell | sed 's/{\\"common\\":{/{\\"common\\":{\\"leak\\":1,/; s/1,}/1}/'); }
    # How many results there have been in all processes, before this reply and with it.
    count() { old=$(cat answers); new=$((old + $(tell | grep -o '"output"' | wc -l))); echo $new > answers; }
    once() { [ $new -ge 3 ] && mkdir done 2> /dev/null; }
    hear; tell
    while read -r line; do
        printf '%s\n' "$line" >&3; hear
        case $line in *op0*) count; BEFORE; tell; AFTER;; *) tell;; esac
    done
"#;

fn project(profile: &str) -> Project {
    let (project, mut case) = (Project::new(&[]), case("ok"));
    case["config"]["pipeline_config"]["operators"] =
        json!({"op0": case["config"]["pipeline_config"]["operators"]["copy"]});
    case["config"]["pipeline_group"]["main"]["pipeline"] = json!(["op0"]);
    case["profiles"] = json!([profile]);
    for number in 0..12 {
        project.add(&number.to_string(), &case);
    }
    project.write("config.json", case["config"].to_string());
    project.write("requests.jsonl", format!("{}\n", case["data"]).repeat(40));
    project.write("answers", "0");
    project
}

fn run(project: &Project, command: &str, before: &str, after: &str) -> Ran {
    project.write("engine.sh", ENGINE.replace("BEFORE", before).replace("AFTER", after));
    let timeout = if before.contains("sleep") { 8 } else { 120 };
    let reports = if command.starts_with("accept") { "" } else { "--json report.json --junit report.xml" };
    project.shell(&format!("pine-conform {command} --adapter 'sh engine.sh' --timeout {timeout} {reports}"))
}

/// The status of every command, and that its reports say the same.
fn each_command_exits(status: i32, before: &str, after: &str) {
    let check = |command: &str| {
        let project = project("nullable");
        let ran = run(&project, command, before, after).exits(status);
        assert!(status == 0 || !ran.stdout.contains("nothing wrong was seen"), "{ran:?}");
        if project.path("report.xml").exists() {
            let xml = project.read("report.xml");
            assert_eq!(xml.contains("<failure") || xml.contains("<error"), status != 0, "{xml}");
            project.shell("pine-conform report report.json --spec spec.md --cases cases").exits(0);
        }
    };
    std::thread::scope(|scope| {
        for command in COMMANDS {
            std::thread::Builder::new().name(command.to_string()).spawn_scoped(scope, move || check(command)).unwrap();
        }
    });
}

#[test]
fn a_right_engine_gets_0() {
    each_command_exits(0, ":", ":");
}

#[test]
fn a_wrong_answer_gets_1() {
    each_command_exits(1, "spoil", ":");
}

#[test]
fn a_wrong_answer_once_in_20_gets_1() {
    each_command_exits(1, "[ $((old / 20)) = $((new / 20)) ] || spoil", ":");
}

#[test]
fn one_hang_gets_1() {
    each_command_exits(1, "once && sleep 600", ":");
}

#[test]
fn one_death_after_an_answer_gets_1() {
    each_command_exits(1, ":", "once && exit 139");
}

#[test]
fn one_race_report_gets_1() {
    each_command_exits(1, "once && echo 'WARNING: DATA RACE' >&2", ":");
}

#[test]
fn judging_nothing_gets_2_whatever_the_flags() {
    // The cases are for another profile, and the requests lack a field that the contract asks for.
    let project = project("strict");
    let mut config = project.json("config.json");
    config["flow_contract"]["common_input"] = json!(["absent"]);
    project.write("config.json", config.to_string());
    for command in COMMANDS.iter().filter(|command| command.contains("--c")) {
        let command = format!("{} --allow-unjudged", command.replace("--allow-unjudged", ""));
        let ran = run(&project, &command, ":", ":").exits(2);
        assert!(!ran.stdout.contains("nothing wrong") && !ran.stdout.contains("no findings"), "{ran:?}");
    }
}

#[test]
fn the_table_has_every_command_that_judges() {
    let project = Project::new(&[]);
    for name in project.command_names() {
        let judges = project.shell(&format!("pine-conform help {name}")).stdout.contains("--allow-unjudged");
        assert_eq!(judges, COMMANDS.iter().any(|command| command.starts_with(&format!("{name} "))), "{name}");
    }
}
