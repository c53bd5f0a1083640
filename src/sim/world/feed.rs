//! The feed phase. Each chunk's heads find the pellets in their reach; then each band settles its own.

use krait_proto::PelletId;
use rayon::prelude::*;

use super::leads::Forager;
use super::{CHUNK_SLOTS, Pellet, World};
use crate::profile::{self, Phase};

/// A pellet, and the slot of the snake that ate it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Meal {
    pub slot: u32,
    pub pellet: Pellet,
}

impl World {
    /// Lets a snake eat a pellet in the next tick from a little further away, as its client has already shown.
    pub fn claim(&mut self, slot: u32, pellet: PelletId) {
        self.claims.push((slot, pellet));
    }

    pub(super) fn feed(&mut self) {
        self.gather_leads();
        self.settle_tables();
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
            self.food.pending_changes.push(pellet.removed());
            if pellet.is_natural() {
                self.grow_pellet();
            }
        }
    }

    fn gather_leads(&mut self) {
        let (grain, forager) =
            (self.grain(), Forager { laws: &self.laws, snakes: &self.snakes, food: &self.food });
        let chunks = self.leads.par_iter_mut().enumerate().with_min_len(grain);
        chunks.for_each(|(chunk, leads)| forager.search_chunk(chunk, leads));
        for (slot, pellet) in self.claims.drain(..) {
            forager.follow_claim(slot, pellet, &mut self.leads[slot as usize / CHUNK_SLOTS]);
        }
        let cells_per_band = self.food.grid.cells_per_band() as u32;
        for leads in &mut self.leads {
            match &mut self.tables[..] {
                [only] => only.leads.append(leads),
                tables => leads
                    .drain(..)
                    .for_each(|lead| tables[(lead.cell / cells_per_band) as usize].leads.push(lead)),
            }
        }
    }

    fn settle_tables(&mut self) {
        let (grain, size) = (self.grain(), self.food.grid.cells_per_band());
        let bands = (self.food.patches.par_chunks_mut(size), &mut self.tables).into_par_iter().enumerate();
        bands.with_min_len(grain).for_each(|(band, (patches, table))| {
            let _task = profile::task(Phase::Feed);
            table.take_bids(patches, band * size, &self.laws);
            table.settle_the_rest(patches, band * size);
        });
    }
}
