//! The nodes that stand for a body in the grid.

use std::ops::Range;

use krait_proto::geometry::{IVec2, length_squared, to_fine};
use krait_proto::motion::Trail;

use crate::settings::MAX_SLOTS;

pub const NODES_PER_PROXY: u32 = 4;
/// A key has this many bits to tell one snake's proxies apart, which is enough for 16,384 nodes. A body has a node
/// for each segment, and under pivot steering at most one pivot besides.
pub const NUMBER_BITS: u32 = u32::BITS - MAX_SLOTS.ilog2();
const MAX_NODES: u32 = NODES_PER_PROXY << NUMBER_BITS;

/// One node of a snake, standing for those around it.
#[derive(Clone, Copy, Debug)]
pub struct BodyProxy {
    /// In pixels.
    pub at: IVec2,
    /// The slot, above the low bits of the proxy's number.
    pub(super) key: u32,
}

impl BodyProxy {
    /// Whether the node with this number is one.
    #[inline]
    pub fn is_at(number: u32) -> bool {
        number.is_multiple_of(NODES_PER_PROXY)
    }

    #[inline]
    pub fn new(slot: u32, number: u32, at: IVec2) -> Self {
        Self { at, key: (slot << NUMBER_BITS) | (number % MAX_NODES / NODES_PER_PROXY) }
    }

    #[inline]
    pub fn slot(self) -> u32 {
        self.key >> NUMBER_BITS
    }

    /// The indexes in its snake's trail of the nodes that it stands for: its own and the next three, and the tail
    /// too if no proxy is nearer to that.
    #[inline]
    pub fn nodes_in(self, trail: &Trail) -> Range<usize> {
        let index = self.key.wrapping_mul(NODES_PER_PROXY).wrapping_sub(trail.first_number()) % MAX_NODES;
        let (index, stride) = (index as usize, NODES_PER_PROXY as usize);
        (if index < stride { 0 } else { index })..trail.nodes().len().min(index + stride)
    }

    /// The squared distance from `position` to the nearest part that it stands for. The newest proxy also stands
    /// for its snake's `head`. All are in fine units.
    #[inline]
    pub fn distance_squared(self, position: IVec2, trail: &Trail, head: IVec2) -> i64 {
        let nodes = self.nodes_in(trail);
        let head = (nodes.end == trail.nodes().len()).then_some(head);
        let parts = nodes.map(|index| to_fine(trail.nodes()[index])).chain(head);
        parts.fold(i64::MAX, |nearest, part| nearest.min(length_squared(part - position)))
    }
}

/// A proxy that a moving snake laid or trimmed.
#[derive(Clone, Copy, Debug)]
pub struct ProxyEdit {
    pub proxy: BodyProxy,
    pub laid: bool,
}
