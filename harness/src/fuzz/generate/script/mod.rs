//! Samples that are one Lua operator with a script of a few features, all of them well defined.

mod fields;
mod grammar;

use serde_json::{Value, json};

use super::values::Dice;
use fields::Field;
use grammar::{AWKWARD_EXPRESSIONS, AWKWARD_STATEMENTS, STATEMENTS, TURNING_STATEMENTS};

/// A script is hot after this many calls: wangshu compiles a function after 200, and LuaJIT after about 110.
const HOT: usize = 210;

/// With `has_session`, the rows may be spread over several requests to one engine.
pub(super) fn build(bytes: &[u8], max_rows: usize, has_session: bool) -> Value {
    let mut dice = Dice(bytes);
    let is_hot = dice.chance(20) && max_rows > HOT;
    let mut writer = Writer { dice, locals: Vec::new() };
    let (script, output_count) = writer.script(is_hot);
    let mut dice = writer.dice;

    let per_item = !dice.chance(if is_hot { 10 } else { 35 });
    let row_count = if is_hot { HOT + 20 + dice.below(60) } else { 1 + dice.below(6) }.min(max_rows);
    let (mut common, mut items) = (json!({}), vec![json!({}); row_count]);
    let mut operator = json!({"type_name": "transform_by_lua", "lua_script": script});
    let (mut common_input, mut item_input) = (Vec::new(), Vec::new());
    let words: Vec<&str> = script.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').collect();
    for field in fields::ALL.iter().filter(|field| words.contains(&field.name)) {
        let cell = cells(field, &mut dice, is_hot);
        let side = if per_item == field.is_column {
            // What the other mode has in its rows.
            common[field.name] = if field.is_column { (0..row_count.min(6)).map(cell).collect() } else { cell(0) };
            common_input.push(field.name);
            "common"
        } else {
            items.iter_mut().enumerate().for_each(|(row, item)| item[field.name] = cell(row));
            item_input.push(field.name);
            "item"
        };
        if field.may_be_nil {
            operator[format!("{side}_defaults")][field.name] = Value::Null;
        }
    }

    let side = if per_item { "item" } else { "common" };
    let (outputs, list) = (Vec::from_iter((1..=output_count).map(|n| format!("y{n}"))), format!("{side}_output"));
    operator[format!("function_for_{side}")] = json!("f");
    operator["$metadata"] = json!({"common_input": common_input, "item_input": item_input, &list: outputs});
    let config = json!({
        "pipeline_config": {"operators": {"op0": operator}},
        "pipeline_group": {"main": {"pipeline": ["op0"]}},
        "flow_contract": {list: outputs},
    });

    let request_count = if has_session { 2 + dice.below(7) } else { 1 };
    let parts = items.chunks(row_count.div_ceil(request_count));
    let mut requests = Vec::from_iter(parts.map(|items| json!({"common": common, "items": items})));
    let mut sample = json!({"config": config, "data": requests.pop()});
    if !requests.is_empty() {
        sample["session"] = json!({"before": requests});
    }
    sample
}

/// A field's value in each row. It may stay the same for a while, so that a VM compiles the script for that value alone,
/// and then meets nil, another type or the other branch.
fn cells(field: &Field, dice: &mut Dice, is_hot: bool) -> impl Fn(usize) -> Value + use<> {
    let (start, step, value) = (dice.below(1 << 16), 1 + dice.below(256), field.value);
    let same_until = dice.pick(&[0, if is_hot { HOT } else { 1 }]);
    move |row| value(start + row.saturating_sub(same_until) * step)
}

struct Writer<'a> {
    dice: Dice<'a>,
    /// The locals that statements have left, each with its sort.
    locals: Vec<(String, char)>,
}

impl Writer<'_> {
    /// The source, and how many values its function returns. At most one feature is awkward, so that a VM's trouble with
    /// one does not hide its trouble with another. A hot script has none, and is long enough to be compiled.
    fn script(&mut self, is_hot: bool) -> (String, usize) {
        let statement_count = self.dice.pick(&[0, 1, 1, 1, 2, 2, 3]);
        let (is_awkward, is_last_a_statement) = (self.dice.chance(55) && !is_hot, self.dice.chance(30));
        let mut lines = vec!["function f()".to_owned()];
        let turning_count = if is_hot { 2 } else { usize::from(self.dice.chance(15)) };
        for _ in 0..turning_count {
            let statement = self.dice.pick(TURNING_STATEMENTS);
            lines.push(self.statement(statement));
        }
        for _ in 0..statement_count - usize::from((is_awkward || is_hot) && statement_count > 0) {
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
