//! The game itself: the world and its bots. It knows no network, clock or wire format.

pub mod bots;
mod frame;
mod ranking;
pub mod roster;
pub mod simulation;
pub mod world;

pub use frame::{Frame, SnakeState};
pub use ranking::Ranking;
pub(crate) use ranking::TopTen;
