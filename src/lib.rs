//! An authoritative slither-style game server.
//!
//! Most people run the `krait` program. To put a room inside a program of your own, bind a [`Server`] and run it.
//!
//! What these pages show keeps working in later releases. Hidden items are outside that promise.

// The room and the loop gather some figures that only HTTP shows. The default build still reports dead code.
#![cfg_attr(not(feature = "http"), allow(dead_code))]

#[cfg(feature = "agones")]
mod agones;
mod app;
#[cfg(feature = "http")]
mod http;
mod net;
mod profile;
mod replication;
mod room;
mod server;
mod settings;
mod telemetry;

// The hidden modules are public for krait's own program, tools, tests and benchmarks. They may change in any
// release.
#[doc(hidden)]
pub mod recording;
#[doc(hidden)]
pub mod sim;
#[doc(hidden)]
pub mod internals {
    #[cfg(feature = "agones")]
    pub use crate::agones::{Agones, sidecar_port};
    pub use crate::profile::{Phase, Stopwatch};
    pub use crate::room::{Credentials, InMemoryRoom};
    pub use crate::server::threads;
    pub use crate::server::tick_clock::TickClock;
    pub use crate::settings::text_file;
    pub use crate::telemetry::{Durations, Timings};
}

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
