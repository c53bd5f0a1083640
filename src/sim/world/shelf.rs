//! Up to fifteen markers of one cell, in two cache lines, searched without a branch.

use bytemuck::cast;
use krait_proto::geometry::{Area, IVec2};
use krait_proto::prefetch::prefetch_address;
use wide::{f32x4, i32x4, u32x4};

use super::marker::{Marker, NUMBER_BITS};
use super::spots::{self, Spot};

/// No marker has this key, since a marker's number is a multiple of four.
const UNUSED: u32 = u32::MAX;
/// The last place holds no marker. Its key is [`UNUSED`], or the index of a further shelf above one of two tags.
const LINK: usize = Shelf::PLACES - 1;
const TAG_BITS: u32 = 2;
/// All further markers are of the same snake as this shelf's last.
const LODGER: u32 = 1;
const ANYONE: u32 = 2;

/// The markers fill it from the start.
#[derive(Clone, Debug)]
#[repr(C, align(64))]
pub(super) struct Shelf {
    spots: [Spot; Self::PLACES],
    keys: [u32; Self::PLACES],
}

impl Shelf {
    pub const PLACES: usize = 16;

    /// For the cell that `pixel` is in.
    pub fn empty(pixel: IVec2) -> Self {
        Self { spots: [Spot::unused(pixel); _], keys: [UNUSED; _] }
    }

    #[inline(always)]
    pub fn prefetch(shelf: *const Self) {
        prefetch_address(shelf);
        prefetch_address(shelf.wrapping_byte_add(std::mem::offset_of!(Self, keys)));
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.keys[0] == UNUSED
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.keys[LINK - 1] != UNUSED
    }

    #[inline]
    fn len(&self) -> usize {
        self.find(UNUSED).min(LINK)
    }

    /// The index of the next shelf in the cell.
    #[inline]
    pub fn link(&self) -> Option<usize> {
        (self.keys[LINK] != UNUSED).then_some((self.keys[LINK] >> TAG_BITS) as usize)
    }

    pub fn relink(&mut self, next: Option<usize>) {
        let tag = if self.tag() == LODGER { LODGER } else { ANYONE };
        self.keys[LINK] = next.map_or(UNUSED, |index| (index as u32) << TAG_BITS | tag);
    }

    #[inline]
    fn tag(&self) -> u32 {
        self.keys[LINK] % (1 << TAG_BITS)
    }

    /// Links to the shelf that has taken a marker of `slot`'s.
    pub fn overflow(&mut self, next: usize, slot: u32) {
        let lodges = (self.tag() != ANYONE) & (self.slot(LINK - 1) == slot);
        self.keys[LINK] = (next as u32) << TAG_BITS | if lodges { LODGER } else { ANYONE };
    }

    /// Whether further shelves may hold a stranger to `slot`. A long snake fills cells by itself, and need not
    /// read those.
    #[inline]
    pub fn overflows_with_strangers(&self, slot: u32) -> bool {
        (self.tag() == ANYONE) | (self.tag() == LODGER) & (self.slot(LINK - 1) != slot)
    }

    /// The first place with `key`, or [`Self::PLACES`].
    #[inline]
    fn find(&self, key: u32) -> usize {
        let mut matches = 1 << Self::PLACES;
        for (index, keys) in self.keys.as_chunks().0.iter().enumerate() {
            matches |= u32x4::from_array(*keys).simd_eq(u32x4::splat(key)).to_bitmask() << (4 * index);
        }
        matches.trailing_zeros() as usize
    }

    pub fn holds(&self, marker: Marker) -> bool {
        self.find(marker.key) < Self::PLACES
    }

    /// `near` is any pixel in or near the cell.
    #[inline]
    pub fn marker(&self, place: usize, near: IVec2) -> Marker {
        Marker { at: self.spots[place].pixel(near), key: self.keys[place] }
    }

    #[inline]
    pub fn markers(&self, near: IVec2) -> impl Iterator<Item = Marker> {
        (0..self.len()).map(move |place| self.marker(place, near))
    }

    #[inline]
    pub fn push(&mut self, marker: Marker) {
        let place = self.len();
        (self.spots[place], self.keys[place]) = (Spot::at(marker.at), marker.key);
    }

    pub fn pop(&mut self, near: IVec2) -> Marker {
        let last = self.len() - 1;
        let marker = self.marker(last, near);
        (self.spots[last], self.keys[last]) = (Spot::unused(near), UNUSED);
        marker
    }

    #[inline]
    pub fn remove(&mut self, marker: Marker) {
        let (place, last) = (self.find(marker.key), self.len() - 1);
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
