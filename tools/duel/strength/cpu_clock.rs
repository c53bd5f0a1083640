//! Stands in for `std::time::Instant` in both engines, and counts only the time that this thread has run.

use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Instant(pub Duration);

impl Instant {
    pub fn now() -> Self {
        Self(cpu_time::ThreadTime::now().as_duration())
    }
}
