//! Limits on connections and on handshakes: in all, and from each address.

use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ahash::AHashMap;
use krait_proto::transport::Source;

use crate::server::relay::WebRefusal;
use crate::settings::Settings;

/// A browser opens a few connections to load the page, beside the one that it plays over.
const CONNECTIONS_PER_SEAT: usize = 4;
/// TLS and QUIC handshakes under way. Each holds tens of kilobytes.
const MAX_HANDSHAKES: usize = 1024;
const MAX_HANDSHAKES_PER_ADDRESS: usize = 64;

/// How many of something there are.
struct Quota {
    refusals: [WebRefusal; 2],
    /// In all, and by source. A source that has none has no entry.
    used: Mutex<(usize, AHashMap<Source, usize>)>,
}

impl Quota {
    fn new(refusals: [WebRefusal; 2]) -> Arc<Self> {
        Arc::new(Self { refusals, used: Mutex::default() })
    }

    fn take(
        self: &Arc<Self>,
        source: Source,
        share: usize,
        [most, most_per_source]: [usize; 2],
    ) -> Result<Permit, WebRefusal> {
        let (total, by_source) = &mut *self.used.lock().unwrap_or_else(PoisonError::into_inner);
        if *total + share > most {
            return Err(self.refusals[0]);
        }
        let count = by_source.entry(source).or_default();
        if source != Source::Trusted && *count >= most_per_source {
            return Err(self.refusals[1]);
        }
        (*total, *count) = (*total + share, *count + 1);
        Ok(Permit { quota: self.clone(), source, share })
    }
}

/// One connection's or handshake's place, until it is dropped.
pub(super) struct Permit {
    quota: Arc<Quota>,
    source: Source,
    /// What it adds to the total.
    share: usize,
}

impl Drop for Permit {
    fn drop(&mut self) {
        let (total, by_source) = &mut *self.quota.used.lock().unwrap_or_else(PoisonError::into_inner);
        *total -= self.share;
        match by_source.get_mut(&self.source) {
            Some(count @ 2..) => *count -= 1,
            _ => _ = by_source.remove(&self.source),
        }
    }
}

pub(super) struct Admission {
    connections: Arc<Quota>,
    handshakes: Arc<Quota>,
    limits: Mutex<Limits>,
}

#[derive(Default)]
struct Limits {
    /// In all, and from one address.
    connections: [usize; 2],
    trusted_addresses: Vec<IpAddr>,
    /// Those, and the proxies, whose connections are other people's.
    exempt_peers: Vec<IpAddr>,
}

impl Admission {
    pub fn new(most_connections: usize, settings: &Settings) -> Self {
        use WebRefusal::{Full, TooManyFromAddress, TooManyHandshakes};
        let (connections, handshakes) =
            (Quota::new([Full, TooManyFromAddress]), Quota::new([TooManyHandshakes; 2]));
        let admission = Self { connections, handshakes, limits: Mutex::default() };
        admission.set_limits(most_connections, settings);
        admission
    }

    /// No connection is closed for being over them.
    pub fn set_limits(&self, most_connections: usize, settings: &Settings) {
        *self.limits() = Limits {
            connections: [
                most_connections,
                CONNECTIONS_PER_SEAT * usize::from(settings.network.connections_per_address),
            ],
            trusted_addresses: settings.trusted_addresses.clone(),
            exempt_peers: [&settings.trusted_addresses[..], &settings.browsers.trusted_proxies].concat(),
        };
    }

    fn limits(&self) -> MutexGuard<'_, Limits> {
        self.limits.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn most_connections(&self) -> usize {
        self.limits().connections[0]
    }

    pub fn connection(&self, peer: SocketAddr) -> Result<Permit, WebRefusal> {
        let limits = self.limits();
        self.connections.take(Source::of(peer, &limits.exempt_peers), 1, limits.connections)
    }

    /// Counts a proxy's connection, which has a permit already, against the player behind it too.
    pub fn forwarded_connection(&self, player: SocketAddr) -> Result<Permit, WebRefusal> {
        let limits = self.limits();
        self.connections.take(Source::of(player, &limits.trusted_addresses), 0, limits.connections)
    }

    pub fn handshake(&self, peer: SocketAddr) -> Result<Permit, WebRefusal> {
        let source = Source::of(peer, &self.limits().exempt_peers);
        self.handshakes.take(source, 1, [MAX_HANDSHAKES, MAX_HANDSHAKES_PER_ADDRESS])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn address(text: &str) -> SocketAddr {
        (text.parse::<IpAddr>().unwrap(), 9).into()
    }

    #[test]
    fn connections_are_limited_in_all_and_by_subscriber_until_they_close() {
        let mut settings = Settings::default();
        settings.network.connections_per_address = 1;
        let admission = Admission::new(10, &settings);
        let open =
            |from: &str| Vec::from_iter((0..20).map_while(|_| admission.connection(address(from)).ok()));
        let (subscriber, trusted) = (open("2001:db8::1"), open("127.0.0.1"));
        assert_eq!([subscriber.len(), trusted.len()], [4, 6]);
        assert_eq!(admission.connection(address("192.0.2.1")).err(), Some(WebRefusal::Full));
        drop(trusted);
        assert_eq!(admission.connection(address("2001:db8::2")).err(), Some(WebRefusal::TooManyFromAddress));
        drop(subscriber);
        assert!(admission.connections.used.lock().unwrap().1.is_empty());
    }

    #[test]
    fn handshakes_are_limited_in_all_and_by_address() {
        let admission = Admission::new(10_000, &Settings::default());
        let start = |host| {
            Vec::from_iter((0..99).map_while(|_| admission.handshake(([192, 0, 2, host], 9).into()).ok()))
        };
        let under_way = Vec::from_iter((0..17).map(start));
        assert_eq!([0, 15, 16].map(|host| under_way[host].len()), [64, 64, 0]);
    }
}
