//! Where new snakes appear, and what they can do as ghosts.

use krait_proto::geometry::{IVec2, Vec2};
use krait_proto::{Cause, Heading, SteeringMode};

use crate::scene::{SECOND, Scene, Snake, at, pixels};

#[test]
fn a_spawn_lays_its_whole_body_inside_the_walls() {
    let modes = [SteeringMode::Free, SteeringMode::Pivot];
    for (world, score, segments) in [(1000, 0, 20), (4600, 3800, 400)] {
        for steering in modes {
            let mut scene = Scene::with(|settings| {
                (settings.world, settings.steering, settings.arena.spawn_score) = (world, steering, score);
            });
            for _ in 0..200 {
                let slot = scene.spawn();
                let snake = scene.snake(slot);
                assert!(snake.ghost && snake.nodes.len() == segments);
                assert_eq!(snake.nodes[segments - 1], scene.head(slot));
                assert!(
                    snake
                        .nodes
                        .iter()
                        .all(|node| node.min_element() > 0 && node.max_element() < world as i32)
                );
                scene.arena.world.retire(slot);
            }
        }
    }
}

#[test]
fn in_the_default_room_a_spawn_is_300_px_clear_and_out_of_the_path_of_heads() {
    let mut scene = Scene::with(|settings| (settings.bots, settings.arena.food) = (600, None));
    scene.run(5 * SECOND);
    let others = Snake::all(scene.world());
    for _ in 0..100 {
        let slot = scene.spawn();
        let snake = scene.snake(slot);
        for other in &others {
            assert!(snake.gap_to(other) >= 300.0, "{} px from {:?}", snake.gap_to(other), other.id);
            let (head, way) =
                (pixels(other.motion.position), Vec2::from_angle(other.motion.heading.radians()));
            let mut path = (0..600).step_by(20).map(|px| head + way * px as f32);
            assert!(path.all(|point| snake.distance_to(point) > 50.0), "in the path of {:?}", other.id);
        }
        scene.arena.world.retire(slot);
    }
}

#[test]
fn with_no_such_spot_a_spawn_takes_the_clearest_place() {
    let mut scene = Scene::with(|settings| settings.world = 2000);
    // Bodies every 100 px across the world, but for one gap of 500 px.
    for y in (0..=2000).step_by(100).filter(|y| !(800..1200).contains(y)) {
        scene.add(IVec2::new(1990, y), Heading::RIGHT, 1800);
    }
    let others = Snake::all(scene.world());
    for _ in 0..20 {
        let slot = scene.spawn();
        let gap = others.iter().map(|other| scene.snake(slot).gap_to(other)).fold(f32::MAX, f32::min);
        assert!((80.0..300.0).contains(&gap), "{gap} px");
        scene.arena.world.retire(slot);
    }
}

#[test]
fn a_ghost_neither_eats_nor_pulls_nor_boosts_for_one_second() {
    let mut scene = Scene::new();
    let slot = scene.add_ghost(at(0, 0), Heading::RIGHT, 100);
    scene.steer(slot, Heading::RIGHT, true);
    let pellet = scene.arena.world.place_pellet(at(30, 5), 5);
    let pellets = scene.pellets();
    scene.arena.world.claim(slot, pellet);
    assert_eq!(scene.ticks_until(|scene| !scene.snake(slot).ghost), SECOND);
    assert_eq!((scene.head(slot), scene.snake(slot).score, scene.pellets()), (at(180, 0), 100, pellets));
    scene.run(1);
    assert!(scene.snake(slot).motion.boosting);
}

#[test]
fn a_newcomer_just_ahead_of_a_player_kills_neither() {
    for (head, heading) in
        [(at(40, 0), Heading::LEFT), (at(40, 60), Heading::DOWN), (at(-100, -40), Heading::DOWN)]
    {
        let mut scene = Scene::new();
        scene.add(at(0, 0), Heading::RIGHT, 0);
        let newcomer = scene.add_ghost(head, heading, 0);
        assert_eq!(scene.run(3 * SECOND), []);
        assert!(!scene.snake(newcomer).ghost);
    }
}

#[test]
fn a_ghost_stays_one_until_its_tail_too_is_clear() {
    let mut scene = Scene::new();
    let long = scene.add(at(2000, 0), Heading::RIGHT, 3800);
    let slot = scene.add_ghost(at(0, -100), Heading::DOWN, 0);
    let ticks = scene.ticks_until(|scene| !scene.snake(slot).ghost);
    // Its tail is 290 px short of the other's path, and must pass it by 36 px, a node at a time.
    assert_eq!(ticks, 330 / 3);
    assert!(scene.snake(slot).gap_to(&scene.snake(long)) >= 36.0);
}

#[test]
fn a_ghost_still_not_clear_after_3_seconds_is_placed_afresh() {
    let mut scene = Scene::new();
    let long = scene.add(at(2000, 0), Heading::RIGHT, 3800);
    let slot = scene.add_ghost(at(0, 0), Heading::RIGHT, 0);
    let id = scene.snake(slot).id;
    assert_eq!(scene.ticks_until(|scene| scene.snake(slot).id != id), 3 * SECOND);
    assert!(scene.snake(slot).gap_to(&scene.snake(long)) >= 300.0);
    assert_eq!((scene.world().deaths().len(), scene.food_points()), (0, 0), "that is no death");

    assert_eq!(scene.ticks_until(|scene| !scene.snake(slot).ghost), SECOND);
}

#[test]
fn the_wall_kills_a_ghost() {
    let mut scene = Scene::new();
    let slot = scene.add_ghost(IVec2::new(30, 500), Heading::LEFT, 0);
    assert_eq!(scene.run(4 * SECOND), [(slot, Cause::Wall, None)]);
    assert_eq!(scene.world().frame().alive(), 0);
}

#[test]
fn each_dead_bot_is_replaced_every_5_seconds() {
    let mut scene = Scene::with(|settings| settings.bots = 20);
    assert_eq!(scene.world().frame().alive(), 20);
    for slot in 0..20 {
        scene.arena.world.retire(slot);
    }
    assert!(scene.ticks_until(|scene| scene.world().frame().alive() == 20) <= 5 * SECOND);

    let waits = [(); 2].map(|()| {
        scene.arena.world.retire(3);
        scene.ticks_until(|scene| scene.is_alive(3))
    });
    assert_eq!(waits[1], 5 * SECOND);
}

#[test]
fn snakes_whose_places_are_searched_for_in_parallel_are_clear_of_each_other() {
    let scene = Scene::with(|settings| (settings.world, settings.bots) = (60_000, 5000));
    let mut snakes = Snake::all(scene.world());
    snakes.sort_by_key(|snake| snake.nodes[0].x);
    for (index, snake) in snakes.iter().enumerate() {
        let further_right =
            snakes[index + 1..].iter().take_while(|other| other.nodes[0].x < snake.nodes[0].x + 700);
        for other in further_right.filter(|other| other.nodes[0].y.abs_diff(snake.nodes[0].y) < 700) {
            assert!(snake.gap_to(other) >= 300.0, "{:?} and {:?}", snake.id, other.id);
        }
    }
}

#[test]
fn the_first_bots_turn_solid_on_time_however_many_they_are() {
    let mut scene = Scene::with(|settings| (settings.world, settings.bots) = (200_000, 300));
    let solid = |scene: &Scene| Snake::all(scene.world()).iter().filter(|snake| !snake.ghost).count();
    assert_eq!(scene.ticks_until(|scene| solid(scene) > 0), SECOND);
    assert_eq!(solid(&scene), 300);
}
