//! What a game has published. A client is sent all of it whenever its own copy is out of date, so one who joins late,
//! resumes or falls behind needs nothing else.

use krait_proto::message::{Codec, GameState, ToClient};

use super::client::ClientConnection;

#[derive(Default)]
pub(super) struct Published {
    pub state: GameState,
    /// The state as of the last tick, and as a message.
    last: GameState,
    message: Vec<u8>,
    /// How often it has changed, and which of those changes was the last to be of more than scores.
    revision: u64,
    urgent_revision: u64,
}

impl Published {
    /// Call it once the game has had its turn.
    pub fn finish_tick(&mut self, codec: &mut Codec) {
        if self.state == self.last {
            return;
        }
        self.revision += 1;
        self.last.team_scores = self.state.team_scores;
        if self.state != self.last {
            self.urgent_revision = self.revision;
            self.last.clone_from(&self.state);
        }
        ToClient::GameState(self.state.clone()).encode(codec).clone_into(&mut self.message);
    }

    /// Scores may change in every tick, so they alone wait until they are due.
    #[inline]
    pub fn deliver(&self, connection: &mut ClientConnection, scores_are_due: bool) {
        let wanted = if scores_are_due { self.revision } else { self.urgent_revision };
        if connection.state.game_revision < wanted && connection.queue(&self.message).is_ok() {
            connection.state.game_revision = self.revision;
        }
    }
}
