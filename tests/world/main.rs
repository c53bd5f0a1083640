//! The rules of the game, tested on the world and its bots without a network.

mod brawl;
mod death;
mod determinism;
mod drops;
mod food;
mod giants;
mod hunters;
mod model;
mod movement;
mod pellet_changes;
mod pivot;
mod scene;
mod sight;
mod spawns;
mod standings;
mod wanderers;
mod wraps;
