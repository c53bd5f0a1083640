//! A cell's distinct snakes, each with the box around its proxies there, in one cache line.
//!
//! A view covers dozens of cells and asks only who is in them. Few cells change in a tick, so keeping this list costs
//! less than going through the proxies for every viewer.

use bytemuck::cast;
use krait_proto::geometry::{Area, IVec2};
use wide::{i32x4, u32x4};

use super::CELL_PX;
use super::bucket::CellBucket;
use super::overflow::OverflowPool;
use super::proxy::{BodyProxy, ProxyEdit};
use crate::sim::world::grid::ones;

const PLACES: usize = 8;
/// Boxes are in steps of 4 px, so that a side takes 7 bits.
const STEP_BITS: u32 = 2;
const LAST_STEP: i32 = (CELL_PX >> STEP_BITS) - 1;
const TOP_BITS: u32 = 0x8080_8080;
const NOBODY: u32 = u32::MAX;
/// In the first place, it tells that the cell has more snakes than places.
const TOO_MANY: u32 = u32::MAX - 1;

/// How far a box is from its cell's left, top, right and bottom, in steps.
type Insets = [u8; 4];
/// No query meets it, and any proxy replaces it.
const EMPTY: Insets = [0x80; 4];

#[derive(Clone, Debug)]
#[repr(C, align(64))]
pub(super) struct Residents {
    slots: [u32; PLACES],
    boxes: [Insets; PLACES],
}

#[inline(always)]
fn steps(offset: IVec2) -> IVec2 {
    (offset >> STEP_BITS).clamp(IVec2::ZERO, IVec2::splat(LAST_STEP))
}

#[inline(always)]
fn insets(top_left: IVec2, bottom_right: IVec2) -> Insets {
    [top_left.x, top_left.y, LAST_STEP - bottom_right.x, LAST_STEP - bottom_right.y].map(|steps| steps as u8)
}

impl Residents {
    /// For the cell at `origin`, whose first bucket is `first`.
    pub fn of(first: &CellBucket, pool: &OverflowPool, origin: IVec2) -> Self {
        let mut residents = Self { slots: [NOBODY; _], boxes: [EMPTY; _] };
        let mut add =
            |bucket: &CellBucket| bucket.proxies(origin).for_each(|proxy| residents.add(proxy, origin));
        add(first);
        pool.after(first, add);
        residents
    }

    /// Follows an edit that the cell's buckets have had.
    #[inline]
    pub fn follow(&mut self, edit: ProxyEdit, first: &CellBucket, pool: &OverflowPool, origin: IVec2) {
        if edit.laid {
            return self.add(edit.proxy, origin);
        }
        let (slot, mut left) = (edit.proxy.slot(), EMPTY);
        let mut measure = |bucket: &CellBucket| {
            for place in ones(bucket.of_slot(slot) & ((1 << bucket.count()) - 1)) {
                widen(&mut left, bucket.proxy(place, origin).at - origin);
            }
        };
        measure(first);
        pool.after(first, measure);
        match self.place_of(slot) {
            _ if self.slots[0] == TOO_MANY && left == EMPTY => *self = Self::of(first, pool, origin),
            Some(place) if left == EMPTY => (self.slots[place], self.boxes[place]) = (NOBODY, EMPTY),
            Some(place) => self.boxes[place] = left,
            None => {}
        }
    }

    #[inline]
    fn add(&mut self, proxy: BodyProxy, origin: IVec2) {
        match self.place_of(proxy.slot()).or_else(|| self.place_of(NOBODY)) {
            Some(place) => {
                self.slots[place] = proxy.slot();
                widen(&mut self.boxes[place], proxy.at - origin);
            }
            None => self.slots[0] = TOO_MANY,
        }
    }

    #[inline(always)]
    fn place_of(&self, slot: u32) -> Option<usize> {
        let [low, high]: [u32x4; 2] = cast(self.slots);
        ones(bits([low, high].map(|slots| slots.simd_eq(u32x4::splat(slot))))).next()
    }

    /// Visits the slots that have a proxy in `area` or within a step of it, and tells whether those are all. If not,
    /// only the proxies can tell.
    #[inline(always)]
    pub fn slots_in(&self, area: Area, origin: IVec2, mut visit: impl FnMut(u32)) -> bool {
        let (min, max) = (steps(area.min - origin), steps(area.max - origin));
        let boxes: [u32x4; 2] = cast(self.boxes);
        // Subtracting from bytes whose top bits are set compares four sides at once.
        let at_most = |less: u32x4, more: u32x4, sides: u32| {
            (((more | u32x4::splat(TOP_BITS)) - less) & u32x4::splat(sides)).simd_eq(u32x4::splat(sides))
        };
        let [reach, own] = [insets(max, min), insets(min, max)].map(|sides| u32x4::splat(cast(sides)));
        let meeting = bits(boxes.map(|insets| at_most(insets, reach, TOP_BITS)));
        // A box that crosses a corner of the area may have nothing in that corner.
        let [across, down] = [[0x80, 0, 0x80, 0], [0, 0x80, 0, 0x80]].map(cast::<Insets, u32>);
        let sure = bits(boxes.map(|insets| at_most(own, insets, across) | at_most(own, insets, down)));
        let is_known = (meeting & !sure == 0) & (self.slots[0] != TOO_MANY);
        ones(meeting * u32::from(is_known)).for_each(|place| visit(self.slots[place]));
        is_known
    }
}

#[inline(always)]
fn widen(sides: &mut Insets, offset: IVec2) {
    let point = insets(steps(offset), steps(offset));
    *sides = std::array::from_fn(|side| sides[side].min(point[side]));
}

/// A bit for each place, from a comparison of each half.
#[inline(always)]
fn bits(halves: [u32x4; 2]) -> u32 {
    let [low, high] = halves.map(|half| cast::<_, i32x4>(half).to_bitmask());
    low | high << 4
}
