//! The krait client library, and all that both ends of the protocol share.
//!
//! Start at [`client`] to write a game or a bot, and at [`token`] to admit players from a backend.
//! What these pages show keeps working in later releases. Hidden items are outside that promise.

// The hidden modules are public for the server, and for krait's own tools and tests.
#[doc(hidden)]
pub mod attributes;
#[doc(hidden)]
pub mod bits;
#[doc(hidden)]
pub mod boundary;
pub mod client;
#[doc(hidden)]
pub mod game;
#[doc(hidden)]
pub mod geometry;
mod ids;
#[doc(hidden)]
pub mod input;
#[doc(hidden)]
pub mod link_emulator;
#[doc(hidden)]
pub mod message;
#[doc(hidden)]
pub mod motion;
mod name;
#[doc(hidden)]
pub mod prefetch;
#[doc(hidden)]
pub mod random;
#[doc(hidden)]
pub mod rules;
#[doc(hidden)]
pub mod snapshot;
mod team;
#[doc(hidden)]
pub mod text;
pub mod token;
#[doc(hidden)]
pub mod transport;

pub use geometry::Heading;
pub use ids::{PelletId, PlayerId, SnakeId};
pub use input::Steering;
pub use message::{Cause, Role};
pub use name::{Name, NameError};
pub use rules::{RuleError, Rules, SteeringMode};
pub use team::Team;
