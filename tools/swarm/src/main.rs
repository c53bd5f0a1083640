//! `krait-swarm`: drives thousands of real clients against a server, and reports what they saw.

mod flock;
mod member;
mod pilot;
mod plan;
mod report;
mod run;
mod sockets;
mod tally;

use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};

use clap::Parser;

use plan::Plan;

const EXAMPLES: &str = "\
Examples:
  krait-swarm                                    100 clients for 10 s against a local server
  krait-swarm --clients 100 --seconds 60 --verify --loss 10 --delay 50 --jitter 20
  krait-swarm 10.0.0.5:7777 --clients 4000 --json
  krait-swarm --clients 1000 --ramp all          time a storm of joins

It exits 1 on a desync, an unplanned disconnect or a client that could not join.";

/// Drives thousands of real krait clients from one process, and reports what they saw.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES)]
struct Command {
    #[command(flatten)]
    plan: Plan,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

fn main() -> ExitCode {
    let command = Command::parse();
    if let Err(problem) = command.plan.check() {
        eprintln!("error: {problem}");
        return ExitCode::from(2);
    }
    match swarm(&command) {
        Ok(faults) if faults.is_empty() => return ExitCode::SUCCESS,
        Ok(faults) => faults.iter().for_each(|fault| eprintln!("error: {fault}")),
        Err(error) => eprintln!("error: {error:#}"),
    }
    ExitCode::FAILURE
}

/// Gives what went wrong in the run.
fn swarm(command: &Command) -> anyhow::Result<Vec<String>> {
    ctrlc::set_handler(|| INTERRUPTED.store(true, Ordering::Relaxed))?;
    let report = run::run(&command.plan, &INTERRUPTED)?;
    let text = if command.json { serde_json::to_string(&report)? } else { report.to_string() };
    writeln!(io::stdout(), "{text}")?;
    if report.swarm_was_bottleneck {
        eprintln!(
            "warning: the swarm could not keep up, so these figures understate the server; \
             give it free cores and more --threads, or use fewer clients"
        );
    }
    Ok(report.faults())
}
