//! Passes datagrams between the tick and the thread that holds browsers' connections.
//!
//! Each way is one list. A lock is held only to copy or swap, so neither side waits for the other's work.

use std::sync::{Mutex, MutexGuard, PoisonError};

use krait_proto::transport::{Route, Transport};

use crate::net::DatagramList;

/// Why a browser's connection was refused or closed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WebRefusal {
    Full,
    TooManyFromAddress,
    TooManyHandshakes,
    BadHandshake,
    Origin,
    NoForwardedAddress,
    BadMessage,
    TooFast,
    Idle,
}

impl WebRefusal {
    /// In the order above.
    pub const NAMES: [&str; 9] = [
        "full",
        "too_many_from_address",
        "too_many_handshakes",
        "bad_handshake",
        "origin",
        "no_forwarded_address",
        "bad_message",
        "too_fast",
        "idle",
    ];
}

/// What the metrics show of browsers' connections.
#[derive(Clone, Copy, Debug, Default)]
pub struct WebCounts {
    /// Open now.
    pub webtransport: u32,
    pub websocket: u32,
    /// In the whole run, by [`WebRefusal`].
    pub refusals: [u64; WebRefusal::NAMES.len()],
    /// Datagrams that a full list, a fast sender or a slow WebSocket lost, in the whole run.
    pub dropped: u64,
    /// Those that the kernel dropped on their way to WebTransport's socket.
    pub kernel_drops: u32,
}

pub struct Relay {
    inbound: Mutex<DatagramList>,
    outbound: Mutex<DatagramList>,
    counts: Mutex<WebCounts>,
    wake: Box<dyn Fn() + Send + Sync>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Relay {
    /// Each way holds `limit` datagrams. `wake` is called when there are some to send.
    pub fn new(limit: usize, wake: impl Fn() + Send + Sync + 'static) -> Self {
        let [inbound, outbound] = [(); 2].map(|()| Mutex::new(DatagramList::new(limit)));
        Self { inbound, outbound, counts: Mutex::default(), wake: Box::new(wake) }
    }

    pub fn counts(&self) -> MutexGuard<'_, WebCounts> {
        lock(&self.counts)
    }

    /// Keeps a browser's datagram for the next tick.
    pub fn receive(&self, from: Route, datagram: &[u8]) {
        lock(&self.inbound).push(from, datagram);
    }

    pub fn set_limit(&self, limit: usize) {
        [&self.inbound, &self.outbound].into_iter().for_each(|list| lock(list).limit = limit);
    }

    /// Replaces the contents of `list` with the datagrams that wait to be sent.
    pub fn take_outbound(&self, list: &mut DatagramList) {
        list.clear();
        let mut outbound = lock(&self.outbound);
        list.limit = outbound.limit;
        std::mem::swap(list, &mut outbound);
        drop(outbound);
        self.counts().dropped += list.overflowed;
    }

    /// Hands `take` the datagrams that have come since the last call.
    pub fn take_inbound(&self, mut take: impl FnMut(Route, &[u8])) {
        let mut inbound = lock(&self.inbound);
        inbound.iter().for_each(|(from, datagram)| take(from, datagram));
        self.counts().dropped += inbound.overflowed;
        inbound.clear();
    }

    /// Takes the browsers' datagrams out of `list`, and leaves those for the UDP socket.
    pub(super) fn divert(&self, list: &mut DatagramList) {
        list.move_to(&mut lock(&self.outbound), |route| route.transport != Transport::Udp);
    }

    /// Call it once a tick's datagrams are all diverted.
    pub(super) fn flush(&self) {
        if lock(&self.outbound).len() > 0 {
            (self.wake)();
        }
    }
}
