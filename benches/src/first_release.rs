//! The first release, built from git history as a baseline.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Context;

use crate::programs::{BUILD, run};

const PROJECT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
const RELEASES: &str = include_str!("../../.ci/compat/releases");

/// Gives the folder of its programs, which is kept under `target` for the next run.
pub fn build(target: &Path) -> anyhow::Result<PathBuf> {
    let commit = RELEASES.lines().find(|line| !line.starts_with('#')).context("no release is listed")?;
    let source = target.join(format!("release-{commit}"));
    let programs = source.join("target/release");
    if programs.join("krait").exists() && programs.join("krait-swarm").exists() {
        return Ok(programs);
    }
    std::fs::create_dir_all(&source)?;
    let archive = source.join("source.tar");
    run(Command::new("git").current_dir(PROJECT).args(["archive", commit, "--output"]).arg(&archive))
        .context("the baseline needs the project's git history")?;
    run(Command::new("tar").current_dir(&source).arg("-xf").arg(&archive))?;
    run(Command::new(env!("CARGO")).current_dir(&source).args(BUILD).args([
        "--locked",
        "--target-dir",
        "target",
    ]))?;
    Ok(programs)
}
