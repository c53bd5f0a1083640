//! The connections that carry datagrams, by route, and the limits on what each may bring.

use std::collections::hash_map::Entry;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use ahash::AHashMap;
use krait_proto::transport::{MAX_DATAGRAM_BYTES, Route, Transport, is_sealed};
use tokio::sync::Notify;
use tokio::time::{Instant, timeout_at};

use crate::net::DatagramList;
use crate::server::relay::{Relay, WebRefusal};

/// A client sends about 30. One whose link has stalled for seconds brings them all at once.
const MAX_MESSAGES_PER_SECOND: u32 = 1000;
/// Of those, the room gets one in this time, after a burst. All connections share its list, and none may fill that.
const RELAY_INTERVAL: Duration = Duration::from_millis(10);
const RELAY_BURST: u32 = 32;

/// Sends a datagram, or drops it or an older one. It never waits.
type Sender = Box<dyn Fn(&[u8]) + Send>;

struct Outlet {
    send: Sender,
    /// When the room last sent it more than a handshake.
    served_at: Instant,
}

pub(super) struct Connections {
    relay: Arc<Relay>,
    open: Mutex<AHashMap<Route, Outlet>>,
}

impl Connections {
    pub fn new(relay: Arc<Relay>) -> Self {
        Self { relay, open: Mutex::default() }
    }

    fn lock(&self) -> MutexGuard<'_, AHashMap<Route, Outlet>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `None` if the route is taken, as two proxies could bring about. The client then dials again from another port.
    pub fn open(&self, route: Route, idle_time: Duration, send: Sender) -> Option<Connection<'_>> {
        let now = Instant::now();
        match self.lock().entry(route) {
            Entry::Vacant(entry) => entry.insert(Outlet { send, served_at: now }),
            Entry::Occupied(_) => return None,
        };
        self.count(route, 1);
        Some(Connection { all: self, route, idle_time, heard_at: now, second: (now, 0), burst_whole_at: now })
    }

    fn count(&self, route: Route, change: i32) {
        let counts = &mut *self.relay.counts();
        let is_websocket = route.transport == Transport::WebSocket;
        let open = if is_websocket { &mut counts.websocket } else { &mut counts.webtransport };
        *open = open.saturating_add_signed(change);
    }

    /// Sends the room's datagrams each time that it is `woken`. Those for a connection that has closed are lost, as on UDP.
    pub async fn send_when(&self, woken: &Notify) {
        let mut datagrams = DatagramList::default();
        loop {
            woken.notified().await;
            self.relay.take_outbound(&mut datagrams);
            let (mut open, now) = (self.lock(), Instant::now());
            for (to, datagram) in datagrams.iter() {
                let Some(outlet) = open.get_mut(&to) else { continue };
                (outlet.send)(datagram);
                if is_sealed(datagram) == Ok(true) {
                    outlet.served_at = now;
                }
            }
        }
    }
}

/// What a transport has read.
pub(super) enum Read<Bytes> {
    Datagram(Bytes),
    /// Something of the transport's own, such as a ping. It does not keep the connection open.
    Control,
    Bad,
    Closed,
}

/// One of them, until it is dropped.
pub(super) struct Connection<'a> {
    all: &'a Connections,
    route: Route,
    idle_time: Duration,
    heard_at: Instant,
    /// When the present second began, and its messages.
    second: (Instant, u32),
    /// When it may next pass on a whole burst.
    burst_whole_at: Instant,
}

impl Connection<'_> {
    /// Waits for `read`, and passes its datagram to the room. Tells whether the connection goes on.
    pub async fn take<Bytes: AsRef<[u8]>>(&mut self, read: impl Future<Output = Read<Bytes>>) -> bool {
        let read = timeout_at(self.heard_at + self.idle_time, read).await;
        let now = Instant::now();
        let is_new_second = now >= self.second.0 + Duration::from_secs(1);
        if is_new_second {
            self.second = (now, 0);
        }
        self.second.1 += 1;
        let refusal = match read {
            Ok(Read::Closed) => return false,
            Err(_) => WebRefusal::Idle,
            Ok(_) if self.second.1 > MAX_MESSAGES_PER_SECOND => WebRefusal::TooFast,
            Ok(_) if is_new_second && self.is_unserved(now) => WebRefusal::Idle,
            Ok(Read::Control) => return true,
            Ok(Read::Datagram(bytes)) if bytes.as_ref().len() <= MAX_DATAGRAM_BYTES => {
                self.pass_on(bytes.as_ref(), now);
                return true;
            }
            Ok(Read::Datagram(_) | Read::Bad) => WebRefusal::BadMessage,
        };
        self.all.relay.counts().refusals[refusal as usize] += 1;
        false
    }

    /// So that a connection cannot keep its place by sending junk, without ever having a seat.
    fn is_unserved(&self, now: Instant) -> bool {
        self.all.lock().get(&self.route).is_some_and(|outlet| now > outlet.served_at + self.idle_time)
    }

    fn pass_on(&mut self, datagram: &[u8], now: Instant) {
        self.heard_at = now;
        let whole_at = self.burst_whole_at.max(now) + RELAY_INTERVAL;
        if whole_at > now + RELAY_BURST * RELAY_INTERVAL {
            return self.all.relay.counts().dropped += 1;
        }
        self.burst_whole_at = whole_at;
        self.all.relay.receive(self.route, datagram);
    }
}

impl Drop for Connection<'_> {
    fn drop(&mut self) {
        self.all.lock().remove(&self.route);
        self.all.count(self.route, -1);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_connection_passes_on_a_burst_and_then_a_hundred_a_second() {
        let all = Connections::new(Arc::new(Relay::new(1000, || {})));
        let route = Route { transport: Transport::WebSocket, peer: ([192, 0, 2, 1], 9).into(), local: None };
        let (mut connection, start) =
            (all.open(route, Duration::ZERO, Box::new(|_| {})).unwrap(), Instant::now());
        assert!(all.open(route, Duration::ZERO, Box::new(|_| {})).is_none());
        let passed = [0, 100].map(|ms| {
            (0..100).for_each(|_| connection.pass_on(&[0], start + Duration::from_millis(ms)));
            100 - std::mem::take(&mut all.relay.counts().dropped)
        });
        assert_eq!(passed, [32, 10]);
    }
}
