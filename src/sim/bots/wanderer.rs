//! The ordinary bot: it roams, detours for food, and steers clear of trouble.

use std::hint::select_unpredictable;

use krait_proto::geometry::{Area, FINE, HeadingExt, IVec2, length_squared};
use krait_proto::random::Random;
use krait_proto::rules::RulesExt;
use krait_proto::{Heading, Steering, SteeringMode};

use super::{BotRules, lanes};
use crate::sim::world::{World, ones};

/// Neighbouring bots think on the same tick, so that a tick loads only their share of each array.
pub(super) const SQUAD: usize = u64::BITS as usize;

/// Decisions between two looks for food.
const DECISIONS_PER_SNIFF: u8 = 8;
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
    /// The most that another snake can close in between decisions, without and with a boost of the bot's own.
    closing_px: [i16; 2],
    /// Outside this, a wall may be ahead.
    open_field: Area,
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
            closing_px: [rules.speed, rules.boost_speed].map(|own| {
                ((u32::from(own) + u32::from(rules.boost_speed)) * period)
                    .div_ceil(rules.tick_rate.into())
                    .min(9999) as i16
            }),
            open_field: field(world).grown(-i32::from(bots.threat_range).min(rules.world as i32 / 2)),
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
    /// The way out of trouble, as an offset.
    escape: IVec2,
    escape_left: u16,
    /// How far other snakes must close in before any can be near enough to matter.
    calm_px: i16,
    /// Whether another snake was that near at its last look.
    has_company: bool,
    until_sniff: u8,
}

/// Decides for a squad, a step at a time. Listing who must look around first spares a hard branch for each
/// bot, and lets the cells for all of the looks load together.
pub(super) fn think(
    squad: &mut [Wanderer],
    first_slot: u32,
    steering: &mut [Steering],
    world: &World,
    habits: &Habits,
) {
    let (snakes, slot) = (world.snakes(), |index: usize| first_slot + index as u32);
    let (mut alive, mut wary, mut crowded, mut hungry) = (0, 0, 0, 0);
    for (index, wanderer) in squad.iter_mut().enumerate() {
        let generation = snakes.id(slot(index)).generation;
        if generation != wanderer.generation {
            *wanderer = Wanderer::born(wanderer.random, generation);
        }
        alive |= u64::from(snakes.is_alive(slot(index))) << index;
        wary |= u64::from(wanderer.calm_px <= 0) << index;
        crowded |= u64::from(wanderer.has_company) << index;
        hungry |= u64::from((wanderer.until_sniff == 0) & (wanderer.escape_left == 0)) << index;
    }
    let (wary, hungry) = (wary & alive, hungry & alive);
    if world.outgrows_cache() {
        ones(wary).for_each(|index| world.bodies().prefetch(snakes.head(slot(index))));
        ones(hungry).for_each(|index| world.food().prefetch(snakes.head(slot(index))));
    }

    // Who had company last time probably still has, and can skip asking.
    for index in ones(wary & !crowded) {
        crowded |= u64::from(squad[index].look_around(slot(index), world, habits)) << index;
    }
    ones(crowded & alive).for_each(|index| squad[index].spot_threat(slot(index), world, habits));
    ones(hungry).for_each(|index| squad[index].sniff(slot(index), world, habits));
    ones(alive).for_each(|index| steering[index] = squad[index].steer(slot(index), world, habits));
}

fn field(world: &World) -> Area {
    Area { min: IVec2::ZERO, max: IVec2::splat(world.rules().world as i32) }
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
            calm_px: 0,
            has_company: false,
            until_sniff,
        }
    }

    /// Tells whether another snake may be near enough to be a threat.
    #[inline]
    fn look_around(&mut self, slot: u32, world: &World, habits: &Habits) -> bool {
        let alarm_px = habits.threat_px + world.bodies().cover_px();
        self.calm_px =
            (world.bodies().elbow_room(world.snakes().head(slot), slot, alarm_px) - alarm_px) as i16;
        self.calm_px < 0
    }

    /// Turns away from the nearest body ahead or head nearby.
    #[inline]
    fn spot_threat(&mut self, slot: u32, world: &World, habits: &Habits) {
        let (snakes, bodies) = (world.snakes(), world.bodies());
        let (head, way) = (snakes.head(slot), snakes.motion[slot as usize].heading.offset(FINE));
        let lane = (i32::from(snakes.status[slot as usize].radius) + LANE_SLACK_PX) * FINE;
        let mut nearest = (i64::from(habits.threat_px).pow(2), IVec2::ZERO);
        let (harmless, mut has_company) = (nearest.0, false);
        bodies.strangers(head, slot, habits.threat_px + bodies.cover_px(), |marker| {
            has_company = true;
            let offset = marker.at - head;
            let ahead = (way.dot(offset) > 0) & (way.perp_dot(offset).abs() < lane);
            let threat = select_unpredictable(ahead, offset, snakes.head(marker.slot()) - head);
            nearest = select_unpredictable(
                length_squared(threat) < nearest.0,
                (length_squared(threat), threat),
                nearest,
            );
        });
        self.has_company = has_company;
        if nearest.0 < harmless {
            (self.escape, self.escape_left) = (-nearest.1, habits.avoid_decisions);
        }
    }

    /// Aims at the nearest pellet ahead. One behind or close beside would have it circling.
    #[inline]
    fn sniff(&mut self, slot: u32, world: &World, habits: &Habits) {
        let (head, way) =
            (world.snakes().head(slot), world.snakes().motion[slot as usize].heading.offset(FINE));
        let mut nearest = (habits.food_px.pow(2), self.goal);
        world.food().pixels_near(head, habits.food_px, |at| {
            let offset = at - head;
            let better =
                (offset.length_squared() < nearest.0) & (way.dot(offset) > way.perp_dot(offset).abs());
            nearest = select_unpredictable(better, (offset.length_squared(), at), nearest);
        });
        (self.target, self.until_sniff) = (nearest.1, DECISIONS_PER_SNIFF);
    }

    #[inline]
    fn steer(&mut self, slot: u32, world: &World, habits: &Habits) -> Steering {
        let snakes = world.snakes();
        let (head, heading) = (snakes.head(slot), snakes.motion[slot as usize].heading);
        self.keep_a_goal(habits);
        if !habits.open_field.contains(head)
            && !field(world).contains(head + heading.offset(habits.threat_px))
        {
            (self.escape, self.escape_left) = (field(world).max / 2 - head, habits.avoid_decisions);
        }

        let arrived =
            self.target.chebyshev_distance(head) < 2 * u32::from(snakes.status[slot as usize].radius);
        self.target = select_unpredictable(arrived, self.goal, self.target);
        let escaping = self.escape_left > 0;
        let wanted = Heading::along(select_unpredictable(escaping, self.escape, self.target - head));
        self.escape_left = self.escape_left.saturating_sub(1);
        self.until_sniff = self.until_sniff.saturating_sub(1) * u8::from(!escaping);

        let boost = self.random.chance(habits.boost_chance);
        self.calm_px = (self.calm_px - habits.closing_px[usize::from(boost)]).max(0);
        let heading = match habits.pivots {
            true => lanes::choose(slot, wanted, world),
            false => heading.turned(heading.turn_to(wanted).max(-habits.max_turn).min(habits.max_turn)),
        };
        Steering::new(heading, boost)
    }

    #[inline]
    fn keep_a_goal(&mut self, habits: &Habits) {
        if self.goal_left == 0 {
            let ([near, far], [shortest, longest]) = (habits.goal_px, habits.goal_decisions);
            self.goal = IVec2::new(self.random.between(near, far), self.random.between(near, far));
            self.goal_left = self.random.between(shortest, longest) as u16;
            self.target = self.goal;
        }
        self.goal_left -= 1;
    }
}
