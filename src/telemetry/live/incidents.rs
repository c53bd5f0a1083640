//! Stalls and load shedding. They are kept by count, not by age, so that last night's are still there to see.

use std::collections::VecDeque;

use serde::Serialize;

use crate::room::Strain;
use crate::telemetry::TickSample;

/// Of each kind.
const KEPT: usize = 100;
/// Stalls that are shorter than this and follow each other within it share an entry, or one overload would fill the list.
const MERGE_WITHIN_S: f64 = 1.0;
/// A room keeps pace while its ticks begin within this many periods of each other, on average. The slack is for jitter.
const ON_PACE: f64 = 1.05;

/// Oldest first. Times are from the start of the run.
#[derive(Debug)]
pub(super) struct Incidents {
    pub stalls: VecDeque<Stall>,
    pub shedding: VecDeque<Shedding>,
    period_s: f64,
    /// The time since the room last kept pace. The loop drops ticks only after those that it plays back to back,
    /// so the slow one may be a few ticks before.
    behind: Option<Stall>,
}

/// A time in which the room fell so far behind that it dropped ticks, or `count` of them in a row.
#[derive(Debug, Serialize)]
pub(super) struct Stall {
    from_s: f64,
    to_s: f64,
    count: u32,
    /// What is neither work nor a wait for a CPU is time in which the process slept, or it or its machine was stopped.
    total_us: u64,
    working_us: u64,
    waiting_us: Option<u64>,
    played_ticks: u64,
    dropped_ticks: u64,
}

/// An unbroken run of ticks that shed load.
#[derive(Debug, Serialize)]
pub(super) struct Shedding {
    from_s: f64,
    to_s: f64,
    ticks: u64,
    worst: Strain,
}

impl Incidents {
    pub fn new(tick_rate: u16) -> Self {
        let period_s = 1.0 / f64::from(tick_rate);
        Self { stalls: VecDeque::new(), shedding: VecDeque::new(), period_s, behind: None }
    }

    pub fn record(&mut self, sample: &TickSample, previous: &TickSample) {
        if let Some(stall) = self.stall_ended_by(sample, previous) {
            match self.stalls.back_mut().filter(|last| last.is_continued_by(&stall)) {
                Some(last) => last.extend(&stall),
                None => super::push_bounded(&mut self.stalls, stall, KEPT),
            }
        }
        let (at_s, strain) = (sample.at.as_secs_f64(), sample.census.strain);
        if strain == Strain::Normal {
            return;
        }
        match self.shedding.back_mut().filter(|_| previous.census.strain != Strain::Normal) {
            Some(last) => {
                (last.to_s, last.ticks, last.worst) = (at_s, last.ticks + 1, last.worst.max(strain))
            }
            None => {
                let first = Shedding { from_s: at_s, to_s: at_s, ticks: 1, worst: strain };
                super::push_bounded(&mut self.shedding, first, KEPT);
            }
        }
    }

    fn stall_ended_by(&mut self, sample: &TickSample, previous: &TickSample) -> Option<Stall> {
        let mut span = Stall::between(previous, sample);
        if let Some(mut earlier) = self.behind.take() {
            earlier.extend(&span);
            span = earlier;
        }
        if span.dropped_ticks > 0 {
            return Some(Stall { count: 1, ..span });
        }
        let is_behind = span.to_s - span.from_s > span.played_ticks as f64 * self.period_s * ON_PACE;
        self.behind = is_behind.then_some(span);
        None
    }
}

impl Stall {
    fn between(previous: &TickSample, next: &TickSample) -> Self {
        let (working, waiting) = super::work_and_wait(previous, next);
        Self {
            from_s: previous.at.as_secs_f64(),
            to_s: next.at.as_secs_f64(),
            count: 1,
            total_us: (next.at - previous.at).as_micros() as u64,
            working_us: working.as_micros() as u64,
            waiting_us: waiting.map(|time| time.as_micros() as u64),
            played_ticks: 1,
            dropped_ticks: next.totals.dropped_ticks - previous.totals.dropped_ticks,
        }
    }

    fn is_continued_by(&self, next: &Self) -> bool {
        let is_short = |stall: &Self| stall.count > 1 || stall.to_s - stall.from_s < MERGE_WITHIN_S;
        is_short(self) && is_short(next) && next.from_s - self.to_s < MERGE_WITHIN_S
    }

    fn extend(&mut self, next: &Self) {
        self.to_s = next.to_s;
        self.count = self.count.saturating_add(next.count);
        self.total_us += next.total_us;
        self.working_us += next.working_us;
        self.waiting_us = self.waiting_us.zip(next.waiting_us).map(|(so_far, more)| so_far + more);
        self.played_ticks += next.played_ticks;
        self.dropped_ticks += next.dropped_ticks;
    }
}
