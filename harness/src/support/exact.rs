//! Reading an engine's JSON without rounding it.

use pine_reference::{Row, Value, json};

use super::layout::Node;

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
    let value = json::parse(text)?;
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
