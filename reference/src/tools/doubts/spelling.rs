//! Numbers and characters that engines read in different ways. Each function takes JSON text.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use unicode_general_category::{GeneralCategory, get_general_category};

use crate::base::quoted::Quoted;
use crate::data::json;
use crate::data::value::Value;
use crate::run::trace::Execution;

/// The text with `0` in place of each number that is spelt `-0`.
pub fn without_integer_minus_zero(text: &str) -> String {
    let (mut other, mut copied) = (String::new(), 0);
    for number in numbers(text) {
        if &text[number.clone()] == "-0" {
            other += &text[copied..number.start];
            copied = number.start + 1;
        }
    }
    other + &text[copied..]
}

/// An engine that keeps all the digits of a whole number outside int64 tells two apart that have one double.
pub fn numbers_of_one_double(texts: [&str; 3]) -> Option<String> {
    let mut by_double = BTreeMap::new();
    for text in texts {
        for number in numbers(text) {
            let digits = &text[number];
            if digits.contains(['.', 'e', 'E']) || digits.parse::<i64>().is_ok() {
                continue;
            }
            let Ok(double) = digits.parse::<f64>() else { continue };
            let first = *by_double.entry(double.to_bits()).or_insert(digits);
            if first != digits {
                return Some(format!("whether {first} and {digits}, which are outside int64, are one number"));
            }
        }
    }
    None
}

/// Where the numbers are.
fn numbers(text: &str) -> Vec<Range<usize>> {
    let (bytes, mut numbers) = (text.as_bytes(), Vec::new());
    let (mut position, mut is_in_string) = (0, false);
    while position < bytes.len() {
        match bytes[position] {
            b'\\' if is_in_string => position += 1,
            b'"' => is_in_string = !is_in_string,
            b'-' | b'0'..=b'9' if !is_in_string => {
                let length = bytes[position..].iter().take_while(|byte| b"+-.0123456789eE".contains(byte)).count();
                numbers.push(position..position + length);
                position += length - 1;
            }
            _ => {}
        }
        position += 1;
    }
    numbers
}

/// Those that Unicode 15 had not assigned.
pub fn recent_code_points(texts: [&str; 3]) -> BTreeSet<char> {
    let mut recent = BTreeSet::new();
    for text in texts {
        if text.is_ascii() && !text.contains("\\u") {
            continue;
        }
        // Writing it out again undoes the escapes.
        let plain = json::parse::<Value>(text).unwrap_or_default().to_string();
        recent.extend(plain.chars().filter(|&one| get_general_category(one) == GeneralCategory::Unassigned));
    }
    recent
}

/// Whether an error or a warning shows one of those code points.
pub fn in_messages(recent: &BTreeSet<char>, outcome: &Execution) -> Option<String> {
    let mut messages: Vec<String> = outcome.warnings().iter().map(ToString::to_string).collect();
    messages.extend(outcome.result.as_ref().err().map(ToString::to_string));
    for &one in recent {
        let quoted = Quoted(&one.to_string()).to_string();
        if messages.iter().any(|message| message.contains(quoted.trim_matches('"'))) {
            return Some(format!("how a quoted name shows U+{:04X}", u32::from(one)));
        }
    }
    None
}
