//! The server's side of everything outside a link: routing, handshakes, moves and goodbyes.

use std::collections::VecDeque;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::time::Duration;

use ahash::AHashMap;

use super::connection_table::ConnectionTable;
use super::cookie::CookieKey;
use super::frame::{self, SEQUENCE_BYTES};
use super::handshake::{self, Hello, KeySource, SessionKeys, WELCOME_BYTES};
use super::handshake_limiter::{Admission, Progress, ReplyBudget, Request, Source};
use super::keys::random_bytes;
use super::route::Endpoint;
use super::{
    ConnectionId, DEFAULT_TIMEOUT, Ended, FinishedExchange, KeyExchange, Link, MAX_DATAGRAM_BYTES, Opened,
    PROTOCOL_VERSION, Reason, Rejected, Route, ServerKey,
};

/// For this long, a client that missed its goodbye and still sends is told again...
const LINGER: Duration = Duration::from_secs(5);
/// ...at most this often.
const GOODBYE_INTERVAL: Duration = Duration::from_millis(100);

/// A [`Listener`]'s limits. Start from `default()` and change fields.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ListenerConfig {
    /// How long a client may stay silent: 10 s.
    pub timeout: Duration,
    /// Connections from one IPv4 address or IPv6 /64: 32.
    pub max_links_per_address: usize,
    /// Whether an address at that limit may still shake hands, at its usual rate. The caller must then refuse those who
    /// are not coming back. It is off by default.
    pub caller_limits_addresses: bool,
    /// Key exchanges in one tick: 12, which is 720 a second at 60 Hz.
    pub key_exchanges_per_tick: usize,
    /// Addresses that no per-address limit applies to: 127.0.0.1 and ::1.
    pub trusted_addresses: Vec<IpAddr>,
}

impl Default for ListenerConfig {
    fn default() -> Self {
        Self {
            timeout: DEFAULT_TIMEOUT,
            max_links_per_address: 32,
            caller_limits_addresses: false,
            key_exchanges_per_tick: 12,
            trusted_addresses: vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()],
        }
    }
}

/// What a datagram turned out to be.
#[derive(Debug)]
pub enum Incoming {
    /// It claims to be for this seat's link, and is untouched: pass both to [`Listener::open`].
    Sealed {
        /// What [`Listener::set_seat`] was given, or else the id's [`index`](ConnectionId::index).
        seat: usize,
    },
    /// A client's first authentic datagram.
    Accepted(Accepted),
    /// A step of a handshake, which needs nothing from the caller.
    Handshake,
    /// It was dropped.
    Rejected(Rejected),
}

/// A new link. Seat it or refuse it; either way it ends with [`Listener::close`].
#[derive(Debug)]
#[non_exhaustive]
pub struct Accepted {
    /// It has opened the datagram, so the client's first messages can be read from it. The datagram's
    /// unreliable payload is dropped, as nobody had joined to use it.
    pub link: Box<Link>,
    /// The seat of a link at the same transport, address and port, whose client has restarted. Close that one.
    pub replaces: Option<usize>,
}

struct HalfOpen {
    request: Request,
    keys: SessionKeys,
    welcome: [u8; WELCOME_BYTES],
    answered_at: Duration,
}

struct Lingering {
    route: Route,
    goodbye: Vec<u8>,
    repeat_at: Duration,
    /// Bytes received since it was last repeated. No more may be sent, in case their source is forged.
    credit_bytes: usize,
}

enum Connection {
    /// Its id is taken, and its keys are being worked out.
    Exchanging,
    /// Keys are agreed, and the client has yet to use them.
    HalfOpen(Box<HalfOpen>),
    /// It counts against the source that it came from, wherever it moves.
    Open {
        seat: usize,
        source: Source,
    },
    Closed(Box<Lingering>),
}

/// Turns the datagrams of a server's socket into links, and routes later ones to their seats.
///
/// Methods that may answer take `send`, which they call with each datagram to go out.
pub struct Listener {
    config: ListenerConfig,
    key: ServerKey,
    cookie_key: CookieKey,
    ephemeral_keys: KeySource,
    connections: ConnectionTable<Connection>,
    /// The open link at each endpoint, and when its keys were agreed or it moved there.
    by_endpoint: AHashMap<Endpoint, (ConnectionId, Duration)>,
    /// Closed connections, oldest first, with the time to forget each.
    lingering: VecDeque<(Duration, ConnectionId)>,
    admission: Admission,
    replies: ReplyBudget,
    ticks: u64,
    exchanges_this_tick: usize,
    exchanges_out: usize,
}

/// The connection that a sealed datagram from a client claims to be for. Only opening it proves that.
#[inline]
pub fn connection_id(datagram: &[u8]) -> Option<ConnectionId> {
    frame::is_sealed(datagram).ok()?.then_some(())?;
    Some(ConnectionId(u32::from_be_bytes(*datagram.get(SEQUENCE_BYTES..)?.first_chunk()?)))
}

impl Listener {
    /// A listener that proves itself with `key`.
    pub fn new(key: ServerKey, config: ListenerConfig) -> Self {
        Self {
            key,
            cookie_key: CookieKey::new(&random_bytes()),
            ephemeral_keys: KeySource::Random,
            connections: ConnectionTable::new(),
            by_endpoint: AHashMap::new(),
            lingering: VecDeque::new(),
            admission: Admission::new(config.max_links_per_address),
            replies: ReplyBudget::new(),
            ticks: 0,
            exchanges_this_tick: 0,
            exchanges_out: 0,
            config,
        }
    }

    /// Changes the limits. Open links keep their timeout, and none is closed for being over a limit.
    pub fn set_config(&mut self, config: ListenerConfig) {
        self.admission.max_links_per_source = config.max_links_per_address;
        self.config = config;
    }

    /// Replaces the cookie secret and every ephemeral key, for golden bytes in tests. It voids all secrecy.
    #[cfg(test)]
    pub(super) fn with_fixed_secret(self, secret: [u8; 32]) -> Self {
        Self { cookie_key: CookieKey::new(&secret), ephemeral_keys: KeySource::Fixed(secret), ..self }
    }

    /// How many handshakes the listener holds state for: those waiting, and those of the last 10 s.
    pub fn handshakes_held(&self) -> usize {
        self.admission.requests()
    }

    /// Sorts one datagram. It never does a key exchange, and no reply is longer than the datagram.
    pub fn receive(
        &mut self,
        now: Duration,
        from: Route,
        datagram: &mut [u8],
        send: impl FnMut(Route, &[u8]),
    ) -> Incoming {
        match frame::is_sealed(datagram) {
            Ok(true) => self.sealed(now, from, datagram, send),
            Ok(false) => self.hello(now, from, datagram, send).map(|()| Incoming::Handshake),
            Err(rejected) => Err(rejected),
        }
        .unwrap_or_else(Incoming::Rejected)
    }

    /// Opens a datagram for `link`. If it came by a new route, that is probed, and adopted once proven.
    pub fn open<'a>(
        &mut self,
        now: Duration,
        from: Route,
        link: &mut Link,
        datagram: &'a mut [u8],
        mut send: impl FnMut(Route, &[u8]),
    ) -> Result<Opened<'a>, Rejected> {
        let before = link.route();
        if from == before {
            return link.open(now, datagram);
        }
        let len = datagram.len();
        let opened = link.open_from(now, Some(from), datagram);
        let mut probe = [0; MAX_DATAGRAM_BYTES];
        if link.route() == from {
            self.vacate(before.endpoint(), link.id());
            self.by_endpoint.insert(from.endpoint(), (link.id(), now));
        } else if opened.is_ok()
            && let Some(len) = link.seal_probe(now, from, len, &mut probe)
        {
            send(from, &probe[..len]);
        }
        opened
    }

    /// Sets the number that [`Incoming::Sealed`] gives for this link from now on.
    pub fn set_seat(&mut self, id: ConnectionId, new_seat: usize) {
        if let Some(Connection::Open { seat, .. }) = self.connections.get_mut(id) {
            *seat = new_seat;
        }
    }

    /// Ends or refuses a link, which can then be dropped. Unless the client said goodbye itself, it is
    /// told `reason`, and told again if it goes on sending. Unacknowledged messages are abandoned.
    pub fn close(
        &mut self,
        now: Duration,
        link: &mut Link,
        reason: Reason,
        mut send: impl FnMut(Route, &[u8]),
    ) {
        let (id, route) = (link.id(), link.route());
        let Some(connection) = self.connections.get_mut(id) else { return };
        let Connection::Open { source, .. } = *connection else { return };
        if matches!(link.ended(now), Some(Ended::Goodbye(_))) {
            self.connections.remove_if(id, |_| true);
        } else {
            let mut out = [0; MAX_DATAGRAM_BYTES];
            let len = link.seal_goodbye(now, &mut out, reason);
            send(route, &out[..len]);
            let lingering =
                Lingering { route, goodbye: out[..len].to_vec(), repeat_at: now, credit_bytes: 0 };
            *connection = Connection::Closed(Box::new(lingering));
            self.lingering.push_back((now + LINGER, id));
        }
        self.admission.remove_link(source);
        self.vacate(route.endpoint(), id);
    }

    /// The next key exchange of this tick's allowance, an address at a time. Each must come back to
    /// [`Self::finish_exchange`]: no more than two ticks' worth are out at once.
    pub fn start_exchange(&mut self) -> Option<KeyExchange> {
        let allowance = self.config.key_exchanges_per_tick;
        while self.exchanges_this_tick < allowance && self.exchanges_out < 2 * allowance {
            let request = self.admission.next_request()?;
            self.exchanges_this_tick += 1;
            let Some(id) = self.connections.insert(Connection::Exchanging) else {
                self.admission.forget(&request);
                continue;
            };
            self.exchanges_out += 1;
            return Some(KeyExchange {
                id,
                request,
                key: self.key.clone(),
                ephemeral_keys: self.ephemeral_keys,
            });
        }
        None
    }

    /// Answers the client of an exchange that has been run.
    pub fn finish_exchange(
        &mut self,
        now: Duration,
        exchange: FinishedExchange,
        send: impl FnOnce(Route, &[u8]),
    ) {
        let FinishedExchange { id, request, answer } = exchange;
        self.exchanges_out -= 1;
        let Some(((welcome, keys), connection)) = answer.zip(self.connections.get_mut(id)) else {
            self.connections.remove_if(id, |_| true);
            return self.admission.forget(&request);
        };
        send(request.route, &welcome);
        *connection = Connection::HalfOpen(Box::new(HalfOpen { request, keys, welcome, answered_at: now }));
        self.admission.remember(now, request, id);
    }

    /// A whole tick on the caller's thread. It returns how many exchanges it did.
    #[cfg(feature = "test-hooks")]
    pub fn tick(&mut self, now: Duration, mut send: impl FnMut(Route, &[u8])) -> usize {
        while let Some(exchange) = self.start_exchange() {
            self.finish_exchange(now, exchange.run(), &mut send);
        }
        let exchanges = self.exchanges_this_tick;
        self.start_tick(now);
        exchanges
    }

    /// Renews the allowances of replies and key exchanges, and forgets what has expired. Call it once a tick.
    pub fn start_tick(&mut self, now: Duration) {
        self.ticks += 1;
        (self.replies, self.exchanges_this_tick) = (ReplyBudget::new(), 0);
        while let Some(id) = self.admission.expire_one(now) {
            self.connections.remove_if(id, |connection| matches!(connection, Connection::HalfOpen(_)));
        }
        while let Some((_, id)) = self.lingering.pop_front_if(|(until, _)| *until <= now) {
            self.connections.remove_if(id, |_| true);
        }
    }

    fn sealed(
        &mut self,
        now: Duration,
        from: Route,
        datagram: &mut [u8],
        mut send: impl FnMut(Route, &[u8]),
    ) -> Result<Incoming, Rejected> {
        let id = connection_id(datagram).ok_or(Rejected::Malformed)?;
        match self.connections.get_mut(id).ok_or(Rejected::UnknownConnection)? {
            Connection::Exchanging => Err(Rejected::UnknownConnection),
            Connection::Open { seat, .. } => Ok(Incoming::Sealed { seat: *seat }),
            Connection::HalfOpen(half) => {
                let HalfOpen { request, answered_at, .. } = **half;
                // A client's last datagram can arrive after its successor has joined from the same port.
                if self
                    .by_endpoint
                    .get(&request.route.endpoint())
                    .is_some_and(|&(_, since)| since > answered_at)
                {
                    return Err(Rejected::Closed);
                }
                // The link starts on the route that the cookie proved, wherever this datagram came from.
                let mut link = Link::new(now, id, &half.keys, Some(request.route), self.config.timeout);
                link.open(now, datagram)?;
                self.accept(now, request, answered_at, link, send).map(Incoming::Accepted)
            }
            Connection::Closed(closed) => {
                closed.credit_bytes += if from == closed.route { datagram.len() } else { 0 };
                if now >= closed.repeat_at && closed.credit_bytes >= closed.goodbye.len() {
                    (closed.repeat_at, closed.credit_bytes) = (now + GOODBYE_INTERVAL, 0);
                    send(from, &closed.goodbye);
                }
                Err(Rejected::Closed)
            }
        }
    }

    fn accept(
        &mut self,
        now: Duration,
        request: Request,
        answered_at: Duration,
        mut link: Link,
        send: impl FnMut(Route, &[u8]),
    ) -> Result<Accepted, Rejected> {
        // Checked again, since an address can have many handshakes under way at once.
        let over_cap = self.is_over_cap(&request) && !self.config.caller_limits_addresses;
        let replaces = self.link_at(request.route.endpoint()).map(|(seat, _)| seat);
        if let Some(connection) = self.connections.get_mut(link.id()) {
            *connection = Connection::Open { seat: link.id().index(), source: request.source };
            self.admission.add_link(request.source);
        }
        if over_cap {
            self.close(now, &mut link, Reason::TooManyFromAddress, send);
            return Err(Rejected::TooManyFromAddress);
        }
        self.by_endpoint.insert(request.route.endpoint(), (link.id(), answered_at));
        Ok(Accepted { link: Box::new(link), replaces })
    }

    fn hello(
        &mut self,
        now: Duration,
        route: Route,
        datagram: &[u8],
        mut send: impl FnMut(Route, &[u8]),
    ) -> Result<(), Rejected> {
        let hello = Hello::parse(datagram)?;
        let source = Source::of(route.peer, &self.config.trusted_addresses);
        let (ephemeral, cookie) = match hello {
            Hello::Current { ephemeral, cookie } => (ephemeral, cookie),
            Hello::OtherVersion { version, echo } => {
                self.replies.spend(source, self.ticks)?;
                let reason = Reason::WrongVersion { client: version, server: PROTOCOL_VERSION };
                send(route, &handshake::refusal(echo, reason));
                return Err(Rejected::WrongVersion);
            }
        };
        let echo = handshake::echo(&ephemeral);
        let Some(cookie) = cookie else {
            self.replies.spend(source, self.ticks)?;
            send(route, &handshake::retry(echo, &self.cookie_key.issue(now, route.endpoint(), &ephemeral)));
            return Ok(());
        };
        if !self.cookie_key.accepts(now, route.endpoint(), &ephemeral, &cookie) {
            return Err(Rejected::BadCookie);
        }

        let request = Request { route, source, ephemeral };
        match self.admission.progress(&request) {
            Some(Progress::Waiting) => Ok(()),
            Some(Progress::Answered(id)) => {
                let Some(Connection::HalfOpen(half)) = self.connections.get(id) else {
                    return Err(Rejected::Replayed);
                };
                self.replies.spend(source, self.ticks)?;
                send(route, &half.welcome);
                Ok(())
            }
            None if self.is_over_cap(&request)
                && !(self.config.caller_limits_addresses && self.admission.has_allowance(source)) =>
            {
                self.replies.spend(source, self.ticks)?;
                send(route, &handshake::refusal(echo, Reason::TooManyFromAddress));
                Err(Rejected::TooManyFromAddress)
            }
            None => self.admission.enqueue(request),
        }
    }

    /// A client that replaces its own stale link adds nothing to its address's count.
    fn is_over_cap(&self, request: &Request) -> bool {
        self.admission.is_at_cap(request.source)
            && self.link_at(request.route.endpoint()).is_none_or(|(_, source)| source != request.source)
    }

    /// The seat and source of the open link at `endpoint`.
    fn link_at(&self, endpoint: Endpoint) -> Option<(usize, Source)> {
        match *self.connections.get(self.by_endpoint.get(&endpoint)?.0)? {
            Connection::Open { seat, source } => Some((seat, source)),
            _ => None,
        }
    }

    fn vacate(&mut self, endpoint: Endpoint, id: ConnectionId) {
        if self.by_endpoint.get(&endpoint).is_some_and(|&(holder, _)| holder == id) {
            self.by_endpoint.remove(&endpoint);
        }
    }
}
