//! How long ticks and their phases take.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use hdrhistogram::Histogram;
use serde::Serialize;

use super::trace::{self, Work};
use crate::profile::Phase;

/// Times the phases of one tick.
#[derive(Clone, Copy, Debug)]
pub struct Stopwatch {
    start: Instant,
    last: Instant,
    phases: [Duration; Phase::ALL.len()],
}

impl Stopwatch {
    pub fn start() -> Self {
        let start = Instant::now();
        Self { start, last: start, phases: Default::default() }
    }

    /// Gives `phase` the time since the last lap.
    pub fn lap(&mut self, phase: Phase) {
        let now = Instant::now();
        let then = std::mem::replace(&mut self.last, now);
        self.add(phase, now - then);
        trace::record(Work::Phase(phase), then, now);
    }

    /// Shows the laps so far as one tick, if a trace is running.
    pub fn trace_as(&self, tick: u64) {
        trace::record(Work::Tick(tick), self.start, self.last);
    }

    /// The time since the last lap.
    pub fn idle(&self) -> Duration {
        self.last.elapsed()
    }

    /// Gives `phase` time that was spent before the start.
    pub fn add(&mut self, phase: Phase, time: Duration) {
        self.phases[phase as usize] += time;
    }

    pub fn phase(&self, phase: Phase) -> Duration {
        self.phases[phase as usize]
    }

    pub fn total(&self) -> Duration {
        self.phases.iter().sum()
    }
}

/// A distribution of times, in microseconds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names say it all")]
pub struct Percentiles {
    pub p50: f64,
    pub p99: f64,
    pub p999: f64,
    pub max: f64,
}

/// A histogram of nanoseconds, good to three digits from 64 µs to a minute and to 64 ns below.
#[derive(Clone, Debug)]
pub struct Durations(pub Histogram<u64>);

impl Default for Durations {
    fn default() -> Self {
        Self(Histogram::new_with_bounds(64, 60_000_000_000, 3).expect("the bounds are valid"))
    }
}

impl Durations {
    pub fn record(&mut self, time: Duration) {
        self.0.saturating_record(time.as_nanos() as u64);
    }

    pub fn percentiles(&self) -> Percentiles {
        let [p50, p99, p999, max] =
            [0.5, 0.99, 0.999, 1.0].map(|quantile| micros(self.0.value_at_quantile(quantile) as f64));
        Percentiles { p50, p99, p999, max }
    }

    pub fn mean_us(&self) -> f64 {
        micros(self.0.mean())
    }
}

fn micros(nanos: f64) -> f64 {
    (nanos / 100.0).round() / 10.0
}

/// Every tick so far.
#[derive(Clone, Debug, Default)]
pub struct Timings {
    pub tick: Durations,
    pub phases: [Durations; Phase::ALL.len()],
}

impl Timings {
    pub fn record(&mut self, stopwatch: &Stopwatch) {
        self.tick.record(stopwatch.total());
        self.phases.iter_mut().zip(stopwatch.phases).for_each(|(phase, time)| phase.record(time));
    }

    /// One figure for each of `phases`, by name.
    pub fn by_phase<T>(
        &self,
        phases: &[Phase],
        figure: impl Fn(&Durations) -> T,
    ) -> BTreeMap<&'static str, T> {
        phases.iter().map(|&phase| (phase.name(), figure(&self.phases[phase as usize]))).collect()
    }
}
