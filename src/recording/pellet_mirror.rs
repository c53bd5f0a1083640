//! The writer's copy of the pellets. A delta visits only the cells in which something changed.
//!
//! The file's list of pellets is the cells' lists end to end, row by row. Near pellets are then neighbours,
//! which makes their offsets short.

use std::ops::Range;

use krait_proto::PelletId;
use krait_proto::bits::BitWriter;
use krait_proto::geometry::IVec2;
use krait_proto::snapshot::Pellet;

use super::RecordError;
use super::capture::DriftingPellet;
use super::pellet_coding::EditWriter;
use super::prefix_sums::PrefixSums;
use super::state::MAX_PELLETS;
use crate::sim::world::PelletChange;

/// A cell is 512 px wide.
const CELL_BITS: u32 = 9;

pub(super) struct PelletMirror {
    columns: i32,
    /// Each in order of id. A pellet is where the last frame shows it, which for a drifting one is not its
    /// resting place.
    cells: Vec<Vec<Pellet>>,
    /// Of the cells' lengths. They give a cell's place in the file's list.
    lengths: PrefixSums,
    /// Those of the last frame.
    drifting: Vec<DriftingPellet>,
    /// The cells that the frame being built has touched, each with its part of `before`.
    touched: Vec<(usize, Range<usize>)>,
    is_touched: Vec<bool>,
    /// What those cells held in the frame before.
    before: Vec<Pellet>,
}

impl PelletMirror {
    /// `pellets` are at their resting places.
    pub fn new(world_px: u32, pellets: impl Iterator<Item = Pellet>) -> Self {
        let columns = (world_px >> CELL_BITS) as usize + 1;
        let mut mirror = Self {
            columns: columns as i32,
            cells: vec![Vec::new(); columns * columns],
            lengths: PrefixSums::new(columns * columns),
            drifting: Vec::new(),
            touched: Vec::new(),
            is_touched: vec![false; columns * columns],
            before: Vec::new(),
        };
        for pellet in pellets {
            let cell = mirror.cell_at(pellet.at);
            insert_by_id(&mut mirror.cells[cell], pellet);
            mirror.lengths.add(cell, 1);
        }
        mirror
    }

    /// Applies `changes`, shows `drifting` pellets where they now are, and writes that as a delta.
    pub fn advance(
        &mut self,
        changes: &[PelletChange],
        drifting: &[DriftingPellet],
        out: &mut BitWriter,
    ) -> Result<(), RecordError> {
        self.touched.clear();
        self.before.clear();
        // Changes name pellets by their resting places, so those that had drifted go back there first.
        while let Some(DriftingPellet { id, resting, at }) = self.drifting.pop() {
            self.shift(id, at, resting);
        }
        changes.iter().for_each(|&change| self.apply(change));
        for &pellet in drifting {
            if self.shift(pellet.id, pellet.resting, pellet.at) {
                self.drifting.push(pellet);
            }
        }
        self.write_delta(out);
        if self.len() > MAX_PELLETS { Err(RecordError::TooLarge("pellets")) } else { Ok(()) }
    }

    pub fn write_keyframe(&self, out: &mut BitWriter) {
        let (mut edits, mut previous) = (EditWriter::new(out), IVec2::ZERO);
        for cell in &self.cells {
            edits.replace(&[], cell, || previous);
            previous = cell.last().map_or(previous, |pellet| pellet.at);
        }
        edits.finish();
    }

    fn write_delta(&mut self, out: &mut BitWriter) {
        self.touched.sort_unstable_by_key(|(cell, _)| *cell);
        // `done` is how much of the new list the edits so far have built.
        let (mut edits, mut done) = (EditWriter::new(out), 0);
        for (cell, range) in &self.touched {
            let (before, now) = (&self.before[range.clone()], &self.cells[*cell]);
            self.is_touched[*cell] = false;
            self.lengths.add(*cell, now.len() as i32 - before.len() as i32);
            let start = self.lengths.sum_before(*cell);
            edits.keep(start - done);
            edits.replace(before, now, || self.place_before(start));
            done = start + now.len();
        }
        edits.keep(self.len() - done);
        edits.finish();
    }

    fn len(&self) -> usize {
        self.lengths.sum_before(self.cells.len())
    }

    /// The place of the pellet ahead of `start`, which is where some cell begins in the list; or zero.
    fn place_before(&self, start: usize) -> IVec2 {
        let previous = start.checked_sub(1).and_then(|index| self.cells[self.lengths.locate(index)].last());
        previous.map_or(IVec2::ZERO, |pellet| pellet.at)
    }

    fn apply(&mut self, change: PelletChange) {
        match change {
            // A pellet placed between two ticks may be added when the mirror was made with it already.
            PelletChange::Added { id, at, worth } | PelletChange::Grew { id, at, worth } => {
                self.remove(id, at);
                insert_by_id(self.touch(at), Pellet { at, id, worth });
            }
            PelletChange::Removed { id, at } => self.remove(id, at),
            PelletChange::Moved { id, from, to } => _ = self.shift(id, from, to),
        }
    }

    /// Tells whether the pellet was at `from`.
    fn shift(&mut self, id: PelletId, from: IVec2, to: IVec2) -> bool {
        let stays_in_cell = self.cell_at(from) == self.cell_at(to);
        let cell = self.touch(from);
        let Some(index) = find(cell, id, from) else { return false };
        cell[index].at = to;
        if !stays_in_cell {
            let pellet = cell.remove(index);
            insert_by_id(self.touch(to), pellet);
        }
        true
    }

    fn remove(&mut self, id: PelletId, at: IVec2) {
        let cell = self.touch(at);
        if let Some(index) = find(cell, id, at) {
            cell.remove(index);
        }
    }

    /// The cell at a pixel, for changing. The first touch in a frame saves what it held.
    fn touch(&mut self, at: IVec2) -> &mut Vec<Pellet> {
        let cell = self.cell_at(at);
        if !std::mem::replace(&mut self.is_touched[cell], true) {
            let start = self.before.len();
            self.before.extend_from_slice(&self.cells[cell]);
            self.touched.push((cell, start..self.before.len()));
        }
        &mut self.cells[cell]
    }

    fn cell_at(&self, at: IVec2) -> usize {
        let cell = (at >> CELL_BITS).clamp(IVec2::ZERO, IVec2::splat(self.columns - 1));
        (cell.y * self.columns + cell.x) as usize
    }
}

fn find(cell: &[Pellet], id: PelletId, at: IVec2) -> Option<usize> {
    cell.iter().position(|pellet| pellet.id == id && pellet.at == at)
}

fn insert_by_id(cell: &mut Vec<Pellet>, pellet: Pellet) {
    cell.insert(cell.partition_point(|other| other.id <= pellet.id), pellet);
}

#[cfg(test)]
mod tests {
    use krait_proto::bits::BitReader;

    use super::super::pellet_coding;
    use super::super::pellet_list::PelletList;
    use super::*;

    /// Changes a few pellets in a world that has one every 256 px, and gives the bits written, the pellets that
    /// the writer compared, and those that a reader copied.
    fn cost_of_a_delta(world_px: u32) -> [u64; 3] {
        let side = world_px / 256;
        let place = |number: u32| IVec2::new((number % side) as i32, (number / side) as i32) * 256;
        let pellet = |number: u32| Pellet { at: place(number), id: PelletId(number as u16), worth: 1 };
        let mut mirror = PelletMirror::new(world_px, (0..side * side).map(pellet));
        let (mut out, mut first, mut second) =
            (BitWriter::default(), PelletList::default(), PelletList::default());
        mirror.write_keyframe(&mut out);
        pellet_coding::read(&PelletList::default(), &mut BitReader::new(out.finish()), &mut first).unwrap();

        let [eaten, pulled] = [pellet(side * side / 2), pellet(side * side - 1)];
        let added = Pellet { at: place(2), id: PelletId(0), worth: 9 };
        let changes = [
            PelletChange::Removed { id: eaten.id, at: eaten.at },
            PelletChange::Added { id: added.id, at: added.at, worth: added.worth },
        ];
        let drifting = DriftingPellet { id: pulled.id, resting: pulled.at, at: pulled.at - 5 };
        out.clear();
        mirror.advance(&changes, &[drifting; 2], &mut out).unwrap();
        let (bits, delta) = (out.len_bits() as u64, &mut BitReader::new(out.finish()));
        pellet_coding::read(&first, delta, &mut second).unwrap();

        assert!(second.iter().eq(mirror.cells.iter().flatten()));
        let has = |pellet: Pellet| second.iter().any(|&other| other == pellet);
        assert!(has(added) && has(Pellet { at: drifting.at, ..pulled }) && !has(eaten) && !has(pulled));
        let shared: ahash::AHashSet<*const Pellet> = first.iter().map(std::ptr::from_ref).collect();
        let copied = second.iter().filter(|&pellet| !shared.contains(&std::ptr::from_ref(pellet))).count();
        [bits, mirror.before.len() as u64, copied as u64]
    }

    #[test]
    fn a_delta_costs_about_the_same_among_a_hundred_times_the_still_pellets() {
        let [small, large] = [10_240, 102_400].map(cost_of_a_delta);
        println!("bits, pellets compared and pellets copied: {small:?} and {large:?}");
        assert!(small.iter().zip(large).all(|(&small, large)| large < 2 * small));
        assert!(large[1] <= 12);
    }
}
