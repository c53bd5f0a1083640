//! When the client's next datagram is due: at once for news, and never more than 30 a second on average.

use std::time::Duration;

/// The least time from one datagram to the next, on average.
pub(super) const SEND_GAP: Duration = Duration::from_millis(34);
/// The server's answers give a round trip only for a datagram that is under 127 ms old.
const LONGEST_INTERVAL: Duration = Duration::from_millis(80);
/// From one datagram to the next, until the rules give the pace of snapshots.
const JOINING_INTERVAL: Duration = Duration::from_millis(50);

/// How much it matters that an input reaches the server in time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Urgency {
    /// A small move of the pointer. A tick's lateness would not show.
    Slight,
    /// It may go ahead of the average rate.
    Sharp,
}

#[derive(Debug)]
pub(super) struct SendTimer {
    /// From one snapshot to the next, within limits.
    interval: Duration,
    last_sent_at: Duration,
    /// When one is due even with no new steering.
    routine_at: Duration,
    /// The rate limit is a token bucket, kept as the time at which it will be full again.
    full_at: Duration,
}

impl SendTimer {
    pub fn new(now: Duration) -> Self {
        Self { interval: JOINING_INTERVAL, last_sent_at: now, routine_at: now, full_at: now }
    }

    pub fn set_interval(&mut self, between_snapshots: Duration) {
        self.interval = between_snapshots.clamp(SEND_GAP, LONGEST_INTERVAL);
    }

    /// Asks for one by `time`, as far as the rate allows.
    pub fn request(&mut self, time: Duration) {
        self.routine_at = self.routine_at.min(time);
    }

    /// An answer at once makes a snapshot the next one's baseline, which keeps that one small.
    #[inline]
    pub fn answer_snapshot(&mut self, now: Duration) {
        self.request(now.max(self.last_sent_at + self.interval / 2));
    }

    /// `news` is when a change of steering will be ready to send, if there is one.
    #[inline]
    pub fn due_at(&self, news: Option<(Duration, Urgency)>) -> Duration {
        let allowed_at = |urgency| match urgency {
            Urgency::Slight => self.full_at.saturating_sub(SEND_GAP / 2),
            Urgency::Sharp => self.full_at.saturating_sub(3 * SEND_GAP),
        };
        let routine_at = self.routine_at.max(allowed_at(Urgency::Slight));
        news.map_or(routine_at, |(ready_at, urgency)| routine_at.min(ready_at.max(allowed_at(urgency))))
    }

    #[inline]
    pub fn sent(&mut self, now: Duration) {
        // The next snapshot normally brings the next datagram forward, so this leaves it time to arrive.
        (self.last_sent_at, self.routine_at) = (now, now + self.interval + self.interval / 4);
        self.full_at = self.full_at.max(now) + SEND_GAP;
    }
}
