//! An authoritative slither-style game server.
//!
//! Most people run the `krait` program. To put a room inside a program of your own, bind a [`Server`] and run it.
//! To give it rules of your own, write a [`game`].
//!
//! What these pages show keeps working in later releases. Hidden items are outside that promise.

// The room and the loop gather some figures that only HTTP shows, and relay datagrams that only browsers send. The
// default build still reports dead code.
#![cfg_attr(not(all(feature = "http", feature = "web")), allow(dead_code))]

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
mod storage;
mod telemetry;
#[cfg(feature = "web")]
mod web;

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
    pub use crate::app::{Reloader, SettingsSource};
    pub use crate::profile::{Phase, Stopwatch};
    pub use crate::room::{Ban, Credentials, InMemoryRoom, Subject};
    pub use crate::server::threads;
    pub use crate::server::tick_clock::TickClock;
    pub use crate::settings::text_file;
    pub use crate::storage::{OutputFile, parse_bans, state_file};
    pub use crate::telemetry::{Durations, Timings};
    #[cfg(feature = "web")]
    pub use crate::web::InMemoryWeb;
}

pub mod game {
    //! Rules of your own: teams, rounds, power-ups, bots. Implement [`Game`], and pass it to
    //! [`Server::with_game`](crate::Server::with_game) or to a [`TestRoom`]. `docs/games.md` builds one step by step.

    pub use krait_proto::client::{Circle, Point};
    pub use krait_proto::{Cause, Heading, PlayerId, SnakeId, Steering, Team};

    pub use crate::app::test_room::TestRoom;
    pub use crate::room::game::{
        Arena, BotId, Brain, CommandError, Effect, Game, GameEvent, Life, Owner, Pellet, Snake, Spawn,
    };
}

pub use app::{Server, ServerError};
pub use room::{ControlError, Event, Player, Room, Strain};
pub use settings::{
    ArenaRules, BotRules, BrowserSettings, GameSettings, HttpAddress, LogFormat, LogLevel, Mode,
    NetworkSettings, Preset, Settings, SettingsError, SettingsFile,
};
pub use telemetry::{Percentiles, Report};

#[cfg(doctest)]
#[doc = include_str!("../docs/embedding.md")]
struct EmbeddingGuide;

#[cfg(doctest)]
#[doc = include_str!("../docs/games.md")]
struct GamesGuide;
