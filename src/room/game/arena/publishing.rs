//! A game's commands to the room's state, which every client is shown.

use std::time::Duration;

use krait_proto::Team;
use krait_proto::message::MAX_STATE_BYTES;
use krait_proto::text::{MAX_BANNER_CHARS, MAX_PHASE_CHARS};

use super::Arena;
use crate::room::game::CommandError;
use crate::room::game::error::{plain_text, within};

/// # The room's state
///
/// Every client gets it, one that joins late too. Setting the same value again costs nothing.
impl Arena<'_> {
    /// Names what is going on, such as "Round 2", in up to 24 characters.
    pub fn set_phase(&mut self, phase: &str) -> Result<(), CommandError> {
        plain_text("a phase", phase, MAX_PHASE_CHARS)?;
        phase.clone_into(&mut self.room.published.state.phase);
        Ok(())
    }

    /// Shows news such as "Red wins" large, in up to 48 characters, until it is set to "".
    pub fn set_banner(&mut self, banner: &str) -> Result<(), CommandError> {
        plain_text("a banner", banner, MAX_BANNER_CHARS)?;
        banner.clone_into(&mut self.room.published.state.banner);
        Ok(())
    }

    /// Starts a countdown of up to a day, or with `None` hides it. Nothing happens by itself when it runs out.
    pub fn set_timer(&mut self, duration: Option<Duration>) -> Result<(), CommandError> {
        let ticks = duration.map(|duration| self.ticks_in(duration)).transpose()?;
        self.room.published.state.end_tick = ticks.map(|ticks| self.tick() + u64::from(ticks));
        Ok(())
    }

    /// What the timer has left, if there is one. It stays at zero once it has run out.
    pub fn time_left(&self) -> Option<Duration> {
        self.room.published.state.end_tick.map(|end| self.time_of(end.saturating_sub(self.tick())))
    }

    /// Whether there is a timer, and it has run out.
    pub fn time_is_up(&self) -> bool {
        self.room.published.state.end_tick.is_some_and(|end| end <= self.tick())
    }

    /// Shows a score for each of up to 8 teams, by number. Clients get new scores once a second.
    pub fn set_team_scores(&mut self, scores: &[u32]) -> Result<(), CommandError> {
        let state = &mut self.room.published.state;
        state.teams = within("the count of teams", scores.len(), 0..=Team::COUNT.into())? as u8;
        state.team_scores = std::array::from_fn(|team| scores.get(team).copied().unwrap_or(0));
        Ok(())
    }

    /// Publishes up to 64 bytes for clients of the game's own.
    pub fn set_data(&mut self, data: &[u8]) -> Result<(), CommandError> {
        within("the count of bytes", data.len(), 0..=MAX_STATE_BYTES)?;
        data.clone_into(&mut self.room.published.state.data);
        Ok(())
    }
}
