//! A player who keeps turning and boosting at 60 frames a second, and what their screen shows.

use std::collections::HashMap;
use std::time::Duration;

use krait_proto::client::{Point, Scene, Session, SessionExt, Snake};
use krait_proto::geometry::{FINE, HeadingExt, IVec2, Vec2};
use krait_proto::motion::Motion;
use krait_proto::random::Random;
use krait_proto::{Heading, Rules, SnakeId, Steering, SteeringMode};

const FRAMES_PER_S: f32 = 60.0;
/// A head's speed is the highest that it had on the server this near to the snapshot that it is drawn from.
const SPEED_WINDOW_TICKS: u64 = 6;
/// Less than this is rounding, not a move backward.
const STILL_PX: f32 = 0.05;

/// Every snake's head after every tick.
pub type History = HashMap<(SnakeId, u64), Motion>;

#[derive(Debug, Default)]
pub struct Samples(Vec<f32>);

impl Samples {
    pub fn push(&mut self, value: f32) {
        self.0.push(value);
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn percent(&self, holds: impl Fn(f32) -> bool) -> f32 {
        100.0 * self.0.iter().filter(|&&value| holds(value)).count() as f32 / self.0.len() as f32
    }

    pub fn quantile(&mut self, share: f64) -> f32 {
        let rank = ((self.0.len() - 1) as f64 * share) as usize;
        *self.0.select_nth_unstable_by(rank, f32::total_cmp).1
    }

    /// The median, the 99th and 99.9th percentiles, and the most.
    pub fn summary(&mut self) -> String {
        [0.5, 0.99, 0.999, 1.0].map(|share| format!("{:.2}", self.quantile(share))).join(" / ")
    }
}

#[derive(Debug, Default)]
pub struct Findings {
    /// For each turn, 1 if the next frame showed it.
    pub turns_shown: Samples,
    /// Each frame's predicted head: whose, for which tick, and where in fine units.
    pub predictions: Vec<(SnakeId, u64, IVec2)>,
    /// For each frame, the longest step of another head, in steps at its own speed. One backward is infinite.
    pub other_steps: Samples,
    /// For each frame, the step of the player's head, in steps at its own speed.
    pub own_steps: Samples,
    pub boosting_frames: usize,
    pub lead_ms: Samples,
}

impl Findings {
    /// How far each prediction was from the server's head, unless the snake died first.
    pub fn errors_px(&self, history: &History) -> Samples {
        let error = |&(id, tick, head): &(SnakeId, u64, IVec2)| {
            Some((history.get(&(id, tick))?.position - head).as_vec2().length() / FINE as f32)
        };
        Samples(self.predictions.iter().filter_map(error).collect())
    }
}

pub struct Player {
    random: Random,
    steering: Steering,
    /// How far the pointer moves round the head each frame.
    sweep: i32,
    frames_to_turn: i32,
    /// The way that the player has just asked to turn: 1 or -1.
    asked: Option<i32>,
    last: Scene,
}

impl Player {
    pub fn new(random: Random) -> Self {
        let (steering, last) = Default::default();
        Self { random, steering, sweep: 0, frames_to_turn: 0, asked: None, last }
    }

    /// Turns every 0.3 to 0.8 s and boosts on a third of the legs. A pointer also moves in every frame between.
    pub fn steer(&mut self, session: &mut Session, rules: &Rules) {
        let Some(own) = self.last.own() else {
            self.frames_to_turn = 0;
            return session.respawn();
        };
        if self.frames_to_turn == 0 {
            let side = if self.random.chance(0.5) { 1 } else { -1 };
            let (turn, sweep) = match rules.steering {
                SteeringMode::Pivot => (0x4000, 0),
                _ => (self.random.between(0x1000, 0x4000), self.random.between(50, 400)),
            };
            self.steering = Steering::new(own.heading.turned(side * turn), self.random.chance(0.33));
            (self.sweep, self.asked) = (side * sweep, Some(side));
            self.frames_to_turn = self.random.between(18, 48);
        }
        self.frames_to_turn -= 1;
        self.steering.heading = self.steering.heading.turned(self.sweep);
        session.steer(self.steering);
    }

    /// Draws a frame, and compares it with the one before.
    pub fn look(&mut self, session: &mut Session, now: Duration, history: &History, findings: &mut Findings) {
        let scene = session.scene(now).clone();
        let (rules, known_tick) = (session.rules().unwrap(), session.view().unwrap().header.tick);
        let step_px = |boosts| f32::from(if boosts { rules.boost_speed } else { rules.speed }) / FRAMES_PER_S;
        let (asked, mut longest) = (self.asked.take(), None);
        for snake in &scene.snakes {
            let Some(before) = self.last.snake(snake.who.id) else { continue };
            if snake.own {
                let turn = before.heading.turn_to(snake.heading).signum();
                asked.into_iter().for_each(|side| findings.turns_shown.push((turn == side).into()));
                let boosts = before.boosting || snake.boosting;
                findings.own_steps.push(before.head.distance(snake.head) / step_px(boosts));
                findings.boosting_frames += usize::from(snake.boosting);
                let (tick, head) = session.predicted_head().unwrap();
                findings.predictions.push((snake.who.id, tick, head));
            } else {
                let boosts = (known_tick.saturating_sub(SPEED_WINDOW_TICKS)
                    ..=known_tick + SPEED_WINDOW_TICKS)
                    .any(|tick| history.get(&(snake.who.id, tick)).is_some_and(|motion| motion.boosting));
                let steps = forward_px(before, snake) / step_px(boosts);
                longest = Some(steps.max(longest.unwrap_or(0.0)));
            }
        }
        longest.into_iter().for_each(|steps| findings.other_steps.push(steps));
        let stats = session.stats();
        findings.lead_ms.push(stats.lead.as_secs_f32() * 1000.0);
        self.last = scene;
    }
}

/// The length of a head's step between two frames, or infinity if it went against the way that it faces.
fn forward_px(before: &Snake, after: &Snake) -> f32 {
    let way = |heading: Heading| heading.offset(FINE).as_vec2();
    let step = vector(after.head) - vector(before.head);
    let facing = (way(before.heading) + way(after.heading)).normalize_or_zero();
    if step.dot(facing) < -STILL_PX { f32::INFINITY } else { step.length() }
}

fn vector(point: Point) -> Vec2 {
    Vec2::new(point.x, point.y)
}
