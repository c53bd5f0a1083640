//! What snakes, players and pellets are known by.

use bitcode::{Decode, Encode};
use serde::{Deserialize, Serialize};

/// One life of one snake. A respawn reuses the slot under a new generation.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Encode, Decode, Serialize, Deserialize,
)]
pub struct SnakeId {
    /// The snake's place in the room. A bot keeps it for ever, a player until they leave.
    pub slot: u32,
    /// Counts the lives in that slot, and wraps.
    pub generation: u16,
}

/// One player's stay in a room, across all their lives.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Encode, Decode, Serialize, Deserialize,
)]
pub struct PlayerId(pub u32);

/// Tells a pellet from its neighbours. Ids repeat across a world, so only id and place together name one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PelletId(pub u16);
