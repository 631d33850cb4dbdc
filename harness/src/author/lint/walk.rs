//! Going through plain JSON that may have any shape.

use pine_reference::Value;

/// The entries of an object; none if it is something else.
pub(super) fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_map().into_iter().flatten()
}

pub(super) fn operators(config: &Value) -> impl Iterator<Item = (&String, &Value)> {
    entries(config.get("pipeline_config").get("operators"))
}
