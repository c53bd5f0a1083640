//! The file that a room is saved in over a restart.
//!
//! ```text
//! "krait-state\n" | version: u32 | length of the body: u64 | CRC-32 of the body: u32 | body
//! ```
//!
//! Numbers are little-endian, and the body is a [`State`] in postcard's format.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use krait_proto::token::{BootId, VerifyingKey};
use krait_proto::transport::{ServerKey, ServerPublicKey};
use serde::{Deserialize, Serialize};

use super::atomic;
use crate::room::game::Game;
use crate::room::{Credentials, InMemoryRoom, Room, SavedRoom};
use crate::settings::Settings;

const MAGIC: &[u8] = b"krait-state\n";
const VERSION: u32 = 1;
/// Above a million snakes of 400 segments.
const MAX_BYTES: usize = 2 << 30;

/// A saved room, and what the run that saved it was known by.
#[derive(Serialize, Deserialize)]
pub struct State {
    public_key: [u8; 32],
    /// Only for a key that has no file of its own. Clients give the secret of their seat to no other.
    secret_key: Option<[u8; 32]>,
    boot_id: [u8; 16],
    room: SavedRoom,
}

impl State {
    /// `made_key` is the room's key, unless the settings name a file for that. An error is the game's.
    pub fn of(room: &mut Room, made_key: Option<&ServerKey>) -> Result<Self, String> {
        Ok(Self {
            public_key: *room.public_key().as_bytes(),
            secret_key: made_key.map(|key| *key.as_bytes()),
            boot_id: *room.boot_id().as_bytes(),
            room: room.save()?,
        })
    }

    /// The whole file.
    pub fn encode(&self) -> Vec<u8> {
        frame(&postcard::to_stdvec(self).expect("every list has a length"))
    }

    /// An error says what is wrong with `file`.
    pub fn decode(file: &[u8]) -> Result<Self, String> {
        let cut_short = "it is cut short";
        let rest = file.strip_prefix(MAGIC).ok_or(if MAGIC.starts_with(file) {
            cut_short
        } else {
            "it is not a saved room"
        })?;
        let (&version, rest) = rest.split_first_chunk().ok_or(cut_short)?;
        if u32::from_le_bytes(version) != VERSION {
            return Err(format!(
                "its version is {}, and this release reads {VERSION}",
                u32::from_le_bytes(version)
            ));
        }
        let (&length, rest) = rest.split_first_chunk().ok_or(cut_short)?;
        let (&checksum, body) = rest.split_first_chunk().ok_or(cut_short)?;
        if (body.len() as u64) < u64::from_le_bytes(length) {
            return Err(cut_short.into());
        } else if body.len() as u64 != u64::from_le_bytes(length)
            || crc32fast::hash(body) != u32::from_le_bytes(checksum)
        {
            return Err("it is damaged: its checksum does not match".into());
        }
        postcard::from_bytes(body).map_err(|error| format!("it is damaged: {error}"))
    }

    pub(crate) fn boot_id(&self) -> BootId {
        BootId::from_bytes(self.boot_id)
    }

    /// The key for the next run. `from_file` is the one that the settings name.
    pub(crate) fn key(&self, from_file: Option<ServerKey>) -> Result<ServerKey, String> {
        let saved = ServerPublicKey::from_bytes(self.public_key);
        let key =
            from_file.or(self.secret_key.map(ServerKey::from_bytes)).filter(|key| key.public() == saved);
        key.ok_or_else(|| format!("its players know the server as {saved}, and `key` does not name that key"))
    }

    pub(crate) fn into_room(
        self,
        settings: &Settings,
        credentials: Credentials,
        game: Option<Box<dyn Game>>,
    ) -> Result<Room, String> {
        Room::restore(self.room, settings, credentials, game)
    }

    /// For tests and fuzzing. The state must hold its own key.
    pub fn into_memory(
        self,
        settings: &Settings,
        token_key: Option<VerifyingKey>,
        game: Option<Box<dyn Game>>,
    ) -> Result<InMemoryRoom, String> {
        let credentials = Credentials { key: self.key(None)?, token_key };
        self.into_room(settings, credentials, game).map(InMemoryRoom::around)
    }

    /// Gives `None` if there is no such file, but one could be written.
    pub(crate) fn read(path: &Path) -> io::Result<Option<Result<Self, String>>> {
        atomic::check_writable(path)?;
        let mut bytes = Vec::new();
        Ok(match File::open(path).and_then(|file| file.take(MAX_BYTES as u64).read_to_end(&mut bytes)) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            read => Some(read.map_err(|error| error.to_string()).and_then(|_| Self::decode(&bytes))),
        })
    }

    pub(crate) fn write(&self, path: &Path) -> io::Result<()> {
        let bytes = self.encode();
        if bytes.len() > MAX_BYTES {
            return Err(io::Error::other("it would take more than 2 GiB"));
        }
        atomic::write(path, &bytes)
    }

    /// Makes sure that no later start takes the same room up again.
    pub(crate) fn use_up(path: &Path) -> io::Result<()> {
        atomic::remove(path)
    }
}

/// Puts the header before a body.
pub fn frame(body: &[u8]) -> Vec<u8> {
    let (length, checksum) = ((body.len() as u64).to_le_bytes(), crc32fast::hash(body).to_le_bytes());
    [MAGIC, &VERSION.to_le_bytes(), &length, &checksum, body].concat()
}
