//! What a hunter sees: less than a player does, and measured from its own head.

use std::ops::Range;

use krait_proto::boundary::Disc;
use krait_proto::geometry::{Area, FINE, HeadingExt, IVec2, to_fine, to_pixel};
use krait_proto::motion::{Motion, Physics};
use krait_proto::rules::RulesExt;
use krait_proto::{Heading, Rules, SteeringMode};

use super::outline_distance::LaneCache;
use crate::sim::world::World;

/// How far it sees along each axis.
const SIGHT_PX: i32 = 480;
/// It thinks of attacking the nearest head within this.
const ATTACK_PX: i64 = 320;
/// In a crowd it heeds only the nearest snakes.
pub const MAX_RIVALS: usize = 16;
/// The most points kept of one body, and of all rivals' together.
pub const MAX_BODY_POINTS: usize = 128;
const MAX_POINTS: usize = 4 * MAX_BODY_POINTS;
/// Every second node outlines a body well enough.
pub const NODES_PER_POINT: usize = 2;
/// A ghost this near is ignored: it is passing through, and turns solid only once it is clear.
const PASSING_GHOST_PX: i32 = 70;
/// Food nearer than this to a wall is not worth the risk.
const WALL_GAP_PX: i32 = 50;

/// It heeds where a boundary will be this much later, and takes no food this near to that.
const BOUNDARY_WARNING_MS: u32 = 1000;
const BOUNDARY_GAP_PX: f32 = 250.0;

/// Another snake in sight.
pub struct Rival {
    pub motion: Motion,
    pub radius: u8,
    /// It is solid, has no shield, and is not a teammate.
    pub is_fair_game: bool,
    /// The hunter touches it when nearer than this.
    pub contact_px: i32,
    /// Its part of [`Surroundings::points`], from the head.
    pub points: Range<usize>,
}

/// Positions are relative to the hunter's head, and in pixels except in a [`Motion`].
pub struct Surroundings {
    pub pivots: bool,
    pub motion: Motion,
    pub radius: u8,
    /// How many nodes its whole body has.
    pub nodes: usize,
    pub score: u32,
    pub may_boost: bool,
    /// Its own body, from the tail, or the newest part of a long one.
    pub body: Vec<IVec2>,
    pub field: Area,
    pub boundary: Option<Disc>,
    /// Nearest first.
    pub rivals: Vec<Rival>,
    pub points: Vec<IVec2>,
    /// How far the prey's lanes are free of those points.
    pub lanes: LaneCache,
    /// The best pellet, or else the middle of the boundary or of the world.
    pub goal: IVec2,
    prey: Option<usize>,
    physics: Physics,
    /// The squared distance and the slot of each snake seen.
    seen: Vec<(i32, u32)>,
}

impl Surroundings {
    pub fn new(rules: &Rules) -> Self {
        Self {
            pivots: rules.steering == SteeringMode::Pivot,
            motion: Motion::default(),
            radius: 0,
            nodes: 0,
            score: 0,
            may_boost: false,
            body: Vec::with_capacity(MAX_BODY_POINTS),
            field: Area::square(IVec2::ZERO, 0),
            boundary: None,
            rivals: Vec::with_capacity(MAX_RIVALS),
            points: Vec::with_capacity(MAX_POINTS),
            lanes: LaneCache::empty(),
            goal: IVec2::ZERO,
            prey: None,
            physics: Physics::new(rules),
            seen: Vec::with_capacity(MAX_RIVALS),
        }
    }

    /// The rival to attack, if one is within reach.
    pub fn prey(&self) -> Option<&Rival> {
        self.prey.map(|index| &self.rivals[index])
    }

    /// Replaces everything with what the hunter in `slot` sees now.
    pub fn observe(&mut self, world: &World, slot: u32) {
        let own = world.frame().snake(slot);
        self.motion = *own.motion;
        self.motion.position -= to_fine(own.head);
        self.score = own.score;
        (self.radius, self.nodes) = (own.radius, own.trail.nodes().len());
        self.may_boost = self.physics.may_boost(self.score, own.ghost);
        self.field = Area { min: -own.head, max: world.rules().world as i32 - own.head };
        let soon =
            world.modifiers().boundary_at(world.tick() + u64::from(world.rules().ticks(BOUNDARY_WARNING_MS)));
        self.boundary = soon.map(|disc| Disc { centre: disc.centre - own.head.as_vec2(), ..disc });
        self.body.clear();
        let body = own.trail.nodes().iter().rev().step_by(NODES_PER_POINT).take(MAX_BODY_POINTS);
        self.body.extend(body.map(|&node| node - own.head));
        self.body.reverse();

        self.find_rivals(world, slot, own.head);
        self.outline_rivals(world, slot, own.head);
        let middle =
            self.boundary.map_or((self.field.min + self.field.max) / 2, |disc| disc.centre.as_ivec2());
        self.goal = self.best_pellet(world, own.head).unwrap_or(middle);
        self.prey = self.choose_prey().filter(|_| !own.ghost);
    }

    fn find_rivals(&mut self, world: &World, slot: u32, head: IVec2) {
        let (sight, seen) = (Area::square(head, SIGHT_PX), &mut self.seen);
        let friends = world.modifiers().friends_of(slot);
        seen.clear();
        world.bodies().scan(sight, |proxy| {
            if proxy.slot() == slot || friends.include(proxy.slot()) || !sight.contains(proxy.at) {
                return;
            }
            let sighting = (proxy.at.distance_squared(head), proxy.slot());
            if let Some(known) = seen.iter_mut().find(|known| known.1 == sighting.1) {
                *known = sighting.min(*known);
            } else if seen.len() < MAX_RIVALS {
                seen.push(sighting);
            } else if let Some(furthest) = seen.iter_mut().max() {
                *furthest = sighting.min(*furthest);
            }
        });
        seen.sort_unstable();
    }

    fn outline_rivals(&mut self, world: &World, own_slot: u32, head: IVec2) {
        let modifiers = world.modifiers();
        let is_teammate =
            |slot: u32| modifiers.team(slot).is_some_and(|team| Some(team) == modifiers.team(own_slot));
        let (snakes, rules, sight) = (world.snakes(), world.rules(), Area::square(IVec2::ZERO, SIGHT_PX));
        self.rivals.clear();
        self.points.clear();
        self.lanes = LaneCache::empty();
        for &(gap, slot) in &self.seen {
            let (rival, first) = (snakes.state(slot), self.points.len());
            if rival.ghost && gap < PASSING_GHOST_PX.pow(2) {
                continue;
            }
            let nodes = rival.trail.nodes().iter().rev().step_by(NODES_PER_POINT).map(|&node| node - head);
            self.points.extend(nodes.filter(|&point| sight.contains(point)).take(MAX_POINTS - first));
            // Only what shows on a screen: not the turns that it has asked for.
            let Motion { position, heading, since_pivot, .. } = *rival.motion;
            self.rivals.push(Rival {
                motion: Motion {
                    boosting: rival.motion.boosting,
                    since_pivot,
                    ..Motion::new(position - to_fine(head), heading)
                },
                radius: rival.radius,
                is_fair_game: !rival.ghost
                    && !is_teammate(slot)
                    && !modifiers.is_shielded(slot, world.tick()),
                contact_px: rules.contact_px(self.radius, rival.radius),
                points: first..self.points.len(),
            });
        }
    }

    /// The pellet that gives the most for the way there, turning included.
    fn best_pellet(&self, world: &World, head: IVec2) -> Option<IVec2> {
        let (rules, way) = (world.rules(), self.motion.heading.offset(FINE));
        let turn_rate = rules.turn_rate as f32 * f32::from(rules.min_radius) / f32::from(self.radius);
        let turning_px = if self.pivots { self.radius.into() } else { f32::from(rules.speed) / turn_rate };
        let (sight, safe) = (Area::square(head, SIGHT_PX), self.field.grown(-WALL_GAP_PX));
        let mut best = (0.0, None);
        world.food().pellets_in(sight, |pellet| {
            let at = to_pixel(pellet.position) - head;
            if !safe.contains(at)
                || self.boundary.is_some_and(|disc| disc.room_px(at.as_vec2()) < BOUNDARY_GAP_PX)
            {
                return;
            }
            // One inside the turning circle would be orbited, never reached.
            let (ahead, aside) = ((way.dot(at) / FINE) as f32, (way.perp_dot(at).abs() / FINE) as f32);
            let inner_px = (turning_px - 2.0 * f32::from(self.radius)).max(0.0);
            let encircled = ahead * ahead + (aside - turning_px) * (aside - turning_px) < inner_px * inner_px;
            let turn = self.motion.heading.turn_to(Heading::along(at)).abs() as f32 / Heading::PER_RADIAN;
            let appeal = f32::from(pellet.worth) / (at.as_vec2().length() + turning_px * (turn + 1.0));
            if appeal > best.0 && !encircled {
                best = (appeal, Some(at));
            }
        });
        best.1
    }

    fn choose_prey(&self) -> Option<usize> {
        let fair_game = self.rivals.iter().enumerate().filter(|(_, rival)| rival.is_fair_game);
        let gaps = fair_game
            .map(|(index, rival)| (to_pixel(rival.motion.position).as_i64vec2().length_squared(), index));
        gaps.min().filter(|&(gap, _)| gap < ATTACK_PX.pow(2)).map(|(_, index)| index)
    }
}
