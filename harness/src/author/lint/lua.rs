//! What a config's scripts have that is unspecified, or that a released engine gets wrong, as `defects.json` lists.

use std::collections::BTreeMap;

use pine_reference::{Unspecified, Value};

use super::finding::{Finding, listed};
use super::walk::{entries, operators};
use crate::model::Defect;
use crate::model::script::{Inputs, Script};

/// One warning for each construct, however often the scripts have it.
pub(super) fn known_defects(config: &Value) -> Vec<Finding> {
    let (mut findings, mut places) = (Vec::new(), BTreeMap::<String, Vec<String>>::new());
    for (name, operator) in operators(config) {
        let Some(source) = operator.get("lua_script").as_str() else { continue };
        // A default is all that a config says of a field's values.
        let defaults = ["common_defaults", "item_defaults"].into_iter().flat_map(|key| entries(operator.get(key)));
        let defaults: Vec<_> = defaults.map(|(field, value)| (field.as_str(), serde_json::json!(value))).collect();
        let lists = ["common_input", "item_input"].map(|list| operator.get("$metadata").get(list).as_list());
        let fields = lists.into_iter().flatten().flatten().filter_map(Value::as_str);
        let mut inputs: Inputs = fields.map(|field| (field, Vec::new())).collect();
        inputs.extend(defaults.iter().map(|(field, value)| (*field, vec![value])));
        let functions = ["function_for_item", "function_for_common"].map(|key| operator.get(key).as_str());
        let function = functions.into_iter().flatten().find(|name| !name.is_empty()).unwrap_or_default();
        let open = Unspecified::in_script(name, source, function, &Vec::from_iter(inputs.keys().copied()));
        findings.extend(open.iter().map(|open| Finding::warning(open.to_string().replace("depends", "may depend"))));
        let Some(script) = Script::parse(source, inputs) else { continue };

        let (uses, mut reported) = (script.uses(), Vec::new());
        for found in &uses {
            let culprits = culprits(&found.construct);
            if culprits.is_empty() || reported.contains(&&found.construct) {
                continue;
            }
            reported.push(&found.construct);
            let alike = uses.iter().filter(|other| other.construct == found.construct);
            let mut lines: Vec<_> = alike.map(|other| (other.node.start_position().row + 1).to_string()).collect();
            lines.dedup();
            let place = format!("{} {}", if lines.len() == 1 { "line" } else { "lines" }, lines.join(", "));
            let construct = &found.construct;
            let cause = format!("\"{construct}\" can go wrong on {culprits}");
            places.entry(cause).or_default().push(format!("operator {name:?}, {place}"));
        }
        for global in script.unset_globals() {
            let (line, global) = (global.start_position().row + 1, script.text(global));
            let cause = "the script reads a global that is no input and is never set, so it is always nil".to_owned();
            places.entry(cause).or_default().push(format!("operator {name:?}, line {line}, {global:?}"));
        }
    }
    findings.extend(places.into_iter().filter_map(|(cause, places)| listed(&cause, places)));
    findings
}

/// Such as `Go (wangshu-no-environments) and Java (luaj-lacks-5-1-functions)`. Empty if every engine has it right.
fn culprits(construct: &str) -> String {
    let mut by_engine = BTreeMap::<&str, Vec<&str>>::new();
    for defect in Defect::all().iter().filter(|defect| defect.constructs.iter().any(|known| known == construct)) {
        defect.engines.iter().for_each(|engine| by_engine.entry(engine).or_default().push(&defect.name));
    }
    Vec::from_iter(by_engine.iter().map(|(engine, names)| format!("{engine} ({})", names.join(", ")))).join(" and ")
}
