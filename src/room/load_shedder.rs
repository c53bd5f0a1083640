//! When ticks overrun their time, the room sheds load in steps. The game itself never changes.

use std::time::Duration;

/// The share of a tick's time, averaged over about a second, above which the room takes a step up...
const OVERLOADED: f32 = 1.0;
/// ...and below which it takes a step down.
const RELIEVED: f32 = 0.85;
/// One tick counts for no more than this, so that a single stall is no overload.
const LONGEST_TICK: f32 = 2.0;

/// How much load a room is shedding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Strain {
    /// None.
    #[default]
    Normal,
    /// Far snakes are sent every other snapshot.
    Thinning,
    /// Besides that, newcomers are refused as busy.
    Busy,
}

#[derive(Debug)]
pub(super) struct LoadShedder {
    tick_rate: u16,
    load: f32,
    strain: Strain,
    /// Each step gets a second to take effect.
    seconds_to_hold: f32,
    /// How long the tick before this one took.
    last_work: Duration,
    degraded_ticks: u64,
}

impl LoadShedder {
    pub fn new(tick_rate: u16) -> Self {
        Self {
            tick_rate,
            load: 0.0,
            strain: Strain::Normal,
            seconds_to_hold: 0.0,
            last_work: Duration::ZERO,
            degraded_ticks: 0,
        }
    }

    pub fn strain(&self) -> Strain {
        self.strain
    }

    /// Ticks so far that ended under any strain.
    pub fn degraded_ticks(&self) -> u64 {
        self.degraded_ticks
    }

    /// Takes how long the last tick took.
    pub fn observe(&mut self, work: Duration) {
        self.adjust(work);
        self.degraded_ticks += u64::from(self.strain != Strain::Normal);
    }

    fn adjust(&mut self, work: Duration) {
        let rate = f32::from(self.tick_rate);
        // Slow ticks are fewer, so each weighs what it lasts. One alone does not: it may be a stall.
        let lasting = work.min(std::mem::replace(&mut self.last_work, work));
        let seconds = lasting.as_secs_f32().min(0.25).max(1.0 / rate);
        self.load += ((work.as_secs_f32() * rate).min(LONGEST_TICK) - self.load) * seconds;
        self.seconds_to_hold = (self.seconds_to_hold - seconds).max(0.0);
        self.strain = match self.strain {
            _ if self.seconds_to_hold > 0.0 => return,
            Strain::Normal if self.load > OVERLOADED => Strain::Thinning,
            Strain::Thinning if self.load > OVERLOADED => Strain::Busy,
            Strain::Thinning if self.load < RELIEVED => Strain::Normal,
            Strain::Busy if self.load < RELIEVED => Strain::Thinning,
            _ => return,
        };
        self.seconds_to_hold = 1.0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The strains that it goes through, in order.
    fn run(shedder: &mut LoadShedder, ticks: usize, work_ms: u64) -> Vec<Strain> {
        let mut strains = vec![shedder.strain()];
        for _ in 0..ticks {
            shedder.observe(Duration::from_millis(work_ms));
            strains.push(shedder.strain());
        }
        strains.dedup();
        strains
    }

    #[test]
    fn load_is_shed_and_taken_up_again_in_order() {
        let shedder = &mut LoadShedder::new(60);
        assert_eq!(run(shedder, 600, 16), [Strain::Normal]);
        assert_eq!(run(shedder, 300, 20), [Strain::Normal, Strain::Thinning, Strain::Busy]);
        assert_eq!(run(shedder, 300, 5), [Strain::Busy, Strain::Thinning, Strain::Normal]);
    }

    #[test]
    fn the_worst_overload_is_met_within_seconds() {
        assert_eq!(run(&mut LoadShedder::new(240), 25, 85), [Strain::Normal, Strain::Thinning, Strain::Busy]);
    }

    #[test]
    fn one_stall_sheds_nothing() {
        let shedder = &mut LoadShedder::new(60);
        run(shedder, 600, 12);
        assert_eq!(run(shedder, 1, 2000), [Strain::Normal]);
    }
}
