//! What the encoder reads from the world.

use crate::geometry::IVec2;
use crate::motion::Trail;
use crate::{PlayerId, SnakeId};

/// A living snake, as it is now.
#[derive(Clone, Copy, Debug)]
pub struct SnakeRef<'a> {
    pub id: SnakeId,
    /// In pixels.
    pub head: IVec2,
    pub radius: u8,
    pub boosting: bool,
    pub ghost: bool,
    /// At least two nodes.
    pub trail: &'a Trail,
}

/// The snakes that snapshots are taken of.
pub trait SnakeSource {
    fn snake(&self, slot: u32) -> SnakeRef<'_>;

    /// The player, or `None` for a bot, and the skin. Neither changes in a snake's life.
    fn owner(&self, slot: u32) -> (Option<PlayerId>, u8);
}
