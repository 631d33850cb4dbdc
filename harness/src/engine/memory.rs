//! Watching how much memory an engine holds. It needs Linux.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

const INTERVAL: Duration = Duration::from_millis(20);

/// Does `work`, and gives the resident bytes of a process group at even intervals meanwhile.
pub(super) fn watch<T>(group: u32, work: impl FnOnce() -> T) -> (T, Vec<u64>) {
    let (is_working, ended) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        let watcher = scope.spawn(move || {
            let mut readings = Vec::new();
            while ended.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                readings.push(resident_bytes(group));
            }
            readings
        });
        let done = work();
        drop(is_working);
        (done, watcher.join().unwrap_or_default())
    })
}

/// The whole group counts, since the engine may run behind a script.
fn resident_bytes(group: u32) -> u64 {
    let pages = |entry: std::fs::DirEntry| {
        let stat = std::fs::read_to_string(entry.path().join("stat")).ok()?;
        // These are the fields from the third on, as proc(5) numbers them.
        let fields: Vec<&str> = stat.rsplit_once(')')?.1.split_whitespace().collect();
        let (own_group, pages) = (fields.get(5 - 3)?.parse(), fields.get(24 - 3)?.parse::<u64>());
        pages.ok().filter(|_| own_group == Ok(group))
    };
    let processes = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    processes.filter_map(pages).sum::<u64>() * rustix::param::page_size() as u64
}
