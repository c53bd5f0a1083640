//! The feed phase. Heads first bid for the pellets in their reach; then each band settles the bids on its own.

use krait_proto::geometry::{Area, FINE, IVec2, length_squared, to_pixel};
use krait_proto::{PelletId, Rules};
use rayon::prelude::*;

use super::movement::Head;
use super::{Food, Life, Pellet, World};

/// A pellet, and the slot of the snake that ate it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Meal {
    pub slot: u32,
    pub pellet: Pellet,
}

/// One head's hold on one pellet.
#[derive(Clone, Copy, Debug)]
struct Bid {
    /// The pellet's strip, above its index there.
    place: u64,
    /// The squared fine distance, plus [`ONLY_PULLS`] if the head does not eat it. The lowest wins.
    rank: u64,
    slot: u32,
    /// How far the pellet drifts if this bid wins and only pulls, in fine units.
    drift: [i16; 2],
}

const ONLY_PULLS: u64 = 1 << 63;

impl Bid {
    fn strip(&self) -> usize {
        (self.place >> 32) as usize
    }
}

/// One band's lists.
#[derive(Debug, Default)]
pub(super) struct Table {
    bids: Vec<Bid>,
    /// Bids by this band's heads on the pellets of others.
    bids_abroad: Vec<Bid>,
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
        let (grain, rules) = (self.grain(), &self.laws.rules);
        let strips_per_band = self.food.grid.layout.strips_per_band(self.laws.bands);
        self.tables.par_iter_mut().enumerate().with_min_len(grain).for_each(|(band, table)| {
            let home = band * strips_per_band..(band + 1) * strips_per_band;
            for head in self.chunks.iter().flat_map(|chunk| &chunk.bands[band].heads) {
                bid(head, &self.food, rules, |bid| {
                    (if home.contains(&bid.strip()) { &mut table.bids } else { &mut table.bids_abroad })
                        .push(bid);
                });
            }
        });

        for band in 0..self.tables.len() {
            while let Some(bid) = self.tables[band].bids_abroad.pop() {
                self.tables[bid.strip() / strips_per_band].bids.push(bid);
            }
        }
        for (slot, id) in self.claims.drain(..) {
            let (status, position) =
                (self.snakes.status[slot as usize], self.snakes.motion[slot as usize].position);
            if status.life == Life::Solid && self.laws.field().contains(position) {
                let head = Head { position, slot, radius: status.radius };
                bid_on_claim(&head, id, &self.food, rules, |bid| {
                    self.tables[bid.strip() / strips_per_band].bids.push(bid)
                });
            }
        }
    }

    fn settle_bids(&mut self) {
        let (grain, layout) = (self.grain(), self.food.grid.layout);
        let work = (self.food.grid.bands(self.laws.bands), &mut self.tables);
        work.into_par_iter().with_min_len(grain).for_each(|(mut band, table)| {
            // Last pellet first, so that a removal shifts none that is still to come.
            table.bids.sort_unstable_by_key(|bid| !bid.place);
            for rivals in table.bids.chunk_by(|one, other| one.place == other.place) {
                let Some(winner) = rivals.iter().min_by_key(|bid| (bid.rank, bid.slot)) else { continue };
                let (strip, index) = (band.strip(winner.strip()), winner.place as u32 as usize);
                if winner.rank < ONLY_PULLS {
                    table.meals.push(Meal { slot: winner.slot, pellet: strip.remove(index) });
                    continue;
                }
                let position = &mut strip.items[index].position;
                let cell = layout.cell(to_pixel(*position));
                *position += IVec2::from(winner.drift.map(i32::from));
                if layout.cell(to_pixel(*position)) != cell {
                    table.strays.push(strip.remove(index));
                }
            }
            table.bids.clear();
        });
    }
}

/// Hands `within` each pellet nearer than `reach_px`, with its place and squared fine distance.
#[inline(always)]
fn pellets_near(head: &Head, reach_px: i32, food: &Food, mut within: impl FnMut(&Pellet, u64, i64)) {
    let reach = i64::from(reach_px * FINE).pow(2);
    food.grid.scan(Area::square(to_pixel(head.position), reach_px), |pellets, strip, first| {
        for (index, pellet) in pellets.iter().enumerate() {
            let gap = length_squared(pellet.position - head.position);
            if gap < reach {
                within(pellet, (strip as u64) << 32 | (first + index) as u64, gap);
            }
        }
    });
}

/// The squared fine distance within which `head` eats `pellet`.
#[inline]
fn bite(head: &Head, pellet: &Pellet, slack_px: u16, rules: &Rules) -> i64 {
    let reach_px =
        i32::from(head.radius) + i32::from(rules.pellet_radius(pellet.worth)) + i32::from(slack_px);
    i64::from(reach_px * FINE).pow(2)
}

#[inline]
fn bid(head: &Head, food: &Food, rules: &Rules, mut place_bid: impl FnMut(Bid)) {
    let magnet_px = i32::from(head.radius) * i32::from(rules.magnet_radii);
    let reach_px = magnet_px.max(i32::from(head.radius) + i32::from(rules.pellet_max_radius));
    pellets_near(head, reach_px, food, |pellet, place, gap| {
        let (slot, magnet) = (head.slot, (magnet_px * FINE) as f32);
        let distance = (gap as f32).sqrt();
        if gap < bite(head, pellet, 0, rules) {
            place_bid(Bid { place, rank: gap as u64, slot, drift: [0; 2] });
        } else if distance < magnet {
            let full_step = f32::from(rules.magnet_speed) * FINE as f32 / f32::from(rules.tick_rate);
            // Never past the head, which keeps the pellet inside the walls.
            let share = (full_step * (magnet - distance) / (magnet * distance)).min(1.0);
            let drift = (head.position - pellet.position).as_vec2() * share;
            place_bid(Bid {
                place,
                rank: gap as u64 | ONLY_PULLS,
                slot,
                drift: [drift.x as i16, drift.y as i16],
            });
        }
    });
}

fn bid_on_claim(head: &Head, id: PelletId, food: &Food, rules: &Rules, mut place_bid: impl FnMut(Bid)) {
    let reach_px = i32::from(head.radius) + i32::from(rules.pellet_max_radius) + i32::from(rules.claim_slack);
    pellets_near(head, reach_px, food, |pellet, place, gap| {
        if pellet.id == id && gap < bite(head, pellet, rules.claim_slack, rules) {
            place_bid(Bid { place, rank: gap as u64, slot: head.slot, drift: [0; 2] });
        }
    });
}
