//! Up to fifteen proxies of one cell, in two cache lines, searched without a branch.

use bytemuck::cast;
use krait_proto::geometry::{Area, IVec2};
use krait_proto::prefetch::prefetch_address;
use wide::{f32x4, i32x4, u32x4};

use super::proxy::{BodyProxy, NUMBER_BITS};
use crate::sim::world::grid::{PackedGroup, PackedPos};

/// The last place holds no proxy. Its key is the bucket's header, which has these fields from the lowest bit:
/// the count of proxies, the flag [`MIXED`], and one more than the index of the next bucket, or 0 for none.
const HEADER: usize = CellBucket::PLACES - 1;
const COUNT_MASK: u32 = 0xf;
/// Unless this is set in a cell's first bucket, all its overflow is of the same snake as that bucket's last proxy.
const MIXED: u32 = 0x10;
const NEXT_SHIFT: u32 = 5;

/// The proxies fill it from the start.
#[derive(Clone, Debug)]
#[repr(C, align(64))]
pub(super) struct CellBucket {
    positions: PackedGroup,
    keys: [u32; Self::PLACES],
}

impl CellBucket {
    pub const PLACES: usize = PackedGroup::PLACES;

    /// For the cell that `pixel` is in.
    pub fn empty(pixel: IVec2) -> Self {
        Self { positions: PackedGroup::unused(pixel), keys: [0; _] }
    }

    #[inline(always)]
    pub fn prefetch(bucket: *const Self) {
        prefetch_address(bucket);
        prefetch_address(bucket.wrapping_byte_add(std::mem::offset_of!(Self, keys)));
    }

    #[inline]
    pub fn count(&self) -> usize {
        (self.keys[HEADER] & COUNT_MASK) as usize
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.count() == HEADER
    }

    /// The index of the cell's next bucket in its band's overflow pool.
    #[inline]
    pub fn next(&self) -> Option<usize> {
        ((self.keys[HEADER] >> NEXT_SHIFT) as usize).checked_sub(1)
    }

    pub fn set_next(&mut self, next: Option<usize>) {
        let link = next.map_or(0, |index| (index as u32 + 1) << NEXT_SHIFT | self.keys[HEADER] & MIXED);
        self.keys[HEADER] = link | self.keys[HEADER] & COUNT_MASK;
    }

    /// Links a full first bucket to the one that has just taken a proxy of `slot`'s.
    pub fn overflow_into(&mut self, next: usize, slot: u32) {
        self.set_next(Some(next));
        self.keys[HEADER] |= MIXED * u32::from(self.slot(HEADER - 1) != slot);
    }

    /// Whether the cell's further buckets may hold another snake than `slot`'s. A long snake fills cells by
    /// itself, and need not read those.
    #[inline]
    pub fn overflows_with_others(&self, slot: u32) -> bool {
        self.next().is_some() & ((self.keys[HEADER] & MIXED != 0) | (self.slot(HEADER - 1) != slot))
    }

    #[inline]
    pub fn find(&self, proxy: BodyProxy) -> Option<usize> {
        let matches = PackedGroup::bits(|quarter| cast(self.keys(quarter).simd_eq(u32x4::splat(proxy.key))));
        Some(matches.trailing_zeros() as usize).filter(|&place| place < self.count())
    }

    /// `near` is any pixel in or near the cell.
    #[inline]
    pub fn proxy(&self, place: usize, near: IVec2) -> BodyProxy {
        BodyProxy { at: self.positions.0[place].pixel(near), key: self.keys[place] }
    }

    #[inline]
    pub fn proxies(&self, near: IVec2) -> impl Iterator<Item = BodyProxy> {
        (0..self.count()).map(move |place| self.proxy(place, near))
    }

    #[inline(always)]
    pub fn slot(&self, place: usize) -> u32 {
        self.keys[place] >> NUMBER_BITS
    }

    #[inline]
    pub fn put(&mut self, place: usize, proxy: BodyProxy) {
        (self.positions.0[place], self.keys[place]) = (PackedPos::at(proxy.at), proxy.key);
    }

    #[inline]
    pub fn push(&mut self, proxy: BodyProxy) {
        self.put(self.count(), proxy);
        self.keys[HEADER] += 1;
    }

    #[inline]
    pub fn pop(&mut self, near: IVec2) -> BodyProxy {
        self.keys[HEADER] -= 1;
        let (last, proxy) = (self.count(), self.proxy(self.count(), near));
        self.positions.0[last] = PackedPos::unused(near);
        proxy
    }

    /// Fills a place with the last proxy.
    #[inline]
    pub fn swap_remove(&mut self, place: usize, near: IVec2) {
        self.put(place, self.proxy(self.count() - 1, near));
        self.pop(near);
    }

    /// A bit for each place that has a proxy of `slot`'s, and maybe for some that have none.
    #[inline(always)]
    pub fn of_slot(&self, slot: u32) -> u64 {
        PackedGroup::bits(|quarter| cast((self.keys(quarter) >> NUMBER_BITS).simd_eq(u32x4::splat(slot))))
            .into()
    }

    #[inline(always)]
    fn keys(&self, quarter: usize) -> u32x4 {
        u32x4::from_array(self.keys.as_chunks().0[quarter])
    }

    /// The squared distances from `pixel` to a quarter of the places, huge for `slot`'s own proxies.
    #[inline(always)]
    fn distances_squared(&self, quarter: usize, pixel: IVec2, slot: u32) -> i32x4 {
        let own: i32x4 = cast((self.keys(quarter) >> NUMBER_BITS).simd_eq(u32x4::splat(slot)) >> 1u32);
        self.positions.distances_squared(quarter, pixel) | own
    }

    /// A bit for each proxy nearer than `range_px` that is not `slot`'s.
    #[inline(always)]
    pub fn others_within(&self, pixel: IVec2, slot: u32, range_px: i32) -> u32 {
        let range = i32x4::splat(range_px * range_px);
        PackedGroup::bits(|quarter| self.distances_squared(quarter, pixel, slot).simd_lt(range))
    }

    /// Appends the slots that have a proxy in `area`. There are few, so each one's proxies are passed over together.
    #[inline(always)]
    pub fn list_slots(&self, area: Area, slots: &mut Vec<u32>) {
        let mut inside = u64::from(self.positions.inside(area));
        while inside != 0 {
            let slot = self.slot(inside.trailing_zeros() as usize);
            slots.push(slot);
            inside &= !self.of_slot(slot);
        }
    }

    /// Four squared distances, the least of which is to the nearest proxy that is not `slot`'s.
    #[inline(always)]
    pub fn nearest_others(&self, pixel: IVec2, slot: u32) -> f32x4 {
        let squares = |quarter: usize| self.distances_squared(quarter, pixel, slot).round_float();
        squares(0).fast_min(squares(1)).fast_min(squares(2).fast_min(squares(3)))
    }

    /// Four squared distances, the least of which is from a line to the nearest proxy. `origin` is the cell's.
    #[inline(always)]
    pub fn nearest_to_line(&self, line: &Line, origin: IVec2) -> f32x4 {
        let [forward, sideways] = [line.way, line.way.perp()].map(|way| PackedPos::at(way).splat());
        let [origin_along, origin_aside] = line.measure(origin).map(f32x4::splat);
        let squares = |quarter: usize| {
            let offsets = self.positions.offsets(quarter, origin);
            let along = offsets.dot(forward).round_float() * (1.0 / Line::UNIT as f32) + origin_along;
            let aside = offsets.dot(sideways).round_float() * (1.0 / Line::UNIT as f32) + origin_aside;
            let beyond = (along.abs() - line.half_length_px).fast_max(f32x4::ZERO);
            // A long line may pass an unused position, so those are masked.
            let places = i32x4::from_array([0, 1, 2, 3]) + i32x4::splat(4 * quarter as i32);
            let unused = places.simd_gt(i32x4::splat(self.count() as i32 - 1)) & i32x4::splat(i32::MAX);
            beyond * beyond + aside * aside + unused.round_float()
        };
        squares(0).fast_min(squares(1)).fast_min(squares(2).fast_min(squares(3)))
    }
}

/// The straight stretch between two pixels.
#[derive(Clone, Copy, Debug)]
pub struct Line {
    pub ends: [IVec2; 2],
    /// Its direction, [`Self::UNIT`] long.
    way: IVec2,
    half_length_px: f32,
}

impl Line {
    const UNIT: i32 = 1 << 14;

    /// The ends must differ.
    pub fn new(from: IVec2, to: IVec2) -> Self {
        let length_px = (to - from).as_vec2().length();
        let way = ((to - from).as_vec2() * (Self::UNIT as f32 / length_px)).as_ivec2();
        Self { ends: [from, to], way, half_length_px: length_px / 2.0 }
    }

    /// How far a pixel is from the line's middle, along it and to the side.
    #[inline(always)]
    fn measure(&self, pixel: IVec2) -> [f32; 2] {
        let offset = (2 * pixel - self.ends[0] - self.ends[1]).as_vec2() * (0.5 / Self::UNIT as f32);
        [self.way.as_vec2().dot(offset), self.way.as_vec2().perp_dot(offset)]
    }
}
