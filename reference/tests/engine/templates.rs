//! What no small case can show of `{{field}}` params.

use pine_reference::{Context, OperatorType, ProbeLog, Registry, Request, Row, Schema, Value};
use serde_json::json;

use crate::{config, load};

#[test]
fn a_marker_inside_a_templatable_param_is_refused_in_words_that_are_unspecified() {
    let mut registry = Registry::default();
    let schema = Schema::new("templated", OperatorType::Observe).required("n").templatable("n");
    ProbeLog::default().register_as(&mut registry, schema);
    let error = load(&registry, &config([json!({"type_name": "templated", "n": "1{{a}}"})])).err().unwrap();
    assert_eq!(error.to_string(), "operator \"op0\": param \"n\" value \"1{{a}}\" must be a bare {{field}} marker");
    assert!(!error.wording_is_specified());
}

#[test]
fn a_count_of_a_million_rows_is_a_top_n_though_a_million_from_json_is_not() {
    let size = json!({"type_name": "transform_size", "$metadata": {"common_output": ["count"]}});
    let copy = json!({"type_name": "transform_copy", "direction": "common_to_common",
        "$metadata": {"common_input": ["count"], "common_output": ["copied"]}});
    let truncate = |field: &str| {
        json!({"type_name": "filter_truncate", "top_n": format!("{{{{{field}}}}}"),
            "$metadata": {"common_input_template": [field]}})
    };
    let config = config([size, copy, truncate("count"), truncate("copied"), truncate("given")]);
    let common = Row::from([("given".into(), Value::Int(1_000_000))]);
    let request = Request { common, items: vec![Row::new(); 1_000_000] };
    let error = load(&Registry::builtin(), &config).unwrap().execute(request, &Context::new()).result.unwrap_err();
    assert_eq!(error.to_string(), "operator \"op4\": templated param \"top_n\" cannot coerce \"1e+06\" to int64");
}
