//! Measures krait beside its baselines. It needs Linux, git, Node.js, a C compiler and two idle cores.

mod first_release;
mod kernel;
mod measurements;
mod plots;
mod programs;
mod scaling;
mod server_under_load;
mod targets;
mod workloads;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Context;
use clap::Parser;
use serde_json::json;

use measurements::Measurements;
use programs::Programs;
use workloads::Group;

/// Build krait for release, and measure it beside its baselines
#[derive(Parser)]
#[command(
    version,
    after_help = "Examples:
  cargo run --release -p krait-bench                          everything, in about an hour
  cargo run --release -p krait-bench -- --quick               the main targets, in about five minutes
  cargo run --release -p krait-bench -- world --rounds 1      the sparse simulation, once"
)]
struct Flags {
    /// What to measure [default: all]
    groups: Vec<Group>,
    /// Times that each timed trial runs, in turn with the others; the median counts
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    rounds: u8,
    /// Run only the trials behind the main targets, once each
    #[arg(long, conflicts_with_all = ["rounds", "plots"])]
    quick: bool,
    /// Also write every figure as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Draw the sweeps as SVG files in this folder
    #[arg(long, value_name = "DIR")]
    plots: Option<PathBuf>,
}

fn main() -> anyhow::Result<()> {
    let flags = Flags::parse();
    anyhow::ensure!(cfg!(target_os = "linux"), kernel::NEEDS_LINUX);
    let programs = Programs::build()?;
    let mut trials = workloads::all();
    trials.retain(|trial| flags.groups.is_empty() || flags.groups.contains(&trial.group));
    trials.retain(|trial| !flags.quick || workloads::QUICK.contains(&trial.name.as_str()));

    let mut figures = Measurements::default();
    let (started, stolen_before) = (Instant::now(), kernel::stolen()?);
    for round in 1..=if flags.quick { 1 } else { flags.rounds } {
        for trial in trials.iter().filter(|trial| round == 1 || trial.group.is_repeated()) {
            eprintln!("round {round}: {}", trial.name);
            let sample = trial.run(&programs).with_context(|| format!("the trial {} failed", trial.name))?;
            figures.add(&trial.name, &sample);
        }
    }

    let stolen_cores = (kernel::stolen()? - stolen_before).div_duration_f64(started.elapsed());
    let (rows, shares) = (targets::rows(&figures), scaling::shares(&figures));
    print!("{}{}", targets::markdown(&rows), scaling::markdown(&shares));
    println!("\nCores that a virtual machine's host took away, on average: {stolen_cores:.3}");
    if let Some(path) = flags.json {
        let all = json!({
            "rows": rows,
            "serial_shares": shares,
            "medians": figures.medians(),
            "stolen_cores": stolen_cores,
        });
        std::fs::write(&path, format!("{all:#}\n"))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    flags.plots.map_or(Ok(()), |folder| plots::draw(&figures, &folder))
}
