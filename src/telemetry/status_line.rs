//! The one-line status that a server logs every few seconds.

use std::time::Duration;

use super::timings::Durations;
use super::{Counters, LoopTotals, TickSample};
use crate::room::Strain;

const INTERVAL: Duration = Duration::from_secs(5);

/// What has happened since the last line.
#[derive(Debug, Default)]
pub(super) struct StatusLine {
    since: Duration,
    ticks: Durations,
    counters_then: Counters,
    totals_then: LoopTotals,
    /// The line that is due, until it is taken.
    pub due: Option<String>,
}

impl StatusLine {
    pub fn record(&mut self, &TickSample { at: now, stopwatch, ref census, totals, .. }: &TickSample) {
        self.ticks.record(stopwatch.total());
        if now < self.since + INTERVAL {
            return;
        }
        let (counters, then, tick_us) = (&census.counters, &self.counters_then, self.ticks.percentiles());
        let seconds = (now - self.since).as_secs_f64();
        let rejected = |counters: &Counters| counters.rejected.iter().sum::<u64>();
        self.due = Some(format!(
            "{} players, {} snakes | tick p50 {:.2} ms, p99 {:.2} ms, max {:.2} ms | {:.0} snapshots/s, {:.1} KB/s | \
             {} ticks dropped, {} degraded, {} datagrams rejected, {} dropped by the kernel{}",
            census.players,
            census.snakes,
            tick_us.p50 / 1000.0,
            tick_us.p99 / 1000.0,
            tick_us.max / 1000.0,
            (counters.snapshots_sent - then.snapshots_sent) as f64 / seconds,
            (counters.traffic.total - then.traffic.total) as f64 / 8000.0 / seconds,
            totals.dropped_ticks - self.totals_then.dropped_ticks,
            counters.degraded_ticks - then.degraded_ticks,
            rejected(counters) - rejected(then),
            totals.kernel_drops().saturating_sub(self.totals_then.kernel_drops()),
            match census.strain {
                Strain::Normal => "",
                Strain::Thinning => " | overloaded: sending far snakes less often",
                Strain::Busy => " | overloaded: refusing joins",
            },
        ));
        (self.since, self.counters_then, self.totals_then) = (now, *counters, totals);
        self.ticks.0.reset();
    }
}

#[cfg(test)]
mod tests {
    use krait_proto::transport::ServerKey;

    use super::*;
    use crate::profile::Stopwatch;
    use crate::room::{Credentials, Room};
    use crate::settings::Settings;

    #[test]
    fn overload_shows_in_the_line() {
        let credentials = Credentials { key: ServerKey::generate(), token_key: None };
        let mut room = Room::new(&Settings { bots: 0, ..Settings::default() }, credentials, 1, 0, None);
        (0..300).for_each(|_| room.report_work(Duration::from_millis(25)));
        let (mut status, census) = (StatusLine::default(), room.census(&mut 0));
        status.record(&TickSample {
            at: INTERVAL,
            stopwatch: Stopwatch::start(),
            cpu_wait: None,
            census,
            totals: LoopTotals::default(),
        });
        let (line, degraded) = (status.due.unwrap(), room.counters().degraded_ticks);
        assert!(
            line.contains(&format!(" {degraded} degraded")) && line.ends_with("refusing joins"),
            "{line}"
        );
    }
}
