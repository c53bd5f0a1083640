//! The result of a run, for people and as JSON.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use serde::{Serialize, Serializer};

use crate::plan::Plan;
use crate::tally::{Tally, Times};

/// The swarm is the bottleneck when its threads are this busy, or behind for this share of the time.
const SATURATED: f64 = 0.95;
const TOO_OFTEN_BEHIND: f64 = 0.1;

/// What only the conductor of a run knows.
#[derive(Clone, Copy, Debug)]
pub struct Timing {
    pub ramp: Duration,
    pub cpu_cores: f64,
}

/// `docs/swarm.md` describes each field. The times keep their whole histograms, for plots.
#[derive(Debug, Serialize)]
pub struct Report {
    pub clients: u32,
    pub connected: u32,
    pub disconnects: u64,
    pub deaths: u64,
    pub respawns: u64,
    pub rejoins: u64,
    pub snapshots_per_client_s: f64,
    pub down_bytes_per_client_s: f64,
    pub up_bytes_per_client_s: f64,
    pub verified_snapshots: u64,
    pub desyncs: u64,
    pub rtt_ms: Times,
    pub snapshot_gap_ms: Times,
    pub input_to_snapshot_ms: Times,
    pub join_ms: Times,
    pub ramp_s: f64,
    pub measured_s: f64,
    pub swarm_cpu_cores: f64,
    pub swarm_was_bottleneck: bool,
    pub failed_join_causes: BTreeMap<String, u64>,
    pub disconnect_causes: BTreeMap<String, u64>,
}

impl Report {
    pub fn new(plan: &Plan, tally: Tally, timing: Timing) -> Self {
        let measures = tally.measures;
        let per_client_s = |count: u64| rounded(count as f64 / measures.seated.as_secs_f64().max(1e-3));
        let saturated = timing.cpu_cores > SATURATED * f64::from(plan.threads);
        Self {
            clients: plan.clients,
            connected: tally.connected,
            disconnects: tally.disconnects.values().sum(),
            deaths: measures.deaths,
            respawns: measures.respawns,
            rejoins: measures.rejoins,
            snapshots_per_client_s: per_client_s(measures.snapshots),
            down_bytes_per_client_s: per_client_s(measures.down_bytes),
            up_bytes_per_client_s: per_client_s(measures.up_bytes),
            verified_snapshots: measures.verified_snapshots,
            desyncs: tally.desyncs,
            rtt_ms: measures.rtt,
            snapshot_gap_ms: measures.snapshot_gap,
            input_to_snapshot_ms: measures.input_to_snapshot,
            join_ms: tally.join,
            ramp_s: rounded(timing.ramp.as_secs_f64()),
            measured_s: rounded(measures.elapsed.as_secs_f64()),
            swarm_cpu_cores: rounded(timing.cpu_cores),
            swarm_was_bottleneck: saturated || measures.behind > measures.elapsed.mul_f64(TOO_OFTEN_BEHIND),
            failed_join_causes: tally.failed_joins,
            disconnect_causes: tally.disconnects,
        }
    }

    /// Why the run failed, a line for each cause. It is empty if all went well.
    pub fn faults(&self) -> Vec<String> {
        let failed =
            self.failed_join_causes.iter().map(|(cause, count)| format!("{count} could not join: {cause}"));
        let lost =
            self.disconnect_causes.iter().map(|(cause, count)| format!("{count} disconnected: {cause}"));
        let mut faults: Vec<_> = failed.chain(lost).collect();
        if self.desyncs > 0 {
            faults.push(format!("{} snapshots did not match the server's world", self.desyncs));
        }
        if faults.is_empty() && self.connected < self.clients {
            faults
                .push(format!("stopped when only {} of {} clients had joined", self.connected, self.clients));
        }
        faults
    }
}

fn rounded(value: f64) -> f64 {
    (value * 1000.0).round() / 1000.0
}

const PERCENTILES: [(&str, f64); 4] = [("p50", 0.5), ("p99", 0.99), ("p999", 0.999), ("max", 1.0)];

impl Times {
    fn percentiles_ms(&self) -> [(&'static str, f64); 4] {
        PERCENTILES.map(|(name, quantile)| (name, self.0.value_at_quantile(quantile) as f64 / 1000.0))
    }
}

impl Serialize for Times {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.percentiles_ms())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { connected, clients, ramp_s, disconnects, rejoins, deaths, respawns, .. } = self;
        write!(out, "clients     {connected} of {clients} joined in {ramp_s:.2} s")?;
        if *connected == 0 {
            return Ok(());
        }
        writeln!(out, ", {disconnects} disconnected, {rejoins} joined again")?;
        writeln!(out, "play        {deaths} deaths and {respawns} respawns in {:.1} s", self.measured_s)?;
        writeln!(
            out,
            "snapshots   {:.2} a second each, {} verified, {} desyncs",
            self.snapshots_per_client_s, self.verified_snapshots, self.desyncs
        )?;
        writeln!(
            out,
            "traffic     {:.0} B/s down and {:.0} B/s up, each",
            self.down_bytes_per_client_s, self.up_bytes_per_client_s
        )?;
        writeln!(out, "swarm CPU   {:.2} cores", self.swarm_cpu_cores)?;
        write!(out, "\n{:<18}", "milliseconds")?;
        PERCENTILES.iter().try_for_each(|(name, _)| write!(out, "{name:>9}"))?;
        for (name, times) in [
            ("round trip", &self.rtt_ms),
            ("snapshot gap", &self.snapshot_gap_ms),
            ("input to snapshot", &self.input_to_snapshot_ms),
            ("join", &self.join_ms),
        ] {
            write!(out, "\n{name:<18}")?;
            times.percentiles_ms().iter().try_for_each(|(_, ms)| write!(out, "{ms:>9.1}"))?;
        }
        Ok(())
    }
}
