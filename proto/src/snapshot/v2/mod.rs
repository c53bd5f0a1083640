//! Payload version 2. `docs/snapshots.md` describes every bit.
//!
//! Snakes must be current in every datagram, so they are a delta against a snapshot that the client acknowledged.
//! Pellets can wait a round trip, so their changes are sent once, and again only if they are lost.
//!
//! ```text
//! fragments  of batches of changes to the cells of pellets that the client holds   pellet_channel.rs, cells.rs
//! header     baseline, tick, camera, the viewer's exact motion                     ../header.rs
//! snakes     for each snake in the baseline: update, gone or waits                 snakes.rs
//! arrivals   the snakes that the baseline lacks, from the head back                snakes.rs
//! pieces     further parts of bodies that did not fit at once                      body_pieces.rs
//! intents    where the heads near the centre are steering                         intent.rs
//! checksum   if the client asked for one                                           checksum.rs
//! ```

mod body_pieces;
pub mod cells;
mod checksum;
mod decode;
mod encode;
mod held_cells;
mod intent;
mod node_store;
mod nodes;
mod pellet_channel;
mod plan;
mod records;
mod snakes;
#[cfg(test)]
mod tests;

pub use checksum::PelletSum;
pub use decode::Decoder;
pub use encode::{Baseline, Encoder, Request};
pub use intent::Intent;
pub use pellet_channel::{Datagram, FragmentSender};
pub use snakes::Source;
