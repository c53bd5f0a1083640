//! Shares the server's handshake work fairly among addresses.
//!
//! The maps here are only looked up, never walked, so hash order decides nothing.

use std::collections::VecDeque;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use ahash::AHashMap;

use super::cookie::COOKIE_LIFETIME;
use super::handshake::Ephemeral;
use super::route::Endpoint;
use super::{ConnectionId, Rejected, Route};

/// Handshakes from untrusted addresses that may wait for a key exchange: about a second's work.
const MAX_WAITING: usize = 1024;
const MAX_WAITING_TRUSTED: usize = 8192;
/// One address's part of the queue. It falls to one when the queue is half full.
const MAX_WAITING_PER_SOURCE: usize = 8;
/// Key exchanges remembered against replays, which also bounds the half-open connections.
const MAX_REMEMBERED: usize = 16_384;

/// What the per-address limits count by, over all transports. A subscriber usually has a whole /64 of IPv6.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    Trusted,
    V4(u32),
    V6(u64),
}

impl Source {
    pub fn of(peer: SocketAddr, trusted: &[IpAddr]) -> Self {
        match peer.ip().to_canonical() {
            ip if trusted.iter().any(|entry| entry.to_canonical() == ip) => Self::Trusted,
            IpAddr::V4(ip) => Self::V4(ip.to_bits()),
            IpAddr::V6(ip) => Self::V6((ip.to_bits() >> 64) as u64),
        }
    }
}

/// A Hello with a valid cookie.
#[derive(Clone, Copy)]
pub struct Request {
    pub route: Route,
    pub source: Source,
    pub ephemeral: Ephemeral,
}

impl Request {
    fn key(&self) -> (Endpoint, Ephemeral) {
        (self.route.endpoint(), self.ephemeral)
    }
}

/// How far a request has come.
#[derive(Clone, Copy)]
pub enum Progress {
    Waiting,
    Answered(ConnectionId),
}

/// What one source has in use. It exists only for a source that returned a cookie, and only while it is not empty.
#[derive(Default)]
struct Usage {
    links: usize,
    /// Requests that are waiting or remembered.
    requests: usize,
    waiting: VecDeque<Request>,
}

/// The queue for key exchanges, which takes sources in turn, and the count of links from each source.
pub struct Admission {
    pub max_links_per_source: usize,
    usage: AHashMap<Source, Usage>,
    progress: AHashMap<(Endpoint, Ephemeral), Progress>,
    /// The sources that have requests waiting, in the order of their turns.
    turns: VecDeque<Source>,
    waiting_untrusted: usize,
    /// Oldest first, each with the time at which its cookie is sure to be stale.
    answered: VecDeque<(Duration, Request, ConnectionId)>,
}

impl Admission {
    pub fn new(max_links_per_source: usize) -> Self {
        Self {
            max_links_per_source,
            usage: AHashMap::new(),
            progress: AHashMap::new(),
            turns: VecDeque::new(),
            waiting_untrusted: 0,
            answered: VecDeque::new(),
        }
    }

    pub fn progress(&self, request: &Request) -> Option<Progress> {
        self.progress.get(&request.key()).copied()
    }

    /// How many requests are waiting or remembered.
    pub fn requests(&self) -> usize {
        self.progress.len()
    }

    pub fn is_at_cap(&self, source: Source) -> bool {
        source != Source::Trusted
            && self.usage.get(&source).map_or(0, |usage| usage.links) >= self.max_links_per_source
    }

    /// Whether a source may make another request before its earlier ones are forgotten.
    pub fn has_allowance(&self, source: Source) -> bool {
        // Enough for every connection that an address may have to be made twice in a cookie's lifetime.
        let allowance = self.max_links_per_source.saturating_mul(2).max(MAX_WAITING_PER_SOURCE);
        self.usage.get(&source).map_or(0, |usage| usage.requests) < allowance
    }

    pub fn add_link(&mut self, source: Source) {
        self.usage.entry(source).or_default().links += 1;
    }

    pub fn remove_link(&mut self, source: Source) {
        self.release(source, |usage| usage.links -= 1);
    }

    pub fn enqueue(&mut self, request: Request) -> Result<(), Rejected> {
        let waiting = self.usage.get(&request.source).map_or(0, |usage| usage.waiting.len());
        let trusted = request.source == Source::Trusted;
        let has_room = if trusted {
            waiting < MAX_WAITING_TRUSTED
        } else {
            let share = if self.waiting_untrusted < MAX_WAITING / 2 { MAX_WAITING_PER_SOURCE } else { 1 };
            self.waiting_untrusted < MAX_WAITING && waiting < share && self.has_allowance(request.source)
        };
        if !has_room {
            return Err(Rejected::Throttled);
        }
        if waiting == 0 {
            self.turns.push_back(request.source);
        }
        let usage = self.usage.entry(request.source).or_default();
        usage.waiting.push_back(request);
        usage.requests += 1;
        self.waiting_untrusted += usize::from(!trusted);
        self.progress.insert(request.key(), Progress::Waiting);
        Ok(())
    }

    /// The oldest request of the source whose turn it is. Pass it on to `remember` or `forget`.
    pub fn next_request(&mut self) -> Option<Request> {
        let source = self.turns.pop_front()?;
        let waiting = &mut self.usage.get_mut(&source)?.waiting;
        if waiting.len() > 1 {
            self.turns.push_back(source);
        }
        self.waiting_untrusted -= usize::from(source != Source::Trusted);
        waiting.pop_front()
    }

    pub fn remember(&mut self, now: Duration, request: Request, id: ConnectionId) {
        self.progress.insert(request.key(), Progress::Answered(id));
        self.answered.push_back((now + COOKIE_LIFETIME, request, id));
    }

    pub fn forget(&mut self, request: &Request) {
        self.progress.remove(&request.key());
        self.release(request.source, |usage| usage.requests -= 1);
    }

    /// Forgets the oldest key exchange if its time is up or its room is needed, and names its connection.
    pub fn expire_one(&mut self, now: Duration) -> Option<ConnectionId> {
        let crowded = self.answered.len() > MAX_REMEMBERED;
        let (_, request, id) = self.answered.pop_front_if(|(until, ..)| crowded || *until <= now)?;
        self.forget(&request);
        Some(id)
    }

    fn release(&mut self, source: Source, change: impl FnOnce(&mut Usage)) {
        let Some(usage) = self.usage.get_mut(&source) else { return };
        change(usage);
        if usage.links == 0 && usage.requests == 0 {
            self.usage.remove(&source);
        }
    }
}

/// Limits the handshake replies of one tick, each of which costs a send, without state for any address.
pub struct ReplyBudget {
    total: usize,
    by_bucket: [u8; 256],
}

impl ReplyBudget {
    /// Replies in a tick that go to any source. Below this rate, forged sources cannot shut a real client out.
    const FREE: usize = 128;
    /// Beyond those, replies for each bucket of addresses.
    const PER_BUCKET: u8 = 2;

    pub fn new() -> Self {
        Self { total: 0, by_bucket: [0; 256] }
    }

    pub fn spend(&mut self, source: Source, tick: u64) -> Result<(), Rejected> {
        let bits = match source {
            Source::Trusted => return Ok(()),
            Source::V4(bits) => u64::from(bits),
            Source::V6(bits) => bits,
        };
        self.total += 1;
        if self.total <= Self::FREE {
            return Ok(());
        }
        // The hash's odd multiplier changes each tick, so that nobody shares a flooder's bucket for long.
        let multiplier = (tick << 1 | 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let spent = &mut self.by_bucket[(bits.wrapping_mul(multiplier) >> 56) as usize];
        if *spent == Self::PER_BUCKET {
            return Err(Rejected::Throttled);
        }
        *spent += 1;
        Ok(())
    }
}
