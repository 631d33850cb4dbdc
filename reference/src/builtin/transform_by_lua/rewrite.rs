//! Rewrites a script, so that `choices.lua` sees the choices for which Lua has no hook, and so that others are made in
//! another way. Each statement stays on its line. `_PINE` is the table that `choices.lua` gives.

use std::collections::BTreeSet;

use tree_sitter::Node;

use crate::base::unspecified::Ground;
use crate::builtin::transform_by_lua::syntax::{Syntax, children, descendants, is_function, line, list, part};

/// Nodes deeper than this stay as they are, so that no script can use up the stack.
const DEPTH: usize = 500;
/// Operators deeper than this keep their order, since each change takes some of the VM's registers.
const DEPTH_OF_ORDER: usize = 50;

/// `meet` gives the way to make a choice at a line. The script must be one that compiles.
pub fn rewrite(syntax: &Syntax, meet: &dyn Fn(Ground, usize) -> usize) -> String {
    let root = syntax.root();
    let body = if root.has_error() { syntax.text(root).to_owned() } else { Rewriter { syntax, meet }.node(root, 0) };
    format!("local _PINE = _PINE() {}{body}", &syntax.source()[..root.start_byte()])
}

struct Rewriter<'a> {
    syntax: &'a Syntax,
    meet: &'a dyn Fn(Ground, usize) -> usize,
}

impl Rewriter<'_> {
    fn node(&self, node: Node, depth: usize) -> String {
        if depth > DEPTH || node.kind() == "string" {
            return self.syntax.text(node).to_owned();
        }
        let inner = |child: Node| self.child(node, child, depth + 1);
        let changed = match node.kind() {
            "binary_expression" if depth < DEPTH_OF_ORDER => self.operation(node, &inner),
            "assignment_statement" => self.assignment(node, &inner).or_else(|| self.store(node, &inner)),
            "table_constructor" => self.constructor(node, &inner),
            _ => None,
        };
        if let Some(mut text) = changed {
            let lost_lines = self.syntax.text(node).matches('\n').count().saturating_sub(text.matches('\n').count());
            text.insert_str(text.len() - 1, &"\n".repeat(lost_lines));
            return text;
        }
        let (source, mut text, mut position) = (self.syntax.source(), String::new(), node.start_byte());
        for child in node.children(&mut node.walk()) {
            text += &source[position..child.start_byte()];
            text += &inner(child);
            position = child.end_byte();
        }
        text + &source[position..node.end_byte()]
    }

    /// A part of `parent`, with what lets `choices.lua` see it.
    fn child(&self, parent: Node, child: Node, depth: usize) -> String {
        // These two group as the original does and take no registers. They reach the `__pow` of a stand-in, but a
        // script's own `__pow` would be handed that stand-in.
        match child.kind() {
            "^" if !self.syntax.source().contains("__pow") => return "^ _PINE.POWER ^".to_owned(),
            "#" if !self.syntax.source().contains("__pow") => return " -_PINE.LENGTH ^".to_owned(),
            _ => {}
        }
        let text = self.node(child, depth);
        let is_operand = [part(parent, "left"), part(parent, "right")].contains(&Some(child));
        if operator(parent) == ".." && is_operand && child.kind() != "string" && operator(child) != ".." {
            format!(" _PINE.text({text})")
        } else if part(parent, "step") == Some(child) {
            format!(" _PINE.step({text})")
        } else {
            text
        }
    }

    /// Way 1 evaluates the right operand first. Way 2 reads the left one first, even if it is a local.
    fn operation(&self, node: Node, inner: &dyn Fn(Node) -> String) -> Option<String> {
        let symbol = operator(node);
        if symbol == "and" || symbol == "or" || !descendants(node).into_iter().any(|it| self.may_have_effects(it)) {
            return None;
        }
        let way = (self.meet)(Ground::EvaluationOrder, line(node));
        if way == 0 {
            return None;
        }
        let (left, right) = (inner(part(node, "left")?), inner(part(node, "right")?));
        Some(match way {
            1 => format!(" _PINE.right_first('{symbol}', {right}, {left})"),
            _ => format!(" _PINE.left_first('{symbol}', {left}, {right})"),
        })
    }

    fn may_have_effects(&self, node: Node) -> bool {
        node.kind() == "function_call" && !self.syntax.text(node).starts_with("math.")
    }

    /// The other ways make the assignments backwards.
    fn assignment(&self, node: Node, inner: &dyn Fn(Node) -> String) -> Option<String> {
        let targets = list(node, "variable_list");
        let names = targets.iter().map(|&it| if it.kind() == "identifier" { self.syntax.text(it) } else { "a field" });
        let may_collide = BTreeSet::from_iter(names).len() < targets.len();
        if !may_collide
            || node.parent()?.kind() == "variable_declaration"
            || (self.meet)(Ground::EvaluationOrder, line(node)) == 0
        {
            return None;
        }
        let backwards = Vec::from_iter(targets.iter().rev().map(|&target| inner(target))).join(", ");
        let values = Vec::from_iter(list(node, "expression_list").into_iter().map(inner)).join(", ");
        Some(format!(" {backwards} = _PINE.backwards({}, {values})", targets.len()))
    }

    /// In `t[k] = g()`, where some function gives `t` another table, way 1 calls `g` first and way 2 reads `t` first.
    fn store(&self, node: Node, inner: &dyn Fn(Node) -> String) -> Option<String> {
        let ([target], [value]) = (&list(node, "variable_list")[..], &list(node, "expression_list")[..]) else {
            return None;
        };
        let (target, value, table) = (*target, *value, part(*target, "table")?);
        let name = self.syntax.text(table);
        let replaces_it = |it: Node| is_function(&it) && self.syntax.assigns_to(it, name);
        if table.kind() != "identifier"
            || !descendants(value).into_iter().any(|it| self.may_have_effects(it))
            || !descendants(self.syntax.root()).into_iter().any(replaces_it)
        {
            return None;
        }
        let way = (self.meet)(Ground::EvaluationOrder, line(node));
        if way == 0 {
            return None;
        }
        let (target, value) = (inner(target), inner(value));
        match way {
            1 => Some(format!(" do local _first = {value} {target} = _first end ")),
            _ => Some(format!(" do local _first = {name} _first{} = {value} end ", target.strip_prefix(name)?)),
        }
    }

    /// Of two fields with one key, way 1 keeps the later and way 2 the earlier.
    fn constructor(&self, node: Node, inner: &dyn Fn(Node) -> String) -> Option<String> {
        let fields = children(node);
        let has_computed_key = fields.iter().any(|&field| self.syntax.text(field).starts_with('[') && has_key(field));
        if fields.len() < 2 || !has_computed_key && !has_key_twice(self.syntax, node) {
            return None;
        }
        let way = (self.meet)(Ground::KeyTwice, line(node));
        if way == 0 {
            return None;
        }
        let (mut keyed, mut position, mut rest) = (Vec::new(), 0, String::new());
        for (index, &field) in fields.iter().enumerate() {
            let may_be_several = ["function_call", "vararg_expression"].contains(&part(field, "value")?.kind());
            if has_key(field) {
                keyed.push(inner(field));
            } else if may_be_several && index + 1 == fields.len() {
                rest = inner(field);
            } else {
                position += 1;
                keyed.push(format!("[{position}] = {}", inner(field)));
            }
        }
        if way == 2 {
            keyed.reverse();
        }
        let table = format!("{{{}}}", keyed.join(", "));
        if rest.is_empty() {
            return Some(table);
        }
        // The parentheses serve for a call such as `f{...}` too.
        Some(format!("(_PINE.append({table}, {position}, {way} == 1, {rest}))"))
    }
}

fn has_key(field: Node) -> bool {
    part(field, "name").is_some()
}

/// Whether two fields of a table constructor have a key that is spelt alike.
pub fn has_key_twice(syntax: &Syntax, constructor: Node) -> bool {
    let keys = Vec::from_iter(children(constructor).into_iter().filter_map(|field| part(field, "name")));
    BTreeSet::from_iter(keys.iter().map(|&key| syntax.text(key))).len() < keys.len()
}

/// The operator of a binary expression, and otherwise nothing.
fn operator(node: Node) -> &'static str {
    match (node.kind(), part(node, "operator")) {
        ("binary_expression", Some(symbol)) => symbol.kind(),
        _ => "",
    }
}
