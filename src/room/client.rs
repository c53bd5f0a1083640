//! What the room keeps with each connection.

use crate::net::{Connection, Network};
use crate::replication::Viewer;

/// It lives in the connection's shard, so that a snapshot needs nothing from the seats while its snake lives.
pub(super) struct Client {
    /// Its snake's place in the world; `None` for a spectator.
    pub slot: Option<u32>,
    /// Snapshots that have fallen due on this connection.
    pub turns: u32,
    /// The revision of the game's state that it has been sent, and how many of the room's lines of chat.
    pub game_revision: u64,
    pub chat_lines: u64,
    pub viewer: Viewer,
}

pub(super) type ClientConnection = Connection<Client>;
pub(super) type Clients = Network<Client>;
