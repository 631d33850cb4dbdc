use crate::engine::ReferenceDriver;
use anyhow::Result;
use pine_reference::{Profile, Sandbox};

/// Serve the adapter protocol over the reference, on stdin and stdout
#[derive(clap::Args)]
#[command(after_help = "Example:\n  pine-conform run --adapter 'pine-conform adapter --profile nullable'")]
pub struct Args {
    /// strict or nullable
    #[arg(long, value_name = "P", default_value_t)]
    profile: Profile,
}

impl Args {
    pub fn run(self) -> Result<bool> {
        // The protocol does not say which port the stand-in downstream has.
        let mut sandbox = Sandbox::default();
        sandbox.allowed_hosts.push("127.0.0.1".to_owned());
        ReferenceDriver::in_sandbox(self.profile, sandbox).serve(std::io::stdin().lock(), std::io::stdout().lock())?;
        Ok(true)
    }
}
