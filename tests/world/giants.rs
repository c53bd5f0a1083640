//! Snakes of 5,000 segments, whose nodes outnumber the grid's numbers for them unless those are used well.

use krait_proto::geometry::{Area, HeadingExt, IVec2};
use krait_proto::{Cause, Heading, Steering, SteeringMode};
use krait_server::Settings;
use krait_server::sim::world::{Owner, Placement, World};

use crate::scene::{SEED, Snake};

const GIANT: u32 = 0;
const OTHER: u32 = 1;
const SCORE: u32 = 49_800;
const WORLD_PX: i32 = 120_000;

fn world(steering: SteeringMode, spacing_px: u8) -> World {
    println!("seed {SEED}, {steering:?}");
    let mut settings = Settings::default();
    (settings.world, settings.steering, settings.arena.food) = (WORLD_PX as u32, steering, Some(0));
    (settings.rules.max_segments, settings.rules.segment_spacing) = (5000, spacing_px);
    (settings.rules.max_radius, settings.arena.spawn_score) = (14, SCORE);
    (settings.rules.speed, settings.rules.boost_speed) = (1200, 1200);
    World::new(&settings.game_rules(), &settings.arena, 8, SEED)
}

/// Puts the head of a small snake beside each of some nodes of the giant, which must kill it.
fn assert_all_of_it_kills(world: &mut World) {
    let count = world.frame().snake(GIANT).trail.nodes().len();
    for index in (20..count - 20).step_by(97) {
        let head = world.frame().snake(GIANT).trail.nodes()[index] + IVec2::new(0, 20);
        world.place(
            OTHER,
            Owner::default(),
            Placement { head, heading: Heading::UP, score: 0, ghost: false },
        );
        world.steer(OTHER, Steering::new(Heading::UP, false));
        world.step(&mut |_| {});
        let deaths =
            Vec::from_iter(world.deaths().iter().map(|death| (death.victim.snake.slot, death.cause)));
        assert_eq!(deaths, [(OTHER, Cause::Body)], "node {index} of {count}");
    }
}

#[test]
fn every_part_of_a_giant_kills_and_all_of_it_goes_when_it_dies() {
    for steering in [SteeringMode::Free, SteeringMode::Pivot] {
        let mut world = world(steering, 20);
        let head = IVec2::new(100_100, 1000);
        world.place(
            GIANT,
            Owner::default(),
            Placement { head, heading: Heading::RIGHT, score: SCORE, ghost: false },
        );
        assert_eq!(world.frame().snake(GIANT).trail.nodes().len(), 5000);
        assert_all_of_it_kills(&mut world);

        // A whole new body, laid as a staircase. Under pivot steering its pivots add to its nodes.
        for tick in 0..5200 {
            let heading = if tick < 10 || tick / 2 % 2 == 0 { Heading::DOWN } else { Heading::LEFT };
            world.steer(GIANT, Steering::new(heading, false));
            world.step(&mut |_| {});
        }
        assert!(world.frame().snake(GIANT).trail.nodes().len() >= 5000);
        assert_all_of_it_kills(&mut world);

        let food = |world: &World| world.frame().pellets().map(|pellet| u32::from(pellet.worth)).sum::<u32>();
        let (before, score) = (food(&world), world.retire(GIANT).score);
        world.step(&mut |_| {});
        assert_eq!(food(&world) - before, 20 + score * 7 / 10);
        let all = Area { min: IVec2::ZERO, max: IVec2::splat(WORLD_PX) };
        let mut slots = Vec::new();
        world.frame().list_slots(all, &mut slots);
        assert!(slots.is_empty(), "slots {slots:?} are still in the grid");
    }
}

#[test]
fn giants_spawn_clear_of_each_other_and_turn_solid() {
    let mut world = world(SteeringMode::Free, 10);
    for slot in 0..4 {
        world.spawn(slot, Owner::default());
        let snake = Snake::of(&world, slot);
        assert!(snake.nodes.iter().all(|node| node.min_element() > 0 && node.max_element() < WORLD_PX));
        let sample = Snake { nodes: snake.nodes.iter().copied().step_by(10).collect(), ..snake };
        assert!((0..slot).all(|other| Snake::of(&world, other).gap_to(&sample) >= 300.0));
    }
    for _ in 0..60 {
        for slot in Vec::from_iter(world.frame().living()) {
            world.steer(slot, Steering::new(world.frame().snake(slot).motion.heading.turned(0x2000), false));
        }
        world.step(&mut |_| {});
    }
    assert_eq!(Vec::from_iter(Snake::all(&world).iter().map(|snake| snake.ghost)), [false; 4]);
}
