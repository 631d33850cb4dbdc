//! Lua operators. Each script returns one expression, whose meaning is specified for nil and for its input's kind. Some
//! also keep state.

use serde_json::json;

use super::builder::{Builder, Field};
use super::values::Kind::{self, Id, Number, Scalar, Table, Text};
use crate::model::config::Side;

/// The kinds that it takes, the expression with `@` for its input, the kind that it gives (or else its input's), and
/// whether it takes nil without an error.
type Expression = (&'static [Kind], &'static str, Option<Kind>, bool);

const ANY: &[Kind] = &[Number, Text, Scalar, Table];

const PER_ITEM: &[Expression] = &[
    (ANY, "@", None, true),
    (ANY, "@ == nil", Some(Scalar), true),
    (ANY, "type(@)", Some(Text), true),
    (ANY, "nil", Some(Scalar), true),
    (ANY, "@ or nil", None, true),
    (ANY, "{1, @}", Some(Table), true),
    (ANY, "{k = @}", Some(Table), true),
    (&[Id], "@", Some(Number), true),
    (&[Number], "@ + 1", Some(Number), false),
    (&[Number], "@ * @", Some(Number), false),
    (&[Number], "-@", Some(Number), false),
    (&[Number], "1 / @", Some(Number), false),
    (&[Number], "{1 / @}", Some(Table), false),
    (&[Number], "math.floor(@)", Some(Number), false),
    (&[Number], "math.max(@, 1)", Some(Number), false),
    (&[Number], "@ > 1 and @ or nil", Some(Number), false),
    // Adding zero takes the sign from a negative zero, whose text is unspecified.
    (&[Number], "tostring(@ and @ + 0)", Some(Text), true),
    (&[Number], "@ == 2 and error('no') or @", Some(Number), true),
    (&[Text], "#(@ .. '')", Some(Number), false),
    (&[Text], "@ .. '!'", Some(Text), false),
    (&[Text], "string.rep(@, 2)", Some(Text), false),
];

/// A column may have holes, so these never ask for its length or return it.
const PER_COLUMN: &[Expression] =
    &[(ANY, "@[1]", None, true), (ANY, "@[2] == nil", Some(Scalar), true), (ANY, "{k = @[3]}", Some(Table), true)];

/// Bodies that change a global, with `@` for the input and `§` for the expression. The engine must set the input again for
/// the next row, and undo the rest for the next request, even if this one fails.
const WITH_STATE: &[&str] = &[
    "local y = § @ = nil return y",
    "turn = (turn or 0) + 1 local y = § if turn == 2 then return nil end return y",
    "if busy then return nil end busy = true local y = § if @ == 2 then error('no') end busy = nil return y",
];

impl Builder<'_> {
    pub fn lua(&mut self) {
        self.start("transform_by_lua");
        let per_item = !self.dice.chance(30);
        let from = if self.dice.chance(25) { Side::Common } else { Side::Item };
        let usable = |(kinds, ..): &&Expression| self.fields.iter().any(|f| f.side == from && kinds.contains(&f.kind));
        let expressions = if per_item || from == Side::Common { PER_ITEM } else { PER_COLUMN };
        let (kinds, expression, gives, takes_nil) =
            *self.dice.pick(&expressions.iter().filter(usable).collect::<Vec<_>>());

        let input = self.input(from, kinds, takes_nil);
        let to = if per_item { Side::Item } else { Side::Common };
        self.output(to, gives.unwrap_or(input.kind), true, false);
        if self.dice.chance(10) {
            // It gets no value, which must be written as nil.
            self.output(to, Scalar, true, false);
        }
        // What a global holds from one shard to the next is unspecified.
        let has_state = self.dice.chance(25);
        let body = if has_state { self.dice.pick(WITH_STATE) } else { "return §" };
        self.script(per_item, &body.replace('§', expression).replace('@', &global(&input)));
        if per_item && !has_state {
            self.maybe_shard();
        }
    }

    /// A branch's condition, as Apple compiles it.
    pub fn lua_condition(&mut self, guard: &str) {
        self.start("transform_by_lua");
        let input = self.input(Side::Common, &[Number], true);
        self.declare(Side::Common, "output", guard);
        self.operator["for_branch_control"] = json!(true);
        let other = self.dice.pick(&["nil", "1"]);
        self.script(false, &format!("return {} == {other}", global(&input)));
    }

    fn script(&mut self, per_item: bool, body: &str) {
        self.operator["lua_script"] = json!(format!("function f() {body} end"));
        self.operator[if per_item { "function_for_item" } else { "function_for_common" }] = json!("f");
    }
}

fn global(field: &Field) -> String {
    let is_identifier = field.name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    if is_identifier { field.name.clone() } else { format!("_G[ [[{}]] ]", field.name) }
}
