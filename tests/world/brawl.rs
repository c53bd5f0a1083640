//! Seeded, crowded games of reckless snakes, each tick held against the model and the totals of points.

use krait_proto::geometry::{Area, HeadingExt, IVec2};
use krait_proto::random::Random;
use krait_proto::{Cause, Heading, PelletId, SnakeId, Steering, SteeringMode};
use krait_server::Settings;
use krait_server::sim::world::{Owner, Placement, World};

use crate::model::Model;
use crate::pellet_changes::PelletCopy;
use crate::scene::Snake;

#[derive(Clone, Copy, Debug)]
struct Plan {
    steering: SteeringMode,
    seed: u64,
    world_px: u32,
    snakes: u32,
    /// Snakes take one slot in this many. Vacant slots cost the model nothing, yet give the world more chunks
    /// and bands.
    slots_per_snake: u32,
    /// The most that a snake placed by hand has.
    top_score: u32,
    /// What one that the world places has.
    spawn_score: u32,
    food: u32,
    /// Each game crosses a wrap of the tick's low bits.
    first_tick: u64,
    ticks: u64,
    ticks_per_check: u64,
}

/// What the checked ticks held, to show that they tested something.
#[derive(Debug, Default)]
struct Tally {
    causes: Vec<Cause>,
    meals: usize,
    longest_solid: usize,
}

impl Tally {
    fn deaths(&self, cause: Cause) -> usize {
        self.causes.iter().filter(|&&other| other == cause).count()
    }
}

struct Brawl {
    plan: Plan,
    world: World,
    random: Random,
    steering: Vec<Steering>,
    /// The living, with the ticks of their spawns, oldest first.
    births: Vec<(SnakeId, u64)>,
}

impl Brawl {
    fn new(plan: Plan) -> Self {
        println!("{plan:?}");
        let mut settings = Settings::default();
        (settings.world, settings.steering) = (plan.world_px, plan.steering);
        settings.arena.food = Some(plan.food);
        settings.arena.spawn_score = plan.spawn_score;
        settings.arena.food_max_worth = 40;
        settings.arena.drop_life_ms = 2500;
        let slots = plan.snakes * plan.slots_per_snake;
        Self {
            plan,
            world: World::new(&settings.game_rules(), &settings.arena, slots, plan.seed)
                .starting_at(plan.first_tick),
            random: Random::new(plan.seed, 0),
            steering: vec![Steering::default(); slots as usize],
            births: Vec::new(),
        }
    }

    /// Half take the world's own spawns. The rest are put down anywhere, at any length, so some lie on others.
    fn refill(&mut self, slot: u32) {
        let (random, side) = (&mut self.random, self.plan.world_px);
        let id = if random.chance(0.5) {
            self.world.spawn(slot, Owner::default())
        } else {
            let heading = Heading(random.bits() as u16);
            let placement = Placement {
                head: IVec2::new(random.below(side) as i32, random.below(side) as i32),
                heading: if self.plan.steering == SteeringMode::Pivot {
                    heading.squared_off()
                } else {
                    heading
                },
                score: random.below(self.plan.top_score) >> random.below(4),
                ghost: self.world.tick() > self.plan.first_tick,
            };
            self.world.place(slot, Owner::default(), placement)
        };
        self.births.push((id, self.world.tick()));
        self.steering[slot as usize] = Steering::new(Snake::of(&self.world, slot).motion.heading, false);
    }

    /// Now and then a snake turns anywhere, charges the nearest head or claims a pellet. Gives the claims.
    fn act(&mut self) -> Vec<(u32, PelletId)> {
        let mut claims = Vec::new();
        for slot in (0..self.steering.len() as u32).step_by(self.plan.slots_per_snake as usize) {
            if !self.world.frame().is_alive(slot) {
                self.refill(slot);
            }
            let (snakes, boost) = (self.world.frame(), self.random.chance(0.4));
            let head = snakes.snake(slot).head;
            match self.random.below(80) {
                0 | 1 => {
                    self.steering[slot as usize] = Steering::new(Heading(self.random.bits() as u16), boost)
                }
                2 => {
                    let others = snakes.living().filter(|&other| other != slot);
                    let prey = others
                        .map(|other| snakes.snake(other).head - head)
                        .min_by_key(|to| to.abs().element_sum());
                    self.steering[slot as usize] =
                        Steering::new(Heading::along(prey.unwrap_or_default()), boost);
                }
                3..8 => {
                    let mut near = Vec::new();
                    self.world.frame().pellets_in(Area::square(head, 100), |pellet| near.push(pellet.id));
                    claims.extend(
                        near.get(self.random.below(near.len() as u32) as usize).map(|&id| (slot, id)),
                    );
                }
                _ => {}
            }
        }
        claims.iter().for_each(|&(slot, pellet)| self.world.claim(slot, pellet));
        claims
    }

    /// Forgets the dead, and notes the ghosts that were placed afresh.
    fn update_births(&mut self) {
        let snakes = self.world.frame();
        let ended: Vec<_> = self.births.extract_if(.., |&mut (id, _)| !snakes.holds(id)).collect();
        let replaced = ended.iter().map(|(id, _)| id.slot).filter(|&slot| snakes.is_alive(slot));
        self.births.extend(replaced.map(|slot| (snakes.snake(slot).id, self.world.tick())));
    }

    fn play(mut self) -> Tally {
        let (mut tally, mut pellets) = (Tally::default(), PelletCopy::of(self.world.frame()));
        for tick in 1..=self.plan.ticks {
            let claims = self.act();
            let model = tick.is_multiple_of(self.plan.ticks_per_check).then(|| Model::of(&self.world));
            for (slot, &steering) in (0..).zip(&self.steering) {
                self.world.steer(slot, steering);
            }
            self.world.step(&mut |_| {});
            pellets.follow(self.world.frame());
            if let Some(model) = model {
                assert!(pellets == PelletCopy::of(self.world.frame()), "the changes of tick {tick}");
                let births: Vec<_> = self.births.iter().map(|&(id, born)| (id.slot, born)).collect();
                model.check(&self.world, &self.steering, &claims, &births);
                self.audit(&mut tally);
            }
            self.update_births();
        }
        tally
    }

    fn audit(&self, tally: &mut Tally) {
        let (world, snakes) = (&self.world, Snake::all(&self.world));
        let scores: u64 = snakes.iter().map(|snake| u64::from(snake.score)).sum();
        let food: u64 = world.frame().pellets().map(|pellet| u64::from(pellet.worth)).sum();
        assert_eq!(
            world.point_totals().minted - world.point_totals().burnt,
            scores + food,
            "tick {}",
            world.tick()
        );

        tally.causes.extend(world.deaths().iter().map(|death| death.cause));
        tally.meals += world.meals().len();
        let solid = snakes.iter().filter(|snake| !snake.ghost);
        tally.longest_solid = solid.map(|snake| snake.nodes.len()).fold(tally.longest_solid, usize::max);
    }
}

fn agrees_on_every_kind_of_death(plan: Plan) {
    let tally = Brawl::new(plan).play();
    let causes = [Cause::Wall, Cause::Body, Cause::HeadOn, Cause::OwnBody].map(|cause| tally.deaths(cause));
    println!("wall, body, head-on, own: {causes:?}; {} meals; {} nodes", tally.meals, tally.longest_solid);
    assert!(causes[..3].iter().all(|&deaths| deaths > 0));
    assert_eq!(causes[3] > 0, plan.steering == SteeringMode::Pivot);
    assert!(tally.meals > 200 && tally.longest_solid as u32 > plan.top_score / 20);
}

const CROWDED: Plan = Plan {
    steering: SteeringMode::Free,
    seed: 1,
    world_px: 3000,
    snakes: 50,
    slots_per_snake: 1,
    top_score: 2000,
    spawn_score: 0,
    food: 150,
    first_tick: (1 << 32) - 400,
    ticks: 1200,
    ticks_per_check: 1,
};

/// Roomy enough for snakes to go unwatched for a while, which is where a world can skip too much.
const BANDED: Plan = Plan {
    seed: 2,
    world_px: 8000,
    snakes: 100,
    slots_per_snake: 90,
    top_score: 5000,
    food: 300,
    first_tick: (1 << 31) - 300,
    ticks: 600,
    ..CROWDED
};

/// The food and the long snakes of a real game, with cells of pellets at their smallest and several bands.
const FULL: Plan = Plan {
    seed: 4,
    world_px: 4600,
    snakes: 50,
    slots_per_snake: 40,
    spawn_score: 1000,
    food: 2116,
    ticks: 700,
    ..CROWDED
};

/// Enough snakes for the parallel path. All pairs of them take the model too long to check each tick.
const HUGE: Plan = Plan {
    seed: 3,
    world_px: 18_000,
    snakes: 3000,
    slots_per_snake: 2,
    top_score: 100,
    food: 9000,
    first_tick: (1 << 16) - 100,
    ticks: 240,
    ticks_per_check: 80,
    ..CROWDED
};

#[test]
fn a_crowded_free_game_agrees_with_the_model() {
    agrees_on_every_kind_of_death(CROWDED);
}

#[test]
fn a_crowded_pivot_game_agrees_with_the_model() {
    agrees_on_every_kind_of_death(Plan { steering: SteeringMode::Pivot, ..CROWDED });
}

#[test]
fn a_free_game_over_several_bands_and_chunks_agrees_with_the_model() {
    agrees_on_every_kind_of_death(BANDED);
}

#[test]
fn a_pivot_game_over_several_bands_and_chunks_agrees_with_the_model() {
    agrees_on_every_kind_of_death(Plan { steering: SteeringMode::Pivot, ..BANDED });
}

#[test]
fn a_full_free_game_agrees_with_the_model() {
    agrees_on_every_kind_of_death(FULL);
}

#[test]
fn a_full_pivot_game_agrees_with_the_model() {
    agrees_on_every_kind_of_death(Plan { steering: SteeringMode::Pivot, ..FULL });
}

#[test]
fn a_game_on_the_parallel_path_agrees_with_the_model() {
    let tally = Brawl::new(HUGE).play();
    assert!(tally.causes.len() > 5 && tally.meals > 100, "{tally:?}");
}
