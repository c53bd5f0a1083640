//! What one thread counts.

use std::collections::BTreeMap;
use std::time::Duration;

use hdrhistogram::Histogram;

/// A distribution of times, to three digits, from 1 µs to a minute.
#[derive(Clone, Debug)]
pub struct Times(pub Histogram<u64>);

impl Default for Times {
    fn default() -> Self {
        Self(Histogram::new_with_bounds(1, 60_000_000, 3).expect("the bounds are sound"))
    }
}

impl Times {
    #[inline]
    pub fn record(&mut self, time: Duration) {
        self.0.saturating_record(time.as_micros() as u64);
    }

    fn merge(&mut self, other: &Self) {
        self.0.add(&other.0).expect("both have the same bounds");
    }
}

/// What counts only in the measured period.
#[derive(Clone, Debug, Default)]
pub struct Measures {
    pub snapshots: u64,
    pub verified_snapshots: u64,
    pub down_bytes: u64,
    pub up_bytes: u64,
    pub deaths: u64,
    pub respawns: u64,
    pub rejoins: u64,
    /// The time that clients spent in the room, summed.
    pub seated: Duration,
    pub elapsed: Duration,
    /// The time that went on passes too slow to serve every client promptly.
    pub behind: Duration,
    pub rtt: Times,
    pub snapshot_gap: Times,
    pub input_to_snapshot: Times,
}

/// Faults count from the first join on, so that none hides in the ramp-up.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    pub measures: Measures,
    /// Clients in the room now.
    pub seated: u32,
    /// Clients whose first join succeeded, and those for which it is over either way.
    pub connected: u32,
    pub settled: u32,
    pub join: Times,
    pub desyncs: u64,
    /// Counts by cause.
    pub failed_joins: BTreeMap<String, u64>,
    pub disconnects: BTreeMap<String, u64>,
}

impl Tally {
    /// Adds the counts of another thread. The slowest thread says how far the swarm fell behind.
    pub fn merge(mut self, other: Self) -> Self {
        let (ours, theirs) = (&mut self.measures, other.measures);
        ours.snapshots += theirs.snapshots;
        ours.verified_snapshots += theirs.verified_snapshots;
        ours.down_bytes += theirs.down_bytes;
        ours.up_bytes += theirs.up_bytes;
        ours.deaths += theirs.deaths;
        ours.respawns += theirs.respawns;
        ours.rejoins += theirs.rejoins;
        ours.seated += theirs.seated;
        ours.elapsed = ours.elapsed.max(theirs.elapsed);
        ours.behind = ours.behind.max(theirs.behind);
        ours.rtt.merge(&theirs.rtt);
        ours.snapshot_gap.merge(&theirs.snapshot_gap);
        ours.input_to_snapshot.merge(&theirs.input_to_snapshot);

        self.connected += other.connected;
        self.join.merge(&other.join);
        self.desyncs += other.desyncs;
        for (ours, theirs) in
            [(&mut self.failed_joins, other.failed_joins), (&mut self.disconnects, other.disconnects)]
        {
            theirs.into_iter().for_each(|(cause, count)| *ours.entry(cause).or_default() += count);
        }
        self
    }
}
