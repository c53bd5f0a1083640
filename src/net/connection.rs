//! One client's link, with how fast it may be sent to.

use std::net::SocketAddr;
use std::time::Duration;

use krait_proto::bits::Malformed;
use krait_proto::message::{Codec, ToClient, ToServer};
use krait_proto::prefetch::{prefetch, prefetch_all};
use krait_proto::transport::{Congestion, ConnectionId, Link, LinkStats, QueueError, Reason, Window};

use super::DatagramList;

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
    congestion: Congestion,
    pub(super) link: Link,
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
    pub queued_message_bytes: usize,
    pub queued_inputs: usize,
}

impl<S> Connection<S> {
    pub(super) fn new(link: Link, seat: usize, state: S) -> Self {
        Self { stage: Stage::Arriving, seat, state, congestion: Congestion::default(), link }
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
        if self.is_swamped() { Some(Reason::TooSlow) } else { Some(self.link.ended(now)?.reason()) }
    }

    pub fn is_swamped(&self) -> bool {
        self.stage == Stage::Swamped
    }

    /// Queues a message that must arrive. If there is no room for it, the connection ends.
    pub fn tell(&mut self, message: &ToClient, codec: &mut Codec) {
        if !self.is_swamped() && self.queue(message.encode(codec)).is_err() {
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

    /// The client's next message, leaving out those of kinds from later releases.
    pub fn next_message(&mut self, codec: &mut Codec) -> Result<Option<ToServer>, Malformed> {
        while let Some(bytes) = self.link.next_message() {
            if let Some(message) = ToServer::decode(bytes, codec)? {
                return Ok(Some(message));
            }
        }
        Ok(None)
    }

    /// The payload bytes that may be sent at this turn, or `None` if the path needs a rest.
    #[inline]
    pub fn budget(&mut self, now: Duration) -> Option<usize> {
        self.congestion.budget(now, &self.link)
    }

    /// Seals a datagram into `out`, and gives its length. `fill` writes the payload and gives that one's.
    #[inline]
    pub fn seal(
        &mut self,
        now: Duration,
        out: &mut DatagramList,
        fill: impl FnOnce(&mut S, Outgoing, &mut [u8]) -> usize,
    ) -> usize {
        let Self { link, state, .. } = self;
        let (newest_acked, acked, round_trip) = (link.newest_acked(), link.acked(), link.stats().rtt);
        let outgoing = |sequence| Outgoing { sequence, newest_acked, acked, round_trip };
        out.write(link.route(), |bytes| {
            link.seal(now, bytes, |sequence, room| fill(state, outgoing(sequence), room))
        })
    }

    /// Starts loading what [`Self::seal`] reads, which has left the cache since the last turn.
    #[inline]
    pub fn prefetch(&self) {
        prefetch(&self.stage);
        prefetch_all(&self.state);
        prefetch_all(&self.congestion);
        self.link.prefetch(true);
    }

    /// Starts loading what that points to, once [`Self::prefetch`] has had time to work.
    #[inline]
    pub fn prefetch_records(&self) {
        self.link.prefetch_records();
    }
}
