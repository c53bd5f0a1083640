//! Where a datagram came from, and so how to answer it.

use std::net::{IpAddr, SocketAddr};

/// What carries a client's datagrams. Their bytes are the same on every transport.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Transport {
    /// One datagram in each UDP packet.
    Udp,
    /// One in each datagram of a WebTransport session.
    WebTransport,
    /// One in each binary message of a WebSocket.
    WebSocket,
}

/// The way between a client and the server, as the server sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Route {
    /// What carries the datagrams.
    pub transport: Transport,
    /// The client's address.
    pub peer: SocketAddr,
    /// Which of the server's addresses the client used, where the socket has several.
    pub local: Option<IpAddr>,
}

/// The client's end of a route. Each transport has its own ports, so an address alone names no client.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Endpoint {
    pub transport: Transport,
    pub address: SocketAddr,
}

impl Route {
    /// A route over UDP.
    #[inline]
    pub fn udp(peer: SocketAddr, local: Option<IpAddr>) -> Self {
        Self { transport: Transport::Udp, peer, local }
    }

    pub(super) fn endpoint(self) -> Endpoint {
        Endpoint { transport: self.transport, address: self.peer }
    }
}

/// A bare address is a route over UDP, from whichever local address the system picks.
impl From<SocketAddr> for Route {
    fn from(peer: SocketAddr) -> Self {
        Self::udp(peer, None)
    }
}
