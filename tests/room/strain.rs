//! Narrow links, an overloaded room and a stalled one.

use std::time::Duration;

use krait_proto::client::{Event, Status};
use krait_proto::link_emulator::{Bandwidth, Conditions};
use krait_proto::transport::Reason;
use krait_proto::{Heading, Role};
use krait_server::Strain;

use crate::admission::refusal;
use crate::common::{Sim, empty_room, ms, named, room_of};

/// What the first peer got over some seconds.
#[derive(Debug)]
struct Service {
    snapshots_per_s: u64,
    bytes_per_s: u64,
    partial_views: u64,
    longest_queue: Duration,
}

fn serve(sim: &mut Sim, seconds: u64) -> Service {
    let (before, partial_before) = (sim.peers[0].session.stats(), sim.peers[0].partial_views);
    let mut longest_queue = Duration::ZERO;
    sim.run_with(ms(1000 * seconds), |sim| {
        longest_queue = longest_queue.max(sim.peers[0].down.queue_delay(sim.now));
    });
    let (peer, after) = (&sim.peers[0], sim.peers[0].session.stats());
    assert!(peer.session.status() == Status::Joined && !peer.events.contains(&Event::Reconnecting));
    let service = Service {
        snapshots_per_s: (after.snapshots - before.snapshots + seconds / 2) / seconds,
        bytes_per_s: (after.received_bytes - before.received_bytes) / seconds,
        partial_views: peer.partial_views - partial_before,
        longest_queue,
    };
    println!("{service:?}");
    service
}

/// A busy room with a spectator, whose presence changes nothing in it.
fn watched(link: Conditions) -> Sim {
    let mut sim = Sim::new(room_of(30, 3000), 1);
    let mut options = named("Eve");
    options.role = Role::Spectator;
    sim.enter(options, link);
    sim
}

#[test]
fn on_a_capped_link_snapshots_thin_out_without_a_growing_queue_and_then_recover() {
    let sim = &mut watched(Conditions { delay: ms(30), ..Conditions::default() });
    let need = serve(sim, 5).bytes_per_s as u32;
    let cap = need / 2;
    sim.peers[0].down.conditions.bandwidth = Some(Bandwidth { bytes_per_s: cap, queue_bytes: 10 * cap });
    let (onset, capped) = (serve(sim, 10), serve(sim, 30));
    // Unchecked, the queue would fill its 10 s and stay full.
    assert!(onset.longest_queue < ms(2000) && capped.longest_queue < ms(1000));
    assert!((3..20).contains(&capped.snapshots_per_s) && capped.bytes_per_s > u64::from(cap) / 2);

    sim.peers[0].down.conditions.bandwidth = None;
    serve(sim, 10);
    assert_eq!(serve(sim, 3).snapshots_per_s, 20);
}

#[test]
fn at_25_percent_loss_and_duplicates_and_a_second_of_delay_clients_stay_in_and_in_sync() {
    let dreadful = Conditions { loss: 0.25, duplication: 0.25, delay: ms(1000), ..Conditions::default() };
    let sim = &mut Sim::new(room_of(20, 4000), 1);
    for _ in 0..4 {
        let peer = sim.enter(named("Ada"), dreadful);
        (sim.peers[peer].roams, sim.peers[peer].draws) = (true, peer == 0);
    }
    assert!(serve(sim, 60).snapshots_per_s >= 14);
    assert!(
        sim.departures().is_empty() && sim.peers.iter().all(|peer| peer.session.status() == Status::Joined)
    );
}

#[test]
fn a_delay_that_comes_and_goes_costs_no_snapshots() {
    let sim = &mut watched(Conditions::default());
    for delay_ms in [0, 150, 0, 300, 0] {
        sim.peers[0].set_link(Conditions { delay: ms(delay_ms), ..Conditions::default() });
        assert!(serve(sim, 4).snapshots_per_s >= 18);
    }
}

#[test]
fn overload_thins_far_snakes_then_refuses_joins_and_never_changes_the_game() {
    let [mut calm, mut sim] = [(); 2].map(|()| watched(Conditions::default()));
    let mut spectator = named("Bob");
    spectator.role = Role::Spectator;
    let until = |sim: &mut Sim, strain| sim.run_until(ms(3000), "a step", |sim| sim.room.strain() == strain);
    serve(&mut sim, 1);
    assert_eq!((serve(&mut sim, 1).partial_views, sim.room.counters().degraded_ticks), (0, 0));

    sim.tick_work = ms(25);
    until(&mut sim, Strain::Thinning);
    assert_eq!(refusal(&mut sim, spectator.clone()), None);
    until(&mut sim, Strain::Busy);
    assert_eq!(refusal(&mut sim, spectator.clone()), Some(Reason::Busy));
    let mut waits = 0;
    sim.run_with(ms(2000), |sim| {
        let view = sim.peers[0].view();
        for snake in view.snakes.iter().filter(|snake| snake.tick != view.header.tick) {
            assert!((snake.head - view.header.centre).as_vec2().length() > 550.0, "a near snake waits");
            assert!(view.header.tick - snake.tick <= 6, "a far snake waits long");
            waits += 1;
        }
    });
    assert!(waits > 0 && serve(&mut sim, 1).snapshots_per_s == 20);

    sim.tick_work = ms(5);
    until(&mut sim, Strain::Thinning);
    until(&mut sim, Strain::Normal);
    assert_eq!((refusal(&mut sim, spectator), serve(&mut sim, 1).partial_views), (None, 0));
    assert!((300..600).contains(&sim.room.counters().degraded_ticks));
    calm.run(sim.now - calm.now);
    assert_eq!(calm.world().state_hash(), sim.world().state_hash());
}

#[test]
fn after_a_stall_of_2_s_no_snake_jumps_and_the_debt_is_counted() {
    let mut sim = Sim::new(empty_room(), 1);
    let ada = sim.join("Ada");
    let snake = sim.put(ada, [8000, 8000], Heading::RIGHT, 0);
    sim.run(ms(200));
    sim.stalled_until = sim.now + ms(2000);
    let mut last_x = sim.world().frame().snake(snake.slot).head.x;
    sim.run_with(ms(2100), |sim| {
        let x = sim.world().frame().snake(snake.slot).head.x;
        assert!(x - std::mem::replace(&mut last_x, x) <= 3 * 3, "at most three ticks at once");
    });
    assert!((116..=118).contains(&sim.dropped_ticks));
    assert_eq!(serve(&mut sim, 2).snapshots_per_s, 20);

    sim.peers[ada].session.steer(krait_proto::Steering::new(Heading::DOWN, false));
    sim.run_until(ms(250), "a turn", |sim| {
        sim.world().frame().snake(snake.slot).motion.heading != Heading::RIGHT
    });
}

#[test]
fn a_client_that_stalls_in_the_full_room_is_not_buried_in_whole_bodies() {
    let sim = &mut Sim::new(crate::common::full_room(6000), 1);
    let ada = sim.join("Ada");
    sim.peers[ada].frozen = true;
    sim.run(ms(3500));
    // Every baseline has expired by now, so each snapshot has to start from nothing.
    let before = sim.room.counters().snapshots_sent;
    sim.run(ms(2000));
    assert!((7..=9).contains(&(sim.room.counters().snapshots_sent - before)));
    sim.peers[ada].frozen = false;
    sim.run(ms(3000));
    assert_eq!(serve(sim, 2).snapshots_per_s, 20);
}
