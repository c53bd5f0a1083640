//! The nodes that a head has left behind.

use std::collections::VecDeque;

use crate::geometry::IVec2;
use crate::random::mix;
use crate::{Rules, SteeringMode};

/// Room that a new body has for growing.
const SPARE_NODES: usize = 12;

/// A snake's body: nodes on whole pixels, which never move. Laying one at the head and trimming one from the
/// tail cost the same at any length.
#[derive(Clone, Debug, Default)]
pub struct Trail {
    /// Oldest first.
    nodes: VecDeque<IVec2>,
    /// The number that the next node gets. It wraps.
    next_number: u32,
    /// The path from the oldest node to the newest.
    length_px: u32,
}

impl Trail {
    /// An empty trail whose first node gets `number`.
    pub fn numbered_from(number: u32) -> Self {
        Self { next_number: number, ..Self::default() }
    }

    /// Oldest first.
    #[inline]
    pub fn nodes(&self) -> &VecDeque<IVec2> {
        &self.nodes
    }

    /// The number that the next node gets. Numbers count up from the tail, and wrap.
    #[inline]
    pub fn next_number(&self) -> u32 {
        self.next_number
    }

    /// The number of the oldest node.
    #[inline]
    pub fn first_number(&self) -> u32 {
        self.next_number.wrapping_sub(self.nodes.len() as u32)
    }

    /// Replaces the body with `nodes`, oldest first. Their numbers go on from the last body's.
    pub fn reset(&mut self, nodes: impl IntoIterator<Item = IVec2>, rules: &Rules) {
        let nodes = nodes.into_iter();
        let count = nodes.size_hint().0;
        self.nodes.clear();
        self.nodes.reserve_exact(count + SPARE_NODES);
        // Each starts somewhere else in its ring, or long trails of one age would share a few sets of the cache.
        for _ in 0..mix(self.next_number.into()) as usize % count.max(1) {
            self.nodes.push_back(IVec2::ZERO);
            self.nodes.pop_front();
        }
        self.length_px = 0;
        for node in nodes {
            self.lay(node, rules);
        }
    }

    /// Adds a node at the head, and gives its number.
    #[inline]
    pub fn lay(&mut self, node: IVec2, rules: &Rules) -> u32 {
        if let Some(newest) = self.nodes.back() {
            self.length_px = self.length_px.wrapping_add(gap_px(newest, &node, rules));
        }
        self.nodes.push_back(node);
        let number = self.next_number;
        self.next_number = number.wrapping_add(1);
        number
    }

    /// Drops the nodes that a body of `segments` does not reach, handing each to `dropped` with its number.
    /// A body that is still too short drops none, so a growing snake's tail holds still.
    #[inline]
    pub fn trim(&mut self, segments: u16, rules: &Rules, mut dropped: impl FnMut(u32, &IVec2)) {
        let wanted_px = u32::from(segments - 1) * u32::from(rules.segment_spacing);
        while self.nodes.len() > 2 {
            let shorter_px = self.length_px.wrapping_sub(gap_px(&self.nodes[0], &self.nodes[1], rules));
            if shorter_px < wanted_px {
                break;
            }
            dropped(self.first_number(), &self.nodes[0]);
            self.nodes.pop_front();
            self.length_px = shorter_px;
        }
    }
}

/// The path between neighbouring nodes. They come by reference so that free steering never loads them.
#[inline]
fn gap_px(from: &IVec2, to: &IVec2, rules: &Rules) -> u32 {
    match rules.steering {
        SteeringMode::Free => rules.segment_spacing.into(),
        SteeringMode::Pivot => from.manhattan_distance(*to),
    }
}
