//! The moment of the player's death, held still so that they can see what they hit.

use std::time::Duration;

use krait_proto::client::{Death, Point, Scene, Snake};
use krait_proto::{Cause, SnakeId};

use crate::viewport::vector;

/// How long the picture stands, and then how long the camera takes to join the live one.
const HOLD: Duration = Duration::from_millis(800);
const GLIDE_S: f32 = 0.4;
/// A head is drawn on until the news comes. That is within this many points of its body on any playable link.
const OVERRUN_POINTS: usize = 60;

#[derive(Debug)]
pub struct FatalMoment {
    still: Scene,
    at: Duration,
    killer: Option<SnakeId>,
    contact: Point,
}

/// What is pointed out in a scene.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Marks {
    pub killer: Option<SnakeId>,
    pub contact: Option<Point>,
}

impl FatalMoment {
    /// `before` is the last scene that had the victim, and `after` the first without it.
    pub fn new(death: &Death, before: &Scene, after: &Scene, now: Duration) -> Option<Self> {
        let victim = before.snake(death.victim.id)?;
        let (head, contact) = death.impact.map_or((victim.head, victim.head), |hit| (hit.head, hit.contact));
        let (mut still, killer) = (before.clone(), death.killer.as_ref().map(|killer| killer.id));
        still.camera = head;
        for snake in still.snakes.iter_mut().filter(|snake| !snake.piece) {
            if snake.who.id == death.victim.id {
                stop_at(snake, head);
                snake.own = false;
            } else if Some(snake.who.id) == killer {
                // The later scene has the killer's real way past that place, unless its tail has gone by.
                let radius = snake.radius;
                let is_there =
                    |later: &&Snake| later.body.iter().any(|at| at.distance(contact) < 1.5 * radius);
                *snake = after.snake(snake.who.id).filter(is_there).unwrap_or(snake).clone();
                if death.cause == Cause::HeadOn {
                    let head = vector(contact) + (vector(contact) - vector(head)) * radius / victim.radius;
                    stop_at(snake, Point { x: head.x, y: head.y });
                }
            }
        }
        Some(Self { still, at: now, killer, contact })
    }

    /// Puts the still picture in place of a live scene, or later eases its camera in.
    pub fn show(&self, scene: &mut Scene, now: Duration) {
        let Some(past_hold) = now.checked_sub(self.at + HOLD) else {
            scene.snakes.clone_from(&self.still.snakes);
            scene.pellets.clone_from(&self.still.pellets);
            return (scene.camera, scene.view_size) = (self.still.camera, self.still.view_size);
        };
        let left = (1.0 - past_hold.as_secs_f32() / GLIDE_S).max(0.0);
        let camera = vector(scene.camera).lerp(vector(self.still.camera), left * left);
        scene.camera = Point { x: camera.x, y: camera.y };
    }

    pub fn marks(&self, now: Duration) -> Marks {
        Marks { killer: self.killer, contact: (now < self.at + HOLD).then_some(self.contact) }
    }
}

/// Cuts off what a snake has been drawn to cover since its head was at `head`.
fn stop_at(snake: &mut Snake, head: Point) {
    for line in [&mut snake.body, &mut snake.segments] {
        let distance = |index: &usize| line[*index].distance(head);
        let front = 0..OVERRUN_POINTS.min(line.len().saturating_sub(2));
        let nearest = front.min_by(|one, other| distance(one).total_cmp(&distance(other)));
        line.splice(..nearest.map_or(0, |nearest| nearest + 1), [head]);
    }
    snake.heading = snake.segments.get(1).map_or(snake.heading, |neck| neck.heading_to(head));
    snake.head = head;
}

#[cfg(test)]
mod tests {
    use krait_proto::Heading;

    use super::*;

    #[test]
    fn a_snake_that_was_drawn_too_far_stops_where_it_hit() {
        let along = |xs: &[f32]| Vec::from_iter(xs.iter().map(|&x| Point { x, y: 7.0 }));
        let mut snake = Snake::default();
        snake.body = along(&[50.0, 40.0, 30.0, 20.0, 10.0, 0.0]);
        snake.segments = snake.body.clone();
        stop_at(&mut snake, Point { x: 32.0, y: 7.0 });
        assert_eq!(snake.body, along(&[32.0, 20.0, 10.0, 0.0]));
        assert_eq!((snake.head, snake.heading), (snake.segments[0], Heading::RIGHT));
    }
}
