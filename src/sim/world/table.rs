//! Where one band's pellets are pulled and eaten. Each lead that holds is a bid, and a pellet's best bid wins.

use krait_proto::geometry::{FINE, IVec2, length_squared, to_pixel};
use krait_proto::prefetch::prefetch;

use super::grid::in_one_cell;
use super::leads::Lead;
use super::patch::Patch;
use super::{Laws, Meal, Pellet};

/// Counters that tell which leads have no rival. Pellets that share one are merely settled the slow way.
const COUNTERS: usize = 4096;
const ONLY_PULLS: u64 = 1 << 63;

#[derive(Debug, Default)]
pub(super) struct Table {
    pub leads: Vec<Lead>,
    bids: Vec<Bid>,
    pub meals: Vec<Meal>,
    /// Pellets that drifted out of their cells.
    pub strays: Vec<Pellet>,
}

/// One head's hold on one pellet.
#[derive(Clone, Copy, Debug)]
struct Bid {
    lead: Lead,
    /// The squared fine distance, plus [`ONLY_PULLS`] if the head does not eat it. The lowest wins.
    rank: u64,
    /// Where the pellet drifts to if this bid wins and only pulls, in fine units.
    to: IVec2,
    /// Whether the pellet stays in its cell if this bid wins.
    stays: bool,
}

impl Bid {
    #[inline(always)]
    fn on(pellet: &Pellet, lead: Lead, laws: &Laws) -> Option<Self> {
        let (rules, offset, radius) = (&laws.rules, lead.head - pellet.position, i32::from(lead.radius));
        let gap = length_squared(offset);
        let (distance, magnet) =
            ((gap as f32).sqrt(), (radius * i32::from(rules.magnet_radii) * FINE) as f32);
        let bite_px = radius + i32::from(rules.pellet_radius(pellet.worth)) + i32::from(lead.slack_px);
        let eats = gap < i64::from(bite_px * FINE).pow(2);
        ((eats | (distance < magnet)) & laws.field().contains(lead.head)).then(|| {
            // Never past the head, which keeps the pellet inside the walls.
            let share = (laws.magnet_step * (magnet - distance) / (magnet * distance)).min(1.0);
            let to = pellet.position + (offset.as_vec2() * share).as_ivec2();
            let stays = !eats & in_one_cell(to_pixel(to), pellet.pixel());
            Self { lead, rank: gap as u64 | if eats { 0 } else { ONLY_PULLS }, to, stays }
        })
    }
}

impl Table {
    /// Nine bids in ten have no rival and leave their pellet in its cell, so they are settled at once.
    pub fn take_bids(&mut self, patches: &mut [Patch], first_cell: usize, laws: &Laws) {
        let counter = |lead: &Lead| (lead.cell as usize * 5 + lead.index as usize * 821) % COUNTERS;
        let mut rivals = [0u8; COUNTERS];
        for lead in &self.leads {
            rivals[counter(lead)] = rivals[counter(lead)].saturating_add(1);
            prefetch(&patches[lead.cell as usize - first_cell].pellets()[lead.index as usize]);
        }
        for lead in &self.leads {
            let (patch, index) = (&mut patches[lead.cell as usize - first_cell], lead.index as usize);
            match Bid::on(&patch.pellets()[index], *lead, laws) {
                Some(bid) if bid.stays & (rivals[counter(lead)] == 1) => patch.shift(index, bid.to),
                Some(bid) => self.bids.push(bid),
                None => {}
            }
        }
        self.leads.clear();
    }

    pub fn settle_the_rest(&mut self, patches: &mut [Patch], first_cell: usize) {
        let place = |bid: &Bid| u64::from(bid.lead.cell) << 32 | u64::from(bid.lead.index);
        // Last pellet first, so that a removal shifts none that is still to come.
        self.bids.sort_unstable_by_key(|bid| !place(bid));
        for rivals in self.bids.chunk_by(|one, other| place(one) == place(other)) {
            let Some(winner) = rivals.iter().min_by_key(|bid| (bid.rank, bid.lead.slot)) else { continue };
            let (patch, index) =
                (&mut patches[winner.lead.cell as usize - first_cell], winner.lead.index as usize);
            if winner.rank < ONLY_PULLS {
                self.meals.push(Meal { slot: winner.lead.slot, pellet: patch.remove(index) });
            } else {
                patch.shift(index, winner.to);
                self.strays.extend((!winner.stays).then(|| patch.remove(index)));
            }
        }
        self.bids.clear();
    }
}
