//! Whether a script uses its random numbers so plainly that a few draws show all that they can lead to.
//!
//! `score * (0.9 + 0.2 * math.random())` does, and so does `if math.random() < 0.1`. `prices[math.random(#prices)]` does
//! not: the one entry that no draw of ours picks may be unlike all the others. Variables go by name alone.

use std::collections::BTreeSet;

use tree_sitter::Node;

use crate::builtin::transform_by_lua::syntax::{Syntax, ancestors, descendants, is_function, list, part};

/// Functions whose result follows an argument in one direction.
const STEADY: &str = "math.ceil math.exp math.floor math.log math.max math.min math.pow math.random math.sqrt \
                      string.format tostring";

/// Where a value that depends on a random number ends up, after any arithmetic.
enum Use<'a> {
    /// In these variables, or as the result of this function.
    Kept(Vec<Node<'a>>),
    /// In `<`, `<=`, `>` or `>=`.
    Threshold,
    Other,
}

pub fn is_plain(syntax: &Syntax) -> bool {
    let nodes = descendants(syntax.root());
    let (mut waiting, mut followed) = (vec!["random"], BTreeSet::new());
    while let Some(name) = waiting.pop() {
        if !followed.insert(name) {
            continue;
        }
        let is_mention = |node: &&Node| node.kind() == "identifier" && syntax.text(**node) == name;
        let mentions: Vec<Node> = nodes.iter().filter(is_mention).copied().collect();
        if mentions.is_empty() {
            return false;
        }
        for &mention in &mentions {
            // Two thresholds for one number can have a narrow band between them.
            let is_only_use = name == "random" || mentions.len() == 2 && !ancestors(mention).any(is_loop);
            match follow(syntax, mention) {
                Use::Kept(names) => waiting.extend(names.into_iter().map(|name| syntax.text(name))),
                Use::Threshold if is_only_use => {}
                Use::Threshold | Use::Other => return false,
            }
        }
    }
    true
}

fn follow<'a>(syntax: &Syntax, mention: Node<'a>) -> Use<'a> {
    let is_steady = |callee: Node| STEADY.split(' ').any(|name| name == syntax.text(callee));
    for node in ancestors(mention) {
        match node.kind() {
            // The name is given a value here, and not read.
            "variable_list" | "function_declaration" | "parameters" => return Use::Kept(Vec::new()),
            "dot_index_expression" | "function_call" | "expression_list" => {}
            "parenthesized_expression" | "unary_expression" => {}
            "arguments" if node.parent().and_then(|call| part(call, "name")).is_some_and(is_steady) => {}
            "binary_expression" => match part(node, "operator").map_or("", |symbol| symbol.kind()) {
                "+" | "-" | "*" | "/" | "^" | ".." | "and" | "or" => {}
                "<" | "<=" | ">" | ">=" => return Use::Threshold,
                _ => break,
            },
            "assignment_statement" => {
                // What outlives the call would let one row's numbers bear on the next.
                let around = ancestors(node).find(is_function).unwrap_or(syntax.root());
                let (locals, targets) = (syntax.declared(around), list(node, "variable_list"));
                if targets.iter().all(|&target| locals.contains(syntax.text(target))) {
                    return Use::Kept(targets);
                }
                break;
            }
            "return_statement" => match ancestors(node).find(is_function).and_then(|function| part(function, "name")) {
                Some(name) => return Use::Kept(vec![name]),
                None => break,
            },
            _ => break,
        }
    }
    Use::Other
}

fn is_loop(node: Node) -> bool {
    matches!(node.kind(), "for_statement" | "while_statement" | "repeat_statement")
}
