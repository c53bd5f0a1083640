//! The feed phase. Each chunk's heads bid for the pellets in their reach; then each band settles its own.

use krait_proto::PelletId;
use rayon::prelude::*;

use super::bids::{Bid, Bidder, Bids};
use super::patch::Patch;
use super::{CHUNK_SLOTS, Pellet, World};
use crate::phase::Phase;
use crate::trace;

/// Counters that tell which bids have no rival. Pellets that share one are merely settled the slow way.
const COUNTERS: usize = 4096;

/// A pellet, and the slot of the snake that ate it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Meal {
    pub slot: u32,
    pub pellet: Pellet,
}

/// One band's lists.
#[derive(Debug, Default)]
pub(super) struct Table {
    bids: Vec<Bid>,
    meals: Vec<Meal>,
    /// Pellets that drifted out of their cells.
    strays: Vec<Pellet>,
}

impl World {
    /// Lets a snake eat a pellet in the next tick from a little further away, as its client has already shown.
    pub fn claim(&mut self, slot: u32, pellet: PelletId) {
        self.claims.push((slot, pellet));
    }

    pub(super) fn feed(&mut self) {
        self.gather_bids();
        self.settle_bids();
        self.meals.clear();
        for table in &mut self.tables {
            self.food.count -= table.meals.len() + table.strays.len();
            self.meals.append(&mut table.meals);
            table.strays.drain(..).for_each(|pellet| self.food.put(pellet));
        }
        for index in 0..self.meals.len() {
            let Meal { slot, pellet } = self.meals[index];
            let score = &mut self.snakes.score[slot as usize];
            *score = score.saturating_add(pellet.worth.into());
            self.snakes.status[slot as usize].resize(*score, &self.laws.rules);
            if pellet.is_natural() {
                self.grow_pellet();
            }
        }
    }

    fn gather_bids(&mut self) {
        let (grain, bidder) =
            (self.grain(), Bidder { laws: &self.laws, snakes: &self.snakes, food: &self.food });
        let chunks = self.bids.par_iter_mut().enumerate().with_min_len(grain);
        chunks.for_each(|(chunk, bids)| bidder.bid_for_chunk(chunk, bids));
        for (slot, pellet) in self.claims.drain(..) {
            bidder.bid_on_claim(slot, pellet, &mut self.bids[slot as usize / CHUNK_SLOTS]);
        }
        let cells_per_band = self.food.grid.cells_per_band() as u32;
        for Bids { made, .. } in &mut self.bids {
            match &mut self.tables[..] {
                [only] => only.bids.append(made),
                tables => {
                    made.drain(..).for_each(|bid| tables[(bid.cell / cells_per_band) as usize].bids.push(bid))
                }
            }
        }
    }

    fn settle_bids(&mut self) {
        let (grain, size) = (self.grain(), self.food.grid.cells_per_band());
        let bands = (self.food.patches.par_chunks_mut(size), &mut self.tables).into_par_iter().enumerate();
        bands.with_min_len(grain).for_each(|(band, (patches, table))| {
            let _span = trace::span(Phase::Feed);
            table.settle_lone_pulls(patches, band * size);
            table.settle_the_rest(patches, band * size);
        });
    }
}

impl Table {
    /// Nine bids in ten have no rival and leave their pellet in its cell, so they need no sorting.
    fn settle_lone_pulls(&mut self, patches: &mut [Patch], first_cell: usize) {
        let counter = |bid: &Bid| (bid.cell as usize * 5 + bid.index as usize * 821) % COUNTERS;
        let mut rivals = [0u8; COUNTERS];
        self.bids.iter().for_each(|bid| rivals[counter(bid)] = rivals[counter(bid)].saturating_add(1));
        self.bids.retain(|bid| {
            let lone = bid.stays & (rivals[counter(bid)] == 1);
            if lone {
                patches[bid.cell as usize - first_cell].shift(bid.index as usize, bid.to);
            }
            !lone
        });
    }

    fn settle_the_rest(&mut self, patches: &mut [Patch], first_cell: usize) {
        let place = |bid: &Bid| u64::from(bid.cell) << 32 | u64::from(bid.index);
        // Last pellet first, so that a removal shifts none that is still to come.
        self.bids.sort_unstable_by_key(|bid| !place(bid));
        for rivals in self.bids.chunk_by(|one, other| place(one) == place(other)) {
            let Some(winner) = rivals.iter().min_by_key(|bid| (bid.rank, bid.slot)) else { continue };
            let (patch, index) = (&mut patches[winner.cell as usize - first_cell], winner.index as usize);
            if winner.eats() {
                self.meals.push(Meal { slot: winner.slot, pellet: patch.remove(index) });
            } else {
                patch.shift(index, winner.to);
                self.strays.extend((!winner.stays).then(|| patch.remove(index)));
            }
        }
        self.bids.clear();
    }
}
