//! How fast the server's ticks really pass. An overloaded server drops some, and its game runs slow.

use std::time::Duration;

/// The pace is measured over spells of this long...
const SPELL_S: f64 = 0.5;
/// ...and counts as slow after this many slow ones in a row. One alone is a stall, or a change of route.
const SPELLS: usize = 3;
const SLOW_SPELL: f64 = 0.98;
/// Their mean must be below this too, which jitter does not bring about.
const SLOW_MEAN: f64 = 0.93;
/// However slow the server seems, time goes on.
const SLOWEST: f64 = 0.1;

/// A clock that counts ticks at the server's pace, from an origin of its own.
#[derive(Clone, Debug)]
pub(super) struct Pace {
    tick_rate: f64,
    /// The share of `tick_rate` that is played.
    share: f64,
    /// When that was last set, and the count then.
    set_at_s: f64,
    set_at_ticks: f64,
    /// The arrival and the tick of the snapshot that began this spell.
    spell_start: Option<(f64, u64)>,
    /// The shares of the last spells.
    spells: [f64; SPELLS],
}

impl Pace {
    pub fn new(tick_rate: u16) -> Self {
        let tick_rate = tick_rate.into();
        Self { tick_rate, share: 1.0, set_at_s: 0.0, set_at_ticks: 0.0, spell_start: None, spells: [1.0; _] }
    }

    /// Ticks a second.
    #[inline]
    pub fn rate(&self) -> f64 {
        self.tick_rate * self.share
    }

    #[inline]
    pub fn ticks_at(&self, time: Duration) -> f64 {
        self.set_at_ticks + (time.as_secs_f64() - self.set_at_s) * self.rate()
    }

    /// The inverse of [`Self::ticks_at`].
    pub fn time_of(&self, ticks: f64) -> Duration {
        Duration::from_secs_f64((self.set_at_s + (ticks - self.set_at_ticks) / self.rate()).max(0.0))
    }

    /// Takes the arrival of the snapshot of `tick`.
    #[inline]
    pub fn observe(&mut self, at: Duration, tick: u64) {
        let at_s = at.as_secs_f64();
        let (start_s, start_tick) = *self.spell_start.get_or_insert((at_s, tick));
        if at_s - start_s < SPELL_S {
            return;
        }
        self.spell_start = Some((at_s, tick));
        self.spells.rotate_left(1);
        self.spells[SPELLS - 1] = (tick - start_tick) as f64 / (at_s - start_s) / self.tick_rate;
        let mean = self.spells.iter().sum::<f64>() / SPELLS as f64;
        let is_slow = mean < SLOW_MEAN && self.spells.iter().all(|&share| share < SLOW_SPELL);
        (self.set_at_ticks, self.set_at_s) = (self.ticks_at(at), at_s);
        self.share = if is_slow { mean.max(SLOWEST) } else { 1.0 };
    }
}
