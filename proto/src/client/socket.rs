//! A [`Session`] with UDP sockets and the system's clock.

use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs, UdpSocket};
use std::time::{Duration, Instant};

use super::addresses::{Addresses, in_dialling_order};
use super::{
    Audience, Event, MAX_DATAGRAM_BYTES, Options, Reason, Scene, SendError, ServerPublicKey, Session, Stats,
    Status,
};
use crate::{PlayerId, Role, Rules, SnakeId, Steering};

/// Datagrams read from a socket in one update: what 10 s bring, several times over. A flood cannot hold up a frame for long.
const MAX_READS: usize = 1024;

/// A connection to a room. It starts no thread, and nothing but [`connect`](Self::connect) can block.
///
/// Each frame: [`steer`](Self::steer), [`update`](Self::update), take the [events](Self::next_event), and draw
/// the [`scene`](Self::scene). Dropping it leaves the room.
#[derive(Debug)]
pub struct Client {
    /// For IPv4 and for IPv6, where the server has such an address.
    sockets: [Option<UdpSocket>; 2],
    addresses: Addresses,
    origin: Instant,
    session: Box<Session>,
}

impl Client {
    /// Starts to join the server at `address`; [`Event::Joined`] or [`Event::Disconnected`] tells how that went.
    ///
    /// It blocks only to look up a host name. Up to 64 of a name's addresses, of both families, are tried in turn within
    /// the timeout, and again whenever the server falls silent.
    pub fn connect(address: impl ToSocketAddrs, options: Options) -> io::Result<Self> {
        Self::open(in_dialling_order(address.to_socket_addrs()?), options, bind)
    }

    fn open(
        mut servers: Vec<SocketAddr>,
        options: Options,
        bind: impl Fn(IpAddr) -> io::Result<UdpSocket>,
    ) -> io::Result<Self> {
        let mut failure = io::Error::new(ErrorKind::NotFound, "the name has no address");
        let sockets = [Ipv4Addr::UNSPECIFIED.into(), Ipv6Addr::UNSPECIFIED.into()].map(|any: IpAddr| {
            let is_needed = servers.iter().any(|server| server.is_ipv6() == any.is_ipv6());
            is_needed.then(|| bind(any))?.map_err(|error| failure = error).ok()
        });
        // The machine may lack a family.
        servers.retain(|server| sockets[usize::from(server.is_ipv6())].is_some());
        if servers.is_empty() {
            return Err(failure);
        }
        let mut client = Self {
            sockets,
            addresses: Addresses::new(servers),
            origin: Instant::now(),
            session: Box::new(Session::new(options, Duration::ZERO)),
        };
        client.flush();
        Ok(client)
    }

    /// Reads what has arrived and sends what is due. Call it every frame, and at least 20 times a second.
    ///
    /// A socket's errors count as lost datagrams; if they last, the connection times out.
    pub fn update(&mut self) {
        let (now, mut datagram) = (self.origin.elapsed(), [0; MAX_DATAGRAM_BYTES]);
        for socket in self.sockets.iter().flatten() {
            for _ in 0..MAX_READS {
                match socket.recv_from(&mut datagram) {
                    Ok((length, from)) => {
                        self.addresses.receive(&mut self.session, now, from, &mut datagram[..length])
                    }
                    Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                    Err(_) => {}
                }
            }
        }
        self.flush();
    }

    fn flush(&mut self) {
        self.addresses.transmit(&mut self.session, self.origin.elapsed(), |server, datagram| {
            if let Some(socket) = &self.sockets[usize::from(server.is_ipv6())] {
                _ = socket.send_to(datagram, server);
            }
        });
    }

    /// What to draw now.
    pub fn scene(&mut self) -> &Scene {
        self.scene_at(Instant::now())
    }

    /// What to draw in a frame that will be shown at `instant`. Time never runs backward.
    pub fn scene_at(&mut self, instant: Instant) -> &Scene {
        self.session.scene(instant.saturating_duration_since(self.origin))
    }

    /// Tells the server goodbye, and closes the client.
    pub fn leave(&mut self) {
        self.session.leave();
        self.flush();
    }

    /// See [`Session::steer`].
    pub fn steer(&mut self, steering: Steering) {
        self.session.steer(steering);
    }

    /// See [`Session::respawn`].
    pub fn respawn(&mut self) {
        self.session.respawn();
    }

    /// See [`Session::follow`].
    pub fn follow(&mut self, snake: Option<SnakeId>) {
        self.session.follow(snake);
    }

    /// See [`Session::send_custom`].
    pub fn send_custom(&mut self, message: &[u8]) -> Result<(), SendError> {
        self.session.send_custom(message)
    }

    /// See [`Session::say`].
    pub fn say(&mut self, audience: Audience, text: &str) -> Result<(), SendError> {
        self.session.say(audience, text)
    }

    /// See [`Session::next_event`].
    pub fn next_event(&mut self) -> Option<Event> {
        self.session.next_event()
    }

    /// See [`Session::status`].
    pub fn status(&self) -> Status {
        self.session.status()
    }

    /// See [`Session::reconnect_reason`].
    pub fn reconnect_reason(&self) -> Option<Reason> {
        self.session.reconnect_reason()
    }

    /// See [`Session::rules`].
    pub fn rules(&self) -> Option<&Rules> {
        self.session.rules()
    }

    /// See [`Session::player`].
    pub fn player(&self) -> Option<PlayerId> {
        self.session.player()
    }

    /// See [`Session::role`].
    pub fn role(&self) -> Option<Role> {
        self.session.role()
    }

    /// See [`Session::server_key`].
    pub fn server_key(&self) -> Option<ServerPublicKey> {
        self.session.server_key()
    }

    /// See [`Session::stats`].
    pub fn stats(&self) -> Stats {
        self.session.stats()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.leave();
    }
}

/// It is not connected: that would fix the source address, which changes when a player moves between networks.
fn bind(any: IpAddr) -> io::Result<UdpSocket> {
    let socket = UdpSocket::bind((any, 0))?;
    socket.set_nonblocking(true)?;
    Ok(socket)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_family_that_the_machine_lacks_is_an_error_only_if_the_name_has_no_other() {
        let ipv4_only =
            |any: IpAddr| if any.is_ipv4() { bind(any) } else { Err(ErrorKind::Unsupported.into()) };
        let open = |servers: &[SocketAddr]| Client::open(servers.to_vec(), Options::default(), ipv4_only);
        let server = UdpSocket::bind("127.0.0.1:0").unwrap();
        let ipv4 = server.local_addr().unwrap();
        let ipv6 = (Ipv6Addr::LOCALHOST, ipv4.port()).into();
        assert_eq!(open(&[ipv6]).unwrap_err().kind(), ErrorKind::Unsupported);
        assert_eq!(open(&[]).unwrap_err().kind(), ErrorKind::NotFound);
        let _client = open(&[ipv6, ipv4]).unwrap();
        server.set_read_timeout(Some(Duration::from_secs(10))).unwrap();
        assert!(server.recv(&mut [0; MAX_DATAGRAM_BYTES]).is_ok());
    }
}
