//! Any bytes, as a config and as a request, give a result or a clean error.

use pine_reference::config::{Config, compile};
use pine_reference::error::ExecuteError;
use pine_reference::{Context, Engine, Error, Phase, Profile, Registry, Request, Sandbox, json};

/// For a text that is a config and no request.
const REQUEST: &str = r#"{"common": {"u": 1, "v": null}, "items": [{"a": 2, "b": "x"}, {"a": null}, {"b": [1]}]}"#;

/// Small enough that a script which never ends costs about a millisecond. It allows no host.
pub(crate) fn sandbox() -> Sandbox {
    let mut sandbox = Sandbox::default();
    (sandbox.lua_memory, sandbox.lua_instructions) = (1 << 20, 20_000);
    // A search that backtracks for ever could only be abandoned, and would slow every later input.
    sandbox.lua_pattern_marks = 4;
    sandbox
}

/// A config and a request each ignore the other's keys, so one text serves as both.
///
/// Gives the phase that failed in each profile, or `None` for a result.
pub fn check(bytes: &[u8]) -> Vec<Option<Phase>> {
    let text = match json::decode(bytes.to_vec()) {
        Ok(text) => text,
        Err(cause) => {
            assert!(!cause.is_empty(), "an encoding is refused without a cause");
            return Vec::new();
        }
    };
    let request = Request::parse(&text).inspect_err(assert_clean).or_else(|_| Request::parse(REQUEST));
    let request = request.expect("the fixed request is valid");
    let failed_phase =
        |&profile| run(&text, &request, profile).inspect_err(assert_clean).err().map(|error| error.phase());
    Profile::ALL.iter().map(failed_phase).collect()
}

fn run(config: &str, request: &Request, profile: Profile) -> Result<(), Error> {
    compile::check(&Config::parse(config, profile)?).into_iter().for_each(|breach| assert_clean(&breach.into()));
    // The probes are left out, as they can sleep and panic on request.
    let engine = Engine::load(config, &Registry::builtin_in(&sandbox()), profile)?;
    let result = engine.execute_in_order(request.clone(), &Context::new().with_log(|_| {})).result;
    assert_eq!(engine.close(), Ok(()), "a built-in operator fails to close");
    assert!(result?.to_string().starts_with(r#"{"common":{"#), "a result is not written as one");
    Ok(())
}

/// The engine contains an operator's panic, and that must not pass for an error.
fn assert_clean(error: &Error) {
    let message = error.to_string();
    assert!(!message.is_empty() && error.runner_line().ends_with(&message), "{error:?} is badly worded");
    assert!(!matches!(error, Error::Execute { cause: ExecuteError::Panic(_), .. }), "an operator panicked: {message}");
}
