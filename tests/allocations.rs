//! A steady tick allocates only when a buffer reaches a new peak. This is a binary of its own, with one test,
//! because it counts what every thread asks of the allocator.

mod common;

use std::alloc::System;

use common::{Sim, ms, room_of};
use krait_server::internals::threads;
use krait_server::sim::simulation::Simulation;
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, Stats, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const TICKS: usize = 1200;

/// A buffer that grows is reallocated. Only one that lasts no longer than a tick is freed.
fn assert_only_growth(what: &str, mut tick: impl FnMut() -> Stats) {
    let mut growths = || {
        (0..TICKS).map(|_| tick()).fold((0, 0), |(grown, freed), stats| {
            (grown + stats.allocations + stats.reallocations, freed + stats.deallocations)
        })
    };
    let [(early, _), (_, freed_sooner), (late, freed_later)] = [growths(), growths(), growths()];
    println!("{what}: buffers grew {early} times in the first {TICKS} ticks, and {late} in the third");
    assert_eq!(freed_sooner + freed_later, 0, "{what} frees memory in a steady tick");
    // The peaks that still come are those of cells in which a snake has died.
    assert!(late < TICKS / 4, "{what} does not settle");
}

#[test]
fn a_steady_tick_allocates_only_for_a_new_peak() {
    threads::pool(2).unwrap().install(|| {
        println!("seed 1");
        let mut arena = Simulation::new(&room_of(3000, 36_000), 1, 0);
        assert_only_growth("a parallel world", || {
            let region = Region::new(ALLOCATOR);
            arena.step(&mut |_| {});
            region.change()
        });

        let mut sim = Sim::new(room_of(500, 16_000), 1);
        (0..4).for_each(|_| _ = sim.join("Player"));
        sim.run(ms(100));
        assert_only_growth("a room", || {
            sim.now += ms(50) / 3;
            let mut arrived = Vec::new();
            for peer in &mut sim.peers {
                peer.frame(sim.now);
                arrived.extend(std::iter::from_fn(|| peer.up.receive(sim.now)));
            }
            let region = Region::new(ALLOCATOR);
            arrived.iter().for_each(|(from, datagram)| sim.room.receive(sim.now, (*from).into(), datagram));
            let first_event = sim.room.events().len();
            sim.room.tick(sim.now);
            let stats = region.change();
            sim.deliver(first_event);
            stats
        });
        assert!(sim.departures().is_empty() && sim.room.counters().snapshots_sent > 4 * TICKS as u64);
    });
}
