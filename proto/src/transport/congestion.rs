//! Keeps a sender within what its path can carry.
//!
//! A queue on the path shows as a round trip above the lowest one seen. Then the rate drops below what
//! was being delivered until the queue has drained, and climbs back. A delay that sending less does not
//! shorten is the path's own, and becomes the new normal. Loss counts only when it is heavy and lasts,
//! because radio links lose a lot without being full.

use std::time::Duration;

use super::{DOWNSTREAM_OVERHEAD_BYTES, Link, LinkStats, MAX_DATAGRAM_BYTES};

/// Bytes a second. At a full datagram 20 times a second, nothing is held back.
const MAX_RATE: f32 = 20.0 * MAX_DATAGRAM_BYTES as f32;
/// Two of the smallest datagrams a second, so that acks keep coming.
const MIN_RATE: f32 = 2.0 * MIN_DATAGRAM_BYTES;
const MIN_DATAGRAM_BYTES: f32 = (Congestion::MIN_BUDGET_BYTES + DOWNSTREAM_OVERHEAD_BYTES) as f32;

/// The path is judged over periods of at least this long, and of two samples or more.
const PERIOD: Duration = Duration::from_millis(400);
/// Queueing that is put up with, besides an allowance for jitter.
const TOLERATED_QUEUE_S: f32 = 0.1;
/// Periods in a row that must look bad. One alone may be a stall at either end, or the end of an outage.
const QUEUED_PERIODS: u8 = 2;
const LOSSY_PERIODS: u8 = 4;
/// Cuts in a row that fail to shorten the delay before it is taken for the path's own.
const FUTILE_CUTS: u8 = 3;
/// Small steps up after a cut, before large ones.
const CAREFUL_STEPS: u8 = 10;

/// Where the link's counters stood when a period began, and what has been sampled since.
#[derive(Clone, Debug, Default)]
struct Period {
    start: Duration,
    acked_bytes: u64,
    acked_sequence: u64,
    lost_datagrams: u64,
    samples: u32,
    /// The lowest is the one that jitter has touched least.
    lowest_rtt_s: f32,
}

#[derive(Clone, Copy, Debug)]
enum Phase {
    Rising { steps: u8, queued_periods: u8 },
    Draining { capacity: f32, lowest_rtt_s: Option<f32>, futile_cuts: u8 },
}

impl Phase {
    const RISING: Self = Self::Rising { steps: 0, queued_periods: 0 };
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
    /// When the rate last changed. Only datagrams sent since then tell of the new rate.
    changed_at: Duration,
    lossy_periods: u8,
    phase: Phase,
    period: Period,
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
            phase: Phase::RISING,
            period: Period::default(),
        }
    }
}

impl Congestion {
    /// No budget is smaller: snapshots thin out instead.
    pub const MIN_BUDGET_BYTES: usize = 128;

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
        // Savings are capped so that spending them at once does not itself look like a queue.
        let earned = self.rate * elapsed.as_secs_f32() - spent as f32;
        self.credit_bytes = (self.credit_bytes + earned).min(MIN_DATAGRAM_BYTES + self.rate * 0.06);
        (self.credit_bytes >= MIN_DATAGRAM_BYTES)
            .then(|| most.min(self.credit_bytes as usize - DOWNSTREAM_OVERHEAD_BYTES))
    }

    fn observe(&mut self, now: Duration, stats: &LinkStats, acked_sequence: u64) {
        let rtt_s = stats.latest_rtt.as_secs_f32();
        let is_first = self.base_rtt_s.is_infinite();
        self.base_rtt_s = self.base_rtt_s.min(rtt_s);
        self.period.samples += 1;
        self.period.lowest_rtt_s = self.period.lowest_rtt_s.min(rtt_s);
        if !is_first {
            if self.period.samples < 2 || now < self.period.start + PERIOD {
                return;
            }
            self.judge(now, stats, acked_sequence);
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

    fn judge(&mut self, now: Duration, stats: &LinkStats, acked_sequence: u64) {
        let Period { start, lowest_rtt_s: rtt_s, .. } = self.period;
        let acked_bytes = stats.acked_bytes.saturating_sub(self.period.acked_bytes);
        let delivered = (acked_bytes as f32 / (now - start).as_secs_f32()).min(self.rate);
        let lost = stats.lost_datagrams.saturating_sub(self.period.lost_datagrams);
        let is_lossy = 2 * lost > acked_sequence.saturating_sub(self.period.acked_sequence);
        self.lossy_periods = if is_lossy { self.lossy_periods.saturating_add(1) } else { 0 };

        let queue_s = rtt_s - self.base_rtt_s;
        let tolerated_s = TOLERATED_QUEUE_S + (2.0 * stats.jitter.as_secs_f32()).min(0.2);
        let is_news = now.saturating_sub(stats.latest_rtt) >= self.changed_at;
        match &mut self.phase {
            Phase::Rising { queued_periods, .. } if queue_s > tolerated_s => {
                *queued_periods += 1;
                // On a path already found to be narrow, one period is evidence enough.
                if *queued_periods == QUEUED_PERIODS || self.rate < MAX_RATE {
                    self.phase = Phase::Draining { capacity: delivered, lowest_rtt_s: None, futile_cuts: 0 };
                    self.set_rate(now, delivered * 0.5);
                }
            }
            Phase::Rising { .. } if self.lossy_periods >= LOSSY_PERIODS && is_news => {
                (self.phase, self.lossy_periods) = (Phase::RISING, 0);
                self.set_rate(now, delivered);
            }
            Phase::Rising { steps, queued_periods } => {
                *queued_periods = 0;
                if is_news && !is_lossy && self.rate < MAX_RATE {
                    // The first sign of a queue means that the limit is near again.
                    *steps = if queue_s > tolerated_s * 0.5 { 0 } else { steps.saturating_add(1) };
                    let factor = if *steps <= CAREFUL_STEPS { 1.07 } else { 1.3 };
                    self.set_rate(now, self.rate * factor);
                }
            }
            Phase::Draining { capacity, .. } if queue_s < tolerated_s * 0.75 => {
                let rate = *capacity * 0.85;
                self.phase = Phase::RISING;
                self.set_rate(now, rate);
            }
            Phase::Draining { .. } if !is_news => {}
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
                self.phase = Phase::Rising { steps: CAREFUL_STEPS, queued_periods: 0 };
                self.set_rate(now, rate);
            }
        }
    }

    fn set_rate(&mut self, now: Duration, rate: f32) {
        self.rate = rate.clamp(MIN_RATE, MAX_RATE);
        self.changed_at = now;
    }
}
