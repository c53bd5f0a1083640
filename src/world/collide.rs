//! The collide phase: every head is judged against the same state, and nothing changes until all are.

use krait_proto::geometry::{Area, FINE, length_squared, to_fine, to_pixel};
use krait_proto::{Cause, Heading, SteeringMode};
use rayon::prelude::*;

use super::movement::Head;
use super::{Bodies, Laws, Life, Snakes, World};

/// How far a head looks for other snakes. Further costs more a look, but earns a longer rest.
const LOOKOUT_PX: i32 = 256;
/// The path behind a head, in radii, that cannot kill it under pivot steering.
const NECK_RADII: u32 = 4;

/// A snake that dies at the end of this tick.
#[derive(Clone, Copy, Debug)]
pub(super) struct Doom {
    pub slot: u32,
    pub cause: Cause,
    pub killer: Option<u32>,
}

/// What one band found.
#[derive(Debug, Default)]
pub(super) struct Findings {
    pub dooms: Vec<Doom>,
    /// Slots, with their new clearance.
    clearances: Vec<(u32, i16)>,
}

struct Judge<'a> {
    laws: &'a Laws,
    snakes: &'a Snakes,
    bodies: &'a Bodies,
    thickest: u8,
    /// A spawn tells nobody, so no clearance may outlast a ghost.
    max_clearance_px: i32,
}

impl World {
    pub(super) fn collide(&mut self) {
        let (grain, laws) = (self.grain(), &self.laws);
        let ghost_ticks = laws.rules.ticks(laws.arena.ghost_ms) as i32;
        let max_clearance_px = (ghost_ticks * laws.physics.step_px(true)).min(LOOKOUT_PX);
        let judge = Judge {
            laws,
            snakes: &self.snakes,
            bodies: &self.bodies,
            thickest: laws.thickest(),
            max_clearance_px,
        };

        self.collisions.par_iter_mut().enumerate().with_min_len(grain).for_each(|(band, findings)| {
            findings.dooms.clear();
            findings.clearances.clear();
            for mail in self.chunks.iter().map(|chunk| &chunk.bands[band]) {
                mail.wary_heads.iter().for_each(|head| judge.look_around(head, findings));
                if laws.rules.steering == SteeringMode::Pivot {
                    let bitten = mail.heads.iter().filter(|head| judge.bites_itself(head));
                    findings.dooms.extend(bitten.map(|head| Doom {
                        slot: head.slot,
                        cause: Cause::OwnBody,
                        killer: None,
                    }));
                }
            }
        });
        for &(slot, clearance_px) in self.collisions.iter().flat_map(|findings| &findings.clearances) {
            self.snakes.status[slot as usize].clearance_px = clearance_px;
        }
    }
}

impl Judge<'_> {
    #[inline]
    fn look_around(&self, head: &Head, findings: &mut Findings) {
        // No snake whose markers are all this far away can touch the head.
        let alarm_px = self.laws.rules.contact_px(head.radius, self.thickest) + self.bodies.cover_px();
        let nearest_px =
            self.bodies.nearest_stranger(to_pixel(head.position), head.slot, LOOKOUT_PX.max(alarm_px));
        if nearest_px >= alarm_px {
            findings.clearances.push((head.slot, (nearest_px - alarm_px).min(self.max_clearance_px) as i16));
        } else {
            findings.dooms.extend(self.verdict(head, alarm_px));
        }
    }

    /// Of several killers the nearest counts, then the lowest slot.
    fn verdict(&self, head: &Head, alarm_px: i32) -> Option<Doom> {
        let pixel = to_pixel(head.position);
        let mut worst: Option<(i64, u32, Cause)> = None;
        self.bodies.scan(Area::square(pixel, alarm_px), |marker| {
            let other = marker.slot();
            if other == head.slot || marker.at.distance_squared(pixel) >= alarm_px * alarm_px {
                return;
            }
            let status = self.snakes.status[other as usize];
            let contact = i64::from(self.laws.rules.contact_px(head.radius, status.radius) * FINE).pow(2);
            let gap = marker.nearest_part(head.position, self.snakes);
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
        worst.map(|(_, killer, cause)| Doom { slot: head.slot, cause, killer: Some(killer) })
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
