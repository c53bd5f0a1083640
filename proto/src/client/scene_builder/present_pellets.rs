//! Pellets at the tick of the player's snake. Every head is ahead of the snapshots, and so must be what it pulls and eats.

use super::SceneInput;
use super::pellets::{MAX_FLIGHTS, SWALLOW_S, at_rest, in_flight, with_id};
use crate::client::pellet_drift::{MAX_HEADS, MAX_PULLED, pull};
use crate::client::pellet_predictor::{EARLY_PX, PredictedPellet, is_near};
use crate::client::predictor::Predictor;
use crate::client::{Pellet, Point, Scene};
use crate::geometry::Vec2;
use crate::snapshot::{self, View};
use crate::{Rules, SnakeId};

/// A pellet that the server still has this long after it seemed to be eaten comes back.
const DOUBT_S: f32 = 0.15;

/// Another head's way from the newest snapshot to the scene.
#[derive(Clone, Copy, Debug)]
struct Mouth {
    id: SnakeId,
    from: Vec2,
    to: Vec2,
    radius: f32,
    magnet_radii: u8,
}

/// A pellet that another snake seems to have eaten.
#[derive(Clone, Copy, Debug)]
struct Meal {
    pellet: Pellet,
    by: SnakeId,
    tick: f64,
}

#[derive(Debug, Default)]
pub(super) struct PresentPellets {
    mouths: Vec<Mouth>,
    /// These two are in order of id.
    meals: Vec<Meal>,
    own: Vec<PredictedPellet>,
}

impl PresentPellets {
    /// The scene must have its snakes.
    pub fn draw(&mut self, input: &SceneInput<&View>, own: &Predictor, scene: &mut Scene) {
        let (view, rules) = (input.newest(), input.rules);
        let seconds = |ticks: f64| ticks as f32 / f32::from(rules.tick_rate);
        self.own.clear();
        self.own.extend(own.pellets.touched());
        self.own.sort_unstable_by_key(|predicted| predicted.id);
        self.meals.retain(|meal| {
            seconds(input.tick - meal.tick) < SWALLOW_S
                || seconds(view.pellets_tick as f64 - meal.tick) < DOUBT_S
        });
        self.find_mouths(view, scene, rules);

        scene.pellets.clear();
        let (known_meals, mut pulls_left) = (self.meals.len(), MAX_PULLED);
        for seen in &view.pellets {
            let is_eaten = with_id(&self.meals[..known_meals], seen.id, |meal| meal.pellet.id)
                .any(|meal| is_near(meal.pellet.position.vector(), seen));
            if is_eaten || with_id(&self.own, seen.id, |own| own.id).any(|own| own.is(seen)) {
                continue;
            }
            let mouth = self.nearest_mouth(seen).filter(|_| pulls_left > 0);
            pulls_left -= usize::from(mouth.is_some());
            let mut pellet = at_rest(seen.id, seen.worth, seen.at.as_vec2(), rules);
            match mouth.filter(|mouth| mouth.eats(&mut pellet, input)) {
                Some(mouth) if self.meals.len() < MAX_FLIGHTS => {
                    self.meals.push(Meal { pellet, by: mouth.id, tick: input.tick })
                }
                _ => scene.pellets.push(pellet),
            }
        }
        self.meals.sort_unstable_by_key(|meal| meal.pellet.id);

        for meal in &self.meals {
            let age_s = seconds(input.tick - meal.tick);
            scene.pellets.extend(scene.snake(meal.by).and_then(|snake| in_flight(meal.pellet, snake, age_s)));
        }
        for predicted in &self.own {
            let place = |position| at_rest(predicted.id, predicted.worth, position, rules);
            let drawn = match predicted.eaten_at {
                None => Some(place(predicted.before.lerp(predicted.position, own.progress))),
                Some(tick) => scene.own().and_then(|snake| {
                    let age_ticks = own.tick.saturating_sub(tick) as f64 + f64::from(own.progress);
                    in_flight(place(predicted.position), snake, seconds(age_ticks))
                }),
            };
            scene.pellets.extend(drawn);
        }
    }

    fn find_mouths(&mut self, view: &View, scene: &Scene, rules: &Rules) {
        let eaters = scene.snakes.iter().filter(|snake| !snake.own && !snake.ghost && !snake.piece);
        self.mouths.clear();
        self.mouths.extend(eaters.take(MAX_HEADS).filter_map(|snake| {
            let (id, to) = (snake.who.id, snake.head.vector());
            let magnet_radii = snake.effects.magnet.map_or(rules.magnet_radii, |magnet| magnet.amount);
            Some(Mouth { id, from: view.snake(id)?.head.as_vec2(), to, radius: snake.radius, magnet_radii })
        }));
    }

    /// Of those that may have had the pellet in range on their way.
    fn nearest_mouth(&self, pellet: &snapshot::Pellet) -> Option<Mouth> {
        let distance = |mouth: &Mouth| mouth.to.distance_squared(pellet.at.as_vec2());
        let reach_px = |mouth: &Mouth| {
            mouth.radius * f32::from(mouth.magnet_radii.max(3)) + (mouth.to - mouth.from).abs().element_sum()
        };
        let near = self.mouths.iter().filter(|mouth| distance(mouth) < reach_px(mouth).powi(2));
        near.min_by(|one, other| distance(one).total_cmp(&distance(other))).copied()
    }
}

impl Mouth {
    /// Pulls a pellet for the ticks since the snapshot, and tells whether it reached the head.
    fn eats(&self, pellet: &mut Pellet, input: &SceneInput<&View>) -> bool {
        /// However long the lead, the pull is worked out in no more steps than this.
        const STEPS: u8 = 8;
        let rules = input.rules;
        let ticks = (input.tick - input.newest().header.tick as f64).max(0.0) as f32;
        let pull_px = f32::from(rules.magnet_speed) / f32::from(rules.tick_rate) * ticks / f32::from(STEPS);
        (1..=STEPS).any(|step| {
            let head = self.from.lerp(self.to, f32::from(step) / f32::from(STEPS));
            let range_px = self.radius * f32::from(self.magnet_radii);
            pellet.position = Point::at(pull(pellet.position.vector(), head, range_px, pull_px));
            head.distance(pellet.position.vector()) < self.radius + pellet.radius + EARLY_PX
        })
    }
}
