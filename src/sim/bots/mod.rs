//! Bots. They read the world, and give the same steering that a player sends.

mod hunter;
mod pivot_turn_choice;
mod wanderer;

pub use hunter::Hunters;
pub use wanderer::Wanderers;
