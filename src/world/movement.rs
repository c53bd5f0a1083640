//! The move phase: each chunk of slots advances its heads, and posts what it did to the bands concerned.

use krait_proto::Steering;
use krait_proto::geometry::{IVec2, to_pixel};
use krait_proto::motion::{Motion, Trail};
use rayon::prelude::*;

use super::bodies::{Marker, MarkerEdit};
use super::grid::Bands;
use super::{Laws, Life, Status, World};

const CHUNK_SLOTS: usize = 2048;

/// A solid snake's head after moving, with all that its band needs to look around for it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Head {
    /// In fine units.
    pub position: IVec2,
    pub slot: u32,
    pub radius: u8,
}

/// What one chunk has for one band.
#[derive(Debug)]
pub(super) struct Mail {
    pub heads: Vec<Head>,
    /// The heads that have used up their clearance.
    pub wary_heads: Vec<Head>,
    pub edits: Vec<MarkerEdit>,
}

/// All that one chunk did in this tick.
#[derive(Debug, Default)]
pub(super) struct ChunkMail {
    pub bands: Vec<Mail>,
    /// Slots whose heads left the world.
    pub strayed: Vec<u32>,
    /// Where boosting left points, in pixels, and how many.
    drops: Vec<(IVec2, u32)>,
    spent: u64,
}

pub(super) fn mail_for(slots: u32, bands: Bands) -> Vec<ChunkMail> {
    let share = CHUNK_SLOTS.min(slots as usize) / bands.count + 8;
    let mail = |_| Mail {
        heads: Vec::with_capacity(2 * share),
        wary_heads: Vec::with_capacity(share),
        edits: Vec::with_capacity(share),
    };
    let chunk = |_| ChunkMail { bands: (0..bands.count).map(mail).collect(), ..ChunkMail::default() };
    (0..(slots as usize).div_ceil(CHUNK_SLOTS)).map(chunk).collect()
}

/// One chunk's part of each array.
struct Chunk<'a> {
    first_slot: u32,
    steering: &'a [Steering],
    status: &'a mut [Status],
    motion: &'a mut [Motion],
    score: &'a mut [u32],
    trail: &'a mut [Trail],
    boost_leftover: &'a mut [u8],
}

impl World {
    pub(super) fn move_snakes(&mut self, steering: &[Steering]) {
        let (grain, snakes) = (self.grain(), &mut self.snakes);
        let chunks = (
            &mut self.chunks,
            steering[..snakes.status.len()].par_chunks(CHUNK_SLOTS),
            snakes.status.par_chunks_mut(CHUNK_SLOTS),
            snakes.motion.par_chunks_mut(CHUNK_SLOTS),
            snakes.score.par_chunks_mut(CHUNK_SLOTS),
            snakes.trail.par_chunks_mut(CHUNK_SLOTS),
            snakes.boost_leftover.par_chunks_mut(CHUNK_SLOTS),
        );
        chunks.into_par_iter().enumerate().with_min_len(grain).for_each(
            |(index, (mail, steering, status, motion, score, trail, boost_leftover))| {
                let first_slot = (index * CHUNK_SLOTS) as u32;
                Chunk { first_slot, steering, status, motion, score, trail, boost_leftover }
                    .advance(&self.laws, mail);
            },
        );

        for chunk in &self.chunks {
            self.ledger.burnt += chunk.spent;
            for &(tail, points) in &chunk.drops {
                self.ledger.minted += u64::from(points);
                self.food.drop_points(tail, points, self.tick);
            }
        }
    }
}

impl Chunk<'_> {
    fn advance(mut self, laws: &Laws, mail: &mut ChunkMail) {
        for band in &mut mail.bands {
            band.heads.clear();
            band.wary_heads.clear();
            band.edits.clear();
        }
        mail.strayed.clear();
        mail.drops.clear();
        mail.spent = 0;

        let (physics, field) = (&laws.physics, laws.field());
        // In a tick this head moves at its own pace, and any other at most at a boost.
        let closing_px =
            [false, true].map(|boosting| (physics.step_px(boosting) + physics.step_px(true)) as i16);
        for index in 0..self.status.len() {
            let Status { life, radius, segments, clearance_px, .. } = self.status[index];
            if life == Life::Vacant {
                continue;
            }
            let (slot, motion, trail) =
                (self.first_slot + index as u32, &mut self.motion[index], &mut self.trail[index]);
            let may_boost = physics.may_boost(self.score[index], life == Life::Ghost);
            let cost = physics.step(motion, self.steering[index], radius, may_boost, |node| {
                let mut post = |number: u32, node: &IVec2, laid: bool| {
                    if let Some(marker) = Marker::on(slot, number, node) {
                        mail.bands[laws.bands.of(marker.at)].edits.push(MarkerEdit { marker, laid });
                    }
                };
                post(trail.lay(node, &laws.rules), &node, true);
                trail.trim(segments, &laws.rules, |number, node| post(number, node, false));
            });

            let (position, closing_px) = (motion.position, closing_px[usize::from(motion.boosting)]);
            self.status[index].clearance_px = (clearance_px - closing_px).max(0);
            if cost > 0 {
                self.pay_for_boost(index, cost, laws, mail);
            }
            if !field.contains(position) {
                mail.strayed.push(slot);
            } else if life == Life::Solid {
                let head = Head { position, slot, radius: self.status[index].radius };
                let band = &mut mail.bands[laws.bands.of(to_pixel(position))];
                band.heads.push(head);
                if clearance_px <= closing_px {
                    band.wary_heads.push(head);
                }
            }
        }
    }

    fn pay_for_boost(&mut self, index: usize, cost: u32, laws: &Laws, mail: &mut ChunkMail) {
        let spent = cost.min(self.score[index]);
        self.score[index] -= spent;
        self.status[index].resize(self.score[index], &laws.rules);
        mail.spent += u64::from(spent);

        let owed = u32::from(self.boost_leftover[index]) + spent * u32::from(laws.arena.boost_drop_percent);
        self.boost_leftover[index] = (owed % 100) as u8;
        if owed >= 100 {
            let nodes = self.trail[index].nodes();
            let behind_tail = nodes[0] + (nodes[0] - nodes[1]);
            mail.drops.push((behind_tail, owed / 100));
        }
    }
}
