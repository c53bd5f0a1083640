//! When ticks are due.

use std::time::Duration;

/// Makes ticks due at a fixed rate from time zero, without drift.
#[derive(Debug)]
pub struct TickClock {
    tick_rate: u64,
    catch_up_ticks: u64,
    /// Ticks played or dropped so far.
    settled: u64,
}

/// The ticks that are due at some moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Due {
    /// Ticks to play now, back to back.
    pub ticks: u64,
    /// Ticks that will never be played.
    pub dropped: u64,
}

impl TickClock {
    /// The first tick is due at time zero.
    pub fn new(tick_rate: u16, catch_up_ticks: u16) -> Self {
        Self { tick_rate: tick_rate.into(), catch_up_ticks: catch_up_ticks.into(), settled: 0 }
    }

    /// From now on.
    pub fn set_catch_up_ticks(&mut self, ticks: u16) {
        self.catch_up_ticks = ticks.into();
    }

    /// When the next tick is due.
    pub fn next_due(&self) -> Duration {
        let nanos = (self.settled % self.tick_rate * 1_000_000_000).div_ceil(self.tick_rate);
        Duration::new(self.settled / self.tick_rate, nanos as u32)
    }

    /// Takes every tick that is due by `now`: up to `catch_up_ticks` to play, and the rest to drop.
    pub fn take_due(&mut self, now: Duration) -> Due {
        let passed = (now.as_nanos() * u128::from(self.tick_rate) / 1_000_000_000) as u64 + 1;
        let owed = passed.saturating_sub(self.settled);
        self.settled += owed;
        let ticks = owed.min(self.catch_up_ticks);
        Due { ticks, dropped: owed - ticks }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_hour_has_216_000_ticks() {
        let mut clock = TickClock::new(60, 3);
        for _ in 0..216_000 {
            let due = clock.next_due();
            assert_eq!(clock.take_due(due), Due { ticks: 1, dropped: 0 });
            assert_eq!(clock.take_due(due + Duration::from_millis(16)).ticks, 0);
        }
        assert_eq!(clock.next_due(), Duration::from_secs(3600));
    }

    #[test]
    fn a_stall_is_paid_with_three_ticks_and_the_rest_is_dropped() {
        let mut clock = TickClock::new(60, 3);
        clock.take_due(Duration::ZERO);
        assert_eq!(clock.take_due(Duration::from_secs(2)), Due { ticks: 3, dropped: 117 });
        assert!(clock.next_due() > Duration::from_secs(2));
    }
}
