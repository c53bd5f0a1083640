//! A turn-based snake board and a search over it. Nothing here knows the arena world.
//!
//! There are two boards. [`Board`] and [`Rules`] are Battlesnake as written, plain and slow, and they
//! referee a [`Game`]. A [`Position`] is what one snake sees, and a [`Searcher`] plays it out on bitboards.
//! A property test holds the two to the same results.
//!
//! This crate serves `krait-duel`. It is outside krait's compatibility promise, and
//! may change in any release.
//!
//! ```
//! use krait_tactics::{Budget, Direction, Point, Position, Searcher};
//!
//! let mut searcher = Searcher::new(1024); // Allocates once; keep it.
//! let mut position = Position::new(11, 11);
//! position.add_snake([Point::new(0, 0), Point::new(0, 1), Point::new(0, 2)], 3, 100); // Ours is first.
//! position.add_snake([Point::new(5, 5), Point::new(5, 6)], 9, 100);
//! position.add_wall(Point::new(3, 0));
//! position.add_food(Point::new(2, 2));
//! assert_eq!(searcher.search(&position, Budget::nodes(300)).direction, Direction::Right);
//! ```

mod alpha_beta;
mod bitboard;
mod board;
mod board_view;
pub mod classic_bot;
mod deviations;
mod eval;
mod fast_board;
mod game;
mod move_order;
mod network;
mod network_inputs;
mod position;
mod race;
mod rules;
mod searcher;
mod terrain;
#[cfg(test)]
mod tests;
mod transposition;

pub use board::{
    Board, BoardError, Cause, Death, Direction, MAX_BOARD_SIDE, MAX_BOARD_SNAKES, MAX_HEALTH, MAX_SIDE,
    MAX_SNAKES, Point, Snake,
};
pub use eval::{TERMS, Terms, WEIGHTS};
pub use game::Game;
pub use network::{Network, Unit};
pub use network_inputs::{Inputs, network_inputs};
pub use position::Position;
pub use rules::Rules;
pub use searcher::{Budget, Decision, Moves, Outlook, Searcher};
