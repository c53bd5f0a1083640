//! `krait-swarm`: drives thousands of real clients against a server, and reports what they saw.

mod autopilot;
mod capacity;
mod client;
mod counters;
mod html;
mod nearby;
mod plan;
mod plot;
mod report;
mod run;
mod sockets;
mod worker;

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Context;
use clap::{Parser, value_parser};
use serde::Serialize;

use plan::Plan;
use report::BOTTLENECK;

const EXAMPLES: &str = "\
Examples:
  krait-swarm                                    100 clients for 10 s against a local server
  krait-swarm --clients 100 --seconds 60 --verify --loss 10 --delay 50 --jitter 20
  krait-swarm 10.0.0.5:7777 --clients 4000 --json
  krait-swarm 127.0.0.1:8080 --transport webtransport
  krait-swarm --clients 1000 --ramp all          time a storm of joins
  krait-swarm --clients 5000 --step 500 --html capacity.html

It exits 1 on a desync, an unplanned disconnect or a client that could not join.";

/// Drives thousands of real krait clients from one process, and reports what they saw.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES)]
struct Command {
    #[command(flatten)]
    plan: Plan,
    /// Run with N clients, then 2N and so on up to --clients, to find the most that get every snapshot
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    #[arg(conflicts_with_all = ["loss", "jitter"])]
    step: Option<u32>,
    /// Also write the report as a page with plots
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// It asks the kernel for huge pages, which spare a large run about a seventh of its time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let mut command = Command::parse();
    if let Err(problem) = command.plan.check() {
        eprintln!("error: {problem}");
        return ExitCode::from(2);
    }
    match swarm(&mut command) {
        Ok(faults) if faults.is_empty() => return ExitCode::SUCCESS,
        Ok(faults) => faults.iter().for_each(|fault| eprintln!("error: {fault}")),
        Err(error) => eprintln!("error: {error:#}"),
    }
    ExitCode::FAILURE
}

/// Gives what went wrong.
fn swarm(command: &mut Command) -> anyhow::Result<Vec<String>> {
    ctrlc::set_handler(|| INTERRUPTED.store(true, Ordering::Relaxed))?;
    // Created first, so that a bad path costs no run.
    let create =
        |path: &PathBuf| File::create(path).with_context(|| format!("cannot create {}", path.display()));
    let page = command.html.as_ref().map(create).transpose()?;
    command.plan.server.address = sockets::choose_address(&command.plan, &INTERRUPTED)?;
    let (html, faults, was_bottleneck) = match command.step {
        None => {
            let report = run::run(&command.plan, &INTERRUPTED)?;
            print(&report, command.json)?;
            (html::of_run(&command.plan, &report), report.faults(), report.swarm_was_bottleneck)
        }
        Some(step) => {
            let capacity = capacity::find(&command.plan, step, &INTERRUPTED)?;
            print(&capacity, command.json)?;
            let was_bottleneck = capacity.steps.last().is_some_and(|step| step.swarm_was_bottleneck);
            (html::of_capacity(&command.plan, &capacity), capacity.faults(), was_bottleneck)
        }
    };
    if let Some(mut page) = page {
        page.write_all(html.into_string().as_bytes()).context("cannot write the HTML report")?;
    }
    if was_bottleneck {
        eprintln!("warning: {BOTTLENECK}");
    }
    Ok(faults)
}

fn print(result: &(impl Serialize + Display), as_json: bool) -> anyhow::Result<()> {
    let text = if as_json { serde_json::to_string(result)? } else { result.to_string() };
    Ok(writeln!(io::stdout(), "{text}")?)
}
