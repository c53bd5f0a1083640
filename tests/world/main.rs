//! The rules of the game, tested on the world and its bots without a network.

mod brawl;
mod determinism;
mod model;
mod scene;
