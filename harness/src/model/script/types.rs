//! What an expression holds, as far as its looks and the inputs' values tell.

use serde_json::Value;

use super::{Node, Script, Type, children, list, operator, part, without_parentheses};

/// Operands deeper than this are not looked at, so that no script can use up the stack.
const DEPTH: usize = 24;

impl Type {
    pub fn is_number(self) -> bool {
        self <= Type::Fraction
    }

    /// For something that may be either.
    fn or(self, other: Self) -> Self {
        if self == other || self.is_number() && other.is_number() { self.max(other) } else { Type::Unknown }
    }

    fn of_value(value: &Value) -> Self {
        match value {
            Value::Number(number) if number.as_f64().is_some_and(|number| number.fract() == 0.0) => Type::Whole,
            Value::Number(_) => Type::Fraction,
            Value::String(_) => Type::Text,
            Value::Bool(_) => Type::Boolean,
            Value::Array(_) | Value::Object(_) => Type::Table,
            Value::Null => Type::Unknown,
        }
    }
}

impl Script<'_> {
    pub(super) fn learn_variables(&mut self) {
        for (name, values) in &self.inputs {
            let held = values.iter().map(|value| Type::of_value(value)).reduce(Type::or);
            self.variables.extend(held.map(|held| ((*name).to_owned(), held)));
        }
        let tree = self.tree.clone();
        for node in super::descendants(tree.root_node()) {
            let assigned = match node.kind() {
                "assignment_statement" => list(node, "variable_list").into_iter().zip(list(node, "expression_list")),
                "for_numeric_clause" => Vec::from_iter(part(node, "name")).into_iter().zip(children(node).split_off(1)),
                _ => continue,
            };
            for (variable, value) in assigned {
                let (name, new) = (self.text(variable), self.type_of(value));
                let held = self.variables.entry(name.to_owned()).or_insert(new);
                *held = if new == Type::Unknown { *held } else { held.or(new) };
            }
        }
    }

    pub fn type_of(&self, node: Node) -> Type {
        self.type_within(node, DEPTH)
    }

    fn type_within(&self, node: Node, depth: usize) -> Type {
        let (node, Some(depth)) = (without_parentheses(node), depth.checked_sub(1)) else { return Type::Unknown };
        let inner = |node: Node| self.type_within(node, depth);
        let arithmetic = |operands: Vec<Node>| {
            let types = operands.into_iter().map(inner).map(|held| if held.is_number() { held } else { Type::Number });
            types.max().unwrap_or(Type::Number)
        };
        match (node.kind(), operator(node)) {
            ("number", _) if self.text(node).contains('.') => Type::Fraction,
            ("number", _) | (_, "#") => Type::Whole,
            ("string", _) | (_, "..") => Type::Text,
            ("true" | "false", _) | (_, "not" | "==" | "~=" | "<" | "<=" | ">" | ">=") => Type::Boolean,
            ("table_constructor", _) => Type::Table,
            ("identifier", _) => self.variables.get(self.text(node)).copied().unwrap_or(Type::Unknown),
            (_, "/") => Type::Fraction,
            (_, "+" | "-" | "*" | "%" | "^") => arithmetic(children(node)),
            (_, "and" | "or") => part(node, "right").map_or(Type::Unknown, inner),
            _ => match self.library_call(node) {
                Some((name, arguments)) => match name.rsplit('.').next().unwrap_or_default() {
                    "floor" | "ceil" | "len" | "maxn" => Type::Whole,
                    "abs" | "max" | "min" | "fmod" | "pow" | "ldexp" => arithmetic(arguments),
                    _ if name.starts_with("math.") => Type::Fraction,
                    "tonumber" | "byte" | "find" => Type::Number,
                    "tostring" | "type" | "concat" => Type::Text,
                    _ if name.starts_with("string.") && name != "string.gmatch" => Type::Text,
                    _ => Type::Unknown,
                },
                None => Type::Unknown,
            },
        }
    }

    /// The strings that a literal or an input is known to be. Of the escapes, only those for white space are read.
    pub(super) fn texts(&self, node: Node) -> Vec<String> {
        let node = without_parentheses(node);
        if node.kind() == "string" {
            let written = part(node, "content").map_or("", |content| self.text(content));
            return vec![written.replace("\\t", "\t").replace("\\n", "\n").replace("\\r", "\r")];
        }
        let values = self.inputs.get(self.text(node)).into_iter().flatten();
        values.filter_map(|value| value.as_str()).map(str::to_owned).collect()
    }

    /// Whether a number in it, or in an input that it mentions, is at least this large.
    pub(super) fn reaches(&self, node: Node, size: f64) -> bool {
        super::descendants(node).into_iter().filter(|leaf| leaf.child_count() == 0).any(|leaf| {
            let values = self.inputs.get(self.text(leaf)).into_iter().flatten().filter_map(|value| value.as_f64());
            let literal = self.text(leaf).parse::<f64>().ok().filter(|_| leaf.kind() == "number");
            values.chain(literal).any(|number| number.abs() >= size)
        })
    }
}
