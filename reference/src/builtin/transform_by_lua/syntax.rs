//! A script's syntax tree, and the open ground that shows in it. The parser also takes what later Luas have added.

use std::collections::BTreeSet;
use std::sync::Arc;

use tree_sitter::{Node, Parser, Tree};

use crate::base::unspecified::Ground;

/// Names that an engine may have or lack.
pub const OPTIONAL_NAMES: &str = "_VERSION bit bit32 collectgarbage coroutine gcinfo load loadstring module \
    newproxy package rawlen require utf8 warn math.maxinteger math.mininteger math.mod math.tointeger math.type \
    math.ult string.dump string.gfind string.pack string.packsize string.unpack table.create table.foreach \
    table.foreachi table.getn table.move table.pack table.setn table.unpack";

/// Values in one list that some VM has no registers for.
const LONG_LIST: usize = 200;

pub struct Syntax {
    source: Arc<str>,
    tree: Tree,
    /// Whether some function calls itself whatever happens. No VM has the stack for that (LUA-19).
    pub has_endless_recursion: bool,
}

/// Open ground at a line of the script.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Spot {
    pub line: usize,
    pub ground: Ground,
}

impl Syntax {
    pub fn parse(source: Arc<str>) -> Self {
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_lua::LANGUAGE.into()).expect("the grammar fits the parser");
        let tree = parser.parse(&*source, None).expect("the parser has a grammar and no time-out");
        let mut syntax = Self { source, tree, has_endless_recursion: false };
        syntax.has_endless_recursion = descendants(syntax.root()).iter().any(|&node| syntax.always_calls_itself(node));
        syntax
    }

    pub fn root(&self) -> Node<'_> {
        self.tree.root_node()
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    pub fn text(&self, node: Node) -> &str {
        self.source.get(node.byte_range()).unwrap_or_default()
    }

    /// Whether a later Lua might compile it. `//` is an error on every engine (LUA-22).
    pub fn may_be_later_lua(&self) -> bool {
        !self.root().has_error() && !descendants(self.root()).iter().any(|node| node.kind() == "//")
    }

    /// What an engine may refuse at load or read otherwise, whether or not that line ever runs.
    pub fn hazards(&self) -> Vec<Spot> {
        let has_own_arg = self.declared(self.root()).contains("arg");
        self.spots(|node| match (node.kind(), self.text(node)) {
            _ if node.is_error() || node.is_missing() => {
                let has_escape = self.source.lines().nth(line(node) - 1).is_some_and(|line| line.contains('\\'));
                Some(if has_escape { Ground::Escape } else { Ground::Dialect })
            }
            ("escape_sequence", text) if text[1..].starts_with(['u', 'x', 'z']) => Some(Ground::Escape),
            ("goto_statement" | "label_statement" | "attribute" | "&" | "|" | "~" | "<<" | ">>", _) => {
                Some(Ground::Dialect)
            }
            ("number", text) if !is_numeral(text) => Some(Ground::Dialect),
            ("identifier", "_ENV" | "goto" | "__pairs" | "__ipairs") => Some(Ground::Dialect),
            ("identifier", "__mode") => Some(Ground::WeakTable),
            ("identifier", "arg") if !has_own_arg && is_variable(node) && is_among_varargs(node) => {
                Some(Ground::Dialect)
            }
            ("arguments" | "expression_list", _) if node.named_child_count() >= LONG_LIST => Some(Ground::VmLimit),
            ("for_statement", _) if self.assigns_to_its_variable(node) => Some(Ground::Loop),
            _ => None,
        })
    }

    /// Syntax that is harmless where Lua 5.1 takes it, and may be why it does not.
    pub fn has_loose_statement(&self) -> bool {
        let is_loose = |node: &Node| match node.kind() {
            "empty_statement" => true,
            "break_statement" => node.next_named_sibling().is_some(),
            _ => false,
        };
        descendants(self.root()).iter().any(is_loose)
    }

    pub fn spots(&self, ground_of: impl Fn(Node) -> Option<Ground>) -> Vec<Spot> {
        let spot = |node| Some(Spot { ground: ground_of(node)?, line: line(node) });
        descendants(self.root()).into_iter().filter_map(spot).collect()
    }

    /// The lines of the statement that has this one. VMs differ in which of them they name in an error.
    pub fn lines_around(&self, at: usize) -> BTreeSet<usize> {
        let mut lines = BTreeSet::from([at]);
        for node in descendants(self.root()) {
            let span = line(node)..=node.end_position().row + 1;
            let kinds = ["assignment_statement", "return_statement", "function_call", "binary_expression"];
            if kinds.contains(&node.kind()) && span.contains(&at) && span.clone().any(|line| !lines.contains(&line)) {
                let has_statements = descendants(node).iter().any(|inner| inner.kind() == "block");
                if !has_statements {
                    lines.extend(span);
                }
            }
        }
        lines
    }

    /// The names of the locals and parameters that are declared inside a node.
    pub fn declared(&self, node: Node) -> BTreeSet<&str> {
        let mut names = Vec::new();
        for inner in descendants(node) {
            match inner.kind() {
                "parameters" => names.extend(children(inner)),
                "for_numeric_clause" => names.extend(part(inner, "name")),
                "function_declaration" if self.text(inner).starts_with("local") => names.extend(part(inner, "name")),
                "for_generic_clause" | "variable_declaration" => {
                    names.extend(list(inner, "variable_list"));
                    names.extend(children(inner).into_iter().flat_map(|child| list(child, "variable_list")));
                }
                _ => {}
            }
        }
        names.into_iter().map(|name| self.text(name)).collect()
    }

    /// Whether a statement inside `node` assigns to a variable of this name that is declared outside it.
    pub fn assigns_to(&self, node: Node, name: &str) -> bool {
        let assignments = descendants(node).into_iter().filter(|inner| inner.kind() == "assignment_statement");
        let mut targets = assignments.flat_map(|assignment| list(assignment, "variable_list"));
        targets.any(|target| self.text(target) == name) && !self.declared(node).contains(name)
    }

    /// Only the first variable steers a loop. The others are plain locals.
    fn assigns_to_its_variable(&self, statement: Node) -> bool {
        let (Some(clause), Some(body)) = (part(statement, "clause"), part(statement, "body")) else { return false };
        let variable = part(clause, "name").or(list(clause, "variable_list").first().copied());
        variable.is_some_and(|variable| self.assigns_to(body, self.text(variable)))
    }

    fn always_calls_itself(&self, function: Node) -> bool {
        let ("function_declaration", Some(name), Some(body)) =
            (function.kind(), part(function, "name"), part(function, "body"))
        else {
            return false;
        };
        let inside = descendants(body);
        let may_branch = |node: &Node| ["if", "while", "for", "and", "or", "function"].contains(&node.kind());
        let calls_it = |node: &Node| {
            node.kind() == "function_call" && part(*node, "name").is_some_and(|it| self.text(it) == self.text(name))
        };
        !inside.iter().any(may_branch) && inside.iter().any(calls_it)
    }
}

/// Whether the manual has such a numeral.
fn is_numeral(text: &str) -> bool {
    match text.strip_prefix("0x").or(text.strip_prefix("0X")) {
        Some(digits) => digits.chars().all(|digit| digit.is_ascii_hexdigit()),
        None => text.parse::<f64>().is_ok(),
    }
}

/// Whether a name is that of a variable, and not of a field or method.
pub fn is_variable(name: Node) -> bool {
    let Some(parent) = name.parent() else { return false };
    match parent.kind() {
        "dot_index_expression" | "method_index_expression" => part(parent, "table") == Some(name),
        "field" => parent.child(0) != Some(name) || part(parent, "name").is_none(),
        _ => true,
    }
}

/// Lua 5.1 gives a function that takes `...` a local named `arg`.
fn is_among_varargs(node: Node) -> bool {
    let parameters = ancestors(node).filter_map(|outer| part(outer, "parameters"));
    parameters.flat_map(children).any(|parameter| parameter.kind() == "vararg_expression")
}

pub fn is_function(node: &Node) -> bool {
    matches!(node.kind(), "function_declaration" | "function_definition")
}

/// The nodes around this one, innermost first.
pub fn ancestors(node: Node) -> impl Iterator<Item = Node> {
    std::iter::successors(node.parent(), Node::parent)
}

pub fn line(node: Node) -> usize {
    node.start_position().row + 1
}

/// A node and all inside it, keywords included, in the order of the source.
pub fn descendants(node: Node) -> Vec<Node> {
    let (mut found, mut cursor) = (vec![node], node.walk());
    loop {
        if !cursor.goto_first_child() {
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    return found;
                }
            }
        }
        found.push(cursor.node());
    }
}

/// Without keywords, punctuation and comments.
pub fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|child| child.kind() != "comment").collect()
}

pub fn part<'a>(node: Node<'a>, name: &str) -> Option<Node<'a>> {
    node.child_by_field_name(name)
}

/// The entries of a node's `variable_list` or `expression_list`.
pub fn list<'a>(node: Node<'a>, kind: &str) -> Vec<Node<'a>> {
    children(node).into_iter().filter(|child| child.kind() == kind).flat_map(children).collect()
}
