//! Where bodies are: a grid that holds every fourth node of each snake, as a *marker*.
//!
//! Every part of a snake, head included, is within [`Bodies::cover_px`] of one of its markers. Most looks
//! around end with the markers; only a near one leads to the snake's own nodes.

use krait_proto::Rules;
use krait_proto::geometry::{Area, IVec2, length_squared, to_fine};
use krait_proto::motion::Trail;
use rayon::prelude::*;

use super::grid::{Band, Grid, Layout};
use super::{MAX_SLOTS, Snakes, World};

const NODES_PER_MARKER: u32 = 4;
const CELL_BITS: u32 = 9;
const NUMBER_BITS: u32 = u32::BITS - MAX_SLOTS.ilog2();
const NUMBER_MASK: u32 = (1 << NUMBER_BITS) - 1;

/// One node of a snake, standing for those around it.
#[derive(Clone, Copy, Debug)]
pub struct Marker {
    /// In pixels.
    pub at: IVec2,
    /// The slot, above the low bits of the node's number.
    key: u32,
}

impl Marker {
    /// The marker on a node, if it has one.
    #[inline]
    pub(super) fn on(slot: u32, number: u32, node: &IVec2) -> Option<Self> {
        number
            .is_multiple_of(NODES_PER_MARKER)
            .then(|| Self { at: *node, key: slot << NUMBER_BITS | number & NUMBER_MASK })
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

#[derive(Debug)]
pub struct Bodies {
    grid: Grid<Marker, CELL_BITS>,
    cover_px: i32,
}

impl Bodies {
    pub(super) fn new(rules: &Rules) -> Self {
        // The extra allows for rounding both ends of a distance to pixels.
        let cover_px = NODES_PER_MARKER as i32 * i32::from(rules.segment_spacing) + 3;
        Self { grid: Grid::new(rules.world), cover_px }
    }

    /// No part of a snake is this far from its nearest marker.
    #[inline]
    pub fn cover_px(&self) -> i32 {
        self.cover_px
    }

    /// Visits every marker in `area`, and some around it.
    #[inline(always)]
    pub fn scan(&self, area: Area, mut visit: impl FnMut(Marker)) {
        self.grid.scan(area, |markers, _, _| markers.iter().for_each(|&marker| visit(marker)));
    }

    /// The distance in pixels to the nearest marker of any snake but `slot`'s, or `range_px` if that is less.
    #[inline]
    pub fn nearest_stranger(&self, pixel: IVec2, slot: u32, range_px: i32) -> i32 {
        let mut nearest = range_px * range_px;
        self.scan(Area::square(pixel, range_px), |marker| {
            let own = i32::from(marker.slot() == slot).wrapping_neg() & i32::MAX;
            nearest = nearest.min(marker.at.distance_squared(pixel) | own);
        });
        (nearest as f32).sqrt() as i32
    }

    pub fn markers(&self) -> impl Iterator<Item = Marker> {
        self.grid.items().copied()
    }

    /// Adds a whole body, or takes it out.
    pub(super) fn set(&mut self, slot: u32, trail: &Trail, laid: bool) {
        let (layout, mut grid) = (self.grid.layout, self.grid.whole());
        for (index, node) in (0..).zip(trail.nodes()) {
            if let Some(marker) = Marker::on(slot, trail.first_number().wrapping_add(index), node) {
                apply(MarkerEdit { marker, laid }, layout, &mut grid);
            }
        }
    }
}

#[inline]
fn apply(MarkerEdit { marker, laid }: MarkerEdit, layout: Layout<CELL_BITS>, band: &mut Band<Marker>) {
    let cell = layout.cell(marker.at);
    let strip = band.strip(cell.strip);
    let mut span = strip.span(cell.column);
    if laid {
        strip.insert(cell.column, span.end, marker);
    } else {
        let index = span.find(|&index| strip.items[index].key == marker.key);
        strip.remove(index.expect("a trimmed marker was laid"));
    }
}

impl World {
    /// Each band applies the edits that moving left for it.
    pub(super) fn index_bodies(&mut self) {
        let (grain, layout) = (self.grain(), self.bodies.grid.layout);
        self.bodies.grid.bands(self.laws.bands).enumerate().with_min_len(grain).for_each(
            |(index, mut band)| {
                for chunk in &self.chunks {
                    chunk.bands[index].edits.iter().for_each(|&edit| apply(edit, layout, &mut band));
                }
            },
        );
    }
}
