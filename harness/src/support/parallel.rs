//! Work on several threads, with results in the order of the input.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use anyhow::Result;

use super::interrupt::{self, Interrupted};

/// Maps `items` on up to `jobs` threads. No more work starts after Ctrl-C, an error, or a result that `is_last`, and an
/// item that was left out or cut short has `None`.
pub fn map_until<T: Sync, R: Send>(
    items: &[T],
    jobs: usize,
    work: impl Fn(&T) -> Result<R> + Sync,
    is_last: impl Fn(&R) -> bool + Sync,
) -> Result<Vec<Option<R>>> {
    let (next, stop) = (AtomicUsize::new(0), AtomicBool::new(false));
    let worker = || {
        let mut done = Vec::new();
        while !stop.load(Ordering::Relaxed) && !interrupt::requested() {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(index) else { break };
            let result = work(item);
            stop.fetch_or(result.as_ref().map_or(true, &is_last), Ordering::Relaxed);
            done.push((index, result));
        }
        done
    };
    let done: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> = (1..jobs.min(items.len())).map(|_| scope.spawn(worker)).collect();
        let own = worker();
        let joined = threads.into_iter().map(|thread| thread.join().unwrap_or_else(|p| std::panic::resume_unwind(p)));
        joined.flatten().chain(own).collect()
    });
    let mut results: Vec<Option<R>> = items.iter().map(|_| None).collect();
    for (index, result) in done {
        match result {
            Err(error) if error.is::<Interrupted>() => {}
            result => results[index] = Some(result?),
        }
    }
    Ok(results)
}

/// Maps all of `items`, or fails.
pub fn map<T: Sync, R: Send>(items: &[T], jobs: usize, work: impl Fn(&T) -> Result<R> + Sync) -> Result<Vec<R>> {
    Ok(map_until(items, jobs, work, |_| false)?.into_iter().collect::<Option<_>>().ok_or(Interrupted)?)
}
