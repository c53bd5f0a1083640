//! Estimates which of the server's ticks to draw.
//!
//! ```text
//!        playout            arrival                         input
//! ticks ----|------------------|------------------------------|---->
//!           '----- delay ------'------------ lead ------------'
//! ```
//!
//! *Arrival* is the tick of a snapshot that comes in on schedule. A player sees everything at *input*, and a
//! spectator at *playout*. Both run smoothly toward where they belong, and never backward. Times are in ticks.

use std::time::Duration;

use super::pace::Pace;
use super::send_timer::SEND_GAP;
use crate::transport::LinkStats;
use crate::{Rules, SteeringMode};

/// Averages of jitter and of loss follow about this long, or else this many snapshots.
const JITTER_MEMORY_S: f64 = 1.6;
const LOSS_MEMORY_S: f64 = 10.0;
const FEWEST_SAMPLES: f64 = 8.0;
/// Margins are this many times the mean deviation, which covers all but the rarest delays.
const SPREADS: f64 = 2.5;
/// This many snapshots in a row on one side of the schedule mean a new schedule: the server has dropped ticks, or
/// the route changed. Fewer are enough if all are far off.
const STRAYS_FOR_A_SHIFT: i8 = 5;
const FAR_STRAYS_FOR_A_SHIFT: i8 = 3;
/// Past this margin for jitter, a late input now and then is better than making every input wait.
const MAX_MARGIN_S: f64 = 0.2;
/// The longest round trip that the lead covers, and the most that the delay grows to.
const MAX_ROUND_TRIP_S: f64 = 1.5;
const MAX_DELAY_S: f64 = 0.5;
/// How long the clocks run on without snapshots.
const COAST_S: f64 = 0.5;
/// A clock closes its distance to where it belongs at the pace that would take this long...
const SLEW_S: f64 = 0.5;
/// ...unless it is this far behind, when it jumps.
const JUMP_S: f64 = 0.3;

#[derive(Clone, Debug)]
pub(super) struct Clock {
    pace: Pace,
    /// From one snapshot to the next.
    interval: f64,
    /// How long a change of steering may wait to be sent, in [`SEND_GAP`]s.
    send_wait: f64,
    /// The arrival tick when the pace's count is zero.
    offset: f64,
    /// The mean deviation of arrivals.
    spread: f64,
    /// The share of snapshots missed, and of the client's datagrams.
    loss: f64,
    loss_up: f64,
    lead: f64,
    newest: f64,
    now: f64,
    input: f64,
    playout: f64,
    samples: f64,
    /// Snapshots in a row that were early or, below zero, late, and the least that any was off.
    strays: i8,
    least_error: f64,
}

impl Clock {
    pub fn new(rules: &Rules) -> Self {
        Self {
            pace: Pace::new(rules.tick_rate),
            interval: rules.ticks_per_snapshot.into(),
            // Key presses are too few to meet the rate limit, and wait only for the next frame.
            send_wait: if rules.steering == SteeringMode::Pivot { 0.55 } else { 1.0 },
            offset: 0.0,
            spread: 0.0,
            loss: 0.0,
            loss_up: 0.0,
            lead: 0.0,
            newest: 0.0,
            now: 0.0,
            input: 0.0,
            playout: 0.0,
            samples: 0.0,
            strays: 0,
            least_error: 0.0,
        }
    }

    /// Counts a datagram that came after `missed` did not.
    pub fn count(&mut self, missed: u64) {
        self.loss +=
            (missed.min(4) as f64 * (1.0 - self.loss) - self.loss) / self.snapshots_in(LOSS_MEMORY_S);
    }

    fn snapshots_in(&self, seconds: f64) -> f64 {
        (seconds * self.pace.rate() / self.interval).max(FEWEST_SAMPLES)
    }

    /// Takes the arrival of the snapshot of `tick`.
    pub fn observe(&mut self, at: Duration, tick: u64, link: &LinkStats) {
        self.pace.observe(at, tick);
        let (at, first) = (self.pace.ticks_at(at), self.samples == 0.0);
        self.newest = tick as f64;
        let error = self.newest - at - self.offset;
        let far = 4.0 * self.spread + self.interval;
        let side = error.signum() as i8;
        (self.strays, self.least_error) = match side == self.strays.signum() {
            true => (self.strays + side, self.least_error.min(error.abs())),
            false => (side, error.abs()),
        };
        let enough = if self.least_error > far { FAR_STRAYS_FOR_A_SHIFT } else { STRAYS_FOR_A_SHIFT };
        self.samples = (self.samples + 1.0).min(self.snapshots_in(JITTER_MEMORY_S));
        if first || self.strays.abs() >= enough {
            self.offset += self.least_error.copysign(error);
            self.strays = 0;
        } else {
            let (error, gain) = (error.clamp(-far, far), 1.0 / self.samples);
            self.offset += error * gain;
            self.spread += (error.abs() - self.spread) * gain;
        }

        self.loss_up += (f64::from(link.loss) - self.loss_up) / self.snapshots_in(LOSS_MEMORY_S / 2.0);
        self.lead = self.lead_for(link);
        if first {
            (self.now, self.input, self.playout) = (at, self.newest + self.lead, self.newest - self.delay());
        }
    }

    /// Just enough for an input to reach the server before its tick, on the link as it has been measured.
    fn lead_for(&self, link: &LinkStats) -> f64 {
        let rate = self.pace.rate();
        // An input is fixed as its tick begins, which is a tick early. It may wait for the rate limit, and for the
        // next datagram if that one is lost. The server's tick falls up to half a tick sooner than on average.
        let repeats =
            ((self.loss_up - 0.005) * 60.0).clamp(0.0, 1.0) + ((self.loss_up - 0.1) * 10.0).clamp(0.0, 1.0);
        let wait = ((self.send_wait + repeats) * SEND_GAP.as_secs_f64() * rate - 0.5).max(0.0);
        // The round trip's jitter tells of a way up that is rougher than the way down.
        let spread = self.spread.max(link.jitter.as_secs_f64() * rate * 0.5);
        let margin = (SPREADS * spread).min(MAX_MARGIN_S * rate);
        (link.rtt.as_secs_f64().min(MAX_ROUND_TRIP_S) * rate) + wait + margin
    }

    /// Whether datagrams to the server get lost often enough for a change of steering to be sent twice.
    pub fn is_lossy(&self) -> bool {
        self.loss_up > 0.005
    }

    pub fn advance(&mut self, now: Duration) {
        let elapsed = self.pace.ticks_at(now) - self.now;
        if elapsed <= 0.0 {
            return;
        }
        self.now += elapsed;
        let arrival = (self.now + self.offset).min(self.newest + self.interval + COAST_S * self.pace.rate());
        self.input = self.chase(self.input, arrival + self.lead, self.lead, elapsed);
        self.playout = self.chase(self.playout, arrival - self.delay(), -self.delay(), elapsed);
    }

    /// Where a clock at `tick` is after `elapsed`, when it belongs at `goal`, `ahead` of arrival.
    fn chase(&self, tick: f64, goal: f64, ahead: f64, elapsed: f64) -> f64 {
        let behind = goal - (tick + elapsed);
        let haste = (behind / (SLEW_S * self.pace.rate())).clamp(-0.75, 0.2);
        let catch_up = if behind > JUMP_S * self.pace.rate() { behind } else { haste * elapsed };
        let furthest = self.newest + self.interval + COAST_S * self.pace.rate() + ahead;
        (tick + elapsed + catch_up.clamp(-behind.abs(), behind.abs())).min(furthest).max(tick)
    }

    /// Enough to have the next snapshot in hand: one more once any are lost, and up to another under heavy loss.
    fn delay(&self) -> f64 {
        let snapshots = 1.0 + (self.loss * 200.0).min(1.0) + (self.loss * 5.0).min(1.0);
        (snapshots * self.interval + SPREADS * self.spread + 0.5)
            .min(self.interval + MAX_DELAY_S * self.pace.rate())
    }

    /// The newest tick that needs an input, and how much of it has passed, above 0 and up to 1.
    pub fn input(&self) -> (u64, f32) {
        let tick = self.input.ceil();
        (tick as u64, (1.0 - (tick - self.input)) as f32)
    }

    /// The same as one number.
    pub fn present(&self) -> f64 {
        self.input
    }

    /// About when `tick` will need its input.
    pub fn begins_at(&self, tick: u64) -> Duration {
        self.pace.time_of(self.now + (tick as f64 - 1.0 - self.input) + 0.01)
    }

    pub fn playout(&self) -> f64 {
        self.playout
    }

    pub fn report(&self, stats: &mut super::Stats) {
        let time = |ticks: f64| Duration::from_secs_f64(ticks / self.pace.rate());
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
    fn it_takes_up_the_pace_of_a_slow_server_and_drops_it_again() {
        let mut clock = Clock::new(&Rules::default());
        let tick_at = |frame: u64| 1000 + frame - frame.clamp(300, 900) / 3;
        for frame in 0..1200 {
            run(&mut clock, frame..frame + 1, |frame| Some(tick_at(frame)));
            let ahead = clock.input - tick_at(frame) as f64;
            let is_settled = (0..300).contains(&frame) || (540..900).contains(&frame) || frame > 1080;
            assert!(!is_settled || (0.0..4.0).contains(&ahead), "{ahead} ticks ahead in frame {frame}");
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
