//! What the dead and the boosting leave, how long it lasts, and the totals of points.

use krait_proto::geometry::{IVec2, to_pixel};
use krait_proto::{Heading, SteeringMode};

use crate::scene::{SECOND, Scene, Snake, at, pixels};

#[test]
fn the_dead_leave_20_points_and_70_percent_of_their_score_along_their_bodies() {
    for (score, points) in [(0, 20), (1, 20), (2, 21), (99, 89), (3800, 2680), (20_000_000, 14_000_020)] {
        let mut scene = Scene::new();
        let slot = scene.add(IVec2::new(16_000, 5000), Heading::RIGHT, score);
        let snake = scene.snake(slot);
        assert_eq!(scene.run(1).len(), 1);
        assert_eq!(scene.food_points(), points, "score {score}");

        let places: Vec<_> = scene.pellets().iter().map(|pellet| pixels(pellet.position)).collect();
        assert!(
            places
                .iter()
                .all(|&place| snake.distance_to(place) <= snake.radius.into() && place.x <= 16_000.0)
        );
        let near = |node: &IVec2| places.iter().any(|place| place.distance(node.as_vec2()) < 60.0);
        assert!(snake.nodes.iter().all(near), "a stretch of the body left nothing");
    }
}

#[test]
fn boosting_leaves_half_of_its_cost_behind_the_tail_and_carries_the_remainder() {
    let mut scene = Scene::new();
    let slot = scene.add(at(0, 0), Heading::RIGHT, 500);
    for tick in 0..6 * SECOND {
        // Bursts that each cost an odd number of points.
        scene.steer(slot, Heading::RIGHT, tick % 20 < 12);
        scene.run(1);
        let snake = scene.snake(slot);
        assert_eq!(scene.food_points(), (500 - snake.score) / 2);
        let last = scene.pellets().iter().map(|pellet| to_pixel(pellet.position)).max_by_key(|place| place.x);
        assert!(last.is_none_or(|last| last.y == 8000 && (1..150).contains(&(snake.nodes[0].x - last.x))));
    }
    assert_eq!(scene.food_points(), 27);
}

#[test]
fn dropped_pellets_expire_after_60_seconds() {
    let mut scene = Scene::new();
    scene.add(IVec2::new(16_000, 5000), Heading::RIGHT, 0);
    scene.run(1 + 10 * SECOND);
    scene.arena.world.place_pellet(IVec2::new(15_950, 5000), 3);
    assert_eq!(scene.ticks_until(|scene| scene.food_points() != 23), 50 * SECOND);
    assert_eq!(scene.food_points(), 3);
    assert_eq!(scene.ticks_until(|scene| scene.pellets().is_empty()), 10 * SECOND);
}

#[test]
fn dropped_pellets_merge_beyond_32_in_a_256_px_square_and_lose_nothing() {
    let mut scene = Scene::new();
    for count in 1..=100 {
        scene
            .arena
            .world
            .place_pellet(IVec2::splat(1024) + IVec2::new(count * 37 % 256, count * 101 % 256), 2);
        assert_eq!((scene.pellets().len(), scene.food_points()), (32.min(count as usize), 2 * count as u32));
    }
    for beyond in [IVec2::new(1023, 1100), IVec2::new(1280, 1100), IVec2::new(1100, 1280)] {
        scene.arena.world.place_pellet(beyond, 2);
    }
    assert_eq!(scene.pellets().len(), 35);
}

#[test]
fn a_merged_pellet_lasts_as_long_as_its_newest_part() {
    let mut scene = Scene::with(|settings| settings.arena.drops_per_square = 1);
    scene.arena.world.place_pellet(at(0, 0), 2);
    scene.run(30 * SECOND);
    scene.arena.world.place_pellet(at(9, 9), 3);
    assert_eq!(scene.ticks_until(|scene| scene.food_points() != 5), 60 * SECOND);
}

#[test]
fn natural_pellets_neither_merge_nor_count_toward_merging() {
    let mut scene = Scene::with(|settings| {
        (settings.world, settings.arena.food, settings.arena.drops_per_square) = (1000, Some(500), 2);
    });
    for _ in 0..5 {
        scene.arena.world.place_pellet(IVec2::splat(300), 10);
    }
    let (natural, dropped): (Vec<_>, Vec<_>) =
        scene.pellets().into_iter().partition(|pellet| pellet.is_natural());
    assert_eq!((natural.len(), dropped.len()), (500, 2));
    assert_eq!(dropped[0].worth + dropped[1].worth, 50);
}

#[test]
fn the_totals_account_for_every_point_of_a_game() {
    for steering in [SteeringMode::Free, SteeringMode::Pivot] {
        let mut scene = Scene::with(|settings| {
            (settings.world, settings.bots, settings.steering) = (2000, 40, steering);
            (settings.arena.food, settings.arena.spawn_score) = (Some(100), 50);
            (settings.arena.drop_life_ms, settings.arena.drops_per_square) = (3000, 3);
            (settings.wanderers.boost_chance, settings.wanderers.threat_range) = (0.5, 50);
        });
        let mut deaths = 0;
        for _ in 0..30 * SECOND {
            deaths += scene.run(1).len();
            let scores: u32 = Snake::all(scene.world()).iter().map(|snake| snake.score).sum();
            let totals = scene.world().point_totals();
            assert_eq!(totals.minted - totals.burnt, u64::from(scores + scene.food_points()));
            assert_eq!(scene.pellets().iter().filter(|pellet| pellet.is_natural()).count(), 100);
        }
        assert!(deaths > 10, "only {deaths} deaths");
    }
}
