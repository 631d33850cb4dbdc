//! The Lua scripts in a sample: their traits, and the edits that make them smaller.

use serde_json::{Value, json};

use super::edit::{Edit, OPERATORS, operator_names};
use super::generate::{Sample, child};
use crate::model::config::Side;
use crate::model::script::{Inputs, Node, Script, Type, ancestors, children, descendants, part};

pub(super) type Traits = std::collections::BTreeSet<String>;

/// Starts the traits that are parts of a Lua script.
pub(super) const SCRIPT: &str = "script:";

/// The trait of a failure in which a script should have written nil. Only its run can tell, and not its source.
pub(super) const NIL_RESULT: &str = "script:nil as a result";

/// A script that is this short once it is shrunk goes on one line.
const LINE: usize = 110;

/// Each operator's name with its script, if it has one.
pub(super) fn scripts(sample: &Sample) -> impl Iterator<Item = (String, Script<'_>)> {
    operator_names(sample).into_iter().zip(sample.operators()).filter_map(|(name, operator)| {
        let (source, mut inputs) = (operator["lua_script"].as_str()?, Inputs::new());
        let fields =
            |list: &str| operator["$metadata"][list].as_array().into_iter().flatten().filter_map(Value::as_str);
        for field in fields("common_input") {
            inputs.insert(field, Vec::from_iter(sample.json["data"]["common"].get(field)));
        }
        for field in fields("item_input") {
            // In common mode the global is a whole column.
            let rows = sample.rows().filter(|_| Side::of_script(operator) == Side::Item);
            inputs.insert(field, rows.filter_map(|row| row.get(field)).collect());
        }
        Some((name, Script::parse(source, inputs)?))
    })
}

pub(super) fn place(operator: &str) -> String {
    child(&child(OPERATORS, operator), "lua_script")
}

/// Each construct, and two things that tell what becomes of a value that merely passes through a script.
pub(super) fn traits(sample: &Sample) -> Traits {
    let (mut found, mut has_script) = (Vec::new(), false);
    for (_, script) in scripts(sample) {
        found.extend(script.uses().into_iter().map(|found| found.construct));
        has_script = true;
    }
    if has_script {
        let converts = found.iter().any(|name| name == "tonumber" || name == "arithmetic on text");
        found.extend((!converts).then(|| "no conversion of text".to_owned()));
        found.extend(sample.json.to_string().chars().any(|c| c.len_utf16() == 2).then(|| "astral text".to_owned()));
    }
    found.into_iter().map(|name| format!("{SCRIPT}{name}")).collect()
}

/// Each edit keeps the types of expressions and the ends of loops, so that it leads to no other defect and no wait.
pub(super) fn smaller(sample: &Sample) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (name, script) in scripts(sample) {
        let nodes = script.nodes();
        let mut sources = Vec::new();
        for &node in nodes.iter().filter(|&&node| !ancestors(node).any(|up| is_loop_control(&script, node, up))) {
            let replacements = replacements(&script, node).into_iter();
            sources.extend(replacements.map(|replacement| script.with(node.byte_range(), replacement)));
            if node.kind() == "field" || node.parent().is_some_and(is_returned_list) {
                // An entry goes together with the comma before or after it.
                let before = node.prev_named_sibling().map(|previous| previous.end_byte()..node.end_byte());
                let after = node.next_named_sibling().map(|next| node.start_byte()..next.start_byte());
                sources.extend(before.or(after).map(|entry| script.with(entry, "")));
            }
        }
        let whole = lines(script.text(nodes[0]));
        sources.extend(
            (whole.len() <= LINE && !whole.contains("--")).then(|| whole.replace('\n', " ").replace("  ", " ")),
        );
        edits.extend(sources.iter().map(|source| Edit::Replace(place(&name), json!(lines(source)))));
    }
    edits
}

/// Without the blank lines that edits leave.
fn lines(source: &str) -> String {
    Vec::from_iter(source.lines().map(str::trim).filter(|line| !line.is_empty())).join("\n")
}

/// Shorter texts that can stand where a node does.
fn replacements<'a>(script: &Script<'a>, node: Node) -> Vec<&'a str> {
    let mut found = Vec::new();
    if is_statement(node) {
        found.push("");
        let is_compound = node.kind().ends_with("_statement");
        let blocks = children(node).into_iter().filter(|block| is_compound && block.kind() == "block");
        found.extend(blocks.map(|block| script.text(block)));
    } else if let Some(literal) = stand_in(script, node).filter(|_| node.named_child_count() > 0) {
        found.push(literal);
        let (held, is_bound) = (script.type_of(node), ancestors(node).any(|up| up.kind() == "for_numeric_clause"));
        let is_alike = |inner: Type| inner == held || inner.is_number() && held.is_number();
        let inside =
            descendants(node).into_iter().skip(1).filter(|&inner| !is_bound && is_alike(script.type_of(inner)));
        found.extend(inside.map(|inner| script.text(inner)));
    }
    found.retain(|replacement| replacement.len() < node.byte_range().len());
    found
}

/// The plainest value of an expression's type.
pub(super) fn stand_in(script: &Script, node: Node) -> Option<&'static str> {
    match script.type_of(node) {
        _ if is_statement(node) => None,
        Type::Whole | Type::Number | Type::Fraction => Some("1"),
        Type::Text => Some("'a'"),
        Type::Boolean => Some("true"),
        Type::Table | Type::Unknown => None,
    }
}

pub(super) fn is_statement(node: Node) -> bool {
    node.parent().is_some_and(|up| up.kind() == "block" || up.kind() == "chunk")
}

fn is_returned_list(node: Node) -> bool {
    node.kind() == "expression_list" && node.parent().is_some_and(|up| up.kind() == "return_statement")
}

/// Whether `around` is a loop or a recursive function that might never end without `node`.
pub(super) fn is_loop_control(script: &Script, node: Node, around: Node) -> bool {
    let calls_itself = || {
        let name = part(around, "name").map_or("", |name| script.text(name));
        part(around, "body").is_some_and(|body| script.names(body).contains(&name))
    };
    let control = match around.kind() {
        "while_statement" | "repeat_statement" => part(around, "condition"),
        "function_declaration" if calls_itself() => part(around, "parameters"),
        _ => None,
    };
    control.is_some_and(|control| {
        let names = script.names(control);
        node == control || script.text(node).contains("break") || script.names(node).iter().any(|n| names.contains(n))
    })
}
