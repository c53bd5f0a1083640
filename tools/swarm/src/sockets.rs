//! One thread's sockets, and which of them have a datagram waiting.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::time::Duration;

use polling::{Event, Events, PollMode, Poller};

pub struct Sockets {
    poller: Poller,
    events: Events,
    sockets: Vec<UdpSocket>,
}

impl Sockets {
    pub fn open(count: usize, server: SocketAddr) -> io::Result<Self> {
        let any: IpAddr =
            if server.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
        let mut all =
            Self { poller: Poller::new()?, events: Events::new(), sockets: Vec::with_capacity(count) };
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
    pub fn receive<'a>(&self, index: usize, buffer: &'a mut [u8]) -> Option<&'a mut [u8]> {
        let length = self.sockets[index].recv(buffer).ok()?;
        Some(&mut buffer[..length])
    }

    pub fn send(&self, index: usize, datagram: &[u8]) {
        _ = self.sockets[index].send(datagram);
    }
}

impl Drop for Sockets {
    fn drop(&mut self) {
        self.sockets.iter().for_each(|socket| _ = self.poller.delete(socket));
    }
}
