//! Reading the numbers in JSON by their value, however they are spelt.

use pine_reference::{Row, Value, json};
use serde::de::DeserializeOwned;

use super::layout::Node;

/// The deepest that an engine's JSON may nest. A reply or a trace wraps values that may be as deep as any request.
const DEPTH: usize = 256;

/// Parses an engine's JSON, to a greater depth than a file may have.
pub fn read_deep<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    json::parse(text).or_else(|cause| match depth(text) {
        ..=pine_reference::limits::JSON_DEPTH => Err(cause),
        depth if depth > DEPTH => Err(format!("lists and objects nest more than {DEPTH} deep")),
        _ => {
            let mut parser = serde_json::Deserializer::from_str(text);
            parser.disable_recursion_limit();
            T::deserialize(&mut parser)
                .and_then(|value| parser.end().map(|()| value))
                .map_err(|error| error.to_string())
        }
    })
}

fn depth(text: &str) -> usize {
    let (mut bytes, mut is_in_string, mut open, mut deepest) = (text.bytes(), false, 0_usize, 0);
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'"' => is_in_string = !is_in_string,
            b'[' | b'{' if !is_in_string => open += 1,
            b']' | b'}' if !is_in_string => open = open.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(open);
    }
    deepest
}

/// Parses an engine's JSON. A large whole number keeps all its digits however it is spelt, as in `9.007199254740993E15`.
pub fn read_exactly(text: &str) -> Result<Value, String> {
    fn has_large_float(value: &Value) -> bool {
        match value {
            Value::Float(float) => (9e15..1e19).contains(&float.abs()),
            Value::List(list) => list.iter().any(has_large_float),
            Value::Map(map) => map.values().any(has_large_float),
            _ => false,
        }
    }
    fn exact(node: Node) -> Result<Value, String> {
        match node {
            Node::Scalar(text) => whole_number(text).map_or_else(|| json::parse(text), |int| Ok(Value::Int(int))),
            Node::List(elements) => elements.into_iter().map(exact).collect(),
            Node::Object(entries) => entries
                .into_iter()
                .map(|(key, node)| Ok((key, exact(node)?)))
                .collect::<Result<Row, _>>()
                .map(Value::from),
        }
    }
    let value = read_deep(text)?;
    if has_large_float(&value) { exact(Node::of_valid(text).map_err(|error| error.to_string())?) } else { Ok(value) }
}

/// The value of a number's digits, if that is a whole number other than zero that fits in 64 bits.
fn whole_number(spelling: &str) -> Option<i64> {
    let (mantissa, exponent) = spelling.split_once(['e', 'E']).unwrap_or((spelling, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = format!("{whole}{fraction}");
    let significant = digits.trim_end_matches('0');
    let zeros =
        i64::from(exponent.parse::<i32>().ok()?) + (digits.len() - significant.len()) as i64 - fraction.len() as i64;
    significant.parse::<i64>().ok()?.checked_mul(10_i64.checked_pow(zeros.try_into().ok()?)?)
}

/// Reads an optional integer that may be spelt as a float, as JSON Schema allows and Python writes: `3.0` is `3`.
pub(crate) fn optional_integer<'de, D: serde::Deserializer<'de>, T: serde::de::DeserializeOwned>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    // A `Value` spells a whole float as an integer.
    let value: Value = serde::Deserialize::deserialize(deserializer)?;
    serde_json::to_value(value).and_then(serde_json::from_value).map_err(serde::de::Error::custom)
}
