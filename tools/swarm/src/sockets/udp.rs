//! One thread's UDP sockets, and which of them have a datagram waiting.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use krait_proto::client::MAX_DATAGRAM_BYTES;
use mio::net::UdpSocket;
use mio::{Events, Interest, Poll, Token};

use super::{BATCH, Datagrams, Sockets};

const SOCKETS_PER_PASS: usize = 1024;
/// The cap on reads from one socket. Its buffer holds fewer, so any left over arrived since and raise a new event.
const READS_PER_VISIT: usize = 1024;

pub struct UdpSockets {
    outbox: Datagrams,
    poll: Poll,
    events: Events,
    sockets: Vec<UdpSocket>,
}

impl UdpSockets {
    pub fn open(count: usize, server: SocketAddr) -> io::Result<Self> {
        let any: IpAddr =
            if server.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
        let poll = Poll::new()?;
        let open = |index| {
            let mut socket = UdpSocket::bind((any, 0).into())?;
            socket.connect(server)?;
            poll.registry().register(&mut socket, Token(index), Interest::READABLE)?;
            Ok(socket)
        };
        let sockets = (0..count).map(open).collect::<io::Result<_>>()?;
        Ok(Self {
            outbox: Datagrams::default(),
            poll,
            events: Events::with_capacity(SOCKETS_PER_PASS),
            sockets,
        })
    }
}

impl Sockets for UdpSockets {
    /// It never sleeps, or each send of a server on the same machine would pay for waking this thread.
    fn ready(&mut self, indices: &mut Vec<usize>) -> io::Result<()> {
        self.poll.poll(&mut self.events, Some(Duration::ZERO))?;
        indices.clear();
        indices.extend(self.events.iter().map(|event| event.token().0));
        Ok(())
    }

    /// An error, such as word that the server's port is closed, counts as a lost datagram.
    fn receive(&mut self, indices: &[usize], inbox: &mut Datagrams) {
        let mut buffer = [0; MAX_DATAGRAM_BYTES];
        for &index in indices {
            for _ in 0..READS_PER_VISIT {
                match self.sockets[index].recv(&mut buffer) {
                    Ok(length) => inbox.push(index, &buffer[..length]),
                    Err(error) if error.kind() == io::ErrorKind::WouldBlock => break,
                    Err(_) => {}
                }
            }
        }
    }

    /// The datagram goes with the next batch.
    fn send(&mut self, index: usize, datagram: &[u8]) {
        self.outbox.push(index, datagram);
        if self.outbox.labels.len() == BATCH {
            self.flush();
        }
    }

    fn flush(&mut self) {
        self.outbox.drain(|index, datagram| _ = self.sockets[index].send(datagram));
    }
}
