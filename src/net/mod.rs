//! Connections: datagrams in, inputs and messages out, and back. It knows no player and owns no socket.
//!
//! Each connection belongs to a shard, which its id names, and the shards work in parallel. Only what is rare goes
//! through the one listener: handshakes, goodbyes, and clients that change address.

mod connection;
mod datagrams;
mod inputs;
mod network;
mod send_window;
mod shard;

pub(crate) use connection::{Budget, Connection, LinkReport, NewConnection, Outgoing};
pub(crate) use datagrams::DatagramList;
pub(crate) use network::{Arrivals, Network, Notice};
pub(crate) use shard::{Received, Shard};
