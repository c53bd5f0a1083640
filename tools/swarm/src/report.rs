//! The result of a run, for people and as JSON.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use serde::{Serialize, Serializer};

use crate::counters::{Counters, Slice, TimeHistogram};
use crate::plan::Plan;

/// The swarm is the bottleneck when its threads are this busy, or behind for this share of the time.
const SATURATED: f64 = 0.95;
const TOO_OFTEN_BEHIND: f64 = 0.1;

pub const BOTTLENECK: &str = "the swarm could not keep up, so these figures understate the server; \
                              give it free cores and more --threads, or use fewer clients";

/// What the main thread measures about a run, as opposed to the workers.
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
    pub resumes_after_restart: u64,
    pub snakes_lost_to_restarts: u64,
    pub restart_pause_ms: TimeHistogram,
    pub snapshots_per_client_s: f64,
    pub down_bytes_per_client_s: f64,
    pub up_bytes_per_client_s: f64,
    pub verified_snapshots: u64,
    pub desyncs: u64,
    pub rtt_ms: TimeHistogram,
    pub snapshot_gap_ms: TimeHistogram,
    pub input_to_snapshot_ms: TimeHistogram,
    pub join_ms: TimeHistogram,
    pub ramp_s: f64,
    pub measured_s: f64,
    pub swarm_cpu_cores: f64,
    pub swarm_was_bottleneck: bool,
    pub failed_join_causes: BTreeMap<String, u64>,
    pub disconnect_causes: BTreeMap<String, u64>,
    /// Snapshots a second that the server's rules promise.
    pub promised_snapshots_per_s: f64,
    /// Each slice of the measured period, with the time at its end in seconds.
    #[serde(skip)]
    pub timeline: Vec<(f64, Slice)>,
}

impl Report {
    pub fn new(plan: &Plan, counters: Counters, timing: Timing) -> Self {
        let (total, measures) = (counters.measures.total(), counters.measures);
        let per_client_s = |count: u64| rounded(total.per_client_s(count));
        let slice_ends = (1..).map(|count| (plan.slice() * count).as_secs_f64());
        let saturated = timing.cpu_cores > SATURATED * f64::from(plan.threads);
        Self {
            clients: plan.clients,
            connected: counters.connected,
            disconnects: counters.disconnects.values().sum(),
            deaths: measures.deaths,
            respawns: measures.respawns,
            rejoins: measures.rejoins,
            resumes_after_restart: counters.restart_pause.0.len(),
            snakes_lost_to_restarts: counters.snakes_lost,
            restart_pause_ms: counters.restart_pause,
            snapshots_per_client_s: per_client_s(total.snapshots),
            down_bytes_per_client_s: per_client_s(total.down_bytes),
            up_bytes_per_client_s: per_client_s(total.up_bytes),
            verified_snapshots: measures.verified_snapshots,
            desyncs: counters.desyncs,
            rtt_ms: measures.rtt,
            snapshot_gap_ms: measures.snapshot_gap,
            input_to_snapshot_ms: measures.input_to_snapshot,
            join_ms: counters.join,
            ramp_s: rounded(timing.ramp.as_secs_f64()),
            measured_s: rounded(measures.elapsed.as_secs_f64()),
            swarm_cpu_cores: rounded(timing.cpu_cores),
            swarm_was_bottleneck: saturated || measures.behind > measures.elapsed.mul_f64(TOO_OFTEN_BEHIND),
            failed_join_causes: counters.failed_joins,
            disconnect_causes: counters.disconnects,
            promised_snapshots_per_s: counters.snapshot_rate,
            timeline: slice_ends.zip(measures.timeline).collect(),
        }
    }

    pub fn times(&self) -> [(&'static str, &TimeHistogram); 4] {
        [
            ("round trip", &self.rtt_ms),
            ("snapshot gap", &self.snapshot_gap_ms),
            ("input to snapshot", &self.input_to_snapshot_ms),
            ("join", &self.join_ms),
        ]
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

impl TimeHistogram {
    pub fn quantile_ms(&self, quantile: f64) -> f64 {
        self.0.value_at_quantile(quantile) as f64 / 1000.0
    }

    fn percentiles_ms(&self) -> [(&'static str, f64); 4] {
        PERCENTILES.map(|(name, quantile)| (name, self.quantile_ms(quantile)))
    }
}

impl Serialize for TimeHistogram {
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
        if self.resumes_after_restart + self.snakes_lost_to_restarts > 0 {
            writeln!(
                out,
                "restarts    {} resumes after at most {:.0} ms, {} snakes lost",
                self.resumes_after_restart,
                self.restart_pause_ms.quantile_ms(1.0),
                self.snakes_lost_to_restarts
            )?;
        }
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
        for (name, times) in self.times() {
            write!(out, "\n{name:<18}")?;
            times.percentiles_ms().iter().try_for_each(|(_, ms)| write!(out, "{ms:>9.1}"))?;
        }
        Ok(())
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;
    use crate::plan::tests::plan;

    /// Two seconds in which all `clients` were promised 20 snapshots a second and got `rate`, evenly spaced.
    pub fn report(clients: u32, rate: u32) -> Report {
        let (plan, gap) = (plan(&format!("--clients {clients}")).unwrap(), Duration::from_secs(1) / rate);
        let mut counters = Counters { connected: clients, snapshot_rate: 20.0, ..Counters::default() };
        for _ in 0..2 * rate {
            counters.measures.slice.snapshots += u64::from(clients);
            counters.measures.slice.down_bytes += 70 * u64::from(clients);
            counters.measures.snapshot_gap.record(gap);
            counters.measures.add_time(gap, clients, plan.slice());
        }
        Report::new(&plan, counters, Timing { ramp: Duration::ZERO, cpu_cores: 0.5 })
    }

    #[test]
    fn the_json_gives_rates_for_one_client_and_times_in_milliseconds() {
        let json = serde_json::to_value(report(7, 20)).unwrap();
        assert_eq!(json["snapshots_per_client_s"], 20.0);
        assert_eq!(json["down_bytes_per_client_s"], 1400.0);
        for percentile in ["p50", "p99", "p999", "max"] {
            assert_eq!(json["snapshot_gap_ms"][percentile].as_f64().unwrap().round(), 50.0);
        }
    }

    #[test]
    fn each_kind_of_fault_fails_a_run() {
        let sound = || report(7, 20);
        let cause = || BTreeMap::from([("the room is full".into(), 2)]);
        assert_eq!(sound().faults(), [""; 0]);
        assert_eq!(
            Report { failed_join_causes: cause(), ..sound() }.faults(),
            ["2 could not join: the room is full"]
        );
        assert_eq!(Report { disconnect_causes: cause(), ..sound() }.faults().len(), 1);
        assert_eq!(Report { desyncs: 1, ..sound() }.faults().len(), 1);
        assert_eq!(Report { connected: 6, ..sound() }.faults().len(), 1);
    }
}
