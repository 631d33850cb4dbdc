//! Samples that are one Lua operator with a script of a few features, all of them well defined.

mod fields;
mod grammar;

use serde_json::{Value, json};

use super::values::Dice;
use grammar::{AWKWARD_EXPRESSIONS, AWKWARD_STATEMENTS, STATEMENTS};

pub(super) fn build(bytes: &[u8], max_rows: usize) -> Value {
    let mut writer = Writer { dice: Dice(bytes), locals: Vec::new() };
    let (script, output_count) = writer.script();
    let mut dice = writer.dice;

    let per_item = !dice.chance(35);
    // LuaJIT compiles a function after about a hundred calls.
    let row_count = if dice.chance(8) { 130 + dice.below(120) } else { 1 + dice.below(6) }.min(max_rows);
    let (mut common, mut items) = (json!({}), vec![json!({}); row_count]);
    let (mut common_input, mut item_input) = (Vec::new(), Vec::new());
    let words: Vec<&str> = script.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').collect();
    for field in fields::ALL.iter().filter(|field| words.contains(&field.name)) {
        let (start, step) = (dice.below(256) * 256 + dice.below(256), 1 + dice.below(256));
        let cell = |row: usize| (field.value)(start + row * step);
        if per_item == field.is_column {
            // What the other mode has in its rows.
            common[field.name] = if field.is_column { (0..row_count.min(6)).map(cell).collect() } else { cell(0) };
            common_input.push(field.name);
        } else {
            items.iter_mut().enumerate().for_each(|(row, item)| item[field.name] = cell(row));
            item_input.push(field.name);
        }
    }

    let side = if per_item { "item" } else { "common" };
    let (outputs, list) = (Vec::from_iter((1..=output_count).map(|n| format!("y{n}"))), format!("{side}_output"));
    let operator = json!({
        "type_name": "transform_by_lua",
        "lua_script": script,
        format!("function_for_{side}"): "f",
        "$metadata": {"common_input": common_input, "item_input": item_input, &list: outputs},
    });
    let config = json!({
        "pipeline_config": {"operators": {"op0": operator}},
        "pipeline_group": {"main": {"pipeline": ["op0"]}},
        "flow_contract": {list: outputs},
    });
    json!({"config": config, "data": {"common": common, "items": items}})
}

struct Writer<'a> {
    dice: Dice<'a>,
    /// The locals that statements have left, each with its sort.
    locals: Vec<(String, char)>,
}

impl Writer<'_> {
    /// The source, and how many values its function returns. At most one feature is awkward, so that a VM's trouble with
    /// one does not hide its trouble with another.
    fn script(&mut self) -> (String, usize) {
        let statement_count = self.dice.pick(&[0, 1, 1, 1, 2, 2, 3]);
        let (is_awkward, is_last_a_statement) = (self.dice.chance(45), self.dice.chance(30));
        let mut lines = vec!["function f()".to_owned()];
        for _ in 0..statement_count - usize::from(is_awkward && statement_count > 0) {
            let statement = self.dice.pick(STATEMENTS);
            lines.push(self.statement(statement));
        }
        if is_awkward && is_last_a_statement {
            let statement = self.dice.pick(AWKWARD_STATEMENTS);
            lines.push(self.statement(('x', statement)));
        }

        let mut results: Vec<String> = self.locals.iter().map(|(name, _)| name.clone()).collect();
        if is_awkward && !is_last_a_statement {
            let expression = self.dice.pick(AWKWARD_EXPRESSIONS);
            results.push(self.fill(expression, 1));
        } else if results.is_empty() {
            let sort = self.dice.pick(&['i', 'n', 's', 's', 'b']);
            results.push(self.expression(sort, 3));
        }
        let in_table = results.len() > 1 && self.dice.chance(60);
        let returned = results.join(", ");
        lines.push(if in_table { format!("return {{{returned}}}") } else { format!("return {returned}") });
        (lines.join("\n") + "\nend", if in_table { 1 } else { results.len() })
    }

    fn statement(&mut self, (sort, template): (char, &str)) -> String {
        let name = format!("v{}", self.locals.len() + 1);
        let statement = self.fill(&template.replace('@', &name), 2);
        self.locals.push((name, sort));
        statement
    }

    /// Puts an expression of at most this depth in each of a template's holes.
    fn fill(&mut self, template: &str, depth: usize) -> String {
        let mut pieces = template.split('§');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (sort, depth) = (char::from(piece.as_bytes()[0]), self.dice.below(depth + 1));
            text += &self.expression(sort, depth);
            text += &piece[1..];
        }
        text
    }

    fn expression(&mut self, sort: char, depth: usize) -> String {
        let (leaves, operations) = grammar::expressions(sort);
        if depth > 0 && !operations.is_empty() {
            let operation = self.dice.pick(operations);
            return self.fill(operation, depth - 1);
        }
        match self.locals.iter().rfind(|local| local.1 == sort) {
            Some((name, _)) if self.dice.chance(40) => name.clone(),
            _ => self.dice.pick(leaves).to_owned(),
        }
    }
}
