//! What a hunter sees: less than a player does, and measured from its own head.

use std::ops::Range;

use krait_proto::boundary::Disc;
use krait_proto::geometry::{Area, FINE, HeadingExt, IVec2, to_fine, to_pixel};
use krait_proto::motion::{Motion, Physics};
use krait_proto::random::Random;
use krait_proto::rules::RulesExt;
use krait_proto::{Heading, Rules, SteeringMode};

use super::outline_distance::LaneCache;
use super::rollout::coarse_rules;
use super::skill::Skill;
use crate::sim::SnakeState;
use crate::sim::world::World;

/// It thinks of attacking a head within this share of its sight.
const ATTACK_SHARE: f32 = 2.0 / 3.0;
/// How long it overlooks other snakes at a time, where its skill has it do so.
const LAPSE_MS: u32 = 700;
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

/// It takes only food that will still be this far inside a boundary so much later.
const BOUNDARY_GAP_PX: f32 = 250.0;
const BOUNDARY_WARNING_MS: u32 = 15_000;
/// A round coil is a little wider than its tightest turn, to leave room for steering. A square one is this much
/// longer than its body.
const COIL_TURNING_RADII: f32 = 1.1;
const COIL_GAP_PX: i32 = 20;
/// In a team, an enemy with this score or more is worth two kills.
const DOUBLE_PRIZE_SCORE: f32 = 200.0;

/// Another snake in sight.
pub struct Rival {
    pub motion: Motion,
    pub radius: u8,
    /// What killing it is worth beyond any kill, from 0 to 1. A team loses the points of a snake that dies.
    pub prize: f32,
    pub may_boost: bool,
    /// It is solid, has no shield, and is not a teammate.
    pub is_fair_game: bool,
    /// The hunter touches it when nearer than this.
    pub contact_px: i32,
    /// Its part of [`Surroundings::points`], from the head.
    pub points: Range<usize>,
}

/// Positions are relative to the hunter's head, and in pixels except in a [`Motion`].
pub struct Surroundings {
    skill: Skill,
    pub pivots: bool,
    /// A boundary is closing, as in a game with one life, so no kill is worth a near miss.
    pub is_cautious: bool,
    pub motion: Motion,
    pub radius: u8,
    /// How many nodes its whole body has.
    pub nodes: usize,
    pub score: u32,
    pub may_boost: bool,
    /// Its own body, from the tail, or the newest part of a long one.
    pub body: Vec<IVec2>,
    /// Under pivot steering, it touches that body when nearer than this.
    pub own_contact_px: i32,
    /// The newest points of that body, which cannot kill it.
    neck_points: usize,
    pub field: Area,
    /// Where it is now, and how it changes in each step of a rollout.
    boundary: Option<(Disc, Disc)>,
    /// Where that will be by the time that it matters for food.
    later_boundary: Option<Disc>,
    /// The boundary leaves no ground to feed on, so all that counts is to stay in its middle, which is the goal.
    pub holds_middle: bool,
    /// The radius of its tightest coil, or under pivot steering half the side.
    pub coil_px: i32,
    /// Nearest first.
    pub rivals: Vec<Rival>,
    pub points: Vec<IVec2>,
    /// How far the prey's lanes are free of those points.
    pub lanes: LaneCache,
    /// The best pellet, or else the middle of the boundary or of the world.
    pub goal: IVec2,
    prey: Option<usize>,
    physics: Physics,
    ticks_per_step: f64,
    /// The squared distance and the slot of each snake seen.
    seen: Vec<(i32, u32)>,
}

impl Surroundings {
    pub fn new(rules: &Rules) -> Self {
        Self {
            skill: Skill::of_level(1),
            is_cautious: false,
            pivots: rules.steering == SteeringMode::Pivot,
            motion: Motion::default(),
            radius: 0,
            nodes: 0,
            score: 0,
            may_boost: false,
            body: Vec::with_capacity(MAX_BODY_POINTS),
            own_contact_px: 0,
            neck_points: 0,
            field: Area::square(IVec2::ZERO, 0),
            boundary: None,
            later_boundary: None,
            holds_middle: false,
            coil_px: 0,
            rivals: Vec::with_capacity(MAX_RIVALS),
            points: Vec::with_capacity(MAX_POINTS),
            lanes: LaneCache::empty(),
            goal: IVec2::ZERO,
            prey: None,
            physics: Physics::new(rules),
            ticks_per_step: f64::from(rules.tick_rate) / f64::from(coarse_rules(rules).tick_rate),
            seen: Vec::with_capacity(MAX_RIVALS),
        }
    }

    /// The rival to attack, if one is within reach.
    pub fn prey(&self) -> Option<&Rival> {
        self.prey.map(|index| &self.rivals[index])
    }

    /// Its motion, to be played on in coarse steps.
    pub fn coarse_motion(&self) -> Motion {
        // Both remainders are fractions of the real tick rate.
        Motion { carry: 0, boost_debt: 0, ..self.motion }
    }

    /// How far a head is inside the walls and the boundary, after a step of a rollout.
    #[inline]
    pub fn room_in_field_px(&self, head: IVec2, step: usize) -> i32 {
        let wall_px = (head - self.field.min).min(self.field.max - head).min_element();
        self.boundary.map_or(wall_px, |(now, change)| {
            // One step more than have passed, since the hunter decides only once in each.
            let steps = (step + 2) as f32;
            let then = Disc {
                centre: now.centre + change.centre * steps,
                radius: now.radius + change.radius * steps,
            };
            wall_px.min(then.room_px(head.as_vec2()) as i32)
        })
    }

    /// The part of the hunter's body, given from the tail, that can kill it. Under free steering there is none.
    #[inline]
    pub fn beyond_neck<'a>(&self, body: &'a [IVec2]) -> &'a [IVec2] {
        if self.pivots { &body[..body.len().saturating_sub(self.neck_points)] } else { &[] }
    }

    /// The radius of its tightest turn.
    fn turning_px(&self, rules: &Rules) -> f32 {
        let turn_rate = rules.turn_rate as f32 * f32::from(rules.min_radius) / f32::from(self.radius);
        if self.pivots { self.radius.into() } else { f32::from(rules.speed) / turn_rate }
    }

    /// Replaces everything with what the hunter in `slot` sees now.
    pub fn observe(&mut self, world: &World, slot: u32, skill: Skill) {
        let (own, rules) = (world.frame().snake(slot), world.rules());
        self.skill = skill;
        self.motion = *own.motion;
        self.motion.position -= to_fine(own.head);
        self.score = own.score;
        (self.radius, self.nodes) = (own.radius, own.trail.nodes().len());
        self.may_boost = self.physics.may_boost(self.score, own.ghost);
        self.field = Area { min: -own.head, max: world.rules().world as i32 - own.head };
        self.own_contact_px = rules.contact_px(own.radius, own.radius);
        // With some to spare, since pivots crowd the points together.
        self.neck_points =
            3 * usize::from(own.radius) / usize::from(rules.segment_spacing) / NODES_PER_POINT + 2;
        self.watch_boundary(world, own.head);
        self.coil_px = match self.pivots {
            true => (self.nodes as i32 * i32::from(rules.segment_spacing) + COIL_GAP_PX) / 8,
            false => (self.turning_px(rules) * COIL_TURNING_RADII) as i32,
        };
        self.body.clear();
        let body = own.trail.nodes().iter().rev().step_by(NODES_PER_POINT).take(MAX_BODY_POINTS);
        self.body.extend(body.map(|&node| node - own.head));
        self.body.reverse();

        self.find_rivals(world, slot, own.head);
        self.outline_rivals(world, slot, own.head);
        let middle =
            self.later_boundary.map_or((self.field.min + self.field.max) / 2, |disc| disc.centre.as_ivec2());
        self.goal = self.best_pellet(world, own.head).unwrap_or(middle);
        self.prey = self.choose_prey().filter(|_| !own.ghost);
    }

    fn watch_boundary(&mut self, world: &World, head: IVec2) {
        let boundary_in = |ticks: f64| {
            let disc = world.modifiers().boundary?.at(world.tick() as f64 + ticks);
            Some(Disc { centre: disc.centre - head.as_vec2(), ..disc })
        };
        self.boundary = boundary_in(0.0).zip(boundary_in(self.ticks_per_step)).map(|(now, next)| {
            (now, Disc { centre: next.centre - now.centre, radius: next.radius - now.radius })
        });
        self.later_boundary = boundary_in(world.rules().ticks(BOUNDARY_WARNING_MS).into());
        self.is_cautious = self.boundary.is_some_and(|(_, change)| change.radius < 0.0);
        self.holds_middle = self.later_boundary.is_some_and(|disc| disc.radius < BOUNDARY_GAP_PX);
    }

    fn find_rivals(&mut self, world: &World, slot: u32, head: IVec2) {
        let (sight, seen) = (Area::square(head, self.skill.sight_px), &mut self.seen);
        let friends = world.modifiers().friends_of(slot);
        seen.clear();
        let period = (world.tick() + u64::from(slot)) / u64::from(world.rules().ticks(LAPSE_MS));
        if Random::new(world.seed() ^ period << 20, slot.into()).chance(self.skill.lapse_share) {
            return;
        }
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
        let (snakes, rules) = (world.snakes(), world.rules());
        let sight = Area::square(IVec2::ZERO, self.skill.sight_px);
        self.rivals.clear();
        self.points.clear();
        self.lanes = LaneCache::empty();
        for &(gap, slot) in &self.seen {
            let (rival, first) = (snakes.state(slot), self.points.len());
            if rival.ghost && gap < PASSING_GHOST_PX.pow(2) {
                continue;
            }
            let (motion, unseen_nodes) = self.as_noticed(&rival, rules);
            let spacing = i32::from(rules.segment_spacing);
            let guessed = (0..unseen_nodes as i32)
                .map(|node| to_pixel(motion.position) - motion.heading.offset(node * spacing));
            let nodes = guessed.chain(rival.trail.nodes().iter().rev().skip(unseen_nodes).copied());
            let points = nodes.step_by(NODES_PER_POINT).map(|node| node - head);
            self.points.extend(points.filter(|&point| sight.contains(point)).take(MAX_POINTS - first));
            self.rivals.push(Rival {
                motion: Motion { position: motion.position - to_fine(head), ..motion },
                prize: modifiers
                    .team(own_slot)
                    .map_or(0.0, |_| (rival.score as f32 / DOUBLE_PRIZE_SCORE).min(1.0)),
                may_boost: self.physics.may_boost(rival.score, false),
                radius: rival.radius,
                is_fair_game: !rival.ghost
                    && !is_teammate(slot)
                    && !modifiers.is_shielded(slot, world.tick()),
                contact_px: rules.contact_px(self.radius, rival.radius),
                points: first..self.points.len(),
            });
        }
    }

    /// A rival's motion as the hunter takes it to be: straight on from where it was one reaction time ago. Also how
    /// many nodes it has laid since.
    fn as_noticed(&self, rival: &SnakeState, rules: &Rules) -> (Motion, usize) {
        // Only what shows on a screen: not the turns that it has asked for.
        let Motion { mut position, mut heading, since_pivot, boosting, .. } = *rival.motion;
        let (nodes, spacing) = (rival.trail.nodes(), u32::from(rules.segment_spacing));
        let gone_px =
            u32::from(if boosting { rules.boost_speed } else { rules.speed }) * self.skill.reaction_ms / 1000;
        let unseen = ((gone_px / spacing) as usize).min(nodes.len().saturating_sub(3));
        if unseen > 0 {
            let [last, earlier] = [1, 3].map(|back| nodes[nodes.len() - unseen - back]);
            heading = Heading::along(last - earlier);
            heading = if self.pivots { heading.squared_off() } else { heading };
            position = to_fine(last + heading.offset(unseen as i32 * spacing as i32));
        }
        (Motion { boosting, since_pivot, ..Motion::new(position, heading) }, unseen)
    }

    /// The pellet that gives the most for the way there, turning included.
    fn best_pellet(&self, world: &World, head: IVec2) -> Option<IVec2> {
        let (turning_px, way) = (self.turning_px(world.rules()), self.motion.heading.offset(FINE));
        let (sight, safe) = (Area::square(head, self.skill.sight_px), self.field.grown(-WALL_GAP_PX));
        let boundaries = [self.boundary.map(|(now, _)| now), self.later_boundary];
        let mut best = (0.0, None);
        world.food().pellets_in(sight, |pellet| {
            let at = to_pixel(pellet.position) - head;
            if !safe.contains(at)
                || boundaries.iter().flatten().any(|disc| disc.room_px(at.as_vec2()) < BOUNDARY_GAP_PX)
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

    /// The nearest head. That of a [prize](Rival::prize) counts as nearer.
    fn choose_prey(&self) -> Option<usize> {
        let reach_px = self.skill.sight_px as f32 * ATTACK_SHARE;
        let gaps =
            self.rivals.iter().enumerate().filter(|(_, rival)| rival.is_fair_game).map(|(index, rival)| {
                (to_pixel(rival.motion.position).as_vec2().length() / (1.0 + rival.prize), index)
            });
        gaps.filter(|&(gap, _)| gap < reach_px)
            .min_by(|one, other| one.0.total_cmp(&other.0))
            .map(|(_, index)| index)
    }
}
