//! What hunters achieve, and what they may cost.

use krait_proto::{Heading, SteeringMode};
use krait_server::Settings;
use krait_server::internals::threads;

use crate::scene::{SECOND, Scene, Snake, at};

const MODES: [SteeringMode; 2] = [SteeringMode::Free, SteeringMode::Pivot];
const HUNTER: u32 = 0;

/// A solid hunter in the middle of the world, facing right.
fn lone_hunter(steering: SteeringMode, score: u32) -> Scene {
    let mut scene = Scene::with(|settings| {
        (settings.hunters, settings.steering, settings.arena.death_drop_points) = (1, steering, 0);
    });
    scene.arena.world.retire(HUNTER);
    scene.add(at(0, 0), Heading::RIGHT, score);
    scene
}

/// As crowded as the default room.
fn small_room(steering: SteeringMode) -> impl FnOnce(&mut Settings) {
    move |settings| {
        (settings.world, settings.bots, settings.hunters, settings.steering) = (6500, 94, 6, steering);
        (settings.arena.food, settings.arena.bot_top_up_ms) = (None, 0);
    }
}

#[test]
fn hunters_take_the_slots_after_the_wanderers_and_are_topped_up() {
    let mut scene = Scene::with(|settings| (settings.bots, settings.hunters) = (3, 2));
    assert_eq!((scene.arena.bots(), scene.world().frame().alive()), (5, 5));
    assert_eq!(Vec::from_iter((0..9).filter(|&slot| scene.arena.is_hunter(slot))), [3, 4]);
    scene.arena.world.retire(4);
    assert!(scene.ticks_until(|scene| scene.is_alive(4)) <= 5 * SECOND);
}

#[test]
fn hunters_outscore_and_outkill_wanderers() {
    for steering in MODES {
        let mut scene = Scene::with(small_room(steering));
        // Wanderers, then hunters.
        let (mut kills, mut deaths, mut scores) = ([0; 2], [0; 2], [0; 2]);
        for _ in 0..90 {
            let ends = scene.run(SECOND);
            let kind = |slot: u32| usize::from(scene.arena.is_hunter(slot));
            for (victim, _, killer) in ends {
                deaths[kind(victim)] += 1;
                killer.into_iter().for_each(|killer| kills[kind(killer)] += 1);
            }
            Snake::all(scene.world()).iter().for_each(|snake| scores[kind(snake.id.slot)] += snake.score);
        }
        println!("{steering:?}: kills {kills:?}, deaths {deaths:?}, scores {scores:?}");
        assert!(scores[1] / 6 >= 2 * scores[0] / 94 && deaths[1] <= 3);
        // Under pivot steering kills of either kind are too rare to compare in a short game.
        if steering == SteeringMode::Free {
            assert!(kills[1] >= 6 && kills[1] * deaths[0] >= 3 * kills[0] * deaths[1]);
        }
    }
}

#[test]
fn a_hunter_boosts_past_a_careless_snake_and_cuts_it_off() {
    let mut scene = lone_hunter(SteeringMode::Free, 400);
    let prey = scene.add(at(60, 90), Heading::RIGHT, 0);
    scene.ticks_until(|scene| scene.snake(HUNTER).motion.boosting);
    let ends = scene.run(10 * SECOND);
    assert!(matches!(ends[..], [(victim, _, Some(HUNTER))] if victim == prey), "{ends:?}");
}

#[test]
fn a_hunter_survives_prey_that_does_not_flinch() {
    for (steering, x) in MODES.into_iter().flat_map(|steering| [60, 100, 140].map(|x| (steering, x))) {
        let mut scene = lone_hunter(steering, 400);
        let prey = scene.add(at(x, 90), Heading::RIGHT, 0);
        assert!(scene.run(10 * SECOND).iter().all(|end| end.0 == prey), "{steering:?}, from {x} px");
    }
}

#[test]
fn a_hunter_leaves_or_breaks_a_loop_before_it_closes() {
    for steering in MODES {
        let mut scene = lone_hunter(steering, 100);
        let rival = scene.add(at(250, -250), Heading::RIGHT, 3800);
        // The rival goes round a square about the hunter.
        for heading in [Heading::DOWN, Heading::LEFT, Heading::UP] {
            scene.steer(rival, heading, false);
            assert!(scene.run(166).iter().all(|end| end.0 == rival), "{steering:?}");
        }
        let outside = scene.head(HUNTER).chebyshev_distance(at(0, 0)) > 250;
        assert!(outside || !scene.is_alive(rival), "{steering:?}: shut in at {}", scene.head(HUNTER));
    }
}

#[test]
fn a_long_hunter_keeps_off_the_walls_and_its_own_body() {
    for steering in MODES {
        let mut scene = Scene::with(|settings| {
            (settings.world, settings.hunters, settings.steering) = (1500, 1, steering);
            settings.arena.food = Some(60);
        });
        assert_eq!(scene.run(90 * SECOND), [], "{steering:?}");
        assert!(scene.snake(HUNTER).score > 300, "{steering:?}: {}", scene.snake(HUNTER).score);
    }
}

#[test]
fn hunters_play_under_the_most_extreme_rules() {
    let extremes: [fn(&mut Settings); 4] = [
        |settings| settings.world = 1_000_000,
        |settings| (settings.world, settings.bots, settings.hunters) = (1000, 60, 40),
        |settings| {
            let rules = &mut settings.rules;
            (rules.tick_rate, rules.speed, rules.boost_speed, rules.magnet_speed) = (1, 1, 1, 0);
            (rules.min_segments, rules.max_segments, rules.segment_spacing) = (5, 5, 2);
        },
        |settings| {
            let rules = &mut settings.rules;
            (rules.tick_rate, rules.speed, rules.boost_speed) = (240, 20_000, 40_000);
            (rules.min_radius, rules.max_radius, rules.segment_spacing) = (100, 100, 20);
            (rules.max_segments, settings.arena.spawn_score, settings.arena.ghost_ms) = (200, 2000, 0);
        },
    ];
    for (steering, extreme) in
        MODES.into_iter().flat_map(|steering| extremes.map(|extreme| (steering, extreme)))
    {
        let mut scene = Scene::with(|settings| {
            (settings.hunters, settings.steering, settings.arena.bot_top_up_ms) = (10, steering, 0);
            extreme(settings);
        });
        scene.run(2 * SECOND);
        assert_eq!(scene.world().frame().alive() as u32, scene.arena.bots());
    }
}

#[test]
fn thinking_allocates_nothing() {
    for steering in MODES {
        threads::pool(1).unwrap().install(|| {
            let mut scene = Scene::with(small_room(steering));
            let mut hunters =
                krait_server::sim::bots::Hunters::new(scene.world(), &Default::default(), 0..20);
            let mut decisions = 0;
            for _ in 0..10 * SECOND {
                scene.run(1);
                let count = allocation_counter::measure(|| hunters.think(scene.world()));
                decisions += hunters.decisions().count();
                assert_eq!(count.count_total, 0, "tick {}", scene.world().tick());
            }
            assert!(decisions > 1000, "{decisions} decisions");
        });
    }
}
