//! The pellets of one band: how they are stored, and how they land, merge, come to rest and expire.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use krait_proto::PelletId;
use krait_proto::game::pellet_kind;
use krait_proto::geometry::{IVec2, length_squared};
use krait_proto::prefetch::preload;

use super::PelletChange;
use super::block::{PLACES, PelletBlock};
use super::pellet::{Expiry, Pellet};
use crate::sim::world::grid::{Grid, ones};

/// Dropped pellets merge within squares this many bits wide. No cell is smaller.
pub(super) const SQUARE_BITS: u32 = 8;

/// Where a pellet is stored in its band.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Address(u32);

impl Address {
    #[inline(always)]
    pub fn new(block: usize, place: usize) -> Self {
        Self((block * PLACES + place) as u32)
    }

    #[inline(always)]
    pub fn block(self) -> usize {
        self.0 as usize / PLACES
    }

    #[inline(always)]
    pub fn place(self) -> usize {
        self.0 as usize % PLACES
    }
}

/// What pulling a pellet has no need of.
#[derive(Clone, Copy, Debug, Default)]
struct Details {
    id: PelletId,
    worth: u16,
    expiry: Option<Expiry>,
    resting: IVec2,
}

/// A pellet on its way into a cell.
#[derive(Clone, Copy, Debug)]
pub(super) struct Arrival {
    pub pellet: Pellet,
    /// For one that drifted in from another cell, its count of pulled ticks. `None` for a new one.
    pub pulled_ticks: Option<u8>,
}

#[derive(Debug)]
pub(super) struct PelletBand {
    pub grid: Grid,
    pub rows: Range<usize>,
    /// Each cell's first block, and then the further ones of crowded cells.
    pub blocks: Vec<PelletBlock>,
    /// By address.
    details: Vec<Details>,
    /// The first further block that is not in use, or 0. Each links to the next.
    spare: u32,
    /// For each cell, no pellet expires before this tick.
    soonest_expiry: Vec<u64>,
    /// When to look for expired pellets in which cell. An entry is stale unless it matches `soonest_expiry`.
    expiry_queue: BinaryHeap<Reverse<(u64, usize)>>,
    /// Every block with a drifting pellet, some of them twice.
    pub drifting_blocks: Vec<u32>,
    pub count: usize,
    /// How many pellets of a game's own kinds it has ever lost.
    pub removed_of_kinds: u64,
    /// Pellets that land when the tick ends.
    pub arrivals: Vec<Arrival>,
    /// These two are collected after each phase.
    pub changes: Vec<PelletChange>,
    pub expired_points: u64,
}

impl PelletBand {
    pub fn new(grid: Grid, band: usize) -> Self {
        let rows = grid.rows_of_band(band);
        let cells = rows.len() * grid.side();
        // With room for crowded cells, so that growing, which copies the band, is rare.
        let capacity = cells + cells / 4;
        let (mut blocks, mut details) = (Vec::with_capacity(capacity), Vec::with_capacity(capacity * PLACES));
        blocks.extend(grid.origins(rows.clone()).map(PelletBlock::empty));
        details.resize(cells * PLACES, Details::default());
        Self {
            grid,
            rows,
            blocks,
            details,
            spare: 0,
            soonest_expiry: vec![u64::MAX; cells],
            expiry_queue: BinaryHeap::new(),
            drifting_blocks: Vec::new(),
            count: 0,
            removed_of_kinds: 0,
            arrivals: Vec::new(),
            changes: Vec::new(),
            expired_points: 0,
        }
    }

    /// The index of a cell within the band, which is also that of its first block.
    #[inline(always)]
    pub fn cell(&self, column: usize, row: usize) -> usize {
        (row - self.rows.start) * self.grid.side() + column
    }

    #[inline]
    fn cell_at(&self, pixel: IVec2) -> usize {
        self.cell(self.grid.line(pixel.x), self.grid.line(pixel.y))
    }

    #[inline(always)]
    fn next(&self, block: usize) -> Option<usize> {
        Some(self.blocks[block].next as usize).filter(|&next| next != 0)
    }

    #[inline(always)]
    pub fn blocks_of(&self, cell: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(cell), |&block| self.next(block))
    }

    /// The pellets at the places that `bits` names.
    #[inline(always)]
    pub fn pellets_at(&self, block: usize, bits: impl Into<u64>) -> impl Iterator<Item = (Address, Pellet)> {
        ones(bits).map(move |place| Address::new(block, place)).map(|address| (address, self.pellet(address)))
    }

    pub fn pellets(&self) -> impl Iterator<Item = Pellet> {
        let blocks = self.blocks.iter().enumerate();
        blocks.flat_map(|(index, block)| self.pellets_at(index, block.occupied)).map(|(_, pellet)| pellet)
    }

    /// Those that were pulled in the last tick, some of them more than once.
    pub fn drifting(&self) -> impl Iterator<Item = Pellet> {
        let blocks = self.drifting_blocks.iter().map(|&block| block as usize);
        blocks.flat_map(|block| self.pellets_at(block, self.blocks[block].drifting)).map(|(_, pellet)| pellet)
    }

    #[inline(always)]
    pub fn pellet(&self, address: Address) -> Pellet {
        let Details { id, worth, expiry, resting } = self.details[address.0 as usize];
        Pellet {
            position: self.blocks[address.block()].position(address.place(), resting),
            id,
            worth,
            expiry,
            resting,
        }
    }

    /// Loads what [`Self::pellet`] reads beyond the block.
    #[inline(always)]
    pub fn preload_details(&self, address: Address) {
        preload(&self.details[address.0 as usize]);
    }

    /// Makes a pellet's present pixel its resting place.
    pub fn rest(&mut self, address: Address) {
        let pellet = self.pellet(address);
        let (from, to) = (pellet.resting, pellet.pixel());
        self.details[address.0 as usize].resting = to;
        self.blocks[address.block()].pulled_ticks[address.place()] = 0;
        self.changes.extend((from != to).then_some(PelletChange::Moved { id: pellet.id, from, to }));
    }

    /// Takes a pellet out of the game.
    pub fn remove(&mut self, address: Address) -> Pellet {
        let pellet = self.pellet(address);
        self.changes.push(PelletChange::Removed { id: pellet.id, at: pellet.resting });
        self.removed_of_kinds += u64::from(pellet_kind(pellet.id) > 0);
        self.vacate(address, pellet.pixel());
        pellet
    }

    /// Frees an address in the cell that `pixel` is in.
    pub fn vacate(&mut self, address: Address, pixel: IVec2) {
        let (block, cell) = (address.block(), self.cell_at(pixel));
        self.blocks[block].vacate(address.place(), pixel);
        self.count -= 1;
        if block != cell && self.blocks[block].occupied == 0 {
            let before = self.blocks_of(cell).find(|&other| self.next(other) == Some(block));
            let after = std::mem::replace(&mut self.blocks[block].next, self.spare);
            self.blocks[before.expect("a block is in its cell's list")].next = after;
            self.spare = block as u32;
        }
    }

    /// Clears the expired pellets, and lands the arrivals.
    pub fn end_tick(&mut self, tick: u64, drops_per_square: usize) {
        /// Arrivals between asking for a cell and needing it.
        const AHEAD: usize = 8;
        self.expire(tick);
        for index in 0..self.arrivals.len() {
            if let Some(later) = self.arrivals.get(index + AHEAD) {
                PelletBlock::prefetch(&self.blocks[self.cell_at(later.pellet.pixel())]);
            }
            self.land(self.arrivals[index], tick, drops_per_square);
        }
        self.arrivals.clear();
    }

    fn land(&mut self, Arrival { pellet, pulled_ticks }: Arrival, tick: u64, drops_per_square: usize) {
        let (Pellet { position, id, worth, expiry, resting }, cell) = (pellet, self.cell_at(pellet.pixel()));
        if let Some(expiry) = expiry {
            self.schedule_expiry(cell, expiry.tick(tick));
            if let Some(host) = self.merge_target(&pellet, cell, drops_per_square) {
                let host = &mut self.details[host.0 as usize];
                host.worth += worth;
                host.expiry = host.expiry.filter(|own| own.tick(tick) > expiry.tick(tick)).or(Some(expiry));
                self.changes.extend(pulled_ticks.map(|_| PelletChange::Removed { id, at: resting }));
                return self.changes.push(PelletChange::Grew {
                    id: host.id,
                    at: host.resting,
                    worth: host.worth,
                });
            }
        }
        let with_room = self.blocks_of(cell).find(|&block| self.blocks[block].occupied != u16::MAX);
        let index = with_room.unwrap_or_else(|| self.add_block(cell, pellet.pixel()));
        let block = &mut self.blocks[index];
        let place = block.occupied.trailing_ones() as usize;
        block.set_position(place, position);
        block.pulled_ticks[place] = pulled_ticks.unwrap_or(0);
        block.occupied |= 1 << place;
        block.dropped |= u16::from(expiry.is_some()) << place;
        self.details[index * PLACES + place] = Details { id, worth, expiry, resting };
        self.count += 1;
        if pulled_ticks.is_some() {
            block.drifting |= 1 << place;
            self.drifting_blocks.push(index as u32);
        } else {
            self.changes.push(PelletChange::Added { id, at: resting, worth });
        }
    }

    /// In a square that has its fill of dropped pellets, one more joins the nearest that has room for its worth.
    /// Those of a game's own kinds never merge.
    fn merge_target(&self, pellet: &Pellet, cell: usize, drops_per_square: usize) -> Option<Address> {
        let dropped_in = |block: usize| self.blocks[block].dropped;
        if self.blocks_of(cell).map(|block| dropped_in(block).count_ones() as usize).sum::<usize>()
            < drops_per_square
            || pellet_kind(pellet.id) > 0
        {
            return None;
        }
        let in_square = || {
            let dropped = self.blocks_of(cell).flat_map(|block| self.pellets_at(block, dropped_in(block)));
            dropped.filter(|(_, other)| other.pixel() >> SQUARE_BITS == pellet.pixel() >> SQUARE_BITS)
        };
        in_square().nth(drops_per_square - 1)?;
        let hosts = in_square().filter(|(_, other)| {
            other.worth.checked_add(pellet.worth).is_some() && pellet_kind(other.id) == 0
        });
        hosts
            .min_by_key(|(_, other)| length_squared(other.position - pellet.position))
            .map(|(address, _)| address)
    }

    /// Adds an empty block to the end of a cell's list, so that later blocks fill last and are freed first.
    fn add_block(&mut self, cell: usize, pixel: IVec2) -> usize {
        let index = if self.spare == 0 {
            self.blocks.push(PelletBlock::empty(pixel));
            self.details.resize(self.blocks.len() * PLACES, Details::default());
            self.blocks.len() - 1
        } else {
            let index = self.spare as usize;
            self.spare = std::mem::replace(&mut self.blocks[index], PelletBlock::empty(pixel)).next;
            index
        };
        let last = self.blocks_of(cell).last().unwrap_or(cell);
        self.blocks[last].next = index as u32;
        index
    }

    fn schedule_expiry(&mut self, cell: usize, due: u64) {
        if due < self.soonest_expiry[cell] {
            self.soonest_expiry[cell] = due;
            self.expiry_queue.push(Reverse((due, cell)));
        }
    }

    fn expire(&mut self, tick: u64) {
        while let Some(&Reverse((due, cell))) =
            self.expiry_queue.peek().filter(|Reverse((due, _))| *due <= tick)
        {
            self.expiry_queue.pop();
            if self.soonest_expiry[cell] != due {
                continue;
            }
            let (mut soonest, mut next) = (u64::MAX, Some(cell));
            while let Some(block) = next {
                // Read first, since removing a block's last pellet frees it.
                next = self.next(block);
                for address in ones(self.blocks[block].dropped).map(|place| Address::new(block, place)) {
                    match self.details[address.0 as usize].expiry.map_or(u64::MAX, |expiry| expiry.tick(tick))
                    {
                        due if due <= tick => self.expired_points += u64::from(self.remove(address).worth),
                        due => soonest = soonest.min(due),
                    }
                }
            }
            self.soonest_expiry[cell] = u64::MAX;
            self.schedule_expiry(cell, soonest);
        }
    }
}
