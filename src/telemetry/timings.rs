//! How long ticks and their phases take.

use std::collections::BTreeMap;
use std::time::Duration;

use hdrhistogram::Histogram;
use serde::Serialize;

use crate::profile::{Phase, Stopwatch};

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
    /// A time beyond the histogram's range counts as its nearest end.
    pub fn record(&mut self, time: Duration) {
        self.0.saturating_record(time.as_nanos() as u64);
    }

    /// Rounded to a tenth of a microsecond.
    pub fn percentiles(&self) -> Percentiles {
        let [p50, p99, p999, max] =
            [0.5, 0.99, 0.999, 1.0].map(|quantile| micros(self.0.value_at_quantile(quantile) as f64));
        Percentiles { p50, p99, p999, max }
    }

    /// Rounded to a tenth.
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
    /// Whole ticks.
    pub tick: Durations,
    /// In the order of [`Phase::ALL`].
    pub phases: [Durations; Phase::ALL.len()],
}

impl Timings {
    /// Adds one tick.
    pub fn record(&mut self, stopwatch: &Stopwatch) {
        self.tick.record(stopwatch.total());
        Phase::ALL.iter().for_each(|&phase| self.phases[phase as usize].record(stopwatch.phase(phase)));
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
