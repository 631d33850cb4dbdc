use std::net::TcpListener;
use std::path::PathBuf;

use anyhow::{Context, Result};
use pine_reference::{Profile, Sandbox};

use super::terminal::note;
use crate::engine::{Deployed, Source};
use crate::support::interrupt;
use crate::support::text::printable_lines;

/// Serve a config over HTTP with the reference, as pineapple-server does
#[derive(clap::Args)]
#[command(after_help = "\
It answers POST /execute and GET /health, reloads the config when its file changes, and stops on SIGTERM or Ctrl-C.

Examples:
  pine-conform serve --config config.json --addr 127.0.0.1:8080
  pine-conform run --server 'pine-conform serve --config {config} --addr 127.0.0.1:{port}'

Exit status: 1 if the config is refused.")]
pub struct Args {
    /// A Pineapple config
    #[arg(long, value_name = "FILE")]
    config: PathBuf,
    /// Where to listen. Without a host, as in :8080, that is 127.0.0.1
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:8080")]
    addr: String,
    /// strict or nullable
    #[arg(long, value_name = "P", default_value_t)]
    profile: Profile,
    /// A host, beside 127.0.0.1, that the remote and Redis operators may contact. May be repeated
    #[arg(long, value_name = "HOST[:PORT]")]
    allow_host: Vec<String>,
}

impl Args {
    pub fn run(self) -> Result<bool> {
        let mut sandbox = Sandbox::default();
        sandbox.allowed_hosts = self.allow_host;
        sandbox.allowed_hosts.push("127.0.0.1".to_owned());
        // A file that cannot be read is no verdict on a config.
        crate::support::files::read(&self.config)?;
        let deployed = match Deployed::load(Source { config: self.config, profile: self.profile, sandbox }) {
            Ok(deployed) => deployed,
            Err(cause) => {
                log(format!("error creating engine: {cause}"));
                return Ok(false);
            }
        };
        interrupt::listen()?;
        let address = if self.addr.starts_with(':') { format!("127.0.0.1{}", self.addr) } else { self.addr };
        let listener = TcpListener::bind(&address).with_context(|| format!("cannot listen on {address}"))?;
        log(format!("listening on {}", listener.local_addr()?));
        deployed.serve(listener, log)?;
        Ok(true)
    }
}

fn log(line: String) {
    note(printable_lines(&line));
}
