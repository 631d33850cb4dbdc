use super::terminal::say;
use anyhow::Result;
use clap_complete::Shell;

/// Print a script that completes commands and flags in a shell
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  source <(pine-conform completions bash)
  pine-conform completions zsh > ~/.zfunc/_pine-conform
  pine-conform completions fish > ~/.config/fish/completions/pine-conform.fish")]
pub struct Args {
    shell: Shell,
}

impl Args {
    pub fn run(self, mut command: clap::Command) -> Result<bool> {
        // The generator panics if it cannot write, as when its reader has gone away.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "pine-conform", &mut script);
        say(String::from_utf8(script)?.trim_end());
        Ok(true)
    }
}
