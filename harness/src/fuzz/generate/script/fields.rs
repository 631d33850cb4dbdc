//! The inputs that a generated script can mention.

use serde_json::{Value, json};

pub(super) struct Field {
    pub name: &'static str,
    /// Whether the script sees a list of these values, which is never empty.
    pub is_column: bool,
    pub may_be_nil: bool,
    /// A value for each number.
    pub value: fn(usize) -> Value,
}

const fn field(name: &'static str, value: fn(usize) -> Value) -> Field {
    Field { name, is_column: false, may_be_nil: false, value }
}

fn one_of(number: usize, texts: &[&str]) -> Value {
    json!(texts[number % texts.len()])
}

pub(super) const ALL: &[Field] = &[
    field("clicks", |n| json!(n % 1000)),
    field("delta", |n| json!((n % 41) as i64 - 20)),
    field("price", |n| json!((25 + n % 4000) as f64 / 100.0)),
    field("day", |n| json!(20_250_101 + n % 28 + n % 12 * 100)),
    field("millis", |n| json!(1_700_000_000_000 + n as u64 * 86_413)),
    field("active", |n| json!(n % 3 != 0)),
    field("title", |n| one_of(n, &["Red Shoe 42", "lamp", "", "a.b-c", " tea  set ", "USB-C (2m)", "x", "50% off"])),
    field("path", |n| one_of(n, &["home,garden,tools", "k=1,j=22", "a,,b", "one", "cat/sub/7", ",", "b2,a10,b1"])),
    field("brand", |n| one_of(n, &["Öko Bär", "ÉCLAIR", "чай", "绿茶 Tea", "naïve", "zeta"])),
    field("bid", |n| one_of(n, &["5", "12.5", "-3", "0.25", " 8 ", "1200"])),
    field("rate", |n| one_of(n, &["4e-3", "2E2", "1.5e1", "7e+0"])),
    field("code", |n| one_of(n, &["017", "0042", "010", "7"])),
    field("weights", |n| json!({"new": n % 7, "sale": n % 5 + 1, "top": n % 11})),
    Field { may_be_nil: true, ..field("stock", |n| if n % 7 < 2 { Value::Null } else { json!(n % 5) }) },
    Field {
        may_be_nil: true,
        ..field("discount", |n| if n % 5 < 2 { Value::Null } else { json!((n % 9) as f64 / 8.0) })
    },
    Field { may_be_nil: true, ..field("tag", |n| json!([3, "sale", true, null, 0.5, false, ""])[n % 7].clone()) },
    Field { is_column: true, ..field("counts", |n| json!(n % 97)) },
    Field { is_column: true, ..field("labels", |n| one_of(n, &["toy", "Book", "art", "toy", "b2", "game", "Art"])) },
];
