//! The feed phase. Each chunk's heads bid for the pellets in their reach; then each band settles its own.

use krait_proto::geometry::{FINE, IVec2, length_squared};
use krait_proto::{PelletId, Rules};
use rayon::prelude::*;

use super::food::Scent;
use super::patch::Patch;
use super::{CHUNK_SLOTS, Food, Laws, Life, Pellet, Snakes, World};

/// Heads between asking for their cells and needing them.
const HEADS_AHEAD: usize = 8;
/// Scents gathered before they are followed: enough for their cache misses to overlap.
const SCENTS_AT_ONCE: usize = 32;
/// A distance between pixels is within this of that between the fine positions that round to them.
const ROUNDING_PX: i32 = 2;
const ONLY_PULLS: u64 = 1 << 63;

/// A pellet, and the slot of the snake that ate it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Meal {
    pub slot: u32,
    pub pellet: Pellet,
}

/// One head's hold on one pellet.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bid {
    cell: u32,
    /// The pellet's, in its cell.
    index: u32,
    /// The squared fine distance, plus [`ONLY_PULLS`] if the head does not eat it. The lowest wins.
    rank: u64,
    slot: u32,
    /// How far the pellet drifts if this bid wins and only pulls, in fine units.
    drift: [i16; 2],
}

/// One band's lists.
#[derive(Debug, Default)]
pub(super) struct Table {
    bids: Vec<Bid>,
    meals: Vec<Meal>,
    /// Pellets that drifted out of their cells.
    strays: Vec<Pellet>,
}

struct Bidder<'a> {
    laws: &'a Laws,
    snakes: &'a Snakes,
    food: &'a Food,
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
        chunks.for_each(|(chunk, bids)| bidder.bid_for_chunk(chunk * CHUNK_SLOTS, bids));
        for (slot, pellet) in self.claims.drain(..) {
            bidder.bid_on_claim(slot, pellet, &mut self.bids[slot as usize / CHUNK_SLOTS]);
        }
        let cells_per_band = self.food.grid.cells_per_band() as u32;
        for bid in self.bids.iter_mut().flat_map(|bids| bids.drain(..)) {
            self.tables[(bid.cell / cells_per_band) as usize].bids.push(bid);
        }
    }

    fn settle_bids(&mut self) {
        let (grain, grid) = (self.grain(), self.food.grid);
        let size = grid.cells_per_band();
        let bands = (self.food.patches.par_chunks_mut(size), &mut self.tables).into_par_iter().enumerate();
        bands.with_min_len(grain).for_each(|(band, (patches, table))| {
            table.settle(patches, band * size, |pixel| grid.cell(pixel));
        });
    }
}

impl Table {
    fn settle(&mut self, patches: &mut [Patch], first_cell: usize, cell_of: impl Fn(IVec2) -> usize) {
        let Self { bids, meals, strays } = self;
        bids.sort_unstable_by_key(|bid| !(u64::from(bid.cell) << 32 | u64::from(bid.index)));
        // Last pellet first, so that a removal shifts none that is still to come.
        for rivals in bids.chunk_by(|one, other| (one.cell, one.index) == (other.cell, other.index)) {
            let Some(winner) = rivals.iter().min_by_key(|bid| (bid.rank, bid.slot)) else { continue };
            let (patch, index) = (&mut patches[winner.cell as usize - first_cell], winner.index as usize);
            if winner.rank < ONLY_PULLS {
                meals.push(Meal { slot: winner.slot, pellet: patch.remove(index) });
            } else if cell_of(patch.drift(index, winner.drift.map(i32::from).into())) != winner.cell as usize
            {
                strays.push(patch.remove(index));
            }
        }
        bids.clear();
    }
}

impl Bidder<'_> {
    fn bid_for_chunk(&self, first_slot: usize, bids: &mut Vec<Bid>) {
        let (snakes, rules) = (self.snakes, &self.laws.rules);
        let reach_px = |slot: usize| {
            let radius = i32::from(snakes.status[slot].radius);
            (radius * i32::from(rules.magnet_radii)).max(radius + i32::from(rules.pellet_max_radius))
                + ROUNDING_PX
        };
        let mut follow = |scents: &[(u32, Scent)]| {
            scents.iter().for_each(|&(_, scent)| self.food.prefetch_scent(scent));
            for &(slot, scent) in scents {
                self.food.follow(scent, |cell, index| bids.extend(self.bid(slot, cell, index)));
            }
        };

        let (mut scents, mut count) = ([Default::default(); SCENTS_AT_ONCE], 0);
        let end = snakes.status.len().min(first_slot + CHUNK_SLOTS);
        for slot in (first_slot..end).filter(|&slot| snakes.status[slot].life == Life::Solid) {
            if self.laws.outgrows_cache && slot + HEADS_AHEAD < end {
                self.food.prefetch(snakes.head((slot + HEADS_AHEAD) as u32), reach_px(slot + HEADS_AHEAD));
            }
            let (pixel, reach_px) = (snakes.head(slot as u32), reach_px(slot));
            self.food.grid.quads(pixel, reach_px, |quad| {
                // Written either way and kept only if it leads somewhere, since that is hard to predict.
                let scent = self.food.sniff(quad, pixel, reach_px);
                scents[count] = (slot as u32, scent);
                count += usize::from(!scent.is_empty());
                if count == SCENTS_AT_ONCE {
                    follow(&scents[..std::mem::take(&mut count)]);
                }
            });
        }
        follow(&scents[..count]);
    }

    #[inline(always)]
    fn bid(&self, slot: u32, cell: usize, index: usize) -> Option<Bid> {
        let (rules, pellet) = (&self.laws.rules, &self.food.patches[cell].pellets()[index]);
        let (head, radius) =
            (self.snakes.motion[slot as usize].position, self.snakes.status[slot as usize].radius);
        let gap = length_squared(head - pellet.position);
        let (distance, magnet) =
            ((gap as f32).sqrt(), (i32::from(radius) * i32::from(rules.magnet_radii) * FINE) as f32);
        let eats = gap < bite(radius, pellet, 0, rules);
        ((eats | (distance < magnet)) & self.laws.field().contains(head)).then(|| {
            // Never past the head, which keeps the pellet inside the walls.
            let share = (self.laws.magnet_step * (magnet - distance) / (magnet * distance)).min(1.0);
            let drift = (head - pellet.position).as_vec2() * share;
            let rank = gap as u64 | if eats { 0 } else { ONLY_PULLS };
            Bid {
                cell: cell as u32,
                index: index as u32,
                rank,
                slot,
                drift: [drift.x as i16, drift.y as i16],
            }
        })
    }

    fn bid_on_claim(&self, slot: u32, id: PelletId, bids: &mut Vec<Bid>) {
        let (rules, status) = (&self.laws.rules, self.snakes.status[slot as usize]);
        let (head, pixel) = (self.snakes.motion[slot as usize].position, self.snakes.head(slot));
        if status.life != Life::Solid || !self.laws.field().contains(head) {
            return;
        }
        let reach_px = i32::from(status.radius)
            + i32::from(rules.pellet_max_radius)
            + i32::from(rules.claim_slack)
            + ROUNDING_PX;
        self.food.grid.quads(pixel, reach_px, |quad| {
            self.food.follow(self.food.sniff(quad, pixel, reach_px), |cell, index| {
                let pellet = &self.food.patches[cell].pellets()[index];
                let gap = length_squared(head - pellet.position);
                if pellet.id == id && gap < bite(status.radius, pellet, rules.claim_slack, rules) {
                    bids.push(Bid {
                        cell: cell as u32,
                        index: index as u32,
                        rank: gap as u64,
                        slot,
                        drift: [0; 2],
                    });
                }
            });
        });
    }
}

/// The squared fine distance within which a head eats `pellet`.
#[inline]
fn bite(radius: u8, pellet: &Pellet, slack_px: u16, rules: &Rules) -> i64 {
    let reach_px = i32::from(radius) + i32::from(rules.pellet_radius(pellet.worth)) + i32::from(slack_px);
    i64::from(reach_px * FINE).pow(2)
}
