//! The one-line status that a server logs every few seconds.

use std::time::Duration;

use super::timings::Durations;
use super::{Counters, Stopwatch};
use crate::server::room::{Room, Strain};

const INTERVAL: Duration = Duration::from_secs(5);

/// What has happened since the last line.
#[derive(Debug, Default)]
pub(super) struct Status {
    since: Duration,
    ticks: Durations,
    counters_then: Counters,
    dropped_then: u64,
}

impl Status {
    pub fn record(&mut self, now: Duration, stopwatch: &Stopwatch, room: &Room, dropped_ticks: u64) {
        self.ticks.record(stopwatch.total());
        if now < self.since + INTERVAL {
            return;
        }
        let (counters, then, tick_us) = (room.counters(), &self.counters_then, self.ticks.percentiles());
        let seconds = (now - self.since).as_secs_f64();
        let rejected = |counters: &Counters| counters.rejected.iter().sum::<u64>();
        tracing::info!(
            "{} players, {} snakes | tick p50 {:.2} ms, p99 {:.2} ms, max {:.2} ms | {:.0} snapshots/s, {:.1} KB/s | \
             {} ticks dropped, {} degraded, {} datagrams rejected{}",
            room.player_count(),
            room.world().snakes().alive(),
            tick_us.p50 / 1000.0,
            tick_us.p99 / 1000.0,
            tick_us.max / 1000.0,
            (counters.snapshots_sent - then.snapshots_sent) as f64 / seconds,
            (counters.traffic.total - then.traffic.total) as f64 / 8000.0 / seconds,
            dropped_ticks - self.dropped_then,
            counters.degraded_ticks - then.degraded_ticks,
            rejected(counters) - rejected(then),
            match room.strain() {
                Strain::Normal => "",
                Strain::Thinning => " | overloaded: sending far snakes less often",
                Strain::Busy => " | overloaded: refusing joins",
            },
        );
        (self.since, self.counters_then, self.dropped_then) = (now, *counters, dropped_ticks);
        self.ticks.0.reset();
    }
}
