//! Bots. They read the world, and give the same steering that a player sends.

mod hunter;
mod pivot_turn_choice;
mod wanderer;

pub use hunter::{Hunters, Skill};
pub use wanderer::Wanderers;
