//! An authoritative slither-style game server.
//!
//! Most people run the `krait` program. To put a room inside a program of your own, bind a [`Server`] and run it.
//!
//! What these pages show keeps working in later releases. Hidden items are outside that promise.

// The hidden modules are public for krait's own tools, tests and benchmarks. They may change in any release.
#[doc(hidden)]
pub mod agones;
#[doc(hidden)]
pub mod arena;
#[doc(hidden)]
pub mod bots;
mod http;
#[doc(hidden)]
pub mod phase;
#[doc(hidden)]
pub mod recording;
#[doc(hidden)]
pub mod replication;
#[doc(hidden)]
pub mod server;
mod settings;
#[doc(hidden)]
pub mod tactics;
#[doc(hidden)]
pub mod telemetry;
#[doc(hidden)]
pub mod text_file;
#[doc(hidden)]
pub mod threads;
#[doc(hidden)]
pub mod trace;
#[doc(hidden)]
pub mod world;

pub use bots::BotRules;
pub use server::room::{ControlError, Event, Player, Room, Strain};
pub use server::{Server, ServerError};
pub use settings::{
    HttpAddress, LogFormat, LogLevel, NetworkSettings, Settings, SettingsError, SettingsFile,
};
pub use telemetry::{Percentiles, Report};
pub use world::ArenaRules;

#[cfg(doctest)]
#[doc = include_str!("../docs/embedding.md")]
struct EmbeddingGuide;
