//! Types of the game that both the simulation and the messages use.

use bitcode::{Decode, Encode};

use crate::{PelletId, PlayerId, SnakeId};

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

/// A game's own kinds of pellet are numbered from 1 to this.
pub const PELLET_KINDS: u8 = 15;
/// The ids from here on are for those: four bits of kind, then a count. So a kind costs nothing to store or to send.
pub const FIRST_ID_OF_A_KIND: u16 = 0xc000;
const COUNT_BITS: u32 = 10;

/// 0 for an ordinary pellet.
#[inline]
pub fn pellet_kind(id: PelletId) -> u8 {
    (id.0.saturating_sub(FIRST_ID_OF_A_KIND) >> COUNT_BITS) as u8
}

/// The id for the `count`th pellet of a kind above 0.
pub fn id_of_kind(kind: u8, count: u16) -> PelletId {
    PelletId(FIRST_ID_OF_A_KIND | u16::from(kind) << COUNT_BITS | (count % (1 << COUNT_BITS)))
}
