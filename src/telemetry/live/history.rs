//! The recent past, in the detail that the dashboard draws.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::time::Duration;

use serde::Serialize;
use serde_json::{Value, json};

use crate::profile::Phase;
use crate::room::Counters;
use crate::telemetry::{Durations, LoopTotals, Percentiles, TickSample};

const SECONDS_KEPT: usize = 300;
/// How far back the histogram and the list of slow ticks look.
const TICKS_KEPT_FOR: Duration = Duration::from_secs(60);
/// A second has too few ticks for a 99th percentile, which would be its maximum.
const TAIL_SECONDS: f64 = 10.0;
const SLOWEST_SHOWN: usize = 10;
const STALLS_KEPT: usize = 100;
/// The histogram's bars are logarithmic: bar `n` starts at 2^(n / this) µs.
const BARS_PER_DOUBLING: f32 = 4.0;

#[derive(Debug, Default)]
pub(super) struct History {
    seconds: VecDeque<Second>,
    current: CurrentSecond,
    ticks: VecDeque<Tick>,
    stalls: VecDeque<Stall>,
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

/// A time so long from one tick's start to the next that ticks were dropped. What is neither work nor a wait for a CPU
/// is time in which the process was stopped, or its machine was.
#[derive(Debug, Serialize)]
struct Stall {
    /// When it ended.
    at_s: f64,
    total_us: u64,
    working_us: u64,
    waiting_us: Option<u64>,
    dropped_ticks: u64,
}

impl Stall {
    fn between(previous: &TickSample, next: &TickSample) -> Option<Self> {
        let dropped_ticks = next.totals.dropped_ticks - previous.totals.dropped_ticks;
        let waiting = previous.cpu_wait.zip(next.cpu_wait).map(|([_, during], [after, _])| during + after);
        (dropped_ticks > 0).then(|| Self {
            at_s: next.at.as_secs_f64(),
            total_us: (next.at - previous.at).as_micros() as u64,
            working_us: working(previous).as_micros() as u64,
            waiting_us: waiting.map(|time| time.as_micros() as u64),
            dropped_ticks,
        })
    }
}

/// A tick's time, less what it waited for a CPU.
fn working(sample: &TickSample) -> Duration {
    sample.stopwatch.total().saturating_sub(sample.cpu_wait.map_or(Duration::ZERO, |[_, during]| during))
}

impl History {
    pub fn record(&mut self, sample: &TickSample, previous: &TickSample) {
        let oldest_s = sample.at.saturating_sub(TICKS_KEPT_FOR).as_secs_f64();
        while self.ticks.pop_front_if(|tick| tick.at_s < oldest_s).is_some() {}
        self.ticks.push_back(Tick::new(sample, &previous.census.counters));
        Stall::between(previous, sample)
            .into_iter()
            .for_each(|stall| push_bounded(&mut self.stalls, stall, STALLS_KEPT));
        self.current.add(sample);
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
            "stalls": self.stalls,
        })
    }
}

fn push_bounded<T>(list: &mut VecDeque<T>, item: T, most: usize) {
    if list.len() == most {
        list.pop_front();
    }
    list.push_back(item);
}

impl CurrentSecond {
    fn add(&mut self, sample @ TickSample { stopwatch, census, .. }: &TickSample) {
        self.working += working(sample);
        self.ticks.record(stopwatch.total());
        Phase::ALL.iter().for_each(|&phase| self.phases[phase as usize] += stopwatch.phase(phase));
        for link in census.links.iter().flatten() {
            self.round_trips.record(link.rtt);
            self.loss_sum += link.loss;
        }
    }

    fn close(
        &mut self,
        TickSample { at, census, totals, cpu_wait, .. }: &TickSample,
        tail_us: u32,
    ) -> Second {
        let Self { since, counters_then: then, totals_then, working, ticks, phases, round_trips, loss_sum } =
            std::mem::replace(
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
            waiting_us: cpu_wait
                .map(|_| rate((totals.cpu_wait - totals_then.cpu_wait).as_micros() as u64, 0)),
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
            waiting_us: cpu_wait.map(|[_, during]| during.as_micros() as u32),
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
