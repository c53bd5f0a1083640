//! Types of the game that both the simulation and the messages use.

use bitcode::{Decode, Encode};

use crate::{PlayerId, SnakeId};

/// Skins are the numbers below this.
pub const SKINS: u8 = 64;
/// Places on the leaderboard.
pub const LEADERS: usize = 10;

/// A snake and whose it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Encode, Decode)]
pub struct Who {
    pub snake: SnakeId,
    /// `None` for a bot.
    pub player: Option<PlayerId>,
}

/// A place on the leaderboard.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Encode, Decode)]
pub struct Leader {
    pub who: Who,
    pub score: u32,
}
