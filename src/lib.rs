//! An authoritative slither-style game server.
//!
//! Most people run the `krait` program. To put a room inside a program of your own, bind a [`Server`] and run it.
//!
//! What these pages show keeps working in later releases. Hidden items are outside that promise.

// The room and the loop gather some figures that only HTTP shows. The default build still reports dead code.
#![cfg_attr(not(feature = "http"), allow(dead_code))]

// The hidden modules are public for krait's own tools, tests and benchmarks. They may change in any release.
#[cfg(feature = "agones")]
#[doc(hidden)]
pub mod agones;
mod app;
#[cfg(feature = "http")]
mod http;
#[doc(hidden)]
pub mod net;
#[doc(hidden)]
pub mod profile;
#[doc(hidden)]
pub mod recording;
#[doc(hidden)]
pub mod replication;
#[doc(hidden)]
pub mod room;
#[doc(hidden)]
pub mod server;
#[doc(hidden)]
pub mod settings;
#[doc(hidden)]
pub mod sim;
#[doc(hidden)]
pub mod telemetry;

pub use app::{Server, ServerError};
pub use room::{ControlError, Event, Player, Room, Strain};
pub use settings::{
    ArenaRules, BotRules, HttpAddress, LogFormat, LogLevel, NetworkSettings, Settings, SettingsError,
    SettingsFile,
};
pub use telemetry::{Percentiles, Report};

#[cfg(doctest)]
#[doc = include_str!("../docs/embedding.md")]
struct EmbeddingGuide;
