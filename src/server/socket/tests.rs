//! Real sockets on loopback, through each backend.

use std::net::UdpSocket;
use std::time::Duration;

use krait_proto::transport::{MAX_DATAGRAM_BYTES, Route};
use mio::{Events, Poll};

use super::*;

const BACKENDS: &[Backend] = &[
    #[cfg(target_os = "linux")]
    Backend::Batched,
    Backend::Portable,
];
/// Only so that a failing test ends.
const PATIENCE: Option<Duration> = Some(Duration::from_secs(20));

struct Server {
    socket: Socket,
    poll: Poll,
}

impl Server {
    fn new(address: &str, backend: Backend) -> Self {
        let (mut socket, poll) =
            (Socket::bind(address.parse().unwrap(), backend).unwrap(), Poll::new().unwrap());
        socket.register(poll.registry(), Token(0)).unwrap();
        Self { socket, poll }
    }

    fn wait(&mut self) {
        let mut events = Events::with_capacity(1);
        self.poll.poll(&mut events, PATIENCE).unwrap();
        assert!(!events.is_empty(), "nothing arrived");
    }

    /// Receives as the loop does, through a batch that several calls fill and that fills several times.
    fn take(&mut self, count: usize) -> Vec<(Route, Vec<u8>)> {
        let (mut batch, mut taken) = (ReceiveBatch::new(40), Vec::new());
        loop {
            let more = self.socket.receive(&mut batch);
            taken.extend(batch.iter_mut().map(|(from, datagram)| (from, datagram.to_vec())));
            if taken.len() >= count {
                return taken;
            } else if !more {
                self.wait();
            }
        }
    }

    fn send(&self, datagrams: &[(Route, Vec<u8>)]) {
        let mut batch = DatagramList::new(datagrams.len());
        datagrams.iter().for_each(|(to, datagram)| batch.push(*to, datagram));
        self.socket.flush(&mut batch);
        assert_eq!(batch.len(), 0);
    }
}

fn client() -> (UdpSocket, Route) {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.set_read_timeout(PATIENCE).unwrap();
    let route = socket.local_addr().unwrap().into();
    (socket, route)
}

fn read(socket: &UdpSocket) -> (Vec<u8>, SocketAddr) {
    let mut bytes = [0; 2000];
    let (len, from) = socket.recv_from(&mut bytes).unwrap();
    (bytes[..len].to_vec(), from)
}

#[test]
fn datagrams_of_every_size_come_and_go_with_their_addresses() {
    for &backend in BACKENDS {
        let mut server = Server::new("127.0.0.1:0", backend);
        let clients = [client(), client(), client()];
        let sent: Vec<_> = (0..=100).map(|n| (clients[n % 3].1, vec![n as u8; n * 12])).collect();
        for (n, (_, datagram)) in sent.iter().enumerate() {
            clients[n % 3].0.send_to(datagram, server.socket.local_addr()).unwrap();
        }
        let mut taken = server.take(sent.len());
        taken.sort_by_key(|(_, datagram)| datagram.len());
        assert_eq!(taken, sent);

        server.send(&sent);
        for (n, (_, datagram)) in sent.into_iter().enumerate() {
            assert_eq!(read(&clients[n % 3].0), (datagram, server.socket.local_addr()));
        }
        assert_eq!(server.socket.faults(), SocketFaults::default());
    }
}

#[test]
fn an_oversized_datagram_shows_as_such_and_harms_no_other() {
    for &backend in BACKENDS {
        let mut server = Server::new("127.0.0.1:0", backend);
        let (socket, _) = client();
        for datagram in [&[1; 1201][..], &[2; 9000], b"small"] {
            socket.send_to(datagram, server.socket.local_addr()).unwrap();
        }
        let taken = server.take(3);
        assert!(taken[..2].iter().all(|(_, datagram)| datagram.len() > MAX_DATAGRAM_BYTES));
        assert_eq!(taken[2].1, b"small");
    }
}

#[test]
fn threads_flush_their_own_batches_at_once() {
    for &backend in BACKENDS {
        let server = Server::new("127.0.0.1:0", backend);
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| {
                    let (socket, route) = client();
                    server.send(&(0..100).map(|n| (route, vec![n; 90])).collect::<Vec<_>>());
                    (0..100).for_each(|n| assert_eq!(read(&socket).0, [n; 90]));
                });
            }
        });
    }
}

#[cfg(target_os = "linux")]
#[test]
fn on_a_wildcard_address_replies_leave_from_the_one_that_the_client_used() {
    let has_ipv6 = UdpSocket::bind("[::]:0").is_ok();
    for wildcard in ["0.0.0.0:0", "[::]:0"].into_iter().take(1 + usize::from(has_ipv6)) {
        println!("bound to {wildcard}");
        let mut server = Server::new(wildcard, Backend::Batched);
        let (socket, _) = client();
        let used = [2, 3]
            .map(|host| (std::net::Ipv4Addr::new(127, 0, 0, host), server.socket.local_addr().port()).into());
        for address in used {
            socket.send_to::<SocketAddr>(b"hello", address).unwrap();
        }
        let taken = server.take(2);
        server.send(&taken);
        assert_eq!([read(&socket).1, read(&socket).1], used);
    }
}

#[test]
fn ipv6_addresses_survive_the_round_trip() {
    let Ok(socket) = UdpSocket::bind("[::1]:0") else { return println!("this machine has no IPv6") };
    socket.set_read_timeout(PATIENCE).unwrap();
    for &backend in BACKENDS {
        let mut server = Server::new("[::1]:0", backend);
        socket.send_to(b"six", server.socket.local_addr()).unwrap();
        let taken = server.take(1);
        assert_eq!(taken[0].0, socket.local_addr().unwrap().into());
        server.send(&taken);
        assert_eq!(read(&socket).0, b"six");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_dead_peer_is_counted_and_receiving_goes_on() {
    for &backend in BACKENDS {
        let mut server = Server::new("127.0.0.1:0", backend);
        // A peer connected to itself keeps its port yet refuses others, and Linux tells a connected sender.
        let (peer, route) = client();
        peer.connect(route.peer).unwrap();
        server.socket.udp.connect(route.peer).unwrap();
        server.send(&[(route, b"anyone?".to_vec())]);
        server.wait();

        peer.connect(server.socket.local_addr()).unwrap();
        peer.send(b"back").unwrap();
        assert_eq!(server.take(1)[0].1, b"back");
        assert_eq!(server.socket.faults().unreachable, 1);
    }
}

#[test]
fn a_datagram_that_cannot_go_is_counted_and_the_rest_still_do() {
    for &backend in BACKENDS {
        let server = Server::new("127.0.0.1:0", backend);
        let (socket, route) = client();
        let wrong_family = SocketAddr::from((std::net::Ipv6Addr::LOCALHOST, route.peer.port())).into();
        let mut batch = DatagramList::new(3);
        for (to, datagram) in [(route, "first"), (wrong_family, "lost"), (route, "last"), (route, "too many")]
        {
            batch.push(to, datagram.as_bytes());
        }
        server.socket.flush(&mut batch);
        assert_eq!([read(&socket).0, read(&socket).0], [&b"first"[..], b"last"]);
        assert_eq!(
            server.socket.faults(),
            SocketFaults { unreachable: 0, buffer_full: 1, other: 1, kernel_drops: 0 }
        );
    }
}

#[test]
fn a_port_in_use_says_so() {
    let (_socket, Route { peer: taken, .. }) = client();
    let error = Socket::bind(taken, Backend::default()).unwrap_err();
    assert!(error.to_string().ends_with(&format!("UDP port {} is already in use", taken.port())), "{error}");
}
