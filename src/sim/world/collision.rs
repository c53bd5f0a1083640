//! The collide phase: every head is tested against the same state, and nothing changes until all are.
//!
//! A test also measures the head's *clearance*: how far walls and other snakes must close in before one could touch
//! it. Moving uses that up at the fastest possible rate, and only a head with none left is tested again.

use krait_proto::boundary::Disc;
use krait_proto::geometry::{Area, FINE, HeadingExt, IVec2, length_squared, to_fine};
use krait_proto::motion::Trail;
use krait_proto::rules::RulesExt;
use krait_proto::{Cause, Heading, Rules, SteeringMode};
use rayon::prelude::*;

use super::snakes::{CHUNK, Head};
use super::{Bodies, Constants, IndexList, Life, Modifiers, Snakes, World};
use crate::profile::{self, Phase};

/// Clearances are kept in these parts of a pixel, so that rounding each tick's step wastes little of them.
const PARTS: i32 = 16;
/// Under pivot steering each of two heads may have saved up nearly a pixel.
const CARRY_PX: i32 = 2;
/// An exact test goes this much further than it must, so that a head beside a body need not repeat it every tick.
const EXACT_MARGIN_PX: i32 = 22;
/// The path behind a head, in radii, that cannot kill it under pivot steering.
const NECK_RADII: u32 = 4;

/// Why a snake dies at the end of this tick.
#[derive(Clone, Copy, Debug)]
pub(super) struct FatalContact {
    pub slot: u32,
    pub cause: Cause,
    pub killer: Option<u32>,
    /// Where the head touched what killed it, in fine units.
    pub at: IVec2,
}

struct CollisionQuery<'a> {
    constants: &'a Constants,
    snakes: &'a Snakes,
    bodies: &'a Bodies,
    modifiers: &'a Modifiers,
    tick: u64,
    thickest: u8,
    /// Spawning resets no neighbour's clearance, so each must be used up before a new ghost can turn solid.
    max_clearance: i32,
}

/// More than a tick's step at that speed, in the unit of clearances.
fn step(speed: u16, rules: &Rules) -> i32 {
    i32::from(speed) * PARTS / i32::from(rules.tick_rate) + 1
}

/// The clearance that one tick can use up: the head's own step, ordinary or boosting, and another's boost.
pub(super) fn closing_per_tick(rules: &Rules, modifiers: &Modifiers) -> [i16; 2] {
    let speeds @ [_, boost] = modifiers.top_speeds(rules);
    speeds.map(|own| (step(own, rules) + step(boost, rules)) as i16)
}

impl World {
    pub(super) fn collide(&mut self) {
        // Taken out, so that the tasks can write them while they read the rest of the snakes.
        let mut clearances = std::mem::take(&mut self.snakes.clearances);
        let (parallelism, Constants { rules, arena, .. }) = (self.parallelism(), &self.constants);
        let query = CollisionQuery {
            constants: &self.constants,
            snakes: &self.snakes,
            bodies: &self.bodies,
            modifiers: &self.modifiers,
            tick: self.tick,
            thickest: self.constants.thickest(),
            max_clearance: (rules.ticks(arena.ghost_ms) as i32 * step(rules.boost_speed, rules))
                .min(i16::MAX.into()),
        };
        let chunks = (clearances.par_chunks_mut(CHUNK), &mut self.contacts).into_par_iter();
        parallelism.for_each(chunks, |chunk, (clearances, contacts)| {
            let _task = profile::task(Phase::Collide);
            contacts.clear();
            if !query.snakes.is_idle(chunk) {
                query.test_chunk(chunk * CHUNK, clearances, contacts);
            }
        });
        self.snakes.clearances = clearances;
    }
}

impl CollisionQuery<'_> {
    fn test_chunk(&self, first: usize, clearances: &mut [i16], contacts: &mut Vec<FatalContact>) {
        let (heads, field) = (&self.snakes.heads[first..][..clearances.len()], self.constants.field());
        let due = IndexList::matching(clearances, 0);
        due.preload(heads);
        self.bodies.for_each_head(&due, heads, |index| {
            let head = &heads[index];
            if !field.contains(head.motion.position) {
                let at = head.motion.position.clamp(field.min, field.max);
                contacts.push(FatalContact { slot: head.slot, cause: Cause::Wall, killer: None, at });
            } else if head.life == Life::Solid {
                clearances[index] = self.test(head, contacts);
            }
        });
        // A boundary may move at any speed, so no clearance covers it.
        if let Some(Disc { centre, radius }) = self.modifiers.boundary_at(self.tick) {
            let (centre, radius) = (centre * FINE as f32, radius * FINE as f32);
            for head in heads {
                let offset = head.motion.position.as_vec2() - centre;
                if (offset.length_squared() > radius * radius) & (head.life != Life::Vacant) {
                    let at =
                        (centre + offset.clamp_length_max(radius)).as_ivec2().clamp(field.min, field.max);
                    contacts.push(FatalContact { slot: head.slot, cause: Cause::Boundary, killer: None, at });
                }
            }
        }
        if self.constants.rules.steering == SteeringMode::Pivot {
            for (head, trail) in heads.iter().zip(&self.snakes.trails[first..]) {
                if head.life == Life::Solid
                    && field.contains(head.motion.position)
                    && let Some(node) = self.own_node_bitten(head, trail)
                    && !self.modifiers.is_shielded(head.slot, self.tick)
                {
                    let at = between(head, to_fine(node), head.radius);
                    contacts.push(FatalContact { slot: head.slot, cause: Cause::OwnBody, killer: None, at });
                }
            }
        }
    }

    /// Gives the head's new clearance.
    #[inline]
    fn test(&self, head: &Head, contacts: &mut Vec<FatalContact>) -> i16 {
        let (pixel, cover_px, rules) = (head.pixel(), self.bodies.cover_px(), &self.constants.rules);
        let contact_px = rules.contact_px(head.radius, self.thickest);
        let mut free_px = self.bodies.distance_to_others(pixel, head.slot, contact_px + cover_px) - cover_px;
        if free_px < contact_px {
            let range_px = contact_px + EXACT_MARGIN_PX;
            free_px = self.test_exactly(head, range_px + cover_px, contacts).min(range_px);
        }
        let wall_px = pixel.min(rules.world as i32 - pixel).min_element();
        (((free_px.min(wall_px) - CARRY_PX) * PARTS).min(self.max_clearance) - contact_px * PARTS).max(0)
            as i16
    }

    /// Tests the parts that the proxies in range stand for, and gives the pixels to the nearest that is no teammate's.
    /// Of several killers the nearest counts, then the lowest slot.
    fn test_exactly(&self, head: &Head, range_px: i32, contacts: &mut Vec<FatalContact>) -> i32 {
        let (position, mut nearest) = (head.motion.position, i64::MAX);
        let mut worst: Option<(i64, u32, Cause)> = None;
        let friends = self.modifiers.friends_of(head.slot);
        self.bodies.others_within(head.pixel(), head.slot, range_px, |proxy| {
            // Teammates lie across each other all the time, and their nodes are costly to load.
            if friends.include(proxy.slot()) {
                return;
            }
            let (other, gap) = self.snakes.measure(proxy, position);
            let contact = i64::from(self.constants.rules.contact_px(head.radius, other.radius) * FINE).pow(2);
            nearest = nearest.min(gap);
            if gap >= contact || other.life != Life::Solid || self.modifiers.is_shielded(head.slot, self.tick)
            {
                return;
            }
            let heads_touch = length_squared(other.motion.position - position) < contact;
            if (!heads_touch || self.loses_head_on(head, other))
                && worst.is_none_or(|(worst_gap, killer, _)| (gap, other.slot) < (worst_gap, killer))
            {
                worst = Some((gap, other.slot, if heads_touch { Cause::HeadOn } else { Cause::Body }));
            }
        });
        contacts.extend(worst.map(|(_, killer, cause)| FatalContact {
            slot: head.slot,
            cause,
            killer: Some(killer),
            at: self.contact_with(killer, head, cause),
        }));
        (nearest as f32).sqrt() as i32 / FINE - 1
    }

    #[cold]
    fn contact_with(&self, killer: u32, head: &Head, cause: Cause) -> IVec2 {
        let killer = self.snakes.state(killer);
        let nodes = killer.trail.nodes().iter().filter(|_| cause == Cause::Body).map(|&node| to_fine(node));
        let nearest = nodes.min_by_key(|&part| length_squared(part - head.motion.position));
        between(head, nearest.unwrap_or(killer.motion.position), killer.radius)
    }

    /// A snake is spared only if the other points at it clearly more directly.
    fn loses_head_on(&self, head: &Head, other: &Head) -> bool {
        let offset = other.motion.position - head.motion.position;
        let own_askew = head.motion.heading.turn_to(Heading::along(offset)).abs();
        let other_askew = other.motion.heading.turn_to(Heading::along(-offset)).abs();
        let tolerance = i32::from(self.constants.arena.head_on_degrees) * 0x1_0000 / 360;
        offset == IVec2::ZERO || own_askew <= other_askew + tolerance
    }

    fn own_node_bitten(&self, head: &Head, trail: &Trail) -> Option<IVec2> {
        let (mut from, mut path_px) = (head.pixel(), 0);
        let neck = trail.nodes().iter().rev().take_while(|&&node| {
            path_px += std::mem::replace(&mut from, node).manhattan_distance(node);
            path_px <= NECK_RADII * u32::from(head.radius)
        });
        let beyond_neck = trail.nodes().len() - neck.count();

        let contact_px = self.constants.rules.contact_px(head.radius, head.radius);
        let contact = i64::from(contact_px * FINE).pow(2);
        let touches =
            |index: usize| length_squared(to_fine(trail.nodes()[index]) - head.motion.position) < contact;
        let (area, mut bitten) = (Area::square(head.pixel(), contact_px + self.bodies.cover_px()), None);
        self.bodies.scan(area, |proxy| {
            if (proxy.slot() == head.slot) & area.contains(proxy.at) {
                bitten =
                    bitten.max(proxy.nodes_in(trail).find(|&index| index < beyond_neck && touches(index)));
            }
        });
        bitten.map(|index| trail.nodes()[index])
    }
}

/// Where a head meets a part of that `radius`. Places are in fine units.
fn between(head: &Head, part: IVec2, radius: u8) -> IVec2 {
    let own = i32::from(head.radius);
    head.motion.position + (part - head.motion.position) * own / (own + i32::from(radius))
}
