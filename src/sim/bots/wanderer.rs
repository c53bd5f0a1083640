//! The ordinary bot: it roams, detours for food, and steers clear of trouble.

use std::hint::select_unpredictable;

use krait_proto::boundary::Disc;
use krait_proto::geometry::{Area, FINE, HeadingExt, IVec2, length_squared};
use krait_proto::random::Random;
use krait_proto::rules::RulesExt;
use krait_proto::{Heading, Steering, SteeringMode};
use rayon::prelude::*;

use super::pivot_turn_choice;
use crate::profile::{self, Phase};
use crate::settings::BotRules;
use crate::sim::world::{CHUNK, Head, IndexList, Life, World};

/// Decisions between two searches for food.
const DECISIONS_PER_FOOD_SEARCH: u8 = 8;
/// Half the width of the lane ahead that must be free of bodies, beyond the bot's own radius.
const LANE_SLACK_PX: i32 = 30;
/// A bot heeds where the boundary will be this much later, and keeps this far inside that.
const BOUNDARY_WARNING_MS: u32 = 2000;
const BOUNDARY_GAP_PX: f32 = 120.0;
/// The turn of a slot that has no wanderer.
const NEVER: u8 = u8::MAX;

/// The minds of a world's wanderers.
#[derive(Debug)]
pub struct Wanderers {
    /// These two have an entry for each of the world's snakes, by index, and are sorted with them.
    wanderers: Vec<Wanderer>,
    /// In which tick of each period it decides.
    turns: Vec<u8>,
    /// For each chunk while it decides: a bot, and the slot of a snake whose body is near it.
    neighbours: Vec<Vec<(u16, u32)>>,
    ticks_per_decision: u8,
    tuning: Tuning,
}

impl Wanderers {
    /// It steers no slot at first.
    pub fn new(world: &World, rules: &BotRules) -> Self {
        let mut all = Self {
            wanderers: Vec::new(),
            turns: Vec::new(),
            neighbours: Vec::new(),
            ticks_per_decision: rules.ticks_per_decision,
            tuning: Tuning::new(world, rules),
        };
        all.grow(world);
        all
    }

    /// Must follow every growth of the world.
    pub fn grow(&mut self, world: &World) {
        let heads = &world.snakes().heads;
        let wanderer = |head: &Head| Wanderer::new(Random::new(!world.seed(), head.slot.into()), 0);
        self.wanderers.extend(heads[self.turns.len()..].iter().map(wanderer));
        self.turns.resize(heads.len(), NEVER);
        self.neighbours.resize(heads.len().div_ceil(CHUNK), Vec::new());
    }

    /// Starts or stops steering a slot.
    pub fn set_active(&mut self, slot: u32, is_active: bool, world: &World) {
        let turn = if is_active { (slot % u32::from(self.ticks_per_decision)) as u8 } else { NEVER };
        self.turns[world.snakes().index_of(slot)] = turn;
    }

    /// Must follow every tick of the world.
    pub fn follow_sort(&mut self, world: &World) {
        if world.has_just_sorted() {
            world.snakes().repeat_sort(&mut self.wanderers);
            world.snakes().repeat_sort(&mut self.turns);
        }
    }

    /// Updates the steering, which is by index, of the bots whose turn it is.
    pub fn think(&mut self, world: &World, steering: &mut [Steering]) {
        let turn = (world.tick() % u64::from(self.ticks_per_decision)) as u8;
        let warning_ticks = u64::from(world.rules().ticks(BOUNDARY_WARNING_MS));
        self.tuning.boundary = world.modifiers().boundary_at(world.tick() + warning_ticks);
        let chunks = (
            self.wanderers.par_chunks_mut(CHUNK),
            self.turns.par_chunks(CHUNK),
            world.snakes().heads.par_chunks(CHUNK),
            steering.par_chunks_mut(CHUNK),
            &mut self.neighbours,
        );
        world.parallelism().for_each(
            chunks.into_par_iter(),
            |chunk, (wanderers, turns, heads, steering, neighbours)| {
                let _task = profile::task(Phase::Think);
                if !world.snakes().is_idle(chunk) {
                    let due = IndexList::matching(turns, turn as i8);
                    decide(&due, wanderers, heads, steering, neighbours, world, &self.tuning);
                }
            },
        );
    }
}

/// [`BotRules`] in the units that a decision needs.
#[derive(Debug)]
struct Tuning {
    pivots: bool,
    max_turn: i32,
    /// Where goals lie, along each axis.
    goal_px: [i32; 2],
    /// How far from the head they may be along each axis, or 0 for no limit.
    goal_range_px: i32,
    goal_decisions: [i32; 2],
    avoid_decisions: u16,
    food_px: i32,
    threat_px: i32,
    /// The most that another snake can close in between decisions, without and with a boost of the bot's own.
    closing_px: [i16; 2],
    /// Outside this, a wall may be ahead.
    open_field: Area,
    boost_chance: f32,
    /// Where a game's boundary will soon be.
    boundary: Option<Disc>,
}

impl Tuning {
    fn new(world: &World, bots: &BotRules) -> Self {
        let (rules, period) = (world.rules(), u32::from(bots.ticks_per_decision));
        let decisions = |ms: u32| rules.ticks(ms).div_ceil(period).max(1);
        let turn = bots.turn_rate * f64::from(period) / f64::from(rules.tick_rate);
        Self {
            pivots: rules.steering == SteeringMode::Pivot,
            max_turn: (turn * f64::from(Heading::PER_RADIAN)) as i32,
            goal_px: [bots.wall_gap.into(), rules.world as i32 - i32::from(bots.wall_gap)],
            goal_range_px: bots.goal_range as i32,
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
            boundary: None,
        }
    }
}

/// What one bot remembers. Counts are in decisions.
#[derive(Clone, Debug)]
struct Wanderer {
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
    /// The squared pixels to the nearest threat, while it checks for them.
    threat_squared: u32,
    /// How far other snakes must close in before any can be near enough to matter.
    calm_px: i16,
    /// Whether another snake was that near when it last checked.
    has_company: bool,
    until_food_search: u8,
}

/// Decides for the `due` bots of a chunk, one step for all of them at a time.
fn decide(
    due: &IndexList,
    wanderers: &mut [Wanderer],
    heads: &[Head],
    steering: &mut [Steering],
    neighbours: &mut Vec<(u16, u32)>,
    world: &World,
    tuning: &Tuning,
) {
    let [mut alive, mut exposed, mut hungry] = <[IndexList; 3]>::default();
    if world.bodies().outgrows_cache() {
        due.preload(heads);
        due.preload(wanderers);
    }
    for index in due.iter() {
        let (wanderer, head) = (&mut wanderers[index], &heads[index]);
        if head.generation != wanderer.generation {
            *wanderer = Wanderer::new(wanderer.random, head.generation);
        }
        let is_alive = head.life != Life::Vacant;
        alive.push_if(index, is_alive);
        exposed.push_if(index, is_alive & (wanderer.calm_px <= 0));
        hungry.push_if(index, is_alive & (wanderer.until_food_search == 0) & (wanderer.escape_left == 0));
    }
    world.bodies().for_each_head(&exposed, heads, |index| {
        wanderers[index].watch_for_bodies(&heads[index], world, tuning, |slot, is_new| {
            neighbours.push((index as u16, slot));
            neighbours.truncate(neighbours.len() - usize::from(!is_new));
        });
    });
    // In a loop of its own, so that the loads of the other snakes' heads overlap.
    for (index, slot) in neighbours.drain(..).map(|(index, slot)| (usize::from(index), slot)) {
        wanderers[index].avoid(world.snakes().head_of(slot).pixel() - heads[index].pixel(), true, tuning);
    }
    hungry.for_each_prefetched::<1>(
        |index, _| world.food().prefetch_area(Area::square(heads[index].pixel(), tuning.food_px)),
        |index| wanderers[index].seek_food(&heads[index], world, tuning),
    );
    alive.iter().for_each(|index| steering[index] = wanderers[index].steer(&heads[index], world, tuning));
}

fn field(world: &World) -> Area {
    Area { min: IVec2::ZERO, max: IVec2::splat(world.rules().world as i32) }
}

impl Wanderer {
    fn new(mut random: Random, generation: u16) -> Self {
        let until_food_search = random.below(DECISIONS_PER_FOOD_SEARCH.into()) as u8;
        let (goal, target, escape) = Default::default();
        Self {
            random,
            goal,
            target,
            generation,
            goal_left: 0,
            escape,
            escape_left: 0,
            threat_squared: 0,
            calm_px: 0,
            has_company: false,
            until_food_search,
        }
    }

    /// Avoids the nearest body ahead. Hands the slot of each other body near it to `neighbour`, with whether that
    /// snake's head has yet to be checked.
    #[inline(always)]
    fn watch_for_bodies(
        &mut self,
        own: &Head,
        world: &World,
        tuning: &Tuning,
        mut neighbour: impl FnMut(u32, bool),
    ) {
        let (head, range_px) = (own.pixel(), tuning.threat_px + world.bodies().cover_px());
        // A bot that had company last time probably still has, so it need not measure.
        if !self.has_company {
            self.calm_px = (world.bodies().distance_to_others(head, own.slot, range_px) - range_px) as i16;
            if self.calm_px >= 0 {
                return;
            }
        }
        let (way, lane) = (own.motion.heading.offset(FINE), (i32::from(own.radius) + LANE_SLACK_PX) * FINE);
        let (mut last_slot, friends) = (own.slot, world.modifiers().friends_of(own.slot));
        (self.has_company, self.threat_squared) = (false, tuning.threat_px.pow(2) as u32);
        world.bodies().others_within(
            head,
            own.slot,
            range_px,
            #[inline(always)]
            |proxy| {
                let offset = proxy.at - head;
                let is_ahead = (way.dot(offset) > 0) & (way.perp_dot(offset).abs() < lane);
                self.has_company = true;
                if friends.include(proxy.slot()) {
                    return;
                }
                self.avoid(offset, is_ahead, tuning);
                neighbour(proxy.slot(), !is_ahead & (proxy.slot() != last_slot));
                last_slot = select_unpredictable(is_ahead, last_slot, proxy.slot());
            },
        );
    }

    /// Turns away from what is at `offset`, if it is a threat and the nearest so far in this decision.
    #[inline(always)]
    fn avoid(&mut self, offset: IVec2, is_threat: bool, tuning: &Tuning) {
        let is_nearest = is_threat & (length_squared(offset) < self.threat_squared.into());
        self.threat_squared =
            select_unpredictable(is_nearest, length_squared(offset) as u32, self.threat_squared);
        self.escape = select_unpredictable(is_nearest, -offset, self.escape);
        self.escape_left = select_unpredictable(is_nearest, tuning.avoid_decisions, self.escape_left);
    }

    /// Aims at the nearest pellet ahead. One behind or close beside would have it circling.
    #[inline]
    fn seek_food(&mut self, own: &Head, world: &World, tuning: &Tuning) {
        let (head, way) = (own.pixel(), own.motion.heading.offset(FINE));
        let mut nearest = (tuning.food_px.pow(2), self.goal);
        world.food().pixels_within(head, tuning.food_px, |at| {
            let offset = at - head;
            let better =
                (offset.length_squared() < nearest.0) & (way.dot(offset) > way.perp_dot(offset).abs());
            nearest = select_unpredictable(better, (offset.length_squared(), at), nearest);
        });
        (self.target, self.until_food_search) = (nearest.1, DECISIONS_PER_FOOD_SEARCH);
    }

    #[inline]
    fn steer(&mut self, own: &Head, world: &World, tuning: &Tuning) -> Steering {
        let (head, heading) = (own.pixel(), own.motion.heading);
        self.keep_a_goal(head, tuning);
        if !tuning.open_field.contains(head)
            && !field(world).contains(head + heading.offset(tuning.threat_px))
        {
            (self.escape, self.escape_left) = (field(world).max / 2 - head, tuning.avoid_decisions);
        }
        if let Some(boundary) = &tuning.boundary {
            self.keep_inside(boundary, own, tuning);
        }

        let arrived = self.target.chebyshev_distance(head) < 2 * u32::from(own.radius);
        self.target = select_unpredictable(arrived, self.goal, self.target);
        let escaping = self.escape_left > 0;
        let wanted = Heading::along(select_unpredictable(escaping, self.escape, self.target - head));
        self.escape_left = self.escape_left.saturating_sub(1);
        self.until_food_search = self.until_food_search.saturating_sub(1) * u8::from(!escaping);

        let boost = self.random.chance(tuning.boost_chance);
        self.calm_px = (self.calm_px - tuning.closing_px[usize::from(boost)]).max(0);
        let heading = match tuning.pivots {
            true => pivot_turn_choice::choose(own, wanted, world),
            false => heading.turned(heading.turn_to(wanted).max(-tuning.max_turn).min(tuning.max_turn)),
        };
        Steering::new(heading, boost)
    }

    /// Turns for the middle of the boundary when its way ahead leads near the edge.
    fn keep_inside(&mut self, boundary: &Disc, own: &Head, tuning: &Tuning) {
        let (head, centre) = (own.pixel(), boundary.centre.as_ivec2());
        let offset = (head + own.motion.heading.offset(tuning.threat_px / 2) - centre).as_vec2();
        if offset.length_squared() > (boundary.radius - BOUNDARY_GAP_PX).max(0.0).powi(2) {
            (self.escape, self.escape_left) = (centre - head, tuning.avoid_decisions);
            (self.goal, self.target) = (centre, centre);
        }
    }

    #[inline]
    fn keep_a_goal(&mut self, head: IVec2, tuning: &Tuning) {
        if self.goal_left == 0 {
            let ([near, far], [shortest, longest]) = (tuning.goal_px, tuning.goal_decisions);
            // Goals that may be anywhere lie mostly toward the middle, and so the bots gather there.
            let mut pick = |from: i32| match tuning.goal_range_px {
                0 => self.random.between(near, far),
                range => (from + self.random.between(-range, range)).clamp(near, far),
            };
            self.goal = IVec2::new(pick(head.x), pick(head.y));
            self.goal_left = self.random.between(shortest, longest) as u16;
            self.target = self.goal;
        }
        self.goal_left -= 1;
    }
}
