//! Takes a construct out of a Lua script, in ways that leave the rest of the script to be judged.

use serde_json::{Value, json};

use super::edit::OPERATORS;
use super::generate::Sample;
use super::script::{is_loop_control, is_statement, place, scripts, stand_in};
use crate::model::config::Side;
use crate::model::script::ancestors;

/// `_show` gives its first argument, and adds the strings and ordinary numbers among the values to one list of `_shown`.
/// Each use has its own list, because the order in which two are evaluated may be open.
const SHOW: &str = "local _shown = {}
local function _show(result, use, values)
  local list = _shown[use] or {}
  _shown[use] = list
  for _, one in ipairs(values) do
    if type(one) == 'table' then _show(nil, use, one) end
    if type(one) == 'string' or type(one) == 'number' and math.abs(one) < 1e308 then list[#list + 1] = one end
  end
  return result
end
";

/// Takes every use of a construct out of one operator's script, or out of all.
pub(super) fn take_out(sample: &mut Sample, construct: &str, only: Option<&str>) {
    replace_uses(sample, construct, only, |stand_in, _| stand_in.unwrap_or("").to_owned());
}

/// Taking a construct out takes its operands along, and what is wrong with them. In this variant the operator writes
/// all that the construct would have been given.
pub(super) fn showing_operands(sample: &Sample, construct: &str, name: &str) -> Option<Sample> {
    let (mut variant, mut uses) = (sample.clone(), 0);
    replace_uses(&mut variant, construct, Some(name), |stand_in, operands| {
        if operands.is_empty() {
            return stand_in.unwrap_or("").to_owned();
        }
        uses += 1;
        let key = json!(format!("given to {construct}, use {uses}"));
        // Two braces side by side would start a template.
        format!("_show({}, {key}, {{ {} }})", stand_in.unwrap_or("nil"), operands.join(", "))
    });
    if uses == 0 {
        return None;
    }
    let operator = variant.json.pointer_mut(OPERATORS)?.get_mut(name)?;
    let source = operator["lua_script"].as_str()?;
    if !source.starts_with(SHOW) {
        operator["lua_script"] = json!(format!("{SHOW}{source}"));
        let results = vec!["_shown"; result_count(operator)].join(", ");
        wrap(operator, |inner| format!("_shown = {{}} _shown.result = {inner}() return {results}"))?;
    }
    Some(variant)
}

/// Makes an operator's function give 0 for each result that would be nil, and changes no other.
pub(super) fn without_nil_results(operator: &mut Value) -> Option<()> {
    let names = Vec::from_iter((0..result_count(operator)).map(|number| format!("r{number}")));
    let checks = String::from_iter(names.iter().map(|name| format!("if {name} == nil then {name} = 0 end ")));
    wrap(operator, |inner| format!("local {0} = {inner}() {checks}return {0}", names.join(", ")))
}

/// `text_for` gets the plainest value that can stand for a use, or nothing if its statement must go, and its operands.
fn replace_uses(
    sample: &mut Sample,
    construct: &str,
    only: Option<&str>,
    mut text_for: impl FnMut(Option<&str>, &[&str]) -> String,
) {
    let mut without_first = |sample: &Sample| {
        scripts(sample).filter(|(name, _)| only.is_none_or(|only| only == name)).find_map(|(name, script)| {
            let node = script.uses().into_iter().find(|found| found.construct == construct)?.node;
            let operands = Vec::from_iter(script.operands(node).into_iter().map(|operand| script.text(operand)));
            // A call that may give nil or several values would leave the rest of its statement without them.
            let node = match stand_in(&script, node) {
                Some(_) => node,
                None => std::iter::once(node).chain(ancestors(node)).find(|&up| is_statement(up))?,
            };
            let outermost = ancestors(node).filter(|&up| is_loop_control(&script, node, up)).last();
            let node = outermost.unwrap_or(node);
            Some((place(&name), script.with(node.byte_range(), &text_for(stand_in(&script, node), &operands))))
        })
    };
    while let Some((place, source)) = without_first(sample) {
        sample.json.pointer_mut(&place).into_iter().for_each(|script| *script = json!(source));
    }
}

/// Gives an operator a new function. `body` gets the name of the old one.
fn wrap(operator: &mut Value, body: impl Fn(&str) -> String) -> Option<()> {
    let key = format!("function_for_{}", Side::of_script(operator));
    let (inner, source) = (operator[&key].as_str()?, operator["lua_script"].as_str()?);
    let (outer, body) = (format!("_around_{inner}"), body(inner));
    operator["lua_script"] = json!(format!("{source}\nfunction {outer}() {body} end"));
    operator[key] = json!(outer);
    Some(())
}

fn result_count(operator: &Value) -> usize {
    Side::of_script(operator).fields(operator, "output").count()
}
