//! What a room tells the program around it.

use std::net::SocketAddr;
use std::sync::Arc;

use krait_proto::transport::Reason;
use krait_proto::{Cause, Name, PlayerId, Role, SnakeId};

/// Someone who has joined.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Player {
    /// The room's number for this stay.
    pub id: PlayerId,
    /// The backend's number for them, from their join token.
    pub account: Option<u64>,
    /// What others see them as.
    pub name: Name,
    /// Whether they play or watch.
    pub role: Role,
    /// Where they joined from.
    pub address: SocketAddr,
}

/// Something that happened to a player. Bots appear only as a missing `killer` or `victim`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant explains its fields")]
pub enum Event {
    /// `player` took a seat.
    #[non_exhaustive]
    Joined { player: Arc<Player> },
    /// `player` took their seat again over a new connection.
    #[non_exhaustive]
    Resumed { player: Arc<Player> },
    /// `player`, who has `score`, killed `victim`.
    #[non_exhaustive]
    Killed { player: Arc<Player>, victim: Option<Arc<Player>>, score: u32 },
    /// `player` died with `score`, and their head at the pixel `at`. `killer_snake` may be a bot's.
    #[non_exhaustive]
    Died {
        player: Arc<Player>,
        killer: Option<Arc<Player>>,
        cause: Cause,
        score: u32,
        at: [i32; 2],
        killer_snake: Option<SnakeId>,
    },
    /// `player` gave up their seat. `score` is their living snake's, or 0.
    #[non_exhaustive]
    Left { player: Arc<Player>, reason: Reason, score: u32 },
    /// `player`'s client sent a message of the game's own.
    #[non_exhaustive]
    Message { player: Arc<Player>, bytes: Vec<u8> },
    /// `player` said `text`, and the room passed it on: to their team if `team_only`, or else to everyone.
    #[non_exhaustive]
    Chat { player: Arc<Player>, team_only: bool, text: String },
}
