//! The connections that carry datagrams, by route, and the limits on what each may bring.

use std::collections::hash_map::Entry;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use ahash::AHashMap;
use krait_proto::transport::{MAX_DATAGRAM_BYTES, Route, Transport};
use tokio::sync::Notify;
use tokio::time::{Instant, timeout_at};

use crate::server::relay::{Relay, WebRefusal};

/// A client sends about 30. One whose link has stalled for seconds brings them all at once.
const MAX_MESSAGES_PER_SECOND: u32 = 1000;

/// Sends a datagram, or drops it or an older one. It never waits.
type Sender = Box<dyn Fn(&[u8]) + Send>;

pub(super) struct Connections {
    relay: Arc<Relay>,
    open: Mutex<AHashMap<Route, Sender>>,
}

impl Connections {
    pub fn new(relay: Arc<Relay>) -> Self {
        Self { relay, open: Mutex::default() }
    }

    fn lock(&self) -> MutexGuard<'_, AHashMap<Route, Sender>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `None` if the route is taken, as two proxies could bring about. The client then dials again from another port.
    pub fn open(&self, route: Route, idle_time: Duration, send: Sender) -> Option<Connection<'_>> {
        match self.lock().entry(route) {
            Entry::Vacant(entry) => entry.insert(send),
            Entry::Occupied(_) => return None,
        };
        self.count(route, 1);
        let now = Instant::now();
        Some(Connection { all: self, route, idle_time, heard_at: now, second: (now, 0) })
    }

    fn count(&self, route: Route, change: i32) {
        let counts = &mut *self.relay.counts();
        let is_websocket = route.transport == Transport::WebSocket;
        let open = if is_websocket { &mut counts.websocket } else { &mut counts.webtransport };
        *open = open.saturating_add_signed(change);
    }

    /// Sends the room's datagrams each time that it is `woken`. Those for a connection that has closed are lost, as on UDP.
    pub async fn send_when(&self, woken: &Notify) {
        let mut datagrams = self.relay.new_list();
        loop {
            woken.notified().await;
            self.relay.take_outbound(&mut datagrams);
            let open = self.lock();
            datagrams.iter().for_each(|(to, datagram)| open.get(&to).iter().for_each(|send| send(datagram)));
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
}

impl Connection<'_> {
    /// Waits for `read`, and passes its datagram to the room. Tells whether the connection goes on.
    pub async fn take<Bytes: AsRef<[u8]>>(&mut self, read: impl Future<Output = Read<Bytes>>) -> bool {
        let read = timeout_at(self.heard_at + self.idle_time, read).await;
        let now = Instant::now();
        if now >= self.second.0 + Duration::from_secs(1) {
            self.second = (now, 0);
        }
        self.second.1 += 1;
        let refusal = match read {
            Ok(Read::Closed) => return false,
            Err(_) => WebRefusal::Idle,
            Ok(_) if self.second.1 > MAX_MESSAGES_PER_SECOND => WebRefusal::TooFast,
            Ok(Read::Control) => return true,
            Ok(Read::Datagram(bytes)) if bytes.as_ref().len() <= MAX_DATAGRAM_BYTES => {
                self.heard_at = now;
                self.all.relay.receive(self.route, bytes.as_ref());
                return true;
            }
            Ok(Read::Datagram(_) | Read::Bad) => WebRefusal::BadMessage,
        };
        self.all.relay.counts().refusals[refusal as usize] += 1;
        false
    }
}

impl Drop for Connection<'_> {
    fn drop(&mut self) {
        self.all.lock().remove(&self.route);
        self.all.count(self.route, -1);
    }
}
