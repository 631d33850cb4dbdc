//! An engine's process: bounded in time and output, and ended with everything that it started.

use std::io::{ErrorKind, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, WaitOptions};

use super::descendants::{all_processes, change_running_groups};
use super::sanitizer;
use crate::model::Outcome;
use crate::support::clock::Stopwatch;
use crate::support::interrupt::{self, Interrupted};
use crate::support::text::excerpt;

/// The most that an engine may write for one job, on stdout and stderr together.
pub const OUTPUT_BYTES: usize = 64 << 20;
/// How often a silent process is looked at, for its exit and for Ctrl-C.
const TICK: Duration = Duration::from_millis(20);

/// Splits a command into words as a shell would.
pub(super) fn split(command: &str) -> Result<Vec<String>> {
    match shlex::split(command) {
        None => bail!("the command {command:?} has an unclosed quote"),
        Some(words) if words.is_empty() => bail!("the engine's command is empty"),
        Some(words) => Ok(words),
    }
}

/// The command of these words. A proxy cannot reach the harness's stand-in server, so loopback bypasses it.
pub(super) fn command(words: &[String]) -> Command {
    const NAMES: [&str; 2] = ["no_proxy", "NO_PROXY"];
    let mut lists: Vec<String> = NAMES.iter().filter_map(|name| std::env::var(name).ok()).collect();
    lists.retain(|list| !list.is_empty());
    lists.dedup();
    lists.push("127.0.0.1".to_owned());
    // A star counts only on its own.
    let hosts = if lists.iter().any(|list| list == "*") { "*".to_owned() } else { lists.join(",") };
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).envs(NAMES.map(|name| (name, &hosts))).stdin(Stdio::null());
    command
}

pub(super) enum End {
    /// What was waited for has been read.
    Heard,
    Exited(ExitStatus),
    /// A time-out or a flood.
    Cut(Outcome),
}

/// Dropping it kills its process group.
pub(super) struct Process {
    child: Child,
    status: Option<ExitStatus>,
    stdin: Option<std::fs::File>,
    /// stdout and stderr, each until its end.
    pipes: [Option<std::fs::File>; 2],
    /// Ends a nap, by being shut at its other end.
    alarm: Option<std::io::PipeReader>,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Process {
    pub fn spawn(command: &mut Command) -> Result<Self> {
        let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0).spawn();
        let mut child = child.with_context(|| format!("cannot start {:?}", command.get_program()))?;
        change_running_groups(|groups| groups.insert(child.id()));
        let stdin = child.stdin.take().map(OwnedFd::from);
        let pipes = [child.stdout.take().map(OwnedFd::from), child.stderr.take().map(OwnedFd::from)];
        let (stdin, pipes) = (stdin.map(Into::into), pipes.map(|pipe| pipe.map(Into::into)));
        let process = Self { child, status: None, stdin, pipes, alarm: None, stdout: Vec::new(), stderr: Vec::new() };
        for pipe in process.pipes.iter().chain([&process.stdin]).flatten() {
            rustix::io::ioctl_fionbio(pipe, true)?;
        }
        Ok(process)
    }

    /// The number of its process group.
    pub fn group(&self) -> u32 {
        self.child.id()
    }

    /// Whether it has work to do, which a busy machine may be keeping it from. Only Linux tells.
    pub fn is_runnable(&self) -> bool {
        all_processes().any(|process| process.pgrp as u32 == self.group() && process.state == 'R')
    }

    pub fn close_stdin(&mut self) {
        self.stdin = None;
    }

    /// Writes `input` and gathers output, until `heard` is content with stdout, the process exits, or a limit is met.
    pub fn wait(&mut self, mut input: &[u8], timeout: Duration, mut heard: impl FnMut(&[u8]) -> bool) -> Result<End> {
        let start = Stopwatch::start();
        let mut nap = Duration::from_micros(20);
        loop {
            if let Some(stdin) = self.stdin.as_mut().filter(|_| !input.is_empty()) {
                match stdin.write(input) {
                    Ok(written) => input = &input[written..],
                    Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                    // It has stopped reading. Its exit or its silence will tell why.
                    Err(_) => input = &[],
                }
            }
            let open = self.pipes.iter().any(Option::is_some);
            // Once both pipes are shut the exit is a moment away, and nothing else will wake us.
            nap = if open { nap } else { TICK.min(nap * 2) };
            let woken = self.read_ready(!input.is_empty(), (if open { TICK } else { nap }).min(timeout))?;
            if self.stdout.len() + self.stderr.len() > OUTPUT_BYTES {
                return Ok(End::Cut(Outcome::Flooded));
            }
            if heard(&self.stdout) {
                return Ok(End::Heard);
            }
            match self.status {
                Some(status) if !woken => return Ok(End::Exited(status)),
                // It ended in time, however long its last output takes to read.
                Some(_) => {}
                // A child that it left behind may keep the pipes open, so their end is not waited for.
                None if self.has_exited()? => self.kill(),
                _ if interrupt::requested() => return Err(Interrupted.into()),
                _ if start.elapsed() > timeout => return Ok(End::Cut(Outcome::TimedOut)),
                _ => {}
            }
        }
    }

    pub fn id(&self) -> Pid {
        Pid::from_child(&self.child)
    }

    /// Gathers output while `work` runs on another thread, and then ends the process. `on_exit` hears of its end at
    /// once, so that the work can give up. `End::Heard` means that it lived until the work was done.
    pub fn attend<T: Send>(
        &mut self,
        work: impl FnOnce() -> T + Send,
        on_exit: impl FnOnce(ExitStatus),
    ) -> Result<(T, End)> {
        let (is_done, (alarm, bell)) = (&AtomicBool::new(false), std::io::pipe()?);
        self.alarm = Some(alarm);
        std::thread::scope(|scope| {
            let worker = scope.spawn(move || {
                let (done, _bell) = (work(), bell);
                is_done.store(true, Ordering::Release);
                done
            });
            let end = self.wait(&[], Duration::MAX, |_| is_done.load(Ordering::Acquire));
            self.alarm = None;
            // It may have died a moment before the work ended.
            let has_exited = self.status.is_some() || self.has_exited().unwrap_or(false);
            self.kill();
            let status = self.status.expect("it has been killed");
            on_exit(status);
            let done = worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            match end? {
                End::Heard if has_exited => Ok((done, self.wait(&[], Duration::MAX, |_| false)?)),
                end => Ok((done, end)),
            }
        })
    }

    /// Waits until a pipe is ready and reads from it. False if none was.
    fn read_ready(&mut self, writing: bool, patience: Duration) -> Result<bool> {
        let patience = Timespec::try_from(if self.status.is_some() { Duration::ZERO } else { patience })?;
        let readers = self.pipes.iter().flatten().map(|pipe| (pipe, PollFlags::IN));
        let writer = self.stdin.iter().filter(|_| writing).map(|pipe| (pipe, PollFlags::OUT));
        let mut waits: Vec<_> =
            readers.chain(writer).map(|(pipe, on)| PollFd::from_borrowed_fd(pipe.as_fd(), on)).collect();
        waits.extend(self.alarm.iter().map(|alarm| PollFd::new(alarm, PollFlags::IN)));
        if rustix::io::retry_on_intr(|| poll(&mut waits, Some(&patience)))? == 0 {
            return Ok(false);
        }
        for (pipe, gathered) in self.pipes.iter_mut().zip([&mut self.stdout, &mut self.stderr]) {
            const AT_ONCE: u64 = 1 << 20;
            match pipe.as_mut().map(|pipe| pipe.take(AT_ONCE).read_to_end(gathered)) {
                Some(Ok(read)) if (read as u64) < AT_ONCE => *pipe = None,
                Some(Err(error)) if error.kind() != ErrorKind::WouldBlock => return Err(error.into()),
                _ => {}
            }
        }
        Ok(true)
    }

    /// It is not reaped here, so that its number still names its group.
    fn has_exited(&self) -> Result<bool> {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        Ok(rustix::process::waitid(WaitId::Pid(Pid::from_child(&self.child)), options)?.is_some())
    }

    fn kill(&mut self) {
        if self.status.is_some() {
            return;
        }
        let group = Pid::from_child(&self.child);
        // These fail only if there is nothing left to kill.
        let _ = rustix::process::kill_process_group(group, Signal::KILL);
        let _ = self.child.kill();
        // Once it is reaped, its number may go to another process.
        change_running_groups(|groups| groups.remove(&self.child.id()));
        self.status = Some(self.child.wait().unwrap_or(ExitStatus::from_raw(9)));
        while rustix::process::waitpgid(group, WaitOptions::empty()).is_ok() {}
    }

    /// The outcome of an exit that was no answer.
    pub fn crash(&self, status: ExitStatus) -> Outcome {
        let last_words = if self.stderr.is_empty() { &self.stdout } else { &self.stderr };
        let crash = || Outcome::Crash(format!("{status}\n{}", excerpt(&String::from_utf8_lossy(last_words))));
        self.sanitizer_report().unwrap_or_else(crash)
    }

    pub fn sanitizer_report(&self) -> Option<Outcome> {
        sanitizer::find_report(&self.stderr)
    }

    /// As much of stderr as is worth keeping with a failure.
    pub fn stderr_excerpt(&self) -> String {
        excerpt(&String::from_utf8_lossy(&self.stderr))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exit_that_is_noticed_late_is_no_time_out() {
        let mut process = Process::spawn(Command::new("sh").args(["-c", "sleep 60 & exit 0"])).unwrap();
        while !process.has_exited().unwrap() {
            std::thread::sleep(TICK);
        }
        assert!(matches!(process.wait(&[], Duration::ZERO, |_| false).unwrap(), End::Exited(_)));
    }
}
