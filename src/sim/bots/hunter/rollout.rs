//! A rollout: playing a manoeuvre through in coarse steps, to see what it is worth.
//!
//! Bodies stay where they are and other heads go straight on. Only the [`Prey`] reacts.

use krait_proto::geometry::{FINE, HeadingExt, IVec2, to_pixel};
use krait_proto::motion::{Motion, Physics};
use krait_proto::{Heading, Rules, Steering};

use super::QUARTER_TURN;
use super::manoeuvre::Manoeuvre;
use super::outline_distance::{Lane, distance_px, gap_px};
use super::prey_model::Prey;
use super::surroundings::{MAX_BODY_POINTS, MAX_RIVALS, NODES_PER_POINT, Surroundings};

const STEPS: usize = 24;
/// Under pivot steering a loop round the prey takes this many, and a body of this many pixels.
const LOOP_STEPS: usize = 56;
const LOOP_PX: usize = 600;
/// After it has closed a loop, it must be able to go straight on for this many.
const STEPS_AFTER_LOOP: usize = 6;
/// The longest step, at a boost. Under the default rules that makes 20 steps a second.
const STEP_PX: u16 = 19;
/// A body this near the point just ahead of the prey begins to bar its way.
const SQUEEZE_PX: f32 = 120.0;
/// Going round the prey counts within this distance, and with a score that pays for a long boost.
const WINDING_PX: i32 = 150;
const WINDING_SCORE: u32 = 120;

/// What a hunter allows for, to be safe.
#[derive(Clone, Copy)]
struct Margins {
    /// Room that it likes to have, beyond touching.
    margin_px: i32,
    /// How far to either side it allows a head to stray from straight on.
    stray_px: i32,
    /// For this many steps it also allows for prey that does not flinch.
    doubtful_steps: usize,
}

impl Margins {
    const FREE: Self = Self { margin_px: 22, stray_px: 8, doubtful_steps: 6 };
    /// Paths are exact here, and prey that turns at once can be caught only from very near.
    const PIVOT: Self = Self { margin_px: 10, stray_px: 2, doubtful_steps: 5 };
}

/// What outcomes are worth, in points of score. The last step counts for [`worth::LAST_STEP`] of the first.
mod worth {
    pub const LAST_STEP: f32 = 0.3;
    pub const CRASH: f32 = -1000.0;
    pub const KILL: f32 = 100.0;
    pub const SHUT_IN: f32 = 100.0;
    /// Holding the middle of a boundary in a ring, which no rival can enter.
    pub const COIL: f32 = 60.0;
    /// The prey's way barred outright.
    pub const SQUEEZE: f32 = 20.0;
    pub const QUARTER_ROUND_THE_PREY: f32 = 20.0;
    /// For each step.
    pub const PX_INSIDE_THE_MARGIN: f32 = -0.3;
    pub const PX_TOWARD_THE_GOAL: f32 = 0.02;
    pub const PX_TOWARD_THE_MIDDLE: f32 = 0.1;
    pub const PX_OUT_OF_A_LOOP: f32 = 0.15;
}

/// How a manoeuvre went.
#[derive(Clone, Copy, Debug)]
pub struct Outcome {
    /// How it begins.
    pub steering: Steering,
    pub worth: f32,
    /// It kept its margin from everything.
    pub safe: bool,
}

/// Runs one rollout after another, and keeps its memory between them.
pub struct RolloutRunner {
    /// The game's own rules and physics, at a lower tick rate.
    rules: Rules,
    physics: Physics,
    /// The hunter's body and then its new path, from the tail.
    path: Vec<IVec2>,
}

/// One rollout under way.
struct Rollout<'a> {
    runner: &'a mut RolloutRunner,
    surroundings: &'a Surroundings,
    margins: Margins,
    manoeuvre: Manoeuvre,
    /// The step before which it ends.
    end: usize,
    /// While it is going round the prey to shut it in: the turn that leads out of the loop.
    turn_out: Option<i32>,
    outcome: Outcome,
    own: Motion,
    score: u32,
    nodes: usize,
    /// The hunter has ended its attack or reached its goal, and goes straight on.
    done: bool,
    prey: Option<Prey<'a>>,
    /// The prey's head after each step.
    prey_path: [IVec2; LOOP_STEPS],
    /// How nearly the hunter's body has barred the prey's way at any step, from 0 to 1.
    squeeze: f32,
    /// The net turn of the line from the hunter to the prey.
    winding: i32,
    /// For each rival, the first step at which it could be near.
    next_check: [usize; MAX_RIVALS],
}

/// The rules at the tick rate that makes one tick a step of a rollout.
pub fn coarse_rules(rules: &Rules) -> Rules {
    let mut rules = rules.clone();
    rules.tick_rate = rules.boost_speed.div_ceil(STEP_PX).min(rules.tick_rate);
    rules
}

impl RolloutRunner {
    pub fn new(rules: &Rules) -> Self {
        let rules = coarse_rules(rules);
        let physics = Physics::new(&rules);
        let nodes_per_step = physics.step_px(true) as usize / usize::from(rules.segment_spacing) + 2;
        Self { path: Vec::with_capacity(MAX_BODY_POINTS + LOOP_STEPS * nodes_per_step), physics, rules }
    }

    pub fn run(
        &mut self,
        surroundings: &Surroundings,
        way_out: Option<Heading>,
        manoeuvre: Manoeuvre,
    ) -> Outcome {
        self.path.clone_from(&surroundings.body);
        let prey = Prey::of(surroundings);
        let may_loop = surroundings.nodes * usize::from(self.rules.segment_spacing) >= LOOP_PX
            && prey.as_ref().is_some_and(|prey| !prey.is_careless);
        let turn_out = manoeuvre.turn_out_of_loop().filter(|_| may_loop);
        let rollout = Rollout {
            manoeuvre,
            end: if turn_out.is_some() { LOOP_STEPS } else { STEPS },
            turn_out,
            runner: self,
            surroundings,
            margins: if surroundings.pivots { Margins::PIVOT } else { Margins::FREE },
            outcome: Outcome {
                steering: Steering::default(),
                worth: if manoeuvre.coils() { worth::COIL } else { 0.0 },
                safe: true,
            },
            own: surroundings.coarse_motion(),
            score: surroundings.score,
            nodes: 0,
            done: false,
            prey,
            prey_path: [IVec2::ZERO; LOOP_STEPS],
            squeeze: 0.0,
            winding: 0,
            next_check: [0; MAX_RIVALS],
        };
        rollout.play(way_out)
    }

    /// The newest points of the path, for a body of that many nodes.
    #[inline]
    fn body(&self, nodes: usize) -> &[IVec2] {
        &self.path[self.path.len().saturating_sub(nodes / NODES_PER_POINT)..]
    }
}

impl Rollout<'_> {
    fn play(mut self, way_out: Option<Heading>) -> Outcome {
        for step in 0..LOOP_STEPS {
            if step >= self.end {
                break;
            }
            let weight = 1.0 - (1.0 - worth::LAST_STEP) * step.min(STEPS) as f32 / STEPS as f32;
            let before = self.head();
            self.advance(step);
            let room_px = self.room_px(step).min(self.chase(step, before, weight));
            // So far ahead the prey will have done something else, and there is time to think again.
            if room_px <= 0 && step >= STEPS {
                break;
            }
            if room_px < self.margins.margin_px {
                self.outcome.safe = false;
                self.outcome.worth +=
                    weight * worth::PX_INSIDE_THE_MARGIN * (self.margins.margin_px - room_px) as f32;
            }
            if room_px <= 0 {
                self.outcome.worth += weight * worth::CRASH;
                return self.outcome;
            }
            if step < STEPS {
                self.outcome.worth += weight * self.progress(before, way_out);
            }
        }
        self.outcome.worth += worth::QUARTER_ROUND_THE_PREY * self.winding.abs() as f32 / QUARTER_TURN as f32;
        self.outcome.worth += worth::SQUEEZE * self.squeeze;
        self.outcome
    }

    #[inline]
    fn head(&self) -> IVec2 {
        to_pixel(self.own.position)
    }

    #[inline]
    fn advance(&mut self, step: usize) {
        let prey = self.prey.as_ref().map(|prey| &prey.motion);
        let mut steering = self.manoeuvre.steering(self.surroundings, step, &self.own, prey);
        if self.done {
            (steering.heading, steering.boost) = (self.own.heading, false);
        } else if let Some(turn) = self.turn_out.filter(|_| self.meets_own_body(steering.heading)) {
            if steering.heading == self.own.heading {
                steering.heading = steering.heading.turned(turn);
                self.close_loop(step);
            } else {
                steering.heading = self.own.heading;
            }
        }
        if step == 0 {
            self.outcome.steering = steering;
        }
        let RolloutRunner { rules, physics, path } = &mut *self.runner;
        let may_boost = physics.may_boost(self.score, false);
        let cost = physics.step(&mut self.own, steering, self.surroundings.radius, may_boost, |node| {
            self.nodes += 1;
            path.extend(self.nodes.is_multiple_of(NODES_PER_POINT).then_some(node));
        });
        self.score = self.score.saturating_sub(cost);
        if self.own.boosting {
            self.outcome.worth -= f32::from(rules.boost_cost) / f32::from(rules.tick_rate);
        }
    }

    /// Whether one more step that way would bring the head too near its own body.
    fn meets_own_body(&self, heading: Heading) -> bool {
        let (surroundings, contact_px) = (self.surroundings, self.surroundings.own_contact_px);
        let reach = (contact_px + self.runner.physics.step_px(true) + self.margins.margin_px / 2) * FINE;
        let lane = Lane { head: self.head(), heading, half_width_px: contact_px };
        lane.free(surroundings.beyond_neck(self.runner.body(surroundings.nodes)), reach) < reach
    }

    fn close_loop(&mut self, step: usize) {
        let body = self.runner.body(self.surroundings.nodes);
        if self.prey.as_ref().is_some_and(|prey| prey.is_shut_in(body)) {
            self.outcome.worth += worth::SHUT_IN;
        }
        self.end_soon(step);
    }

    /// The attack is over, so the hunter goes straight on, and needs no more of a loop's long rollout.
    fn end_soon(&mut self, step: usize) {
        (self.done, self.end) = (true, self.end.min(step + STEPS_AFTER_LOOP).max(STEPS));
    }

    /// How far the head is from touching a wall, a body, or the path of a head that goes straight on.
    #[inline]
    fn room_px(&mut self, step: usize) -> i32 {
        let (surroundings, head, physics) = (self.surroundings, self.head(), &self.runner.physics);
        let mut room_px = surroundings.room_in_field_px(head, step);
        for (rival, next_check) in surroundings.rivals.iter().zip(&mut self.next_check) {
            if step < *next_check {
                continue;
            }
            let mut rival_px = gap_px(&surroundings.points[rival.points.clone()], head);
            let rival_step_px = physics.step_px(rival.motion.boosting);
            let is_prey = surroundings.prey().is_some_and(|prey| std::ptr::eq(prey, rival));
            if step < self.margins.doubtful_steps || !is_prey {
                let (start, heading) = (to_pixel(rival.motion.position), rival.motion.heading);
                let (way, gone_px) = (heading.offset(FINE), rival_step_px * (step as i32 + 1));
                let (along_px, aside_px) =
                    (way.dot(head - start) / FINE, way.perp_dot(head - start).abs() / FINE);
                // From this far ahead, a square cut across the prey's path wins the meeting of heads.
                let cuts_in = surroundings.pivots
                    && is_prey
                    && along_px - gone_px > aside_px + self.margins.margin_px
                    && way.dot(self.own.heading.offset(1)) >= 0;
                if !cuts_in {
                    let nearest = start + heading.offset(along_px.clamp(0, gone_px));
                    rival_px =
                        rival_px.min(distance_px(nearest, head) - self.margins.stray_px.min(step as i32));
                }
            }
            rival_px -= rival.contact_px;
            let closing_px = physics.step_px(self.manoeuvre.boost) + rival_step_px;
            *next_check = step + ((rival_px - self.margins.margin_px).max(0) / closing_px) as usize;
            room_px = room_px.min(rival_px);
        }
        if surroundings.pivots {
            // With some to spare at the tail.
            let body = surroundings.beyond_neck(self.runner.body(surroundings.nodes + 3 * NODES_PER_POINT));
            // Its own body holds no surprise, so half the margin will do.
            room_px = room_px.min(2 * (gap_px(body, head) - surroundings.own_contact_px));
        }
        room_px
    }

    /// Moves the prey and notes how it fares. Gives how far the hunter's head is from dying on the prey's new path.
    #[inline]
    fn chase(&mut self, step: usize, before: IVec2, weight: f32) -> i32 {
        let (head, body) = (self.head(), self.runner.body(self.surroundings.nodes));
        let Some(prey) = &mut self.prey else { return i32::MAX };
        let to_prey_before = prey.head() - before;
        prey.advance(&self.runner.physics, step, head, body);
        self.prey_path[step] = prey.head();

        let (contact_px, heads_px) = (prey.rival.contact_px, distance_px(prey.head(), head));
        if heads_px < WINDING_PX && self.surroundings.score >= WINDING_SCORE {
            self.winding += Heading::along(to_prey_before).turn_to(Heading::along(prey.head() - head));
        }
        let wins = heads_px < contact_px + self.margins.margin_px && prey.loses_head_on(&self.own);
        let room_px = if wins { i32::MAX } else { gap_px(&self.prey_path[..=step], head) - contact_px };
        if room_px > 0 && gap_px(body, prey.head()).min(heads_px) < contact_px {
            self.outcome.worth += weight * worth::KILL * (1.0 + prey.rival.prize);
            self.end_soon(step);
            self.prey = None;
        } else {
            let barred_px = gap_px(body, prey.head() + prey.motion.heading.offset(2 * contact_px));
            self.squeeze = self.squeeze.max(weight * (1.0 - barred_px as f32 / SQUEEZE_PX));
        }
        room_px
    }

    /// What the step from `before` is worth for getting somewhere.
    #[inline]
    fn progress(&mut self, before: IVec2, way_out: Option<Heading>) -> f32 {
        let (head, to_goal) =
            (self.head(), |from: IVec2| (self.surroundings.goal - from).as_vec2().length_squared().sqrt());
        let gain_px = if self.done {
            self.runner.physics.step_px(false) as f32
        } else {
            to_goal(before) - to_goal(head)
        };
        self.done |= self.manoeuvre.forages()
            && !self.surroundings.holds_middle
            && to_goal(head) < 2.0 * f32::from(self.surroundings.radius);
        let outward_px = way_out.map_or(0, |way| way.offset(FINE).dot(head - before)) as f32 / FINE as f32;
        let px_worth = if self.surroundings.holds_middle {
            worth::PX_TOWARD_THE_MIDDLE
        } else {
            worth::PX_TOWARD_THE_GOAL
        };
        gain_px * px_worth + outward_px * worth::PX_OUT_OF_A_LOOP
    }
}
