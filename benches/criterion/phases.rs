//! Each phase of the world's tick, on one thread.
#![allow(missing_docs, reason = "criterion's macros make public functions")]

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use krait_server::Settings;
use krait_server::internals::{Phase, Stopwatch, threads};
use krait_server::sim::simulation::Simulation;

fn phases(criterion: &mut Criterion) {
    let pool = threads::pool(1).expect("a thread");
    // The full room has a pellet to every 10,000 px², and snakes that start at 120 segments.
    let rooms = [
        ("sparse", 600, 16_000, None, 0),
        ("sparse", 10_000, 65_000, None, 0),
        ("full", 10_000, 65_000, Some(422_500), 1000),
    ];
    for (room, bots, world, food, spawn_score) in rooms {
        let mut settings = Settings::default();
        (settings.bots, settings.world, settings.max_players) = (bots, world, 0);
        (settings.arena.food, settings.arena.spawn_score) = (food, spawn_score);
        let mut group = criterion.benchmark_group(format!("{bots} snakes, {room}"));
        group.throughput(Throughput::Elements(bots.into())).sample_size(10);
        for phase in Phase::OF_THE_WORLD {
            group.bench_function(phase.name(), |bencher| {
                // A phase cannot run alone, so whole ticks run. Each sample has a new world, or it would age.
                bencher.iter_custom(|ticks| {
                    pool.install(|| {
                        let mut arena = Simulation::new(&settings, 1, 0);
                        (0..120).for_each(|_| arena.step(&mut |_| {}));
                        let mut stopwatch = Stopwatch::start();
                        for _ in 0..ticks {
                            arena.step(&mut |phase| stopwatch.lap(phase));
                            stopwatch.lap(Phase::Spawns);
                        }
                        stopwatch.phase(phase)
                    })
                });
            });
        }
    }
}

criterion_group!(benches, phases);
criterion_main!(benches);
