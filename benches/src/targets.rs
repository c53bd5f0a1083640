//! The targets, and how each is worked out from the figures.

use std::fmt::Write;

use serde::Serialize;

use crate::measurements::Measurements;
use crate::scaling::serial_share;

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum Target {
    AtLeast(f64),
    AtMost(f64),
    /// A figure that is only reported.
    Reported,
}

#[derive(Serialize)]
pub struct Row {
    work: &'static str,
    measured: f64,
    /// What a ratio was made of.
    medians: Option<[f64; 2]>,
    target: Target,
    met: bool,
}

type Measure = Option<(f64, Option<[f64; 2]>)>;

fn plain(figure: Option<f64>) -> Measure {
    Some((figure?, None))
}

fn quotient(over: Option<f64>, under: Option<f64>) -> Measure {
    Some((over? / under?, Some([over?, under?])))
}

/// The rows whose trials ran.
#[rustfmt::skip]
pub fn rows(figures: &Measurements) -> Vec<Row> {
    use Target::{AtLeast, AtMost, Reported};
    let median = |name: &str| figures.median(name);
    let figure = |name: &str| plain(median(name));
    let ratio = |over: &str, under: &str, name: &str| quotient(median(&format!("{over}.{name}")), median(&format!("{under}.{name}")));
    let cpu = |over: &str, under: &str| ratio(over, under, "cpu_us_per_tick");
    let but_respawns = |trial: &str| Some(median(&format!("{trial}.cpu_us_per_tick"))? - median(&format!("{trial}.phase_mean_us.spawns"))?);
    let millis = |name: &str| plain(median(name).map(|us| us / 1000.0));
    let kb_more = |trial: &str, than: &str| Some(median(&format!("{trial}.peak_kb"))? - median(&format!("{than}.peak_kb"))?);
    let gain = |trial: &str, work: f64| Some(work * median("simulate-100000.tick_us.p50")? / median(&format!("{trial}.tick_us.p50"))?);
    let receive = ["serve-3000", "parallel-3000"].map(|trial| median(&format!("{trial}.report.phases_us.receive.p50")));
    let per_snapshot = |over: &str, under: &str| ratio(over, under, "cpu_us_per_snapshot");

    let all = [
        ("Full, 10,000 bots, 1 thread: times less CPU a tick than the first release (µs)", cpu("old-full-10000", "full-10000"), AtLeast(3.0)),
        ("Full, 30,000 bots, 2 threads: 99th percentile tick, ms", millis("full-30000.report.tick_us.p99"), AtMost(16.7)),
        ("Full, 2,000 clients, 1 core: CPU a snapshot, times `udp_floor 2000` (µs)", per_snapshot("full-2000-clients", "floor-2000"), AtMost(2.5)),
        ("Full, 2,000 clients: times less CPU a snapshot than the first release (µs)", per_snapshot("old-full-2000-clients", "full-2000-clients"), Reported),
        ("Full, 2,000 clients: snapshots a second", figure("full-2000-clients.swarm.snapshots_per_client_s"), AtLeast(19.5)),
        ("Full, 3,000 clients, 1 core: clients that got in", figure("full-3000-clients.swarm.connected"), AtLeast(3000.0)),
        ("Full, 3,000 clients: seconds until all had an answer", figure("full-3000-clients.joined_in_s"), AtMost(10.0)),
        ("Full, 3,000 clients: snapshots a second", figure("full-3000-clients.swarm.snapshots_per_client_s"), AtLeast(19.5)),
        ("Full, 100 clients: B/s to each", figure("full-clean.down_bytes_per_client_s"), AtMost(2200.0)),
        ("Full, 100 clients, `--delay 50 --loss 5`: B/s to each", figure("full-lossy.down_bytes_per_client_s"), AtMost(3000.0)),
        ("Full, 100 clients, the first release: B/s to each", figure("old-full-clean.down_bytes_per_client_s"), Reported),
        ("Full, 10,000 bots, `--mode teams`: times the CPU without a game (µs)", cpu("teams-10000", "full-10000"), AtMost(1.1)),
        ("Full, 10,000 bots, `--mode royale`: times the CPU without a game (µs)", cpu("royale-10000", "full-10000"), AtMost(1.1)),
        ("Full, 2,000 clients, `--mode teams`: times the CPU a snapshot without a game (µs)", per_snapshot("teams-2000-clients", "full-2000-clients"), AtMost(1.1)),
        ("Full: KB a snake", plain(kb_more("unfed-10000", "bare-65000").map(|kb| kb / 10_000.0)), Reported),
        ("Full: bytes a pellet", plain(kb_more("fed-10000", "unfed-10000").map(|kb| kb * 1024.0 / 422_500.0)), Reported),
        ("Full, 2,000 clients: KB of server memory a client, with its snake", figure("full-2000-clients.kb_per_client"), Reported),
        ("Full, 10,000 bots: times the CPU of 1,000 (µs)", cpu("full-10000", "full-1000"), Reported),
        ("Full, 10,000 bots: times the memory of 1,000, less an empty server's (KB)", quotient(kb_more("full-10000", "bare-process"), kb_more("full-1000", "bare-process")), Reported),
        ("600 snakes, 1 thread: times the CPU of the first release (µs)", cpu("simulate-600", "old-simulate-600"), AtMost(1.03)),
        ("100,000 snakes, 1 thread: times the CPU of the first release (µs)", cpu("simulate-100000", "old-simulate-100000"), AtMost(1.03)),
        ("600 snakes, 1 thread: times less CPU a tick than `simple_room.mjs 600` (µs)", cpu("node-600", "simulate-600"), AtLeast(150.0)),
        ("10,000 snakes, 1 thread: times less than `simple_room.mjs 10000 12 6` (µs)", cpu("node-10000", "simulate-10000"), AtLeast(1200.0)),
        ("100,000 snakes, 1 thread: times the CPU of `simple_room.mjs 600` (µs)", cpu("simulate-100000", "node-600"), AtMost(2.8)),
        ("600 snakes after 10 minutes: times the CPU of the young room (µs)", cpu("aged-600", "simulate-600"), AtMost(1.5)),
        ("100,000 snakes: times faster on 2 threads than on 1 (median µs)", ratio("simulate-100000", "parallel-100000", "tick_us.p50"), AtLeast(1.6)),
        ("100,000 snakes: gain from 2 threads, over the gain from 2 processes", quotient(gain("parallel-100000", 1.0), gain("twins-100000", 2.0)), AtLeast(0.9)),
        ("100,000 snakes, 2 threads: median tick, ms", millis("parallel-100000.tick_us.p50"), AtMost(16.7)),
        ("400 segments: times the CPU of 20, respawns apart (µs)", quotient(but_respawns("long-600"), but_respawns("short-600")), AtMost(1.5)),
        ("400 segments: mean segments laid", figure("long-600.mean_segments"), AtLeast(380.0)),
        ("100,000 snakes: KB a snake", plain(median("simulate-100000.peak_kb").map(|kb| kb / 1e5)), AtMost(2.0)),
        ("3,000 clients, 1 thread: CPU a snapshot, times `udp_floor 3000` (µs)", per_snapshot("serve-3000", "floor-3000"), AtMost(1.7)),
        ("3,000 clients, 1 thread: CPU a snapshot, times the first release's (µs)", per_snapshot("serve-3000", "old-serve-3000"), AtMost(1.0)),
        ("3,000 clients: serial share of receiving, %", plain(receive[0].zip(receive[1]).map(|(one, two)| 100.0 * serial_share(one, two))), AtMost(25.0)),
        ("3,000 clients: KB of server memory a client", figure("serve-3000.kb_per_client"), AtMost(32.0)),
        ("4,000 clients, a core each for server and swarm: snapshots a second", figure("serve-4000.swarm.snapshots_per_client_s"), AtLeast(19.5)),
        ("4,000 clients: % of ticks dropped", figure("serve-4000.dropped_percent"), AtMost(0.5)),
        ("30,000 bots and 1,000 clients: 99th percentile tick, ms", millis("mixed.report.tick_us.p99"), AtMost(16.7)),
        ("1,000 clients in a crowd: snapshots a second", figure("crowd.swarm.snapshots_per_client_s"), AtLeast(19.5)),
        ("1,000 clients over UDP, 1 core: snapshots a second", figure("udp-1000.swarm.snapshots_per_client_s"), AtLeast(19.5)),
        ("Over WebTransport: snapshots a second", figure("webtransport-1000.swarm.snapshots_per_client_s"), AtLeast(19.5)),
        ("Over WebTransport: CPU a snapshot, times UDP's (µs)", per_snapshot("webtransport-1000", "udp-1000"), Reported),
        ("Over WebSocket: snapshots a second", figure("websocket-1000.swarm.snapshots_per_client_s"), AtLeast(19.5)),
        ("Over WebSocket: CPU a snapshot, times UDP's (µs)", per_snapshot("websocket-1000", "udp-1000"), Reported),
        ("Default room: B/s to a client", figure("clean.swarm.down_bytes_per_client_s"), AtMost(1800.0)),
        ("Default room, `--delay 50 --loss 5`: B/s to a client", figure("lossy.down_bytes_per_client_s"), AtMost(2500.0)),
        ("Default room, 10 minutes old: B/s to a client", figure("aged.down_bytes_per_client_s"), AtMost(2500.0)),
        ("Default room: times the CPU of `--threads 1` (cores)", ratio("all-threads", "one-thread", "cpu_cores"), AtMost(1.2)),
        ("Default room, recording: times the mean tick (µs)", ratio("recorded", "all-threads", "tick_mean_us"), AtMost(1.1)),
        ("Default room, recording: KB/s", figure("recorded.recorded_kb_per_s"), AtMost(60.0)),
        ("10,000 bots, dashboard and Prometheus: times the median tick (µs)", ratio("watched", "unwatched", "report.tick_us.p50"), AtMost(1.05)),
        ("Worst run of any room: degraded ticks", plain(figures.worst(".degraded_ticks")), AtMost(0.0)),
        ("Worst run of any room: desyncs", plain(figures.worst(".desyncs")), AtMost(0.0)),
        ("Worst run of any room: disconnects", plain(figures.worst(".disconnects")), AtMost(0.0)),
    ];
    all.into_iter().filter_map(|(work, measure, target)| {
        let (measured, medians) = measure?;
        let met = match target { AtLeast(least) => measured >= least, AtMost(most) => measured <= most, Reported => true };
        Some(Row { work, measured, medians, target, met })
    }).collect()
}

/// At least three significant digits.
pub fn short(number: f64) -> String {
    let decimals = if number == 0.0 { 0 } else { (2.0 - number.log10().floor()).max(0.0) as usize };
    format!("{number:.decimals$}")
}

pub fn markdown(rows: &[Row]) -> String {
    let mut text = String::from("| Work | Measured | From | Target | |\n|---|--:|--:|--:|---|\n");
    for Row { work, measured, medians, target, met } in rows {
        let from = medians.map(|medians| medians.map(short).join(" / ")).unwrap_or_default();
        let target = match target {
            Target::AtLeast(least) => format!("≥ {least}"),
            Target::AtMost(most) => format!("≤ {most}"),
            Target::Reported => String::new(),
        };
        let verdict = if target.is_empty() {
            ""
        } else if *met {
            "met"
        } else {
            "**missed**"
        };
        let _ = writeln!(text, "| {work} | {} | {from} | {target} | {verdict} |", short(*measured));
    }
    text
}
