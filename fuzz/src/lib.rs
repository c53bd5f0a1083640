//! The bodies of the fuzz targets. Each has `run`, which takes one input, and `seeds`, which makes real ones.

pub mod client;
mod peer;
pub mod recording;
pub mod room;
mod script;
pub mod text;

use std::path::PathBuf;

use krait_proto::Name;
use krait_proto::client::Scene;

/// Far above any honest scene, and about 64 MB.
const MAX_SCENE_POINTS: usize = 1 << 23;

/// If `KRAIT_SEED_INTO` names a directory, fills it with seeds. A target does so before libFuzzer reads its corpus.
pub fn write_seeds(seeds: fn() -> Vec<Vec<u8>>) {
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
}
