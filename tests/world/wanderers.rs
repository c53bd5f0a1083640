//! What wanderer bots do, seen from outside.

use krait_proto::geometry::{HeadingExt, IVec2};
use krait_proto::{Heading, Steering, SteeringMode};
use krait_server::Settings;

use crate::scene::{SECOND, Scene, at, radians_between};

const BOT: u32 = 0;

fn lone_bot(change: impl FnOnce(&mut Settings)) -> Scene {
    Scene::with(|settings| {
        settings.bots = 1;
        change(settings);
    })
}

/// A bot at `at(-3000, 0)` facing right, where the middle of the world is its only goal.
fn bot_bound_right() -> Scene {
    let mut scene =
        lone_bot(|settings| (settings.wanderers.wall_gap, settings.arena.death_drop_points) = (8000, 0));
    scene.arena.world.retire(BOT);
    scene.add(at(-3000, 0), Heading::RIGHT, 0);
    scene
}

fn heading(scene: &Scene) -> Heading {
    scene.snake(BOT).motion.heading
}

/// Plays until the bot has turned from its course, and gives its head.
fn swerve(scene: &mut Scene) -> IVec2 {
    scene.ticks_until(|scene| radians_between(heading(scene), Heading::RIGHT) > 0.02);
    scene.head(BOT)
}

#[test]
fn a_bot_decides_20_times_a_second_and_boosts_at_one_decision_in_20() {
    let mut scene = lone_bot(|settings| (settings.arena.spawn_score, settings.rules.boost_cost) = (100, 0));
    let (mut decisions, mut boosts) = (0, 0);
    for _ in 0..400 * SECOND {
        // Straight on, which a decision seldom is to the last bit.
        let unset = Steering::new(heading(&scene).turned(1), false);
        scene.arena.world.steer(BOT, unset);
        scene.run(1);
        if scene.world().frame().snake(BOT).steering != unset {
            decisions += 1;
            boosts += u32::from(scene.world().frame().snake(BOT).steering.boost);
        }
    }
    assert!((7800..=8000).contains(&decisions), "{decisions} decisions");
    assert!((330..470).contains(&boosts), "{boosts} boosts");
}

#[test]
fn a_bot_without_the_score_never_boosts() {
    let mut scene = lone_bot(|settings| settings.wanderers.boost_chance = 1.0);
    for _ in 0..5 * SECOND {
        scene.run(1);
        assert!(!scene.snake(BOT).motion.boosting);
    }
}

#[test]
fn a_bot_turns_at_most_3_radians_a_second() {
    let mut scene = lone_bot(|settings| (settings.world, settings.arena.food) = (2000, Some(5)));
    scene.run(3);
    let mut sharpest = 0.0_f32;
    for _ in 0..400 {
        let before = heading(&scene);
        scene.run(SECOND / 4);
        sharpest = sharpest.max(radians_between(before, heading(&scene)) * 4.0);
    }
    assert!((2.9..=3.01).contains(&sharpest), "{sharpest} rad/s");
}

#[test]
fn a_bot_picks_a_new_goal_every_3_to_7_seconds() {
    // In a world this large a goal is never reached, so each turn after a straight run is a new one.
    let mut scene = lone_bot(|settings| settings.world = 200_000);
    let (mut turns, mut straight_ticks) = (Vec::new(), 0);
    for tick in 0..300 * SECOND {
        let before = heading(&scene);
        scene.run(1);
        let turning = radians_between(before, heading(&scene)) > 0.005;
        turns.extend((turning && straight_ticks > 30).then_some(tick));
        straight_ticks = if turning { 0 } else { straight_ticks + 1 };
    }
    let mut spans: Vec<_> = turns.windows(2).map(|pair| pair[1] - pair[0]).collect();
    spans.sort_unstable();
    let (shortest, longest) = (spans[0], spans[spans.len() - 1]);
    assert!(
        (3 * SECOND..4 * SECOND).contains(&shortest) && (6 * SECOND..=7 * SECOND).contains(&longest),
        "{spans:?}"
    );
}

#[test]
fn a_bots_goals_keep_their_distance_from_the_walls() {
    assert_eq!(Settings::default().wanderers.wall_gap, 200);
    let mut scene = lone_bot(|settings| (settings.world, settings.wanderers.wall_gap) = (3000, 1200));
    scene.run(15 * SECOND);
    for _ in 0..60 * SECOND {
        scene.run(1);
        // It overshoots a goal by up to a turning circle, and a little more.
        assert!(scene.head(BOT).chebyshev_distance(IVec2::splat(1500)) < 300 + 150, "{}", scene.head(BOT));
    }
}

#[test]
fn a_lone_bot_roams_and_never_meets_a_wall() {
    for steering in [SteeringMode::Free, SteeringMode::Pivot] {
        let mut scene = lone_bot(|settings| {
            (settings.world, settings.steering, settings.wanderers.wall_gap) = (1000, steering, 0);
        });
        let (mut least, mut most) = (IVec2::MAX, IVec2::MIN);
        for _ in 0..200 * SECOND {
            assert_eq!(scene.run(1), [], "{steering:?}");
            (least, most) = (least.min(scene.head(BOT)), most.max(scene.head(BOT)));
        }
        assert!((most - least).min_element() > 600);
    }
}

#[test]
fn a_bot_detours_for_nearby_food_only() {
    for (aside_px, score) in [(90, 5), (-90, 5), (300, 0)] {
        let mut scene = bot_bound_right();
        scene.arena.world.place_pellet(at(-2600, aside_px), 5);
        let mut strayed_px = 0;
        for _ in 0..5 * SECOND {
            scene.run(1);
            strayed_px = strayed_px.max((scene.head(BOT).y - 8000).abs());
        }
        assert_eq!((scene.snake(BOT).score, strayed_px > 10), (score, score > 0), "{aside_px} px aside");
    }
}

#[test]
fn a_body_ahead_makes_a_bot_steer_clear_for_one_second() {
    let mut scene = bot_bound_right();
    let wall = scene.add(at(-2500, 2000), Heading::DOWN, 3800);
    let gap_px = at(-2500, 0).x - swerve(&mut scene).x;
    assert!((125..=150).contains(&gap_px), "it turned {gap_px} px from the body");

    // With the threat gone, it turns away for what is left of the second, and then back.
    scene.arena.world.retire(wall);
    let mut furthest = (0.0, 0);
    for tick in 1..=2 * SECOND {
        scene.run(1);
        let askew = radians_between(heading(&scene), Heading::RIGHT);
        furthest = if askew >= furthest.0 { (askew, tick) } else { furthest };
    }
    assert!(furthest.0 > 2.0 && (SECOND - 6..=SECOND + 6).contains(&furthest.1), "{furthest:?}");
}

#[test]
fn a_head_within_150_px_makes_a_bot_steer_clear() {
    for (gap_px, shies) in [(145, true), (155, false)] {
        let mut scene = bot_bound_right();
        scene.add(at(-3000, gap_px), Heading::RIGHT, 0);
        assert_eq!(scene.run(SECOND), []);
        assert_eq!(scene.head(BOT).y < 8000 - 50, shies, "{gap_px} px: {}", scene.head(BOT));
    }
}

#[test]
fn a_body_alongside_does_not_disturb_a_bot() {
    let mut scene = bot_bound_right();
    scene.add(at(-1000, 100), Heading::RIGHT, 3800);
    scene.run(3 * SECOND);
    assert_eq!(scene.head(BOT), at(-3000 + 540, 0));
}
