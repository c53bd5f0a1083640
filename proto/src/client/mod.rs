//! A client that hides the network: connect, steer, and ask for the [`Scene`] to draw.
//!
//! [`Client`] owns a socket and never blocks. [`Session`] is the same client without a socket or a clock.
//!
//! ```no_run
//! use krait_proto::client::{Client, Event, Options};
//! use krait_proto::{Heading, Steering};
//!
//! let mut client = Client::connect("127.0.0.1:7777", Options::named("Ada".parse()?))?;
//! loop {
//!     client.steer(Steering::new(Heading::UP, false));
//!     client.update();
//!     while let Some(event) = client.next_event() {
//!         match event {
//!             Event::Died(_) => client.respawn(),
//!             Event::Disconnected(why) => return Err(why.into()),
//!             _ => {}
//!         }
//!     }
//!     for snake in &client.scene().snakes {
//!         // Draw a circle of `snake.radius` at each of `snake.segments`.
//!     }
//!     // Wait for the next frame.
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[doc(hidden)]
pub mod addresses;
mod clock;
mod course;
mod event;
mod game_state;
mod inputs;
mod joined_room;
mod name_cache;
mod options;
mod pace;
mod path;
mod pellet_drift;
mod pellet_predictor;
mod predictor;
mod replica;
mod scene;
#[doc(hidden)]
pub mod scene_builder;
mod send_timer;
mod session;
mod socket;

pub use crate::text::{MAX_CHAT_CHARS, Phrase};
pub use event::{Audience, ChatLine, Death, Disconnect, Event, Identity, Impact, SendError, Stats, Status};
pub use game_state::{ActiveEffect, Circle, Effects, GameState};
pub use options::Options;
pub use scene::{Leader, Minimap, Pellet, Point, Scene, Snake, Standings, Swallow};
pub use session::Session;
#[doc(hidden)]
pub use session::SessionExt;
pub use socket::Client;

pub use crate::message::{MAX_CUSTOM_BYTES, SKINS};
pub use crate::transport::{DialError, KeyError, MAX_DATAGRAM_BYTES, Reason, ServerPublicKey};
