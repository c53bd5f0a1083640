//! Which pellets each head may have a hold on. Finding them only reads the world.

use krait_proto::PelletId;
use krait_proto::geometry::{Area, IVec2, to_pixel};

use super::food::Scent;
use super::grid::QUAD_RANGE_PX;
use super::{CHUNK_SLOTS, Food, Laws, Life, Snakes};
use crate::profile::{self, Phase};

/// Heads between asking for their cells and needing them.
const HEADS_AHEAD: usize = 8;
/// Heads that sniff before any scent is followed.
const HEADS_AT_ONCE: usize = 128;
/// A distance between pixels is within this of that between the fine positions that round to them.
const ROUNDING_PX: i32 = 2;

/// A pellet that may be within a head's reach.
#[derive(Clone, Copy, Debug)]
pub(super) struct Lead {
    pub cell: u32,
    /// The pellet's, in its cell.
    pub index: u32,
    pub slot: u32,
    /// In fine units.
    pub head: IVec2,
    pub radius: u8,
    /// How far beyond touching the head eats it: nothing, but for a claim.
    pub slack_px: u16,
}

pub(super) struct Forager<'a> {
    pub laws: &'a Laws,
    pub snakes: &'a Snakes,
    pub food: &'a Food,
}

impl Forager<'_> {
    pub fn search_chunk(&self, chunk: usize, leads: &mut Vec<Lead>) {
        let _task = profile::task(Phase::Feed);
        let end = self.snakes.status.len().min((chunk + 1) * CHUNK_SLOTS);
        for first in (chunk * CHUNK_SLOTS..end).step_by(HEADS_AT_ONCE) {
            self.search(first..end.min(first + HEADS_AT_ONCE), leads);
        }
    }

    fn search(&self, slots: std::ops::Range<usize>, leads: &mut Vec<Lead>) {
        let (Self { laws, snakes, food }, rules) = (self, &self.laws.rules);
        let mut note = |slot: u32, cell: usize, index: usize| leads.push(self.lead(slot, cell, index));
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
    fn lead(&self, slot: u32, cell: usize, index: usize) -> Lead {
        let (head, radius) =
            (self.snakes.motion[slot as usize].position, self.snakes.status[slot as usize].radius);
        Lead { cell: cell as u32, index: index as u32, slot, head, radius, slack_px: 0 }
    }

    pub fn follow_claim(&self, slot: u32, id: PelletId, leads: &mut Vec<Lead>) {
        let (rules, status) = (&self.laws.rules, self.snakes.status[slot as usize]);
        let reach_px =
            i32::from(status.radius) + i32::from(rules.pellet_max_radius) + i32::from(rules.claim_slack);
        self.food.scan_places(Area::square(self.snakes.head(slot), reach_px + ROUNDING_PX), |cell, index| {
            if self.food.patches[cell].pellets()[index].id == id && status.life == Life::Solid {
                leads.push(Lead { slack_px: rules.claim_slack, ..self.lead(slot, cell, index) });
            }
        });
    }
}
