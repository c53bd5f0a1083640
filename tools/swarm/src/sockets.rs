//! One thread's sockets, and which of them have a datagram waiting.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::time::Duration;

use krait_proto::client::MAX_DATAGRAM_BYTES;
use polling::{Event, Events, PollMode, Poller};

/// Datagrams are read, answered and sent this many at a time, which keeps each of the three in the cache.
pub const BATCH: usize = 32;

/// Datagrams end to end.
#[derive(Default)]
pub struct Tray {
    bytes: Vec<u8>,
    /// The number of each one's socket, and its length.
    labels: Vec<(usize, usize)>,
}

impl Tray {
    fn push(&mut self, index: usize, datagram: &[u8]) {
        self.bytes.extend_from_slice(datagram);
        self.labels.push((index, datagram.len()));
    }

    pub fn drain(&mut self, mut each: impl FnMut(usize, &mut [u8])) {
        let mut start = 0;
        for (index, length) in self.labels.drain(..) {
            each(index, &mut self.bytes[start..start + length]);
            start += length;
        }
        self.bytes.clear();
    }
}

pub struct Sockets {
    outbox: Tray,
    poller: Poller,
    events: Events,
    sockets: Vec<UdpSocket>,
}

impl Sockets {
    pub fn open(count: usize, server: SocketAddr) -> io::Result<Self> {
        let any: IpAddr =
            if server.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
        let mut all = Self {
            outbox: Tray::default(),
            poller: Poller::new()?,
            events: Events::new(),
            sockets: Vec::with_capacity(count),
        };
        for index in 0..count {
            let socket = UdpSocket::bind((any, 0))?;
            socket.connect(server)?;
            socket.set_nonblocking(true)?;
            all.sockets.push(socket);
            // Level-triggered, so that one read for each event is enough: a second datagram is reported again.
            #[expect(unsafe_code)]
            // SAFETY: a socket must leave the poller before it is closed, and `drop` sees to that.
            unsafe {
                all.poller.add_with_mode(&all.sockets[index], Event::readable(index), PollMode::Level)?;
            }
        }
        Ok(all)
    }

    /// Lists the sockets that have a datagram waiting. It never sleeps, or each send of a server on the same
    /// machine would pay for waking this thread.
    pub fn ready(&mut self, indices: &mut Vec<usize>) -> io::Result<()> {
        self.events.clear();
        self.poller.wait(&mut self.events, Some(Duration::ZERO))?;
        indices.clear();
        indices.extend(self.events.iter().map(|event| event.key));
        Ok(())
    }

    /// An error, such as word that the server's port is closed, counts as a lost datagram.
    pub fn receive(&self, indices: &[usize], inbox: &mut Tray) {
        let mut buffer = [0; MAX_DATAGRAM_BYTES];
        for &index in indices {
            if let Ok(length) = self.sockets[index].recv(&mut buffer) {
                inbox.push(index, &buffer[..length]);
            }
        }
    }

    /// The datagram goes with the next batch.
    pub fn send(&mut self, index: usize, datagram: &[u8]) {
        self.outbox.push(index, datagram);
        if self.outbox.labels.len() == BATCH {
            self.flush();
        }
    }

    pub fn flush(&mut self) {
        self.outbox.drain(|index, datagram| _ = self.sockets[index].send(datagram));
    }
}

impl Drop for Sockets {
    fn drop(&mut self) {
        self.sockets.iter().for_each(|socket| _ = self.poller.delete(socket));
    }
}
