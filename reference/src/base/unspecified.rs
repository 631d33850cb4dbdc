//! What a Lua script can rely on although the specification leaves it open.

use std::fmt;

use crate::base::quoted::Quoted;

/// How many random numbers of each call the first ways of drawing fix.
pub(crate) const DRAWS_IN_A_CORNER: usize = 4;
/// Ways from 1 to this put those draws at the ends of their ranges, in every combination.
pub(crate) const CORNERS: usize = 1 << DRAWS_IN_A_CORNER;
/// The ways that follow, up to this one, move one draw of a corner to the middle of its range.
pub(crate) const WAYS_NEAR_CORNERS: usize = CORNERS * (1 + DRAWS_IN_A_CORNER);

/// A kind of choice that right engines make differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "a variant's words say what it is")]
pub enum Ground {
    #[error("the order of `pairs` or `next`")]
    TraversalOrder,
    #[error("the order of entries that tie in `table.sort`")]
    SortTies,
    #[error("a comparison function that is not a strict order")]
    SortOrder,
    #[error("which way an exact half is rounded in the text of a number")]
    ExactHalf,
    #[error("what `string.format` makes of a value that does not fit, such as nil for %s or a negative for %x")]
    FormatArgument,
    #[error("the text of NaN, an infinity, negative zero, a table or a function")]
    SpecialText,
    #[error("the text of an error")]
    ErrorText,
    #[error("the length of a table with holes")]
    Holes,
    #[error("a fraction as a position or count")]
    FractionalPosition,
    #[error("a position below 1 in a list")]
    PositionBelowOne,
    #[error("a zero byte, %f or an unknown class in a pattern, or a stray % in a replacement")]
    Pattern,
    #[error("which numbers `math.random` gives")]
    Random,
    #[error("something that Lua 5.1 deprecates or lacks, or that an engine need not offer")]
    Dialect,
    #[error("a returned table with holes or mixed keys, or a returned string that is not UTF-8")]
    Returned,
    #[error("the last digits of `^` or of an inexact `math` function")]
    LastDigits,
    #[error("an escape that Lua 5.1 does not list")]
    Escape,
    #[error("a `for` step of 0, or an assignment to the variable of a `for`")]
    Loop,
    #[error("what a traversal visits after a new key is set")]
    NewKey,
    #[error("a key that a table constructor has twice")]
    KeyTwice,
    #[error("the order in which operands are evaluated or assignments made")]
    EvaluationOrder,
    #[error("what `xpcall` returns when its handler fails")]
    FailedHandler,
    #[error("an argument for which the manual gives no result, such as a position beyond 32 bits")]
    Argument,
    #[error("when a weak table loses an entry")]
    WeakTable,
    #[error("an input or assignment that replaces the script's own function")]
    OwnName,
    #[error("a VM's limit on the depth of calls, or on the number of values or variables")]
    VmLimit,
    #[error("how often the script's top level runs")]
    TopLevel,
    #[error("what a global holds from one shard to another")]
    Shards,
}

impl Ground {
    /// How many other ways of making the choice are tried, for a script that is given so many rows. The code that meets
    /// the choice says what each is.
    pub(crate) fn other_ways(self, rows: usize) -> usize {
        match self {
            // Many rows make a run slow, and try many numbers in each.
            Ground::Random => WAYS_NEAR_CORNERS + (200_000 / rows.max(1)).clamp(48, 384),
            Ground::LastDigits => 26,
            Ground::TraversalOrder => 12,
            Ground::FormatArgument => 3,
            Ground::SortTies | Ground::Holes | Ground::ExactHalf | Ground::FractionalPosition => 2,
            Ground::Pattern | Ground::Returned | Ground::KeyTwice | Ground::EvaluationOrder => 2,
            _ => 1,
        }
    }
}

/// A place in a script at which another right engine could come to another outcome.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Unspecified {
    /// The operator that has the script.
    pub operator: String,
    /// The script's line, counted from 1. `None` if no one line is to blame, as for what the function returns.
    pub line: Option<usize>,
    /// What is left open there.
    pub ground: Ground,
}

impl fmt::Display for Unspecified {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "operator {}", Quoted(&self.operator))?;
        if let Some(line) = self.line {
            write!(f, ", line {line}")?;
        }
        write!(f, ": the outcome depends on {}, which is unspecified", self.ground)
    }
}
