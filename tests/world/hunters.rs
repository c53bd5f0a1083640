//! What hunters achieve, and what they may cost.

use krait_proto::attributes::Attributes;
use krait_proto::boundary::{Boundary, Circle};
use krait_proto::geometry::HeadingExt;
use krait_proto::transport::ServerKey;
use krait_proto::{Heading, SteeringMode, Team};
use krait_server::Settings;
use krait_server::internals::{Credentials, InMemoryRoom, threads};
use krait_server::sim::bots::{Hunters, Skill};
use krait_server::sim::simulation::Simulation;

use crate::scene::{SECOND, SEED, Scene, Snake, at};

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
    let starts = [(60, 90), (100, 90), (140, 90), (200, -40), (-80, 120)];
    for (steering, (x, y)) in MODES.into_iter().flat_map(|steering| starts.map(|start| (steering, start))) {
        let mut scene = lone_hunter(steering, 400);
        let prey = scene.add(at(x, y), Heading::RIGHT, 0);
        scene.ticks_until(|scene| scene.snake(HUNTER).motion.boosting);
        let ends = scene.run(10 * SECOND);
        assert!(
            matches!(ends[..], [(victim, _, Some(HUNTER))] if victim == prey),
            "{steering:?}, from {x}, {y}: {ends:?}"
        );
    }
}

#[test]
fn under_pivot_steering_a_long_hunter_shuts_in_a_snake_that_flees() {
    let starts = [(60, 90), (100, 90), (140, 90), (200, -40), (-80, 120), (0, -200), (250, 100)];
    let caught = starts.map(|(x, y)| {
        let mut scene = lone_hunter(SteeringMode::Pivot, 1500);
        let prey = scene.add(at(x, y), Heading::RIGHT, 0);
        scene.arena.set_wandering(prey, true);
        (0..10 * SECOND).any(|_| match scene.run(1)[..] {
            [] => is_surrounded(&scene, prey),
            [(victim, _, Some(HUNTER))] if victim == prey => true,
            ref ends => panic!("from {x}, {y}: {ends:?}"),
        })
    });
    // From some places a snake that turns at once gets away.
    assert!(caught.iter().filter(|&&is_caught| is_caught).count() >= 5, "{caught:?}");
}

/// Whether the hunter's body lies across all four ways from a snake's head.
fn is_surrounded(scene: &Scene, slot: u32) -> bool {
    let (head, body) = (scene.head(slot), scene.snake(HUNTER).nodes);
    [Heading::RIGHT, Heading::DOWN, Heading::LEFT, Heading::UP].iter().all(|heading| {
        let way = heading.offset(1);
        body.iter().any(|&node| way.dot(node - head) > 0 && way.perp_dot(node - head).abs() <= 10)
    })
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
fn a_hunter_leaves_a_loop_before_it_closes() {
    for steering in MODES {
        let mut scene = lone_hunter(steering, 100);
        let rival = scene.add(at(250, -250), Heading::RIGHT, 3800);
        for (x, y) in [(60, 0), (0, 60), (120, 60), (60, 120)] {
            scene.arena.world.place_pellet(at(x, y), 1);
        }
        // The rival boosts round a square about the hunter.
        for heading in [Heading::DOWN, Heading::LEFT, Heading::UP] {
            scene.steer(rival, heading, true);
            for _ in 0..SECOND * 5 / 4 {
                scene.run(1);
                assert!(scene.is_alive(HUNTER), "{steering:?}");
            }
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

/// The kills and the deaths of two levels in a crowded room.
fn contest(levels: [u8; 2], steering: SteeringMode, seconds: u32) -> [[u32; 2]; 2] {
    let mut scene = Scene::with(|settings| {
        (settings.world, settings.hunters, settings.steering) = (1600, 12, steering);
        (settings.arena.spawn_score, settings.arena.bot_top_up_ms) = (200, 0);
        settings.hunter_levels = levels.into();
    });
    let (mut kills, mut deaths) = ([0; 2], [0; 2]);
    for (victim, _, killer) in scene.run(seconds * SECOND) {
        deaths[victim as usize % 2] += 1;
        killer.into_iter().for_each(|killer| kills[killer as usize % 2] += 1);
    }
    println!("{steering:?}, levels {levels:?}: kills {kills:?}, deaths {deaths:?}");
    [kills, deaths]
}

/// Neighbouring levels take longer to tell apart, which the `hunters` example does.
#[test]
fn a_hunter_beats_one_two_levels_below_it() {
    for level in 3..=5 {
        let [kills, deaths] = contest([level, level - 2], SteeringMode::Free, 30);
        assert!(kills[0] * deaths[1] > 2 * kills[1] * deaths[0]);
    }
}

/// A game has too few deaths to judge either steering alone, which the `hunters` example does.
#[test]
fn the_search_gives_half_as_many_kills_per_death_again() {
    let games = MODES.map(|steering| contest([5, 4], steering, 60));
    let [kills, deaths] =
        [0, 1].map(|count| [0, 1].map(|side| games[0][count][side] + games[1][count][side]));
    assert!(2 * kills[0] * deaths[1] > 3 * kills[1] * deaths[0]);
}

#[test]
fn levels_are_checked_and_change_in_a_running_room() {
    let with_levels = |levels: &[u8]| {
        let mut settings = Settings::default();
        (settings.world, settings.bots, settings.hunters, settings.max_players) = (1500, 6, 4, 0);
        settings.hunter_levels = levels.into();
        settings
    };
    for levels in [&[][..], &[0], &[3, 6], &[1; 101]] {
        let error = with_levels(levels).check().unwrap_err().to_string();
        assert!(error.contains("`hunter_levels`"), "{error}");
    }
    println!("seed {SEED}");
    let hash = |first: u8, then: u8| {
        let credentials = Credentials { key: ServerKey::generate(), token_key: None };
        let mut room = InMemoryRoom::new(&with_levels(&[first]), credentials, SEED, 0);
        room.reconfigure(&with_levels(&[then]));
        (0..3 * SECOND).for_each(|_| room.simulation_mut().step(&mut |_| {}));
        room.world().state_hash()
    };
    assert_eq!(hash(4, 1), hash(1, 1));
    assert_ne!(hash(4, 1), hash(4, 4));
}

#[test]
fn in_a_team_a_hunter_spares_its_own_and_goes_for_the_enemy_with_the_most_points() {
    for steering in MODES {
        let mut settings = Settings::default();
        (settings.bots, settings.hunters, settings.steering) = (0, 1, steering);
        (settings.arena.food, settings.arena.death_drop_percent) = (Some(0), 0);
        println!("seed {SEED}");
        // Two snakes go straight on beside the hunter. The nearer is a teammate, or else a small enemy.
        for (team, score) in [(0, 300), (1, 0)] {
            let mut scene = Scene { arena: Simulation::for_game(&settings, SEED, 0) };
            scene.arena.world.set_friendly_collisions(true);
            let [_, near, far] =
                [(0, 0, 0, 600), (60, -80, team, score), (60, 110, 1, 300)].map(|(x, y, team, score)| {
                    let (slot, mut attributes) =
                        (scene.add(at(x, y), Heading::RIGHT, score), Attributes::default());
                    attributes.set_team(Some(Team(team)));
                    scene.arena.world.set_attributes(slot, attributes);
                    slot
                });
            let ends = scene.run(8 * SECOND);
            assert!(
                matches!(ends[..], [(victim, _, Some(HUNTER)), ..] if victim == far),
                "{steering:?}: {ends:?}"
            );
            assert!(scene.is_alive(HUNTER) && (team == 1 || scene.is_alive(near)), "{steering:?}: {ends:?}");
        }
    }
}

#[test]
fn a_hunter_leaves_its_food_to_be_first_where_the_boundary_closes() {
    for steering in MODES {
        let mut scene = lone_hunter(steering, 100);
        for index in 0..200 {
            scene.arena.world.place_pellet(at(index % 20 * 60 - 1000, index / 20 * 100 - 500), 1);
        }
        let end = at(900, 0);
        let [from, to] = [(at(0, 0), 3000), (end, 0)].map(|(centre, radius)| Circle {
            x: centre.x as u32,
            y: centre.y as u32,
            radius,
        });
        scene.arena.world.modifiers_mut().boundary =
            Some(Boundary { from, to, start_tick: 0, ticks: 40 * SECOND });
        assert_eq!(scene.run(30 * SECOND), [], "{steering:?}");
        // From when the boundary's radius is 750 px until it is 150 px.
        for _ in 0..8 {
            assert_eq!(scene.run(SECOND), [], "{steering:?}");
            assert!(scene.head(HUNTER).chebyshev_distance(end) < 100, "{steering:?}: {}", scene.head(HUNTER));
        }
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
            settings.hunter_levels = vec![1, 2, 3, 4, 5];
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
            let skills = (0..20).map(|slot| (slot, Skill::of_level(1 + slot as u8 % 5)));
            let mut hunters = Hunters::new(scene.world(), &Default::default(), skills);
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
