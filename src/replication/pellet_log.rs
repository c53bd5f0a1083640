//! The recent edits to the cells of pellets, worked out once for all viewers.
//!
//! A viewer reads the edits near it and nothing else, so a cell that has not changed costs it nothing.

use std::collections::VecDeque;

use krait_proto::PelletId;
use krait_proto::geometry::IVec2;
use krait_proto::prefetch::{preload, preload_all};
use krait_proto::rules::RulesExt;
use krait_proto::snapshot::Pellet;
use krait_proto::snapshot::v2::cells::{BatchWriter, CELL_BITS, Place};

use super::pellet_cells::PelletCells;
use crate::sim::Frame;
use crate::sim::world::PelletChange;

/// How long edits are kept, beyond two snapshots. A viewer that is further behind starts afresh.
const KEPT_MS: u32 = 1500;
/// A tick's edits are filed by bands of rows of cells, this many bits high.
const BAND_BITS: u32 = 3;
/// Changes between asking for a cell and needing it.
const PREFETCH_AHEAD: usize = 8;

#[derive(Clone, Copy, Debug)]
enum Edit {
    Add(Pellet),
    Remove(Place),
    /// To the same cell or a neighbour.
    Move {
        from: Place,
        to: Pellet,
        by: [i16; 2],
    },
}

impl Edit {
    fn cell(&self) -> IVec2 {
        match self {
            Self::Add(pellet) => pellet.at >> CELL_BITS,
            Self::Remove(from) | Self::Move { from, .. } => from.cell,
        }
    }

    /// Writes as much of it as concerns the cells that the client holds.
    #[inline]
    fn write(&self, out: &mut BatchWriter) {
        let held = out.held();
        let holds = |pellet: &Pellet| held.contains(pellet.at >> CELL_BITS);
        match *self {
            Self::Move { from, to, by: [x, y] } if held.contains(from.cell) && holds(&to) => {
                out.shift(from, IVec2::new(x.into(), y.into()))
            }
            Self::Add(to) | Self::Move { to, .. } if holds(&to) => out.add(&to),
            Self::Remove(from) | Self::Move { from, .. } if held.contains(from.cell) => out.remove(from),
            _ => {}
        }
    }
}

/// One tick's edits.
#[derive(Debug, Default)]
struct TickEdits {
    /// In the order in which they apply.
    edits: Vec<Edit>,
    /// Each edit's cell and index, by band.
    by_band: Vec<([u16; 2], u32)>,
    /// Where each band starts in that, and then where the last ends.
    band_starts: Vec<u32>,
}

impl TickEdits {
    /// A counting sort.
    fn file(&mut self, bands: usize) {
        let band = |edit: &Edit| (edit.cell().y >> BAND_BITS) as usize;
        self.band_starts.clear();
        self.band_starts.resize(bands + 1, 0);
        self.edits.iter().for_each(|edit| self.band_starts[band(edit)] += 1);
        (0..bands).for_each(|band| self.band_starts[band + 1] += self.band_starts[band]);
        self.by_band.resize(self.edits.len(), Default::default());
        for (index, edit) in self.edits.iter().enumerate().rev() {
            let start = &mut self.band_starts[band(edit)];
            *start -= 1;
            self.by_band[*start as usize] = (narrow(edit.cell()), index as u32);
        }
    }
}

#[derive(Debug)]
pub(crate) struct PelletLog {
    cells: PelletCells,
    /// Oldest first. The last is that of `tick`.
    ticks: VecDeque<TickEdits>,
    tick: u64,
    kept_ticks: usize,
}

impl PelletLog {
    pub fn new(frame: Frame) -> Self {
        let kept_ticks =
            frame.rules().ticks(KEPT_MS) as usize + 2 * usize::from(frame.rules().ticks_per_snapshot);
        Self { cells: PelletCells::new(frame), ticks: VecDeque::new(), tick: frame.tick(), kept_ticks }
    }

    /// Takes in a frame's changes. Call it for every frame: after a gap it has to start afresh.
    pub fn record(&mut self, frame: Frame) {
        if frame.tick() != self.tick + 1 {
            return *self = Self::new(frame);
        }
        let is_full = self.ticks.len() == self.kept_ticks;
        let mut this_tick = self.ticks.pop_front_if(|_| is_full).unwrap_or_default();
        this_tick.edits.clear();
        let changes = frame.pellet_changes();
        for (index, change) in changes.iter().enumerate() {
            for (ahead, deep) in [(PREFETCH_AHEAD, false), (PREFETCH_AHEAD / 2, true)] {
                changes
                    .get(index + ahead)
                    .into_iter()
                    .for_each(|later| self.cells.prefetch(place_of(later), deep));
            }
            self.apply(*change, &mut this_tick.edits);
        }
        this_tick.file((self.cells.all.end.y >> BAND_BITS) as usize + 1);
        self.ticks.push_back(this_tick);
        self.tick = frame.tick();
    }

    #[inline]
    fn apply(&mut self, change: PelletChange, edits: &mut Vec<Edit>) {
        let mut take =
            |id: PelletId, at| self.cells.remove(id, at).expect("a frame changes only pellets that it had");
        let (from, to) = match change {
            PelletChange::Added { id, at, worth } => (None, Pellet { at, id, worth }),
            PelletChange::Removed { id, at } => return edits.push(Edit::Remove(take(id, at).0)),
            PelletChange::Grew { id, at, worth } => (Some(take(id, at).0), Pellet { at, id, worth }),
            PelletChange::Moved { id, from, to } => {
                let ((place, pellet), by) = (take(id, from), to - from);
                let moved = Pellet { at: to, ..pellet };
                if by.abs().max_element() < 1 << CELL_BITS {
                    self.cells.insert(&moved);
                    return edits.push(Edit::Move { from: place, to: moved, by: [by.x as i16, by.y as i16] });
                }
                (Some(place), moved)
            }
        };
        self.cells.insert(&to);
        edits.extend(from.map(Edit::Remove));
        edits.push(Edit::Add(to));
    }

    /// The tick that the cells are as of.
    pub(super) fn tick(&self) -> u64 {
        self.tick
    }

    pub(super) fn cells(&self) -> &PelletCells {
        &self.cells
    }

    /// Loads the edits of the last so many ticks.
    pub(super) fn preload_newest(&self, ticks: usize) {
        for TickEdits { edits, by_band, band_starts } in self.ticks.iter().rev().take(ticks) {
            edits.iter().for_each(preload);
            by_band.chunks(64).for_each(preload_all);
            preload_all(&band_starts[..]);
        }
    }

    /// Whether it still has every edit since `tick`.
    pub(super) fn reaches(&self, tick: u64) -> bool {
        self.tick - tick <= self.ticks.len() as u64
    }

    /// Writes the edits since `tick`, which it must [reach](Self::reaches), to the cells that `out` holds. It gives
    /// up once they take over `most_bytes`, and tells whether they all fit. `near` is a buffer to work in.
    pub(super) fn write_since(
        &self,
        tick: u64,
        most_bytes: usize,
        near: &mut Vec<u32>,
        out: &mut BatchWriter,
    ) -> bool {
        // A pellet can move in from a neighbouring cell.
        let around = out.held().grown(1).intersection(self.cells.all);
        let [first_band, last_band] = [around.min.y, around.end.y - 1].map(|row| (row >> BAND_BITS) as usize);
        let (min, size) = (narrow(around.min), narrow(around.end - around.min));
        for this_tick in self.ticks.range(self.ticks.len() - (self.tick - tick) as usize..) {
            let [start, end] = [first_band, last_band + 1].map(|band| this_tick.band_starts[band] as usize);
            let is_near =
                |[x, y]: [u16; 2]| (x.wrapping_sub(min[0]) < size[0]) & (y.wrapping_sub(min[1]) < size[1]);
            near.resize(near.len().max(end - start + 1), 0);
            let mut count = 0;
            for &(cell, index) in &this_tick.by_band[start..end] {
                // Written either way and kept only if it is near, since that is hard to predict.
                near[count] = index;
                count += usize::from(is_near(cell));
            }
            near[..count].sort_unstable();
            near[..count].iter().for_each(|&index| this_tick.edits[index as usize].write(out));
            if out.len_bytes() > most_bytes {
                return false;
            }
        }
        true
    }
}

/// No world has more cells to a side than fit this.
#[inline]
fn narrow(cell: IVec2) -> [u16; 2] {
    [cell.x as u16, cell.y as u16]
}

/// The resting place that a change concerns, before it.
#[inline]
fn place_of(change: &PelletChange) -> IVec2 {
    use PelletChange::*;
    let (Added { at, .. } | Removed { at, .. } | Grew { at, .. } | Moved { from: at, .. }) = *change;
    at
}
