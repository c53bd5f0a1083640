//! Speed, size, turning and boost under free steering.

use krait_proto::geometry::IVec2;
use krait_proto::random::Random;
use krait_proto::{Cause, Heading};

use crate::scene::{SECOND, SEED, Scene, at, degrees, pixels, radians_between};

#[test]
fn a_second_covers_180_px_or_380_boosting() {
    let mut scene = Scene::new();
    let [slow, fast] = [0, 500].map(|y| scene.add(at(0, y), Heading::RIGHT, 500));
    let slanted = scene.add(at(0, 2000), degrees(37.0), 0);
    scene.steer(fast, Heading::RIGHT, true);
    scene.run(10 * SECOND);
    assert_eq!([scene.head(slow), scene.head(fast)], [at(1800, 0), at(3800, 500)]);
    assert!((scene.head(slanted).as_vec2().distance(at(0, 2000).as_vec2()) - 1800.0).abs() < 2.0);
}

#[test]
fn segments_and_radius_follow_the_score() {
    let mut scene = Scene::new();
    let sizes = [(0, 20, 14), (9, 20, 14), (10, 21, 14), (99, 29, 14), (100, 30, 15), (3799, 399, 27)];
    for (row, (score, segments, radius)) in (0..).zip(sizes.into_iter().chain([(1_000_000, 400, 27)])) {
        let slot = scene.add(at(0, 100 * row), Heading::RIGHT, score);
        scene.run(7);
        assert_eq!((scene.snake(slot).nodes.len(), scene.snake(slot).radius), (segments, radius), "{score}");
    }
}

#[test]
fn the_radius_stops_at_30() {
    let mut scene = Scene::with(|settings| settings.rules.segments_per_radius = 10);
    let slot = scene.add(at(0, 0), Heading::RIGHT, 3800);
    assert_eq!(scene.snake(slot).radius, 30);
}

#[test]
fn turning_takes_the_shorter_way_at_a_rate_that_falls_with_the_radius() {
    for (score, radius) in [(0, 14.0), (1000, 18.0), (3800, 27.0)] {
        for (wanted, sign) in [(170.0, 1.0), (190.0, -1.0)] {
            let mut scene = Scene::new();
            let slot = scene.add(at(0, 0), Heading::RIGHT, score);
            scene.steer(slot, degrees(wanted), false);
            scene.run(SECOND / 2);
            let due = Heading::from_radians(sign * 4.2 * 14.0 / radius / 2.0);
            assert!(radians_between(scene.snake(slot).motion.heading, due) < 0.005, "radius {radius}");
            scene.run(SECOND);
            assert_eq!(scene.snake(slot).motion.heading, degrees(wanted));
        }
    }
}

#[test]
fn no_steering_stretches_the_body_or_moves_a_node_or_beats_the_limits() {
    let (mut scene, mut random) =
        (Scene::with(|settings| settings.rules.boost_cost = 0), Random::new(SEED, 0));
    let slot = scene.add(at(0, 0), Heading::RIGHT, 400);
    for _ in 0..20 * SECOND {
        if random.chance(0.2) {
            scene.steer(slot, Heading(random.bits() as u16), random.chance(0.5));
        }
        let before = scene.snake(slot);
        assert_eq!(scene.run(1), []);
        let after = scene.snake(slot);

        assert!(pixels(after.motion.position - before.motion.position).length() < 380.0 / 60.0 + 0.01);
        assert!(radians_between(before.motion.heading, after.motion.heading) <= 4.2 * 14.0 / 16.0 / 60.0);
        assert_eq!(after.nodes.len(), 60);
        assert!(after.nodes == before.nodes || after.nodes[..59] == before.nodes[1..]);
        // Nodes are on whole pixels.
        let gaps = after.nodes.windows(2).map(|pair| (pair[1] - pair[0]).as_vec2().length());
        gaps.for_each(|gap| assert!((gap - 10.0).abs() < 1.5, "{gap}"));
        assert!(after.nodes[59].as_vec2().distance(pixels(after.motion.position)) < 11.0);
    }
}

#[test]
fn a_growing_tail_holds_still() {
    let mut scene = Scene::new();
    let slot = scene.add(at(0, 0), Heading::RIGHT, 0);
    scene.arena.world.place_pellet(at(3, 0), 90);
    scene.run(1);
    let tail = scene.snake(slot).nodes[0];
    scene.ticks_until(|scene| scene.snake(slot).nodes[0] != tail);
    assert_eq!((scene.snake(slot).nodes.len(), scene.head(slot)), (29, at(102, 0)));
}

#[test]
fn a_snake_may_cross_its_own_body() {
    let mut scene = Scene::new();
    let slot = scene.add(at(0, 0), Heading::RIGHT, 1000);
    for heading in [Heading::DOWN, Heading::LEFT, Heading::UP] {
        scene.steer(slot, heading, false);
        assert_eq!(scene.run(SECOND * 3 / 4), []);
    }
    assert_eq!(scene.run(SECOND / 2), []);
    assert!(scene.head(slot).cmplt(at(0, -30)).all(), "it never crossed: {}", scene.head(slot));
}

#[test]
fn boosting_needs_20_points() {
    let mut scene = Scene::new();
    let [poor, able] =
        [19, 20].map(|score| scene.add(at(0, score as i32 * 500 - 9500), Heading::RIGHT, score));
    [poor, able].into_iter().for_each(|slot| scene.steer(slot, Heading::RIGHT, true));
    scene.run(1);
    assert_eq!([poor, able].map(|slot| scene.snake(slot).motion.boosting), [false, true]);
    scene.run(SECOND);
    assert_eq!([poor, able].map(|slot| scene.snake(slot).score), [19, 19]);
    assert!(!scene.snake(able).motion.boosting);
}

#[test]
fn boosting_costs_15_points_a_second_held_or_tapped_and_shrinks_the_snake() {
    let mut scene = Scene::new();
    let [held, tapped] = [0, 500].map(|y| scene.add(at(0, y), Heading::RIGHT, 155));
    scene.steer(held, Heading::RIGHT, true);
    for tick in 0..4 * SECOND {
        scene.steer(tapped, Heading::RIGHT, tick % 2 == 0);
        scene.run(1);
    }
    assert_eq!([held, tapped].map(|slot| scene.snake(slot).score), [95, 125]);
    assert_eq!((scene.snake(held).nodes.len(), scene.snake(held).radius), (29, 14));
}

#[test]
fn a_head_dies_when_its_centre_leaves_the_world() {
    let walls = [
        (IVec2::new(15_970, 5000), Heading::RIGHT),
        (IVec2::new(5000, 15_970), Heading::DOWN),
        (IVec2::new(30, 5000), Heading::LEFT),
        (IVec2::new(5000, 30), Heading::UP),
    ];
    for (head, heading) in walls {
        let mut scene = Scene::new();
        let slot = scene.add(head, heading, 3800);
        assert_eq!(scene.run(10), [], "its centre is on the wall");
        assert_eq!(scene.run(1), [(slot, Cause::Wall, None)]);
    }
}
