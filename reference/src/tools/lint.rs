//! The open ground that can be seen in a config's scripts, with no request.

use std::collections::BTreeSet;

use tree_sitter::Node;

use crate::base::unspecified::{Ground, Unspecified};
use crate::builtin::transform_by_lua::rewrite::has_key_twice;
use crate::builtin::transform_by_lua::syntax::{OPTIONAL_NAMES, Syntax, children, is_variable, part};

impl Unspecified {
    /// What looks like open ground in an operator's script, in the order of its lines. `function` is the one to call,
    /// and `inputs` are the fields that become globals. Whether an outcome depends on any of it takes a request, and
    /// [`Engine::unspecified_ground`](crate::Engine::unspecified_ground).
    pub fn in_script(operator: &str, script: &str, function: &str, inputs: &[&str]) -> Vec<Self> {
        let syntax = Syntax::parse(script.into());
        let mut own_names = syntax.declared(syntax.root());
        own_names.extend(inputs);
        let mut spots = BTreeSet::from_iter(syntax.hazards());
        spots.extend(syntax.spots(|node| ground_of(&syntax, node, function, &own_names)));

        let at = |line, ground| Self { operator: operator.to_owned(), line, ground };
        let mut found = Vec::from_iter(spots.into_iter().map(|spot| at(Some(spot.line), spot.ground)));
        if inputs.contains(&function) {
            found.push(at(None, Ground::OwnName));
        }
        found
    }
}

fn ground_of(syntax: &Syntax, node: Node, function: &str, own_names: &BTreeSet<&str>) -> Option<Ground> {
    let text = syntax.text(node);
    match node.kind() {
        "for_numeric_clause" if syntax.text(part(node, "step")?).parse() == Ok(0.0) => Some(Ground::Loop),
        "table_constructor" if has_key_twice(syntax, node) => Some(Ground::KeyTwice),
        "function_declaration" | "function_definition" if syntax.assigns_to(node, function) => Some(Ground::OwnName),
        "function_call" if has_frontier(syntax, node) => Some(Ground::Pattern),
        "identifier" | "dot_index_expression" if OPTIONAL_NAMES.split(' ').any(|name| name == text) => {
            // `table.unpack or unpack` works either way.
            let has_fallback = node.next_sibling().is_some_and(|next| next.kind() == "or");
            let is_own = own_names.contains(text) || text == function || syntax.assigns_to(syntax.root(), text);
            (is_variable(node) && !is_own && !has_fallback).then_some(Ground::Dialect)
        }
        _ => None,
    }
}

fn has_frontier(syntax: &Syntax, call: Node) -> bool {
    let (Some(name), Some(arguments)) = (part(call, "name"), part(call, "arguments")) else { return false };
    let takes_pattern = ["find", "match", "gsub"].iter().any(|ending| syntax.text(name).ends_with(ending));
    let has_one = |argument: &Node| argument.kind() == "string" && syntax.text(*argument).contains("%f[");
    takes_pattern && children(arguments).iter().any(has_one)
}
