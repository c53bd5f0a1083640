//! Recordings: what is played is what happened, whatever becomes of the disk, the process or the file.

#[path = "../common/mod.rs"]
mod common;
#[allow(dead_code, reason = "each test binary uses its own part")]
#[path = "../serve/harness.rs"]
mod harness;

mod command;
mod damage;
mod disk;
mod fidelity;
mod golden;

use std::io::{Cursor, Read, Seek};

use common::Sim;
use krait_server::recording::{Playback, ReadError, Recorder};

/// Records whatever `play` does, and gives the file's bytes.
fn record(sim: &mut Sim, play: impl FnOnce(&mut Sim)) -> Vec<u8> {
    let mut file = tempfile::tempfile().unwrap();
    sim.recorder = Some(Recorder::start(file.try_clone().unwrap(), &sim.room).unwrap());
    play(sim);
    sim.recorder.take().unwrap().finish().unwrap();
    let mut bytes = Vec::new();
    file.rewind().and_then(|()| file.read_to_end(&mut bytes)).unwrap();
    bytes
}

fn open(bytes: &[u8]) -> Result<Playback<Cursor<&[u8]>>, ReadError> {
    Playback::from_reader(Cursor::new(bytes))
}
