//! What one worker thread counts.

use std::collections::BTreeMap;
use std::mem;
use std::time::Duration;

use hdrhistogram::Histogram;

/// A distribution of times, to three digits, from 1 µs to a minute.
#[derive(Clone, Debug)]
pub struct TimeHistogram(pub Histogram<u64>);

impl Default for TimeHistogram {
    fn default() -> Self {
        Self(Histogram::new_with_bounds(1, 60_000_000, 3).expect("the bounds are sound"))
    }
}

impl TimeHistogram {
    #[inline]
    pub fn record(&mut self, time: Duration) {
        self.0.saturating_record(time.as_micros() as u64);
    }

    fn merge(&mut self, other: &Self) {
        self.0.add(&other.0).expect("both have the same bounds");
    }
}

/// One slice of the measured period, for plots.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Slice {
    pub snapshots: u64,
    pub down_bytes: u64,
    pub up_bytes: u64,
    /// The time that clients spent in the room, summed.
    pub seated: Duration,
    pub longest_gap: Duration,
}

impl Slice {
    pub fn merge(self, other: Self) -> Self {
        Self {
            snapshots: self.snapshots + other.snapshots,
            down_bytes: self.down_bytes + other.down_bytes,
            up_bytes: self.up_bytes + other.up_bytes,
            seated: self.seated + other.seated,
            longest_gap: self.longest_gap.max(other.longest_gap),
        }
    }

    pub fn per_client_s(&self, count: u64) -> f64 {
        count as f64 / self.seated.as_secs_f64().max(1e-3)
    }
}

/// What counts only in the measured period.
#[derive(Clone, Debug, Default)]
pub struct Measurements {
    /// The slices that are over, and the present one.
    pub timeline: Vec<Slice>,
    pub slice: Slice,
    pub verified_snapshots: u64,
    pub deaths: u64,
    pub respawns: u64,
    pub rejoins: u64,
    pub elapsed: Duration,
    /// The time that went on passes too slow to serve every client promptly.
    pub behind: Duration,
    pub rtt: TimeHistogram,
    pub snapshot_gap: TimeHistogram,
    pub input_to_snapshot: TimeHistogram,
}

impl Measurements {
    /// Counts time in which `seated` clients were in the room, and ends each slice that is `slice` long.
    pub fn add_time(&mut self, time: Duration, seated: u32, slice: Duration) {
        let end = self.elapsed + time;
        while self.elapsed < end {
            let slice_end = slice * (self.timeline.len() as u32 + 1);
            self.slice.seated += (slice_end.min(end) - self.elapsed) * seated;
            self.elapsed = slice_end.min(end);
            if self.elapsed == slice_end {
                self.timeline.push(mem::take(&mut self.slice));
            }
        }
    }

    pub fn total(&self) -> Slice {
        self.timeline.iter().copied().fold(self.slice, Slice::merge)
    }
}

/// All of one worker's counts. Faults count from the first join on, so that none hides in the ramp-up.
#[derive(Clone, Debug, Default)]
pub struct Counters {
    pub measures: Measurements,
    /// Clients in the room now.
    pub seated: u32,
    /// Clients whose first join succeeded, and those for which it is over either way.
    pub connected: u32,
    pub settled: u32,
    pub join: TimeHistogram,
    pub desyncs: u64,
    /// Between a client's snapshots on either side of a restart, and the snakes that were not there afterwards.
    pub restart_pause: TimeHistogram,
    pub snakes_lost: u64,
    /// Snapshots a second that the server's rules promise.
    pub snapshot_rate: f64,
    /// Counts by cause.
    pub failed_joins: BTreeMap<String, u64>,
    pub disconnects: BTreeMap<String, u64>,
}

impl Counters {
    /// Adds the counts of another thread. The slowest thread says how far the swarm fell behind.
    pub fn merge(mut self, other: Self) -> Self {
        let (ours, theirs) = (&mut self.measures, other.measures);
        ours.timeline.resize(ours.timeline.len().max(theirs.timeline.len()), Slice::default());
        ours.timeline.iter_mut().zip(theirs.timeline).for_each(|(ours, theirs)| *ours = ours.merge(theirs));
        ours.slice = ours.slice.merge(theirs.slice);
        ours.verified_snapshots += theirs.verified_snapshots;
        ours.deaths += theirs.deaths;
        ours.respawns += theirs.respawns;
        ours.rejoins += theirs.rejoins;
        ours.elapsed = ours.elapsed.max(theirs.elapsed);
        ours.behind = ours.behind.max(theirs.behind);
        ours.rtt.merge(&theirs.rtt);
        ours.snapshot_gap.merge(&theirs.snapshot_gap);
        ours.input_to_snapshot.merge(&theirs.input_to_snapshot);

        self.connected += other.connected;
        self.join.merge(&other.join);
        self.desyncs += other.desyncs;
        self.restart_pause.merge(&other.restart_pause);
        self.snakes_lost += other.snakes_lost;
        self.snapshot_rate = self.snapshot_rate.max(other.snapshot_rate);
        for (ours, theirs) in
            [(&mut self.failed_joins, other.failed_joins), (&mut self.disconnects, other.disconnects)]
        {
            theirs.into_iter().for_each(|(cause, count)| *ours.entry(cause).or_default() += count);
        }
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A thread whose clients each get a snapshot in every pass of 50 ms.
    fn thread(clients: u32, passes: u32) -> Counters {
        let mut counters = Counters { connected: clients, ..Counters::default() };
        counters.disconnects.insert("kicked".into(), 1);
        for _ in 0..passes {
            counters.measures.slice.snapshots += u64::from(clients);
            counters.measures.add_time(Duration::from_millis(50), clients, Duration::from_secs(1));
        }
        counters
    }

    #[test]
    fn threads_that_stop_at_different_times_add_up() {
        let counters = Counters::default().merge(thread(3, 39)).merge(thread(5, 41));
        let total = counters.measures.total();
        assert_eq!((total.snapshots, total.per_client_s(total.snapshots)), (3 * 39 + 5 * 41, 20.0));
        assert_eq!(
            counters.measures.timeline.iter().map(|slice| slice.snapshots).collect::<Vec<_>>(),
            [160, 100]
        );
        assert_eq!((counters.connected, counters.disconnects["kicked"]), (8, 2));
    }
}
