//! Pellets: where they lie, and how they appear, merge and expire.

use std::num::NonZeroU32;

use krait_proto::PelletId;
use krait_proto::geometry::{Area, IVec2, length_squared, to_fine, to_pixel};
use krait_proto::random::Random;
use krait_proto::snapshot::PELLET_CELL_BITS;
use rayon::prelude::*;

use super::grid::{Bands, Grid, Strip};
use super::{Laws, World};

/// The low 31 bits of a tick. No pellet lasts long enough for that to be ambiguous.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Expiry(NonZeroU32);

impl Expiry {
    fn at(tick: u64) -> Self {
        Self(NonZeroU32::MIN | (tick as u32) << 1)
    }

    fn tick(self, now: u64) -> u64 {
        now.wrapping_add_signed((self.0.get().wrapping_sub((now as u32) << 1) as i32 >> 1).into())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pellet {
    /// In fine units, inside the walls.
    pub position: IVec2,
    pub id: PelletId,
    pub worth: u16,
    expiry: Option<Expiry>,
}

impl Pellet {
    /// A natural pellet never expires, and is replaced when eaten.
    pub fn is_natural(&self) -> bool {
        self.expiry.is_none()
    }
}

/// One band's pellets in waiting, and its count of expired points.
#[derive(Debug, Default)]
struct Seedbed {
    pellets: Vec<Pellet>,
    expired: u64,
}

#[derive(Debug)]
pub struct Food {
    /// A cell's pellets are in order of id, as snapshots want them.
    pub(super) grid: Grid<Pellet, PELLET_CELL_BITS>,
    /// For each strip, no pellet in it expires before this tick.
    soonest_expiry: Vec<u64>,
    seedbeds: Vec<Seedbed>,
    bands: Bands,
    field: Area,
    drop_life_ticks: u64,
    next_id: u16,
    random: Random,
}

impl Food {
    pub(super) fn new(laws: &Laws) -> Self {
        let grid = Grid::new(laws.rules.world);
        Self {
            soonest_expiry: vec![u64::MAX; grid.strips.len()],
            grid,
            seedbeds: (0..laws.bands.count).map(|_| Seedbed::default()).collect(),
            bands: laws.bands,
            field: laws.field(),
            drop_life_ticks: laws.rules.ticks(laws.arena.drop_life_ms).into(),
            next_id: 0,
            random: Random::new(laws.seed, u64::MAX),
        }
    }

    /// Visits every pellet in `area`, and some around it, in the order that snapshots want.
    #[inline(always)]
    pub fn scan(&self, area: Area, mut visit: impl FnMut(&Pellet)) {
        self.grid.scan(area, |pellets, _, _| pellets.iter().for_each(&mut visit));
    }

    pub fn pellets(&self) -> impl Iterator<Item = &Pellet> {
        self.grid.items()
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
        let id = PelletId(self.next_id);
        self.next_id = self.next_id.wrapping_add(1);
        self.put(Pellet {
            position: to_fine(pixel).clamp(self.field.min, self.field.max),
            id,
            worth,
            expiry,
        });
        id
    }

    /// The pellet lands when the tick ends.
    pub(super) fn put(&mut self, pellet: Pellet) {
        self.seedbeds[self.bands.of(to_pixel(pellet.position))].pellets.push(pellet);
    }
}

impl World {
    /// Drops a pellet at once, for setting a scene.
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
        let Food { grid, soonest_expiry, seedbeds, bands, .. } = &mut self.food;
        let layout = grid.layout;
        let work = (
            grid.bands(*bands),
            soonest_expiry.par_chunks_mut(layout.strips_per_band(*bands)),
            &mut *seedbeds,
        );
        work.into_par_iter().with_min_len(grain).for_each(|(mut band, soonest_expiry, seedbed)| {
            for (soonest, strip) in soonest_expiry.iter_mut().zip(&mut *band.strips) {
                if *soonest <= tick {
                    *soonest = expire(strip, tick, &mut seedbed.expired);
                }
            }
            for pellet in seedbed.pellets.drain(..) {
                let cell = layout.cell(to_pixel(pellet.position));
                let soonest = &mut soonest_expiry[cell.strip - band.first_strip];
                *soonest = pellet.expiry.map_or(*soonest, |expiry| expiry.tick(tick).min(*soonest));
                land(pellet, band.strip(cell.strip), cell.column, most_drops, tick);
            }
        });
        self.ledger.burnt +=
            seedbeds.iter_mut().map(|seedbed| std::mem::take(&mut seedbed.expired)).sum::<u64>();
    }
}

/// Removes a strip's expired pellets, and gives the tick at which the next one expires.
fn expire(strip: &mut Strip<Pellet>, tick: u64, expired_points: &mut u64) -> u64 {
    let mut soonest = u64::MAX;
    for index in (0..strip.items.len()).rev() {
        match strip.items[index].expiry.map(|expiry| expiry.tick(tick)) {
            Some(due) if due <= tick => *expired_points += u64::from(strip.remove(index).worth),
            due => soonest = soonest.min(due.unwrap_or(u64::MAX)),
        }
    }
    soonest
}

/// In a cell that has its fill of dropped pellets, one more joins the nearest, which lasts as long as either.
fn land(pellet: Pellet, strip: &mut Strip<Pellet>, column: usize, most_drops: usize, tick: u64) {
    let span = strip.span(column);
    let cell = &mut strip.items[span.clone()];
    if !pellet.is_natural()
        && cell.len() >= most_drops
        && cell.iter().filter(|other| !other.is_natural()).count() >= most_drops
        && let Some(host) = cell
            .iter_mut()
            .filter(|other| !other.is_natural() && other.worth.checked_add(pellet.worth).is_some())
            .min_by_key(|other| length_squared(other.position - pellet.position))
    {
        host.worth += pellet.worth;
        host.expiry =
            std::cmp::max_by_key(host.expiry, pellet.expiry, |expiry| expiry.map(|expiry| expiry.tick(tick)));
        return;
    }
    let index = span.start + cell.iter().filter(|other| other.id <= pellet.id).count();
    strip.insert(column, index, pellet);
}
