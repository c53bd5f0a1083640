//! The ordinary bot: it roams, detours for food, and steers clear of trouble.

use krait_proto::geometry::{Area, FINE, IVec2, to_pixel};
use krait_proto::motion::Physics;
use krait_proto::random::Random;
use krait_proto::{Heading, Steering, SteeringMode};

use super::{BotRules, lanes};
use crate::world::World;

/// Decisions between two looks for food.
const DECISIONS_PER_SNIFF: u8 = 8;
/// How far a bot looks for other snakes. Finding none near lets it skip its next looks.
const LOOKOUT_PX: i32 = 320;
/// Half the width of the lane ahead that must be free of markers, beyond the bot's own radius.
const LANE_SLACK_PX: i32 = 30;

/// [`BotRules`] in the units that a decision needs.
#[derive(Debug)]
pub(super) struct Habits {
    pivots: bool,
    max_turn: i32,
    /// Where goals lie, along each axis.
    goal_px: [i32; 2],
    goal_decisions: [i32; 2],
    avoid_decisions: u16,
    food_px: i32,
    threat_px: i32,
    /// The most that two snakes can close in between decisions.
    closing_px: i32,
    boost_chance: f32,
}

impl Habits {
    pub fn new(world: &World, bots: &BotRules) -> Self {
        let (rules, period) = (world.rules(), u32::from(bots.ticks_per_decision));
        let decisions = |ms: u32| rules.ticks(ms).div_ceil(period).max(1);
        let turn = bots.turn_rate * f64::from(period) / f64::from(rules.tick_rate);
        Self {
            pivots: rules.steering == SteeringMode::Pivot,
            max_turn: (turn * f64::from(Heading::PER_RADIAN)) as i32,
            goal_px: [bots.wall_gap.into(), rules.world as i32 - i32::from(bots.wall_gap)],
            goal_decisions: [bots.goal_min_ms, bots.goal_max_ms].map(|ms| decisions(ms) as i32),
            avoid_decisions: decisions(bots.avoid_ms) as u16,
            food_px: bots.food_range.into(),
            threat_px: bots.threat_range.into(),
            closing_px: 2 * Physics::new(rules).step_px(true) * period as i32,
            boost_chance: bots.boost_chance as f32,
        }
    }
}

/// Counts are in decisions.
#[derive(Clone, Debug)]
pub(super) struct Wanderer {
    random: Random,
    goal: IVec2,
    /// The pellet that it detours for, or else the goal.
    target: IVec2,
    /// The life that all this is about.
    generation: u16,
    goal_left: u16,
    escape: Heading,
    escape_left: u16,
    /// Until then, no other snake can be near enough to matter.
    calm_left: u8,
    until_sniff: u8,
}

impl Wanderer {
    pub fn new(seed: u64, slot: u32) -> Self {
        Self::born(Random::new(!seed, slot.into()), 0)
    }

    fn born(mut random: Random, generation: u16) -> Self {
        let until_sniff = random.below(DECISIONS_PER_SNIFF.into()) as u8;
        let (goal, target, escape) = Default::default();
        Self {
            random,
            goal,
            target,
            generation,
            goal_left: 0,
            escape,
            escape_left: 0,
            calm_left: 0,
            until_sniff,
        }
    }

    #[inline]
    pub fn decide(&mut self, slot: u32, world: &World, habits: &Habits) -> Steering {
        let snakes = world.snakes();
        let (status, heading, head) =
            (snakes.status[slot as usize], snakes.motion[slot as usize].heading, snakes.head(slot));
        if status.generation != self.generation {
            *self = Self::born(self.random, status.generation);
        }
        self.keep_a_goal(habits);
        if let Some(escape) = self.spot_trouble(slot, head, heading, status.radius, world, habits) {
            (self.escape, self.escape_left) = (escape, habits.avoid_decisions);
        }

        let wanted = if self.escape_left > 0 {
            self.escape_left -= 1;
            self.until_sniff = 0;
            self.escape
        } else {
            self.keep_a_target(head, heading, status.radius, world, habits);
            Heading::along(self.target - head)
        };
        let heading = match habits.pivots {
            true => lanes::choose(slot, wanted, world),
            false => heading.turned(heading.turn_to(wanted).max(-habits.max_turn).min(habits.max_turn)),
        };
        Steering::new(heading, self.random.chance(habits.boost_chance))
    }

    fn keep_a_goal(&mut self, habits: &Habits) {
        if self.goal_left == 0 {
            let ([near, far], [shortest, longest]) = (habits.goal_px, habits.goal_decisions);
            self.goal = IVec2::new(self.random.between(near, far), self.random.between(near, far));
            self.goal_left = self.random.between(shortest, longest) as u16;
            self.target = self.goal;
        }
        self.goal_left -= 1;
    }

    /// Aims at the nearest pellet ahead. One behind or close beside would have it circling.
    #[inline]
    fn keep_a_target(&mut self, head: IVec2, heading: Heading, radius: u8, world: &World, habits: &Habits) {
        let arrived = self.target.chebyshev_distance(head) < 2 * u32::from(radius);
        if self.until_sniff > 0 {
            self.until_sniff -= 1;
            self.target = if arrived { self.goal } else { self.target };
            return;
        }
        self.until_sniff = DECISIONS_PER_SNIFF - 1;
        let (way, mut nearest) = (heading.offset(FINE), (habits.food_px.pow(2), self.goal));
        world.food().scan(
            Area::square(head + heading.offset(habits.food_px / 2), habits.food_px * 3 / 4),
            |pellet| {
                let at = to_pixel(pellet.position);
                let offset = at - head;
                if (offset.length_squared() < nearest.0) & (way.dot(offset) > way.perp_dot(offset).abs()) {
                    nearest = (offset.length_squared(), at);
                }
            },
        );
        self.target = nearest.1;
    }

    /// The way out, if a wall or a body is ahead or a head is near.
    #[inline]
    fn spot_trouble(
        &mut self,
        slot: u32,
        head: IVec2,
        heading: Heading,
        radius: u8,
        world: &World,
        habits: &Habits,
    ) -> Option<Heading> {
        let field = Area { min: IVec2::ZERO, max: IVec2::splat(world.rules().world as i32) };
        let near_wall = !field.grown(-habits.threat_px.min(field.max.x / 2)).contains(head);
        if near_wall && !field.contains(head + heading.offset(habits.threat_px)) {
            self.calm_left = 0;
            return Some(Heading::along(field.max / 2 - head));
        }
        if self.calm_left > 0 {
            self.calm_left -= 1;
            return None;
        }

        let bodies = world.bodies();
        let alarm_px = habits.threat_px + bodies.cover_px();
        let nearest_px = bodies.nearest_stranger(head, slot, LOOKOUT_PX.max(alarm_px));
        if nearest_px >= alarm_px {
            self.calm_left = ((nearest_px - alarm_px) / habits.closing_px) as u8;
            return None;
        }

        let (way, lane) = (heading.offset(FINE), (i32::from(radius) + LANE_SLACK_PX) * FINE);
        let mut nearest = (habits.threat_px.pow(2), None);
        bodies.scan(Area::square(head, alarm_px), |marker| {
            let offset = marker.at - head;
            if (marker.slot() == slot) | (offset.length_squared() >= alarm_px * alarm_px) {
                return;
            }
            let ahead = (way.dot(offset) > 0) & (way.perp_dot(offset).abs() < lane);
            let threat = if ahead { offset } else { world.snakes().head(marker.slot()) - head };
            let gap = threat.as_vec2().length_squared() as i32;
            if gap < nearest.0 {
                nearest = (gap, Some(threat));
            }
        });
        nearest.1.map(|threat| Heading::along(-threat))
    }
}
