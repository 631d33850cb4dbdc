//! A kind of failure, told by what its input needs and by how its answer is wrong.

use std::collections::BTreeSet;

use serde::Deserialize;

use super::symptom::{Shape, Symptom};

/// What an input must have in it to fail in some way, and how that then shows.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Pattern {
    /// Traits, by the names that a campaign's summary gives them.
    pub needs: BTreeSet<String>,
    /// Any of these.
    pub shows: Vec<Symptom>,
    #[serde(default)]
    pub relation: Relation,
    /// Words of the engine's error, if it gives one.
    #[serde(default)]
    pub says: String,
    /// How the path of every difference ends.
    #[serde(default)]
    pub at: String,
    /// How what the engine has at every difference starts.
    #[serde(default)]
    pub gives: String,
    /// If set, every difference is between two numbers, and is at most this share of the right one.
    pub within: Option<f64>,
    /// Whether it shows only on some runs of one input.
    #[serde(default)]
    pub racy: bool,
}

/// How the wrong answer stands to the right one.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Relation {
    /// It differs only in what the first operator to go wrong can change.
    #[default]
    WithinOperator,
    /// It is the right answer to the same input with every number rounded to a double.
    Rounded,
    /// It is wrong as another failure was: in this shape, or with an error that has this gist.
    #[serde(skip)]
    Like { shape: Option<Shape>, gist: String },
}
