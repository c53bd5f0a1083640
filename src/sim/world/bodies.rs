//! Where bodies are: a grid that holds every fourth node of each snake, as a *marker*.
//!
//! Every part of a snake, head included, is within [`Bodies::cover_px`] of one of its markers. Most looks
//! around end with the markers; only a near one leads to the snake's own nodes.

use krait_proto::Rules;
use krait_proto::geometry::{Area, IVec2};
use krait_proto::motion::Trail;
use krait_proto::prefetch::prefetch_all;
use rayon::prelude::*;
use wide::f32x4;

use super::World;
use super::grid::{Grid, QUAD_RANGE_PX, quad_range_px};
use super::loft::Loft;
use super::marker::{Marker, MarkerEdit, NODES_PER_MARKER};
use super::shelf::Shelf;
use super::spots::{MAX_AREA_PX, ones};
use crate::profile::{self, Phase};

/// Edits whose cells load together.
const EDITS_AT_ONCE: usize = 64;

#[derive(Debug)]
pub struct Bodies {
    grid: Grid,
    /// Each cell's first markers. Nineteen cells in twenty of the default room need no more.
    shelves: Vec<Shelf>,
    /// These two have an entry for each band. Edits wait from moving until indexing.
    lofts: Vec<Loft>,
    edits: Vec<Vec<MarkerEdit>>,
    cover_px: i32,
}

impl Bodies {
    pub(super) fn new(rules: &Rules, grid: Grid) -> Self {
        Self {
            grid,
            shelves: grid.origins().map(Shelf::empty).collect(),
            lofts: vec![Loft::default(); grid.bands()],
            edits: vec![Vec::new(); grid.bands()],
            // The extra allows for rounding both ends of a distance to pixels.
            cover_px: NODES_PER_MARKER as i32 * i32::from(rules.segment_spacing) + 3,
        }
    }

    /// No part of a snake is this far from its nearest marker.
    #[inline]
    pub fn cover_px(&self) -> i32 {
        self.cover_px
    }

    #[inline(always)]
    fn loft(&self, cell: usize) -> &Loft {
        &self.lofts[(cell as u32 / self.grid.cells_per_band() as u32) as usize]
    }

    #[inline(always)]
    fn all_shelves(&self, cell: usize) -> impl Iterator<Item = &Shelf> {
        let next = move |shelf: &&Shelf| shelf.link().map(|index| self.loft(cell).shelf(index));
        std::iter::successors(Some(&self.shelves[cell]), next)
    }

    /// Visits every marker in `area`, and some around it.
    #[inline(always)]
    pub fn scan(&self, area: Area, mut visit: impl FnMut(Marker)) {
        self.grid.scan(area, |cell, origin| {
            self.all_shelves(cell).for_each(|shelf| shelf.markers(origin).for_each(&mut visit));
        });
    }

    /// Visits the slot of every marker in `area`.
    #[inline(always)]
    pub fn slots_in(&self, area: Area, mut visit: impl FnMut(u32)) {
        if (area.max - area.min).max_element() > MAX_AREA_PX {
            return self.scan(area, |marker| _ = area.contains(marker.at).then(|| visit(marker.slot())));
        }
        // One loop over the bits of several cells has one end to mispredict.
        self.grid.runs(area, u64::BITS as usize / Shelf::PLACES, |cells| {
            let (shelves, mut inside) = (&self.shelves[cells.clone()], 0);
            for (index, shelf) in shelves.iter().enumerate() {
                inside |= u64::from(shelf.inside(area)) << (index * Shelf::PLACES);
                if shelf.link().is_some() {
                    for shelf in self.loft(cells.start + index).after(shelf) {
                        ones(shelf.inside(area).into()).for_each(|place| visit(shelf.slot(place)));
                    }
                }
            }
            ones(inside).for_each(|bit| visit(shelves[bit / Shelf::PLACES].slot(bit % Shelf::PLACES)));
        });
    }

    pub fn prefetch_area(&self, area: Area) {
        self.grid.runs(area, 16, |cells| prefetch_all(&self.shelves[cells]));
    }

    /// See [`Frame::density`](crate::sim::Frame::density).
    pub fn density(&self, area: Area, columns: usize, counts: &mut [u32]) {
        let squares = IVec2::new(columns as i32, (counts.len() / columns) as i32);
        let scale = squares.as_vec2() / (area.max - area.min + 1).as_vec2();
        counts.fill(0);
        self.scan(area, |marker| {
            if area.contains(marker.at) {
                let square = ((marker.at - area.min).as_vec2() * scale).as_ivec2().min(squares - 1);
                counts[(square.y * squares.x + square.x) as usize] += 1;
            }
        });
    }

    pub fn markers(&self) -> impl Iterator<Item = Marker> {
        self.grid
            .origins()
            .enumerate()
            .flat_map(|(cell, origin)| self.all_shelves(cell).flat_map(move |shelf| shelf.markers(origin)))
    }

    /// Starts loading what a look around `pixel` will read.
    #[inline(always)]
    pub fn prefetch(&self, pixel: IVec2) {
        self.grid
            .four(&self.shelves, self.grid.quad(pixel))
            .into_iter()
            .for_each(|shelf| Shelf::prefetch(shelf));
    }

    /// Visits the markers nearer than `range_px` of every snake but `slot`'s.
    #[inline(always)]
    pub fn strangers(&self, pixel: IVec2, slot: u32, range_px: i32, mut visit: impl FnMut(Marker)) {
        let near = |shelf: &Shelf| u64::from(shelf.strangers(pixel, slot, range_px));
        if range_px > QUAD_RANGE_PX {
            return self.scan(
                Area::square(pixel, range_px),
                #[inline(always)]
                |marker| {
                    if marker.slot() != slot && marker.at.distance_squared(pixel) < range_px.pow(2) {
                        visit(marker);
                    }
                },
            );
        }
        let quad = self.grid.quad(pixel);
        let shelves = self.grid.four(&self.shelves, quad);
        self.beyond(shelves, quad, slot, |shelf| {
            ones(near(shelf)).for_each(|place| visit(shelf.marker(place, pixel)))
        });
        let near = (0..4).fold(0, |bits, corner| bits | near(shelves[corner]) << (corner * Shelf::PLACES));
        ones(near)
            .for_each(|place| visit(shelves[place / Shelf::PLACES].marker(place % Shelf::PLACES, pixel)));
    }

    /// The distance in pixels to the nearest marker of any snake but `slot`'s, or `range_px` if that is less.
    pub fn nearest_stranger(&self, pixel: IVec2, slot: u32, range_px: i32) -> i32 {
        let mut nearest = f32x4::splat((range_px * range_px) as f32);
        self.grid.scan(Area::square(pixel, range_px), |cell, _| {
            self.all_shelves(cell)
                .for_each(|shelf| nearest = nearest.fast_min(shelf.nearest_strangers(pixel, slot)));
        });
        least_root(nearest)
    }

    /// Like [`Self::nearest_stranger`], but looks beyond `least_px` as far as it can at no more cost.
    #[inline(always)]
    pub fn elbow_room(&self, pixel: IVec2, slot: u32, least_px: i32) -> i32 {
        if least_px > QUAD_RANGE_PX {
            return self.nearest_stranger(pixel, slot, least_px);
        }
        let (quad, mut nearest) = (self.grid.quad(pixel), f32x4::splat(quad_range_px(pixel).pow(2) as f32));
        let mut consider = |shelf: &Shelf| nearest = nearest.fast_min(shelf.nearest_strangers(pixel, slot));
        let shelves = self.grid.four(&self.shelves, quad);
        shelves.into_iter().for_each(&mut consider);
        self.beyond(shelves, quad, slot, consider);
        least_root(nearest)
    }

    /// Visits the further shelves of a quad whose first are `shelves`, but for those that only `slot` is on.
    #[inline(always)]
    fn beyond(&self, shelves: [&Shelf; 4], quad: usize, slot: u32, mut visit: impl FnMut(&Shelf)) {
        let shared = |corner: usize| u64::from(shelves[corner].overflows_with_strangers(slot)) << corner;
        for corner in ones(shared(0) | shared(1) | shared(2) | shared(3)) {
            for shelf in self.loft(self.grid.corner(quad, corner)).after(shelves[corner]) {
                visit(shelf);
            }
        }
    }

    /// Adds a whole body, or takes it out.
    pub(super) fn set(&mut self, slot: u32, trail: &Trail, laid: bool) {
        let numbered = trail
            .nodes()
            .iter()
            .zip(0..)
            .map(|(node, index)| (node, trail.first_number().wrapping_add(index)));
        for (&node, number) in numbered.filter(|&(_, number)| Marker::is_on(number)) {
            let edit = MarkerEdit { marker: Marker::new(slot, number, node), laid };
            self.lofts[self.grid.band(node)].apply(edit, &mut self.shelves[self.grid.cell(node)]);
        }
    }
}

#[inline(always)]
fn least_root(squares: f32x4) -> i32 {
    let [a, b, c, d] = squares.to_array();
    let less = |one: f32, other: f32| if one < other { one } else { other };
    less(less(a, b), less(c, d)).sqrt() as i32
}

impl World {
    /// Each band applies the edits that moving made to its cells.
    pub(super) fn index_bodies(&mut self) {
        let grain = self.grain();
        let Bodies { grid, shelves, lofts, edits, .. } = &mut self.bodies;
        for edit in self.moves.iter().flat_map(|moves| &moves.edits) {
            edits[grid.band(edit.marker.at)].push(*edit);
        }
        let size = grid.cells_per_band();
        let bands = (edits, shelves.par_chunks_mut(size), lofts).into_par_iter();
        bands.enumerate().with_min_len(grain).for_each(|(band, (edits, shelves, loft))| {
            let _task = profile::task(Phase::Index);
            let cell_of = |edit: &MarkerEdit| grid.cell(edit.marker.at) - band * size;
            for edits in edits.chunks(EDITS_AT_ONCE) {
                edits.iter().for_each(|edit| Shelf::prefetch(&shelves[cell_of(edit)]));
                edits.iter().for_each(|edit| loft.prefetch(&shelves[cell_of(edit)]));
                edits.iter().for_each(|edit| loft.apply(*edit, &mut shelves[cell_of(edit)]));
            }
            edits.clear();
        });
    }
}
