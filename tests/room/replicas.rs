//! Replicas over bad links. The harness holds every snapshot against the world; these add the weather.

use krait_proto::client::{Event, Status};
use krait_proto::geometry::IVec2;
use krait_proto::link_emulator::Conditions;
use krait_proto::snapshot::Version;
use krait_proto::{Heading, SteeringMode};
use krait_server::Settings;

use crate::common::{Sim, empty_room, full_room, ms, named, room_of};

/// Each steering mode in each payload version.
const KINDS: [(SteeringMode, Version); 4] = [
    (SteeringMode::Free, Version::One),
    (SteeringMode::Pivot, Version::One),
    (SteeringMode::Free, Version::Two),
    (SteeringMode::Pivot, Version::Two),
];

fn stormy() -> Conditions {
    Conditions {
        loss: 0.2,
        burst_chance: 0.01,
        max_burst: 30,
        delay: ms(80),
        jitter: ms(60),
        duplication: 0.1,
        corruption: 0.02,
        ..Conditions::default()
    }
}

/// Plays through storms, and after each requires every view to be whole within 1 s.
fn weather(mut settings: Settings, (steering, version): (SteeringMode, Version), players: usize) -> Sim {
    settings.steering = steering;
    let mut sim = Sim::new(settings, 1);
    sim.version = version;
    for number in 0..players {
        let peer = sim.dial(named("Ada"), stormy());
        (sim.peers[peer].roams, sim.peers[peer].draws) = (true, number == 0);
    }
    for _ in 0..3 {
        sim.peers.iter_mut().for_each(|peer| peer.set_link(stormy()));
        sim.run(ms(5000));
        sim.peers.iter_mut().for_each(|peer| peer.set_link(Conditions::default()));
        let (clean_from, mut waiting) = (sim.world().tick(), Vec::from_iter(0..players));
        sim.run_until(ms(1000), "whole views", |sim| {
            let view = |peer: usize| sim.peers[peer].session.view();
            waiting
                .retain(|&peer| !view(peer).is_some_and(|view| view.whole && view.header.tick > clean_from));
            waiting.is_empty()
        });
    }
    for peer in &sim.peers {
        assert_eq!(peer.session.status(), Status::Joined, "{:?}", peer.events.last());
        assert!(peer.session.stats().verified_snapshots > 100, "{:?}", peer.session.stats());
    }
    sim
}

#[test]
fn replicas_match_the_world_through_loss_delay_duplication_and_reordering() {
    for kind in KINDS {
        let sim = weather(room_of(40, 4000), kind, 8);
        let events = || sim.peers.iter().flat_map(|peer| &peer.events);
        assert!(events().any(|event| matches!(event, Event::Died(_))));
        assert!(events().filter(|event| matches!(event, Event::Spawned(_))).count() > 8);
    }
}

#[test]
fn replicas_match_the_world_in_a_crowd_that_does_not_fit_a_datagram() {
    for kind in KINDS {
        let mut settings = room_of(100, 3500);
        (settings.arena.spawn_score, settings.arena.bot_top_up_ms) = (600, 1000);
        let sim = weather(settings, kind, 3);
        assert!(sim.peers.iter().all(|peer| peer.partial_views > 0));
    }
}

#[test]
fn replicas_match_the_world_in_the_full_room() {
    KINDS.into_iter().for_each(|kind| _ = weather(full_room(6000), kind, 4));
}

#[test]
fn a_removal_in_a_lost_datagram_leaves_no_ghost() {
    // The longer outage outlasts every baseline.
    for outage_ms in [200, 4000] {
        let mut sim = Sim::new(empty_room(), 1);
        let ada = sim.join("Ada");
        sim.put(ada, [8000, 8000], Heading::RIGHT, 0);
        let other = sim.prop(0, [8000, 8300], Heading::RIGHT, 0);
        let crumb = IVec2::new(8075, 8000);
        sim.room.simulation_mut().world.place_pellet(crumb, 1);
        let holds = |sim: &Sim| {
            let view = sim.peers[ada].view();
            [view.snake(other).is_some(), view.pellets.iter().any(|pellet| pellet.at.y == crumb.y)]
        };
        sim.run(ms(100));
        sim.peers[ada].down.conditions.outage = true;
        sim.run_tick();
        sim.room.simulation_mut().world.retire(other.slot);
        sim.run(ms(outage_ms));
        assert_eq!(holds(&sim), [true; 2]);
        sim.peers[ada].down.conditions.outage = false;
        sim.run(ms(60));
        assert_eq!(holds(&sim), [false; 2]);
    }
}

#[test]
fn a_view_in_the_thick_of_a_crowd_fills_over_a_few_snapshots_nearest_first() {
    let mut settings = empty_room();
    settings.max_players = 100;
    let mut sim = Sim::new(settings, 1);
    let ada = sim.join("Ada");
    sim.put(ada, [8000, 8000], Heading::RIGHT, 3800);
    let rows = (1..=20).flat_map(|row| [52 * row + 10, -52 * row - 10]);
    let crowd =
        Vec::from_iter((0..).zip(rows).map(|(n, y)| sim.prop(n, [8000, 8000 + y], Heading::RIGHT, 3000)));
    sim.run_until(ms(1000), "a whole view", |sim| {
        let seen = Vec::from_iter(crowd.iter().map(|&snake| sim.peers[ada].view().snake(snake).is_some()));
        // Two snakes are equally near, one on each side.
        assert!(seen.chunks(2).is_sorted_by_key(|pair| !(pair[0] && pair[1])), "{seen:?}");
        seen.iter().all(|&seen| seen)
    });
    assert!(sim.peers[ada].partial_views > 0);
}
