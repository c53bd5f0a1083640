//! Keeps a sender within what its path can carry.
//!
//! A queue that this sender causes shows as a round trip above the lowest one seen, and still growing. Then
//! the rate drops below what was being delivered until the queue has drained, and climbs back. A delay
//! that sending less does not shorten is the path's own, and becomes the base round trip. Loss counts only when
//! it is heavy and lasts, and its limit lifts quickly, because radio links lose a lot without being full.

use std::time::Duration;

use super::{DOWNSTREAM_OVERHEAD_BYTES, Link, LinkStats, MAX_DATAGRAM_BYTES};

/// Bytes a second. At a full datagram 20 times a second, nothing is held back.
const MAX_RATE: f32 = 20.0 * MAX_DATAGRAM_BYTES as f32;
/// Two of the smallest datagrams a second, so that acks keep coming.
const MIN_RATE: f32 = 2.0 * MIN_DATAGRAM_BYTES;
/// Loss alone shrinks snapshots but skips none: on a lossy link, a player needs every one.
const MIN_LOSSY_RATE: f32 = 21.0 * MIN_DATAGRAM_BYTES;
const MIN_DATAGRAM_BYTES: f32 = (Congestion::MIN_BUDGET_BYTES + DOWNSTREAM_OVERHEAD_BYTES) as f32;

/// The path is judged over periods of at least this long, and of two samples or more.
const PERIOD: Duration = Duration::from_millis(400);
/// Queueing that is put up with, besides an allowance for jitter.
const TOLERATED_QUEUE_S: f32 = 0.1;
/// Rises of the round trip in a row that show a queue. Jitter is unlikely to bring so many.
const STEADY_RISES: u32 = 5;
/// Periods in a row that must lose over half. One alone may be the end of an outage.
const LOSSY_PERIODS: u8 = 4;
/// Cuts in a row that fail to shorten the delay before it is taken for the path's own.
const FUTILE_CUTS: u8 = 3;
/// Small steps up after a cut, before large ones.
const CAREFUL_STEPS: u8 = 10;
const CAREFUL_STEP: f32 = 1.07;

/// Where the link's counters stood when a period began, and what has been sampled since.
#[derive(Clone, Debug, Default)]
struct Period {
    start: Duration,
    acked_bytes: u64,
    acked_sequence: u64,
    lost_datagrams: u64,
    samples: u32,
    /// A period is judged by its lowest sample, since jitter only adds delay.
    lowest_rtt_s: f32,
}

/// The present run of round-trip samples in which each is higher than the one before.
#[derive(Clone, Debug, Default)]
struct RttRise {
    start: Duration,
    acked_bytes: u64,
    first_rtt_s: f32,
    last_rtt_s: f32,
    rises: u32,
    /// One rise may be a change of route, so the largest does not count.
    largest_rise_s: f32,
}

impl RttRise {
    /// Takes a sample. If they show a queue filling fast, gives the bytes a second that are getting through.
    fn observe(&mut self, now: Duration, stats: &LinkStats) -> Option<f32> {
        let (rtt_s, acked_bytes) = (stats.latest_rtt.as_secs_f32(), stats.acked_bytes);
        let rise_s = rtt_s - std::mem::replace(&mut self.last_rtt_s, rtt_s);
        if rise_s <= 0.0 || self.start.is_zero() {
            *self =
                Self { start: now, acked_bytes, first_rtt_s: rtt_s, last_rtt_s: rtt_s, ..Self::default() };
            return None;
        }
        (self.rises, self.largest_rise_s) = (self.rises + 1, self.largest_rise_s.max(rise_s));
        let is_steep = rtt_s - self.first_rtt_s - self.largest_rise_s > tolerated_queue_s(stats);
        (is_steep && self.rises >= STEADY_RISES && now > self.start)
            .then(|| acked_bytes.saturating_sub(self.acked_bytes) as f32 / (now - self.start).as_secs_f32())
    }
}

fn tolerated_queue_s(stats: &LinkStats) -> f32 {
    TOLERATED_QUEUE_S + (2.0 * stats.jitter.as_secs_f32()).min(0.2)
}

#[derive(Clone, Copy, Debug)]
enum Phase {
    /// This sender is not known to cause a queue. If the rate is limited, that is because of loss.
    Open { first_delayed_rtt_s: Option<f32> },
    /// A queue has drained, and the rate rises in steps to find the capacity of the path.
    Rising { steps: u8 },
    /// A queue was found, and the rate is held below `capacity`, in bytes a second, until it is gone.
    Draining { capacity: f32, lowest_rtt_s: Option<f32>, futile_cuts: u8 },
}

impl Phase {
    const OPEN: Self = Self::Open { first_delayed_rtt_s: None };
}

/// Tells the sender on one [`Link`] whether to send a snapshot, and how large.
#[derive(Clone, Debug)]
pub struct Congestion {
    /// Bytes a second.
    rate: f32,
    /// What may be sent now. Reliable messages can push it below zero.
    credit_bytes: f32,
    asked_at: Duration,
    sent_bytes: u64,
    rtt_samples: u32,
    base_rtt_s: f32,
    /// When the rate last changed. Only datagrams sent since then show the effect of the new rate.
    changed_at: Duration,
    lossy_periods: u8,
    phase: Phase,
    period: Period,
    rtt_rise: RttRise,
}

impl Default for Congestion {
    fn default() -> Self {
        Self {
            rate: MAX_RATE,
            credit_bytes: 0.0,
            asked_at: Duration::ZERO,
            sent_bytes: 0,
            rtt_samples: 0,
            base_rtt_s: f32::INFINITY,
            changed_at: Duration::ZERO,
            lossy_periods: 0,
            phase: Phase::OPEN,
            period: Period::default(),
            rtt_rise: RttRise::default(),
        }
    }
}

impl Congestion {
    /// The smallest budget. At a lower rate, snapshots are skipped instead of shrunk.
    pub const MIN_BUDGET_BYTES: usize = 128;

    /// The round trip of the path with no queue on it. It is infinite before the first sample.
    pub fn base_rtt_s(&self) -> f32 {
        self.base_rtt_s
    }

    /// The limit in bytes a second, while there is one.
    pub fn limit(&self) -> Option<u32> {
        (self.rate < MAX_RATE).then_some(self.rate as u32)
    }

    /// Call it whenever a snapshot is due. `None` means seal nothing this time; otherwise the payload
    /// should stay within this many bytes, and of course within the room that [`Link::seal`] gives.
    pub fn budget(&mut self, now: Duration, link: &Link) -> Option<usize> {
        let stats = link.stats();
        if std::mem::replace(&mut self.rtt_samples, stats.rtt_samples) != stats.rtt_samples {
            self.observe(now, &stats, link.newest_acked().unwrap_or(0));
        }
        let elapsed = now.saturating_sub(std::mem::replace(&mut self.asked_at, now));
        let spent =
            stats.sent_bytes.saturating_sub(std::mem::replace(&mut self.sent_bytes, stats.sent_bytes));
        let most = MAX_DATAGRAM_BYTES - DOWNSTREAM_OVERHEAD_BYTES;
        if self.rate >= MAX_RATE {
            self.credit_bytes = 0.0;
            return Some(most);
        }
        // Credit is capped, so that spending it all at once does not itself cause a queue.
        let earned = self.rate * elapsed.as_secs_f32() - spent as f32;
        self.credit_bytes = (self.credit_bytes + earned).min(MIN_DATAGRAM_BYTES + self.rate * 0.06);
        (self.credit_bytes >= MIN_DATAGRAM_BYTES)
            .then(|| most.min(self.credit_bytes as usize - DOWNSTREAM_OVERHEAD_BYTES))
    }

    /// The bytes a second that were getting through when a queue was found, until that has drained.
    #[inline]
    pub fn capacity(&self) -> Option<f32> {
        if let Phase::Draining { capacity, .. } = self.phase { Some(capacity) } else { None }
    }

    /// Tells it of a queue that the caller has found, through which `capacity` bytes a second were getting.
    pub fn found_queue(&mut self, now: Duration, capacity: f32) {
        if self.capacity().is_none() {
            self.drain(now, capacity);
        }
    }

    fn observe(&mut self, now: Duration, stats: &LinkStats, acked_sequence: u64) {
        let rtt_s = stats.latest_rtt.as_secs_f32();
        let is_first = self.base_rtt_s.is_infinite();
        self.base_rtt_s = self.base_rtt_s.min(rtt_s);
        self.period.samples += 1;
        self.period.lowest_rtt_s = self.period.lowest_rtt_s.min(rtt_s);
        // A queue delays acks, which makes baselines older and snapshots larger, which fills it faster.
        // So a steep rise is acted on at once, without waiting for the period to end.
        if let Some(delivered) = self.rtt_rise.observe(now, stats)
            && matches!(self.phase, Phase::Open { .. })
        {
            self.drain(now, delivered);
        } else if !is_first {
            if self.period.samples < 2 || now < self.period.start + PERIOD {
                return;
            }
            self.end_period(now, stats, acked_sequence);
        }
        self.period = Period {
            start: now,
            acked_bytes: stats.acked_bytes,
            acked_sequence,
            lost_datagrams: stats.lost_datagrams,
            samples: 0,
            lowest_rtt_s: f32::INFINITY,
        };
    }

    fn end_period(&mut self, now: Duration, stats: &LinkStats, acked_sequence: u64) {
        let Period { start, lowest_rtt_s: rtt_s, .. } = self.period;
        let acked_bytes = stats.acked_bytes.saturating_sub(self.period.acked_bytes);
        let delivered = (acked_bytes as f32 / (now - start).as_secs_f32()).min(self.rate);
        let lost = stats.lost_datagrams.saturating_sub(self.period.lost_datagrams);
        let is_lossy = 2 * lost > acked_sequence.saturating_sub(self.period.acked_sequence);
        self.lossy_periods = if is_lossy { self.lossy_periods.saturating_add(1) } else { 0 };

        // On a slow path each datagram takes time to transmit, which is no sign of a queue.
        let transmission_s = match self.phase {
            Phase::Open { .. } => 0.0,
            Phase::Rising { .. } => MIN_DATAGRAM_BYTES / self.rate,
            Phase::Draining { capacity, .. } => MIN_DATAGRAM_BYTES / capacity.max(MIN_RATE),
        };
        let queue_s = rtt_s - self.base_rtt_s - transmission_s;
        let tolerated_s = tolerated_queue_s(stats);
        let reflects_rate = now.saturating_sub(stats.latest_rtt) >= self.changed_at;
        let loses_too_much = self.lossy_periods >= LOSSY_PERIODS && reflects_rate;
        match &mut self.phase {
            Phase::Open { first_delayed_rtt_s } => {
                // A delay that jumps and then holds is a new route, a stall or someone else's download.
                *first_delayed_rtt_s = first_delayed_rtt_s.or(Some(rtt_s)).filter(|_| queue_s > tolerated_s);
                if first_delayed_rtt_s.is_some_and(|first| rtt_s - first > tolerated_s) {
                    self.drain(now, delivered);
                } else if loses_too_much {
                    self.lossy_periods = 0;
                    self.set_rate(now, delivered.max(MIN_LOSSY_RATE));
                } else if !is_lossy && self.rate < MAX_RATE {
                    self.set_rate(now, self.rate * if lost == 0 { 2.0 } else { CAREFUL_STEP });
                }
            }
            Phase::Rising { .. } if queue_s > tolerated_s => self.drain(now, delivered),
            Phase::Rising { steps } if loses_too_much => {
                (*steps, self.lossy_periods) = (0, 0);
                self.set_rate(now, delivered);
            }
            Phase::Rising { .. } if !reflects_rate || is_lossy => {}
            Phase::Rising { steps } => {
                // The first sign of a queue means that the limit is near again.
                *steps = if queue_s > tolerated_s * 0.5 { 0 } else { steps.saturating_add(1) };
                let factor = if *steps <= CAREFUL_STEPS { CAREFUL_STEP } else { 1.3 };
                self.set_rate(now, self.rate * factor);
                if self.rate >= MAX_RATE {
                    self.phase = Phase::OPEN;
                }
            }
            Phase::Draining { capacity, .. } if queue_s < tolerated_s * 0.75 => {
                let rate = *capacity * 0.85;
                self.phase = Phase::Rising { steps: 0 };
                self.set_rate(now, rate);
            }
            Phase::Draining { .. } if !reflects_rate => {}
            Phase::Draining { lowest_rtt_s, .. }
                if lowest_rtt_s.is_none_or(|lowest| rtt_s < lowest - 0.02) =>
            {
                *lowest_rtt_s = Some(rtt_s);
            }
            Phase::Draining { lowest_rtt_s, futile_cuts, .. } if *futile_cuts + 1 < FUTILE_CUTS => {
                (*lowest_rtt_s, *futile_cuts) = (None, *futile_cuts + 1);
                self.set_rate(now, delivered * 0.6);
            }
            Phase::Draining { capacity, .. } => {
                let rate = *capacity;
                self.base_rtt_s = rtt_s;
                self.phase = Phase::Rising { steps: CAREFUL_STEPS };
                self.set_rate(now, rate);
            }
        }
    }

    fn drain(&mut self, now: Duration, capacity: f32) {
        self.phase = Phase::Draining { capacity, lowest_rtt_s: None, futile_cuts: 0 };
        self.set_rate(now, capacity * 0.5);
    }

    fn set_rate(&mut self, now: Duration, rate: f32) {
        self.rate = rate.clamp(MIN_RATE, MAX_RATE);
        self.changed_at = now;
    }
}
