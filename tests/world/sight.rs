//! Who is in an area, with and without the index that a world keeps for many viewers.

use std::collections::BTreeSet;

use krait_proto::geometry::{Area, IVec2};
use krait_proto::random::Random;
use krait_server::Settings;
use krait_server::sim::simulation::Simulation;

#[test]
fn the_index_for_viewers_finds_the_same_snakes_to_within_4_px() {
    println!("seed 1");
    let mut settings = Settings::default();
    // Crowded enough for some cells to have more snakes than the index has places.
    (settings.bots, settings.world, settings.arena.spawn_score) = (150, 4000, 400);
    let [mut plain, mut indexed] = [(); 2].map(|()| Simulation::new(&settings, 1, 0));
    let (mut random, mut found) = (Random::new(1, 0), 0);
    let slots = |simulation: &Simulation, area| {
        let mut slots = Vec::new();
        simulation.world.frame().list_slots(area, &mut slots);
        BTreeSet::from_iter(slots)
    };
    for tick in 0..900 {
        indexed.world.prepare_for(if tick < 60 { 0 } else { 100 });
        [&mut plain, &mut indexed].into_iter().for_each(|simulation| simulation.step(&mut |_| {}));
        let mut point = |least, most| IVec2::new(random.between(least, most), random.between(least, most));
        let area = Area::around(point(0, 4000), point(256, 900));
        let listed = slots(&indexed, area);
        assert!(listed.is_superset(&slots(&plain, area)), "{area:?} in tick {tick}");
        assert!(listed.is_subset(&slots(&plain, area.grown(4))), "{area:?} in tick {tick}");
        found += listed.len();
    }
    assert!(found > 9000 && plain.world.state_hash() == indexed.world.state_hash());
}
