//! Encrypted connections over datagrams. `docs/protocol.md` describes every bit.
//!
//! A client's [`Dialer`] and the server's [`Listener`] shake hands, and each yields one end of a
//! [`Link`]. Nothing here owns a socket or reads a clock: callers move the bytes, and pass the time
//! as a [`Duration`] since any origin that they keep to.

mod acks;
mod congestion;
mod connection_table;
mod cookie;
mod dialer;
mod frame;
mod handshake;
mod handshake_limiter;
mod key_exchange;
pub(crate) mod keys;
mod link;
mod listener;
mod migration;
mod reason;
mod rejected;
mod reliable;
mod route;
#[cfg(test)]
mod tests;

use std::time::Duration;

pub use acks::{LinkStats, Window};
pub use congestion::Congestion;
pub use connection_table::ConnectionId;
pub use dialer::{DialError, Dialer};
pub use frame::is_sealed;
pub use handshake_limiter::Source;
pub use key_exchange::{FinishedExchange, KeyExchange};
pub use keys::{KeyError, ServerKey, ServerPublicKey, random_bytes};
pub use link::{Ended, Link, Opened};
pub use listener::{Accepted, Incoming, Listener, ListenerConfig, connection_id};
pub use reason::Reason;
pub use rejected::Rejected;
pub use reliable::QueueError;
pub use route::{Route, Transport};

/// The version of the transport. Both ends must have the same. Payloads have versions of their own.
pub const PROTOCOL_VERSION: u16 = 1;
/// No datagram is longer, so none is fragmented or dropped for its size on an ordinary path.
pub const MAX_DATAGRAM_BYTES: usize = 1200;
/// The longest reliable message.
pub const MAX_MESSAGE_BYTES: usize = 512;
/// [`Link::seal`] always leaves at least this much for the payload.
pub const MIN_PAYLOAD_ROOM_BYTES: usize = 560;
/// What an ordinary datagram from the server adds to its payload. A client's adds 4 B more.
pub const DOWNSTREAM_OVERHEAD_BYTES: usize = frame::SEQUENCE_BYTES + frame::ACK_BYTES + frame::TAG_BYTES;
/// How long a peer may stay silent, unless set otherwise.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

/// Times are kept as microseconds, which take half the room of a `Duration`.
fn micros(time: Duration) -> u64 {
    u64::try_from(time.as_micros()).unwrap_or(u64::MAX)
}
