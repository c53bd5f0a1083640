//! The connections are shared out among shards, whose number follows the threads.

use krait_proto::Role;
use krait_proto::link_emulator::Conditions;
use krait_server::internals::threads;

use crate::common::{Sim, ms, named, room_of};

/// Enough clients for several tasks, some of whom time out in the same tick. Gives the world's hash and the snapshots sent.
fn play(thread_count: u16) -> (u64, u64) {
    threads::pool(thread_count.into()).unwrap().install(|| {
        let mut settings = room_of(20, 40_000);
        (settings.threads, settings.max_players, settings.arena.food) =
            (Some(thread_count), 50_000, Some(200));
        (settings.rules.ticks_per_snapshot, settings.network.timeout_ms, settings.network.resume_ms) =
            (1, 500, 0);
        let mut sim = Sim::new(settings, 1);
        let mut spectator = named("Eve");
        spectator.role = Role::Spectator;
        sim.enter(spectator, Conditions::default());
        for _ in 0..200 {
            let peer = sim.dial(named("Ada"), Conditions::default());
            sim.peers[peer].roams = true;
            // One at a time, since the order of those that arrive in one tick decides their seats.
            sim.run_tick();
        }
        sim.run(ms(500));
        sim.peers[3..9].iter_mut().for_each(|peer| peer.frozen = true);
        sim.run(ms(1000));
        assert_eq!((sim.departures().len(), sim.room.player_count()), (6, 194));
        assert!(sim.peers.iter().all(|peer| peer.session.stats().verified_snapshots > 20));
        (sim.world().state_hash(), sim.room.counters().snapshots_sent)
    })
}

#[test]
fn the_same_clients_play_the_same_game_on_any_number_of_shards() {
    assert_eq!(play(1), play(3));
}
