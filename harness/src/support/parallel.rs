//! Work on several threads, with results in the order of the input.

use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use rayon::iter::{ParallelBridge, ParallelIterator};

use super::interrupt::{self, Interrupted};

/// Maps `items` on up to `jobs` threads. No more work starts after Ctrl-C, an error, or a result that `is_last`, and an
/// item that was left out or cut short has `None`.
pub fn map_until<T: Sync, R: Send>(
    items: &[T],
    jobs: usize,
    work: impl Fn(&T) -> Result<R> + Sync,
    is_last: impl Fn(&R) -> bool + Sync,
) -> Result<Vec<Option<R>>> {
    let mut results: Vec<Option<Result<R>>> = items.iter().map(|_| None).collect();
    let stop = AtomicBool::new(false);
    let goes_on = || !stop.load(Ordering::Relaxed) && !interrupt::requested();
    let threads = rayon::ThreadPoolBuilder::new().num_threads(jobs.min(items.len()).max(1)).build()?;
    threads.install(|| {
        // A bridge hands the items out in their order.
        items.iter().zip(&mut results).take_while(|_| goes_on()).par_bridge().for_each(|(item, slot)| {
            let result = slot.insert(work(item));
            stop.fetch_or(result.as_ref().map_or(true, &is_last), Ordering::Relaxed);
        });
    });
    let unless_cut_short = |result| match result {
        Some(Err(error)) if anyhow::Error::is::<Interrupted>(&error) => Ok(None),
        result => Option::transpose(result),
    };
    results.into_iter().map(unless_cut_short).collect()
}

/// Maps all of `items`, or fails.
pub fn map<T: Sync, R: Send>(items: &[T], jobs: usize, work: impl Fn(&T) -> Result<R> + Sync) -> Result<Vec<R>> {
    Ok(map_until(items, jobs, work, |_| false)?.into_iter().collect::<Option<_>>().ok_or(Interrupted)?)
}
