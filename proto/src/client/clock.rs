//! Estimates which of the server's ticks to draw other snakes at, and which to predict the own snake to.
//!
//! ```text
//!        playout            arrival                         input
//! ticks ----|------------------|------------------------------|---->
//!           '----- delay ------'------------ lead ------------'
//! ```
//!
//! *Arrival* is the tick of a snapshot that comes in on schedule. Other snakes are drawn at *playout*, and the
//! player's at *input*. Both run smoothly toward where they belong, and never backward. Times are in ticks.

use std::time::Duration;

use crate::Rules;
use crate::transport::LinkStats;

/// Averages follow about this many snapshots.
const MEMORY: u8 = 32;
/// Margins are this many times the mean deviation, which covers all but the rarest delays.
const SPREADS: f64 = 2.5;
/// This many snapshots in a row on one side of the schedule mean a new schedule: the server is dropping ticks, or
/// the route changed. Fewer are enough if all are far off.
const STRAYS_FOR_A_SHIFT: i8 = 5;
const FAR_STRAYS_FOR_A_SHIFT: i8 = 3;
/// Past this margin for jitter, a late input now and then is better than making every input wait.
const MAX_MARGIN_S: f64 = 0.2;
/// The most that the lead and the delay grow to.
const MAX_LEAD_S: f64 = 1.5;
const MAX_DELAY_S: f64 = 0.5;
/// How long the clocks run on without snapshots.
const COAST_S: f64 = 0.5;
/// A clock closes its distance to where it belongs at the pace that would take this long...
const SLEW_S: f64 = 0.5;
/// ...unless it is this far behind, when it jumps.
const JUMP_S: f64 = 0.3;

#[derive(Clone, Debug)]
pub(super) struct Clock {
    rate: f64,
    /// From one snapshot to the next.
    interval: f64,
    /// The arrival tick at time zero.
    offset: f64,
    /// The mean deviation of arrivals.
    spread: f64,
    /// The share of snapshots missed, over about ten seconds.
    loss: f64,
    lead: f64,
    newest: f64,
    now: f64,
    input: f64,
    playout: f64,
    samples: u8,
    /// Snapshots in a row that were early or, below zero, late, and the least that any was off.
    strays: i8,
    least_error: f64,
}

impl Clock {
    pub fn new(rules: &Rules) -> Self {
        Self {
            rate: rules.tick_rate.into(),
            interval: rules.ticks_per_snapshot.into(),
            offset: 0.0,
            spread: 0.0,
            loss: 0.0,
            lead: 0.0,
            newest: 0.0,
            now: 0.0,
            input: 0.0,
            playout: 0.0,
            samples: 0,
            strays: 0,
            least_error: 0.0,
        }
    }

    /// Counts a datagram that came after `missed` did not.
    pub fn count(&mut self, missed: u64) {
        const GAIN: f64 = 1.0 / 200.0;
        self.loss += (missed.min(4) as f64 * (1.0 - self.loss) - self.loss) * GAIN;
    }

    /// Takes the arrival of the snapshot of `tick`.
    pub fn observe(&mut self, at: Duration, tick: u64, link: &LinkStats) {
        let at = at.as_secs_f64() * self.rate;
        let first = self.samples == 0;
        self.newest = tick as f64;
        let error = self.newest - at - self.offset;
        let far = 4.0 * self.spread + self.interval;
        let side = error.signum() as i8;
        (self.strays, self.least_error) = match side == self.strays.signum() {
            true => (self.strays + side, self.least_error.min(error.abs())),
            false => (side, error.abs()),
        };
        let enough = if self.least_error > far { FAR_STRAYS_FOR_A_SHIFT } else { STRAYS_FOR_A_SHIFT };
        self.samples = (self.samples + 1).min(MEMORY);
        if first || self.strays.abs() >= enough {
            self.offset += self.least_error.copysign(error);
            self.strays = 0;
        } else {
            let (error, gain) = (error.clamp(-far, far), 1.0 / f64::from(self.samples));
            self.offset += error * gain;
            self.spread += (error.abs() - self.spread) * gain;
        }

        // An input waits up to an interval for its datagram, and another if that is lost. The round trip's
        // jitter tells of a way up that is rougher than the way down.
        let spread = self.spread.max(link.jitter.as_secs_f64() * self.rate * 0.5);
        let margin = (SPREADS * spread).min(MAX_MARGIN_S * self.rate);
        let lead = link.rtt.as_secs_f64() * self.rate + 2.0 * self.interval + margin;
        self.lead = lead.min(MAX_LEAD_S * self.rate + 2.0 * self.interval);
        if first {
            (self.now, self.input, self.playout) = (at, self.newest + self.lead, self.newest - self.delay());
        }
    }

    pub fn advance(&mut self, now: Duration) {
        let elapsed = now.as_secs_f64() * self.rate - self.now;
        if elapsed <= 0.0 {
            return;
        }
        self.now += elapsed;
        let arrival = (self.now + self.offset).min(self.newest + self.interval + COAST_S * self.rate);
        self.input = self.chase(self.input, arrival + self.lead, self.lead, elapsed);
        self.playout = self.chase(self.playout, arrival - self.delay(), -self.delay(), elapsed);
    }

    /// Where a clock at `tick` is after `elapsed`, when it belongs at `goal`, `ahead` of arrival.
    fn chase(&self, tick: f64, goal: f64, ahead: f64, elapsed: f64) -> f64 {
        let behind = goal - (tick + elapsed);
        let haste = (behind / (SLEW_S * self.rate)).clamp(-0.75, 0.2);
        let catch_up = if behind > JUMP_S * self.rate { behind } else { haste * elapsed };
        let furthest = self.newest + self.interval + COAST_S * self.rate + ahead;
        (tick + elapsed + catch_up.clamp(-behind.abs(), behind.abs())).min(furthest).max(tick)
    }

    /// Enough to have the next snapshot in hand: one more once any are lost, and up to another under heavy loss.
    fn delay(&self) -> f64 {
        let snapshots = 1.0 + (self.loss * 200.0).min(1.0) + (self.loss * 5.0).min(1.0);
        (snapshots * self.interval + SPREADS * self.spread + 0.5).min(self.interval + MAX_DELAY_S * self.rate)
    }

    /// The newest tick that needs an input, and how much of it has passed, above 0 and up to 1.
    pub fn input(&self) -> (u64, f32) {
        let tick = self.input.ceil();
        (tick as u64, (1.0 - (tick - self.input)) as f32)
    }

    pub fn playout(&self) -> f64 {
        self.playout
    }

    pub fn report(&self, stats: &mut super::Stats) {
        let time = |ticks: f64| Duration::from_secs_f64(ticks / self.rate);
        stats.jitter = time(self.spread);
        stats.lead = time(self.lead);
        stats.interpolation_delay = time(self.delay());
        stats.loss_down = self.loss as f32;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    /// Runs 60 Hz frames from `start`, in which the server is at `tick_at` the frame. Gives the clock's steps.
    fn run(clock: &mut Clock, frames: std::ops::Range<u64>, mut tick_at: impl FnMut(u64) -> Option<u64>) {
        for frame in frames {
            let now = Duration::from_secs(frame) / 60;
            let before = (clock.input, clock.playout);
            if let Some(tick) = tick_at(frame).filter(|_| frame % 3 == 0) {
                clock.observe(now, tick, &LinkStats::default());
            }
            clock.advance(now);
            assert!(clock.input >= before.0 && clock.playout >= before.1, "ran backward at frame {frame}");
        }
    }

    #[test]
    fn it_follows_a_server_that_drops_ticks_after_a_stall() {
        let mut clock = Clock::new(&Rules::default());
        run(&mut clock, 0..120, |frame| Some(1000 + frame));
        let lead = clock.input - 1119.0;
        run(&mut clock, 120..300, |_| None);
        assert!(clock.input < 1120.0 + lead + 34.0, "it ran on to {}", clock.input);
        run(&mut clock, 300..600, |frame| Some(820 + frame));
        assert!((clock.input - 1419.0 - lead).abs() < 1.0, "it settled at {}", clock.input);
    }

    #[test]
    fn it_stays_near_a_server_that_keeps_dropping_ticks() {
        let mut clock = Clock::new(&Rules::default());
        let tick_at = |frame: u64| 1000 + frame - frame / 20 * 3;
        for frame in 0..1200 {
            run(&mut clock, frame..frame + 1, |frame| Some(tick_at(frame)));
            let ahead = clock.input - tick_at(frame) as f64;
            assert!(ahead < 30.0, "steering waits {ahead} ticks in frame {frame}");
        }
    }

    #[test]
    fn the_delay_grows_with_jitter_and_shrinks_after_it() {
        let (mut clock, mut random) = (Clock::new(&Rules::default()), Random::new(1, 0));
        run(&mut clock, 0..300, |frame| Some(100 + frame));
        let calm = clock.delay();
        run(&mut clock, 300..600, |frame| Some(98 + frame + u64::from(random.below(5))));
        assert!(clock.delay() > calm + 2.0, "{calm} became {}", clock.delay());
        run(&mut clock, 600..1200, |frame| Some(100 + frame));
        assert!(clock.delay() < calm + 0.1);
    }
}
