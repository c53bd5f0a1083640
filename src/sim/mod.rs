//! The game itself: the world and its bots. It knows no network, clock or wire format.

pub mod arena;
pub mod bots;
pub mod world;
