//! When ticks are due.

use std::time::Duration;

/// Beats at a fixed rate from time zero, without drift.
#[derive(Debug)]
pub struct Metronome {
    tick_rate: u64,
    catch_up_ticks: u64,
    /// Beats played or dropped.
    beats: u64,
}

/// What is owed at some moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Due {
    /// Ticks to play now, back to back.
    pub ticks: u64,
    /// Beats that will never be played.
    pub dropped: u64,
}

impl Metronome {
    pub fn new(tick_rate: u16, catch_up_ticks: u16) -> Self {
        Self { tick_rate: tick_rate.into(), catch_up_ticks: catch_up_ticks.into(), beats: 0 }
    }

    pub fn next_beat(&self) -> Duration {
        let nanos = (self.beats % self.tick_rate * 1_000_000_000).div_ceil(self.tick_rate);
        Duration::new(self.beats / self.tick_rate, nanos as u32)
    }

    /// Settles the whole debt at `now`.
    pub fn take_due(&mut self, now: Duration) -> Due {
        let passed = (now.as_nanos() * u128::from(self.tick_rate) / 1_000_000_000) as u64 + 1;
        let owed = passed.saturating_sub(self.beats);
        self.beats += owed;
        let ticks = owed.min(self.catch_up_ticks);
        Due { ticks, dropped: owed - ticks }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_hour_has_216_000_ticks() {
        let mut metronome = Metronome::new(60, 3);
        for _ in 0..216_000 {
            let beat = metronome.next_beat();
            assert_eq!(metronome.take_due(beat), Due { ticks: 1, dropped: 0 });
            assert_eq!(metronome.take_due(beat + Duration::from_millis(16)).ticks, 0);
        }
        assert_eq!(metronome.next_beat(), Duration::from_secs(3600));
    }

    #[test]
    fn a_stall_is_paid_with_three_ticks_and_the_rest_is_dropped() {
        let mut metronome = Metronome::new(60, 3);
        metronome.take_due(Duration::ZERO);
        assert_eq!(metronome.take_due(Duration::from_secs(2)), Due { ticks: 3, dropped: 117 });
        assert!(metronome.next_beat() > Duration::from_secs(2));
    }
}
