//! Natural pellets, eating, the magnet and claims.

use std::collections::BTreeSet;

use krait_proto::geometry::{IVec2, to_pixel};
use krait_proto::{Heading, PelletId};

use crate::scene::{SECOND, Scene, at, pixels};

fn eaters(scene: &Scene) -> Vec<u32> {
    scene.world().meals().iter().map(|meal| meal.slot).collect()
}

#[test]
fn natural_food_follows_the_area_and_is_worth_1_to_5() {
    for (world, count) in [(16_000, 1600), (8000, 400), (32_000, 6400)] {
        let pellets = Scene::with(|settings| (settings.world, settings.arena.food) = (world, None)).pellets();
        assert_eq!(pellets.len(), count);
        assert_eq!(BTreeSet::from_iter(pellets.iter().map(|pellet| pellet.worth)), (1..=5).collect());

        let mut quarters = [0; 4];
        for pellet in &pellets {
            let quarter = to_pixel(pellet.position) * 2 / world as i32;
            quarters[(quarter.x + 2 * quarter.y) as usize] += 1;
        }
        assert!(quarters.iter().all(|&share| share > count / 5), "{quarters:?}");
    }
}

#[test]
fn an_eaten_natural_pellet_is_replaced_and_a_dropped_one_is_not() {
    let mut scene = Scene::with(|settings| settings.arena.food = Some(50));
    let natural = scene.pellets()[25];
    scene.arena.world.place_pellet(to_pixel(natural.position), 40);
    let slot = scene.add_arriving(to_pixel(natural.position), Heading::RIGHT, 0);
    scene.run(1);
    assert_eq!(scene.snake(slot).score, 40 + u32::from(natural.worth));
    let pellets = scene.pellets();
    assert_eq!(pellets.len(), 50);
    assert!(pellets.iter().all(|pellet| pellet.is_natural() && pellet.position != natural.position));
}

#[test]
fn natural_pellets_never_expire() {
    let mut scene = Scene::with(|settings| settings.arena.food = Some(50));
    let pellets = scene.pellets();
    scene.run(70 * SECOND);
    assert_eq!(scene.pellets(), pellets);
}

#[test]
fn a_head_eats_a_pellet_that_it_touches() {
    for (score, worth, touch_px) in [(0, 1, 14 + 4), (0, 5, 14 + 8), (0, 13, 14 + 16), (3800, 500, 27 + 16)] {
        for (gap_px, gain) in [(touch_px, 0), (touch_px - 1, worth)] {
            let mut scene = Scene::new();
            let slot = scene.add_arriving(at(0, 0), Heading::RIGHT, score);
            scene.arena.world.place_pellet(at(0, gap_px), worth);
            scene.run(1);
            assert_eq!(scene.snake(slot).score, score + u32::from(gain), "worth {worth} at {gap_px} px");
            assert_eq!(scene.food_points(), u32::from(worth - gain));
        }
    }
}

#[test]
fn a_body_neither_eats_nor_pulls() {
    let mut scene = Scene::new();
    scene.add(at(0, 0), Heading::RIGHT, 0);
    scene.arena.world.place_pellet(at(-100, 0), 5);
    let pellets = scene.pellets();
    scene.run(SECOND);
    assert_eq!(scene.pellets(), pellets);
}

#[test]
fn a_pellet_is_eaten_once_by_the_nearest_head_then_the_lowest_id() {
    for (heads_y, winner) in [([-20, 19], 1), ([-19, 20], 0), ([-20, 20], 0), ([20, -20], 0)] {
        let mut scene = Scene::new();
        for y in heads_y {
            scene.add_arriving(at(0, y), Heading::RIGHT, 0);
        }
        scene.arena.world.place_pellet(at(0, 0), 9);
        scene.run(1);
        assert_eq!(eaters(&scene), [winner], "{heads_y:?}");
        assert_eq!([winner, 1 - winner].map(|slot| scene.snake(slot).score), [9, 0]);
    }
}

#[test]
fn the_magnet_fades_from_150_px_a_second_to_nothing_at_6_radii() {
    for (score, radius) in [(0, 14), (3800, 27)] {
        for gap_px in [40, 60, 80, 6 * radius, 6 * radius + 10] {
            let mut scene = Scene::new();
            scene.add_arriving(at(0, 0), Heading::RIGHT, score);
            scene.arena.world.place_pellet(at(0, gap_px), 1);
            let before = scene.pellets()[0].position;
            scene.run(1);
            let velocity = pixels(scene.pellets()[0].position - before) * 60.0;
            let speed = 150.0 * (1.0 - gap_px as f32 / (6 * radius) as f32).max(0.0);
            assert!(velocity.x == 0.0 && (velocity.y + speed).abs() < 0.3, "{velocity} at {gap_px} px");
        }
    }
}

#[test]
fn a_claim_holds_within_60_px_of_touching() {
    for (gap_px, holds) in [(14 + 8 + 59, true), (14 + 8 + 60, false), (5000, false)] {
        let mut scene = Scene::new();
        let slot = scene.add_arriving(at(0, 0), Heading::RIGHT, 0);
        let pellet = scene.arena.world.place_pellet(at(0, gap_px), 5);
        scene.arena.world.place_pellet(at(0, -50), 1);
        scene.arena.world.claim(slot, pellet);
        scene.run(1);
        assert_eq!(scene.snake(slot).score, if holds { 5 } else { 0 }, "{gap_px} px");
    }
}

#[test]
fn a_repeated_claim_pays_once_and_a_nearer_head_beats_it() {
    for (rival_y, winner) in [(500, 0), (70, 1)] {
        let mut scene = Scene::new();
        let claimant = scene.add_arriving(at(0, 0), Heading::RIGHT, 0);
        scene.add_arriving(at(0, rival_y), Heading::RIGHT, 0);
        let pellet = scene.arena.world.place_pellet(at(0, 60), 5);
        for claimed in [pellet, pellet, PelletId(pellet.0 + 1)] {
            scene.arena.world.claim(claimant, claimed);
        }
        scene.run(1);
        assert_eq!(eaters(&scene), [winner]);
    }
}

#[test]
fn a_claim_by_a_snake_that_has_gone_takes_nothing() {
    let mut scene = Scene::new();
    let slot = scene.add(at(0, 0), Heading::RIGHT, 0);
    let pellet = scene.arena.world.place_pellet(at(0, 60), 5);
    scene.arena.world.claim(slot, pellet);
    scene.arena.world.retire(slot);
    scene.run(1);
    assert_eq!(scene.food_points(), 25);
}

#[test]
fn a_pellet_that_lands_beside_a_head_far_from_other_food_is_pulled_in_the_next_tick() {
    let mut scene = Scene::new();
    let slot = scene.add(at(0, 150), Heading::RIGHT, 0);
    // Waits of many lengths, so that a landing meets each age of the head's last measurement.
    for wait in 60..85 {
        scene.run(wait);
        let landed = scene.head(slot) + IVec2::new(0, 70);
        let id = scene.arena.world.place_pellet(landed, 1);
        scene.run(1);
        let pellet = scene.pellets().into_iter().find(|pellet| pellet.id == id).unwrap();
        assert!(pixels(pellet.position).y < landed.y as f32, "after {wait} ticks");
    }
}
