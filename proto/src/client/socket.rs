//! A [`Session`] with a UDP socket and the system's clock.

use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs, UdpSocket};
use std::time::Instant;

use super::{
    Audience, Event, MAX_DATAGRAM_BYTES, Options, Reason, Scene, SendError, ServerPublicKey, Session, Stats,
    Status,
};
use crate::{PlayerId, Role, Rules, SnakeId, Steering};

/// Datagrams read in one update: what 10 s bring, several times over. A flood cannot hold up a frame for long.
const MAX_READS: usize = 1024;

/// A connection to a room. It starts no thread, and nothing but [`connect`](Self::connect) can block.
///
/// Each frame: [`steer`](Self::steer), [`update`](Self::update), take the [events](Self::next_event), and draw
/// the [`scene`](Self::scene). Dropping it leaves the room.
#[derive(Debug)]
pub struct Client {
    socket: UdpSocket,
    server: SocketAddr,
    origin: Instant,
    session: Box<Session>,
}

impl Client {
    /// Starts to join the server at `address`; [`Event::Joined`] or [`Event::Disconnected`] tells how that went.
    ///
    /// It blocks only to look up a host name. Of a name's addresses it takes the first IPv4 one, if there is any.
    pub fn connect(address: impl ToSocketAddrs, options: Options) -> io::Result<Self> {
        let server = address.to_socket_addrs()?.min_by_key(SocketAddr::is_ipv6);
        let server = server.ok_or_else(|| io::Error::new(ErrorKind::NotFound, "the name has no address"))?;
        let any: IpAddr =
            if server.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
        // Not connected: that would fix the source address, which changes when a player moves between networks.
        let socket = UdpSocket::bind((any, 0))?;
        socket.set_nonblocking(true)?;
        let origin = Instant::now();
        let mut client =
            Self { socket, server, origin, session: Box::new(Session::new(options, origin.elapsed())) };
        client.flush();
        Ok(client)
    }

    /// Reads what has arrived and sends what is due. Call it every frame, and at least 20 times a second.
    ///
    /// A socket's errors count as lost datagrams; if they last, the connection times out.
    pub fn update(&mut self) {
        let (now, mut datagram) = (self.origin.elapsed(), [0; MAX_DATAGRAM_BYTES]);
        for _ in 0..MAX_READS {
            match self.socket.recv_from(&mut datagram) {
                Ok((length, from)) if from == self.server => {
                    self.session.receive(now, &mut datagram[..length])
                }
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                _ => {}
            }
        }
        self.flush();
    }

    fn flush(&mut self) {
        let (now, mut datagram) = (self.origin.elapsed(), [0; MAX_DATAGRAM_BYTES]);
        while let Some(length) = self.session.transmit(now, &mut datagram) {
            _ = self.socket.send_to(&datagram[..length], self.server);
        }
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
