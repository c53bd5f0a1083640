//! Times the phases of one tick.

use std::time::{Duration, Instant};

use super::Phase;
use super::span::{self, Span};

/// The time that each phase of one tick has taken so far.
#[derive(Clone, Copy, Debug)]
pub struct Stopwatch {
    start: Instant,
    last: Instant,
    phases: [Duration; Phase::ALL.len()],
}

impl Stopwatch {
    /// Starts the first lap.
    pub fn start() -> Self {
        let start = Instant::now();
        Self { start, last: start, phases: Default::default() }
    }

    /// Gives `phase` the time since the last lap.
    pub fn lap(&mut self, phase: Phase) {
        let now = Instant::now();
        let then = std::mem::replace(&mut self.last, now);
        self.add(phase, now - then);
        span::report(Span::Phase(phase), then, now);
    }

    /// Shows the laps so far as one tick, if a trace is running.
    pub fn trace_as(&self, tick: u64) {
        span::report(Span::Tick(tick), self.start, self.last);
    }

    /// The time since the last lap.
    pub fn idle(&self) -> Duration {
        self.last.elapsed()
    }

    /// Gives `phase` time that was spent before the start.
    pub fn add(&mut self, phase: Phase, time: Duration) {
        self.phases[phase as usize] += time;
    }

    /// The time given to `phase`.
    pub fn phase(&self, phase: Phase) -> Duration {
        self.phases[phase as usize]
    }

    /// The time given to all phases.
    pub fn total(&self) -> Duration {
        self.phases.iter().sum()
    }
}
