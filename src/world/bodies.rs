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
use super::marker::{Marker, MarkerEdit, NODES_PER_MARKER};
use super::shelf::Shelf;
use super::spots::{MAX_AREA_PX, ones};
use crate::phase::Phase;
use crate::trace;

/// Edits between asking for a cell and needing it.
const EDITS_AHEAD: usize = 12;

#[derive(Debug)]
pub struct Bodies {
    grid: Grid,
    /// Each cell's first markers. Nineteen cells in twenty of the default room need no more.
    shelves: Vec<Shelf>,
    /// Each cell's further shelves. Only a cell's last shelf has room, and no further one is empty.
    overflow: Vec<Vec<Shelf>>,
    /// What each band has yet to apply.
    edits: Vec<Vec<MarkerEdit>>,
    cover_px: i32,
}

impl Bodies {
    pub(super) fn new(rules: &Rules, grid: Grid) -> Self {
        Self {
            grid,
            shelves: grid.origins().map(Shelf::empty).collect(),
            overflow: grid.origins().map(|_| Vec::new()).collect(),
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
    fn all_shelves(&self, cell: usize) -> impl Iterator<Item = &Shelf> {
        let first = &self.shelves[cell];
        std::iter::once(first).chain(if first.is_full() { &self.overflow[cell][..] } else { &[] })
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
        self.grid.runs(area, u64::BITS as usize / Shelf::MARKERS, |cells| {
            let (shelves, mut inside) = (&self.shelves[cells.clone()], 0);
            for (index, shelf) in shelves.iter().enumerate() {
                inside |= u64::from(shelf.inside(area)) << (index * Shelf::MARKERS);
                if shelf.is_full() {
                    for shelf in &self.overflow[cells.start + index] {
                        ones(shelf.inside(area).into()).for_each(|place| visit(shelf.slot(place)));
                    }
                }
            }
            ones(inside).for_each(|bit| visit(shelves[bit / Shelf::MARKERS].slot(bit % Shelf::MARKERS)));
        });
    }

    pub fn prefetch_area(&self, area: Area) {
        self.grid.runs(area, 16, |cells| prefetch_all(&self.shelves[cells]));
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
        self.grid.four(&self.shelves, self.grid.quad(pixel)).into_iter().for_each(Shelf::prefetch);
    }

    /// Visits the markers nearer than `range_px` of every snake but `slot`'s.
    #[inline(always)]
    pub fn strangers(&self, pixel: IVec2, slot: u32, range_px: i32, mut visit: impl FnMut(Marker)) {
        let quad = self.grid.quad(pixel);
        let shelves = self.grid.four(&self.shelves, quad);
        let near = |shelf: &Shelf| u64::from(shelf.strangers(pixel, slot, range_px));
        let mut visit_shelf =
            |shelf: &Shelf| ones(near(shelf)).for_each(|place| visit(shelf.marker(place, pixel)));
        if range_px > QUAD_RANGE_PX {
            return self.grid.scan(Area::square(pixel, range_px), |cell, _| {
                self.all_shelves(cell).for_each(&mut visit_shelf)
            });
        }
        self.beyond(shelves, quad, visit_shelf);
        let near = (0..4).fold(0, |bits, corner| bits | near(shelves[corner]) << (corner * Shelf::MARKERS));
        ones(near)
            .for_each(|place| visit(shelves[place / Shelf::MARKERS].marker(place % Shelf::MARKERS, pixel)));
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
        self.beyond(shelves, quad, consider);
        least_root(nearest)
    }

    /// Visits the further shelves of a quad whose first are `shelves`.
    #[inline(always)]
    fn beyond(&self, shelves: [&Shelf; 4], quad: usize, mut visit: impl FnMut(&Shelf)) {
        let full = (0..4).fold(0, |bits, corner| bits | u64::from(shelves[corner].is_full()) << corner);
        ones(full)
            .for_each(|corner| self.overflow[self.grid.corner(quad, corner)].iter().for_each(&mut visit));
    }

    /// Adds a whole body, or takes it out.
    pub(super) fn set(&mut self, slot: u32, trail: &Trail, laid: bool) {
        for (index, node) in (0..).zip(trail.nodes()) {
            if let Some(marker) = Marker::on(slot, trail.first_number().wrapping_add(index), node) {
                let cell = self.grid.cell(marker.at);
                apply(MarkerEdit { marker, laid }, &mut self.shelves[cell], &mut self.overflow[cell]);
            }
        }
    }
}

#[inline(always)]
fn least_root(squares: f32x4) -> i32 {
    let [a, b, c, d] = squares.to_array();
    let less = |one: f32, other: f32| if one < other { one } else { other };
    less(less(a, b), less(c, d)).sqrt() as i32
}

#[inline]
fn apply(MarkerEdit { marker, laid }: MarkerEdit, first: &mut Shelf, overflow: &mut Vec<Shelf>) {
    if !first.is_full() || (!laid && overflow.is_empty()) {
        return if laid { first.push(marker) } else { first.remove(marker) };
    }
    if overflow.last().is_none_or(Shelf::is_full) && laid {
        overflow.push(Shelf::empty(marker.at));
    }
    let (last, full) = overflow.split_last_mut().expect("the cell overflows");
    if laid {
        return last.push(marker);
    }
    match full.iter_mut().chain([first]).find(|shelf| shelf.holds(marker)) {
        Some(shelf) => {
            shelf.remove(marker);
            shelf.push(last.pop(marker.at));
        }
        None => last.remove(marker),
    }
    overflow.pop_if(|last| last.is_empty());
}

impl World {
    /// Each band applies the edits that moving made to its cells.
    pub(super) fn index_bodies(&mut self) {
        let grain = self.grain();
        let Bodies { grid, shelves, overflow, edits, .. } = &mut self.bodies;
        for edit in self.moves.iter().flat_map(|moves| &moves.edits) {
            edits[grid.band(edit.marker.at)].push(*edit);
        }
        let size = grid.cells_per_band();
        let bands = (edits, shelves.par_chunks_mut(size), overflow.par_chunks_mut(size)).into_par_iter();
        bands.enumerate().with_min_len(grain).for_each(|(band, (edits, shelves, overflow))| {
            let _span = trace::span(Phase::Index);
            let cell_of = |edit: &MarkerEdit| grid.cell(edit.marker.at) - band * size;
            for (index, edit) in edits.iter().enumerate() {
                if let Some(later) = edits.get(index + EDITS_AHEAD) {
                    shelves[cell_of(later)].prefetch();
                }
                let cell = cell_of(edit);
                apply(*edit, &mut shelves[cell], &mut overflow[cell]);
            }
            edits.clear();
        });
    }
}
