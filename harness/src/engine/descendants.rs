//! Ending the processes that got away from their engine's process group.

use rustix::process::{Pid, Signal, WaitOptions, getpgrp};

/// While this lives, a process that leaves its engine's group cannot get away: on Linux it becomes our child, and is
/// killed when this is dropped. For a program that starts nothing but engines.
pub struct Descendants {
    /// Our own process group, and those of the children that we were started with. A shell leaves such children, as
    /// in `run > >(gzip > log.gz)`. No engine is in any of these groups.
    spared_groups: Vec<Pid>,
}

impl Descendants {
    pub fn adopt() -> Self {
        // Without it, process groups still end all but a deliberate escape.
        #[cfg(target_os = "linux")]
        let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
        Self { spared_groups: children().into_iter().map(|child| child.group).chain([getpgrp()]).collect() }
    }
}

struct Child {
    pid: Pid,
    group: Pid,
}

fn children() -> Vec<Child> {
    let own = std::process::id().to_string();
    let child = |entry: std::fs::DirEntry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let stat = std::fs::read_to_string(entry.path().join("stat")).ok()?;
        let mut after_state = stat.rsplit_once(')')?.1.split_whitespace().skip(1);
        let (parent, group) = (after_state.next()?, Pid::from_raw(after_state.next()?.parse().ok()?)?);
        (parent == own).then_some(Child { pid, group })
    };
    std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(child).collect()
}

impl Drop for Descendants {
    fn drop(&mut self) {
        // Killing a child makes its own children ours, so this goes on until there are none to wait for.
        loop {
            let mut killed = children();
            killed.retain(|child| !self.spared_groups.contains(&child.group));
            killed.retain(|child| rustix::process::kill_process(child.pid, Signal::KILL).is_ok());
            if killed.is_empty() {
                break;
            }
            for child in killed {
                let _ = rustix::process::waitpid(Some(child.pid), WaitOptions::empty());
            }
        }
    }
}
