//! Where bodies are: a grid that holds every fourth node of each snake, as a *proxy* for the nodes around it.
//!
//! Every part of a snake, head included, is within [`Bodies::cover_px`] of one of its proxies. Most queries end
//! with the proxies; only a near one leads to the snake's own nodes.

mod bucket;
mod overflow;
mod proxy;
mod residents;

use std::ops::Range;

use krait_proto::Rules;
use krait_proto::geometry::{Area, IVec2};
use krait_proto::motion::Trail;
use krait_proto::prefetch::{prefetch_all, preload_all};
use rayon::prelude::*;
use wide::f32x4;

use bucket::CellBucket;
pub use bucket::Line;
use overflow::OverflowPool;
use proxy::NODES_PER_PROXY;
pub use proxy::{BodyProxy, ProxyEdit};
use residents::Residents;

use super::grid::{Bands, Grid, MAX_AREA_PX, least, ones};
use super::{Head, IndexList, Parallelism};
use crate::profile::{self, Phase};

const CELL_BITS: u32 = 9;
const CELL_PX: i32 = 1 << CELL_BITS;
/// A pixel's *quad*, the two by two cells nearest to it, has everything nearer than this. Most queries need no
/// more, and a fixed shape leaves no branch to mispredict.
const QUAD_RANGE_PX: i32 = CELL_PX / 2;
/// Edits are applied in batches of this size, so that the cells of a batch load together.
const EDITS_AT_ONCE: usize = 64;
/// A grid with fewer cells stays in a core's own cache, and prefetching it would only cost time.
const FEWEST_UNCACHED_CELLS: usize = 4000;
/// About the snakes in a row of cells along a line, with room for one more bucket.
const SLOTS_AT_ONCE: usize = 96;
/// About the cells in a view. Listing each cell's snakes pays once the viewers see as many cells as there are.
const CELLS_PER_VIEWER: usize = 32;

#[derive(Debug)]
pub struct Bodies {
    grid: Grid,
    /// Each cell's first bucket.
    buckets: Vec<CellBucket>,
    /// One for each band.
    pools: Vec<OverflowPool>,
    /// For each cell, or for none until there are viewers enough.
    residents: Vec<Residents>,
    cover_px: i32,
    /// Whether so many cells overflow that it pays to prefetch their further buckets.
    is_crowded: bool,
}

/// The first buckets of a quad, and its top row.
struct Quad<'a>([&'a CellBucket; 4], usize);

impl Bodies {
    pub(super) fn new(rules: &Rules, bands: Bands) -> Self {
        let grid = Grid::new(rules.world, CELL_BITS, bands);
        let mut buckets = Vec::with_capacity(grid.side().pow(2));
        buckets.extend(grid.origins(0..grid.side()).map(CellBucket::empty));
        Self {
            grid,
            buckets,
            pools: vec![OverflowPool::default(); bands.count()],
            residents: Vec::new(),
            // The extra allows for rounding both ends of a distance to pixels.
            cover_px: NODES_PER_PROXY as i32 * i32::from(rules.segment_spacing) + 3,
            is_crowded: false,
        }
    }

    /// Makes [`Self::list_slots`] faster from now on, if that is worth it for so many viewers.
    pub(super) fn prepare_for(&mut self, viewers: usize) {
        if self.residents.is_empty() && viewers * CELLS_PER_VIEWER >= self.buckets.len() {
            let cells = self.buckets.iter().zip(self.grid.origins(0..self.grid.side()));
            let of = |(first, origin): (_, IVec2)| {
                Residents::of(first, self.pool(self.grid.line(origin.y)), origin)
            };
            self.residents = cells.map(of).collect();
        }
    }

    /// No part of a snake is this far from its nearest proxy.
    #[inline]
    pub fn cover_px(&self) -> i32 {
        self.cover_px
    }

    #[inline(always)]
    fn pool(&self, row: usize) -> &OverflowPool {
        &self.pools[self.grid.band_of_row(row)]
    }

    #[inline(always)]
    fn first_buckets(&self, row: usize, columns: Range<usize>) -> &[CellBucket] {
        &self.buckets[row * self.grid.side()..][columns]
    }

    /// Visits every bucket of some cells in a row, with its cell's top left pixel.
    #[inline(always)]
    fn buckets_in(&self, row: usize, columns: Range<usize>, mut visit: impl FnMut(&CellBucket, IVec2)) {
        for (column, first) in columns.clone().zip(self.first_buckets(row, columns)) {
            let origin = self.grid.origin(column, row);
            visit(first, origin);
            self.pool(row).after(first, |bucket| visit(bucket, origin));
        }
    }

    #[inline(always)]
    fn quad(&self, pixel: IVec2) -> Quad<'_> {
        let line = |px: i32| (((px - QUAD_RANGE_PX).max(0) >> CELL_BITS) as usize).min(self.grid.side() - 2);
        let (row, side) = (line(pixel.y), self.grid.side());
        let cells = &self.buckets[row * side + line(pixel.x)..][..side + 2];
        Quad([&cells[0], &cells[1], &cells[side], &cells[side + 1]], row)
    }

    /// Visits the further buckets of a quad, but for those that only `slot` is in.
    #[inline(always)]
    #[allow(clippy::redundant_closure, reason = "a call through `&mut visit` is not inlined")]
    fn overflow_of(&self, &Quad(firsts, row): &Quad, slot: u32, mut visit: impl FnMut(&CellBucket)) {
        let shared = |corner: usize| u32::from(firsts[corner].overflows_with_others(slot)) << corner;
        for corner in ones(shared(0) | shared(1) | shared(2) | shared(3)) {
            self.pool(row + corner / 2).after(
                firsts[corner],
                #[inline(always)]
                |bucket| visit(bucket),
            );
        }
    }

    /// Visits every bucket within `range_px`, for a range that no quad holds.
    #[cold]
    fn buckets_around(&self, pixel: IVec2, range_px: i32, visit: &mut dyn FnMut(&CellBucket)) {
        let area = Area::square(pixel, range_px);
        self.grid.rows(area, |row, columns| self.buckets_in(row, columns, |bucket, _| visit(bucket)));
    }

    /// Visits every proxy in `area`, and some around it.
    #[inline(always)]
    pub fn scan(&self, area: Area, mut visit: impl FnMut(BodyProxy)) {
        self.grid.rows(area, |row, columns| {
            self.buckets_in(row, columns, |bucket, origin| bucket.proxies(origin).for_each(&mut visit));
        });
    }

    /// Appends the slot of every snake with a proxy in `area`, some of them several times, and maybe of some
    /// with one just outside.
    #[inline(always)]
    pub fn list_slots(&self, area: Area, slots: &mut Vec<u32>) {
        if (area.max - area.min).max_element() > MAX_AREA_PX {
            return self.scan(area, |proxy| slots.extend(area.contains(proxy.at).then(|| proxy.slot())));
        }
        let search_proxies = |column: usize, row: usize, slots: &mut Vec<u32>| {
            self.buckets_in(row, column..column + 1, |bucket, _| bucket.list_slots(area, slots));
        };
        let residents = |column: usize, row: usize| {
            self.residents.get(row * self.grid.side() + column).filter(|cell| !cell.overflows())
        };
        let Area { min, max } = area;
        let corners = [min, min.with_x(max.x), min.with_y(max.y), max].map(|corner| {
            let (column, row) = (self.grid.line(corner.x), self.grid.line(corner.y));
            let doubtful =
                residents(column, row).map(|cell| cell.doubtful(area, self.grid.origin(column, row)));
            (column, row, doubtful.unwrap_or_default())
        });
        let in_doubt = || corners.iter().filter(|(_, _, doubtful)| *doubtful != 0);
        let first_bucket = |column: usize, row: usize| &self.buckets[row * self.grid.side() + column];
        in_doubt().for_each(|&(column, row, _)| CellBucket::prefetch(first_bucket(column, row)));
        self.grid.rows(area, |row, columns| {
            for column in columns {
                match residents(column, row) {
                    Some(cell) => cell.list_certain(area, self.grid.origin(column, row), slots),
                    None => search_proxies(column, row, slots),
                }
            }
        });
        in_doubt().for_each(|&(column, row, _)| self.pool(row).prefetch(first_bucket(column, row)));
        for &(column, row, doubtful) in in_doubt() {
            // A snake that has been found elsewhere needs no search.
            let cell = &self.residents[row * self.grid.side() + column];
            if ones(doubtful).any(|place| !slots.contains(&cell.slot(place))) {
                search_proxies(column, row, slots);
            }
        }
    }

    pub fn prefetch_area(&self, area: Area) {
        self.grid.rows(area, |row, columns| match self.residents.is_empty() {
            true => prefetch_all(self.first_buckets(row, columns)),
            false => prefetch_all(&self.residents[row * self.grid.side()..][columns]),
        });
    }

    /// See [`Frame::density`](crate::sim::Frame::density).
    pub fn density(&self, area: Area, columns: usize, counts: &mut [u32]) {
        let squares = IVec2::new(columns as i32, (counts.len() / columns) as i32);
        let scale = squares.as_vec2() / (area.max - area.min + 1).as_vec2();
        let square_of = |pixel: IVec2| {
            let square = ((pixel - area.min).as_vec2() * scale).as_ivec2().min(squares - 1);
            area.contains(pixel).then_some((square.y * squares.x + square.x) as usize)
        };
        counts.fill(0);
        self.grid.rows(area, |row, columns| {
            self.buckets_in(row, columns, |bucket, origin| match square_of(origin) {
                Some(square) if square_of(origin + (CELL_PX - 1)) == Some(square) => {
                    counts[square] += bucket.count() as u32;
                }
                _ => bucket
                    .proxies(origin)
                    .filter_map(|proxy| square_of(proxy.at))
                    .for_each(|at| counts[at] += 1),
            });
        });
    }

    /// Whether the world is large enough for prefetching to pay.
    #[inline]
    pub fn outgrows_cache(&self) -> bool {
        self.buckets.len() >= FEWEST_UNCACHED_CELLS
    }

    /// Calls `visit` for each of some snakes, having asked in good time for the cells around its head.
    #[inline(always)]
    pub fn for_each_head(&self, list: &IndexList, heads: &[Head], visit: impl FnMut(usize)) {
        let depths = if !self.outgrows_cache() {
            0
        } else if self.is_crowded {
            3
        } else {
            1
        };
        list.for_each_prefetched::<3>(
            #[inline(always)]
            |index, depth| {
                if depth < depths {
                    self.prefetch(&heads[index], depth);
                }
            },
            visit,
        );
    }

    /// Starts loading the bucket that is `depth` links into each cell of a head's quad.
    #[inline(always)]
    fn prefetch(&self, head: &Head, depth: usize) {
        let Quad(firsts, row) = self.quad(head.pixel());
        for (corner, first) in firsts.into_iter().enumerate() {
            match depth {
                0 => CellBucket::prefetch(first),
                1 => self.pool(row + corner / 2).prefetch(first),
                _ => self.pool(row + corner / 2).prefetch_second(first),
            }
        }
    }

    /// Visits the proxies nearer than `range_px` of every snake but `slot`'s.
    #[inline(always)]
    pub fn others_within(&self, pixel: IVec2, slot: u32, range_px: i32, mut visit: impl FnMut(BodyProxy)) {
        const PLACES: usize = CellBucket::PLACES;
        let near = |bucket: &CellBucket| u64::from(bucket.others_within(pixel, slot, range_px));
        let quad = self.quad(pixel);
        let mut visit_bucket = inlined(
            #[inline(always)]
            |bucket: &CellBucket| {
                for place in ones(near(bucket)) {
                    visit(bucket.proxy(place, pixel));
                }
            },
        );
        if range_px > QUAD_RANGE_PX {
            return self.buckets_around(pixel, range_px, &mut visit_bucket);
        }
        self.overflow_of(&quad, slot, visit_bucket);
        let [a, b, c, d] = quad.0;
        for bit in ones(near(a) | near(b) << PLACES | near(c) << (2 * PLACES) | near(d) << (3 * PLACES)) {
            visit(quad.0[bit / PLACES].proxy(bit % PLACES, pixel));
        }
    }

    /// A distance in pixels that no proxy of any snake but `slot`'s is within. It is that to the nearest one, or
    /// else at least `range_px`.
    #[inline(always)]
    pub fn distance_to_others(&self, pixel: IVec2, slot: u32, range_px: i32) -> i32 {
        let range_px = range_px.max(quad_range_px(pixel));
        let mut nearest = f32x4::splat(range_px.pow(2) as f32);
        if range_px > quad_range_px(pixel) {
            let mut wide = nearest;
            self.buckets_around(pixel, range_px, &mut |bucket| {
                wide = wide.fast_min(bucket.nearest_others(pixel, slot))
            });
            return least(wide).sqrt() as i32;
        }
        let quad = self.quad(pixel);
        for bucket in quad.0 {
            nearest = nearest.fast_min(bucket.nearest_others(pixel, slot));
        }
        self.overflow_of(
            &quad,
            slot,
            #[inline(always)]
            |bucket| nearest = nearest.fast_min(bucket.nearest_others(pixel, slot)),
        );
        least(nearest).sqrt() as i32
    }

    /// Starts loading the first cells that [`Self::distance_to_line`] will read.
    pub fn prefetch_line(&self, line: &Line) {
        for (row, columns) in self.grid.rows_along(line.ends, 0).take(2) {
            self.first_buckets(row, columns).iter().take(2).for_each(|bucket| CellBucket::prefetch(bucket));
        }
    }

    /// The distance in pixels from a line to the nearest proxy, up to `range_px`. Gives `None` as soon as that
    /// is known to be `too_near_px` or less.
    pub fn distance_to_line(&self, line: &Line, too_near_px: i32, mut range_px: i32) -> Option<i32> {
        // The few cells that the line itself crosses are enough to rule out most lines.
        for has_margin in [false, true] {
            let margin_px = range_px * i32::from(has_margin);
            for (row, columns) in self.grid.rows_along(line.ends, margin_px) {
                for column in columns {
                    let mut nearest = f32x4::splat((range_px * range_px) as f32);
                    self.buckets_in(row, column..column + 1, |bucket, origin| {
                        nearest = nearest.fast_min(bucket.nearest_to_line(line, origin));
                    });
                    range_px = least(nearest).sqrt() as i32;
                    if range_px <= too_near_px {
                        return None;
                    }
                }
            }
        }
        Some(range_px)
    }

    /// Whether `test` holds for some batch of the slots with a proxy near a line: it tries all within `range_px`, and
    /// some more. They come in batches so that their heads can load together.
    pub fn any_near_line(&self, line: &Line, range_px: i32, test: impl Fn(&[u32]) -> bool) -> bool {
        let mut batch = [0; SLOTS_AT_ONCE];
        self.grid.rows_along(line.ends, range_px).any(|(row, columns)| {
            preload_all(self.first_buckets(row, columns.clone()));
            self.first_buckets(row, columns.clone()).iter().for_each(|first| self.pool(row).preload(first));
            let (mut found, mut count, mut last) = (false, 0, u32::MAX);
            self.buckets_in(row, columns, |bucket, _| {
                if count + CellBucket::PLACES > SLOTS_AT_ONCE {
                    found |= test(&batch[..std::mem::take(&mut count)]);
                }
                for slot in (0..bucket.count()).map(|place| bucket.slot(place)) {
                    batch[count] = slot;
                    count += usize::from(std::mem::replace(&mut last, slot) != slot);
                }
            });
            found || test(&batch[..count])
        })
    }

    /// Adds a whole body, or takes it out.
    pub(super) fn set(&mut self, slot: u32, trail: &Trail, laid: bool) {
        let first = trail.first_number().wrapping_neg() % NODES_PER_PROXY;
        let indexes = (first..trail.nodes().len() as u32).step_by(NODES_PER_PROXY as usize);
        let proxies = indexes.map(|index| {
            BodyProxy::new(slot, trail.first_number().wrapping_add(index), trail.nodes()[index as usize])
        });
        for proxy in proxies {
            let (pool, cell) = (&mut self.pools[self.grid.bands().at(proxy.at.y)], self.grid.cell(proxy.at));
            let (edit, first) = (ProxyEdit { proxy, laid }, &mut self.buckets[cell]);
            pool.apply(edit, first);
            if let Some(residents) = self.residents.get_mut(cell) {
                residents.follow(edit, first, pool, self.grid.origin_of(proxy.at));
            }
        }
    }

    /// The index phase: each band applies the lists of edits that `edits_for` gives it.
    pub(super) fn apply<'a, Lists: Iterator<Item = &'a [ProxyEdit]>>(
        &mut self,
        parallelism: Parallelism,
        edits_for: impl Fn(usize) -> Lists + Sync,
    ) {
        let grid = self.grid;
        let size = grid.rows_of_band(0).len() * grid.side();
        let bands = (self.buckets.par_chunks_mut(size), &mut self.pools).into_par_iter();
        parallelism.for_each(bands, |band, (buckets, pool)| {
            let _task = profile::task(Phase::Index);
            let cell_of = |edit: &ProxyEdit| grid.cell(edit.proxy.at) - band * size;
            for edits in edits_for(band).flat_map(|edits| edits.chunks(EDITS_AT_ONCE)) {
                edits.iter().for_each(|edit| preload_all(&buckets[cell_of(edit)]));
                edits.iter().for_each(|edit| pool.preload(&buckets[cell_of(edit)]));
                edits.iter().for_each(|edit| pool.apply(*edit, &mut buckets[cell_of(edit)]));
            }
        });
        if !self.residents.is_empty() {
            parallelism.for_each(self.residents.par_chunks_mut(size), |band, residents| {
                let _task = profile::task(Phase::Index);
                for &edit in edits_for(band).flatten() {
                    let (cell, origin) = (grid.cell(edit.proxy.at), grid.origin_of(edit.proxy.at));
                    residents[cell - band * size].follow(
                        edit,
                        &self.buckets[cell],
                        &self.pools[band],
                        origin,
                    );
                }
            });
        }
        self.is_crowded = self.pools.iter().map(OverflowPool::size).sum::<usize>() > self.buckets.len() / 2;
    }
}

/// How far the quad of this very pixel reaches: from [`QUAD_RANGE_PX`] to twice that.
#[inline]
fn quad_range_px(pixel: IVec2) -> i32 {
    let within = (pixel + QUAD_RANGE_PX) & (CELL_PX - 1);
    QUAD_RANGE_PX + within.min(CELL_PX - 1 - within).min_element()
}

/// Lets a closure be given an attribute, which a `let` does not.
#[inline(always)]
fn inlined<F: FnMut(&CellBucket)>(visit: F) -> F {
    visit
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quad_has_every_cell_within_its_range() {
        let mut rules = Rules::default();
        rules.world = 4000;
        let bodies = Bodies::new(&rules, Bands::new(4000, 1, 0));
        for x in -100..4200 {
            let pixel = IVec2::new(x, 4000 - x * 7 % 4000);
            bodies.grid.rows(Area::square(pixel, quad_range_px(pixel)), |row, columns| {
                for bucket in bodies.first_buckets(row, columns) {
                    let is_held = bodies.quad(pixel).0.iter().any(|&held| std::ptr::eq(held, bucket));
                    assert!(is_held, "row {row} around {pixel}");
                }
            });
        }
    }
}
