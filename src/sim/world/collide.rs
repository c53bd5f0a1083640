//! The collide phase: every head is judged against the same state, and nothing changes until all are.

use krait_proto::geometry::{Area, FINE, HeadingExt, IVec2, length_squared, to_fine, to_pixel};
use krait_proto::rules::RulesExt;
use krait_proto::{Cause, Heading, SteeringMode};
use rayon::prelude::*;

use super::{Bodies, CHUNK_SLOTS, Laws, Life, Snakes, World};
use crate::profile::{self, Phase};

/// Heads whose cells load together.
const BATCH: usize = 1 << u8::BITS;
/// Clearances are kept in these parts of a pixel, so that rounding each tick's step wastes little of them.
const PARTS: i32 = 16;
/// Under pivot steering each of two heads may have saved up nearly a pixel.
const CARRY_PX: i32 = 2;
/// A close look goes this much further than it must, so that a head beside a body need not look in every tick.
const CLOSE_LOOK_PX: i32 = 22;
/// The path behind a head, in radii, that cannot kill it under pivot steering.
const NECK_RADII: u32 = 4;

/// A snake that dies at the end of this tick.
#[derive(Clone, Copy, Debug)]
pub(super) struct Doom {
    pub slot: u32,
    pub cause: Cause,
    pub killer: Option<u32>,
}

/// A head that must look around.
struct Head {
    /// In fine units.
    position: IVec2,
    slot: u32,
    radius: u8,
}

struct Judge<'a> {
    laws: &'a Laws,
    snakes: &'a Snakes,
    bodies: &'a Bodies,
    thickest: u8,
    /// A spawn tells nobody, so no clearance may outlast a ghost.
    max_clearance: i32,
    /// How much of a clearance one tick can use up: the head's own step, ordinary or boosting, and another's boost.
    closing: [i16; 2],
}

impl World {
    pub(super) fn collide(&mut self) {
        let (grain, laws) = (self.grain(), &self.laws);
        let rules = &laws.rules;
        let step = |speed: u16| i32::from(speed) * PARTS / i32::from(rules.tick_rate) + 1;
        let judge = Judge {
            laws,
            snakes: &self.snakes,
            bodies: &self.bodies,
            thickest: laws.thickest(),
            max_clearance: (rules.ticks(laws.arena.ghost_ms) as i32 * step(rules.boost_speed))
                .min(i16::MAX.into()),
            closing: [rules.speed, rules.boost_speed].map(|own| (step(own) + step(rules.boost_speed)) as i16),
        };
        let chunks = (self.clearances.par_chunks_mut(CHUNK_SLOTS), &mut self.dooms).into_par_iter();
        chunks.enumerate().with_min_len(grain).for_each(|(chunk, (clearances, dooms))| {
            let _task = profile::task(Phase::Collide);
            dooms.clear();
            for (batch, clearances) in clearances.chunks_mut(BATCH).enumerate() {
                judge.judge_batch(chunk * CHUNK_SLOTS + batch * BATCH, clearances, dooms);
            }
        });
    }
}

impl Judge<'_> {
    /// Most heads are passed by, since nothing can have reached them since they last looked around.
    fn judge_batch(&self, first_slot: usize, clearances: &mut [i16], dooms: &mut Vec<Doom>) {
        let (status, motion) = (&self.snakes.status[first_slot..], &self.snakes.motion[first_slot..]);
        let head = |index: usize| Head {
            position: motion[index].position,
            slot: (first_slot + index) as u32,
            radius: status[index].radius,
        };
        let (mut wary, mut count) = ([0; BATCH], 0);
        for (index, (clearance, (status, motion))) in
            clearances.iter_mut().zip(status.iter().zip(motion)).enumerate()
        {
            *clearance = (*clearance - self.closing[usize::from(motion.boosting)]).max(0);
            let contact_px = self.laws.rules.contact_px(status.radius, self.thickest);
            // Written either way and kept only if it must look, since that is hard to predict.
            wary[count % BATCH] = index as u8;
            count +=
                usize::from((i32::from(*clearance) <= contact_px * PARTS) & (status.life != Life::Vacant));
        }
        let wary = wary[..count].iter().map(|&index| usize::from(index));
        if self.laws.outgrows_cache {
            wary.clone().for_each(|index| self.bodies.prefetch(to_pixel(motion[index].position)));
        }
        for index in wary {
            if !self.laws.field().contains(motion[index].position) {
                dooms.push(Doom { slot: head(index).slot, cause: Cause::Wall, killer: None });
            } else if status[index].life == Life::Solid {
                clearances[index] = self.look_around(&head(index), dooms);
            }
        }
        if self.laws.rules.steering == SteeringMode::Pivot {
            let heads = (0..clearances.len()).filter(|&index| status[index].life == Life::Solid).map(head);
            let bitten =
                heads.filter(|head| self.laws.field().contains(head.position) && self.bites_itself(head));
            dooms.extend(bitten.map(|head| Doom { slot: head.slot, cause: Cause::OwnBody, killer: None }));
        }
    }

    /// Gives the head's new clearance.
    #[inline]
    fn look_around(&self, head: &Head, dooms: &mut Vec<Doom>) -> i16 {
        let (pixel, cover_px) = (to_pixel(head.position), self.bodies.cover_px());
        // No snake whose markers are all this far away can touch the head.
        let alarm_px = self.laws.rules.contact_px(head.radius, self.thickest) + cover_px;
        let mut free_px = self.bodies.elbow_room(pixel, head.slot, alarm_px) - cover_px;
        if free_px + cover_px < alarm_px {
            let range_px = alarm_px + CLOSE_LOOK_PX;
            free_px = self.look_closely(head, range_px, dooms).min(range_px - cover_px);
        }
        let wall_px = pixel.min(self.laws.rules.world as i32 - pixel).min_element();
        ((free_px.min(wall_px) - CARRY_PX) * PARTS).min(self.max_clearance) as i16
    }

    /// Gives the pixels to the nearest part that the markers in range stand for.
    /// Of several killers the nearest counts, then the lowest slot.
    fn look_closely(&self, head: &Head, range_px: i32, dooms: &mut Vec<Doom>) -> i32 {
        let (pixel, mut nearest) = (to_pixel(head.position), i64::MAX);
        let mut worst: Option<(i64, u32, Cause)> = None;
        self.bodies.strangers(pixel, head.slot, range_px, |marker| {
            let other = marker.slot();
            let status = self.snakes.status[other as usize];
            let contact = i64::from(self.laws.rules.contact_px(head.radius, status.radius) * FINE).pow(2);
            let gap = marker.nearest_part(head.position, self.snakes);
            nearest = nearest.min(gap);
            if gap >= contact || status.life != Life::Solid {
                return;
            }
            let heads_touch =
                length_squared(self.snakes.motion[other as usize].position - head.position) < contact;
            if (!heads_touch || self.loses_head_on(head.slot, other))
                && worst.is_none_or(|(worst_gap, killer, _)| (gap, other) < (worst_gap, killer))
            {
                worst = Some((gap, other, if heads_touch { Cause::HeadOn } else { Cause::Body }));
            }
        });
        dooms.extend(worst.map(|(_, killer, cause)| Doom { slot: head.slot, cause, killer: Some(killer) }));
        (nearest as f32).sqrt() as i32 / FINE - 1
    }

    /// A snake is spared only if the other points at it clearly more directly.
    fn loses_head_on(&self, slot: u32, other: u32) -> bool {
        let (this, that) = (&self.snakes.motion[slot as usize], &self.snakes.motion[other as usize]);
        let offset = that.position - this.position;
        let this_askew = this.heading.turn_to(Heading::along(offset)).abs();
        let that_askew = that.heading.turn_to(Heading::along(-offset)).abs();
        let tolerance = i32::from(self.laws.arena.head_on_degrees) * 0x1_0000 / 360;
        this.position == that.position || this_askew <= that_askew + tolerance
    }

    fn bites_itself(&self, head: &Head) -> bool {
        let (pixel, trail) = (to_pixel(head.position), &self.snakes.trail[head.slot as usize]);
        let (mut from, mut path_px) = (pixel, 0);
        let neck = trail.nodes().iter().rev().take_while(|&&node| {
            path_px += std::mem::replace(&mut from, node).manhattan_distance(node);
            path_px <= NECK_RADII * u32::from(head.radius)
        });
        let beyond_neck = trail.nodes().len() - neck.count();

        let contact_px = self.laws.rules.contact_px(head.radius, head.radius);
        let contact = i64::from(contact_px * FINE).pow(2);
        let touches = |index: usize| length_squared(to_fine(trail.nodes()[index]) - head.position) < contact;
        let mut bitten = false;
        self.bodies.scan(Area::square(pixel, contact_px + self.bodies.cover_px()), |marker| {
            bitten |= marker.slot() == head.slot
                && marker.nodes_in(trail).any(|index| index < beyond_neck && touches(index));
        });
        bitten
    }
}
