//! Sequence numbers in both directions: the replay window, acks, and the round trip and loss that acks show.
//!
//! Numbers start at 1. Number 0 stands for the handshake, which both ends hold as acknowledged.

use std::time::Duration;

use super::frame::{ACK_DELAY_UNKNOWN_MS, ACK_SPAN, Ack, HISTORY_MASK, SEQUENCE_SPAN};

/// Datagrams whose sending is remembered at first. It doubles, up to [`ACK_SPAN`], when a round trip has more.
const FIRST_REMEMBERED: usize = 64;
/// A datagram counts as lost once one this much later is acknowledged.
const REORDER_MARGIN: u64 = 2;

/// `bits << by`, and 0 when everything is shifted out.
fn shifted(bits: u64, by: u64) -> u64 {
    if by < 64 { bits << by } else { 0 }
}

/// A set of sequence numbers among the 64 that end at `newest`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Window {
    pub newest: u64,
    /// Bit `i` stands for `newest - i`.
    bits: u64,
}

impl Window {
    /// Everything up to `newest`.
    fn full(newest: u64) -> Self {
        Self { newest, bits: u64::MAX }
    }

    /// The same set, with bit 0 standing for `newest`. That must not be before `self.newest`.
    fn bits_at(self, newest: u64) -> u64 {
        shifted(self.bits, newest - self.newest)
    }

    pub fn insert(&mut self, sequence: u64) {
        let newest = self.newest.max(sequence);
        *self = Self { newest, bits: self.bits_at(newest) | shifted(1, newest - sequence) };
    }

    fn contains(self, sequence: u64) -> bool {
        sequence <= self.newest && self.bits & shifted(1, self.newest - sequence) != 0
    }

    pub fn overlaps(self, other: Self) -> bool {
        let newest = self.newest.max(other.newest);
        self.bits_at(newest) & other.bits_at(newest) != 0
    }
}

/// The datagrams that have arrived. It changes only for authentic ones.
pub struct Received {
    pub seen: Window,
    /// When the newest arrived.
    pub newest_at_us: u64,
}

impl Received {
    pub fn new(now_us: u64, last: u64) -> Self {
        Self { seen: Window::full(last), newest_at_us: now_us }
    }

    /// The nearest number with these low bits, unless it was seen or is too old to tell.
    pub fn unseen(&self, low_bits: u16) -> Option<u64> {
        let newest = self.seen.newest;
        let ahead = u64::from(low_bits).wrapping_sub(newest) % SEQUENCE_SPAN;
        if (1..SEQUENCE_SPAN / 2).contains(&ahead) {
            return Some(newest + ahead);
        }
        let behind = (SEQUENCE_SPAN - ahead) % SEQUENCE_SPAN;
        newest.checked_sub(behind).filter(|&sequence| behind < 64 && !self.seen.contains(sequence))
    }

    pub fn insert(&mut self, now_us: u64, sequence: u64) {
        if sequence > self.seen.newest {
            self.newest_at_us = now_us;
        }
        self.seen.insert(sequence);
    }

    pub fn ack(&self, now_us: u64) -> Ack {
        let delay_ms = (now_us.saturating_sub(self.newest_at_us) + 500) / 1000;
        Ack {
            newest: (self.seen.newest % ACK_SPAN) as u16,
            delay_ms: delay_ms.min(ACK_DELAY_UNKNOWN_MS.into()) as u8,
            history: (self.seen.bits >> 1 & HISTORY_MASK) as u16,
        }
    }
}

/// What a link has measured so far.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct LinkStats {
    /// The smoothed round trip, without the time that acks wait at the peer. Zero before the first sample.
    pub rtt: Duration,
    /// The latest sample of the round trip.
    pub latest_rtt: Duration,
    /// The smoothed difference between one sample and the next.
    pub jitter: Duration,
    /// How many samples there have been. It wraps.
    pub rtt_samples: u32,
    /// The share of the last 30 or so sent datagrams that was not acknowledged, from 0 to 1.
    pub loss: f32,
    /// Datagrams sealed.
    pub sent_datagrams: u64,
    /// Sent datagrams that later ones overtook without their being acknowledged.
    pub lost_datagrams: u64,
    /// UDP payload sealed, encryption included.
    pub sent_bytes: u64,
    /// The part of `sent_bytes` that was acknowledged.
    pub acked_bytes: u64,
    /// UDP payload opened, duplicates aside.
    pub received_bytes: u64,
}

#[derive(Clone, Copy, Default)]
struct Record {
    /// Wraps every 71 minutes; only differences are used.
    at_us: u32,
    bytes: u16,
    has_payload: bool,
}

/// The datagrams that were sent, and which of them were acknowledged.
pub struct Sent {
    pub next: u64,
    pub acked: Window,
    /// The newest acknowledged datagram whose payload the caller wrote, or 0.
    pub newest_acked_payload: u64,
    /// When the wait for an ack began: at the last new ack, or at the first send after all were acknowledged.
    owed_since_us: u64,
    /// The last number before this link's first.
    before_first: u64,
    lost: u64,
    bytes: u64,
    acked_bytes: u64,
    /// Of the datagrams after the newest acknowledged one.
    pub bytes_in_flight: u32,
    rtt_us: u32,
    latest_rtt_us: u32,
    jitter_us: u32,
    rtt_samples: u32,
    loss: f32,
    /// By sequence number, modulo their count, which is a power of two.
    records: Box<[Record]>,
}

impl Sent {
    #[inline]
    pub fn prefetch_records(&self) {
        crate::prefetch::prefetch(&self.records[self.next as usize & (self.records.len() - 1)]);
    }

    pub fn new(last: u64) -> Self {
        Self {
            next: last + 1,
            acked: Window::full(last),
            newest_acked_payload: 0,
            owed_since_us: 0,
            before_first: last,
            lost: 0,
            bytes: 0,
            acked_bytes: 0,
            bytes_in_flight: 0,
            rtt_us: 0,
            latest_rtt_us: 0,
            jitter_us: 0,
            rtt_samples: 0,
            loss: 0.0,
            records: [Record::default(); FIRST_REMEMBERED].into(),
        }
    }

    fn unacked(&self) -> u64 {
        self.next - 1 - self.acked.newest
    }

    pub fn is_ever_acked(&self) -> bool {
        self.acked.newest > self.before_first
    }

    /// Whether no ack has come for too long, or for so many datagrams that an ack's 12 bits would be ambiguous.
    pub fn is_ignored(&self, now_us: u64, limit_us: u64) -> bool {
        let unacked = self.unacked();
        unacked >= ACK_SPAN || unacked > 0 && now_us.saturating_sub(self.owed_since_us) > limit_us
    }

    /// Records that datagram number `next` was sent.
    pub fn push(&mut self, now_us: u64, bytes: usize, has_payload: bool) {
        if self.unacked() == 0 {
            self.owed_since_us = now_us;
        }
        let count = self.records.len();
        if self.unacked() + u64::from(HISTORY_MASK.count_ones()) >= count as u64 && count < ACK_SPAN as usize
        {
            // Each record is in both halves, one of which is its place in the longer ring.
            self.records = self.records.repeat(2).into();
        }
        self.records[self.next as usize & (self.records.len() - 1)] =
            Record { at_us: now_us as u32, bytes: bytes as u16, has_payload };
        self.bytes += bytes as u64;
        self.bytes_in_flight = self.bytes_in_flight.saturating_add(bytes as u32);
        self.next += 1;
    }

    /// The record of `sequence`, or the oldest one left if that is forgotten.
    fn record(&self, sequence: u64) -> Record {
        let count = self.records.len();
        self.records[sequence.max(self.next.saturating_sub(count as u64)) as usize & (count - 1)]
    }

    /// Takes the ack of the peer's newest datagram, so acks never go back. `None` if it names one never sent.
    pub fn acknowledge(&mut self, now_us: u64, ack: Ack) -> Option<()> {
        let before = self.acked;
        let advance = u64::from(ack.newest).wrapping_sub(before.newest) % ACK_SPAN;
        if advance > self.unacked() {
            return None;
        }
        let newest = before.newest + advance;
        let mut newly_acked = (u64::from(ack.history) << 1 | 1) & !before.bits_at(newest);
        self.acked = Window { newest, bits: before.bits_at(newest) | newly_acked };
        while newly_acked != 0 {
            self.acked_bytes +=
                u64::from(self.record(newest - u64::from(newly_acked.trailing_zeros())).bytes);
            newly_acked &= newly_acked - 1;
        }
        if advance == 0 {
            return Some(());
        }

        self.owed_since_us = now_us;
        let landed: u32 = (before.newest + 1..=newest).map(|sent| u32::from(self.record(sent).bytes)).sum();
        self.bytes_in_flight = self.bytes_in_flight.saturating_sub(landed);
        let record = self.record(newest);
        if record.has_payload {
            self.newest_acked_payload = newest;
        }
        if ack.delay_ms < ACK_DELAY_UNKNOWN_MS {
            let elapsed_us = (now_us as u32).wrapping_sub(record.at_us);
            self.sample(elapsed_us.saturating_sub(u32::from(ack.delay_ms) * 1000));
        }
        let counted_up_to = before.newest.saturating_sub(REORDER_MARGIN).max(self.before_first);
        for sequence in counted_up_to + 1..=newest.saturating_sub(REORDER_MARGIN) {
            let lost = !self.acked.contains(sequence) && !before.contains(sequence);
            self.lost += u64::from(lost);
            self.loss += (f32::from(lost) - self.loss) / 32.0;
            // Keeps a clean link's average out of the slow, subnormal floats.
            if self.loss < 1e-4 {
                self.loss = 0.0;
            }
        }
        Some(())
    }

    fn sample(&mut self, rtt_us: u32) {
        let blend = |old: u32, new: u32| old - old / 8 + new / 8;
        if self.rtt_samples == 0 {
            self.rtt_us = rtt_us;
        } else {
            self.rtt_us = blend(self.rtt_us, rtt_us);
            self.jitter_us = blend(self.jitter_us, rtt_us.abs_diff(self.latest_rtt_us));
        }
        self.latest_rtt_us = rtt_us;
        self.rtt_samples = self.rtt_samples.wrapping_add(1);
    }

    /// How long an ack may take before its datagram is presumed lost.
    pub fn resend_after_us(&self) -> u64 {
        // The peer sends every 50 ms, and one or two of its datagrams may be lost.
        const ACK_WAIT_US: u64 = 150_000;
        const BEFORE_ANY_SAMPLE_US: u64 = 400_000;
        if self.rtt_samples == 0 {
            return BEFORE_ANY_SAMPLE_US;
        }
        u64::from(self.rtt_us.max(self.latest_rtt_us)) + 4 * u64::from(self.jitter_us) + ACK_WAIT_US
    }

    #[inline]
    pub fn stats(&self, received_bytes: u64) -> LinkStats {
        LinkStats {
            rtt: Duration::from_micros(self.rtt_us.into()),
            latest_rtt: Duration::from_micros(self.latest_rtt_us.into()),
            jitter: Duration::from_micros(self.jitter_us.into()),
            rtt_samples: self.rtt_samples,
            loss: self.loss,
            sent_datagrams: self.next - 1 - self.before_first,
            lost_datagrams: self.lost,
            sent_bytes: self.bytes,
            acked_bytes: self.acked_bytes,
            received_bytes,
        }
    }
}
