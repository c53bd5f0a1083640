//! How soon steering takes effect, how much a client sends for that, and every rate at every round trip.

use krait_proto::client::{SessionExt, Status};
use krait_proto::geometry::HeadingExt;
use krait_proto::link_emulator::Conditions;
use krait_proto::{Heading, Steering};

use crate::STEPS_PER_FRAME;
use crate::common::{Sim, empty_room, full_room, ms, named};

fn clean(round_trip_ms: u64) -> Conditions {
    Conditions { delay: ms(round_trip_ms / 2), ..Conditions::default() }
}

#[test]
fn on_a_clean_link_the_lead_is_within_60_ms_of_the_round_trip_and_a_pointer_sends_under_30_a_second() {
    for (round_trip_ms, phase) in
        [0, 20, 80, 150, 300].into_iter().flat_map(|trip| [0, 1, 2, 3].map(|n| (trip, n)))
    {
        let mut sim = Sim::new(empty_room(), 1);
        let peer = sim.enter(named("Player"), clean(round_trip_ms));
        sim.peers[peer].draws = true;
        sim.put(peer, [8000, 8000], Heading::RIGHT, 0);
        let (mut step, before) = (phase, sim.peers[peer].session.link_stats().sent_datagrams);
        let mut worst_px: f32 = 0.0;
        sim.run_with(ms(10_000), |sim| {
            step += 1;
            let peer = &mut sim.peers[peer];
            peer.frozen = step % STEPS_PER_FRAME != 0;
            peer.session.steer(Steering::new(Heading::RIGHT.turned(step as i32 * 100), false));
            worst_px = worst_px.max(peer.session.stats().correction_px);
        });
        let session = &sim.peers[peer].session;
        let (lead, sent) = (session.stats().lead, session.link_stats().sent_datagrams - before);
        println!(
            "round trip {round_trip_ms} ms: lead {lead:?}, {sent} datagrams, corrections to {worst_px} px"
        );
        assert!(lead <= ms(round_trip_ms + 60) && sent <= 300 && worst_px < 1.0);
    }
}

#[test]
fn a_turn_is_sent_within_a_tick() {
    let mut sim = Sim::new(empty_room(), 1);
    let peer = sim.join("Player");
    sim.peers[peer].draws = true;
    let snake = sim.put(peer, [8000, 8000], Heading::RIGHT, 0);
    for turn in 1..30 {
        sim.run(ms(300 + turn * 3));
        sim.peers[peer].session.steer(Steering::new(Heading((turn * 0x1000) as u16), false));
        let wanted = Heading((turn * 0x1000) as u16);
        sim.run_until(ms(75), "the turn", |sim| {
            sim.world().frame().snake(snake.slot).steering.heading == wanted
        });
    }
}

#[test]
fn the_slowest_and_fastest_rates_work_at_every_round_trip() {
    for (tick_rate, ticks_per_snapshot) in [(240, 1), (120, 1), (60, 30), (20, 1), (20, 20)] {
        for round_trip_ms in [0, 300, 1100, 1500] {
            println!(
                "{tick_rate} ticks a second, {ticks_per_snapshot} a snapshot, round trip {round_trip_ms} ms"
            );
            let mut settings = full_room(6000);
            (settings.rules.tick_rate, settings.rules.ticks_per_snapshot) = (tick_rate, ticks_per_snapshot);
            (settings.bots, settings.arena.spawn_score) = (4, 100);
            let mut sim = Sim::new(settings, 1);
            let peer = sim.enter(named("Player"), clean(round_trip_ms));
            (sim.peers[peer].draws, sim.peers[peer].roams) = (true, true);
            sim.run(ms(8000));

            let (session, view) = (&sim.peers[peer].session, sim.peers[peer].view());
            let ms_behind = |tick: u64| (sim.world().tick() - tick) * 1000 / u64::from(tick_rate);
            let most_ms =
                round_trip_ms / 2 + 1000 * u64::from(ticks_per_snapshot) / u64::from(tick_rate) + 20;
            assert_eq!(session.status(), Status::Joined, "{:?}", sim.peers[peer].events);
            assert!(ms_behind(view.header.tick) <= most_ms && ms_behind(view.pellets_tick) <= most_ms + 100);
            assert!((ms(round_trip_ms)..ms(round_trip_ms + 60)).contains(&session.stats().rtt));
            assert!(session.drawn_tick().unwrap() > sim.world().tick() as f64 - 1.0, "its inputs are late");
        }
    }
}
