//! What several built-in operators share.

use crate::base::operator_error::OperatorError;
use crate::base::operator_type::OperatorType;
use crate::base::quoted::Quoted;
use crate::config::declarations::Params;
use crate::data::text::type_name;
use crate::data::value::Value;
use crate::operator::context::Context;
use crate::operator::input::OperatorInput;
use crate::operator::registry::Schema;

/// How an operator's own code ended.
pub type Outcome = Result<(), OperatorError>;

/// The schema of an operator that removes or reorders rows.
pub fn row_changer(name: &str, kind: OperatorType) -> Schema {
    Schema::new(name, kind).consumes_row_set().mutates_row_set()
}

/// The first field of a list that must not be empty.
pub fn first(fields: Vec<String>, list: &str) -> Result<String, OperatorError> {
    fields.into_iter().next().ok_or_else(|| OperatorError::unspecified(format!("$metadata.{list} must name a field")))
}

/// A string param that must be one of `choices`. The first is its default.
pub fn choice<'a>(
    params: &'a Params,
    operator: &str,
    param: &str,
    choices: &[&'a str],
) -> Result<&'a str, OperatorError> {
    let chosen = params.string(param, choices[0])?;
    if !choices.contains(&chosen) {
        return Err(format!("{operator}: unsupported {param} {}", Quoted(chosen)).into());
    }
    Ok(chosen)
}

/// A field that must be a number on every row (NORMALIZE-4, SORT-6).
pub fn numbers(input: &OperatorInput, operator: &str, field: &str) -> Result<Vec<f64>, OperatorError> {
    let mut numbers = Vec::new();
    for (index, value) in input.column(field).enumerate() {
        let Some(number) = value.as_f64() else {
            let found = type_name(value);
            return Err(format!("{operator}: item[{index}].{field}: cannot convert {found} to float64").into());
        };
        numbers.push(number);
    }
    Ok(numbers)
}

/// A resource is looked for when the operator executes, not at load (RESOURCE-6, RESOURCE-8, LOOKUP-9).
pub fn resource<'a>(context: &'a Context, operator: &str, name: &str) -> Result<&'a Value, OperatorError> {
    context.resource(name).ok_or_else(|| format!("{operator}: resource {} not found", Quoted(name)).into())
}
