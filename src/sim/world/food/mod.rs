//! All pellets: a grid that finds them, and the making of new ones.

mod band;
mod block;
mod change;
mod eater;
mod magnet;
mod pellet;
mod proximity;
mod resolver;

use krait_proto::game::{FIRST_ID_OF_A_KIND, id_of_kind};
use krait_proto::geometry::{Area, IVec2, to_fine, to_pixel};
use krait_proto::prefetch::{prefetch_all, preload_all};
use krait_proto::random::Random;
use krait_proto::rules::RulesExt;
use krait_proto::{PelletId, Rules};
use rayon::prelude::*;
use wide::f32x4;

use band::{Arrival, PelletBand, SQUARE_BITS};
use block::PelletBlock;
pub use change::PelletChange;
pub use eater::{Eater, HeadHeights};
use pellet::Expiry;
pub use pellet::Pellet;
use proximity::LandingMap;
pub use resolver::Meal;
use resolver::Pickups;

use super::grid::{Bands, Grid, MAX_AREA_PX, MAX_CELL_BITS, least, ones};
use super::{Constants, Parallelism};
use crate::profile::{self, Phase};

/// Cells are the largest that hold at most this many pellets on average, so that few outgrow a block of 16.
const PELLETS_PER_CELL: u64 = 10;

/// A pellet of a game's own kind lasts this long: 25 days at the highest rate.
const TICKS_OF_A_KIND: u64 = 1 << 29;

#[derive(Debug)]
pub struct Food {
    grid: Grid,
    /// These two have an entry for each band.
    bands: Vec<PelletBand>,
    pickups: Vec<Pickups>,
    /// Those of the last whole tick.
    changes: Vec<PelletChange>,
    /// Those since.
    pending_changes: Vec<PelletChange>,
    /// Of the pellets that have landed since heads last moved.
    landings: LandingMap,
    field: Area,
    drop_life_ticks: u64,
    drops_per_square: usize,
    natural_worth: [i32; 2],
    next_id: u16,
    /// How many have been made of the game's own kinds.
    made_of_kinds: u64,
    random: Random,
    /// The points of all pellets that have been made, and of all that have expired.
    pub(super) points_made: u64,
    pub(super) points_expired: u64,
}

impl Food {
    /// With no pellets yet.
    pub(super) fn new(constants: &Constants, slots: u32, bands: Bands) -> Self {
        let Constants { rules, arena, seed, .. } = constants;
        let natural = arena.natural_pellets(rules.world);
        // About one dropped pellet lies around for each snake.
        let area_per_pellet = u64::from(rules.world).pow(2) / u64::from(natural + slots).max(1);
        let cell_bits =
            ((area_per_pellet * PELLETS_PER_CELL).max(1).ilog2() / 2).clamp(SQUARE_BITS, MAX_CELL_BITS);
        let grid = Grid::new(rules.world, cell_bits, bands);
        Self {
            grid,
            bands: (0..bands.count()).map(|band| PelletBand::new(grid, band)).collect(),
            pickups: (0..bands.count()).map(|_| Pickups::default()).collect(),
            changes: Vec::new(),
            pending_changes: Vec::new(),
            landings: LandingMap::new(rules.world),
            field: constants.field(),
            drop_life_ticks: rules.ticks(arena.drop_life_ms).into(),
            drops_per_square: arena.drops_per_square.into(),
            natural_worth: [arena.food_min_worth.into(), arena.food_max_worth.into()],
            next_id: 0,
            made_of_kinds: 0,
            random: Random::new(*seed, u64::MAX),
            points_made: 0,
            points_expired: 0,
        }
    }

    /// For the start of a world.
    pub(super) fn add_natural(&mut self, count: u32, tick: u64) {
        self.fill(0..count, tick, |food, _| food.spawn_pellet());
    }

    /// Makes a pellet for each of `items` and lands it, with no change to publish.
    pub(super) fn fill<T>(
        &mut self,
        items: impl Iterator<Item = T>,
        tick: u64,
        mut make: impl FnMut(&mut Self, T),
    ) {
        let mut items = items.peekable();
        // In batches, so that no list grows larger than a tick will need it.
        while items.peek().is_some() {
            items.by_ref().take(1024).for_each(|item| make(self, item));
            self.land(tick, Parallelism::SERIAL);
            self.pending_changes.clear();
        }
    }

    pub fn count(&self) -> usize {
        self.bands.iter().map(|band| band.count).sum()
    }

    /// How many are of a game's own kinds.
    pub fn count_of_kinds(&self) -> usize {
        (self.made_of_kinds - self.bands.iter().map(|band| band.removed_of_kinds).sum::<u64>()) as usize
    }

    pub fn pellets(&self) -> impl Iterator<Item = Pellet> {
        self.bands.iter().flat_map(PelletBand::pellets)
    }

    /// Those that are not at their resting places, some of them more than once.
    pub fn drifting(&self) -> impl Iterator<Item = Pellet> {
        self.bands.iter().flat_map(PelletBand::drifting).filter(|pellet| pellet.pixel() != pellet.resting)
    }

    /// See [`Frame::pellet_changes`](crate::sim::Frame::pellet_changes).
    pub fn changes(&self) -> &[PelletChange] {
        &self.changes
    }

    /// Visits every block of the cells that meet `area`.
    #[inline(always)]
    fn blocks_in(&self, area: Area, mut visit: impl FnMut(&PelletBand, usize)) {
        self.grid.rows(area, |row, columns| {
            let band = &self.bands[self.grid.band_of_row(row)];
            for column in columns {
                for block in band.blocks_of(band.cell(column, row)) {
                    visit(band, block);
                }
            }
        });
    }

    /// Visits the pellets in `area`.
    #[inline(always)]
    pub fn pellets_in(&self, area: Area, mut visit: impl FnMut(Pellet)) {
        let is_packable = (area.max - area.min).max_element() <= MAX_AREA_PX;
        self.blocks_in(area, |band, index| {
            let block = &band.blocks[index];
            let places = if is_packable { block.pixels.inside(area) } else { block.occupied.into() };
            let pellets = band.pellets_at(index, places).map(|(_, pellet)| pellet);
            pellets.filter(|pellet| is_packable || area.contains(pellet.pixel())).for_each(&mut visit);
        });
    }

    /// Visits the pixel of every pellet nearer than `range_px`.
    #[inline(always)]
    pub fn pixels_within(&self, pixel: IVec2, range_px: i32, mut visit: impl FnMut(IVec2)) {
        self.blocks_in(
            Area::square(pixel, range_px),
            #[inline(always)]
            |band, block| {
                let pixels = &band.blocks[block].pixels;
                for place in ones(pixels.within(pixel, range_px)) {
                    visit(pixels.0[place].pixel(pixel));
                }
            },
        );
    }

    /// The first block of the cell that a pixel is in.
    #[inline(always)]
    fn first_block(&self, pixel: IVec2) -> &PelletBlock {
        let row = self.grid.line(pixel.y);
        let band = &self.bands[self.grid.band_of_row(row)];
        &band.blocks[band.cell(self.grid.line(pixel.x), row)]
    }

    #[inline(always)]
    fn preload_cell(&self, pixel: IVec2) {
        preload_all(self.first_block(pixel));
    }

    /// The distance in pixels to the nearest pellet, up to `range_px`. Gives `None` if that is below `near_px`.
    #[inline(always)]
    fn distance_to_nearest(&self, pixel: IVec2, near_px: i32, range_px: i32) -> Option<i32> {
        if self.first_block(pixel).pixels.within(pixel, near_px) != 0 {
            return None;
        }
        let mut nearest = f32x4::splat(range_px.pow(2) as f32);
        self.blocks_in(
            Area::square(pixel, range_px),
            #[inline(always)]
            |band, block| {
                let squares = |quarter: usize| {
                    band.blocks[block].pixels.distances_squared(quarter, pixel).round_float()
                };
                nearest = nearest
                    .fast_min(squares(0).fast_min(squares(1)).fast_min(squares(2).fast_min(squares(3))));
            },
        );
        Some(least(nearest).sqrt() as i32).filter(|&nearest_px| nearest_px >= near_px)
    }

    /// Starts loading the first block of each cell that meets `area`.
    #[inline]
    pub fn prefetch_area(&self, area: Area) {
        self.grid.rows(area, |row, columns| {
            let band = &self.bands[self.grid.band_of_row(row)];
            prefetch_all(&band.blocks[band.cell(0, row)..][columns]);
        });
    }

    /// Leaves points at a pixel. They land when the tick ends.
    pub(super) fn drop_points(&mut self, pixel: IVec2, mut points: u32, tick: u64) {
        while points > 0 {
            let worth = points.min(u16::MAX.into()) as u16;
            points -= u32::from(worth);
            self.drop_pellet(pixel, worth, tick);
        }
    }

    /// It lands when the tick ends.
    pub(super) fn drop_pellet(&mut self, pixel: IVec2, worth: u16, tick: u64) -> PelletId {
        self.create(pixel, worth, Some(Expiry::at(tick + self.drop_life_ticks)))
    }

    /// Adds a natural pellet somewhere. It lands when the tick ends.
    pub(super) fn spawn_pellet(&mut self) {
        let (side, [least, most]) = (to_pixel(self.field.max).x as u32, self.natural_worth);
        let pixel = IVec2::new(self.random.below(side) as i32, self.random.below(side) as i32);
        let worth = self.random.between(least, most) as u16;
        self.create(pixel, worth, None);
    }

    /// It lands when the tick ends.
    pub(super) fn make_pellet_of_kind(&mut self, pixel: IVec2, worth: u16, kind: u8, tick: u64) {
        self.made_of_kinds += 1;
        let id = id_of_kind(kind, self.made_of_kinds as u16);
        self.create_as(id, pixel, worth, Some(Expiry::at(tick + TICKS_OF_A_KIND)));
    }

    /// An ordinary pellet, which is natural unless it has a `last_tick`. It lands when the tick ends.
    pub(super) fn make_pellet(&mut self, pixel: IVec2, worth: u16, last_tick: Option<u64>) {
        self.create(pixel, worth, last_tick.map(Expiry::at));
    }

    fn create(&mut self, pixel: IVec2, worth: u16, expiry: Option<Expiry>) -> PelletId {
        let id = PelletId(self.next_id);
        self.next_id = (self.next_id + 1) % FIRST_ID_OF_A_KIND;
        self.create_as(id, pixel, worth, expiry);
        id
    }

    fn create_as(&mut self, id: PelletId, pixel: IVec2, worth: u16, expiry: Option<Expiry>) {
        let position = to_fine(pixel).clamp(self.field.min, self.field.max);
        self.points_made += u64::from(worth);
        let pellet = Pellet { position, id, worth, expiry, resting: to_pixel(position) };
        self.bands[self.grid.bands().at(pellet.resting.y)]
            .arrivals
            .push(Arrival { pellet, pulled_ticks: None });
    }

    /// Removes the pellets in `area` that `choose` picks, and gives their count.
    pub(super) fn clear(&mut self, area: Area, mut choose: impl FnMut(&Pellet) -> bool) -> usize {
        let mut chosen = Vec::new();
        self.blocks_in(area, |band, block| {
            let pellets = band.pellets_at(block, band.blocks[block].occupied);
            chosen.extend(pellets.filter(|(_, pellet)| area.contains(pellet.pixel()) && choose(pellet)));
        });
        for &(address, pellet) in &chosen {
            let band = &mut self.bands[self.grid.bands().at(pellet.pixel().y)];
            band.expired_points += u64::from(band.remove(address).worth);
            if pellet.is_natural() {
                self.spawn_pellet();
            }
        }
        chosen.len()
    }

    /// Tells how far any head reaches, from this tick on.
    pub(super) fn set_longest_reach(&mut self, reach_px: i32) {
        self.landings.reach_px = reach_px;
    }

    /// Lets a head eat a pellet from a little further away, in the next [`Self::feed`].
    pub(super) fn claim(&mut self, eater: Eater, pellet: PelletId) {
        let (Area { min, max }, bands) = (eater.reach(), self.grid.bands());
        let pickups = &mut self.pickups[bands.at(min.y)..=bands.at(max.y)];
        pickups.iter_mut().for_each(|pickups| pickups.claims.push((eater, pellet)));
    }

    /// Each band lets heads pull and eat its pellets. `list_eaters` gives it those that may reach it.
    pub(super) fn feed(
        &mut self,
        rules: &Rules,
        parallelism: Parallelism,
        list_eaters: impl Fn(usize, &mut Vec<Eater>) + Sync,
        meals: &mut Vec<Meal>,
    ) {
        parallelism.for_each(
            (&mut self.bands, &mut self.pickups).into_par_iter(),
            |index, (band, pickups)| {
                let _task = profile::task(Phase::Feed);
                resolver::resolve(band, pickups, rules, |eaters| list_eaters(index, eaters));
            },
        );
        self.landings.clear();
        for (index, pickups) in self.pickups.iter_mut().enumerate() {
            meals.append(&mut pickups.meals);
            self.pending_changes.append(&mut self.bands[index].changes);
            for leaver in pickups.leavers.drain(..) {
                self.bands[self.grid.bands().at(leaver.pellet.pixel().y)].arrivals.push(leaver);
            }
        }
    }

    /// Each band clears its expired pellets and lands its new ones.
    pub(super) fn land(&mut self, tick: u64, parallelism: Parallelism) {
        parallelism.for_each(self.bands.par_iter_mut(), |_, band| {
            let _task = profile::task(Phase::Deaths);
            band.end_tick(tick, self.drops_per_square);
        });
        for band in &mut self.bands {
            for change in &band.changes {
                if let &PelletChange::Added { at, .. } = change {
                    self.landings.mark(at);
                }
            }
            self.pending_changes.append(&mut band.changes);
            self.points_expired += std::mem::take(&mut band.expired_points);
        }
    }

    /// Counts the changes since the last tick among that tick's.
    pub(super) fn add_to_changes(&mut self) {
        self.changes.append(&mut self.pending_changes);
    }

    /// Makes the changes so far those of the last tick.
    pub(super) fn publish_changes(&mut self) {
        std::mem::swap(&mut self.changes, &mut self.pending_changes);
        self.pending_changes.clear();
    }
}
