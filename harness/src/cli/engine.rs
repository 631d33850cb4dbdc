//! The flags that choose an engine, which several commands share.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use super::terminal::{note, say};
use crate::engine::{
    AdapterDriver, Allowance, CliDriver, Descendants, Driver, ReferenceDriver, ServerDriver, Target, detect,
};
use crate::judge::Oracle;
use crate::model::Feature;
use crate::report::text;
use crate::support::text::{WARN, printable, shell_quote};
use crate::support::{files, interrupt};
use anyhow::Result;
use indicatif::ProgressBar;
use pine_reference::{Profile, Sandbox};

pub const TIMEOUT: &str = "10";

#[derive(clap::Args)]
#[command(next_help_heading = "Engine (the reference, without --cli, --adapter or --server)")]
pub struct EngineArgs {
    /// The engine's stock runner. CMD is split into words as a shell would, and run without one
    #[arg(long, value_name = "CMD", conflicts_with = "adapter")]
    pub cli: Option<String>,
    /// A long-lived adapter around the engine
    #[arg(long, value_name = "CMD")]
    pub adapter: Option<String>,
    /// The engine's HTTP server. In CMD, {config} and {port} stand for the config's path and a free port
    #[arg(long, value_name = "CMD", conflicts_with_all = ["cli", "adapter"])]
    pub server: Option<String>,
    #[command(flatten)]
    pub driving: Driving,
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("engines").args(["cli", "adapter", "server"]).multiple(true).required(true))]
pub struct Engines {
    /// An engine's stock runner. May be repeated
    #[arg(long, value_name = "CMD", help_heading = "Engines")]
    cli: Vec<String>,
    /// An engine's adapter, which is many times faster. May be repeated
    #[arg(long, value_name = "CMD", help_heading = "Engines")]
    adapter: Vec<String>,
    /// An engine's HTTP server, with {config} and {port} in CMD. May be repeated
    #[arg(long, value_name = "CMD", help_heading = "Engines")]
    server: Vec<String>,
    #[command(flatten, next_help_heading = "Engines")]
    pub driving: Driving,
}

#[derive(clap::Args)]
pub struct Driving {
    /// strict or nullable [default: detected; strict for the reference]
    #[arg(long, value_name = "P")]
    pub profile: Option<Profile>,
    /// Jobs to run at a time [default: one for each core; half as many again in a campaign]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// How long an engine, or the reference, may take over one job
    #[arg(long, value_name = "SECONDS", default_value = TIMEOUT, value_parser = seconds)]
    pub timeout: Duration,
    #[command(flatten)]
    pub allowing: Allowing,
}

/// What an engine may reach. Every command that drives one has these flags.
#[derive(clap::Args)]
pub struct Allowing {
    /// A host that the remote operator may call. May be repeated
    #[arg(long, value_name = "HOST[:PORT]")]
    allow_host: Vec<String>,
    /// Run your own operators and resources as they are. They reach whatever their params name
    #[arg(long)]
    pub real_operators: bool,
}

impl Allowing {
    /// Until this is called, an engine may reach nothing.
    pub fn grant(&self) {
        Allowance { hosts: self.allow_host.clone(), real_operators: self.real_operators }.grant();
    }

    /// The flags as they were given.
    pub fn flags(&self) -> impl Iterator<Item = String> {
        let hosts = self.allow_host.iter().map(|host| format!("--allow-host {}", shell_quote(host)));
        hosts.chain(self.real_operators.then(|| "--real-operators".to_owned()))
    }
}

/// Starts an adapter, and warns of each feature in its greeting that no case can ask for.
pub fn start_adapter(command: &str, timeout: Duration) -> Result<AdapterDriver> {
    let adapter = AdapterDriver::start(command, timeout)?;
    let known: Vec<String> = Feature::OF_ADAPTERS.iter().map(Feature::to_string).collect();
    for name in adapter.unknown_features() {
        let like = files::closest(name, known.iter().map(String::as_str));
        let hint = like.map_or(String::new(), |known| format!("; did you mean {known:?}?"));
        note(format!(
            "{WARN}warning:{WARN:#} {} offers the unknown feature {name:?}{hint}",
            printable(&adapter.name())
        ));
    }
    Ok(adapter)
}

pub fn seconds(text: &str) -> Result<Duration, String> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a number of seconds above 0".to_owned())
}

impl Driving {
    /// `--timeout` as it was given, unless it is the default.
    pub fn timeout_flag(&self) -> Option<String> {
        (Ok(self.timeout) != seconds(TIMEOUT)).then(|| format!("--timeout {}", self.timeout.as_secs_f64()))
    }

    pub fn jobs(&self) -> usize {
        self.jobs.or(std::thread::available_parallelism().ok()).map_or(1, usize::from).min(1024)
    }

    /// `--jobs`, or else what `default` makes of the number of cores.
    pub fn jobs_or(&self, default: impl FnOnce(usize) -> usize) -> usize {
        if self.jobs.is_some() { self.jobs() } else { default(self.jobs()) }
    }
}

/// An oracle for the default profile. `bar` shows how its searches are going.
pub fn oracle(timeout: Duration, bar: &ProgressBar) -> Oracle {
    let (mut oracle, bar) = (Oracle::new(Profile::default()), bar.clone());
    oracle.timeout = timeout;
    oracle.progress = Some(Arc::new(move |outcomes| {
        if outcomes > 1 {
            bar.set_message(format!("trying schedules: {outcomes} outcomes so far"));
        }
    }));
    oracle
}

/// Makes sure that no engine outlives the command, even after Ctrl-C. Keep it until the drivers are dropped.
pub fn supervise() -> Result<Descendants> {
    interrupt::listen()?;
    Ok(Descendants::adopt())
}

impl Engines {
    /// Starts each, and says what it is. `profile` stands in for `--profile`.
    pub fn targets(&self, profile: Option<Profile>) -> Result<Vec<Target>> {
        self.driving.allowing.grant();
        let mut drivers: Vec<Box<dyn Driver>> = Vec::new();
        for command in &self.cli {
            drivers.push(Box::new(CliDriver::new(command, self.driving.timeout)?));
        }
        for command in &self.adapter {
            drivers.push(Box::new(start_adapter(command, self.driving.timeout)?));
        }
        for command in &self.server {
            drivers.push(Box::new(ServerDriver::new(command, self.driving.timeout)?));
        }
        let target = |driver: Box<dyn Driver>| {
            let identity = detect(&*driver, self.driving.profile.or(profile), self.driving.jobs())?;
            say(text::header(&driver.name(), &identity));
            Ok(Target { driver, identity })
        };
        drivers.into_iter().map(target).collect()
    }
}

impl EngineArgs {
    pub fn is_reference(&self) -> bool {
        self.cli.is_none() && self.adapter.is_none() && self.server.is_none()
    }

    /// Some cases sleep. The reference is far from its time-out, so by default others run meanwhile.
    pub fn jobs(&self) -> usize {
        self.driving.jobs_or(|cores| if self.is_reference() { 4 * cores } else { cores })
    }

    /// `profile` is for the reference.
    pub fn driver(&self, profile: Option<Profile>) -> Result<Box<dyn Driver>> {
        self.driving.allowing.grant();
        let mut sandbox = Sandbox::default();
        sandbox.allowed_hosts.clone_from(&self.driving.allowing.allow_host);
        Ok(match (&self.cli, &self.adapter, &self.server) {
            (Some(command), ..) => Box::new(CliDriver::new(command, self.driving.timeout)?),
            (.., Some(command)) => Box::new(ServerDriver::new(command, self.driving.timeout)?),
            (_, Some(command), _) => Box::new(start_adapter(command, self.driving.timeout)?),
            _ => Box::new(
                ReferenceDriver::in_sandbox(profile.unwrap_or_default(), sandbox).with_timeout(self.driving.timeout),
            ),
        })
    }
}
