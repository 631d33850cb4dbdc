//! Keeps the text of what has not changed, so that a diff shows only what has.

use crate::judge::compare::differences;
use crate::support::exact::read_exactly;
use crate::support::layout::Node;

/// `new`, with the key order and the number spellings of `old` wherever `old` would accept it.
pub(crate) fn keep<'a>(old: Node<'a>, new: Node<'a>) -> Node<'a> {
    match (old, new) {
        (Node::Object(old), Node::Object(new)) => {
            let mut new: Vec<_> = new.into_iter().map(Some).collect();
            let positions: std::collections::HashMap<String, usize> =
                new.iter().flatten().zip(0..).map(|((key, _), position)| (key.clone(), position)).collect();
            let mut entries = Vec::new();
            for (key, old) in old {
                let same = positions.get(&key).and_then(|&position| new[position].take());
                entries.extend(same.map(|(key, new)| (key, keep(old, new))));
            }
            entries.extend(new.into_iter().flatten());
            Node::Object(entries)
        }
        (Node::List(old), Node::List(new)) => {
            let mut old = old.into_iter();
            let kept = |new| match old.next() {
                Some(old) => keep(old, new),
                None => new,
            };
            Node::List(new.into_iter().map(kept).collect())
        }
        (Node::Scalar(old), Node::Scalar(new)) if accepts(old, new) => Node::Scalar(old),
        (_, new) => new,
    }
}

/// Whether an engine that prints `new` meets the expectation `old`.
fn accepts(old: &str, new: &str) -> bool {
    match (pine_reference::json::parse(old), read_exactly(new)) {
        (Ok(old), Ok(new)) => differences("", &old, &new).is_empty(),
        _ => false,
    }
}
