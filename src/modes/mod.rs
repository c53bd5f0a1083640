//! The built-in games. They use only the public Game API, so each can be copied as the start of another.

mod royale;
mod teams;

pub use royale::Royale;
pub use teams::Teams;
