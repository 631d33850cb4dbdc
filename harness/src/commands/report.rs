#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub fn run(self) -> anyhow::Result<bool> {
        anyhow::bail!("report is not built yet")
    }
}
