//! Every pellet at its resting place, by cell, in the form and order that the wire has.

use krait_proto::PelletId;
use krait_proto::geometry::IVec2;
use krait_proto::prefetch::{prefetch, prefetch_all};
use krait_proto::snapshot::Pellet;
use krait_proto::snapshot::v2::cells::{CELL_BITS, ORDER_BITS, Place, Rectangle, order_in_cell, pellet_in};

use crate::sim::Frame;

/// Cells are stored in square blocks this many bits wide, since most cells of most worlds are empty.
const BLOCK_BITS: u32 = 2;
const WITHIN_BLOCK: i32 = (1 << BLOCK_BITS) - 1;
/// Room in each block beyond the pellets that it starts with, so that few grow later.
const SPARE_PELLETS: usize = 8;
/// A world of more blocks than this, about 130,000 px, gets none, since most of it would never be used.
const MOST_BLOCKS_WITH_SPARE: usize = 1 << 16;

#[derive(Debug)]
pub(super) struct PelletCells {
    /// Each pellet as its cell's number in the block, above its [`order_in_cell`]; rising.
    blocks: Vec<Vec<u64>>,
    /// Blocks in a row.
    side: usize,
    /// The cells that the world has.
    pub all: Rectangle,
}

/// The lowest entry that a pellet in `cell` can have.
#[inline]
fn first_entry(cell: IVec2) -> u64 {
    (((cell.y & WITHIN_BLOCK) << BLOCK_BITS | cell.x & WITHIN_BLOCK) as u64) << ORDER_BITS
}

#[inline]
fn entry(pellet: &Pellet) -> u64 {
    first_entry(pellet.at >> CELL_BITS) | order_in_cell(pellet)
}

/// Where a cell's pellets are in its block.
#[inline]
fn range_of(cell: IVec2, block: &[u64]) -> std::ops::Range<usize> {
    let (first, end) = (first_entry(cell), first_entry(cell) + (1 << ORDER_BITS));
    let start = block.partition_point(|&entry| entry < first);
    start..start + block[start..].iter().take_while(|&&entry| entry < end).count()
}

impl PelletCells {
    pub fn new(frame: Frame) -> Self {
        let last_cell = frame.rules().world as i32 >> CELL_BITS;
        let side = (last_cell >> BLOCK_BITS) as usize + 1;
        let spare = if side * side <= MOST_BLOCKS_WITH_SPARE { SPARE_PELLETS } else { 0 };
        let capacity = frame.pellet_count() / (side * side) + spare;
        let blocks = (0..side * side).map(|_| Vec::with_capacity(capacity)).collect();
        let mut cells =
            Self { blocks, side, all: Rectangle { min: IVec2::ZERO, end: IVec2::splat(last_cell + 1) } };
        for real in frame.pellets() {
            let pellet = Pellet { at: real.resting(), id: real.id, worth: real.worth };
            let block = cells.block_of(pellet.at >> CELL_BITS);
            cells.blocks[block].push(entry(&pellet));
        }
        cells.blocks.iter_mut().for_each(|block| block.sort_unstable());
        cells
    }

    #[inline]
    fn block_of(&self, cell: IVec2) -> usize {
        (cell.y >> BLOCK_BITS) as usize * self.side + (cell.x >> BLOCK_BITS) as usize
    }

    /// A cell's pellets, each as its [`order_in_cell`] with higher bits to ignore.
    #[inline]
    pub fn in_cell(&self, cell: IVec2) -> &[u64] {
        let block = &self.blocks[self.block_of(cell)];
        &block[range_of(cell, block)]
    }

    /// The blocks that meet `cells`, each with its first cell.
    fn blocks_in(&self, cells: Rectangle) -> impl Iterator<Item = (IVec2, &Vec<u64>)> {
        let end = if cells.is_empty() { IVec2::ZERO } else { ((cells.end - 1) >> BLOCK_BITS) + 1 };
        let firsts = Rectangle { min: cells.min >> BLOCK_BITS, end }.cells().map(|block| block << BLOCK_BITS);
        firsts.map(|first| (first, &self.blocks[self.block_of(first)]))
    }

    pub fn pellets_in(&self, cells: Rectangle) -> impl Iterator<Item = Pellet> {
        self.blocks_in(cells).flat_map(move |(first, block)| {
            block.iter().filter_map(move |&entry| {
                let number = (entry >> ORDER_BITS) as i32;
                let cell = first + IVec2::new(number & WITHIN_BLOCK, number >> BLOCK_BITS);
                cells.contains(cell).then(|| pellet_in(cell, entry))
            })
        })
    }

    /// No fewer than the pellets in `cells`, at a fraction of the cost of counting them. It starts loading them too.
    pub fn at_most_in(&self, cells: Rectangle) -> usize {
        self.blocks_in(cells)
            .map(|(_, block)| &block[..])
            .inspect(|&block| prefetch_all(block))
            .map(<[_]>::len)
            .sum()
    }

    /// Starts loading the block of the pellet at a pixel, and with `deep`, once that has had time, its pellets.
    #[inline]
    pub fn prefetch(&self, at: IVec2, deep: bool) {
        let block = &self.blocks[self.block_of(at >> CELL_BITS)];
        if deep { prefetch_all(&block[..]) } else { prefetch(block) }
    }

    #[inline]
    pub fn insert(&mut self, pellet: &Pellet) {
        let (block, new) = (self.block_of(pellet.at >> CELL_BITS), entry(pellet));
        let block = &mut self.blocks[block];
        block.insert(block.partition_point(|&entry| entry < new), new);
    }

    /// Takes a pellet out, and gives the place that it had.
    #[inline]
    pub fn remove(&mut self, id: PelletId, at: IVec2) -> Option<(Place, Pellet)> {
        let (cell, block) = (at >> CELL_BITS, self.block_of(at >> CELL_BITS));
        let block = &mut self.blocks[block];
        let range = range_of(cell, block);
        let is_it = |&entry: &u64| pellet_in(cell, entry).id == id && pellet_in(cell, entry).at == at;
        let index = block[range.clone()].iter().position(is_it)?;
        let place = Place { cell, index: index as u32, count: range.len() as u32 };
        Some((place, pellet_in(cell, block.remove(range.start + index))))
    }
}
