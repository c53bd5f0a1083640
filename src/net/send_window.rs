//! Limits the bytes in flight to about a second of what the path has been seen to carry.
//!
//! The congestion control learns from acks, and on a narrow path the first of those comes after seconds' worth of
//! snapshots have been queued. The window stops that. On a wide path it is out of the way after a round trip or two.

use std::time::Duration;

use krait_proto::transport::{Congestion, Link, MAX_DATAGRAM_BYTES};

/// The window is at least one datagram, and this many bytes for each second of the path's own round trip.
const LEAST_BYTES_PER_S: f32 = 3000.0;
/// It lasts this long at the proven rate, beyond two round trips.
const SLACK_S: f32 = 1.0;
/// Once the path has had a queue, only this share of that time and of that datagram. The congestion control raises its
/// rate while there is little to send, and the next crowd would otherwise go out at a rate that was never tried.
const SHARE_AFTER_QUEUE: f32 = 0.4;
/// A round trip this much above the path's own, with a full window, means that the window has filled a queue...
const QUEUE_S: f32 = 0.25;
/// ...once it has happened this often in a row. Once may be a client that was busy loading.
const QUEUED_SAMPLES: u8 = 2;
/// Even a narrow path delivers a datagram in this time. After that long with no ack, what is in flight counts as lost,
/// so that snapshots are on their way when an outage ends.
const OUTAGE_S: f32 = 1.5;

/// The delivery rate is sampled over the flight of one datagram at a time.
#[derive(Clone, Copy, Debug)]
struct Sample {
    sequence: u64,
    sent_at: Duration,
    acked_bytes: u64,
    window_was_full: bool,
}

#[derive(Debug, Default)]
pub(super) struct SendWindow {
    /// The best delivery rate since the last queue, in bytes a second.
    proven_rate: f32,
    has_queued: bool,
    sample: Option<Sample>,
    queued_samples: u8,
    /// The newest acknowledged datagram, and since when the next ack has been waited for.
    newest_acked: u64,
    waiting_since: Duration,
    lost_bytes: usize,
}

impl SendWindow {
    /// The most bytes for the next payload, or `None` while the window is full. That is at most half of the window,
    /// so that one loss does not stall the link.
    #[inline]
    pub fn budget(&mut self, now: Duration, link: &Link, congestion: &mut Congestion) -> Option<usize> {
        let base_rtt_s = Some(congestion.base_rtt_s()).filter(|rtt_s| rtt_s.is_finite()).unwrap_or(0.0);
        if let Some(sample) = self.sample.take_if(|sample| sample.sequence <= link.acked().newest) {
            let stats = link.stats();
            let rate = (stats.acked_bytes - sample.acked_bytes) as f32 / (now - sample.sent_at).as_secs_f32();
            self.proven_rate = self.proven_rate.max(rate);
            let is_queued = sample.window_was_full && stats.latest_rtt.as_secs_f32() > base_rtt_s + QUEUE_S;
            self.queued_samples = if is_queued { self.queued_samples.saturating_add(1) } else { 0 };
            if self.queued_samples == QUEUED_SAMPLES {
                congestion.found_queue(now, rate);
            }
        }
        if let Some(capacity) = congestion.capacity() {
            (self.proven_rate, self.has_queued) = (capacity, true);
        }
        let share = if self.has_queued { SHARE_AFTER_QUEUE } else { 1.0 };
        let least = share * MAX_DATAGRAM_BYTES as f32 + LEAST_BYTES_PER_S * base_rtt_s;
        let window = least.max(self.proven_rate * (share * SLACK_S + 2.0 * base_rtt_s)) as usize;
        let room = window.saturating_sub(self.bytes_in_flight(now, link, base_rtt_s));
        let is_full = room == 0;
        self.sample.iter_mut().for_each(|sample| sample.window_was_full |= is_full);
        (!is_full).then_some(room.clamp(Congestion::MIN_BUDGET_BYTES, window / 2))
    }

    #[inline]
    fn bytes_in_flight(&mut self, now: Duration, link: &Link, base_rtt_s: f32) -> usize {
        let (bytes, newest_acked) = (link.bytes_in_flight(), link.acked().newest);
        if std::mem::replace(&mut self.newest_acked, newest_acked) != newest_acked || bytes == 0 {
            (self.waiting_since, self.lost_bytes) = (now, 0);
        } else if (now - self.waiting_since).as_secs_f32() > OUTAGE_S + 2.0 * base_rtt_s {
            (self.waiting_since, self.lost_bytes) = (now, bytes);
        }
        bytes - self.lost_bytes
    }

    /// Call it for each datagram.
    #[inline]
    pub fn note_sent(&mut self, now: Duration, sequence: u64, acked_bytes: u64) {
        self.sample.get_or_insert(Sample { sequence, sent_at: now, acked_bytes, window_was_full: false });
    }
}
