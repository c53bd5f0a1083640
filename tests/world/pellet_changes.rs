//! Frames list what happens to pellets, so that a copy can be kept without reading them all.

use std::collections::BTreeMap;

use krait_proto::geometry::IVec2;
use krait_proto::{Heading, PelletId};
use krait_server::sim::Frame;
use krait_server::sim::world::PelletChange;

use crate::scene::{SECOND, Scene, at};

/// The worth of each pellet, by its id and resting place.
#[derive(Debug, PartialEq)]
pub struct PelletCopy(BTreeMap<(PelletId, [i32; 2]), u16>);

impl PelletCopy {
    pub fn of(frame: Frame) -> Self {
        Self(frame.pellets().map(|pellet| ((pellet.id, pellet.resting().into()), pellet.worth)).collect())
    }

    pub fn follow(&mut self, frame: Frame) {
        for &change in frame.pellet_changes() {
            let mut take = |id, at: IVec2| {
                self.0.remove(&(id, at.into())).unwrap_or_else(|| panic!("{change:?} names no pellet"))
            };
            let (id, at, worth) = match change {
                PelletChange::Added { id, at, worth } => (id, at, worth),
                PelletChange::Moved { id, from, to } => (id, to, take(id, from)),
                PelletChange::Grew { id, at, worth } => {
                    assert!(take(id, at) < worth, "{change:?}");
                    (id, at, worth)
                }
                PelletChange::Removed { id, at } => {
                    take(id, at);
                    continue;
                }
            };
            assert_eq!(self.0.insert((id, at.into()), worth), None, "{change:?}");
        }
    }
}

#[test]
fn the_changes_keep_a_copy_of_a_busy_game_exact() {
    let mut scene = Scene::with(|settings| {
        (settings.world, settings.bots, settings.arena.food) = (3000, 60, Some(900));
        (settings.arena.spawn_score, settings.arena.bot_top_up_ms) = (300, 0);
        (settings.arena.drop_life_ms, settings.arena.drops_per_square) = (3000, 3);
        (settings.wanderers.boost_chance, settings.wanderers.threat_range) = (0.5, 50);
    });
    let (mut copy, mut kinds) = (PelletCopy::of(scene.world().frame()), [0; 4]);
    for tick in 0..15 * SECOND {
        if tick % 50 == 0 {
            scene.arena.world.place_pellet(IVec2::splat(tick as i32), 3);
            let slot = scene.world().frame().living().next().unwrap();
            scene.arena.world.retire(slot);
        }
        scene.run(1);
        let frame = scene.world().frame();
        copy.follow(frame);
        assert!(copy == PelletCopy::of(frame) && copy.0.len() == frame.pellet_count(), "tick {tick}");
        for change in frame.pellet_changes() {
            kinds[match change {
                PelletChange::Added { .. } => 0,
                PelletChange::Removed { .. } => 1,
                PelletChange::Moved { .. } => 2,
                PelletChange::Grew { .. } => 3,
            }] += 1;
        }
    }
    assert!(kinds.iter().all(|&count| count > 100), "{kinds:?}");
}

#[test]
fn a_pellet_moves_once_as_a_head_passes_and_then_costs_nothing() {
    let mut scene = Scene::new();
    // It drifts across y = 8,192, which is the edge of a cell of any size.
    let from = at(0, 193);
    let id = scene.arena.world.place_pellet(from, 1);
    scene.add(at(-100, 120), Heading::RIGHT, 0);
    scene.run(1);
    assert_eq!(scene.world().frame().pellet_changes(), [PelletChange::Added { id, at: from, worth: 1 }]);

    let (mut changes, mut last_drift) = (Vec::new(), 0);
    for tick in 0..3 * SECOND {
        let before = scene.pellets()[0].position;
        scene.run(1);
        last_drift = if scene.pellets()[0].position == before { last_drift } else { tick };
        changes.extend(scene.world().frame().pellet_changes().iter().map(|&change| (tick, change)));
    }
    let to = scene.pellets()[0].pixel();
    assert!(to.y < 8192 && scene.pellets()[0].resting() == to);
    assert_eq!(changes, [(last_drift + 1, PelletChange::Moved { id, from, to })]);
}

#[test]
fn a_pellet_that_is_pulled_without_a_break_moves_once_a_second() {
    let mut scene = Scene::with(|settings| {
        (settings.rules.speed, settings.rules.magnet_speed, settings.rules.max_segments) = (1, 30, 100);
    });
    scene.arena.world.place_pellet(at(0, 70), 1);
    scene.add(at(0, 0), Heading::RIGHT, 0);
    let has_moved =
        |scene: &Scene| matches!(scene.world().frame().pellet_changes(), [PelletChange::Moved { .. }]);
    assert_eq!([(); 3].map(|()| scene.ticks_until(has_moved)), [SECOND; 3]);
}
