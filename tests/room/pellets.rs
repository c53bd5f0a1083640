//! Pellets under payload version 2: what they cost, and how well their drift is derived.

use krait_proto::client::Status;
use krait_proto::link_emulator::{Bandwidth, Conditions};
use krait_proto::snapshot::Version;
use krait_proto::{Heading, Role};

use crate::common::{Sim, empty_room, full_room, ms, named};

fn pellet_bytes(sim: &Sim) -> u64 {
    sim.room.counters().traffic.bytes_by_kind().into_iter().find(|(kind, _)| *kind == "pellets").unwrap().1
}

/// A spectator changes nothing in the room, so each run has the same game.
fn watch(mut sim: Sim, link: Conditions) -> Sim {
    let mut options = named("Eve");
    options.role = Role::Spectator;
    sim.dial(options, link);
    sim.run(ms(3000));
    sim
}

fn bytes_in_10_s(version: Version, link: Conditions) -> u64 {
    let mut sim = Sim::new(full_room(6000), 1);
    sim.version = version;
    let mut sim = watch(sim, link);
    let before = pellet_bytes(&sim);
    sim.run(ms(10_000));
    pellet_bytes(&sim) - before
}

#[test]
fn pellets_cost_far_less_than_in_version_1_and_no_more_over_a_long_round_trip() {
    let [old, near] =
        [Version::One, Version::Two].map(|version| bytes_in_10_s(version, Conditions::default()));
    let far = bytes_in_10_s(Version::Two, Conditions { delay: ms(150), ..Conditions::default() });
    println!("version 1: {old} B; version 2: {near} B, or {far} B at 300 ms");
    assert!(near < old * 2 / 3 && far < near * 6 / 5);
}

#[test]
fn pellets_that_lie_still_cost_the_same_as_none() {
    let [none, many] = [0, 25_600].map(|food| {
        let mut settings = empty_room();
        settings.arena.food = Some(food);
        let mut sim = watch(Sim::new(settings, 1), Conditions::default());
        let before = pellet_bytes(&sim);
        sim.run(ms(4000));
        (pellet_bytes(&sim) - before, sim.peers[0].view().pellets.len())
    });
    assert!(many.1 > 300 && many.0.abs_diff(none.0) <= 1, "{none:?}, {many:?}");
}

#[test]
fn derived_drift_stays_within_a_few_pixels_of_the_real_one() {
    let mut sim = watch(Sim::new(full_room(6000), 1), Conditions::default());
    sim.peers[0].draws = true;
    // A cut to another snake would show pellets whose pull began out of sight.
    let followed = sim.peers[0].view().header.focus;
    sim.peers[0].session.follow(followed);
    sim.run(ms(2000));
    let (mut derived_errors, mut resting_errors) = (Vec::new(), Vec::new());
    for _ in 0..600 {
        sim.run_tick();
        let (view, frame) = (sim.peers[0].view(), sim.world().frame());
        if view.header.focus != followed {
            break;
        }
        let on_screen =
            |at: krait_proto::geometry::IVec2| (at - view.header.centre).abs().cmplt([960, 540].into()).all();
        let pulled = frame.pellets().filter(|real| real.pixel() != real.resting() && on_screen(real.pixel()));
        for real in pulled.filter(|_| view.header.tick == frame.tick() && view.whole) {
            let error_px = |at: krait_proto::geometry::IVec2| at.as_vec2().distance(real.pixel().as_vec2());
            derived_errors.push(error_px(view.pellets.iter().find(|seen| seen.id == real.id).unwrap().at));
            resting_errors.push(error_px(real.resting()));
        }
    }
    assert!(derived_errors.len() > 500, "only {} pellets were pulled", derived_errors.len());
    let [derived_px, resting_px] = [derived_errors, resting_errors].map(|mut errors| {
        errors.sort_by(f32::total_cmp);
        errors[errors.len() * 99 / 100]
    });
    println!("99% are within {derived_px} px, and would be within {resting_px} px if they were left at rest");
    assert!(derived_px <= 3.0 && resting_px > 20.0);
}

#[test]
fn a_link_too_narrow_for_the_whole_view_gets_the_pellets_around_the_head() {
    let bandwidth = Some(Bandwidth { bytes_per_s: 1000, queue_bytes: 4000 });
    let mut sim = watch(Sim::new(full_room(6000), 1), Conditions { bandwidth, ..Conditions::default() });
    sim.run(ms(20_000));
    let (mut looks, mut fed) = (0, 0);
    for _ in 0..60 {
        sim.run(ms(500));
        let view = sim.peers[0].view();
        looks += 1;
        fed += usize::from(
            view.pellets.iter().any(|pellet| (pellet.at - view.header.centre).abs().max_element() < 200),
        );
    }
    assert!(fed > looks * 3 / 4 && sim.peers[0].session.status() == Status::Joined, "{fed} of {looks}");
}

#[test]
fn food_denser_than_a_client_can_hold_fills_the_middle_of_its_view() {
    let mut settings = empty_room();
    (settings.world, settings.arena.food) = (7000, Some(24_000));
    (settings.rules.view_width, settings.rules.view_height) = (6000, 6000);
    let mut sim = Sim::new(settings, 1);
    let ada = sim.join("Ada");
    sim.put(ada, [3000, 3500], Heading::RIGHT, 0);
    sim.run(ms(8000));
    let view = sim.peers[ada].view();
    let ahead = view.pellets.iter().map(|pellet| pellet.at.x - view.header.centre.x).max().unwrap();
    assert!(!view.whole && (4000..=8192).contains(&view.pellets.len()) && ahead > 1000, "{ahead} px ahead");
}
