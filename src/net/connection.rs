//! One client's link, with how fast it may be sent to.

use std::net::SocketAddr;
use std::time::Duration;

use krait_proto::bits::Malformed;
use krait_proto::message::{Codec, ToClient, ToServer};
use krait_proto::prefetch::{prefetch, prefetch_all};
use krait_proto::transport::{
    Congestion, ConnectionId, Ended, Link, LinkStats, QueueError, Reason, Transport, Window,
};

use super::DatagramList;
use super::send_window::SendWindow;

/// A payload of this size has whole bodies in it, and the next will too unless it is acknowledged.
const LARGE_PAYLOAD_BYTES: usize = 700;
/// After large payloads that are this much overdue, one goes only this often. So does a keep-alive while the window is full.
const OVERDUE: Duration = Duration::from_millis(60);
const OVERDUE_INTERVAL: Duration = Duration::from_millis(250);
/// On a narrow path, one long message uses up seconds of the rate. A client that hears nothing for a second dials again.
const LONGEST_REST: Duration = Duration::from_millis(600);
/// While this much waits to be sent to a client, its own messages may ask for more. So they are read only as fast as
/// it acknowledges. If they waited for the backlog to end, a game that kept it up would never hear from the client.
const BACKLOG_BYTES: usize = 4096;
const MAX_READ_CREDIT_BYTES: i32 = 1024;

/// A client that has finished its handshake. Pass it on to be seated or refused.
pub(crate) struct NewConnection {
    pub(super) link: Box<Link>,
    /// The seat of a connection from the same address and port, whose client has restarted.
    pub replaces: Option<usize>,
}

impl NewConnection {
    pub fn address(&self) -> SocketAddr {
        self.link.route().peer
    }

    /// Takes its next message, if `choose` makes something of it.
    pub fn take_message<T>(
        &mut self,
        codec: &mut Codec,
        choose: impl FnOnce(ToServer) -> Option<T>,
    ) -> Option<T> {
        let chosen = choose(ToServer::decode(self.link.peek_message()?, codec).ok()??)?;
        self.link.next_message();
        Some(chosen)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stage {
    /// It has been sent the rules, and cannot read a snapshot until it has them.
    Arriving,
    Playing,
    /// It let too many reliable messages pile up, and ends at its next turn.
    Swamped,
}

/// A seated client's connection. `S` is what the layer above keeps with it, so that a shard has all that it needs.
#[repr(C)] // What each snapshot touches comes first, to share cache lines.
pub(crate) struct Connection<S> {
    pub(super) stage: Stage,
    pub seat: usize,
    pub state: S,
    /// The oldest large payload since the last that was acknowledged or small: its datagram's number and when it went.
    large_since: Option<(u64, Duration)>,
    sealed_at: Duration,
    /// Under a backlog, the bytes of messages that the client has acknowledged, less those read from it and [told](Self::tell).
    read_credit_bytes: i32,
    window: SendWindow,
    congestion: Congestion,
    pub(super) link: Link,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Budget {
    /// Of at most this many bytes.
    Payload(usize),
    /// The window is full, or the rate is used up for long. If the window is full because of loss, an ack of this empties it.
    KeepAlive,
    /// The path or the client needs a rest.
    Nothing,
}

/// The datagram that a payload is being written into.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Outgoing {
    pub sequence: u64,
    /// The newest earlier one that had a payload and has arrived.
    pub newest_acked: Option<u64>,
    pub acked: Window,
    pub round_trip: Duration,
}

/// A link's figures, for dashboards and for tests of their bounds.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LinkReport {
    pub stats: LinkStats,
    pub transport: Transport,
    pub queued_message_bytes: usize,
    pub queued_inputs: usize,
}

impl<S> Connection<S> {
    pub(super) fn new(link: Link, seat: usize, state: S) -> Self {
        Self {
            stage: Stage::Arriving,
            seat,
            state,
            large_since: None,
            sealed_at: Duration::ZERO,
            read_credit_bytes: 0,
            window: SendWindow::default(),
            congestion: Congestion::default(),
            link,
        }
    }

    pub fn id(&self) -> ConnectionId {
        self.link.id()
    }

    /// Whether the client has the rules, and so can read snapshots.
    pub fn is_playing(&self) -> bool {
        self.stage == Stage::Playing
    }

    /// Why it is over, if it is.
    #[inline]
    pub fn ended(&self, now: Duration) -> Option<Reason> {
        if self.is_swamped() {
            return Some(Reason::TooSlow);
        }
        Some(match self.link.ended(now)? {
            // A client can put any reason in its goodbye. All that is known is that it chose to go.
            Ended::Goodbye(_) => Reason::Left,
            ended => ended.reason(),
        })
    }

    /// The newest datagram that had a payload and has arrived.
    #[inline]
    pub fn newest_acked(&self) -> Option<u64> {
        self.link.newest_acked()
    }

    /// How long ago the client was last heard.
    pub fn silence(&self, now: Duration) -> Duration {
        self.link.silence(now)
    }

    pub fn is_swamped(&self) -> bool {
        self.stage == Stage::Swamped
    }

    /// Queues a message that must arrive. If there is no room for it, the connection ends.
    pub fn tell(&mut self, message: &ToClient, codec: &mut Codec) {
        let bytes = message.encode(codec);
        if self.queued_bytes() >= BACKLOG_BYTES {
            self.read_credit_bytes =
                (self.read_credit_bytes - bytes.len() as i32).max(-MAX_READ_CREDIT_BYTES);
        }
        if !self.is_swamped() && self.queue(bytes).is_err() {
            self.stage = Stage::Swamped;
        }
    }

    /// Queues a message that the client can do without.
    pub fn queue(&mut self, message: &[u8]) -> Result<(), QueueError> {
        self.link.queue(message)
    }

    /// The bytes of messages that the client has yet to acknowledge.
    pub fn queued_bytes(&self) -> usize {
        self.link.queued_bytes()
    }

    /// Whether `bytes` more, beside what is in flight, would take the path over half a second.
    pub fn would_clog(&self, bytes: usize) -> bool {
        self.congestion.limit().is_some_and(|rate| 2 * (self.link.bytes_in_flight() + bytes) > rate as usize)
    }

    /// Call it after opening a datagram, with what [`Self::queued_bytes`] was before.
    #[inline]
    pub(super) fn note_acks(&mut self, queued_before: usize) {
        if queued_before >= BACKLOG_BYTES {
            let acked_bytes = (queued_before - self.queued_bytes()) as i32;
            self.read_credit_bytes = (self.read_credit_bytes + acked_bytes).min(MAX_READ_CREDIT_BYTES);
        }
    }

    /// The client's next message, unless it must wait for a backlog. Those of kinds from later releases are left out.
    pub fn next_message(&mut self, codec: &mut Codec) -> Result<Option<ToServer>, Malformed> {
        let is_backlogged = self.queued_bytes() >= BACKLOG_BYTES;
        while (!is_backlogged || self.read_credit_bytes > 0)
            && let Some(bytes) = self.link.next_message()
        {
            self.read_credit_bytes -= if is_backlogged { bytes.len() as i32 } else { 0 };
            if let Some(message) = ToServer::decode(bytes, codec)? {
                return Ok(Some(message));
            }
        }
        Ok(None)
    }

    /// What may be sent at this turn.
    ///
    /// Snapshots grow while they go unacknowledged, and large ones take a client longer, so one that has fallen behind
    /// would never catch up. The round trip shows that too late for the congestion control.
    #[inline]
    pub fn budget(&mut self, now: Duration) -> Budget {
        let by_rate = self.congestion.budget(now, &self.link);
        let by_window = self.window.budget(now, &self.link, &mut self.congestion);
        self.large_since.take_if(|(sequence, _)| Some(*sequence) <= self.link.newest_acked());
        let late_s = |(_, at): (u64, Duration)| now.saturating_sub(at + OVERDUE).as_secs_f32();
        let is_behind =
            self.large_since.is_some_and(|large| late_s(large) > 1.5 * self.congestion.base_rtt_s());
        let has_rested = now >= self.sealed_at + OVERDUE_INTERVAL;
        match (by_rate, by_window) {
            (Some(rate), Some(window)) if has_rested || !is_behind => Budget::Payload(rate.min(window)),
            (_, None) if has_rested => Budget::KeepAlive,
            _ if now >= self.sealed_at + LONGEST_REST => Budget::KeepAlive,
            _ => Budget::Nothing,
        }
    }

    /// Seals a datagram with only acks into `out`, and gives its length.
    pub fn seal_keep_alive(&mut self, now: Duration, out: &mut DatagramList) -> usize {
        self.sealed_at = now;
        out.write(self.link.route(), |bytes| self.link.seal_keep_alive(now, bytes))
    }

    /// Seals a datagram into `out`, and gives its length. `fill` writes the payload and gives that one's.
    #[inline]
    pub fn seal(
        &mut self,
        now: Duration,
        out: &mut DatagramList,
        fill: impl FnOnce(&mut S, Outgoing, &mut [u8]) -> usize,
    ) -> usize {
        let Self { link, state, large_since, sealed_at, window, .. } = self;
        *sealed_at = now;
        let (newest_acked, acked, stats) = (link.newest_acked(), link.acked(), link.stats());
        let outgoing = |sequence| Outgoing { sequence, newest_acked, acked, round_trip: stats.rtt };
        let fill = |sequence, room: &mut [u8]| {
            window.note_sent(now, sequence, stats.acked_bytes);
            let bytes = fill(state, outgoing(sequence), room);
            *large_since = large_since.or(Some((sequence, now))).filter(|_| bytes >= LARGE_PAYLOAD_BYTES);
            bytes
        };
        out.write(link.route(), |bytes| link.seal(now, bytes, fill))
    }

    /// Starts loading what [`Self::seal`] reads, which has left the cache since the last turn.
    #[inline]
    pub fn prefetch(&self) {
        prefetch(&self.stage);
        prefetch_all(&self.state);
        prefetch_all(&self.window);
        prefetch_all(&self.congestion);
        self.link.prefetch(true);
    }

    /// Starts loading what that points to, once [`Self::prefetch`] has had time to work.
    #[inline]
    pub fn prefetch_records(&self) {
        self.link.prefetch_records();
    }
}
