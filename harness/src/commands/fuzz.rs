#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub fn run(self) -> anyhow::Result<bool> {
        anyhow::bail!("fuzz is not built yet")
    }
}
