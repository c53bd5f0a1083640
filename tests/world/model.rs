//! A slow, plain statement of one tick under the default numbers: all pairs, no grid, no skipping.
//!
//! It starts from a copy of the world, plays the tick itself, and demands the same outcome of the world. It shares
//! only the step of a head, which has tests of its own. What is random (where snakes and pellets appear) it
//! reads from the world.

use std::collections::{BTreeMap, HashMap};

use krait_proto::geometry::{FINE, IVec2, to_fine, to_pixel};
use krait_proto::motion::Physics;
use krait_proto::{Cause, PelletId, Steering, SteeringMode};
use krait_server::sim::world::{Pellet, World};

use crate::scene::Snake;

/// The world's angles are good to 0.1° each, so this near the limit of 15° either verdict is right.
const DOUBT_DEGREES: f64 = 0.25;

/// A cause of death, and the killer's slot.
type Fate = (Cause, Option<u32>);

pub struct Model {
    pivots: bool,
    side: i32,
    snakes: Vec<Snake>,
    pellets: Vec<Pellet>,
}

/// In squared fine units.
#[inline(always)]
fn gap(one: IVec2, other: IVec2) -> i64 {
    let (x, y) = (i64::from(one.x - other.x), i64::from(one.y - other.y));
    x * x + y * y
}

#[inline(always)]
fn reach(px: i32) -> i64 {
    i64::from(px * FINE) * i64::from(px * FINE)
}

fn segments(score: u32) -> u32 {
    400.min(20 + score / 10)
}

fn contact(one: &Snake, other: &Snake) -> i64 {
    reach(i32::from(one.radius) + i32::from(other.radius) - 5)
}

impl Snake {
    fn set_score(&mut self, score: u32) {
        (self.score, self.radius) = (score, 30.min(14 + segments(score) / 30) as u8);
    }

    fn is_within(&self, point: IVec2, limit: i64) -> bool {
        gap(point, self.motion.position) < limit
            || self.nodes.iter().any(|node| gap(point, IVec2 { x: node.x * FINE, y: node.y * FINE }) < limit)
    }

    fn touches(&self, other: &Self) -> bool {
        let mut parts = self.nodes.iter().map(|&node| to_fine(node)).chain([self.motion.position]);
        self.id != other.id && parts.any(|part| other.is_within(part, contact(self, other)))
    }

    /// How far from straight at the other's head it points.
    fn degrees_askew(&self, other: &Self) -> f64 {
        let offset = (other.motion.position - self.motion.position).as_vec2();
        let heading = f64::from(self.motion.heading.0) * 360.0 / 65536.0;
        ((f64::from(offset.y.atan2(offset.x)).to_degrees() - heading + 180.0).rem_euclid(360.0) - 180.0).abs()
    }

    fn bites_itself(&self) -> bool {
        let (mut from, mut path_px) = (to_pixel(self.motion.position), 0);
        self.nodes.iter().rev().any(|&node| {
            path_px += from.manhattan_distance(node);
            from = node;
            path_px > 4 * u32::from(self.radius)
                && gap(to_fine(node), self.motion.position) < contact(self, self)
        })
    }
}

impl Model {
    /// Copies the world, just before a tick.
    pub fn of(world: &World) -> Self {
        Self {
            pivots: world.rules().steering == SteeringMode::Pivot,
            side: world.rules().world as i32 * FINE,
            snakes: Snake::all(world),
            pellets: world.frame().pellets().collect(),
        }
    }

    /// Plays the tick that `world` has just played, and panics where the two differ. `births` lists the slot and
    /// tick of each living snake's spawn, in the order that they were made.
    pub fn check(
        mut self,
        world: &World,
        steering: &[Steering],
        claims: &[(u32, PelletId)],
        births: &[(u32, u64)],
    ) {
        self.advance(&Physics::new(world.rules()), steering);
        self.check_deaths(world);
        self.check_meals(world, claims);
        self.snakes.retain(|snake| {
            let death = world.deaths().iter().find(|death| death.victim.snake == snake.id);
            death.inspect(|death| assert_eq!(death.score, snake.score, "tick {}", world.tick())).is_none()
        });
        self.settle_ghosts(world, births);

        assert_eq!(world.frame().alive(), self.snakes.len(), "tick {}", world.tick());
        for snake in &self.snakes {
            assert_eq!(&Snake::of(world, snake.id.slot), snake, "tick {}", world.tick());
        }
    }

    fn advance(&mut self, physics: &Physics, steering: &[Steering]) {
        let path_px = |nodes: &[IVec2]| match self.pivots {
            true => nodes.windows(2).map(|pair| pair[0].manhattan_distance(pair[1])).sum(),
            false => 10 * (nodes.len() as u32 - 1),
        };
        for snake in &mut self.snakes {
            let (may_boost, steering) = (snake.score >= 20 && !snake.ghost, steering[snake.id.slot as usize]);
            let cost = physics.step(&mut snake.motion, steering, snake.radius, may_boost, |node| {
                snake.nodes.push(node);
                while path_px(&snake.nodes[1..]) >= 10 * (segments(snake.score) - 1) {
                    snake.nodes.remove(0);
                }
            });
            snake.set_score(snake.score - cost);
        }
    }

    fn is_inside(&self, snake: &Snake) -> bool {
        snake.motion.position.min_element() >= 0 && snake.motion.position.max_element() <= self.side
    }

    /// Each way that a snake may die now, and whether that one is beyond doubt.
    fn fates(&self, snake: &Snake) -> Vec<(Fate, bool)> {
        if !self.is_inside(snake) {
            return vec![((Cause::Wall, None), true)];
        }
        let mut fates = Vec::new();
        for other in self.snakes.iter().filter(|other| !snake.ghost && !other.ghost && other.id != snake.id) {
            let (head, killer) = (snake.motion.position, Some(other.id.slot));
            if gap(head, other.motion.position) < contact(snake, other) {
                let spared_by = snake.degrees_askew(other) - other.degrees_askew(snake) - 15.0;
                if spared_by < DOUBT_DEGREES {
                    fates.push(((Cause::HeadOn, killer), spared_by < -DOUBT_DEGREES));
                }
            } else if other.is_within(head, contact(snake, other)) {
                fates.push(((Cause::Body, killer), true));
            }
        }
        if self.pivots && !snake.ghost && snake.bites_itself() {
            fates.push(((Cause::OwnBody, None), true));
        }
        fates
    }

    fn check_deaths(&self, world: &World) {
        let mut deaths = BTreeMap::new();
        for death in world.deaths() {
            let fate = (death.cause, death.killer.map(|killer| killer.snake.slot));
            assert_eq!(deaths.insert(death.victim.snake, fate), None, "a snake died twice");
        }
        for snake in &self.snakes {
            let (fates, death) = (self.fates(snake), deaths.remove(&snake.id));
            let agreed = match death {
                Some(death) => fates.iter().any(|&(fate, _)| fate == death),
                None => fates.iter().all(|&(_, sure)| !sure),
            };
            assert!(
                agreed,
                "tick {}, {:?}: the world has {death:?}, the model {fates:?}",
                world.tick(),
                snake.id
            );
        }
        assert!(deaths.is_empty(), "tick {}: these never lived: {deaths:?}", world.tick());
    }

    fn check_meals(&mut self, world: &World, claims: &[(u32, PelletId)]) {
        let mut now: HashMap<PelletId, Vec<IVec2>> = HashMap::new();
        world.frame().pellets().for_each(|pellet| now.entry(pellet.id).or_default().push(pellet.position));
        let mouths: Vec<_> =
            self.snakes.iter().filter(|snake| !snake.ghost && self.is_inside(snake)).collect();

        let mut meals = Vec::new();
        for pellet in &self.pellets {
            let claimed = claims.iter().filter(|claim| claim.1 == pellet.id);
            let claimants: Vec<u32> = claimed.map(|claim| claim.0).collect();
            let pellet_radius = 16.min(3 + i32::from(pellet.worth));
            let eater = nearest(&mouths, pellet, |snake| {
                i32::from(snake.radius)
                    + pellet_radius
                    + if claimants.contains(&snake.id.slot) { 60 } else { 0 }
            });
            if let Some(eater) = eater {
                meals.push((eater.id.slot, pellet.id, pellet.worth));
                continue;
            }

            let pull = |puller: &Snake| {
                let offset = (puller.motion.position - pellet.position).as_vec2() / FINE as f32;
                let speed = 150.0 * (1.0 - offset.length() / (6.0 * f32::from(puller.radius)));
                offset.normalize() * speed / 60.0 * FINE as f32
            };
            let drift =
                nearest(&mouths, pellet, |snake| 6 * i32::from(snake.radius)).map(pull).unwrap_or_default();
            // A dropped pellet may be gone: it expires, or merges on drifting into a full square.
            let mut places = now.get(&pellet.id).into_iter().flatten();
            match places.find(|&&place| gap(place, pellet.position) < reach(10)) {
                Some(&place) => {
                    let moved = (place - pellet.position).as_vec2();
                    assert!(moved.distance(drift) < 3.0, "{pellet:?} drifted {moved}, not {drift}");
                }
                None => assert!(!pellet.is_natural(), "tick {}: {pellet:?} vanished", world.tick()),
            }
        }

        let mut real: Vec<_> =
            world.meals().iter().map(|meal| (meal.slot, meal.pellet.id, meal.pellet.worth)).collect();
        real.sort_unstable();
        meals.sort_unstable();
        assert_eq!(real, meals, "the meals of tick {}", world.tick());
        for (slot, _, worth) in meals {
            let eater = self.snakes.iter_mut().find(|snake| snake.id.slot == slot).unwrap();
            eater.set_score(eater.score + u32::from(worth));
        }
    }

    fn settle_ghosts(&mut self, world: &World, births: &[(u32, u64)]) {
        for &(slot, born) in births {
            let age = world.tick() - born;
            let is_due = |snake: &Snake| snake.id.slot == slot && snake.ghost && age >= 60;
            let Some(index) = self.snakes.iter().position(is_due) else { continue };
            if !self.snakes.iter().any(|other| self.snakes[index].touches(other)) {
                self.snakes[index].ghost = false;
            } else if age >= 180 {
                let fresh = Snake::of(world, slot);
                assert!(
                    fresh.ghost && fresh.id != self.snakes[index].id,
                    "slot {slot} was not placed afresh"
                );
                self.snakes[index] = fresh;
            }
        }
    }
}

/// Of the heads that have a pellet within their own range, the nearest, then the lowest slot.
fn nearest<'a>(snakes: &[&'a Snake], pellet: &Pellet, range_px: impl Fn(&Snake) -> i32) -> Option<&'a Snake> {
    let distance = |snake: &Snake| gap(snake.motion.position, pellet.position);
    let in_range = snakes.iter().copied().filter(|snake| distance(snake) < reach(range_px(snake)));
    in_range.min_by_key(|snake| (distance(snake), snake.id.slot))
}
