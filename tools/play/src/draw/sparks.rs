//! The sparks that a snake bursts into when it dies.

use std::time::Duration;

use krait_proto::SnakeId;
use krait_proto::client::{Scene, Snake};
use macroquad::prelude::*;

use super::{Canvas, Shape, Skin};
use crate::viewport::{Viewport, vector};

const LIFETIME_S: f32 = 0.7;
/// Enough for five of the longest snakes at once. Any more snakes vanish without sparks.
const MAX_SPARKS: usize = 2000;
/// A camera that moves further in one frame has cut to another place, where the same snakes are not to be seen.
const CUT_PX: f32 = 150.0;

#[derive(Debug)]
struct Spark {
    origin: Vec2,
    /// From its origin to where it fades out.
    flight: Vec2,
    radius: f32,
    colour: Color,
    born: Duration,
}

#[derive(Debug, Default)]
pub struct Sparks {
    /// The snakes of the last frame.
    snakes: Vec<Snake>,
    camera: Vec2,
    sparks: Vec<Spark>,
}

impl Sparks {
    /// A snake that vanishes in plain view has died. News of a death can come earlier than the scene that
    /// shows it, so this times the burst better than the event would.
    pub fn watch(&mut self, scene: &Scene, view: &Viewport, now: Duration) {
        self.sparks.retain(|spark| now >= spark.born && (now - spark.born).as_secs_f32() < LIFETIME_S);
        let is_gone = |id: SnakeId| scene.snake(id).is_none() && view.camera.distance(self.camera) < CUT_PX;
        for snake in self.snakes.iter().filter(|snake| is_gone(snake.who.id)) {
            let skin = Skin::numbered(snake.skin);
            let seen = snake.segments.iter().copied().map(vector).filter(|&at| view.sees(at, 0.0));
            let sparks = seen.map(|origin| Spark {
                origin,
                flight: Vec2::from_angle(fastrand::f32() * std::f32::consts::TAU) * fastrand::f32() * 70.0,
                radius: snake.radius,
                colour: if fastrand::u8(..4) == 0 { skin.accent } else { skin.base },
                born: now,
            });
            self.sparks.extend(sparks.take(MAX_SPARKS - self.sparks.len()));
        }
        self.snakes.clone_from(&scene.snakes);
        self.camera = view.camera;
    }

    pub fn draw(&self, canvas: &mut Canvas, view: &Viewport, now: Duration) {
        for spark in &self.sparks {
            let left = 1.0 - (now - spark.born).as_secs_f32() / LIFETIME_S;
            let at = view.place(spark.origin + spark.flight * (1.0 - left.powi(3)));
            let radius = spark.radius * view.scale * left;
            canvas.fill(Shape::glow(at, radius * 3.5), spark.colour.with_alpha(left * 0.3));
            canvas.fill(Shape::disc(at, radius * left * 0.7), spark.colour.with_alpha(left));
        }
    }
}

#[cfg(test)]
mod tests {
    use krait_proto::client::Point;

    use super::*;

    /// The sparks from a snake at `x` that is gone a frame later, when the camera has moved by `moved`.
    fn sparks(x: f32, moved: f32) -> usize {
        let view = |x| Viewport::new(vec2(800.0, 450.0), Point { x, y: 0.0 }, [1920.0, 1080.0]);
        let (mut sparks, mut scene, mut snake) = (Sparks::default(), Scene::default(), Snake::default());
        snake.segments = vec![Point { x, y: 0.0 }; 20];
        scene.snakes.push(snake);
        sparks.watch(&scene, &view(0.0), Duration::ZERO);
        sparks.watch(&Scene::default(), &view(moved), Duration::from_millis(16));
        sparks.sparks.len()
    }

    #[test]
    fn only_a_snake_that_vanishes_in_view_bursts() {
        assert_eq!([sparks(500.0, 3.0), sparks(1200.0, 3.0), sparks(500.0, 600.0)], [20, 0, 0]);
    }
}
