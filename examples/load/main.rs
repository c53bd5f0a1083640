//! Puts a server of its own under three kinds of load, on loopback, and prints each figure beside its target.
//!
//! It needs Linux, where all of 127.0.0.0/8 is loopback.

mod flood;
mod probe_client;
mod processes;

use std::net::Ipv4Addr;
use std::process::ExitCode;
use std::thread;
use std::time::Duration;

use anyhow::Result;
use clap::{Parser, ValueEnum, value_parser};
use serde_json::Value;

use probe_client::ProbeClient;
use processes::{Server, Swarm};

/// Neither is among the server's trusted addresses.
const FLOODER: Ipv4Addr = Ipv4Addr::new(127, 0, 0, 2);
const NEWCOMER: Ipv4Addr = Ipv4Addr::new(127, 0, 0, 3);

const HONEST_CLIENTS: u32 = 200;
const FLOOD_PER_S: u32 = 50_000;
const STORM_CLIENTS: u32 = 2000;
const STALL: Duration = Duration::from_secs(2);
const SECOND: Duration = Duration::from_secs(1);

/// Loads a krait server that it starts itself, while 200 honest clients play
#[derive(Parser)]
#[command(
    version,
    after_help = "Example:
  cargo build --release --workspace --bins --example load
  target/release/examples/load
  target/release/examples/load flood --seconds 10

It runs the krait and krait-swarm of the same build, and exits 1 if a target is missed."
)]
struct Flags {
    /// Which to run [default: all]
    scenarios: Vec<Scenario>,
    /// How long the honest clients are measured [default: 20, and 60 for the stall]
    #[arg(long, value_parser = value_parser!(u32).range(6..=300))]
    seconds: Option<u32>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Scenario {
    /// 50,000 datagrams a second of junk and handshakes, from an untrusted address
    Flood,
    /// 2,000 clients joining at once
    Storm,
    /// The server stopped for 2 s
    Stall,
}

#[derive(Clone, Copy)]
enum Target {
    AtLeast(f64),
    AtMost(f64),
    /// For context only.
    Any,
}

struct Figure(&'static str, f64, Target);

impl Figure {
    /// Tells whether it meets its target.
    fn print(&self) -> bool {
        let &Self(name, value, target) = self;
        let (target, is_met) = match target {
            Target::AtLeast(least) => (format!("at least {least}"), value >= least),
            Target::AtMost(most) => (format!("at most {most}"), value <= most),
            Target::Any => (String::new(), true),
        };
        let line = format!("  {name:<44}{value:>10.2}   {target:<16}{}", if is_met { "" } else { "MISSED" });
        println!("{}", line.trim_end());
        is_met
    }
}

/// A missing figure meets no target.
fn number(report: &Value, pointer: &str) -> f64 {
    report.pointer(pointer).and_then(Value::as_f64).unwrap_or(f64::NAN)
}

fn main() -> Result<ExitCode> {
    let flags = Flags::parse();
    let scenarios = if flags.scenarios.is_empty() { Scenario::value_variants() } else { &flags.scenarios };
    let mut all_met = true;
    for &scenario in scenarios {
        println!("{scenario:?}");
        for figure in run(scenario, flags.seconds)? {
            all_met &= figure.print();
        }
    }
    Ok(if all_met { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn run(scenario: Scenario, seconds: Option<u32>) -> Result<Vec<Figure>> {
    let (default_seconds, world_px) = match scenario {
        Scenario::Flood => (20, 16_000),
        // As many snakes to the area as in the default room.
        Scenario::Storm => (20, 34_000),
        // No snapshot is sent during the stall, so 19 a second takes a run of over 40 s.
        Scenario::Stall => (60, 16_000),
    };
    let seconds = seconds.unwrap_or(default_seconds);
    let server = Server::start(HONEST_CLIENTS + STORM_CLIENTS, world_px, seconds + 60)?;
    let mut honest = Swarm::start(&server, HONEST_CLIENTS, seconds)?;
    honest.wait_until_joined()?;
    let mut figures = match scenario {
        Scenario::Flood => flood(&server, seconds)?,
        Scenario::Storm => storm(&server, seconds)?,
        Scenario::Stall => stall(&server)?,
    };
    let (honest, report) = (honest.finish()?, server.finish()?);
    let dropped = match scenario {
        Scenario::Stall => Target::AtLeast(115.0),
        _ => Target::Any,
    };
    figures.extend([
        Figure(
            "honest clients joined",
            number(&honest, "/connected"),
            Target::AtLeast(HONEST_CLIENTS.into()),
        ),
        Figure("their snapshots a second", number(&honest, "/snapshots_per_client_s"), Target::AtLeast(19.0)),
        Figure("their disconnects", number(&honest, "/disconnects"), Target::AtMost(0.0)),
        Figure("their desyncs", number(&honest, "/desyncs"), Target::AtMost(0.0)),
        Figure("ticks counted as dropped", number(&report, "/dropped_ticks"), dropped),
        Figure("degraded ticks", number(&report, "/degraded_ticks"), Target::Any),
        Figure("tick p99, ms", number(&report, "/tick_us/p99") / 1000.0, Target::Any),
    ]);
    Ok(figures)
}

/// The flood lasts as long as the honest clients are measured, and a newcomer joins every second of it.
fn flood(server: &Server, seconds: u32) -> Result<Vec<Figure>> {
    let address = server.address;
    let flood = thread::spawn(move || flood::send(FLOODER, address, FLOOD_PER_S, SECOND * seconds));
    let mut slowest = Duration::ZERO;
    thread::sleep(SECOND);
    while !flood.is_finished() {
        slowest = slowest.max(ProbeClient::new(NEWCOMER, address)?.join()?);
        thread::sleep(SECOND);
    }
    let totals = flood.join().expect("the flood does not panic")?;
    let per_s = |count: u64| count as f64 / totals.elapsed.as_secs_f64();
    Ok(vec![
        Figure("datagrams a second", per_s(totals.datagrams), Target::AtLeast(0.99 * f64::from(FLOOD_PER_S))),
        Figure("of them with a valid cookie", per_s(totals.with_cookies), Target::Any),
        Figure("slowest newcomer's join, s", slowest.as_secs_f64(), Target::AtMost(2.0)),
    ])
}

fn storm(server: &Server, seconds: u32) -> Result<Vec<Figure>> {
    let storm = Swarm::start(server, STORM_CLIENTS, seconds / 2)?.finish()?;
    Ok(vec![
        Figure("clients joined at once", number(&storm, "/connected"), Target::AtLeast(STORM_CLIENTS.into())),
        Figure("time until the last was in, s", number(&storm, "/ramp_s"), Target::AtMost(10.0)),
        Figure("their disconnects", number(&storm, "/disconnects"), Target::AtMost(0.0)),
    ])
}

fn stall(server: &Server) -> Result<Vec<Figure>> {
    let mut probe = ProbeClient::new(NEWCOMER, server.address)?;
    probe.join()?;
    probe.watch(SECOND)?;
    server.signal("STOP")?;
    let watched = probe.watch(STALL);
    server.signal("CONT")?;
    watched?;
    probe.watch(SECOND)?;
    Ok(vec![
        Figure("longest gap between snapshots, s", probe.longest_gap.as_secs_f64(), Target::AtLeast(2.0)),
        // The most that a head moves between snapshots: three ticks at the boost speed of 380 px/s, plus rounding.
        Figure("longest move between snapshots, px", probe.longest_move_px.into(), Target::AtMost(21.0)),
    ])
}
