//! The syntax of a Lua script, and the constructs in it. `check` warns of some of them, and a campaign tells the causes
//! of failures apart by them.

mod calls;
mod shapes;
mod types;

use std::collections::BTreeMap;
use std::ops::Range;

use serde_json::Value;
pub(crate) use tree_sitter::Node;
use tree_sitter::{Parser, Tree};

/// For each input, the values that it is known to have.
pub(crate) type Inputs<'a> = BTreeMap<&'a str, Vec<&'a Value>>;

pub(crate) struct Script<'a> {
    source: &'a str,
    tree: Tree,
    inputs: Inputs<'a>,
    /// What each variable holds, going by name alone.
    variables: BTreeMap<String, Type>,
}

/// The numbers come first, each wider than the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Type {
    Whole,
    Number,
    /// A number that is likely to have a fraction.
    Fraction,
    Text,
    Boolean,
    Table,
    Unknown,
}

/// A place at which a script has a construct, such as `math.log` or `a, b = b, a`.
pub(crate) struct Use<'a> {
    pub construct: String,
    pub node: Node<'a>,
}

/// The names that a script need not set.
const LUAS_OWN: &str = "_VERSION arg assert collectgarbage coroutine error getmetatable ipairs math next pairs pcall print \
                        rawequal rawget rawset select self setmetatable string table tonumber tostring type unpack xpcall";

impl<'a> Script<'a> {
    /// `None` if it is not Lua.
    pub fn parse(source: &'a str, inputs: Inputs<'a>) -> Option<Self> {
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_lua::LANGUAGE.into()).ok()?;
        let tree = parser.parse(source, None).filter(|tree| !tree.root_node().has_error())?;
        let mut script = Self { source, tree, inputs, variables: BTreeMap::new() };
        script.learn_variables();
        Some(script)
    }

    /// Each node comes before those inside it.
    pub fn nodes(&self) -> Vec<Node<'_>> {
        descendants(self.tree.root_node())
    }

    /// In the order of the source.
    pub fn uses(&self) -> Vec<Use<'_>> {
        let (nodes, mut uses) = (self.nodes(), Vec::new());
        for &node in &nodes {
            let constructs = self.call_constructs(node).into_iter().chain(self.shape_constructs(node, &nodes));
            uses.extend(constructs.map(|construct| Use { construct, node }));
        }
        uses
    }

    /// The values that a call or an operation is given.
    pub fn operands<'n>(&self, node: Node<'n>) -> Vec<Node<'n>> {
        match self.library_call(node) {
            Some((_, arguments)) => arguments,
            None if operator(node).is_empty() => Vec::new(),
            None => children(node),
        }
    }

    pub fn text(&self, node: Node) -> &'a str {
        &self.source[node.byte_range()]
    }

    /// The source with one part replaced.
    pub fn with(&self, part: Range<usize>, replacement: &str) -> String {
        format!("{}{replacement}{}", &self.source[..part.start], &self.source[part.end..])
    }

    /// The first mention of each name that is no input, is not Lua's own, and is nowhere given a value.
    pub fn unset_globals(&self) -> Vec<Node<'_>> {
        let (mut bound, mut read) =
            (Vec::from_iter(LUAS_OWN.split(' ').chain(self.inputs.keys().copied())), Vec::new());
        for node in self.nodes().into_iter().filter(|node| node.kind() == "identifier") {
            let Some(up) = node.parent() else { continue };
            let is = |name: &str| part(up, name) == Some(node);
            match up.kind() {
                "variable_list" | "parameters" => bound.push(self.text(node)),
                "function_declaration" | "for_numeric_clause" if is("name") => bound.push(self.text(node)),
                // These name a key or a label.
                "dot_index_expression" if is("field") => {}
                "method_index_expression" if is("method") => {}
                "field" if is("name") && !self.text(up).starts_with('[') => {}
                "goto_statement" | "label_statement" => {}
                _ => read.push(node),
            }
        }
        // Through these a script can set any global.
        if read.iter().any(|node| ["_G", "getfenv", "setfenv", "loadstring", "load"].contains(&self.text(*node))) {
            return Vec::new();
        }
        read.retain(|node| {
            let is_new = !bound.contains(&self.text(*node));
            bound.push(self.text(*node));
            is_new
        });
        read
    }

    /// The names of the variables that a node mentions.
    pub fn names(&self, node: Node) -> Vec<&'a str> {
        descendants(node).into_iter().filter(|inner| inner.kind() == "identifier").map(|name| self.text(name)).collect()
    }
}

/// A node, and all inside it.
pub(crate) fn descendants(node: Node) -> Vec<Node> {
    let (mut found, mut pending) = (Vec::new(), vec![node]);
    while let Some(next) = pending.pop() {
        found.push(next);
        pending.extend(children(next).into_iter().rev());
    }
    found
}

/// Without keywords, punctuation and comments.
pub(crate) fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|child| child.kind() != "comment").collect()
}

/// The nodes around one, from the inside out.
pub(crate) fn ancestors(node: Node) -> impl Iterator<Item = Node> {
    std::iter::successors(node.parent(), Node::parent)
}

pub(crate) fn part<'a>(node: Node<'a>, name: &str) -> Option<Node<'a>> {
    node.child_by_field_name(name)
}

/// The entries of a node's `variable_list` or `expression_list`.
fn list<'a>(node: Node<'a>, kind: &str) -> Vec<Node<'a>> {
    children(node).into_iter().filter(|child| child.kind() == kind).flat_map(children).collect()
}

fn without_parentheses(mut node: Node) -> Node {
    while let ("parenthesized_expression", [inner]) = (node.kind(), &children(node)[..]) {
        node = *inner;
    }
    node
}

/// The operator of a unary or binary expression, and otherwise nothing.
fn operator(node: Node) -> &'static str {
    let is_operation = matches!(node.kind(), "unary_expression" | "binary_expression");
    let symbol = is_operation.then(|| node.children(&mut node.walk()).find(|child| !child.is_named()));
    symbol.flatten().map_or("", |symbol| symbol.kind())
}

fn is_function(node: &Node) -> bool {
    matches!(node.kind(), "function_declaration" | "function_definition")
}
