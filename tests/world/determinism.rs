//! One seed gives one game.

use krait_proto::SteeringMode;
use krait_proto::random::Digest;
use krait_server::Settings;
use krait_server::internals::threads;
use krait_server::sim::simulation::Simulation;
use krait_server::sim::world::Parallelism;

/// Hashes along a crowded game that takes the parallel path.
fn hashes(steering: SteeringMode, seed: u64, thread_count: u16) -> Vec<u64> {
    let mut settings = Settings::default();
    (settings.bots, settings.hunters, settings.max_players) = (4200, 70, 0);
    settings.hunter_levels = vec![1, 2, 3, 4, 5];
    (settings.world, settings.steering) = (21_000, steering);
    (settings.arena.spawn_score, settings.arena.bot_top_up_ms) = (100, 0);
    settings.arena.drop_life_ms = 1000;
    // Short-sighted, so that they die.
    settings.wanderers.threat_range = 50;
    settings.check().unwrap();
    threads::pool(thread_count.into()).unwrap().install(|| {
        let (mut arena, mut hashes, mut deaths) = (Simulation::new(&settings, seed, 0), Vec::new(), 0);
        let mut changes = Digest::default();
        for tick in 1..=160 {
            arena.step(&mut |_| {});
            assert_ne!(
                arena.world.parallelism(),
                Parallelism::SERIAL,
                "too few snakes for the parallel path"
            );
            changes.add(arena.world.frame().pellet_changes().len() as u64);
            deaths += arena.world.deaths().len();
            if tick % 40 == 0 {
                hashes.extend([arena.world.state_hash(), changes.0]);
            }
        }
        assert!(deaths > 50, "only {deaths} deaths");
        hashes
    })
}

#[test]
fn any_thread_count_gives_one_hash() {
    for (steering, seed) in [(SteeringMode::Free, 11), (SteeringMode::Pivot, 12)] {
        println!("{steering:?}, seed {seed}");
        let alone = hashes(steering, seed, 1);
        for thread_count in [2, 4, 8] {
            assert_eq!(hashes(steering, seed, thread_count), alone, "{thread_count} threads");
        }
    }
}

#[test]
fn another_seed_gives_another_game() {
    let hash = |seed| Simulation::new(&Settings::default(), seed, 0).world.state_hash();
    assert_eq!(hash(1), hash(1));
    assert_ne!(hash(1), hash(2));
}
