//! Which game a room runs, and the numbers of the built-in ones.

use krait_proto::rules::RuleErrorExt;
use krait_proto::{RuleError, Team};
use serde::{Deserialize, Serialize};

/// The game that the `krait` program runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Mode {
    /// No rounds and no teams.
    #[default]
    Free,
    /// Timed rounds, which the team with the most points wins.
    Teams,
    /// One life inside a shrinking boundary.
    Royale,
}

/// The `[game]` settings. They count only in a room that runs a game.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct GameSettings {
    /// The length of a round of teams, and the time in which royale's boundary closes.
    pub round_seconds: u32,
    /// How long a round's result stands.
    pub pause_seconds: u32,
    /// How long before a round of royale snakes may spawn.
    pub countdown_seconds: u32,
    /// How many teams play.
    pub teams: u8,
    /// Whether teammates can kill each other, until the game says otherwise.
    pub friendly_collisions: bool,
    /// The most bots that a game may add.
    pub max_bots: u32,
}

impl Default for GameSettings {
    fn default() -> Self {
        Self {
            round_seconds: 180,
            pause_seconds: 8,
            countdown_seconds: 5,
            teams: 2,
            friendly_collisions: false,
            max_bots: 256,
        }
    }
}

impl GameSettings {
    pub(super) fn check(&self) -> Result<(), RuleError> {
        RuleError::within("round_seconds", self.round_seconds, 1..=86_400)?;
        RuleError::within("pause_seconds", self.pause_seconds, 1..=3600)?;
        RuleError::within("countdown_seconds", self.countdown_seconds, 1..=3600)?;
        RuleError::within("teams", self.teams, 2..=Team::COUNT)?;
        RuleError::within("max_bots", self.max_bots, 0..=100_000)
    }
}
