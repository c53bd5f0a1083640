//! A frame's snakes, as the snapshot encoders read them.

use krait_proto::PlayerId;
use krait_proto::attributes::Attributes;
use krait_proto::geometry::FINE_BITS;
use krait_proto::snapshot::{SnakeRef, SnakeSource, v2};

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

impl v2::Source for Frame<'_> {
    #[inline]
    fn neck_px(&self, slot: u32) -> u8 {
        (Frame::snake(*self, slot).motion.since_node >> FINE_BITS) as u8
    }

    fn intent(&self, slot: u32) -> v2::Intent {
        let snake = Frame::snake(*self, slot);
        v2::Intent::of(snake.motion, snake.steering, self.rules().steering)
    }

    #[inline]
    fn attributes(&self, slot: u32) -> (Attributes, u64) {
        self.modifiers().attributes(slot)
    }
}
