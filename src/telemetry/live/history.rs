//! The recent past, in the detail that the dashboard draws.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::time::Duration;

use serde::Serialize;
use serde_json::{Value, json};

use super::incidents::Incidents;
use super::{push_bounded, work_and_wait};
use crate::profile::Phase;
use crate::room::Counters;
use crate::telemetry::{Durations, LoopTotals, Percentiles, TickSample};

const SECONDS_KEPT: usize = 300;
/// How far back the histogram and the list of slow ticks look.
const TICKS_KEPT_FOR: Duration = Duration::from_secs(60);
/// A second has too few ticks for a 99th percentile, which would be its maximum.
const TAIL_SECONDS: f64 = 10.0;
const SLOWEST_SHOWN: usize = 10;
/// The histogram's bars are logarithmic: bar `n` starts at 2^(n / this) µs.
const BARS_PER_DOUBLING: f32 = 4.0;

#[derive(Debug)]
pub(super) struct History {
    seconds: VecDeque<Second>,
    current: CurrentSecond,
    ticks: VecDeque<Tick>,
    incidents: Incidents,
}

/// One point in each chart. Rates are per second.
#[derive(Debug, Serialize)]
struct Second {
    at_s: u64,
    tick_us: Percentiles,
    /// The 99th percentile of the last [`TAIL_SECONDS`].
    tail_us: u32,
    phase_mean_us: [f32; Phase::ALL.len()],
    players: usize,
    bots: usize,
    snapshots: f32,
    down_bytes: [f32; 8],
    up_bytes: f32,
    /// `None` without clients, as is the mean share of datagrams lost.
    rtt_us: Option<Percentiles>,
    loss: Option<f32>,
    rejected: f32,
    kernel_drops: f32,
    /// Microseconds of each second that the tick's thread worked, and that it waited for a CPU.
    working_us: f32,
    waiting_us: Option<f32>,
    /// These two are counts, since the last point.
    dropped_ticks: u64,
    degraded_ticks: u64,
}

/// The second that is under way.
#[derive(Debug, Default)]
struct CurrentSecond {
    since: Duration,
    counters_then: Counters,
    totals_then: LoopTotals,
    working: Duration,
    waiting: Option<Duration>,
    ticks: Durations,
    phases: [Duration; Phase::ALL.len()],
    round_trips: Durations,
    loss_sum: f32,
}

/// One tick, with the room's load in it.
#[derive(Debug, Serialize)]
struct Tick {
    tick: u64,
    at_s: f64,
    total_us: u32,
    /// The part of that in which its thread waited for a CPU.
    waiting_us: Option<u32>,
    phases_us: [u32; Phase::ALL.len()],
    players: usize,
    snakes: usize,
    deaths: usize,
    joins: u64,
    datagrams: u64,
    snapshots: u64,
}

impl History {
    pub fn new(tick_rate: u16) -> Self {
        let (current, incidents) = (CurrentSecond::default(), Incidents::new(tick_rate));
        Self { seconds: VecDeque::new(), current, ticks: VecDeque::new(), incidents }
    }

    pub fn record(&mut self, sample: &TickSample, previous: &TickSample) {
        let oldest_s = sample.at.saturating_sub(TICKS_KEPT_FOR).as_secs_f64();
        while self.ticks.pop_front_if(|tick| tick.at_s < oldest_s).is_some() {}
        self.ticks.push_back(Tick::new(sample, &previous.census.counters));
        self.incidents.record(sample, previous);
        self.current.add(sample, previous);
        if sample.at.as_secs() > self.current.since.as_secs() {
            let tail_us = self.tail_us(sample.at);
            push_bounded(&mut self.seconds, self.current.close(sample, tail_us), SECONDS_KEPT);
        }
    }

    fn tail_us(&self, now: Duration) -> u32 {
        let recent = self.ticks.iter().rev().take_while(|tick| tick.at_s > now.as_secs_f64() - TAIL_SECONDS);
        let mut times: Vec<u32> = recent.map(|tick| tick.total_us).collect();
        let rank = (times.len() * 99).div_ceil(100);
        *times.select_nth_unstable(rank - 1).1
    }

    pub fn since(&self, after_s: u64) -> Value {
        let mut slowest: Vec<&Tick> = self.ticks.iter().collect();
        slowest.sort_unstable_by_key(|tick| Reverse(tick.total_us));
        let bar = |tick: &Tick| ((tick.total_us.max(1) as f32).log2() * BARS_PER_DOUBLING) as usize;
        let mut bars = vec![0_u32; slowest.first().map_or(0, |tick| bar(tick) + 1)];
        slowest.iter().for_each(|tick| bars[bar(tick)] += 1);
        slowest.truncate(SLOWEST_SHOWN);
        json!({
            "phases": Phase::ALL.map(Phase::name),
            "kinds": self.current.counters_then.traffic.bytes_by_kind().map(|(kind, _)| kind),
            "seconds": self.seconds.iter().filter(|second| second.at_s > after_s).collect::<Vec<_>>(),
            "histogram": { "bars_per_doubling": BARS_PER_DOUBLING, "ticks": bars },
            "slowest": slowest,
            "stalls": self.incidents.stalls,
            "shedding": self.incidents.shedding,
        })
    }
}

impl CurrentSecond {
    fn add(&mut self, sample @ TickSample { stopwatch, census, .. }: &TickSample, previous: &TickSample) {
        let (working, waiting) = work_and_wait(previous, sample);
        self.working += working;
        self.waiting = waiting.map(|time| time + self.waiting.unwrap_or_default());
        self.ticks.record(stopwatch.total());
        Phase::ALL.iter().for_each(|&phase| self.phases[phase as usize] += stopwatch.phase(phase));
        for link in census.links.iter().flatten() {
            self.round_trips.record(link.rtt);
            self.loss_sum += link.loss;
        }
    }

    fn close(&mut self, TickSample { at, census, totals, .. }: &TickSample, tail_us: u32) -> Second {
        let Self {
            since,
            counters_then: then,
            totals_then,
            working,
            waiting,
            ticks,
            phases,
            round_trips,
            loss_sum,
        } = std::mem::replace(
            self,
            Self { since: *at, counters_then: census.counters, totals_then: *totals, ..Self::default() },
        );
        let now = &census.counters;
        let rate = |now: u64, then: u64| now.saturating_sub(then) as f32 / (*at - since).as_secs_f32();
        let (down, down_then) = (now.traffic.bytes_by_kind(), then.traffic.bytes_by_kind());
        let links = round_trips.0.len();
        Second {
            at_s: at.as_secs(),
            tick_us: ticks.percentiles(),
            tail_us,
            phase_mean_us: phases.map(|sum| sum.as_secs_f32() * 1e6 / ticks.0.len() as f32),
            players: census.players,
            bots: census.bots,
            snapshots: rate(now.snapshots_sent, then.snapshots_sent),
            down_bytes: std::array::from_fn(|kind| rate(down[kind].1, down_then[kind].1)),
            up_bytes: rate(now.bytes_received, then.bytes_received),
            rtt_us: (links > 0).then(|| round_trips.percentiles()),
            loss: (links > 0).then(|| loss_sum / links as f32),
            rejected: rate(now.rejected.iter().sum(), then.rejected.iter().sum()),
            kernel_drops: rate(totals.kernel_drops(), totals_then.kernel_drops()),
            working_us: rate(working.as_micros() as u64, 0),
            waiting_us: waiting.map(|time| rate(time.as_micros() as u64, 0)),
            dropped_ticks: totals.dropped_ticks - totals_then.dropped_ticks,
            degraded_ticks: now.degraded_ticks - then.degraded_ticks,
        }
    }
}

impl Tick {
    fn new(TickSample { at, stopwatch, census, cpu_wait, .. }: &TickSample, before: &Counters) -> Self {
        Self {
            tick: census.tick,
            at_s: at.as_secs_f64(),
            total_us: stopwatch.total().as_micros() as u32,
            waiting_us: cpu_wait.map(|[_, during]| during.min(stopwatch.total()).as_micros() as u32),
            phases_us: Phase::ALL.map(|phase| stopwatch.phase(phase).as_micros() as u32),
            players: census.players,
            snakes: census.snakes,
            deaths: census.deaths,
            joins: census.counters.joins - before.joins,
            datagrams: census.counters.datagrams_received - before.datagrams_received,
            snapshots: census.counters.snapshots_sent - before.snapshots_sent,
        }
    }
}

#[cfg(test)]
mod tests {
    use krait_proto::transport::ServerKey;

    use super::*;
    use crate::profile::Stopwatch;
    use crate::room::{Credentials, Room, Strain};
    use crate::settings::Settings;

    /// A history of made-up ticks, which are due every 20 ms.
    struct Run {
        history: History,
        last: TickSample,
    }

    impl Run {
        fn new() -> Self {
            let settings = Settings { bots: 0, world: 1000, ..Settings::default() };
            let credentials = Credentials { key: ServerKey::generate(), token_key: None };
            let last = TickSample {
                at: Duration::ZERO,
                stopwatch: Stopwatch::start(),
                cpu_wait: Some(Default::default()),
                census: Room::new(&settings, credentials, 1, 0, None).census(&mut 0),
                totals: LoopTotals::default(),
            };
            Self { history: History::new(50), last }
        }

        /// It begins `after_ms` after the last one began. `waits_ms` are for a CPU, before it and in it.
        fn tick(&mut self, after_ms: u64, dropped: u64, took_ms: u64, waits_ms: [u64; 2], strain: Strain) {
            let (mut next, waits) = (self.last, waits_ms.map(Duration::from_millis));
            (next.stopwatch, next.cpu_wait, next.census.strain) = (Stopwatch::start(), Some(waits), strain);
            next.at += Duration::from_millis(after_ms);
            next.stopwatch.add(Phase::Move, Duration::from_millis(took_ms));
            next.totals.dropped_ticks += dropped;
            next.census.counters.degraded_ticks += u64::from(strain != Strain::Normal);
            self.history.record(&next, &self.last);
            self.last = next;
        }

        /// These fields of each entry of a list.
        fn shown(&self, list: &str, fields: &[&str]) -> Value {
            let pick = |entry: &Value| fields.iter().map(|&field| entry[field].clone()).collect::<Value>();
            self.history.since(0)[list].as_array().unwrap().iter().map(pick).collect()
        }
    }

    #[test]
    fn a_stall_shows_though_no_tick_was_slow_and_work_is_told_from_waiting() {
        let mut run = Run::new();
        (0..50).for_each(|_| run.tick(20, 0, 5, [1, 2], Strain::Normal));
        run.tick(2000, 97, 5, [498, 2], Strain::Normal);
        let stalls = run.shown("stalls", &["from_s", "to_s", "working_us", "waiting_us", "dropped_ticks"]);
        assert_eq!(stalls, json!([[1.0, 3.0, 3000, 500_000, 97]]));
        let seconds = run.shown("seconds", &["at_s", "working_us", "waiting_us", "dropped_ticks"]);
        assert_eq!(seconds, json!([[1, 147_000.0, 148_000.0, 0], [3, 1500.0, 250_000.0, 97]]));
        assert_eq!(run.shown("slowest", &["total_us", "waiting_us"])[0], json!([5000, 2000]));
    }

    #[test]
    fn a_stall_reaches_back_to_where_the_room_fell_behind() {
        let mut run = Run::new();
        // Late once, and caught up.
        [20, 45, 1, 14].into_iter().for_each(|after_ms| run.tick(after_ms, 0, 1, [0; 2], Strain::Normal));
        // The first of three ticks in a row waits long. Ticks are dropped only after the third.
        run.tick(20, 0, 918, [0, 917], Strain::Normal);
        run.tick(918, 0, 1, [0; 2], Strain::Normal);
        run.tick(1, 0, 1, [0; 2], Strain::Normal);
        run.tick(1, 43, 1, [0; 2], Strain::Normal);
        let stalls = run.shown("stalls", &["from_s", "count", "total_us", "working_us", "waiting_us"]);
        assert_eq!(stalls, json!([[0.1, 1, 920_000, 3000, 917_000]]));
    }

    #[test]
    fn an_overload_is_one_entry_of_each_kind_and_hides_no_long_stall() {
        let mut run = Run::new();
        run.tick(3000, 177, 100, [0; 2], Strain::Normal);
        for strain in [Strain::Thinning, Strain::Busy, Strain::Thinning] {
            (0..100).for_each(|_| run.tick(100, 5, 100, [0; 2], strain));
        }
        run.tick(2000, 117, 1, [0; 2], Strain::Normal);
        run.tick(1000, 0, 1, [0; 2], Strain::Thinning);
        let stalls = run.shown("stalls", &["to_s", "count", "dropped_ticks"]);
        assert_eq!(stalls, json!([[3.0, 1, 177], [33.0, 300, 1500], [35.0, 1, 117]]));
        let shedding = run.shown("shedding", &["from_s", "to_s", "ticks", "worst"]);
        assert_eq!(shedding, json!([[3.1, 33.0, 300, "busy"], [36.0, 36.0, 1, "thinning"]]));

        (0..150).for_each(|_| run.tick(2000, 117, 1, [0; 2], Strain::Normal));
        assert_eq!(run.shown("stalls", &[]).as_array().unwrap().len(), 100);
    }
}
