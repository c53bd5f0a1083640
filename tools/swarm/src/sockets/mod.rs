//! What carries one thread's datagrams: a socket or a connection for each client, known by its number.

mod addresses;
mod trust;
mod udp;
mod web;
mod web_dialer;

pub use addresses::choose_address;

use crate::plan::{Plan, Transport};

/// Datagrams are read, answered and sent this many at a time, so that the code and data of each step stay in the cache.
pub const BATCH: usize = 32;

/// A batch of datagrams, stored end to end in one buffer.
#[derive(Default)]
pub struct Datagrams {
    bytes: Vec<u8>,
    /// The number of each one's socket, and its length.
    labels: Vec<(usize, usize)>,
}

impl Datagrams {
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

pub trait Sockets: Send {
    /// Lists those that have a datagram waiting.
    fn ready(&mut self, indices: &mut Vec<usize>) -> std::io::Result<()>;

    /// Empties these.
    fn receive(&mut self, indices: &[usize], inbox: &mut Datagrams);

    fn send(&mut self, index: usize, datagram: &[u8]);

    /// Sends whatever `send` has held back.
    fn flush(&mut self);
}

pub fn open(count: usize, plan: &Plan) -> anyhow::Result<Box<dyn Sockets>> {
    Ok(match plan.transport {
        Transport::Udp => Box::new(udp::UdpSockets::open(count, plan.server.address)?),
        Transport::Webtransport | Transport::Websocket => Box::new(web::WebConnections::open(count, plan)?),
    })
}
