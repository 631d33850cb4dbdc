//! Params given as `{{field}}`, which take their value from `common` on each request.

use std::collections::BTreeSet;

use crate::base::load_error::OperatorConfigError;
use crate::base::run_error::ExecuteError;
use crate::config::declarations::Params;
use crate::config::operator_config::OperatorConfig;
use crate::data::frame::Frame;
use crate::data::text::display_form;
use crate::data::value::{Cell, Row, Value};
use crate::operator::registry::Schema;

struct Template {
    param: String,
    field: String,
    may_be_a_count: bool,
    is_text: bool,
}

/// The templated params of one operator.
pub(crate) struct Templates(Vec<Template>);

impl Templates {
    pub fn new(params: &Params, schema: &Schema, counts: &Counts) -> Result<Self, OperatorConfigError> {
        let mut templates = Vec::new();
        for (param, value) in &params.0 {
            // A marker inside a list or map is plain text (TEMPLATE-11).
            let Value::Str(text) = value else { continue };
            if !has_marker(text) {
                continue;
            }
            if !schema.templatable.contains(param) {
                return Err(OperatorConfigError::NotTemplatable(param.clone())); // TEMPLATE-9
            }
            let Some(field) = bare_marker(text) else {
                return Err(OperatorConfigError::NotBareMarker { param: param.clone(), value: text.to_string() });
            };
            let may_be_a_count = counts.0.contains(field);
            let is_text = schema.templatable_text.contains(param);
            templates.push(Template { param: param.clone(), field: field.to_owned(), may_be_a_count, is_text });
        }
        Ok(Self(templates))
    }

    pub fn fields(&self) -> impl Iterator<Item = &String> {
        self.0.iter().map(|template| &template.field)
    }

    /// The value of each param, from the frame as it is now (TEMPLATE-1).
    pub fn resolve(&self, frame: &dyn Frame) -> Result<Row, ExecuteError> {
        let mut resolved = Row::new();
        for template in &self.0 {
            let param = template.param.clone();
            let Cell::Value(value) = frame.common(&template.field) else {
                return Err(ExecuteError::TemplateFieldMissing { param, field: template.field.clone() }); // TEMPLATE-3
            };
            // TEMPLATE-6 to TEMPLATE-8.
            let text = match value {
                Value::Int(count) if template.may_be_a_count => count.to_string(),
                _ if value.holds_a_large_int() => return Err(ExecuteError::TemplateLargeInteger { param }),
                _ => display_form(value),
            };
            if template.is_text {
                resolved.insert(param, text.into()); // REDIS-4
                continue;
            }
            let Ok(number) = text.parse() else { return Err(ExecuteError::TemplateNotInteger { param, text }) };
            resolved.insert(param, Value::Int(number));
        }
        Ok(resolved)
    }
}

/// The common fields that may hold a count of rows, at one point of the pipeline. A count of a million is `1000000` to
/// a marker, where the same number from JSON is `1e+06` (TEMPLATE-8). Values do not say where they came from, so the
/// declared fields have to.
#[derive(Default)]
pub(crate) struct Counts(BTreeSet<String>);

impl Counts {
    /// Moves past one operator, which may make a count or copy one.
    pub fn follow(&mut self, operator: &OperatorConfig, schema: &Schema) {
        let reads_a_count = operator.metadata.common_input.iter().any(|field| self.0.contains(field));
        if schema.writes_a_count || reads_a_count {
            self.0.extend(operator.metadata.common_output.iter().cloned());
        }
    }
}

/// The field of a marker that `text` starts with, and the text after that marker.
fn leading_marker(text: &str) -> Option<(&str, &str)> {
    let inside = text.strip_prefix("{{")?;
    let name_length = inside.find(|character: char| !character.is_ascii_alphanumeric() && character != '_')?;
    let (field, after_field) = inside.split_at(name_length);
    let rest = after_field.strip_prefix("}}")?;
    if field.is_empty() { None } else { Some((field, rest)) }
}

fn has_marker(text: &str) -> bool {
    text.match_indices('{').any(|(start, _)| leading_marker(&text[start..]).is_some())
}

/// The field, if `text` is one marker and nothing else.
pub(crate) fn bare_marker(text: &str) -> Option<&str> {
    match leading_marker(text) {
        Some((field, "")) => Some(field),
        _ => None,
    }
}
