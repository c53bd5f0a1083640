//! Counters that wrap, minutes or years into a game, change nothing.

use krait_proto::geometry::{Area, IVec2};
use krait_proto::{Cause, Heading};

use crate::scene::{SECOND, Scene, at};

/// Ticks just below those at which some number of low bits wrap.
fn ticks_below_wraps() -> impl Iterator<Item = u64> {
    [16, 30, 31, 32, 33, 48].into_iter().flat_map(|bits| [1, 30, 170].map(|short| (1 << bits) - short))
}

#[test]
fn pellets_expire_on_time_across_a_wrap_of_the_tick() {
    for tick in ticks_below_wraps() {
        let mut scene = Scene::starting_at(tick, |settings| {
            (settings.world, settings.arena.drop_life_ms, settings.arena.drops_per_square) = (1000, 2000, 1);
        });
        scene.arena.world.place_pellet(IVec2::splat(100), 1);
        scene.arena.world.place_pellet(IVec2::splat(600), 2);
        scene.run(SECOND);
        scene.arena.world.place_pellet(IVec2::splat(600), 4);
        assert_eq!(scene.ticks_until(|scene| scene.food_points() != 7), SECOND);
        assert_eq!(scene.ticks_until(|scene| scene.food_points() != 6), SECOND);
    }
}

#[test]
fn ghosts_keep_their_times_across_a_wrap_of_the_tick() {
    for tick in ticks_below_wraps() {
        let mut scene = Scene::starting_at(tick, |_| {});
        scene.add(at(2000, 0), Heading::RIGHT, 3800);
        let [stuck, clear] = [0, 500].map(|y| scene.add_ghost(at(0, y), Heading::RIGHT, 0));
        let id = scene.snake(stuck).id;
        assert_eq!(scene.ticks_until(|scene| !scene.snake(clear).ghost), SECOND);
        assert_eq!(scene.ticks_until(|scene| scene.snake(stuck).id != id), 2 * SECOND);
    }
}

#[test]
fn bots_are_topped_up_on_time_across_a_wrap_of_the_tick() {
    for tick in ticks_below_wraps() {
        let mut scene =
            Scene::starting_at(tick - 300, |settings| (settings.world, settings.bots) = (2000, 1));
        let waits = [(); 3].map(|()| {
            scene.arena.world.retire(0);
            scene.ticks_until(|scene| scene.is_alive(0))
        });
        assert_eq!(waits[1..], [5 * SECOND; 2]);
    }
}

#[test]
fn a_slot_works_through_the_wraps_of_its_generation_and_node_numbers() {
    let mut scene = Scene::with(|settings| (settings.max_players, settings.arena.death_drop_points) = (2, 0));
    let mut last = None;
    for life in 0..65_600 {
        let slot = scene.add(at(0, 0), Heading::RIGHT, 0);
        let id = scene.world().frame().snake(slot).id;
        assert!(last.replace(id).is_none_or(|last| !scene.world().frame().holds(last)));
        // The grid knows nodes by 14 bits of their numbers, which wrap every 820 lives.
        if !(900..65_500).contains(&life) {
            let victim = scene.add_arriving(at(-40 - life % 15 * 10, -22), Heading::DOWN, 0);
            assert_eq!(scene.run(1), [(victim, Cause::Body, Some(slot))], "life {life}");
        }
        scene.arena.world.retire(slot);
    }
    let mut slots = Vec::new();
    scene.world().frame().list_slots(Area::square(at(0, 0), 8000), &mut slots);
    assert!(slots.is_empty(), "slots {slots:?} are still in the grid");
}

#[test]
fn a_claim_finds_its_pellet_after_the_ids_wrap() {
    let mut scene = Scene::with(|settings| settings.world = 1000);
    let first = scene.arena.world.place_pellet(IVec2::splat(900), 7);
    let others = krait_proto::game::FIRST_ID_OF_A_KIND - 1;
    for _ in 0..others {
        scene.arena.world.place_pellet(IVec2::splat(10), 1);
    }
    let namesake = scene.arena.world.place_pellet(IVec2::new(500, 560), 5);
    assert_eq!(namesake, first);
    let slot = scene.add_arriving(IVec2::splat(500), Heading::RIGHT, 0);
    scene.arena.world.claim(slot, namesake);
    scene.run(1);
    assert_eq!((scene.snake(slot).score, scene.food_points()), (5, 7 + u32::from(others)));
}
