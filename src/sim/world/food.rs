//! All pellets: finding them, and sowing new ones.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use krait_proto::PelletId;
use krait_proto::geometry::{Area, IVec2, to_fine, to_pixel};
use krait_proto::prefetch::{prefetch, prefetch_address, prefetch_all};
use krait_proto::random::Random;
use krait_proto::rules::RulesExt;
use rayon::prelude::*;

use super::grid::{Grid, QUAD_RANGE_PX};
use super::patch::{Expiry, Patch, Pellet};
use super::spots::{MAX_AREA_PX, ones};
use super::{Laws, PelletChange, World};
use crate::profile::{self, Phase};

/// What one band has to do when a tick ends.
#[derive(Debug, Default)]
struct Seedbed {
    pellets: Vec<Pellet>,
    /// When to look for expired pellets in which of the band's patches.
    alarms: BinaryHeap<Reverse<(u64, usize)>>,
    changes: Vec<PelletChange>,
    expired_points: u64,
    /// Pellets that landed without merging, less those that expired.
    growth: isize,
}

/// The pellets of a quad that may be near some pixel: eight bits of [`Patch::near`] for each cell.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Scent {
    pixel: IVec2,
    range_px: i32,
    quad: u32,
    bits: u32,
}

impl Scent {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.bits == 0
    }
}

#[derive(Debug)]
pub struct Food {
    pub(super) grid: Grid,
    pub(super) patches: Vec<Patch>,
    /// The pellets in all patches.
    pub(super) count: usize,
    seedbeds: Vec<Seedbed>,
    /// Those of the last tick, and those since.
    changes: Vec<PelletChange>,
    pub(super) pending_changes: Vec<PelletChange>,
    field: Area,
    drop_life_ticks: u64,
    next_id: u16,
    random: Random,
}

impl Food {
    pub(super) fn new(laws: &Laws, grid: Grid) -> Self {
        Self {
            grid,
            patches: grid.origins().map(Patch::empty).collect(),
            seedbeds: (0..grid.bands()).map(|_| Seedbed::default()).collect(),
            changes: Vec::new(),
            pending_changes: Vec::new(),
            count: 0,
            field: laws.field(),
            drop_life_ticks: laws.rules.ticks(laws.arena.drop_life_ms).into(),
            next_id: 0,
            random: Random::new(laws.seed, u64::MAX),
        }
    }

    /// Visits every pellet in `area`, and some around it, in the order that snapshots want.
    #[inline(always)]
    pub fn scan(&self, area: Area, mut visit: impl FnMut(&Pellet)) {
        self.grid.scan(area, |cell, _| self.patches[cell].pellets().iter().for_each(&mut visit));
    }

    /// Visits just the pellets in `area`, in the same order.
    #[inline(always)]
    pub fn pellets_in(&self, area: Area, mut visit: impl FnMut(&Pellet)) {
        if (area.max - area.min).max_element() > MAX_AREA_PX {
            return self.scan(area, |pellet| _ = area.contains(pellet.pixel()).then(|| visit(pellet)));
        }
        self.grid.runs(area, u64::BITS as usize / Patch::SPOTS, |cells| {
            let (patches, mut inside) = (&self.patches[cells], 0);
            for (index, patch) in patches.iter().enumerate() {
                inside |= u64::from(patch.inside(area)) << (index * Patch::SPOTS);
            }
            for bit in ones(inside) {
                let (pellets, index) = (patches[bit / Patch::SPOTS].pellets(), bit % Patch::SPOTS);
                if index < Patch::SPOTS - 1 {
                    visit(&pellets[index]);
                } else {
                    pellets[index..]
                        .iter()
                        .filter(|pellet| area.contains(pellet.pixel()))
                        .for_each(&mut visit);
                }
            }
        });
    }

    pub fn prefetch_area(&self, area: Area) {
        self.grid.runs(area, 32, |cells| prefetch_all(&self.patches[cells]));
    }

    /// Goes one step further than [`Self::prefetch_area`], which should have had time to work.
    pub fn prefetch_pellets(&self, area: Area) {
        let first = |patch: &Patch| prefetch_address(patch.pellets().as_ptr());
        self.grid.runs(area, 32, |cells| self.patches[cells].iter().for_each(first));
    }

    pub fn changes(&self) -> &[PelletChange] {
        &self.changes
    }

    pub(super) fn publish_changes(&mut self) {
        self.changes.clear();
        self.changes.append(&mut self.pending_changes);
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn pellets(&self) -> impl Iterator<Item = &Pellet> {
        self.patches.iter().flat_map(Patch::pellets)
    }

    /// Starts loading what a look around `pixel` will read.
    #[inline(always)]
    pub fn prefetch(&self, pixel: IVec2) {
        self.grid.four(&self.patches, self.grid.quad(pixel)).into_iter().for_each(prefetch);
    }

    /// Visits the pixel of every pellet nearer than `range_px`, and of some further.
    #[inline(always)]
    pub fn pixels_near(&self, pixel: IVec2, range_px: i32, mut visit: impl FnMut(IVec2)) {
        if range_px > QUAD_RANGE_PX {
            return self.scan(Area::square(pixel, range_px), |pellet| visit(pellet.pixel()));
        }
        let mut scent = self.sniff(pixel, range_px);
        while !scent.is_empty() {
            self.follow(&mut scent, |cell, index| visit(self.patches[cell].pixel(index, pixel)));
        }
    }

    /// Visits every pellet in `area`, and some around it, as its cell and its index there.
    pub(super) fn scan_places(&self, area: Area, mut visit: impl FnMut(usize, usize)) {
        self.grid.scan(area, |cell, _| {
            (0..self.patches[cell].pellets().len()).for_each(|index| visit(cell, index))
        });
    }

    /// `range_px` is at most [`QUAD_RANGE_PX`].
    #[inline(always)]
    pub(super) fn sniff(&self, pixel: IVec2, range_px: i32) -> Scent {
        let quad = self.grid.quad(pixel);
        let patches = self.grid.four(&self.patches, quad);
        let near = |corner: usize| patches[corner].near(pixel, range_px) << (corner * Patch::SPOTS);
        Scent { pixel, range_px, quad: quad as u32, bits: near(0) | near(1) | near(2) | near(3) }
    }

    /// Takes a bit from a scent that has one, and visits each of its pellets as a cell and an index there.
    #[inline(always)]
    pub(super) fn follow(&self, scent: &mut Scent, mut visit: impl FnMut(usize, usize)) {
        let bit = scent.bits.trailing_zeros() as usize;
        scent.bits &= scent.bits - 1;
        let (cell, index) = (self.grid.corner(scent.quad as usize, bit / Patch::SPOTS), bit % Patch::SPOTS);
        if index < Patch::SPOTS - 1 {
            return visit(cell, index);
        }
        for (index, pellet) in self.patches[cell].pellets().iter().enumerate().skip(index) {
            if pellet.pixel().distance_squared(scent.pixel) < scent.range_px.pow(2) {
                visit(cell, index);
            }
        }
    }

    /// Leaves points at a pixel. They land when the tick ends.
    pub(super) fn drop_points(&mut self, pixel: IVec2, mut points: u32, tick: u64) {
        while points > 0 {
            let worth = points.min(u16::MAX.into()) as u16;
            points -= u32::from(worth);
            self.create(pixel, worth, Some(Expiry::at(tick + self.drop_life_ticks)));
        }
    }

    fn create(&mut self, pixel: IVec2, worth: u16, expiry: Option<Expiry>) -> PelletId {
        let (id, position) = (PelletId(self.next_id), to_fine(pixel).clamp(self.field.min, self.field.max));
        self.next_id = self.next_id.wrapping_add(1);
        self.put(Pellet {
            position,
            id,
            worth,
            expiry,
            resting: to_pixel(position),
            pulled_ticks: 0,
            pulled_now: false,
        });
        id
    }

    /// The pellet lands when the tick ends.
    pub(super) fn put(&mut self, pellet: Pellet) {
        prefetch(&self.patches[self.grid.cell(pellet.pixel())]);
        self.seedbeds[self.grid.band(pellet.pixel())].pellets.push(pellet);
    }
}

impl World {
    /// Drops a pellet at once, for setting a scene. It is among the changes of the next tick.
    pub fn place_pellet(&mut self, pixel: IVec2, worth: u16) -> PelletId {
        self.ledger.minted += u64::from(worth);
        let id = self.food.create(pixel, worth, Some(Expiry::at(self.tick + self.food.drop_life_ticks)));
        self.sow();
        id
    }

    /// Adds a natural pellet somewhere. It lands when the tick ends.
    pub(super) fn grow_pellet(&mut self) {
        let (Laws { rules, arena, .. }, random) = (&self.laws, &mut self.food.random);
        let pixel = IVec2::new(random.below(rules.world) as i32, random.below(rules.world) as i32);
        let worth = random.between(arena.food_min_worth.into(), arena.food_max_worth.into()) as u16;
        self.ledger.minted += u64::from(worth);
        self.food.create(pixel, worth, None);
    }

    /// Each band clears its expired pellets and lands its new ones.
    pub(super) fn sow(&mut self) {
        let (grain, tick, most_drops) = (self.grain(), self.tick, self.laws.arena.drops_per_square.into());
        let Food { grid, patches, seedbeds, count, pending_changes, .. } = &mut self.food;
        let size = grid.cells_per_band();
        let bands = (patches.par_chunks_mut(size), &mut *seedbeds).into_par_iter().enumerate();
        bands.with_min_len(grain).for_each(|(band, (patches, seedbed))| {
            let _task = profile::task(Phase::Deaths);
            seedbed.expire(patches, tick);
            for pellet in seedbed.pellets.drain(..) {
                let cell = grid.cell(pellet.pixel()) - band * size;
                let due = pellet.expiry.map_or(u64::MAX, |expiry| expiry.tick(tick));
                if due < patches[cell].soonest_expiry {
                    patches[cell].soonest_expiry = due;
                    seedbed.alarms.push(Reverse((due, cell)));
                }
                seedbed.growth +=
                    isize::from(patches[cell].land(pellet, most_drops, tick, &mut seedbed.changes));
            }
        });
        for seedbed in seedbeds {
            pending_changes.append(&mut seedbed.changes);
            self.ledger.burnt += std::mem::take(&mut seedbed.expired_points);
            *count = count.wrapping_add_signed(std::mem::take(&mut seedbed.growth));
        }
    }
}

impl Seedbed {
    fn expire(&mut self, patches: &mut [Patch], tick: u64) {
        while let Some(&Reverse((_, cell))) = self.alarms.peek().filter(|Reverse((due, _))| *due <= tick) {
            self.alarms.pop();
            // Otherwise an earlier alarm has replaced this one.
            if patches[cell].soonest_expiry <= tick {
                patches[cell].expire(tick, |pellet| {
                    self.expired_points += u64::from(pellet.worth);
                    self.growth -= 1;
                    self.changes.push(pellet.removed());
                });
                let next = Some(patches[cell].soonest_expiry).filter(|&due| due != u64::MAX);
                self.alarms.extend(next.map(|due| Reverse((due, cell))));
            }
        }
    }
}
