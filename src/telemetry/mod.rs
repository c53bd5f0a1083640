//! What a server measures of itself.

mod counters;
mod report;
mod status;
mod timings;

use std::time::Duration;

pub use counters::{Counters, Traffic};
pub use report::Report;
pub use timings::{Durations, Percentiles, Stopwatch, Timings};

use crate::server::room::{Event, Room};
use status::Status;

/// The measurements of one run.
#[derive(Debug, Default)]
pub struct Telemetry {
    timings: Timings,
    status: Status,
    dropped_ticks: u64,
}

impl Telemetry {
    pub fn drop_ticks(&mut self, count: u64) {
        self.dropped_ticks += count;
    }

    /// Call it after each tick.
    pub fn record(&mut self, now: Duration, stopwatch: &Stopwatch, room: &Room) {
        self.timings.record(stopwatch);
        self.status.record(now, stopwatch, room, self.dropped_ticks);
    }

    pub fn log_events(&self, events: &[Event]) {
        for event in events {
            match event {
                Event::Joined { player } => {
                    tracing::debug!(player = player.id.0, name = player.name.as_str(), address = %player.address, "joined");
                }
                Event::Left { player, reason, score } => {
                    tracing::debug!(player = player.id.0, reason = reason.name(), score, "left");
                }
                _ => {}
            }
        }
    }

    pub fn report(&self, counters: &Counters) -> Report {
        Report::new(&self.timings, self.dropped_ticks, counters)
    }
}
