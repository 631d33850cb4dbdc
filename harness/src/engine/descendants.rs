//! Ending the processes that would outlive the harness.

use std::collections::BTreeSet;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{LazyLock, Mutex, PoisonError};

use procfs_core::FromRead;
use procfs_core::process::Stat;
use rustix::process::{Pid, Signal, WaitOptions, getpgrp};

/// While this lives, a process that leaves its engine's group cannot get away: on Linux it becomes our child, and is
/// killed when this is dropped. For a program that starts nothing but engines.
pub struct Descendants {
    /// Our own process group, and those of the children that we were started with. A shell leaves such children, as
    /// in `run > >(gzip > log.gz)`. No engine is in any of these groups.
    spared_groups: Vec<i32>,
}

impl Descendants {
    pub fn adopt() -> Self {
        // Without it, process groups still end all but a deliberate escape.
        #[cfg(target_os = "linux")]
        let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
        // The watcher starts now, so that it is there to hear of the first engine at once.
        change_running_groups(|_| false);
        Self { spared_groups: children().map(|child| child.pgrp).chain([getpgrp().as_raw_pid()]).collect() }
    }
}

impl Drop for Descendants {
    fn drop(&mut self) {
        // Killing a child makes its own children ours, so this goes on until there are none to wait for.
        loop {
            let strays = children().filter(|child| !self.spared_groups.contains(&child.pgrp));
            let mut killed: Vec<Pid> = strays.filter_map(|child| Pid::from_raw(child.pid)).collect();
            killed.retain(|&child| rustix::process::kill_process(child, Signal::KILL).is_ok());
            if killed.is_empty() {
                break;
            }
            for child in killed {
                let _ = rustix::process::waitpid(Some(child), WaitOptions::empty());
            }
        }
    }
}

/// Every process of the machine. Only Linux shows any.
pub(super) fn all_processes() -> impl Iterator<Item = Stat> {
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    let numbered = entries.filter(|entry| entry.file_name().as_encoded_bytes()[0].is_ascii_digit());
    numbered.filter_map(|entry| Stat::from_file(entry.path().join("stat")).ok())
}

fn children() -> impl Iterator<Item = Stat> {
    all_processes().filter(|process| process.ppid as u32 == std::process::id())
}

/// Changes the list of process groups that are killed if the harness dies with no time to end them, as of SIGKILL.
///
/// A shell in a group of its own reads each new list from a pipe, which ends when the harness does.
pub(super) fn change_running_groups(change: impl FnOnce(&mut BTreeSet<u32>) -> bool) {
    const SCRIPT: &str = "while read -r list; do groups=$list; done; kill -s KILL -- $groups";
    static WATCHER: LazyLock<Option<Child>> = LazyLock::new(|| {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", SCRIPT]).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        shell.process_group(0).spawn().ok()
    });
    static GROUPS: Mutex<BTreeSet<u32>> = Mutex::new(BTreeSet::new());

    let mut groups = GROUPS.lock().unwrap_or_else(PoisonError::into_inner);
    change(&mut groups);
    let list: String = groups.iter().map(|group| format!("-{group} ")).collect();
    if let Some(mut pipe) = WATCHER.as_ref().and_then(|shell| shell.stdin.as_ref()) {
        // Without the shell, any other end of the harness still ends its engines.
        let _ = pipe.write_all(format!("{list}\n").as_bytes());
    }
}
