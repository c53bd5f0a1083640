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
/// The first free place is taken, and few cells of a full room need more than these.
const USUAL_PLACES: usize = 5;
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
            _ if self.overflows() && left == EMPTY => *self = Self::of(first, pool, origin),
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

    /// Whether the cell has more snakes than places, so that only its proxies can tell who is in it.
    #[inline(always)]
    pub fn overflows(&self) -> bool {
        self.slots[0] == TOO_MANY
    }

    /// Appends the slots that surely have a proxy in `area` or within a step of it.
    #[inline(always)]
    pub fn list_certain(&self, area: Area, origin: IVec2, slots: &mut Vec<u32>) {
        let ([certain, _], start) = (self.places_in(area, origin), slots.len());
        slots.extend_from_slice(&self.slots);
        let (room, mut count) = (&mut slots[start..][..PLACES], 0);
        let mut keep = |place: usize| {
            // Written either way and kept only if it is wanted, since that is hard to predict.
            room[count % PLACES] = self.slots[place];
            count += certain as usize >> place & 1;
        };
        (0..USUAL_PLACES).for_each(&mut keep);
        if certain >> USUAL_PLACES != 0 {
            (USUAL_PLACES..PLACES).for_each(keep);
        }
        slots.truncate(start + count);
    }

    /// A bit for each other place whose snake may have one there. Only a cell at a corner of `area` has any.
    #[inline(always)]
    pub fn doubtful(&self, area: Area, origin: IVec2) -> u32 {
        self.places_in(area, origin)[1]
    }

    #[inline(always)]
    pub fn slot(&self, place: usize) -> u32 {
        self.slots[place]
    }

    /// A bit for each place whose box meets `area`: for the certain ones, and for the doubtful.
    #[inline(always)]
    fn places_in(&self, area: Area, origin: IVec2) -> [u32; 2] {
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
        let within = bits(boxes.map(|insets| at_most(own, insets, across) | at_most(own, insets, down)));
        [meeting & within, meeting & !within]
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
