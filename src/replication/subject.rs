//! A frame's snakes, as the snapshot encoder reads them.

use krait_proto::PlayerId;
use krait_proto::snapshot::{Sighting, Subject};

use crate::sim::{Frame, SnakeState};

impl Subject for Frame<'_> {
    #[inline]
    fn snake(&self, slot: u32) -> Sighting<'_> {
        let SnakeState { id, head, radius, motion, ghost, trail, .. } = Frame::snake(*self, slot);
        Sighting { id, head, radius, boosting: motion.boosting, ghost, trail }
    }

    fn owner(&self, slot: u32) -> (Option<PlayerId>, u8) {
        let owner = Frame::owner(*self, slot);
        (owner.player, owner.skin)
    }
}
