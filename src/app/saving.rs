//! Taking a room up from its `state` file, and putting it back.

use std::io;
use std::path::PathBuf;

use krait_proto::token::BootId;
use krait_proto::transport::{ServerKey, random_bytes};

use super::ServerError;
use crate::room::game::Game;
use crate::room::{Credentials, Room};
use crate::settings::{Settings, SettingsError, text_file};
use crate::storage::state_file::State;

#[derive(Default)]
pub(super) struct Saving {
    path: Option<PathBuf>,
    /// The room's key, unless that has a file of its own.
    made_key: Option<ServerKey>,
    /// The run that saved the room, if it has been taken up.
    pub previous_run: Option<BootId>,
}

impl Saving {
    /// Gives the saved room if there is one, or else a new one. It changes no file.
    pub fn open_room(
        &mut self,
        settings: &Settings,
        game: Option<Box<dyn Game>>,
    ) -> Result<Room, ServerError> {
        let key: Option<ServerKey> = settings.key.as_deref().map(text_file::parse).transpose()?;
        let token_key = settings.token_key.as_deref().map(text_file::parse).transpose()?;
        self.path.clone_from(&settings.state);
        let state = settings.state.as_deref().map(State::read).transpose()?.flatten();
        let mut credentials = |key: ServerKey| {
            self.made_key = settings.key.is_none().then(|| key.clone());
            Credentials { key, token_key }
        };
        let Some((state, path)) = state.zip(settings.state.as_deref()) else {
            let seed = settings.seed.unwrap_or_else(|| u64::from_le_bytes(random_bytes()));
            return Ok(Room::new(
                settings,
                credentials(key.unwrap_or_else(ServerKey::generate)),
                seed,
                0,
                game,
            ));
        };
        let room = state.and_then(|state| {
            let credentials = credentials(state.key(key)?);
            self.previous_run = Some(state.boot_id());
            state.into_room(settings, credentials, game)
        });
        let advice = "move it away to start a new room";
        Ok(room.map_err(|problem| {
            SettingsError::in_file(path, format!("cannot take the room up: {problem}; {advice}"))
        })?)
    }

    /// Call it before the first tick. From then on a crash loses the room, and cannot bring back an old one.
    pub fn begin(&self) -> io::Result<()> {
        self.path.as_deref().filter(|_| self.previous_run.is_some()).map_or(Ok(()), State::use_up)
    }

    /// Tells whether the room has been suspended and is saved.
    pub fn save(&self, room: &mut Room) -> io::Result<bool> {
        let Some(path) = self.path.as_deref().filter(|_| room.is_suspended()) else { return Ok(false) };
        let written = State::of(room, self.made_key.as_ref())
            .map_err(io::Error::other)
            .and_then(|state| state.write(path));
        written.map_err(|error| {
            io::Error::new(error.kind(), format!("the room could not be saved, and has ended: {error}"))
        })?;
        tracing::info!("saved the room, with {} players, in {}", room.player_count(), path.display());
        Ok(true)
    }
}
