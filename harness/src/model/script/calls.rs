//! The constructs that a call of a library function can be: its name, and what is special about its arguments.

use super::{Node, Script, Type, ancestors, children, is_function, operator, part, without_parentheses};

const BASE: &str = "assert error getfenv getmetatable ipairs next pairs pcall rawequal rawget rawset select setfenv \
                    setmetatable tonumber tostring type unpack xpcall";
const METHODS: &str = "byte find format gmatch gsub len lower match rep reverse sub upper";

fn is_among(names: &str, name: &str) -> bool {
    names.split(' ').any(|known| known == name)
}

impl Script<'_> {
    /// The function's full name and its arguments. `s:sub(2)` counts as `string.sub(s, 2)`.
    pub(super) fn library_call<'n>(&self, node: Node<'n>) -> Option<(String, Vec<Node<'n>>)> {
        let callee = part(node, "name").filter(|_| node.kind() == "function_call")?;
        let mut arguments = children(part(node, "arguments")?);
        if let Some(method) = part(callee, "method").map(|method| self.text(method)) {
            arguments.insert(0, part(callee, "table")?);
            return is_among(METHODS, method).then(|| (format!("string.{method}"), arguments));
        }
        Some((self.library_name(callee)?, arguments))
    }

    /// The name of what a node takes from the libraries, whether or not it is called there.
    fn library_name(&self, node: Node) -> Option<String> {
        if node.kind() == "identifier" {
            let name = self.text(node);
            return (is_among(BASE, name) && !self.inputs.contains_key(name)).then(|| name.to_owned());
        }
        let library = self.text(part(node, "table").filter(|_| node.kind() == "dot_index_expression")?);
        is_among("math string table", library).then_some(format!("{library}.{}", self.text(part(node, "field")?)))
    }

    pub(super) fn call_constructs(&self, node: Node) -> Vec<String> {
        let Some((name, arguments)) = self.library_call(node) else {
            // Such as `local log = math.log`. A callee is counted with its call.
            let is_value = || node.parent().is_some_and(|parent| parent.kind() != "function_call");
            let is_read =
                || node.kind() != "identifier" || node.parent().is_some_and(|p| p.kind() == "expression_list");
            return Vec::from_iter(self.library_name(node).filter(|_| is_value() && is_read()));
        };
        let type_at = |index: usize| arguments.get(index).map_or(Type::Unknown, |&argument| self.type_of(argument));
        let text_at = |index: usize, test: &dyn Fn(&str) -> bool| {
            arguments.get(index).is_some_and(|&argument| self.texts(argument).iter().any(|text| test(text)))
        };
        let mut found = vec![name.clone()];
        let mut note = |is_so: bool, what: &str| found.extend(is_so.then(|| format!("{name} {what}")));

        note(arguments.iter().skip(1).any(|argument| argument.kind() == "nil"), "with a nil option");
        if name.starts_with("string.") && name != "string.char" {
            note(type_at(0).is_number(), "of a number");
            note(text_at(0, &|text| !text.is_ascii()), "of non-ASCII text");
        }
        if is_among("string.find string.match string.gmatch string.gsub", &name) {
            note(text_at(1, &|pattern| pattern.contains("%p") || pattern.contains("%P")), "with %p");
        }
        match name.as_str() {
            "tonumber" => {
                note(text_at(0, &|text| text.contains(['e', 'E']) && is_numeral(text)), "of an exponent");
                note(text_at(0, &|text| text.contains(['\t', '\n', '\r'])), "of a tab or line end");
                note(text_at(0, &|text| text.contains('_')), "of an underscore");
                note(text_at(0, &|text| is_among("- + . -. 0x", text.trim())), "without digits");
                note(arguments.get(1).is_some_and(|&base| self.text(base) == "10"), "with base 10");
                note(arguments.len() == 2 && type_at(0).is_number(), "of a number with a base");
            }
            "string.sub" | "string.rep" => {
                note(type_at(1) == Type::Text || type_at(2) == Type::Text, "with text for a number");
                let is_difference = |&count: &Node| operator(without_parentheses(count)) == "-";
                note(name == "string.rep" && arguments.get(1).is_some_and(is_difference), "with a count below zero");
            }
            "string.byte" => {
                note(arguments.len() == 1 && self.gives_all_values(node), "without a position");
                note(arguments.len() == 3 && self.text(arguments[1]) == "0", "from position 0");
            }
            "string.find" => {
                note(arguments.len() > 2 && text_at(1, &str::is_empty), "of nothing from a position");
                note(arguments.len() == 4 && self.text(arguments[2]) != "1", "of plain text from a position");
            }
            "string.match" => {
                let is_argument = node.parent().is_some_and(|parent| parent.kind() == "arguments");
                note(is_argument && self.gives_all_values(node), "as a last argument");
            }
            "string.gmatch" => {
                note(ancestors(node).nth(1).is_none_or(|up| up.kind() != "for_generic_clause"), "outside `for`");
                note(text_at(1, &can_match_nothing), "that can match nothing");
            }
            "string.gsub" => {
                note(type_at(2).is_number(), "with a number to put in");
                note(text_at(1, &can_match_nothing), "that can match nothing");
            }
            "string.char" => note(self.reaches(node, 256.0), "above 255"),
            "string.format" => found.extend(self.conversions(&arguments)),
            "table.concat" => {
                note(arguments.len() == 4 && type_at(2).is_number(), "with a range");
                note(arguments.first().is_some_and(|&list| self.may_be_long(list)), "of a long list");
            }
            "table.insert" => {
                note(arguments.len() == 3, "at a position");
                let is_sum = arguments.len() == 3 && operator(arguments[1]) == "+";
                note(is_sum && !self.text(arguments[1]).ends_with("+ 1"), "past the end");
            }
            "getmetatable" | "ipairs" => note(type_at(0) == Type::Text, "of a string"),
            "rawset" => note(node.parent().is_some_and(|up| !is_among("block chunk", up.kind())), "for its result"),
            _ => {}
        }
        // A string function takes a number for its text, and `gsub` takes one to put in as well.
        let takes_text = |index| match name.as_str() {
            "string.char" | "string.format" => false,
            "string.gsub" => index == 0 || index == 2,
            _ => index == 0 && name.starts_with("string."),
        };
        for index in (0..arguments.len()).filter(|&index| takes_text(index) && type_at(index).is_number()) {
            found.extend(self.as_text(arguments[index]));
        }
        found
    }

    /// Whether a call ends a list that takes all of its values.
    pub(super) fn gives_all_values(&self, call: Node) -> bool {
        let entry = call.parent().filter(|up| up.kind() == "field" && part(*up, "name").is_none()).unwrap_or(call);
        let takes_all = |list: Node| match list.kind() {
            "expression_list" => list.parent().is_some_and(|up| up.kind() == "return_statement"),
            kind => kind == "arguments" || kind == "table_constructor",
        };
        entry.parent().is_some_and(|list| takes_all(list) && children(list).last() == Some(&entry))
    }

    /// Whether a list is an input, or is filled by a loop that counts to one or into the thousands.
    fn may_be_long(&self, list: Node) -> bool {
        let is_input = |name: &&str| self.inputs.contains_key(name);
        let fills_it = |node: Node| {
            let clause = part(node, "clause").filter(|clause| clause.kind() == "for_numeric_clause");
            clause.is_some_and(|clause| self.reaches(clause, 2000.0) || self.names(clause).iter().any(is_input))
                && self.names(node).contains(&self.text(list))
        };
        let function = ancestors(list).find(is_function).unwrap_or(list);
        is_input(&self.text(list)) || super::descendants(function).into_iter().any(fills_it)
    }

    /// Each conversion of a format, as in `%d`, and what is special about it.
    fn conversions(&self, arguments: &[Node]) -> Vec<String> {
        let mut found = Vec::new();
        for format in arguments.first().map(|&format| self.texts(format)).unwrap_or_default() {
            for (index, conversion) in format.replace("%%", "").split('%').skip(1).enumerate() {
                let Some(end) = conversion.find(|c: char| c.is_ascii_alphabetic()) else { continue };
                let (letter, has_width) = (&conversion[end..=end], end > 0);
                found.push(format!("%{letter}"));
                let Some(&value) = arguments.get(index + 1) else { continue };
                let mut note = |is_so: bool, what: &str| found.extend(is_so.then(|| format!("%{letter} {what}")));
                note(has_width, "with a width");
                note(has_width && self.texts(value).iter().any(|text| !text.is_ascii()), "of non-ASCII text");
                note(letter != "s" && self.reaches(value, 2f64.powi(31)), "over 32 bits");
                found.extend(self.as_text(value).filter(|_| letter == "s"));
            }
        }
        found
    }
}

fn is_numeral(text: &str) -> bool {
    text.trim().parse::<f64>().is_ok()
}

/// Whether a pattern is empty, or one class with `*`, `-` or `?`, perhaps as a capture.
fn can_match_nothing(pattern: &str) -> bool {
    let pattern = pattern.replace(['(', ')'], "");
    let Some(class) = pattern.strip_suffix(['*', '-', '?']) else { return pattern.is_empty() };
    let is_one_set = class.starts_with('[') && class.find(']') == Some(class.len() - 1);
    is_one_set || class.len() == 1 && class != "%" || class.len() == 2 && class.starts_with('%')
}
