//! Watching how much memory an engine holds. It needs Linux.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use super::descendants::all_processes;

const INTERVAL: Duration = Duration::from_millis(40);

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
    let members = all_processes().filter(|process| process.pgrp as u32 == group);
    members.map(|process| process.rss).sum::<u64>() * rustix::param::page_size() as u64
}
