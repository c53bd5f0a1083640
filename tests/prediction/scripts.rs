//! Scripted players, who know only what their scenes show.

use krait_proto::client::{Point, Scene, Snake};
use krait_proto::geometry::{HeadingExt, Vec2};
use krait_proto::random::Random;
use krait_proto::{Heading, Rules, Steering, SteeringMode};

/// How far ahead the careful and the attacking look, and how often: about a person's reaction time.
const LOOK_PX: [f32; 3] = [50.0, 100.0, 150.0];
const FRAMES_PER_DECISION: (i32, i32) = (6, 15);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// Turns at random, and avoids only walls.
    Blind,
    /// Also keeps away from bodies.
    Careful,
    /// Boosts across the way of the nearest head, and avoids only what is just ahead.
    Attacking,
}

pub struct Script {
    style: Style,
    random: Random,
    frames_to_decide: i32,
    steering: Steering,
}

fn vector(point: Point) -> Vec2 {
    Vec2::new(point.x, point.y)
}

fn way(heading: Heading) -> Vec2 {
    Vec2::from_angle(heading.radians())
}

/// The air between a head of that `radius` and a snake. It is exact up to 20 px.
pub fn gap_px(head: Point, radius: f32, snake: &Snake) -> f32 {
    let (line, radii) = (&snake.body, radius + snake.radius);
    let (mut nearest_px, mut index) = (f32::INFINITY, 0);
    while index + 1 < line.len() {
        let (offset, along) =
            (vector(head) - vector(line[index]), vector(line[index + 1]) - vector(line[index]));
        let px = (offset - along * (offset.dot(along) / along.length_squared().max(1e-6)).clamp(0.0, 1.0))
            .length();
        nearest_px = nearest_px.min(px);
        // Points are under 20 px apart, so one that is far off shows that the next several are too.
        index += 1 + ((px - radii - 20.0).max(0.0) / 20.0) as usize;
    }
    nearest_px - radii
}

impl Script {
    pub fn new(style: Style, random: Random) -> Self {
        Self { style, random, frames_to_decide: 0, steering: Steering::default() }
    }

    /// Call it each frame. Between decisions a pointer trembles, as a hand does.
    pub fn steer(&mut self, scene: &Scene, rules: &Rules) -> Option<Steering> {
        let own = scene.own()?;
        self.frames_to_decide -= 1;
        if self.frames_to_decide <= 0 {
            self.frames_to_decide = self.random.between(FRAMES_PER_DECISION.0, FRAMES_PER_DECISION.1);
            self.steering = self.decide(own, scene, rules);
        } else if rules.steering == SteeringMode::Free {
            self.steering.heading = self.steering.heading.turned(self.random.between(-100, 100));
        }
        Some(self.steering)
    }

    fn decide(&mut self, own: &Snake, scene: &Scene, rules: &Rules) -> Steering {
        let pivots = rules.steering == SteeringMode::Pivot;
        let others = || scene.snakes.iter().filter(|other| !other.own && !other.ghost);
        let distance = |other: &&Snake| other.head.distance(own.head);
        let prey = others().min_by(|a, b| distance(a).total_cmp(&distance(b)));
        let (wanted, boost) = match prey.filter(|_| self.style == Style::Attacking) {
            Some(prey) => {
                let aim = vector(prey.head) + way(prey.heading) * 130.0 - vector(own.head);
                (Heading::toward(aim.x, aim.y), distance(&prey) < 350.0)
            }
            None if self.random.chance(0.3) => {
                (own.heading.turned(self.random.between(-0x4000, 0x4000)), self.random.chance(0.2))
            }
            None => (own.heading, self.steering.boost),
        };

        let danger = |heading: Heading| {
            let dangers = LOOK_PX.into_iter().map(|px| {
                let Vec2 { x, y } = vector(own.head) + way(heading) * px;
                let is_outside = x.min(y) < 0.0 || x.max(y) > rules.world as f32;
                let looks = self.style == Style::Careful || (self.style == Style::Attacking && px < 60.0);
                let is_near = |other: &Snake| gap_px(Point { x, y }, own.radius, other) < 10.0;
                if is_outside || (looks && others().any(is_near)) { 1e8 / px } else { 0.0 }
            });
            dangers.sum::<f32>() + wanted.turn_to(heading).abs() as f32
        };
        let choices = match pivots {
            true => Vec::from([0, 0x4000, -0x4000].map(|turn| own.heading.squared_off().turned(turn))),
            false => (-3..=3).map(|step| own.heading.turned(step * 0x1c00)).chain([wanted]).collect(),
        };
        let scored = choices.into_iter().map(|heading| (danger(heading), heading));
        Steering::new(scored.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap().1, boost)
    }
}
