//! Work on several threads that is heard of in the order of its input, however long that is.

use std::sync::{Mutex, PoisonError, mpsc};

/// Does `work` on `jobs` threads, and gives each result to `hear` on this one. No more than `ahead` results wait.
pub fn in_order<T, R: Send>(
    items: impl Iterator<Item = T> + Send,
    jobs: usize,
    ahead: usize,
    work: impl Fn(T) -> R + Sync,
    mut hear: impl FnMut(R),
) {
    let (items, work) = (&Mutex::new(items.fuse()), &work);
    let (queue, turns) = mpsc::sync_channel(ahead);
    std::thread::scope(|scope| {
        for _ in 0..jobs.max(1) {
            let queue = queue.clone();
            scope.spawn(move || {
                loop {
                    // An item and its place in the queue are taken under one lock, which keeps the order.
                    let mut items = items.lock().unwrap_or_else(PoisonError::into_inner);
                    let (Some(item), (done, turn)) = (items.next(), mpsc::channel()) else { return };
                    if queue.send(turn).is_err() {
                        return;
                    }
                    drop(items);
                    let _ = done.send(work(item));
                }
            });
        }
        drop(queue);
        // A turn that gives nothing was a panic, which the scope passes on.
        for result in turns.into_iter().map_while(|turn| turn.recv().ok()) {
            hear(result);
        }
    });
}
