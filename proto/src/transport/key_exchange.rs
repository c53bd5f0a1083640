//! The costly step of a handshake, as a job that any thread can run.

use super::handshake::{self, KeySource, SessionKeys, WELCOME_BYTES};
use super::handshake_limiter::Request;
use super::{ConnectionId, ServerKey};

/// From [`Listener::start_exchange`](super::Listener::start_exchange). It holds the server's secret key.
pub struct KeyExchange {
    pub(super) id: ConnectionId,
    pub(super) request: Request,
    pub(super) key: ServerKey,
    pub(super) ephemeral_keys: KeySource,
}

/// For [`Listener::finish_exchange`](super::Listener::finish_exchange).
pub struct FinishedExchange {
    pub(super) id: ConnectionId,
    pub(super) request: Request,
    /// `None` if the client's key was unusable.
    pub(super) answer: Option<([u8; WELCOME_BYTES], SessionKeys)>,
}

impl KeyExchange {
    /// Takes a fraction of a millisecond.
    pub fn run(self) -> FinishedExchange {
        let Self { id, request, key, ephemeral_keys } = self;
        FinishedExchange {
            id,
            request,
            answer: handshake::respond(&key, &ephemeral_keys, &request.ephemeral, id).ok(),
        }
    }
}
