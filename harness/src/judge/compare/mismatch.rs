//! A failure, and the ways of summing it up.

use std::cmp::Ordering;

use pine_reference::Value;

use super::values::Difference;
use crate::model::{Failure, Shape, Symptom};
use crate::support::layout;
use crate::support::text::digest;

/// How an engine failed a case.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Mismatch {
    /// The kind of failure.
    pub symptom: Symptom,
    /// At least one.
    pub differences: Vec<Difference>,
    /// The closest of the expected outcomes.
    pub expected: Value,
    /// The actual one, in the same shape.
    pub actual: Value,
}

impl Mismatch {
    /// The first difference. If that is not all, a digest of the rest follows, so that any change changes the line.
    pub fn summary(&self) -> String {
        let all: Vec<String> = self.differences.iter().map(|found| without_addresses(&format!("{found:#}"))).collect();
        let first = without_addresses(&self.differences[0].to_string());
        match all.len() - 1 {
            0 if first == all[0] => first,
            0 => format!("{first} (#{:06x})", digest(&all[0]) >> 40),
            more => format!("{first} (and {more} more, #{:06x})", digest(&all.join("\n")) >> 40),
        }
    }

    /// In words, as reports keep it.
    pub fn to_failure(&self) -> Failure {
        /// Enough to see what went wrong, and small enough to keep for every case.
        const DIFF_BYTES: usize = 8000;
        let [expected, actual] = [&self.expected, &self.actual].map(|side| layout::to_file(side).unwrap_or_default());
        let mut config = similar::TextDiff::configure();
        let diff = config.timeout(std::time::Duration::from_secs(1)).diff_lines(&expected, &actual);
        let mut diff = diff.unified_diff().header("expected", "actual").to_string();
        if diff.len() > DIFF_BYTES {
            diff = format!("{}\n[...]\n", &diff[..diff.floor_char_boundary(DIFF_BYTES)]);
        }
        Failure { diff, ..self.in_short() }
    }

    /// As [`to_failure`](Self::to_failure), without the diff.
    pub(crate) fn in_short(&self) -> Failure {
        Failure {
            summary: self.summary(),
            diff: String::new(),
            twin: self.twin(),
            is_orderly: self.symptom.is_orderly(),
        }
    }

    /// For a crash, the summary that a time-out would have had, and the reverse.
    fn twin(&self) -> Option<String> {
        let other = match self.symptom {
            Symptom::Crash => Symptom::Hang,
            Symptom::Hang => Symptom::Crash,
            _ => return None,
        };
        Some(Difference::new("", &self.differences[0].expected, other.in_words()).to_string())
    }

    /// Less for one that is nearer to being right: the right outcome, then one of the right kind, then fewer differences.
    pub(crate) fn distance(&self) -> (u8, usize) {
        (rank(self.symptom), self.differences.len())
    }

    /// How a wrong result stands to the right one. `None` for any other symptom.
    pub(crate) fn shape(&self) -> Option<Shape> {
        if self.symptom != Symptom::WrongResult {
            return None;
        }
        let rows =
            |side: &Value| Vec::from_iter(side.get("output").get("items").as_list()?.iter().map(spelt_alike)).into();
        let (Some(mut right), Some(mut got)): (Option<Vec<String>>, Option<Vec<String>>) =
            (rows(&self.expected), rows(&self.actual))
        else {
            return Some(Shape::OtherValues);
        };
        let is_moved = right != got;
        right.sort();
        got.sort();
        Some(match got.len().cmp(&right.len()) {
            Ordering::Less => Shape::FewerRows,
            Ordering::Greater => Shape::MoreRows,
            Ordering::Equal if is_moved && right == got => Shape::OtherOrder,
            Ordering::Equal => Shape::OtherValues,
        })
    }

    /// The words of the engine's error that are no names, numbers or types. Empty if it gave none.
    pub(crate) fn gist(&self) -> String {
        const VARYING: &[&str] =
            &["bool", "string", "str", "list", "dict", "interface", "operator", "common", "in", "on"];
        let is_plain = |word: &&str| {
            let is_a_word = word.bytes().all(|byte| byte.is_ascii_alphabetic() || b"/_-".contains(&byte));
            word.len() > 1 && word.starts_with(char::is_alphabetic) && is_a_word && !VARYING.contains(word)
        };
        let line = self.engine_message().and_then(|message| message.lines().next()).unwrap_or("");
        let words = line.split(' ').map(|word| word.trim_end_matches([':', ',']));
        Vec::from_iter(words.filter(is_plain).take(8)).join(" ")
    }

    /// The engine's own error, if it gave one.
    pub(crate) fn engine_message(&self) -> Option<&str> {
        self.actual.get("error").get("message").as_str()
    }
}

/// The same text for a value however its numbers were spelt, such as `1e+17` and `100000000000000000`.
fn spelt_alike(value: &Value) -> String {
    match (value.as_f64(), value.as_list(), value.as_map()) {
        (Some(number), ..) => format!("{number:?}"),
        (_, Some(list), _) => format!("{:?}", Vec::from_iter(list.iter().map(spelt_alike))),
        (_, _, Some(map)) => {
            String::from_iter(map.iter().map(|(key, entry)| format!("{key:?}: {},", spelt_alike(entry))))
        }
        _ => value.to_string(),
    }
}

/// An engine that prints a Lua table's address prints another one on each run.
fn without_addresses(text: &str) -> String {
    let mut parts = text.split("0x");
    let first = parts.next().unwrap_or("").to_owned();
    parts.fold(first, |done, part| {
        let rest = part.trim_start_matches(|c: char| c.is_ascii_hexdigit());
        if part.len() - rest.len() >= 8 { done + "0x..." + rest } else { done + "0x" + part }
    })
}

/// An alternative of the same kind as the outcome says more than one of the other kind.
pub(super) fn rank(symptom: Symptom) -> u8 {
    match symptom {
        Symptom::ErrorForResult | Symptom::ResultForError => 2,
        Symptom::WrongResult | Symptom::WrongError => 1,
        _ => 0,
    }
}
