//! `krait replay`.

/// Summarise a recording
#[derive(clap::Args)]
pub struct Flags {}

pub fn run(_flags: &Flags) -> anyhow::Result<()> {
    anyhow::bail!("this build cannot read recordings")
}
