//! No command lets an engine reach a service that a config names, or saves its password.

use std::io::{Read, Write};
use std::net::TcpListener;

use serde_json::{Value, json};

use crate::project::{Project, Ran, case};

const PASSWORD: &str = "hunter2";
/// The reference in another process, which calls any port on 127.0.0.1. The file `handed` gets all that it is given.
const SPY: &str = "--adapter 'sh spy.sh' --timeout 120";

/// Every command, with its arguments if it drives an engine or saves a config. What it writes goes in `out`.
const COMMANDS: &[(&str, Option<&str>)] = &[
    ("run", Some("--cases cases --spec spec.md --json out/run.json --junit out/run.xml --out out/bug SPY")),
    ("verify", Some("--config config.json --request request.json --out out SPY")),
    ("audit", Some("--config config.json --built-in --law survives --out out --json out/audit.json SPY")),
    ("fuzz", Some("--config config.json --request request.json --rounds 3 --out out --json out/fuzz.json SPY")),
    ("soak", Some("--cases cases --spec spec.md --requests 3 SPY")),
    ("new", Some("out/new.json --config config.json --request request.json --redis redis.json SPY")),
    ("bless", Some("cases SPY")),
    ("accept", Some("out --cases cases --spec spec.md --reason why SPY")),
    ("import", Some("fixture.json --out out")),
    ("report", None),
    ("list", None),
    ("show", None),
    ("check", None),
    ("fmt", None),
    ("export", None),
    ("adapter", None),
    ("serve", None),
    ("completions", None),
    ("help", None),
];

/// A user's service.
struct Service(TcpListener);

impl Service {
    fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        Self(listener)
    }

    fn port(&self) -> u16 {
        self.0.local_addr().unwrap().port()
    }

    fn address(&self) -> String {
        format!("127.0.0.1:{}", self.port())
    }

    fn redis(&self) -> Value {
        let mut config = with_operator(json!({"type_name": "transform_redis_get", "resource_name": "cache",
            "key_prefix": "k:", "$metadata": {"common_input": ["a"], "common_output": ["got", "hit"]}}));
        config["resource_config"] =
            json!({"cache": {"type": "redis_connection", "params": {"addr": self.address(), "password": PASSWORD}}});
        config
    }

    fn remote(&self) -> Value {
        with_operator(json!({"type_name": "transform_by_remote_pineapple", "host": "127.0.0.1", "port": self.port(),
            "allow_private": true, "endpoint": format!("/execute?token={PASSWORD}"), "$metadata": {}}))
    }

    fn own_operator(&self) -> Value {
        with_operator(json!({"type_name": "transform_ours", "url": format!("http://{}", self.address()),
            "password": PASSWORD, "$metadata": {}}))
    }

    fn is_named_in(&self, text: &str) -> bool {
        let port = self.port();
        [PASSWORD, &self.address(), &format!("\": {port}"), &format!("\":{port}")]
            .iter()
            .any(|sign| text.contains(sign))
    }

    /// Nothing has connected, and neither the engine, nor the terminal, nor a new file has been told of it.
    #[track_caller]
    fn assert_untouched(&self, project: &Project, ran: &Ran) {
        assert!(self.0.accept().is_err(), "it was contacted: {ran:?}");
        let written = project.shell("cat handed; find out -type f -exec cat {} +").stdout;
        assert!(!self.is_named_in(&written), "{written}");
        assert!(!self.is_named_in(&ran.stderr) && !ran.stdout.contains(PASSWORD), "{ran:?}");
    }
}

fn with_operator(operator: Value) -> Value {
    let mut config = case("ok")["config"].clone();
    config["pipeline_config"]["operators"]["caller"] = operator;
    config["pipeline_group"]["main"]["pipeline"] = json!(["copy", "caller"]);
    config
}

/// The config on its own, in a case that fails, and in a fixture.
fn project(config: &Value) -> Project {
    let (project, mut case) = (Project::new(&[]), case("no"));
    // Then no redis-server is needed.
    (case["config"], case["redis"]) = (config.clone(), json!({"unreachable": true}));
    project.add("a", &case);
    let question = json!({"request": case["data"], "expected": case["expect"]["output"]});
    project.write("fixture.json", json!({"config": config, "cases": [question]}).to_string());
    for (file, part) in [("config.json", "config"), ("request.json", "data"), ("redis.json", "redis")] {
        project.write(file, case[part].to_string());
    }
    project.write("spy.sh", "tee -a handed | pine-conform adapter");
    std::fs::create_dir(project.path("out")).unwrap();
    project
}

fn new(project: &Project, flags: &str) -> Ran {
    project.shell(&format!("pine-conform new out/new.json --config config.json --request request.json {SPY} {flags}"))
}

#[test]
fn the_table_has_every_command_and_each_that_drives_an_engine_takes_the_flags() {
    let project = Project::new(&[]);
    for name in project.command_names() {
        let (_, arguments) =
            COMMANDS.iter().find(|line| line.0 == name).unwrap_or_else(|| panic!("no line for {name}"));
        let help = project.shell(&format!("pine-conform help {name}")).stdout;
        if help.contains("--adapter <") {
            assert!(arguments.is_some_and(|arguments| arguments.contains("SPY")), "{name} drives an engine");
            assert!(help.contains("--allow-host <") && help.contains("--real-operators"), "{name}");
        }
    }
}

#[test]
fn no_command_reaches_a_service_or_saves_its_password() {
    let service = Service::new();
    for config in [service.redis(), service.remote(), service.own_operator()] {
        // To run a team's own operators as they are is what `audit` is for.
        for (name, arguments) in COMMANDS.iter().filter(|line| line.0 != "audit" || config != service.own_operator()) {
            let (Some(arguments), project) = (arguments, project(&config)) else { continue };
            let ran = project.shell(&format!("pine-conform {name} {}", arguments.replace("SPY", SPY)));
            service.assert_untouched(&project, &ran);
            // It came as far as the config, and did not stop at a slip in its line above.
            let seen = project.shell("cat handed; find out -type f -exec cat {} +").stdout;
            let is_refused = format!("{ran:?}").contains("no engine was given the config");
            assert!(is_refused || seen.contains("caller"), "{name} on {config}: {ran:?}");
        }
    }
}

#[test]
fn a_key_that_only_go_would_read_is_refused() {
    let service = Service::new();
    for (key, spelling) in [
        ("resource_config", "Resource_Config"),
        ("resource_config", "reſource_config"),
        ("type", "Type"),
        ("params", "PARAMS"),
        ("params", r"\u0050arams"),
        ("operators", "Operators"),
        ("pipeline_config", "Pipeline_config"),
        ("type_name", "Type_Name"),
    ] {
        let project = project(&service.redis());
        for file in ["config.json", "cases/a.json"] {
            project.write(file, project.read(file).replace(&format!("\"{key}\""), &format!("\"{spelling}\"")));
        }
        let verify = format!("pine-conform verify --config config.json --request request.json {SPY}");
        for ran in [project.run(SPY), project.shell(&verify), new(&project, "--real-operators")] {
            let ran = ran.exits(2);
            assert!(format!("{}{}", ran.stdout, ran.stderr).contains(&format!("is read as {key:?} by Go")), "{ran:?}");
            service.assert_untouched(&project, &ran);
        }
    }
}

#[test]
fn a_config_that_a_server_is_to_reload_is_checked_too() {
    let service = Service::new();
    let twice = service.redis().to_string().replacen('{', r#"{"resource_config": {}, "#, 1);
    for step in [json!({"do": "reload", "config": service.remote()}), json!({"do": "reload", "text": twice})] {
        let (project, mut reload) = (project(&case("ok")["config"]), case("ok"));
        reload["session"] = json!({"steps": [step]});
        reload["expect"]["steps"] = json!([{}]);
        project.add("a", &reload);
        let server = "--server 'pine-conform serve --config {config} --addr :{port}' --timeout 120";
        let ran = project.command("run", &format!("{server} --json out/run.json")).exits(2);
        assert!(format!("{ran:?}").contains("no engine was given the config"), "{ran:?}");
        service.assert_untouched(&project, &ran);
    }
}

#[test]
fn an_endpoint_cannot_lead_the_stand_ins_caller_elsewhere() {
    let (service, mut config) = (Service::new(), Service::new().remote());
    let caller = &mut config["pipeline_config"]["operators"]["caller"];
    (caller["port"], caller["endpoint"]) = (json!(0), json!(format!("@{}/", service.address())));
    let project = project(&config);
    service.assert_untouched(&project, &new(&project, "").exits(2).warns("caller.endpoint"));
}

#[test]
fn an_allowed_host_is_called_and_stays_in_the_case() {
    let service = Service::new();
    let project = project(&service.remote());
    new(&project, "--allow-host 127.0.0.1:0").exits(2).warns("operators.caller would call a server");
    let (listener, flag) = (service.0.try_clone().unwrap(), format!("--allow-host {}", service.address()));
    listener.set_nonblocking(false).unwrap();
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            client.write_all(b"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 2\r\n\r\n{}").unwrap();
            let _ = client.read_to_end(&mut Vec::new());
        }
    });
    new(&project, &flag).exits(0);
    assert!(!project.read("out/new.json").contains(PASSWORD));
    project.shell(&format!("pine-conform run --cases out {SPY} {flag}")).exits(0).says("2 passed");
    project.shell(&format!("pine-conform run --cases out {SPY}")).exits(2);
}

#[test]
fn real_operators_get_their_params_and_the_case_does_not() {
    let service = Service::new();
    let project = project(&service.own_operator());
    new(&project, "").exits(2).warns("operators.caller.password looks like").warns("--real-operators");
    new(&project, "--real-operators").exits(0).warns("saved without the address or secret in");
    assert!(project.read("handed").contains(PASSWORD));
    assert!(!service.is_named_in(&project.read("out/new.json")));
}

#[test]
fn redis_params_on_the_operator_are_refused_whatever_the_flags() {
    let service = Service::new();
    let project = project(&with_operator(json!({"type_name": "transform_redis_get", "redis_addr": service.address()})));
    let ran = new(&project, "--real-operators --allow-host 127.0.0.1").exits(2).warns("caller.redis_addr");
    service.assert_untouched(&project, &ran);
}

#[test]
fn a_teams_param_is_refused_only_if_it_looks_like_an_address_or_a_secret() {
    use pine_conform::engine::{CliDriver, Refused, play};
    let engine = CliDriver::new("true", std::time::Duration::from_secs(120)).unwrap();
    let is_refused = |key: &str, value: &Value| {
        let as_operator = with_operator(json!({"type_name": "transform_ours", key: value, "$code_info": "a.py:120"}));
        let as_resource = json!({"resource_config": {"table": {"type": "ours", "params": {key: value}}}});
        [as_operator, as_resource].map(|config| {
            let scenario = pine_conform::model::Scenario::new(&config.to_string(), "{}");
            play(&scenario, pine_reference::StorageMode::Row, &engine).is_err_and(|error| error.is::<Refused>())
        })
    };
    let sensitive = json!({"host": "db", "dbHost": "db", "PORT": 5432, "api-key": "k", "access_token": "t",
        "dbpassword": "p", "target": "db.example:5432", "a": "grpc://db", "b": "192.0.2.1", "c": "[::1]:8080",
        "d": "me:pw@tcp(db:3306)/shop", "e": "user=me password=pw", "f": [{"inner": {"url": "x"}}], "brokers": ["a"],
        "credentials": {"user": "me"}});
    for (key, value) in sensitive.as_object().unwrap() {
        assert_eq!(is_refused(key, value), [true; 2], "{key}");
    }
    let harmless = json!({"max_tokens": 5, "url_field": "link", "sort_key": "score", "report": "daily", "ghost": "x",
        "password": "", "port": 0, "ratio": "16:9", "key_prefix": "user:42", "max_per_host": 3, "version": "1.2.3"});
    for (key, value) in harmless.as_object().unwrap() {
        assert_eq!(is_refused(key, value), [false; 2], "{key}");
    }
}
