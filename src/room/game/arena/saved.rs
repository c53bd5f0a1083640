//! What a game has set, as it is kept over a restart. These types are part of the state file: see `docs/restarts.md`.

use krait_proto::boundary::{Boundary, Circle};
use serde::{Deserialize, Serialize};

use super::Arena;
use super::lives::BotSlot;
use crate::room::game::CommandError;
use crate::room::game::error::within;
use crate::settings::Settings;

/// Its x, y and radius.
type SavedCircle = [u32; 3];

#[derive(Debug, Serialize, Deserialize)]
pub(in crate::room) struct SavedGame {
    bots: Vec<BotSlot>,
    phase: String,
    banner: String,
    end_tick: Option<u64>,
    team_scores: Vec<u32>,
    /// `None` where the game has left it to the settings, which may have changed.
    friendly_collisions: Option<bool>,
    /// From where, to where, from which tick, and in how many.
    boundary: Option<(SavedCircle, SavedCircle, u64, u32)>,
    zone: Option<SavedCircle>,
    data: Vec<u8>,
    /// What [`Game::save`](crate::game::Game::save) gave.
    own: Vec<u8>,
}

impl Arena<'_> {
    pub(in crate::room::game) fn save(&self, own: Vec<u8>) -> SavedGame {
        let (state, circle) = (&self.room.published.state, |Circle { x, y, radius }| [x, y, radius]);
        SavedGame {
            bots: self.data.lives.bots.clone(),
            phase: state.phase.clone(),
            banner: state.banner.clone(),
            end_tick: state.end_tick,
            team_scores: state.team_scores[..state.teams.into()].to_vec(),
            friendly_collisions: Some(state.friendly_collisions)
                .filter(|&set| set != self.data.friendly_collisions),
            boundary: state.boundary.map(|Boundary { from, to, start_tick, ticks }| {
                (circle(from), circle(to), start_tick, ticks)
            }),
            zone: state.zone.map(circle),
            data: state.data.clone(),
            own,
        }
    }

    /// Gives the game's own part.
    pub(in crate::room::game) fn restore(
        &mut self,
        saved: SavedGame,
        settings: &Settings,
    ) -> Result<Vec<u8>, CommandError> {
        if !self.restore_bots(saved.bots) {
            return Err(CommandError::BadArgument("its bots do not match its slots".into()));
        }
        self.set_phase(&saved.phase)?;
        self.set_banner(&saved.banner)?;
        self.set_team_scores(&saved.team_scores)?;
        self.set_data(&saved.data)?;
        self.set_timer(saved.end_tick.map(|end| self.time_of(end.saturating_sub(self.tick()))))?;
        self.set_friendly_collisions(saved.friendly_collisions.unwrap_or(settings.game.friendly_collisions));
        self.room.published.state.zone = saved.zone.map(|zone| self.restore_circle(zone)).transpose()?;
        if let Some((from, to, start_tick, ticks)) = saved.boundary {
            let (from, to) = (self.restore_circle(from)?, self.restore_circle(to)?);
            self.set_boundary(Some(Boundary { from, to, start_tick, ticks }));
        }
        Ok(saved.own)
    }

    fn restore_circle(&self, [x, y, radius]: SavedCircle) -> Result<Circle, CommandError> {
        let world = self.rules().world;
        Ok(Circle {
            x: within("x", x, 0..=world)?,
            y: within("y", y, 0..=world)?,
            radius: within("a radius", radius, 0..=2 * world)?,
        })
    }
}
