//! Players' recent deaths, for the dashboard to list and to search.

use std::collections::VecDeque;
use std::sync::Arc;

use krait_proto::Cause;
use serde::{Serialize, Serializer};

use crate::room::{Event, Player};
use crate::telemetry::event_stream::{killer_name, player_json};

/// About 4 MB.
const KEPT: usize = 20_000;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct PlayerDeath {
    #[serde(serialize_with = "describe")]
    pub player: Arc<Player>,
    tick: u64,
    unix_ms: u64,
    at: [i32; 2],
    cause: Cause,
    killer: Option<String>,
    score: u32,
}

fn describe<S: Serializer>(player: &Arc<Player>, out: S) -> Result<S::Ok, S::Error> {
    player_json(player).serialize(out)
}

#[derive(Debug, Default)]
pub(crate) struct Deaths(VecDeque<PlayerDeath>);

impl Deaths {
    pub(super) fn record(&mut self, tick: u64, event: &Event) {
        let &Event::Died { ref player, cause, score, at, .. } = event else { return };
        self.0.truncate(KEPT - 1);
        self.0.push_front(PlayerDeath {
            player: player.clone(),
            tick,
            unix_ms: super::unix_ms(),
            at,
            cause,
            killer: killer_name(event),
            score,
        });
    }

    pub fn newest_first(&self) -> impl Iterator<Item = &PlayerDeath> {
        self.0.iter()
    }
}
