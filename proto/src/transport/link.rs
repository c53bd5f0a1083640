//! An established connection: sealing, opening and knowing when it is over.

use std::fmt;
use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use ring::aead::{AES_256_GCM, Aad, LessSafeKey, Nonce, UnboundKey};

use super::acks::{LinkStats, Received, Sent, Window};
use super::frame::{
    self, ACK_BYTES, Ack, CONNECTION_ID_BYTES, Challenge, Frame, Reader, SEQUENCE_BYTES, SEQUENCE_SPAN,
    TAG_BYTES, Writer,
};
use super::handshake::SessionKeys;
use super::migration::Candidate;
use super::reliable::{self, Inbox, Outbox, QueueError};
use super::{ConnectionId, MAX_DATAGRAM_BYTES, Reason, Rejected, Route, micros};
use crate::prefetch::{prefetch_address, prefetch_all};

/// The server takes 100 datagrams a second from a client, three times what an honest one may send...
const RECEIVE_INTERVAL_US: u64 = 10_000;
/// ...and this many at once, which covers all that piles up during a stall of 10 s.
const RECEIVE_BURST: u64 = 256;

/// An authentic datagram, seen for the first time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Opened<'a> {
    /// The datagram's number, which the sender's [`Link::seal`] passed to `fill`.
    pub sequence: u64,
    /// Whether no later datagram has arrived before it.
    pub is_newest: bool,
    /// What `fill` wrote. It is empty in the transport's own datagrams.
    pub payload: &'a [u8],
}

/// Why a link is over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Ended {
    /// The peer said goodbye.
    #[error("{0}")]
    Goodbye(Reason),
    /// Nothing has arrived for the timeout.
    #[error("the other end fell silent")]
    Silent,
    /// The peer sends, but has acknowledged nothing for twice the timeout.
    #[error("the other end acknowledges nothing")]
    NeverAcknowledges,
    /// The peer sent an authentic datagram that breaks the protocol.
    #[error("the other end broke the protocol")]
    ProtocolError,
}

impl Ended {
    /// The reason to record, and to give in a goodbye.
    pub fn reason(self) -> Reason {
        match self {
            Self::Goodbye(reason) => reason,
            Self::Silent => Reason::TimedOut,
            Self::NeverAcknowledges => Reason::TooSlow,
            Self::ProtocolError => Reason::ProtocolError,
        }
    }
}

/// One end of an established connection. It shares nothing, so many can be sealed in parallel.
///
/// Each end should seal about 20 datagrams a second, with or without a payload: they carry the acks
/// and the reliable messages, and keep the link alive.
#[repr(C)] // Fields that every datagram touches come first, to share cache lines.
pub struct Link {
    received: Received,
    received_bytes: u64,
    /// The newest datagram whose ack has been taken. That can be one whose messages were not.
    newest_ack_from: u64,
    /// When such a one last came. Its sender is not silent.
    refused_at_us: u64,
    timeout_us: u64,
    /// The receive budget is a token bucket, kept as the time at which it will be full again.
    budget_full_at_us: u64,
    id: ConnectionId,
    is_server: bool,
    /// The challenge to echo in the next datagram.
    response: Option<Challenge>,
    ended: Option<Ended>,
    route: Route,
    candidate: Option<Box<Candidate>>,
    outbox: Outbox,
    inbox: Inbox,
    sent: Sent,
    sealing_key: LessSafeKey,
    opening_key: LessSafeKey,
}

impl Link {
    /// The server's end if there is a `route` to a client, else the client's.
    pub(super) fn new(
        now: Duration,
        id: ConnectionId,
        keys: &SessionKeys,
        route: Option<Route>,
        timeout: Duration,
    ) -> Self {
        let key = |bytes| LessSafeKey::new(UnboundKey::new(&AES_256_GCM, bytes).expect("a key of 32 B"));
        let (sealing, opening) =
            if route.is_some() { (&keys.down, &keys.up) } else { (&keys.up, &keys.down) };
        Self {
            received: Received::new(micros(now), 0),
            received_bytes: 0,
            newest_ack_from: 0,
            refused_at_us: 0,
            timeout_us: micros(timeout),
            budget_full_at_us: 0,
            id,
            is_server: route.is_some(),
            response: None,
            ended: None,
            route: route.unwrap_or(SocketAddr::from((Ipv4Addr::UNSPECIFIED, 0)).into()),
            candidate: None,
            outbox: Outbox::default(),
            inbox: Inbox::default(),
            sent: Sent::new(0),
            sealing_key: key(sealing),
            opening_key: key(opening),
        }
    }

    /// A client's end and a server's, joined without a handshake. For tests and benchmarks.
    #[cfg(any(test, feature = "test-hooks"))]
    pub fn pair(now: Duration) -> (Self, Self) {
        let keys = SessionKeys { up: super::random_bytes(), down: super::random_bytes() };
        let end = |route| Self::new(now, ConnectionId(0), &keys, route, super::DEFAULT_TIMEOUT);
        (end(None), end(Some(SocketAddr::from((Ipv4Addr::LOCALHOST, 1)).into())))
    }

    /// Starts datagram and message numbers after `last`, to test their wraps. Both ends must do the same.
    #[cfg(test)]
    pub(super) fn start_counters_after(&mut self, last: u64) {
        assert_eq!(self.sent.next, 1, "a sequence number must never be used twice");
        self.received = Received::new(self.received.newest_at_us, last);
        self.sent = Sent::new(last);
        self.outbox = Outbox::starting_at(last);
        self.inbox = Inbox::starting_at(last);
    }

    /// The id by which the server routes this link's datagrams.
    pub fn id(&self) -> ConnectionId {
        self.id
    }

    /// Starts loading into the cache what sealing reads if `to_seal`, or else what opening reads.
    #[inline]
    pub fn prefetch(&self, to_seal: bool) {
        let start = std::ptr::from_ref(self).cast::<u8>();
        let counters_end = std::mem::offset_of!(Self, sealing_key);
        (0..counters_end + 63).step_by(64).for_each(|offset| prefetch_address(start.wrapping_add(offset)));
        prefetch_all(if to_seal { &self.sealing_key } else { &self.opening_key });
    }

    /// Starts loading the records of the newest sent datagrams. Call it a little after [`Self::prefetch`].
    #[inline]
    pub fn prefetch_records(&self) {
        self.sent.prefetch_records();
    }

    /// Where the server sends this link's datagrams. At the client's end it is the unspecified address.
    pub fn route(&self) -> Route {
        self.route
    }

    /// The newest datagram from [`seal`](Self::seal) that the peer is known to have opened.
    pub fn newest_acked(&self) -> Option<u64> {
        Some(self.sent.newest_acked_payload).filter(|&sequence| sequence != 0)
    }

    /// The recent datagrams that the peer is known to have opened.
    #[inline]
    pub fn acked(&self) -> Window {
        self.sent.acked
    }

    /// The bytes sealed after the newest datagram that the peer is known to have opened.
    #[inline]
    pub fn bytes_in_flight(&self) -> usize {
        self.sent.bytes_in_flight as usize
    }

    /// Round trip, loss and byte counts.
    #[inline]
    pub fn stats(&self) -> LinkStats {
        self.sent.stats(self.received_bytes)
    }

    /// How long ago the newest datagram arrived.
    pub fn silence(&self, now: Duration) -> Duration {
        now.saturating_sub(Duration::from_micros(self.heard_at_us()))
    }

    fn heard_at_us(&self) -> u64 {
        self.received.newest_at_us.max(self.refused_at_us)
    }

    /// Why the link is over, if it is.
    pub fn ended(&self, now: Duration) -> Option<Ended> {
        let now_us = micros(now);
        if self.ended.is_some() {
            self.ended
        } else if now_us.saturating_sub(self.heard_at_us()) > self.timeout_us {
            Some(Ended::Silent)
        } else {
            // After an outage acks come a round trip later than datagrams do, so they get longer.
            self.sent
                .is_ignored(now_us, self.timeout_us.saturating_mul(2))
                .then_some(Ended::NeverAcknowledges)
        }
    }

    /// Queues a message of up to 512 B, to arrive once and in order. Up to 16 KB may wait.
    pub fn queue(&mut self, message: &[u8]) -> Result<(), QueueError> {
        self.outbox.push(message)
    }

    /// How much is queued and not yet acknowledged.
    pub fn queued_bytes(&self) -> usize {
        self.outbox.queued_bytes()
    }

    /// The next reliable message from the peer. Call it until `None` after opening datagrams.
    pub fn next_message(&mut self) -> Option<&[u8]> {
        self.inbox.pop()
    }

    /// What [`Self::next_message`] would give, without taking it.
    #[inline]
    pub fn peek_message(&self) -> Option<&[u8]> {
        self.inbox.peek()
    }

    /// Writes a datagram into `out` and returns its length.
    ///
    /// After the acks and any messages that are due, `fill` gets the datagram's sequence number and the
    /// room that is left, at least 560 B and not zeroed. It returns how much of that it wrote.
    pub fn seal(
        &mut self,
        now: Duration,
        out: &mut [u8; MAX_DATAGRAM_BYTES],
        fill: impl FnOnce(u64, &mut [u8]) -> usize,
    ) -> usize {
        let (now_us, sequence) = (micros(now), self.sent.next);
        let mut writer = self.writer(now_us, out);
        if let Some(challenge) = self.response.take() {
            writer.frame(Frame::Response(challenge));
        }
        if !self.outbox.is_empty() {
            // Whichever datagram reaches the server first must hold the request to join.
            let joining = !self.is_server && !self.sent.is_ever_acked();
            let resend_after_us = if joining { 0 } else { self.sent.resend_after_us() };
            self.outbox.write_due(now_us, sequence, self.sent.acked.newest, resend_after_us, &mut writer);
        }
        let plain_len = writer.payload(|room| fill(sequence, room));
        self.encrypt(now_us, out, plain_len, true)
    }

    /// Writes a datagram with only acks, and returns its length. It never becomes [`Self::newest_acked`].
    pub fn seal_keep_alive(&mut self, now: Duration, out: &mut [u8; MAX_DATAGRAM_BYTES]) -> usize {
        let plain_len = self.writer(micros(now), out).payload(|_| 0);
        self.encrypt(micros(now), out, plain_len, false)
    }

    /// Writes a goodbye and returns its length. Nothing acknowledges it, so send it two or three times.
    ///
    /// A server calls [`Listener::close`](super::Listener::close) instead.
    pub fn seal_goodbye(
        &mut self,
        now: Duration,
        out: &mut [u8; MAX_DATAGRAM_BYTES],
        reason: Reason,
    ) -> usize {
        self.seal_alone(micros(now), out, Frame::Goodbye(reason))
    }

    /// Seals `plain` in place of the acks, frames and payload, cut to fit. For fuzzing the other end.
    #[cfg(feature = "test-hooks")]
    pub fn seal_plain(&mut self, now: Duration, out: &mut [u8; MAX_DATAGRAM_BYTES], plain: &[u8]) -> usize {
        let room = &mut out[clear_bytes(self.is_server)..MAX_DATAGRAM_BYTES - TAG_BYTES];
        let len = plain.len().min(room.len());
        room[..len].copy_from_slice(&plain[..len]);
        self.encrypt(micros(now), out, len, true)
    }

    fn seal_alone(&mut self, now_us: u64, out: &mut [u8; MAX_DATAGRAM_BYTES], frame: Frame<'_>) -> usize {
        let mut writer = self.writer(now_us, out);
        writer.frame(frame);
        let plain_len = writer.payload(|_| 0);
        self.encrypt(now_us, out, plain_len, false)
    }

    fn writer<'a>(&self, now_us: u64, out: &'a mut [u8; MAX_DATAGRAM_BYTES]) -> Writer<'a> {
        let plain = &mut out[clear_bytes(self.is_server)..MAX_DATAGRAM_BYTES - TAG_BYTES];
        Writer::new(plain, self.received.ack(now_us))
    }

    fn encrypt(&mut self, now_us: u64, out: &mut [u8], plain_len: usize, has_payload: bool) -> usize {
        let sequence = self.sent.next;
        let (clear, rest) = out.split_at_mut(clear_bytes(self.is_server));
        clear[..SEQUENCE_BYTES].copy_from_slice(&((sequence % SEQUENCE_SPAN) as u16).to_be_bytes());
        if !self.is_server {
            clear[SEQUENCE_BYTES..].copy_from_slice(&self.id.0.to_be_bytes());
        }
        let (plain, rest) = rest.split_at_mut(plain_len);
        let tag = self.sealing_key.seal_in_place_separate_tag(nonce(sequence), Aad::from(&*clear), plain);
        rest[..TAG_BYTES].copy_from_slice(tag.expect("a datagram is within AES-GCM's limit").as_ref());
        let len = clear.len() + plain_len + TAG_BYTES;
        self.sent.push(now_us, len, has_payload);
        len
    }

    /// Checks and decrypts a datagram in place, and takes in its acks and messages.
    ///
    /// A server calls [`Listener::open`](super::Listener::open) instead, which also follows a client that moves.
    pub fn open<'a>(&mut self, now: Duration, datagram: &'a mut [u8]) -> Result<Opened<'a>, Rejected> {
        self.open_from(now, None, datagram)
    }

    /// `new_route` is the route that the datagram came by, if that is not the link's own.
    pub(super) fn open_from<'a>(
        &mut self,
        now: Duration,
        new_route: Option<Route>,
        datagram: &'a mut [u8],
    ) -> Result<Opened<'a>, Rejected> {
        let (now_us, len) = (micros(now), datagram.len());
        let (sequence, plain) = self.decrypt(datagram)?;
        let (ack, mut reader) = Reader::new(plain).ok_or(Rejected::Malformed)?;
        // Only now, so that forgeries and replays cannot use up a client's budget.
        if self.is_server {
            self.spend_budget(now_us)?;
        }
        // Before the messages, which may be refused: the reader may be waiting for this very ack.
        let is_news = sequence > self.newest_ack_from;
        if is_news && self.take_ack(now_us, sequence, ack).is_none() {
            self.ended = Some(Ended::ProtocolError);
            return Err(Rejected::ProtocolError);
        }
        if reader.more && self.inbox.is_backed_up() && !reader.is_at_goodbye() {
            if is_news {
                self.refused_at_us = now_us;
            }
            return Err(Rejected::Backlog);
        }

        let is_newest = sequence > self.received.seen.newest;
        self.received.insert(now_us, sequence);
        self.received_bytes += len as u64;
        if is_newest && self.candidate.as_ref().map(|candidate| candidate.route) != new_route {
            self.candidate = new_route.map(|route| Box::new(Candidate::new(route)));
        }
        if self.apply_frames(new_route, &mut reader).is_none() {
            self.ended = Some(Ended::ProtocolError);
            return Err(Rejected::ProtocolError);
        }
        Ok(Opened { sequence, is_newest, payload: reader.rest })
    }

    fn decrypt<'a>(&self, datagram: &'a mut [u8]) -> Result<(u64, &'a [u8]), Rejected> {
        let clear_len = clear_bytes(!self.is_server);
        if !frame::is_sealed(datagram)? || datagram.len() < clear_len + ACK_BYTES + TAG_BYTES {
            return Err(Rejected::Malformed);
        }
        if self.ended.is_some() {
            return Err(Rejected::Closed);
        }
        let (clear, sealed) = datagram.split_at_mut(clear_len);
        let sequence =
            self.received.unseen(u16::from_be_bytes([clear[0], clear[1]])).ok_or(Rejected::Replayed)?;
        let plain = self.opening_key.open_in_place(nonce(sequence), Aad::from(&*clear), sealed);
        Ok((sequence, plain.map_err(|_| Rejected::Unauthentic)?))
    }

    fn spend_budget(&mut self, now_us: u64) -> Result<(), Rejected> {
        let full_at_us = self.budget_full_at_us.max(now_us) + RECEIVE_INTERVAL_US;
        if full_at_us - now_us > RECEIVE_BURST * RECEIVE_INTERVAL_US {
            return Err(Rejected::Flood);
        }
        self.budget_full_at_us = full_at_us;
        Ok(())
    }

    /// `None` if it breaks the protocol.
    fn take_ack(&mut self, now_us: u64, sequence: u64, ack: Ack) -> Option<()> {
        self.newest_ack_from = sequence;
        self.sent.acknowledge(now_us, ack)?;
        if !self.outbox.is_empty() {
            self.outbox.acknowledge(self.sent.acked);
        }
        Some(())
    }

    /// `None` if they break the protocol.
    fn apply_frames(&mut self, new_route: Option<Route>, reader: &mut Reader<'_>) -> Option<()> {
        // Room for the most messages and one other frame. The cap stops a peer from packing one datagram with
        // hundreds of guesses at a challenge.
        for _ in 0..=reliable::MAX_PER_DATAGRAM {
            if !reader.more {
                break;
            }
            match reader.frame()? {
                Frame::Message(number, body) => self.inbox.insert(number, body)?,
                Frame::Challenge(challenge) => self.response = Some(challenge),
                Frame::Response(echo) => {
                    let proven =
                        |new: &mut Box<Candidate>| Some(new.route) == new_route && new.challenge == echo;
                    if let Some(candidate) = self.candidate.take_if(proven) {
                        self.route = candidate.route;
                    }
                }
                Frame::Goodbye(reason) => self.ended = Some(Ended::Goodbye(reason)),
            }
        }
        (!reader.more).then_some(())
    }

    /// Writes a challenge for an unproven route, if one is due and enough bytes have come from that route.
    pub(super) fn seal_probe(
        &mut self,
        now: Duration,
        from: Route,
        received_bytes: usize,
        out: &mut [u8; MAX_DATAGRAM_BYTES],
    ) -> Option<usize> {
        let candidate = self.candidate.as_mut().filter(|candidate| candidate.route == from)?;
        let challenge = Frame::Challenge(candidate.challenge);
        candidate
            .earns_probe(micros(now), received_bytes)
            .then(|| self.seal_alone(micros(now), out, challenge))
    }
}

impl fmt::Debug for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Link").field("id", &self.id).field("route", &self.route).finish_non_exhaustive()
    }
}

/// The length of the part that is authenticated but not encrypted.
const fn clear_bytes(from_server: bool) -> usize {
    if from_server { SEQUENCE_BYTES } else { SEQUENCE_BYTES + CONNECTION_ID_BYTES }
}

const _: () = assert!(
    clear_bytes(false)
        + ACK_BYTES
        + (frame::FRAME_HEADER_BYTES + size_of::<Challenge>())
        + reliable::MAX_BYTES_PER_DATAGRAM
        + super::MIN_PAYLOAD_ROOM_BYTES
        + TAG_BYTES
        <= MAX_DATAGRAM_BYTES
);

/// Each direction has its own key, and a sequence number only grows, so no nonce repeats under a key.
fn nonce(sequence: u64) -> Nonce {
    let mut bytes = [0; 12];
    bytes[4..].copy_from_slice(&sequence.to_be_bytes());
    Nonce::assume_unique_for_key(bytes)
}
