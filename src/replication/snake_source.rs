//! A frame's snakes, as the snapshot encoder reads them.

use krait_proto::PlayerId;
use krait_proto::snapshot::{SnakeRef, SnakeSource};

use crate::sim::{Frame, SnakeState};

impl SnakeSource for Frame<'_> {
    #[inline]
    fn snake(&self, slot: u32) -> SnakeRef<'_> {
        let SnakeState { id, head, radius, motion, ghost, trail, .. } = Frame::snake(*self, slot);
        SnakeRef { id, head, radius, boosting: motion.boosting, ghost, trail }
    }

    fn owner(&self, slot: u32) -> (Option<PlayerId>, u8) {
        let owner = Frame::owner(*self, slot);
        (owner.player, owner.skin)
    }
}
