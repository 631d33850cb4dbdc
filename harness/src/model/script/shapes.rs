//! The constructs of the language itself: operators, and shapes of statement that some VM compiles wrongly.

use super::{
    Node, Script, Type, ancestors, children, descendants, is_function, list, operator, part, without_parentheses,
};

impl Script<'_> {
    /// `all` is every node of the script.
    pub(super) fn shape_constructs(&self, node: Node, all: &[Node]) -> Vec<String> {
        let mut found = Vec::new();
        let mut note = |is_so: bool, what: &str| found.extend(is_so.then(|| what.to_owned()));
        match node.kind() {
            "binary_expression" | "unary_expression" => return self.operation_constructs(node),
            "assignment_statement" if !is_declaration(node) => return self.assignment_constructs(node, all),
            "table_constructor" => {
                let fields = children(node);
                let is_keyed = |field: &Node| part(*field, "name").is_some();
                let is_call = |field: &Node| part(*field, "value").is_some_and(|value| self.may_give_several(value));
                let last_plain = fields.iter().rfind(|field| !is_keyed(field));
                note(true, "{");
                if let Some(last) = fields.last().filter(|last| is_keyed(last)) {
                    let ends_in_call = part(*last, "value").is_some_and(is_open_ended);
                    note(last_plain.is_some() && ends_in_call, "{x, k = f()}");
                    note(last_plain.is_some_and(is_call), "{f(), k = x}");
                }
            }
            "function_call" => return self.call_shapes(node, all),
            "parenthesized_expression" => {
                let inner = without_parentheses(node);
                let is_own_call = inner.kind() == "function_call" && self.library_call(inner).is_none();
                let is_argument = node.parent().is_some_and(|up| up.kind() == "arguments");
                note(is_own_call && is_argument && self.gives_all_values(node), "g((f()))");
            }
            "for_statement" | "while_statement" | "repeat_statement" => {
                let clause = part(node, "clause").filter(|clause| clause.kind() == "for_numeric_clause");
                let bounds = clause.map(children).unwrap_or_default();
                note(true, node.kind().trim_end_matches("_statement"));
                note(bounds.iter().skip(1).any(|&bound| self.type_of(bound) == Type::Text), "text as a bound of `for`");
                let is_downwards = clause.and_then(|clause| part(clause, "step")).is_some_and(|by| operator(by) == "-");
                note(is_downwards && self.fills_a_sorted_list(node, all), "sorting a list that was filled backwards");
                note(node.kind() == "while_statement" && self.has_closure_over_local(node), "a closure in `while`");
                note(
                    node.kind() == "for_statement" && self.captures_before_a_branch(node, all),
                    "a closure in `for`, before a branch",
                );
            }
            "for_generic_clause" => {
                let first = list(node, "expression_list").first().copied();
                note(first.is_some_and(starts_with_call_as_operand), "for x in (f() .. y):gmatch(p)");
            }
            "function_declaration" => {
                let library = part(node, "name").and_then(|name| part(name, "table"));
                note(library.is_some_and(|library| self.text(library) == "string"), "a string method of its own");
            }
            "identifier" => note(self.text(node) == "__len", "__len"),
            _ => {}
        }
        if let ("expression_list", [only]) = (node.kind(), &children(node)[..])
            && node.parent().is_some_and(|up| up.kind() == "return_statement")
        {
            found.extend(ends_in_call_or_table(*only).then(|| "return a or f()".to_owned()));
        }
        found
    }

    fn operation_constructs(&self, node: Node) -> Vec<String> {
        let (symbol, operands) = (operator(node), children(node));
        let has_text = |test: &dyn Fn(&str) -> bool| operands.iter().flat_map(|&one| self.texts(one)).any(|t| test(&t));
        let mut found = vec![symbol.to_owned()];
        let mut note = |is_so: bool, what: &str| found.extend(is_so.then(|| what.to_owned()));
        match symbol {
            "^" => {
                let exponent = part(node, "right").map(|exponent| self.type_of(exponent));
                note(exponent != Some(Type::Whole), "^ with a fraction");
            }
            "+" | "-" | "*" | "/" | "%" => {
                note(operands.iter().any(|&one| self.type_of(one) == Type::Text), "arithmetic on text");
                note(has_text(&|text| text.len() > 1 && text.starts_with('0')), "arithmetic on a leading zero");
            }
            "<" | "<=" | ">" | ">=" => note(has_text(&|text| !text.is_ascii()), "ordering non-ASCII text"),
            "==" | "~=" => note(operands.iter().any(|&one| self.text(one) == "math.huge"), "== math.huge"),
            ".." => found.extend(operands.iter().filter_map(|&operand| self.as_text(operand))),
            _ => {}
        }
        found
    }

    /// The construct of turning this into text, if it may be a number. A long one has more than a few digits.
    pub(super) fn as_text(&self, value: Node) -> Option<String> {
        let what = match self.type_of(value) {
            Type::Text | Type::Boolean => return None,
            Type::Table | Type::Unknown => "any value",
            held if held == Type::Fraction || self.reaches(value, 1e14) => "a long number",
            _ => "a short number",
        };
        Some(format!("{what} as text"))
    }

    fn assignment_constructs(&self, node: Node, all: &[Node]) -> Vec<String> {
        let (targets, values) = (list(node, "variable_list"), list(node, "expression_list"));
        let mut found = Vec::new();
        for (position, &target) in targets.iter().enumerate() {
            let mut note = |is_so: bool, what: &str| found.extend(is_so.then(|| what.to_owned()));
            let name = self.text(target);
            let mentions_it = |other: &Node| self.names(*other).contains(&name);
            if target.kind() == "identifier" && targets.len() > 1 && self.declaration(name, all).is_some() {
                note(values.iter().skip(position + 1).any(mentions_it), "a, b = b, a");
                note(targets[..position].iter().any(mentions_it), "t[i], i = v, i + 1");
            }
            if target.kind() == "identifier" {
                let is_local = self.declaration(name, all).is_some();
                let value = values.get(position).map(|&value| without_parentheses(value));
                note(!is_local, "assigning to a global");
                note(is_local && value.is_some_and(|value| operator(value) == "and"), "x = a and b");
            }
            let (Some(table), Some(key)) = (part(target, "table"), part(target, "field")) else { continue };
            if values.get(position).is_some_and(|value| value.kind() == "nil") {
                let table = self.text(table);
                let traverses_it = |clause: Node| {
                    let names = self.names(clause);
                    names.contains(&table) && (names.contains(&"pairs") || names.contains(&"next"))
                };
                note(ancestors(node).filter_map(|up| part(up, "clause")).any(traverses_it), "clearing inside `pairs`");
                let is_reordered = self.is_given_to(&["table.sort", "table.remove"], table, all);
                note(operator(key) == "#" && is_reordered, "t[#t] = nil");
            }
        }
        found
    }

    fn call_shapes(&self, node: Node, all: &[Node]) -> Vec<String> {
        let Some((name, arguments)) = self.library_call(node) else { return Vec::new() };
        let mut found = Vec::new();
        let is_returned = ancestors(node).nth(1).is_some_and(|up| up.kind() == "return_statement");
        if is_returned && node.parent().is_some_and(|list| children(list).len() == 1) && self.may_give_several(node) {
            let own_name = ancestors(node).find(is_function).and_then(|function| part(function, "name"));
            let is_mentioned =
                |name: Node| all.iter().any(|&other| other != name && self.text(other) == self.text(name));
            found.extend(own_name.is_none_or(is_mentioned).then(|| "a helper's tail call to a library".to_owned()));
        }
        if (name == "pcall" || name == "xpcall") && self.has_shared_local(all) {
            found.push("pcall beside a closure".to_owned());
        }
        if let ("tostring" | "table.concat", Some(&value)) = (name.as_str(), arguments.first()) {
            found.extend(self.as_text(value));
        }
        found
    }

    fn may_give_several(&self, node: Node) -> bool {
        let Some((name, arguments)) = self.library_call(node) else { return is_open_ended(node) };
        let captures = |least| {
            let patterns = arguments.get(1).map(|&pattern| self.texts(pattern)).unwrap_or_default();
            patterns.iter().any(|pattern| pattern.matches('(').count() >= least)
        };
        match name.as_str() {
            "unpack" => true,
            "select" => arguments.first().is_some_and(|&first| self.type_of(first) != Type::Text),
            "string.byte" => arguments.len() == 3,
            "string.find" => captures(1),
            "string.match" => captures(2),
            _ => false,
        }
    }

    /// The first `local` or parameter list that has this name.
    fn declaration<'n>(&self, name: &str, all: &[Node<'n>]) -> Option<Node<'n>> {
        all.iter().copied().find(|&node| self.declared(node).contains(&name))
    }

    fn declared(&self, node: Node) -> Vec<&str> {
        let names = match node.kind() {
            "parameters" => children(node),
            "assignment_statement" if is_declaration(node) => list(node, "variable_list"),
            "variable_declaration" => list(node, "variable_list"),
            _ => Vec::new(),
        };
        names.into_iter().map(|name| self.text(name)).collect()
    }

    /// Whether a function inside the loop mentions a local of the loop's body.
    fn has_closure_over_local(&self, node: Node) -> bool {
        let (inside, home) = (descendants(node), ancestors(node).find(is_function));
        let own = inside
            .iter()
            .filter(|&&inner| !self.declared(inner).is_empty() && ancestors(inner).find(is_function) == home);
        let locals: Vec<&str> = own.flat_map(|&inner| self.declared(inner)).collect();
        inside.iter().filter(|inner| is_function(inner)).flat_map(|&f| self.names(f)).any(|name| locals.contains(&name))
    }

    /// Whether a function inside the loop mentions a local from before it, and an `if` or another loop comes after it.
    fn captures_before_a_branch(&self, node: Node, all: &[Node]) -> bool {
        let is_older = |name| self.declaration(name, all).is_some_and(|local| local.end_byte() <= node.start_byte());
        let is_later_branch = |other: &Node| {
            other.start_byte() >= node.end_byte()
                && matches!(other.kind(), "if_statement" | "for_statement" | "while_statement" | "repeat_statement")
        };
        let closures = descendants(node).into_iter().filter(is_function);
        closures.flat_map(|closure| self.names(closure)).any(is_older) && all.iter().any(is_later_branch)
    }

    /// Whether a function's local is assigned again, and a function inside that one mentions it.
    fn has_shared_local(&self, all: &[Node]) -> bool {
        let assignments = all.iter().filter(|node| node.kind() == "assignment_statement" && !is_declaration(**node));
        assignments.flat_map(|&node| list(node, "variable_list")).any(|target| {
            let name = self.text(target);
            let home = self.declaration(name, all).and_then(|declaration| ancestors(declaration).find(is_function));
            let inside = home.map(descendants).unwrap_or_default();
            inside.into_iter().skip(1).filter(is_function).any(|function| self.names(function).contains(&name))
        })
    }

    fn fills_a_sorted_list(&self, node: Node, all: &[Node]) -> bool {
        let targets = descendants(node).into_iter().flat_map(|inner| list(inner, "variable_list"));
        let mut tables = targets.filter_map(|target| part(target, "table"));
        tables.any(|table| self.is_given_to(&["table.sort"], self.text(table), all))
    }

    fn is_given_to(&self, functions: &[&str], table: &str, all: &[Node]) -> bool {
        all.iter().filter_map(|&node| self.library_call(node)).any(|(name, arguments)| {
            functions.contains(&name.as_str()) && arguments.first().is_some_and(|&first| self.text(first) == table)
        })
    }
}

fn is_declaration(assignment: Node) -> bool {
    assignment.parent().is_some_and(|up| up.kind() == "variable_declaration")
}

fn is_open_ended(node: Node) -> bool {
    matches!(node.kind(), "function_call" | "vararg_expression")
}

/// Whether the first thing that it evaluates is a call which is the left operand of an operator.
fn starts_with_call_as_operand(node: Node) -> bool {
    let chain = std::iter::successors(Some(node), |&outer| children(outer).first().copied().map(without_parentheses));
    let chain: Vec<Node> = chain.collect();
    let is_strict_operation =
        |node: Node| node.kind() == "binary_expression" && !matches!(operator(node), "and" | "or");
    chain.windows(2).any(|pair| is_strict_operation(pair[0]) && pair[1].kind() == "function_call")
}

/// Whether it is an `and` or `or` whose last operand is a call or a table constructor.
fn ends_in_call_or_table(node: Node) -> bool {
    let (mut last, mut is_logical) = (without_parentheses(node), false);
    while let ("and" | "or", Some(right)) = (operator(last), part(last, "right")) {
        (last, is_logical) = (without_parentheses(right), true);
    }
    is_logical && matches!(last.kind(), "function_call" | "table_constructor")
}
