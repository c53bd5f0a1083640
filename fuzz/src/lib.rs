//! The bodies of the fuzz targets. Each has `run`, which takes one input, and `seeds`, which makes real ones.
//! `tests/fuzz.rs` includes this file as a module.

pub mod bans;
pub mod chat;
pub mod client;
#[path = "../../src/modes/mod.rs"]
mod modes;
pub mod payload;
mod peer;
pub mod recording;
pub mod room;
mod script;
pub mod state;
pub mod text;
pub mod web;

use std::path::PathBuf;

use krait_proto::Name;
use krait_proto::client::Scene;
use krait_proto::text::{MAX_BANNER_CHARS, MAX_PHASE_CHARS, is_plain};

/// Far above any honest scene, and about 64 MB.
const MAX_SCENE_POINTS: usize = 1 << 23;

/// Call it before libFuzzer reads its corpus. If `KRAIT_SEED_INTO` names a directory, it fills that with seeds.
pub fn prepare(seeds: fn() -> Vec<Vec<u8>>) {
    // Work on another thread would make an input's coverage vary.
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
    let Some(corpus) = std::env::var_os("KRAIT_SEED_INTO").map(PathBuf::from) else { return };
    std::fs::create_dir_all(&corpus).unwrap();
    for (number, seed) in seeds().iter().enumerate() {
        std::fs::write(corpus.join(format!("seed-{number}")), seed).unwrap();
    }
}

/// What a game may assume of any scene, whoever sent it.
fn check_scene(scene: &Scene) {
    let points: usize = scene.snakes.iter().map(|snake| snake.body.len() + snake.segments.len()).sum();
    assert!(points < MAX_SCENE_POINTS, "a scene of {points} points");
    for snake in &scene.snakes {
        assert!(!snake.body.is_empty() && !snake.segments.is_empty(), "{snake:?}");
        assert!(snake.who.name.parse::<Name>().is_ok(), "{:?}", snake.who);
    }
    let snakes = scene.snakes.iter().flat_map(|snake| snake.body.iter().chain(&snake.segments));
    let pellets = scene.pellets.iter().map(|pellet| &pellet.position);
    for point in snakes.chain(pellets).chain([&scene.camera]) {
        assert!(point.x.is_finite() && point.y.is_finite(), "{point:?}");
    }
    assert!(scene.view_size.iter().all(|side| side.is_finite()));
    let game = &scene.game;
    assert!(is_plain(&game.phase, MAX_PHASE_CHARS) && is_plain(&game.banner, MAX_BANNER_CHARS), "{game:?}");
}
