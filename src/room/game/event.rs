//! What a game hears of.

use std::sync::Arc;

use krait_proto::client::Point;
use krait_proto::{Cause, SnakeId, Team};

use super::Owner;
use crate::room::{Event, Player};

/// One life of one snake, which may be over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Life {
    /// Commands take this. A new life has a new one.
    pub id: SnakeId,
    /// It lasts from life to life, so keep what you know of someone under this.
    pub owner: Owner,
    /// The team that it spawned in.
    pub team: Option<Team>,
}

/// Something that has happened. A snake that it names may have died since, even in the same tick.
///
/// The variants may gain fields, so end each pattern with `..`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant explains its fields")]
pub enum GameEvent {
    /// `player` took a seat, to play or to watch.
    #[non_exhaustive]
    Joined { player: Arc<Player> },
    /// `player` took their seat again over a new connection.
    #[non_exhaustive]
    Resumed { player: Arc<Player> },
    /// `player` gave up their seat. If they had a snake, its death came first.
    #[non_exhaustive]
    Left { player: Arc<Player> },
    /// `player`'s client sent a message of the game's own. It may hold anything.
    #[non_exhaustive]
    Message { player: Arc<Player>, bytes: Vec<u8> },
    /// `snake` has begun, as a ghost. One that cannot turn solid where it is begins again elsewhere, with no death.
    #[non_exhaustive]
    Spawned { snake: Life },
    /// `snake`, a player's or a bot's, died with `score` and its head `at` that place.
    #[non_exhaustive]
    Died { snake: Life, killer: Option<Life>, cause: Cause, score: u32, at: Point },
    /// `snake` ate a pellet of one of the game's own kinds, `at` that place.
    #[non_exhaustive]
    Ate { snake: Life, kind: u8, at: Point },
}

impl GameEvent {
    /// `None` for an event that a game hears of in another way.
    pub(super) fn of(event: &Event) -> Option<Self> {
        Some(match event {
            Event::Joined { player } => Self::Joined { player: player.clone() },
            Event::Resumed { player } => Self::Resumed { player: player.clone() },
            Event::Left { player, .. } => Self::Left { player: player.clone() },
            Event::Message { player, bytes } => {
                Self::Message { player: player.clone(), bytes: bytes.clone() }
            }
            Event::Killed { .. } | Event::Died { .. } | Event::Chat { .. } => return None,
        })
    }
}
