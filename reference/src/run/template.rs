//! Params given as `{{field}}`, which take their value from `common` on each request.

use crate::base::error::{ExecuteError, OperatorConfigError};
use crate::data::frame::Frame;
use crate::data::text;
use crate::data::value::{Cell, Row, Value};
use crate::operator::interface::Params;
use crate::operator::registry::Schema;

/// Each templated param with its field.
pub(crate) struct Templates(Vec<(String, String)>);

impl Templates {
    pub fn new(params: &Params, schema: &Schema) -> Result<Self, OperatorConfigError> {
        let mut templates = Vec::new();
        for (param, value) in &params.0 {
            let Some(value) = value.as_str().filter(|value| has_marker(value)) else { continue };
            if !schema.templatable.contains(param) {
                return Err(OperatorConfigError::NotTemplatable(param.clone()));
            }
            let not_bare = || OperatorConfigError::NotBareMarker { param: param.clone(), value: value.to_owned() };
            templates.push((param.clone(), bare_marker(value).ok_or_else(not_bare)?.to_owned()));
        }
        Ok(Self(templates))
    }

    pub fn fields(&self) -> impl Iterator<Item = &String> {
        self.0.iter().map(|(_, field)| field)
    }

    pub fn resolve(&self, frame: &dyn Frame) -> Result<Row, ExecuteError> {
        let mut resolved = Row::new();
        for (param, field) in self.0.iter().cloned() {
            let Cell::Value(value) = frame.common(&field) else {
                return Err(ExecuteError::TemplateFieldMissing { param, field });
            };
            let text = text::plain(value);
            let Ok(number) = text.parse() else { return Err(ExecuteError::TemplateNotInteger { param, text }) };
            resolved.insert(param, Value::Int(number));
        }
        Ok(resolved)
    }
}

/// The field of a marker that `text` starts with, and the text after that marker.
fn leading_marker(text: &str) -> Option<(&str, &str)> {
    let inner = text.strip_prefix("{{")?;
    let (field, rest) = inner.split_at(inner.find(|c: char| !c.is_ascii_alphanumeric() && c != '_')?);
    Some((field, rest.strip_prefix("}}")?)).filter(|_| !field.is_empty())
}

fn has_marker(text: &str) -> bool {
    text.match_indices('{').any(|(start, _)| leading_marker(&text[start..]).is_some())
}

/// The field, if `text` is one marker and nothing else.
pub(crate) fn bare_marker(text: &str) -> Option<&str> {
    leading_marker(text).filter(|(_, rest)| rest.is_empty()).map(|(field, _)| field)
}
