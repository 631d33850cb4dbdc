//! A real `redis-server` on loopback, for one job.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Context, Error, Result, bail};
use pine_reference::Value;
use pine_reference::redis::{Contents, DataType, Entry, Redis};
use rustix::process::Signal;
use tempfile::TempDir;

use super::connection::Connection;
use crate::engine::process::{End, Process};

const START_TIME: Duration = Duration::from_secs(30);

/// Where `redis-server` is, or else Valkey's fork of it, if one is on the PATH.
pub(super) fn program() -> Option<&'static Path> {
    static FOUND: LazyLock<Option<PathBuf>> =
        LazyLock::new(|| which::which("redis-server").or_else(|_| which::which("valkey-server")).ok());
    FOUND.as_deref()
}

/// It is killed when it is dropped.
pub(crate) struct RedisServer {
    address: SocketAddr,
    is_full: bool,
    connection: Connection,
    /// `None` while it is down.
    process: Mutex<Option<Process>>,
    /// It is empty, so Redis finds no data to load.
    folder: TempDir,
}

impl RedisServer {
    pub fn start(address: SocketAddr, contents: &Contents, is_full: bool) -> Result<Self> {
        let folder = TempDir::with_prefix("pine-conform-").context("cannot make a temporary folder")?;
        let spelt = address.to_string();
        let connection = Connection::new(&Value::map([("addr", spelt.as_str().into())]), &[spelt]);
        let server = Self { address, is_full, connection, process: Mutex::default(), folder };
        server.launch(contents)?;
        Ok(server)
    }

    fn launch(&self, contents: &Contents) -> Result<()> {
        let program = program().context("this needs the program redis-server on the PATH; install Redis")?;
        let mut command = Command::new(program);
        command.args(["--bind", "127.0.0.1", "--port", &self.address.port().to_string(), "--save", "", "--dir"]);
        // It exits if the user's locale is not installed.
        let mut process = Process::spawn(command.arg(self.folder.path()).env("LC_ALL", "C").stdin(Stdio::null()))?;
        // Only its own word shows that the port is its own.
        let is_ready = |log: &[u8]| String::from_utf8_lossy(log).contains("Ready to accept connections");
        if !matches!(process.wait(&[], START_TIME, is_ready)?, End::Heard) {
            let program = program.display();
            bail!("{program} did not start\n{}{}", String::from_utf8_lossy(&process.stdout), process.stderr_excerpt());
        }
        *self.process() = Some(process);
        for (key, entry) in contents {
            self.connection.write(key, entry.clone()).map_err(Error::msg).context("cannot fill Redis")?;
        }
        if self.is_full {
            let limited = self.connection.query::<()>(redis::pipe().cmd("CONFIG").arg(&["SET", "maxmemory", "1"]));
            limited.map_err(Error::msg).context("cannot limit the memory of Redis")?;
        }
        Ok(())
    }

    fn process(&self) -> MutexGuard<'_, Option<Process>> {
        self.process.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Does `work` while Redis stands still. What is sent to it meanwhile is answered afterwards.
    pub fn stalled<T>(&self, work: impl FnOnce() -> T) -> Result<T> {
        let id = self.process().as_ref().context("Redis is down")?.id();
        rustix::process::kill_process(id, Signal::STOP).context("cannot stall Redis")?;
        let done = work();
        rustix::process::kill_process(id, Signal::CONT).context("cannot wake Redis")?;
        Ok(done)
    }

    /// Does `work` while Redis is down, and then starts another with the same address and keys.
    pub fn restarted<T>(&self, work: impl FnOnce() -> T) -> Result<T> {
        let contents = self.contents()?;
        *self.process() = None;
        let done = work();
        self.launch(&contents)?;
        Ok(done)
    }

    pub fn contents(&self) -> Result<Contents> {
        let read = || {
            let mut contents = Contents::new();
            for key in self.connection.query::<(Vec<Vec<u8>>,)>(redis::pipe().keys("*"))?.0 {
                let (kind, millis): (String, i64) = self.connection.query(redis::pipe().key_type(&key).pttl(&key))?;
                let key = String::from_utf8_lossy(&key).into_owned();
                // A key of any other type is no operator's work, and shows as an empty list.
                let (data_type, values) = match DataType::named(&kind) {
                    Some(data_type) => (data_type, self.connection.read(&key, data_type)?),
                    None => (DataType::List, Vec::new()),
                };
                let ttl_seconds = u64::try_from(millis).ok().map(|millis| millis.div_ceil(1000));
                contents.insert(key, Entry::new(data_type, values, ttl_seconds));
            }
            Ok::<_, String>(contents)
        };
        read().map_err(Error::msg).context("cannot read Redis")
    }

    /// The ids of the engine's connections.
    pub fn clients(&self) -> Result<BTreeSet<u64>> {
        let asked = self.connection.query(redis::pipe().cmd("CLIENT").arg("ID").cmd("CLIENT").arg("LIST"));
        let (own, list): (u64, String) = asked.map_err(Error::msg).context("cannot list the clients of Redis")?;
        let ids = list.lines().filter_map(|client| client.strip_prefix("id=")?.split(' ').next()?.parse().ok());
        Ok(ids.filter(|&id| id != own).collect())
    }
}

impl std::fmt::Debug for RedisServer {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("RedisServer").finish_non_exhaustive()
    }
}
