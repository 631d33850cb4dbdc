//! `--server` and `serve`. The cases under `http/` and `reload/` are run on `serve` by the test of each case.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use pine_conform::engine::{ServerDriver, play};
use pine_conform::judge::judge;
use pine_conform::model::{Case, Outcome};
use pine_conform::support::text::printable;
use pine_reference::StorageMode;
use serde_json::{Value, json};

use crate::project::{Project, case, case_with};

const SERVE: &str = "--server 'pine-conform serve --config {config} --addr 127.0.0.1:{port}'";
const OK: &str = r#"{"common": {"b": "ok"}, "items": []}"#;

/// Writes server.sh, which is `serve` unless it has a rule for the config. `rules` are arms of a shell `case`.
fn run_wrapped(project: &Project, rules: &str, arguments: &str) -> crate::project::Ran {
    let serve = r#"exec pine-conform serve --config "$1" --addr ":$2""#;
    project.write("server.sh", format!("echo $$ >> pids\ncase $(cat \"$1\") in\n{rules}\nesac\n{serve}\n"));
    project.run(&format!("--server 'sh server.sh {{config}} {{port}}' --storage row {arguments}"))
}

fn marked(word: &str) -> Value {
    let mut case = case("ok");
    case["config"]["log_prefix"] = json!(word);
    case
}

fn http(status: u16, body: &str) -> String {
    format!("HTTP/1.1 {status} X\r\nContent-Length: {}\r\n\r\n{body}", body.len())
}

/// Reads one request, and gives its first line.
fn read_request(stream: &TcpStream) -> String {
    let mut reader = BufReader::new(stream);
    let head: Vec<String> = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok()).unwrap_or(0);
    reader.take(length).read_to_end(&mut Vec::new()).unwrap();
    head.into_iter().next().unwrap_or_default()
}

/// How a case fares on a server that gives these bytes for each request, by its number and the text of its config file.
/// The server's process only says where to listen, and this one listens there.
fn on_fake_server(case: &Value, answer: impl Fn(usize, &str) -> String + Sync) -> (Outcome, Option<String>) {
    let (project, is_over) = (Project::new(&[]), AtomicBool::new(false));
    let told = project.path("told");
    let script = r#"printf '%s\n%s\n' "$1" "$2" > "$0.new" && mv "$0.new" "$0" && exec sleep 600"#;
    let command = shlex::try_join(["sh", "-c", script, told.to_str().unwrap(), "{config}", "{port}"]).unwrap();
    let case = Case::parse("fake", &case.to_string()).unwrap();
    let nap = || std::thread::sleep(Duration::from_millis(2));
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !told.exists() && !is_over.load(Ordering::Relaxed) {
                nap();
            }
            let told = project.read("told");
            let (config, port) = told.trim().split_once('\n').unwrap();
            let (listener, mut requests) = (TcpListener::bind(format!("127.0.0.1:{port}")).unwrap(), 0..);
            listener.set_nonblocking(true).unwrap();
            while !is_over.load(Ordering::Relaxed) {
                let Ok((mut stream, _)) = listener.accept().inspect_err(|_| nap()) else { continue };
                let bytes = match read_request(&stream).starts_with("POST") {
                    true => answer(requests.next().unwrap(), &std::fs::read_to_string(config).unwrap()),
                    false => http(404, ""),
                };
                stream.write_all(bytes.as_bytes()).unwrap();
            }
        });
        let driver = ServerDriver::new(&command, Duration::from_secs(120)).unwrap();
        let observed = play(&case.scenario(), StorageMode::Row, &driver);
        is_over.store(true, Ordering::Relaxed);
        let observed = observed.unwrap();
        (observed.runs[0].outcome.clone(), judge(&case, &observed).map(|mismatch| mismatch.summary()))
    })
}

#[test]
fn an_answer_is_read_however_its_length_is_given() {
    let chunked = format!("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n{:x}\r\n{OK}\r\n0\r\n\r\n", OK.len());
    for answer in [http(200, OK), chunked, format!("HTTP/1.0 200 OK\r\n\r\n{OK}")] {
        assert_eq!(on_fake_server(&case("ok"), |_, _| answer.clone()).1, None, "{answer}");
    }
}

#[test]
fn a_broken_answer_is_never_taken_for_an_error() {
    let any_error = case_with("ok", "expect", json!({"error": {"phase": "any"}}));
    for (answer, is_dropped) in [
        (String::new(), true),
        (http(500, r#"{"error": "cut"}"#).replace("cut", ""), true),
        (http(200, ""), false),
        (http(200, r#"{"error": "e"}"#), false),
        (http(500, OK), false),
        (http(502, r#"{"error": "e"}"#), false),
        (http(500, "<h1>Oops</h1>"), false),
        ("hello\r\n\r\n".to_owned(), false),
    ] {
        let (outcome, failure) = on_fake_server(&any_error, |_, _| answer.clone());
        assert!(failure.is_some(), "{answer}");
        assert_eq!(matches!(outcome, Outcome::Crash(_)), is_dropped, "{}: {outcome:?}", printable(&answer));
    }
}

#[test]
fn the_status_gives_the_phase_and_is_compared() {
    let refusal = case_with("ok", "expect", json!({"error": {"phase": "request"}, "http": {"status": 400}}));
    let failure = |status| on_fake_server(&refusal, |_, _| http(status, r#"{"error": "no"}"#)).1;
    assert_eq!(failure(400), None);
    assert_eq!(failure(413).unwrap(), "http.status: expected 400, got 413");
    assert!(failure(500).unwrap().starts_with("error.phase: expected request"));
}

#[test]
fn a_reload_that_loses_a_request_or_goes_back_fails() {
    let new = OK.replace("ok", "new");
    let mut reload = case_with("ok", "session", json!({"steps": [{"do": "reload", "text": "new"}]}));
    reload["expect"]["steps"] = serde_json::from_str(&format!(r#"[{{"answers": [{OK}, {new}]}}]"#)).unwrap();
    // The first request is the case's own, and the second comes just before the file is replaced.
    let failure = |third: &str, later: &str| {
        let answer = |number, config: &str| match number {
            _ if config != "new" => http(200, OK),
            2 => third.to_owned(),
            _ => http(200, later),
        };
        on_fake_server(&reload, answer).1
    };
    assert_eq!(failure(&http(200, &new), &new), None);
    assert!(failure("", &new).unwrap().starts_with("steps[0].answers: expected length 2, got 3"));
    assert!(failure(&http(200, &new), OK).unwrap().starts_with("steps[0].answers: expected length 2, got 3"));
}

#[test]
fn a_100_continue_is_passed_over_and_its_lack_is_seen() {
    let mut waiting = case("ok");
    waiting["expect"]["http"] = json!({"continued": true});
    let failure = |first: &str| on_fake_server(&waiting, |_, _| first.to_owned() + &http(200, OK)).1;
    assert_eq!(failure("HTTP/1.1 100 Continue\r\n\r\n"), None);
    assert_eq!(failure("").unwrap(), "http.continued: expected true, got false");
}

#[test]
fn after_a_stall_an_error_is_waited_out_and_another_answer_is_not() {
    if which::which("redis-server").is_err() {
        return;
    }
    let mut stall = case_with("ok", "session", json!({"steps": [{"do": "stall_redis"}]}));
    stall["redis"] = json!({});
    stall["expect"]["steps"] = json!([{"during": "error", "after": stall["expect"]["output"]}]);
    // The first request is the case's own, the second comes before the stall, and the third in it.
    let failure = |fourth: String| {
        let answer = |number, _: &str| match number {
            2 => http(500, r#"{"error": "late"}"#),
            3 => fourth.clone(),
            _ => http(200, OK),
        };
        on_fake_server(&stall, answer).1
    };
    assert_eq!(failure(http(500, r#"{"error": "not yet"}"#)), None);
    assert!(failure(http(200, &OK.replace("ok", "other"))).unwrap().starts_with("steps[0].after.common.b: expected"));
}

#[test]
fn a_refusal_to_start_is_a_load_error_and_any_other_exit_a_crash() {
    let project = Project::new(&[]);
    for word in ["refuses", "panics", "gives-up"] {
        let mut case = marked(word);
        case["expect"] = json!({"error": {"phase": "load", "message": "no"}});
        project.add(word, &case);
    }
    let rules = "*refuses*) echo '2030/01/01 failed to load engine: pine: config error: no' >&2; exit 1;;
        *panics*) echo 'fatal: no' >&2; exit 2;;
        *gives-up*) echo no >&2; exit 1;;";
    run_wrapped(&project, rules, "").exits(1).says("got a crash");
    assert_eq!(project.statuses(), "gives-up:fail panics:fail refuses:pass");
    project.assert_nothing_is_left();
}

#[test]
fn a_server_that_logs_much_is_drained_and_its_children_end_with_it() {
    let project = Project::new(&[]);
    project.add("noisy", &marked("noisy"));
    let rules = "*noisy*) sleep 600 & echo $! >> pids; seq 200000; seq 200000 >&2;;";
    run_wrapped(&project, rules, "--timeout 120").exits(0);
    project.assert_nothing_is_left();
}

#[test]
fn a_server_that_never_listens_is_ended() {
    let project = Project::new(&[("a", "ok")]);
    run_wrapped(&project, "*) exec sleep 600;;", "--timeout 1").exits(2).warns("gave no answer in time");
    project.assert_nothing_is_left();
}

#[test]
fn a_command_without_the_markers_is_refused() {
    Project::new(&[("a", "ok")]).run("--server 'server -config {config}'").exits(2).warns("lacks {port}");
}

#[test]
fn a_case_that_needs_a_server_is_a_counted_skip_elsewhere() {
    let project = Project::new(&[("plain", "ok")]);
    project.add("served", &case_with("ok", "session", json!({"http": {"pad_to": 100}})));
    project.run("").exits(0).says("2 skipped: needs a server (--server)");
    project.run(&format!("{SERVE} --timeout 120")).exits(0).says("4 passed");
}

#[test]
fn a_campaign_sends_each_server_many_requests() {
    let project = Project::new(&[]);
    let fuzz = format!("pine-conform fuzz {SERVE} --seed 1 --rounds 5 --timeout 120 --out found --json summary.json");
    project.shell(&fuzz).exits(0).says("no findings");
    assert!(project.json("summary.json")["summary"]["requests"].as_u64().unwrap() > 100);
}

#[test]
fn new_and_bless_record_from_a_server() {
    let project = Project::new(&[]);
    project.write("config.json", case("ok")["config"].to_string());
    project.write("request.json", case("ok")["data"].to_string());
    let engine = format!("{SERVE} --timeout 120");
    project.shell(&format!("pine-conform new a.json --config config.json --request request.json {engine}")).exits(0);
    let mut recorded = project.json("a.json");
    assert_eq!(recorded["expect"], case("ok")["expect"]);

    recorded["expect"]["http"] = json!({"status": 201});
    project.write("a.json", recorded.to_string());
    project.shell(&format!("pine-conform bless a.json {engine}")).exits(0);
    assert_eq!(project.json("a.json")["expect"]["http"], json!({"status": 200}));
}

#[test]
fn serve_takes_the_flags_of_go_stays_on_loopback_and_answers_after_a_half_close() {
    let project = Project::new(&[]);
    project.write("config.json", case("ok")["config"].to_string());
    let mut serve = Command::new(env!("CARGO_BIN_EXE_pine-conform"));
    serve.args(["serve", "-addr", ":0", "-config"]).arg(project.path("config.json")).stderr(Stdio::piped());
    let mut server = serve.spawn().unwrap();
    let said = BufReader::new(server.stderr.take().unwrap()).lines().next().unwrap().unwrap();

    let mut request = case("ok")["data"].clone();
    request["common"]["_return_trace"] = json!(true);
    let ask = || {
        let port = said.strip_prefix("listening on 127.0.0.1:").ok_or(std::io::Error::other(said.clone()))?;
        let (mut stream, body) = (TcpStream::connect(format!("127.0.0.1:{port}"))?, request.to_string());
        write!(stream, "POST /execute HTTP/1.1\r\nContent-Length: {}\r\n\r\n{body}", body.len())?;
        stream.shutdown(Shutdown::Write)?;
        std::io::read_to_string(stream)
    };
    let answer = ask();
    server.kill().and_then(|()| server.wait()).unwrap();
    let body: Value = answer.unwrap().split_once("\r\n\r\n").unwrap().1.parse().unwrap();
    assert_eq!(body["common"]["b"], "ok");
    assert!(body["trace"][0]["duration_ms"].as_f64().unwrap() > 0.0);
}

#[test]
fn serve_refuses_a_connection_that_has_no_address() {
    let (project, mut config) = (Project::new(&[]), case("ok")["config"].clone());
    config["resource_config"] = json!({"cache": {"type": "redis_connection", "params": {}}});
    project.write("config.json", config.to_string());
    project.shell("pine-conform serve --config config.json --addr :0").exits(1).warns("addr is required");
}
