//! Contact: who dies, of what, and who gets the kill.

use krait_proto::Cause::{Body, HeadOn, Left, Wall};
use krait_proto::Heading;
use krait_proto::geometry::IVec2;

use crate::scene::{End, SECOND, Scene, at, degrees};

#[test]
fn contact_is_closer_than_both_radii_less_5_px() {
    for (score, other_score, contact_px) in [(0, 0, 23), (0, 3800, 36), (3800, 0, 36), (3800, 3800, 49)] {
        // Each of four nodes in a row, since the grid holds only some.
        for x in [-100, -110, -120, -130] {
            for (gap, dies) in [(contact_px, false), (contact_px - 1, true)] {
                let mut scene = Scene::new();
                let other = scene.add(at(0, 0), Heading::RIGHT, other_score);
                let slot = scene.add_arriving(at(x, -gap), Heading::DOWN, score);
                let due = Vec::from_iter(dies.then_some((slot, Body, Some(other))));
                assert_eq!(scene.run(1), due, "scores {score} and {other_score}, {gap} px apart");
            }
        }
    }
}

#[test]
fn the_tail_of_a_long_snake_kills_far_from_its_head() {
    let mut scene = Scene::new();
    let long = scene.add(at(3990, 0), Heading::RIGHT, 3800);
    let slot = scene.add_arriving(at(-35, 0), Heading::RIGHT, 0);
    assert_eq!(scene.run(1), [(slot, Body, Some(long))]);
}

#[test]
fn a_head_that_comes_from_afar_dies_on_the_very_tick_of_contact() {
    for start_px in (300..1500).step_by(37) {
        let mut scene = Scene::with(|settings| settings.rules.boost_cost = 0);
        let one = scene.add(at(0, 0), Heading::RIGHT, 50);
        let other = scene.add(at(start_px, 0), Heading::LEFT, 50);
        scene.steer(one, Heading::RIGHT, true);
        scene.steer(other, Heading::LEFT, true);
        let ticks = scene.ticks_until(|scene| !scene.is_alive(one));
        let gap_px = |ticks: u32| start_px as f32 - ticks as f32 * 760.0 / 60.0;
        assert!(gap_px(ticks) < 23.01 && gap_px(ticks - 1) > 22.99, "from {start_px} px: {ticks} ticks");
    }
}

#[test]
fn boosting_heads_never_swap_places_even_at_the_highest_speed_allowed() {
    for (boost_speed, start_px) in
        [380, 1379].into_iter().flat_map(|speed| (200..250).map(move |px| (speed, px)))
    {
        let mut scene = Scene::with(|settings| settings.rules.boost_speed = boost_speed);
        let one = scene.add(at(0, 0), Heading::RIGHT, 50);
        let other = scene.add(at(start_px, 0), Heading::LEFT, 50);
        scene.steer(one, Heading::RIGHT, true);
        scene.steer(other, Heading::LEFT, true);
        assert_eq!(scene.run(SECOND), [(one, HeadOn, Some(other)), (other, HeadOn, Some(one))]);
    }
}

/// Two heads 20 px apart, each pointing that many degrees away from the other.
fn heads_meet(askew: [f32; 2]) -> Vec<End> {
    let mut scene = Scene::new();
    scene.add_arriving(at(0, 0), degrees(askew[0]), 0);
    scene.add_arriving(at(20, 0), degrees(180.0 + askew[1]), 0);
    scene.run(1)
}

#[test]
fn the_head_that_points_more_directly_dies_and_within_15_degrees_both_do() {
    let (first, second) = ((0, HeadOn, Some(1)), (1, HeadOn, Some(0)));
    assert_eq!(heads_meet([0.0, 0.0]), [first, second]);
    assert_eq!(heads_meet([20.0, 34.0]), [first, second]);
    assert_eq!(heads_meet([34.0, 20.0]), [first, second]);
    assert_eq!(heads_meet([20.0, 36.0]), [first]);
    assert_eq!(heads_meet([36.0, 20.0]), [second]);
}

#[test]
fn only_the_rammer_dies_though_its_victim_touches_its_body_too() {
    let mut scene = Scene::new();
    let rammed = scene.add_arriving(at(0, 0), Heading::RIGHT, 0);
    let rammer = scene.add_arriving(at(0, -15), Heading::DOWN, 0);
    assert!(scene.snake(rammer).distance_to(at(0, 0).as_vec2()) < 23.0);
    assert_eq!(scene.run(SECOND), [(rammer, HeadOn, Some(rammed))]);
}

#[test]
fn winning_a_head_on_is_no_shield_against_a_third_snake() {
    let mut scene = Scene::new();
    let rammed = scene.add_arriving(at(0, 0), Heading::RIGHT, 0);
    let rammer = scene.add_arriving(at(0, -15), Heading::DOWN, 0);
    let third = scene.add(at(100, 20), Heading::RIGHT, 0);
    assert_eq!(scene.run(1), [(rammed, Body, Some(third)), (rammer, HeadOn, Some(rammed))]);
}

#[test]
fn a_tick_is_judged_against_one_state_whatever_the_order_of_slots() {
    // Each meets the body of the next, round a square.
    let ring = [
        (at(20, 0), Heading::RIGHT),
        (at(40, 120), Heading::DOWN),
        (at(-80, 140), Heading::LEFT),
        (at(-100, 20), Heading::UP),
    ];
    for order in [[0, 1, 2, 3], [3, 2, 1, 0], [2, 0, 3, 1]] {
        let mut scene = Scene::new();
        for place in order {
            scene.add_arriving(ring[place].0, ring[place].1, 0);
        }
        let deaths = scene.run(1);
        assert_eq!(deaths.len(), 4);
        for (victim, cause, killer) in deaths {
            assert_eq!((cause, order[killer.unwrap() as usize]), (Body, (order[victim as usize] + 1) % 4));
        }
    }
}

#[test]
fn the_dead_kill_in_their_last_tick_and_not_after() {
    for (gap_px, dies) in [(22, true), (23, false)] {
        let mut scene = Scene::new();
        let doomed = scene.add(IVec2::new(16_000, 5000), Heading::RIGHT, 0);
        let slot = scene.add_arriving(IVec2::new(15_900, 5000 - gap_px), Heading::DOWN, 0);
        let due = [(doomed, Wall, None), (slot, Body, Some(doomed))];
        assert_eq!(scene.run(SECOND), due[..1 + usize::from(dies)]);
    }
}

#[test]
fn a_death_names_both_lives_with_the_score_and_the_place() {
    let mut scene = Scene::new();
    let killer = scene.add(at(0, 0), Heading::RIGHT, 0);
    let victim = scene.add_arriving(at(-100, -20), Heading::DOWN, 77);
    let ids = [victim, killer].map(|slot| scene.snake(slot).id);
    scene.run(1);
    let death = scene.world().deaths()[0];
    assert_eq!([death.victim.snake, death.killer.unwrap().snake], ids);
    assert_eq!((death.score, death.at), (77, at(-100, -20)));

    assert_eq!(scene.spawn(), victim);
    assert!(!scene.world().frame().holds(ids[0]), "an old id names the slot's next snake");
}

#[test]
fn a_snake_whose_player_left_is_no_obstacle() {
    let mut scene = Scene::new();
    let leaver = scene.add(at(0, 0), Heading::RIGHT, 0);
    scene.add_arriving(at(-100, -20), Heading::DOWN, 0);
    assert_eq!(scene.arena.world.retire(leaver).cause, Left);
    assert_eq!(scene.run(SECOND), []);
}
