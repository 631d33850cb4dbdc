//! How large a sample is.

use rand_chacha::rand_core::RngCore;

/// The sizes at which engines tend to change their ways.
const THRESHOLDS: [usize; 10] = [12, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096];

/// The default is a small sample of one request.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::fuzz) struct Scale {
    /// The rows of the request, if they are many.
    pub rows: Option<usize>,
    /// The length of the pipeline, if it is long.
    pub operators: Option<usize>,
    /// Whether other requests run on the same engine, where it can take them.
    pub has_session: bool,
    /// No request has more rows.
    pub max_rows: Option<usize>,
    /// The family of enumerated cases that it is like, if any.
    pub family: Option<Family>,
}

#[derive(Clone, Copy, Debug)]
pub(in crate::fuzz) enum Family {
    Sequence,
    Graph,
}

impl Scale {
    /// A large or long round costs as much as dozens of small ones, so these shares give them about half of the time.
    pub fn choose(random: &mut impl RngCore, max_rows: usize) -> Self {
        let mut below = |bound: usize| random.next_u32() as usize % bound;
        let threshold = THRESHOLDS[below(THRESHOLDS.len())];
        let near = [threshold - 1, threshold, threshold + 1, threshold + below(threshold / 4)][below(4)];
        let rows = (below(100) < 3).then_some(near.min(max_rows));
        let operators = (below(100) < 3).then_some(7 + below(34));
        let last = below(100 * 400);
        let family = match last / 100 {
            0 => Some(Family::Graph),
            1..=20 => Some(Family::Sequence),
            _ => None,
        };
        Self { rows, operators, has_session: last % 100 < 30, max_rows: Some(max_rows), family }
    }
}
