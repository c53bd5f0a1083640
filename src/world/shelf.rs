//! Up to sixteen markers of one cell, in two cache lines, searched without a branch.

use bytemuck::cast;
use krait_proto::geometry::{Area, IVec2};
use krait_proto::prefetch::prefetch;
use wide::{f32x4, i32x4, u32x4};

use super::marker::{Marker, NUMBER_BITS};
use super::spots::{self, Spot};

/// No marker has this key, since a marker's number is a multiple of four.
const UNUSED: u32 = u32::MAX;

/// The markers fill it from the start.
#[derive(Clone, Debug)]
#[repr(C, align(64))]
pub(super) struct Shelf {
    spots: [Spot; Self::MARKERS],
    keys: [u32; Self::MARKERS],
}

impl Shelf {
    pub const MARKERS: usize = 16;

    /// For the cell that `pixel` is in.
    pub fn empty(pixel: IVec2) -> Self {
        Self { spots: [Spot::unused(pixel); _], keys: [UNUSED; _] }
    }

    #[inline(always)]
    pub fn prefetch(&self) {
        prefetch(&self.spots);
        prefetch(&self.keys);
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.keys[0] == UNUSED
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.keys[Self::MARKERS - 1] != UNUSED
    }

    /// The first place with `key`, or [`Self::MARKERS`].
    #[inline]
    fn find(&self, key: u32) -> usize {
        let mut matches = 1 << Self::MARKERS;
        for (index, keys) in self.keys.as_chunks().0.iter().enumerate() {
            matches |= u32x4::from_array(*keys).simd_eq(u32x4::splat(key)).to_bitmask() << (4 * index);
        }
        matches.trailing_zeros() as usize
    }

    pub fn holds(&self, marker: Marker) -> bool {
        self.find(marker.key) < Self::MARKERS
    }

    /// `near` is any pixel in or near the cell.
    #[inline]
    pub fn marker(&self, place: usize, near: IVec2) -> Marker {
        Marker { at: self.spots[place].pixel(near), key: self.keys[place] }
    }

    #[inline]
    pub fn markers(&self, near: IVec2) -> impl Iterator<Item = Marker> {
        (0..self.find(UNUSED)).map(move |place| self.marker(place, near))
    }

    #[inline]
    pub fn push(&mut self, marker: Marker) {
        let place = self.find(UNUSED);
        (self.spots[place], self.keys[place]) = (Spot::at(marker.at), marker.key);
    }

    pub fn pop(&mut self, near: IVec2) -> Marker {
        let marker = self.marker(self.find(UNUSED) - 1, near);
        self.remove(marker);
        marker
    }

    #[inline]
    pub fn remove(&mut self, marker: Marker) {
        let (place, last) = (self.find(marker.key), self.find(UNUSED) - 1);
        (self.spots[place], self.keys[place]) = (self.spots[last], self.keys[last]);
        (self.spots[last], self.keys[last]) = (Spot::unused(marker.at), UNUSED);
    }

    /// The squared distances from `pixel` to four of the markers, huge for `slot`'s own.
    #[inline(always)]
    fn gaps(&self, four: usize, pixel: IVec2, slot: u32) -> i32x4 {
        let slots = u32x4::from_array(self.keys.as_chunks().0[four]) >> NUMBER_BITS;
        let own: i32x4 = cast(slots.simd_eq(u32x4::splat(slot)) >> 1u32);
        spots::gaps(&self.spots.as_chunks().0[four], pixel) | own
    }

    /// A bit for each marker nearer than `range_px` that is not `slot`'s.
    #[inline(always)]
    pub fn strangers(&self, pixel: IVec2, slot: u32, range_px: i32) -> u32 {
        let range = i32x4::splat(range_px * range_px);
        let near = |four: usize| self.gaps(four, pixel, slot).simd_lt(range).to_bitmask() << (4 * four);
        near(0) | near(1) | near(2) | near(3)
    }

    /// A bit for each marker in `area`.
    #[inline(always)]
    pub fn inside(&self, area: Area) -> u32 {
        spots::inside(&self.spots, area)
    }

    #[inline(always)]
    pub fn slot(&self, place: usize) -> u32 {
        self.keys[place] >> NUMBER_BITS
    }

    /// Four squared distances, the least of which is to the nearest marker that is not `slot`'s.
    #[inline(always)]
    pub fn nearest_strangers(&self, pixel: IVec2, slot: u32) -> f32x4 {
        let gaps = |four: usize| self.gaps(four, pixel, slot).round_float();
        gaps(0).fast_min(gaps(1)).fast_min(gaps(2).fast_min(gaps(3)))
    }
}
