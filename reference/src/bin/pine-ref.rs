//! A drop-in for `pineapple-run`.

use std::ffi::OsString;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use pine_reference::error::{ConfigError, RequestError};
use pine_reference::{Context, Engine, Error, Profile, Registry, Request, Row, Sandbox, Value, json, limits};

const USAGE: &str = "\
Usage: pine-ref -config FILE -request FILE [-static-resources FILE] [-profile strict|nullable] [-allow-host HOST]...

Runs one request on the reference engine, and prints the result as JSON. Flags take one dash or two.

  -profile     strict (the default) is the design document; nullable is Pineapple since 0.9
  -allow-host  HOST or HOST:PORT that transform_by_remote_pineapple may contact, beside 127.0.0.1";

#[derive(Default)]
struct Flags {
    config: Option<PathBuf>,
    request: Option<PathBuf>,
    resources: Option<PathBuf>,
    profile: Profile,
    hosts: Vec<String>,
    /// Text to print in place of running.
    info: Option<&'static str>,
}

/// Go's flag syntax, which argument parsers for Rust do not have: a long name after one dash.
fn parse_flags(mut arguments: impl Iterator<Item = OsString>) -> Result<Flags, String> {
    let mut flags = Flags::default();
    while let Some(argument) = arguments.next() {
        let argument = argument.to_string_lossy();
        let (flag, attached) = argument.split_once('=').map_or((&*argument, None), |(flag, value)| (flag, Some(value)));
        let mut value =
            || attached.map(OsString::from).or_else(|| arguments.next()).ok_or(format!("{flag} needs a value"));
        match flag.strip_prefix("--").or(flag.strip_prefix('-')) {
            Some("config") => flags.config = Some(value()?.into()),
            Some("request") => flags.request = Some(value()?.into()),
            Some("static-resources") => {
                flags.resources = Some(value()?).filter(|path| !path.is_empty()).map(Into::into)
            }
            Some("profile") => flags.profile = value()?.to_string_lossy().parse()?,
            Some("allow-host") => flags.hosts.push(value()?.to_string_lossy().into_owned()),
            Some("h" | "help") => flags.info = Some(USAGE),
            Some("version") => flags.info = Some(concat!("pine-ref ", env!("CARGO_PKG_VERSION"))),
            _ => return Err(format!("unknown argument {argument:?}; see pine-ref -help")),
        }
    }
    Ok(flags)
}

fn read(what: &str, path: &Path) -> Result<String, String> {
    json::read(path).map_err(|cause| format!("error reading {what}: {}: {cause}", path.display()))
}

/// The runner's line for an error. Where the contract leaves the wording open, it names the file too.
fn describe(error: Error, path: &Path) -> String {
    let in_file = |cause| format!("{}: {cause}", path.display());
    match error {
        Error::Config(ConfigError::Malformed(cause)) => Error::from(ConfigError::Malformed(in_file(cause))),
        Error::Request(RequestError::Malformed(cause)) => RequestError::Malformed(in_file(cause)).into(),
        Error::Config(ConfigError::Unspecified(cause)) => ConfigError::Unspecified(in_file(cause)).into(),
        Error::Request(RequestError::Unspecified(cause)) => RequestError::Unspecified(in_file(cause)).into(),
        other => other,
    }
    .runner_line()
}

fn read_resources(path: &Path) -> Result<Row, String> {
    let unparsed = |cause: String| format!("error parsing static resources: {}: {cause}", path.display());
    match json::parse_value(&read("static resources", path)?, limits::CONFIG_MEMORY) {
        Ok(Value::Map(resources)) => Ok(Arc::unwrap_or_clone(resources)),
        Ok(_) => Err(unparsed("expected an object".into())),
        Err(cause) => Err(unparsed(cause.to_string())),
    }
}

fn run(flags: Flags) -> Result<(), String> {
    let mut stdout = BufWriter::new(std::io::stdout().lock());
    let unwritten = |error: std::io::Error| format!("error writing result: {error}");
    if let Some(info) = flags.info {
        return writeln!(stdout, "{info}").map_err(unwritten);
    }
    let (Some(config_path), Some(request_path)) = (&flags.config, &flags.request) else {
        return Err(USAGE.lines().take(1).collect());
    };
    let (config_text, request_text) = (read("config", config_path)?, read("request", request_path)?);

    let mut sandbox = Sandbox::default();
    sandbox.allowed_hosts = flags.hosts;
    sandbox.allowed_hosts.push("127.0.0.1".to_owned());
    let engine = Engine::load(&config_text, &Registry::builtin_in(&sandbox), flags.profile);
    let engine = engine.map_err(|error| describe(error, config_path))?;
    let request = Request::parse(&request_text).map_err(|error| describe(error, request_path))?;
    drop((config_text, request_text));

    let mut context = Context::new().with_log(log);
    if let Some(path) = &flags.resources {
        context = context.with_resources(read_resources(path)?);
    }

    let execution = engine.execute(request, &context);
    execution.warnings().iter().for_each(|warning| log(&format!("warning: {warning}")));
    for step in &execution.trace {
        if let (Some(input), Some(output)) = (&step.input_snapshot, &step.output_snapshot) {
            log(&format!("[pine-debug] operator={:?} input={input} output={output}", step.operator));
        }
    }
    engine.close().err().into_iter().flatten().for_each(|error| log(&format!("warning: {error}")));
    let response = execution.result.map_err(|error| error.runner_line())?;
    serde_json::to_writer_pretty(&mut stdout, &response).map_err(|error| unwritten(error.into()))?;
    writeln!(stdout).and_then(|()| stdout.flush()).map_err(unwritten)
}

fn log(line: &str) {
    // With stderr gone there is nobody left to tell.
    let _ = writeln!(std::io::stderr(), "{line}");
}

fn main() -> ExitCode {
    match parse_flags(std::env::args_os().skip(1)).and_then(run) {
        Ok(()) => ExitCode::SUCCESS,
        Err(line) => {
            log(&line);
            ExitCode::FAILURE
        }
    }
}
