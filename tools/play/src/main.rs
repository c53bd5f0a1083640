//! A native krait client: play, watch a room, or watch a recording.
//!
//! Each frame, [`window`] gathers the [`input`] and hands it to the [`live`] game or the [`replay`] viewer.
//! Either gets a scene from the client library, and has [`draw`] paint the arena and [`hud`] all that is over it.

mod chat;
mod connection;
mod controls;
mod draw;
mod fatal_moment;
mod flags;
mod format;
mod hud;
mod input;
mod kill_feed;
mod live;
mod replay;
mod viewport;
mod window;

use clap::Parser;

fn main() {
    let flags = flags::Flags::parse();
    match flags.replay.as_deref().map(replay::Viewer::open) {
        None => window::open(live::Game::new(flags.address.clone(), flags.options()), flags.screenshot()),
        Some(Ok(viewer)) => window::open(viewer, flags.screenshot()),
        Some(Err(error)) => window::fail(&error),
    }
}
