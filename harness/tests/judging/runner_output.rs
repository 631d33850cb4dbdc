use pine_conform::model::Outcome;
use pine_reference::Phase::{Execute, Load, Request};

const RESULT: &str = "{\n  \"common\": {},\n  \"items\": [\n    {\"common\": 1}\n  ]\n}\n";

#[test]
fn every_wrapper_comes_off() {
    let java = "Exception in thread \"main\" page.liam.pine.PineErrors$ValidationError: pine: validation error: no\n\tat X.y(X.java:1)\n";
    let python = "Traceback (most recent call last):\n  File \"run.py\", line 1\npine.errors.ValidationError: no\n";
    let of_s = "operator \"s\": no";
    for (stderr, phases, message) in [
        ("execution error: pine: execution error in operator \"s\": no\n", &[Execute][..], of_s),
        ("execution error: pine: execution error in operator \"s\": operator \"s\": no\n", &[Execute], of_s),
        ("execution error: pine: execution error in operator \"s\": apply output: no\n", &[Execute], of_s),
        ("execution error: pine: panic in operator \"s\": no\n", &[Execute], of_s),
        ("execution error: pine: operator \"s\": no\n", &[Execute], of_s),
        ("[observe_log] {}\nexecution error: operator \"s\": no\n", &[Execute], of_s),
        ("execution error: operator \"s\": two\nlines\n", &[Execute], "operator \"s\": two\nlines"),
        ("execution error: operator \"s\": operator \"t\": no\n", &[Execute], "operator \"s\": operator \"t\": no"),
        ("error encoding result: no\n", &[Execute], "no"),
        ("execution error: pine: validation error: no\n", &[Request], "no"),
        ("error parsing request: no\n", &[Request], "no"),
        ("error creating engine: pine: config error: no\n", &[Load], "no"),
        ("error creating engine: pine: registry error [t]: no\n", &[Load], "no"),
        ("error creating engine: pine: validation error: no\n", &[Load], "no"),
        ("error creating engine: no\n", &[Load], "no"),
        (java, &[Load, Request], "no"),
        (python, &[Load, Request], "no"),
    ] {
        let Outcome::Error(error) = Outcome::from_stderr(stderr) else { panic!("no error in {stderr}") };
        assert_eq!((&error.phases[..], &*error.message), (phases, message), "{stderr}");
    }
}

#[test]
fn any_other_exception_is_a_crash() {
    for stderr in ["Exception in thread \"main\" java.lang.NullPointerException\n", "Traceback:\nTypeError: no\n", ""] {
        assert!(matches!(Outcome::from_stderr(stderr), Outcome::Crash(_)), "{stderr}");
    }
}

#[test]
fn what_a_script_prints_does_not_hide_the_result() {
    let clean = Outcome::from_stdout(RESULT);
    assert!(matches!(clean, Outcome::Output(_)));
    for noise in ["hello\n", "no newline", "{\"common\": {}, \"items\": []}\n", "{ unbalanced\n", &"{}\n".repeat(1000)]
    {
        assert_eq!(Outcome::from_stdout(&format!("{noise}{RESULT}")), clean, "{noise}");
    }
}

#[test]
fn a_log_line_may_follow_the_result_and_half_a_value_may_not() {
    for line in ["done\n", "[info] done\n", "[1] done", "\"quoted\" words\n", "2030/01/01 bye\n"] {
        assert_eq!(Outcome::from_stdout(&format!("{RESULT}{line}")), Outcome::from_stdout(RESULT), "{line}");
    }
    for half in ["[1,", "[1,\n", "\"abc", "\"abc\n", "{", "done\n[\n  1,\n", "[{}, "] {
        assert!(matches!(Outcome::from_stdout(&format!("{RESULT}{half}")), Outcome::Malformed(_)), "{half}");
    }
}

#[test]
fn a_broken_result_is_never_replaced_by_something_near_it() {
    for stdout in [
        "",
        "{\"common\": {}, \"items\": [{\"b\": [-nan]}]}",
        "{\"common\": {}, \"items\": []}\n{\"common\": {}, \"items\": [-nan]}",
        "{\"common\": {}, \"items\": []}\n{\"common\": ",
        "{\"common\": {\"a\": 1, \"a\": 2}, \"items\": []}",
        &"{\"common\":".repeat(50_000),
    ] {
        assert!(matches!(Outcome::from_stdout(stdout), Outcome::Malformed(_)), "{stdout:.80}");
    }
}
