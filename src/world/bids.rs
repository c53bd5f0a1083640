//! Which pellets each head has a hold on. Bidding only reads the world.

use krait_proto::geometry::{Area, FINE, IVec2, length_squared, to_pixel};
use krait_proto::prefetch::prefetch;
use krait_proto::{PelletId, Rules};

use super::food::Scent;
use super::grid::{QUAD_RANGE_PX, in_one_cell};
use super::{CHUNK_SLOTS, Food, Laws, Life, Pellet, Snakes};
use crate::phase::Phase;
use crate::trace;

/// Heads between asking for their cells and needing them.
const HEADS_AHEAD: usize = 8;
/// Heads that sniff before any scent is followed: enough for the cache misses to overlap.
const HEADS_AT_ONCE: usize = 128;
/// A distance between pixels is within this of that between the fine positions that round to them.
const ROUNDING_PX: i32 = 2;
const ONLY_PULLS: u64 = 1 << 63;

/// One head's hold on one pellet.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bid {
    pub cell: u32,
    /// The pellet's, in its cell.
    pub index: u32,
    /// The squared fine distance, plus [`ONLY_PULLS`] if the head does not eat it. The lowest wins.
    pub rank: u64,
    pub slot: u32,
    /// Where the pellet drifts to if this bid wins and only pulls, in fine units.
    pub to: IVec2,
    /// Whether the pellet stays in its cell if this bid wins.
    pub stays: bool,
}

impl Bid {
    pub fn eats(&self) -> bool {
        self.rank < ONLY_PULLS
    }
}

/// One chunk's lists.
#[derive(Debug, Default)]
pub(super) struct Bids {
    pub made: Vec<Bid>,
    /// Pellets that may be within a head's reach: its slot, their cell, and their index there.
    leads: Vec<[u32; 3]>,
}

pub(super) struct Bidder<'a> {
    pub laws: &'a Laws,
    pub snakes: &'a Snakes,
    pub food: &'a Food,
}

impl Bidder<'_> {
    pub fn bid_for_chunk(&self, chunk: usize, bids: &mut Bids) {
        let _span = trace::span(Phase::Feed);
        let end = self.snakes.status.len().min((chunk + 1) * CHUNK_SLOTS);
        for first in (chunk * CHUNK_SLOTS..end).step_by(HEADS_AT_ONCE) {
            self.find_leads(first..end.min(first + HEADS_AT_ONCE), &mut bids.leads);
            bids.leads.drain(..).for_each(|lead| self.bid(lead, &mut bids.made));
        }
    }

    fn find_leads(&self, slots: std::ops::Range<usize>, leads: &mut Vec<[u32; 3]>) {
        let (Self { laws, snakes, food }, rules) = (self, &self.laws.rules);
        let mut note = |slot: u32, cell: usize, index: usize| {
            prefetch(&food.patches[cell].pellets()[index]);
            leads.push([slot, cell as u32, index as u32]);
        };
        let (mut scents, mut count) = ([(0, Scent::default()); HEADS_AT_ONCE], 0);
        for (slot, (status, motion)) in
            slots.clone().zip(snakes.status[slots.clone()].iter().zip(&snakes.motion[slots]))
        {
            if let Some(later) = snakes.motion.get(slot + HEADS_AHEAD).filter(|_| laws.outgrows_cache) {
                food.prefetch(to_pixel(later.position));
            }
            if status.life != Life::Solid {
                continue;
            }
            let (pixel, radius) = (to_pixel(motion.position), i32::from(status.radius));
            let reach_px = (radius * i32::from(rules.magnet_radii))
                .max(radius + i32::from(rules.pellet_max_radius))
                + ROUNDING_PX;
            if reach_px > QUAD_RANGE_PX {
                food.scan_places(Area::square(pixel, reach_px), |cell, index| note(slot as u32, cell, index));
                continue;
            }
            // Written either way and kept only if it leads somewhere, since that is hard to predict.
            let scent = food.sniff(pixel, reach_px);
            scents[count % HEADS_AT_ONCE] = (slot as u32, scent);
            count += usize::from(!scent.is_empty());
        }
        // One loop over all their bits has one end to mispredict.
        let mut next = 0;
        while let Some((slot, scent)) = scents[..count].get_mut(next) {
            food.follow(scent, |cell, index| note(*slot, cell, index));
            next += usize::from(scent.is_empty());
        }
    }

    #[inline(always)]
    fn bid(&self, [slot, cell, index]: [u32; 3], bids: &mut Vec<Bid>) {
        let (rules, pellet) = (&self.laws.rules, &self.food.patches[cell as usize].pellets()[index as usize]);
        let (head, radius) =
            (self.snakes.motion[slot as usize].position, self.snakes.status[slot as usize].radius);
        let gap = length_squared(head - pellet.position);
        let (distance, magnet) =
            ((gap as f32).sqrt(), (i32::from(radius) * i32::from(rules.magnet_radii) * FINE) as f32);
        let eats = gap < bite(radius, pellet, 0, rules);
        if (eats | (distance < magnet)) & self.laws.field().contains(head) {
            // Never past the head, which keeps the pellet inside the walls.
            let share = (self.laws.magnet_step * (magnet - distance) / (magnet * distance)).min(1.0);
            let to = pellet.position + ((head - pellet.position).as_vec2() * share).as_ivec2();
            let stays = !eats & in_one_cell(to_pixel(to), pellet.pixel());
            bids.push(Bid {
                cell,
                index,
                rank: gap as u64 | if eats { 0 } else { ONLY_PULLS },
                slot,
                to,
                stays,
            });
        }
    }

    pub fn bid_on_claim(&self, slot: u32, id: PelletId, bids: &mut Bids) {
        let (rules, status) = (&self.laws.rules, self.snakes.status[slot as usize]);
        let head = self.snakes.motion[slot as usize].position;
        if status.life != Life::Solid || !self.laws.field().contains(head) {
            return;
        }
        let reach_px =
            i32::from(status.radius) + i32::from(rules.pellet_max_radius) + i32::from(rules.claim_slack);
        self.food.scan_places(Area::square(to_pixel(head), reach_px + ROUNDING_PX), |cell, index| {
            let pellet = &self.food.patches[cell].pellets()[index];
            let gap = length_squared(head - pellet.position);
            if pellet.id == id && gap < bite(status.radius, pellet, rules.claim_slack, rules) {
                let (cell, index) = (cell as u32, index as u32);
                bids.made.push(Bid { cell, index, rank: gap as u64, slot, to: head, stays: false });
            }
        });
    }
}

/// The squared fine distance within which a head eats `pellet`.
#[inline]
fn bite(radius: u8, pellet: &Pellet, slack_px: u16, rules: &Rules) -> i64 {
    let reach_px = i32::from(radius) + i32::from(rules.pellet_radius(pellet.worth)) + i32::from(slack_px);
    i64::from(reach_px * FINE).pow(2)
}
