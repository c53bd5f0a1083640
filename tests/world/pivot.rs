//! Pivot steering: four directions, on whole pixels.

use krait_proto::geometry::{FINE, HeadingExt, IVec2};
use krait_proto::random::Random;
use krait_proto::{Cause, Heading, SteeringMode};
use krait_server::Settings;

use crate::scene::{SECOND, SEED, Scene, Snake, at, degrees};

fn pivot_scene(change: impl FnOnce(&mut Settings)) -> Scene {
    Scene::with(|settings| {
        settings.steering = SteeringMode::Pivot;
        change(settings);
    })
}

fn pace(speed: u16, tick_rate: u16) -> impl FnOnce(&mut Settings) {
    move |settings| {
        (settings.rules.speed, settings.rules.boost_speed, settings.rules.tick_rate) =
            (speed, speed, tick_rate);
        (settings.rules.magnet_speed, settings.rules.max_segments) = (0, 100);
    }
}

/// Presses each key for one tick.
fn press(scene: &mut Scene, slot: u32, keys: &[Heading]) {
    for &key in keys {
        scene.steer(slot, key, false);
        assert_eq!(scene.run(1), []);
    }
}

/// The nodes at which a body bends, from the tail.
fn corners(snake: &Snake) -> Vec<IVec2> {
    let bends = |three: &&[IVec2]| (three[1] - three[0]).signum() != (three[2] - three[1]).signum();
    snake.nodes.windows(3).filter(bends).map(|three| three[1]).collect()
}

#[test]
fn at_100_px_a_second_and_7_ticks_every_second_of_an_hour_covers_exactly_100_px() {
    let mut scene = pivot_scene(|settings| {
        pace(100, 7)(settings);
        settings.world = 3000;
    });
    let slot = scene.add(IVec2::splat(1000), Heading::RIGHT, 0);
    for second in 0..3600_u32 {
        let (heading, before) = (Heading((second / 5 % 4) as u16 * 0x4000), scene.head(slot));
        scene.steer(slot, heading, false);
        scene.run(7);
        assert_eq!(scene.head(slot) - before, heading.offset(100), "second {second}");
    }
}

#[test]
fn the_whole_body_turns_on_exactly_the_pivot_at_any_speed_and_tick_rate() {
    let mut random = Random::new(SEED, 0);
    for _ in 0..40 {
        let tick_rate = random.between(5, 240);
        let speed = random.between(tick_rate / 2, 22 * tick_rate);
        println!("{speed} px/s at {tick_rate} Hz");
        let mut scene = pivot_scene(pace(speed as u16, tick_rate as u16));
        let slot = scene.add(at(0, 0), Heading::RIGHT, 90);
        let mut pivots = Vec::new();
        for _ in 0..300 {
            // A staircase never meets itself.
            if random.chance(0.3) {
                scene.steer(slot, if random.chance(0.5) { Heading::RIGHT } else { Heading::DOWN }, false);
            }
            let (before, head) = (scene.snake(slot).motion.heading, scene.head(slot));
            assert_eq!(scene.run(1), []);
            let snake = scene.snake(slot);
            pivots.extend((snake.motion.heading != before).then_some(head));

            assert_eq!(snake.motion.position % FINE, IVec2::ZERO);
            for step in snake.nodes.windows(2).map(|pair| pair[1] - pair[0]) {
                assert!(
                    step.min_element() == 0 && (1..=10).contains(&step.max_element()),
                    "a step of {step}"
                );
            }
            let (tail, neck) = (snake.nodes[0], snake.nodes[snake.nodes.len() - 1]);
            let under_body = |pivot: &&IVec2| pivot.element_sum() > tail.element_sum() && **pivot != neck;
            assert_eq!(corners(&snake), Vec::from_iter(pivots.iter().filter(under_body).copied()));
            assert!((280..290).contains(&tail.manhattan_distance(neck)), "pivots changed its length");
        }
        assert!(pivots.len() > 2 && pivots.windows(2).all(|pair| pair[0].manhattan_distance(pair[1]) >= 28));
    }
}

#[test]
fn a_turn_is_at_once_for_any_size_and_to_the_nearest_of_four_directions() {
    for (wanted, way) in [(44.0, IVec2::X), (46.0, IVec2::Y), (134.0, IVec2::Y), (-80.0, IVec2::NEG_Y)] {
        let mut scene = pivot_scene(|_| {});
        let slot = scene.add(at(0, 0), Heading::RIGHT, 3800);
        press(&mut scene, slot, &[degrees(wanted)]);
        assert_eq!(scene.head(slot), at(0, 0) + 3 * way, "{wanted}°");
    }
}

#[test]
fn a_reversal_is_ignored() {
    let mut scene = pivot_scene(|_| {});
    let slot = scene.add(at(0, 0), Heading::RIGHT, 0);
    press(&mut scene, slot, &[Heading::LEFT; 60]);
    assert_eq!(scene.head(slot), at(180, 0));
}

#[test]
fn two_quick_presses_make_a_clean_u_turn_one_body_wide() {
    for (score, width_px) in [(90, 30), (1000, 36), (3800, 54)] {
        let mut scene = pivot_scene(|_| {});
        let slot = scene.add(at(0, 0), Heading::RIGHT, score);
        press(&mut scene, slot, &[Heading::RIGHT, Heading::DOWN, Heading::LEFT]);
        assert_eq!(scene.run(SECOND), []);
        assert_eq!(corners(&scene.snake(slot)), [at(3, 0), at(3, width_px)]);
    }
}

#[test]
fn at_most_two_turns_wait() {
    let mut scene = pivot_scene(|_| {});
    let slot = scene.add(at(0, 0), Heading::RIGHT, 90);
    // The first is made, two wait, and the fourth is let go before there is room for it.
    press(&mut scene, slot, &[Heading::DOWN, Heading::RIGHT, Heading::DOWN, Heading::LEFT, Heading::DOWN]);
    scene.run(SECOND);
    assert_eq!(corners(&scene.snake(slot)), [at(0, 0), at(0, 30), at(30, 30)]);
}

#[test]
fn its_own_body_kills_a_snake_but_not_a_ghost() {
    for ghost in [false, true] {
        let mut scene = pivot_scene(|_| {});
        let slot =
            if ghost { Scene::add_ghost } else { Scene::add }(&mut scene, at(0, 0), Heading::RIGHT, 90);
        press(&mut scene, slot, &[Heading::DOWN, Heading::LEFT, Heading::UP]);
        assert_eq!(scene.run(SECOND - 5), Vec::from_iter((!ghost).then_some((slot, Cause::OwnBody, None))));
    }
}

#[test]
fn the_neck_is_harmless_and_the_body_beyond_it_is_not() {
    // With no slack, a tight U-turn brings nothing within reach but its own neck. Curling on does.
    let mut scene = pivot_scene(|settings| settings.rules.contact_slack = 0);
    let slot = scene.add(at(0, 0), Heading::RIGHT, 90);
    press(&mut scene, slot, &[Heading::DOWN, Heading::LEFT, Heading::UP]);
    let ticks = 3 + scene.ticks_until(|scene| !scene.is_alive(slot));
    // 30 px down, 30 px left, and one step up toward the body, 90 px of path behind.
    assert_eq!((ticks, scene.world().deaths()[0].at), (21, at(-30, 27)));
}

#[test]
fn a_boost_covers_exactly_380_px_a_second() {
    let mut scene = pivot_scene(|_| {});
    let slot = scene.add(at(0, 0), Heading::UP, 100);
    scene.steer(slot, Heading::UP, true);
    scene.run(SECOND);
    assert_eq!((scene.head(slot), scene.snake(slot).score), (at(0, -380), 85));
}

#[test]
fn bots_keep_to_whole_pixels_and_four_directions_and_mostly_live() {
    let mut scene =
        pivot_scene(|settings| (settings.world, settings.bots, settings.arena.food) = (6500, 100, None));
    let mut deaths = 0;
    for _ in 0..20 * SECOND {
        deaths += scene.run(1).len();
        for snake in Snake::all(scene.world()) {
            assert!(snake.motion.position % FINE == IVec2::ZERO && snake.motion.heading.0 % 0x4000 == 0);
        }
    }
    assert!(deaths < 40, "{deaths} deaths");
}
