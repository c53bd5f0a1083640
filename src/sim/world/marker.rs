//! The nodes that stand for a body in the grid.

use krait_proto::geometry::{IVec2, length_squared, to_fine};
use krait_proto::motion::Trail;

use super::Snakes;
use crate::settings::MAX_SLOTS;

pub(super) const NODES_PER_MARKER: u32 = 4;
pub(super) const NUMBER_BITS: u32 = u32::BITS - MAX_SLOTS.ilog2();
const NUMBER_MASK: u32 = (1 << NUMBER_BITS) - 1;

/// One node of a snake, standing for those around it.
#[derive(Clone, Copy, Debug)]
pub struct Marker {
    /// In pixels.
    pub at: IVec2,
    /// The slot, above the low bits of the node's number.
    pub(super) key: u32,
}

impl Marker {
    /// Whether the node with this number has one.
    #[inline]
    pub(super) fn is_on(number: u32) -> bool {
        number.is_multiple_of(NODES_PER_MARKER)
    }

    #[inline]
    pub(super) fn new(slot: u32, number: u32, at: IVec2) -> Self {
        Self { at, key: slot << NUMBER_BITS | number & NUMBER_MASK }
    }

    #[inline]
    pub fn slot(self) -> u32 {
        self.key >> NUMBER_BITS
    }

    /// Its node's index in its snake's trail.
    #[inline]
    pub fn index_in(self, trail: &Trail) -> usize {
        (self.key.wrapping_sub(trail.first_number()) & NUMBER_MASK) as usize
    }

    /// The indexes of the nodes that it stands for: its own and the next three, and the tail if it is the last.
    #[inline]
    pub(super) fn nodes_in(self, trail: &Trail) -> std::ops::Range<usize> {
        let (index, stride) = (self.index_in(trail), NODES_PER_MARKER as usize);
        (if index < stride { 0 } else { index })..trail.nodes().len().min(index + stride)
    }

    /// The squared fine distance from `position` to the nearest part that it stands for.
    #[inline]
    pub(super) fn nearest_part(self, position: IVec2, snakes: &Snakes) -> i64 {
        let slot = self.slot() as usize;
        let trail = &snakes.trail[slot];
        let nodes = self.nodes_in(trail);
        let head = (nodes.end == trail.nodes().len()).then(|| snakes.motion[slot].position);
        let parts = nodes.map(|index| to_fine(trail.nodes()[index])).chain(head);
        parts.fold(i64::MAX, |nearest, part| nearest.min(length_squared(part - position)))
    }
}

/// A marker that a moving snake laid or trimmed.
#[derive(Clone, Copy, Debug)]
pub(super) struct MarkerEdit {
    pub marker: Marker,
    pub laid: bool,
}
