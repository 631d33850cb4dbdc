//! The values that a script has at hand, and so can pick by chance, as in `arms[math.random(#arms)]`.

use std::collections::BTreeSet;

use crate::builtin::transform_by_lua::syntax::{Syntax, descendants};
use crate::data::value::Value;
use crate::operator::input::OperatorInput;

/// The names through which a script can come by a string that is neither written in it nor given to it.
const MAKE_TEXT: &str = "_G _VERSION char concat find format getfenv getmetatable gfind gmatch gsub load loadstring \
                         lower match pcall rep reverse string sub table tostring type upper xpcall";

#[derive(Default)]
pub struct Stock {
    texts: BTreeSet<String>,
    /// By their bits.
    numbers: BTreeSet<u64>,
    can_make_text: bool,
}

impl Stock {
    pub fn of(syntax: &Syntax, input: &OperatorInput) -> Self {
        // An escape or a long string is not the text that it stands for.
        let can_make_text = ["..", "\\", "[[", "[="].iter().any(|sign| syntax.source().contains(sign));
        let mut stock = Self { can_make_text, texts: [String::new()].into(), ..Self::default() };
        for node in descendants(syntax.root()) {
            let text = syntax.text(node);
            match node.kind() {
                "identifier" if MAKE_TEXT.split(' ').any(|name| name == text) => stock.can_make_text = true,
                // A name may be the key of a table.
                "identifier" | "string_content" => _ = stock.texts.insert(text.to_owned()),
                "number" => stock.numbers.extend(text.parse().map(f64::to_bits)),
                _ => {}
            }
        }
        for value in input.common.values().chain(input.columns.values().flatten()) {
            stock.add(value);
        }
        stock
    }

    fn add(&mut self, value: &Value) {
        self.texts.extend(value.as_str().map(str::to_owned));
        self.numbers.extend(value.as_f64().map(f64::to_bits));
        for entry in value.as_list().into_iter().flatten() {
            self.add(entry);
        }
        for (key, entry) in value.as_map().into_iter().flatten() {
            self.texts.insert(key.clone());
            self.add(entry);
        }
    }

    pub fn has_number(&self, number: f64) -> bool {
        self.numbers.contains(&number.to_bits())
    }

    pub fn may_give_text(&self, text: &str) -> bool {
        self.can_make_text || self.texts.contains(text)
    }
}
