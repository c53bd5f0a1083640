//! The server's UDP socket, which moves datagrams in batches and never blocks.

#[cfg(target_os = "linux")]
mod linux;
mod receive_batch;
#[cfg(test)]
mod tests;

use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use mio::net::UdpSocket;
use mio::{Interest, Registry, Token};
use socket2::{Domain, Protocol, SockRef, Type};

pub use receive_batch::ReceiveBatch;
use receive_batch::SLOT_BYTES;

use crate::net::DatagramList;

/// Asked of the kernel for each direction: several ticks of a room of 10,000. Linux grants no more than
/// `net.core.rmem_max` and `wmem_max`.
const KERNEL_BUFFER_BYTES: usize = 6 << 20;
/// After this many errors one `receive` returns, so that a stream of them cannot hold up the tick.
const MAX_ERRORS_PER_RECEIVE: usize = 64;

/// Which system calls move the datagrams.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Backend {
    /// `recvmmsg` and `sendmmsg`. On a wildcard address, replies leave from the one that the client used.
    #[cfg(target_os = "linux")]
    #[default]
    Batched,
    /// A call for each datagram. On a wildcard address, the system chooses where replies leave from.
    #[cfg_attr(not(target_os = "linux"), default)]
    #[cfg_attr(all(target_os = "linux", not(test)), expect(dead_code, reason = "only tests choose it here"))]
    Portable,
}

/// Why the socket could not be opened.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BindError {
    /// Another socket has the port.
    #[error("cannot listen on {0}: UDP port {port} is already in use", port = .0.port())]
    InUse(SocketAddr),
    /// The address is not one of this machine's.
    #[error("cannot listen on {0}: this machine has no such address")]
    NotLocal(SocketAddr),
    /// Anything else, in the system's words.
    #[error("cannot listen on {0}: {1}")]
    Other(SocketAddr, io::Error),
}

/// What has gone wrong since the socket was opened. None of it stops the socket.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SocketFaults {
    /// Resets and "unreachable" errors, which dead peers cause.
    pub unreachable: u64,
    /// Datagrams dropped because the kernel's send buffer or a [`DatagramList`] was full.
    pub buffer_full: u64,
    /// All other failed sends and receives.
    pub other: u64,
    /// See [`kernel_drops`].
    pub kernel_drops: u32,
}

/// A bound socket. Several threads can receive and send on it at once.
#[derive(Debug)]
pub struct Socket {
    udp: UdpSocket,
    address: SocketAddr,
    backend: Backend,
    unreachable: AtomicU64,
    buffer_full: AtomicU64,
    other: AtomicU64,
}

/// A bound socket that never blocks, with large buffers.
pub fn open_udp(address: SocketAddr) -> io::Result<socket2::Socket> {
    let socket = socket2::Socket::new(Domain::for_address(address), Type::DGRAM, Some(Protocol::UDP))?;
    socket.set_nonblocking(true)?;
    if address.is_ipv6() {
        socket.set_only_v6(false)?;
    }
    // A system that refuses the size keeps its own, which `receive_buffer_bytes` reports.
    let _ = socket.set_recv_buffer_size(KERNEL_BUFFER_BYTES);
    let _ = socket.set_send_buffer_size(KERNEL_BUFFER_BYTES);
    socket.bind(&address.into())?;
    Ok(socket)
}

/// Datagrams for a socket that the kernel has dropped, mostly because its receive buffer was full. Only Linux tells.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
pub fn kernel_drops(socket: &socket2::Socket) -> u32 {
    #[cfg(target_os = "linux")]
    return linux::drops(socket).unwrap_or(0);
    #[cfg(not(target_os = "linux"))]
    0
}

impl Socket {
    /// Binds `address`. Port 0 picks a free one, and `[::]` takes IPv4 as well.
    pub fn bind(address: SocketAddr, backend: Backend) -> Result<Self, BindError> {
        Self::open(address, backend).map_err(|error| match error.kind() {
            ErrorKind::AddrInUse => BindError::InUse(address),
            ErrorKind::AddrNotAvailable => BindError::NotLocal(address),
            _ => BindError::Other(address, error),
        })
    }

    fn open(address: SocketAddr, backend: Backend) -> io::Result<Self> {
        let socket = open_udp(address)?;
        #[cfg(target_os = "linux")]
        if backend == Backend::Batched && address.ip().is_unspecified() {
            linux::report_local_addresses(&socket, address.is_ipv6())?;
        }
        let udp = UdpSocket::from_std(socket.into());
        let [unreachable, buffer_full, other] = Default::default();
        Ok(Self { address: udp.local_addr()?, udp, backend, unreachable, buffer_full, other })
    }

    /// The bound address, with the real port.
    pub fn local_addr(&self) -> SocketAddr {
        self.address
    }

    /// Names the sysctl for each buffer that the kernel has made smaller than was asked for.
    pub fn warn_of_small_buffers(&self) {
        let (socket, is_linux) = (SockRef::from(&self.udp), cfg!(target_os = "linux"));
        for (kind, size, sysctl) in [
            ("receive", socket.recv_buffer_size(), "net.core.rmem_max"),
            ("send", socket.send_buffer_size(), "net.core.wmem_max"),
        ] {
            // Linux reports twice what it has granted, to allow for its own bookkeeping.
            let granted = size.map_or(0, |bytes| if is_linux { bytes / 2 } else { bytes });
            let sysctl = if is_linux { sysctl } else { "kern.ipc.maxsockbuf" };
            if granted < KERNEL_BUFFER_BYTES {
                tracing::warn!(
                    "the UDP {kind} buffer has {granted} of the {KERNEL_BUFFER_BYTES} bytes asked for, so a room of \
                     hundreds of players may lose datagrams; raise it with `sysctl -w {sysctl}={KERNEL_BUFFER_BYTES}`"
                );
            }
        }
    }

    /// The size as the kernel reports it.
    pub fn receive_buffer_bytes(&self) -> io::Result<usize> {
        SockRef::from(&self.udp).recv_buffer_size()
    }

    /// Has `token` reported whenever datagrams start to arrive.
    pub fn register(&mut self, registry: &Registry, token: Token) -> io::Result<()> {
        registry.register(&mut self.udp, token, Interest::READABLE)
    }

    /// Undoes [`register`](Self::register).
    pub fn deregister(&mut self, registry: &Registry) -> io::Result<()> {
        registry.deregister(&mut self.udp)
    }

    /// Replaces the contents of `batch` with datagrams that have arrived.
    ///
    /// It returns whether more may be waiting. If so, call it again: mio will not report those.
    #[must_use = "readiness is an edge, so the caller must remember that more is waiting"]
    pub fn receive(&self, batch: &mut ReceiveBatch) -> bool {
        batch.clear();
        let mut errors = 0;
        while batch.room() > 0 && errors < MAX_ERRORS_PER_RECEIVE {
            match self.receive_some(batch) {
                Ok(()) => {}
                Err(error) if error.kind() == ErrorKind::WouldBlock => return false,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => {
                    self.count(&error);
                    errors += 1;
                }
            }
        }
        true
    }

    /// Sends all of `batch` and empties it. A datagram that cannot go is counted and dropped.
    pub fn flush(&self, batch: &mut DatagramList) {
        let mut done = 0;
        while done < batch.len() {
            match self.send_some(batch, done) {
                Ok(sent) => done += sent,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => {
                    self.count(&error);
                    done += 1;
                }
            }
        }
        if batch.overflowed > 0 {
            self.buffer_full.fetch_add(batch.overflowed, Relaxed);
        }
        batch.clear();
    }

    /// The counts so far.
    pub fn faults(&self) -> SocketFaults {
        SocketFaults {
            unreachable: self.unreachable.load(Relaxed),
            buffer_full: self.buffer_full.load(Relaxed),
            other: self.other.load(Relaxed),
            kernel_drops: kernel_drops(&SockRef::from(&self.udp)),
        }
    }

    /// Adds at least one datagram, or fails.
    fn receive_some(&self, batch: &mut ReceiveBatch) -> io::Result<()> {
        match self.backend {
            #[cfg(target_os = "linux")]
            Backend::Batched => {
                self.udp.try_io(|| linux::receive(&self.udp, self.address.ip().is_unspecified(), batch))
            }
            Backend::Portable => {
                let (len, peer) = self.udp.recv_from(batch.unused())?;
                batch.arrivals.push((peer.into(), len.min(SLOT_BYTES)));
                Ok(())
            }
        }
    }

    /// Sends one datagram or more from `first` on and says how many, or fails on `first` itself.
    fn send_some(&self, batch: &DatagramList, first: usize) -> io::Result<usize> {
        let mut datagrams = batch.iter_from(first);
        match self.backend {
            #[cfg(target_os = "linux")]
            Backend::Batched => self.udp.try_io(|| linux::send(&self.udp, datagrams)),
            Backend::Portable => datagrams
                .next()
                .map_or(Ok(0), |(to, datagram)| self.udp.send_to(datagram, to.peer).map(|_| 1)),
        }
    }

    fn count(&self, error: &io::Error) {
        let counter = match error.kind() {
            ErrorKind::ConnectionReset
            | ErrorKind::ConnectionRefused
            | ErrorKind::HostUnreachable
            | ErrorKind::NetworkUnreachable => &self.unreachable,
            ErrorKind::WouldBlock | ErrorKind::OutOfMemory => &self.buffer_full,
            _ => &self.other,
        };
        counter.fetch_add(1, Relaxed);
    }
}
