//! Finding players for the dashboard: those with a seat, and those who have died here lately.

use std::collections::BTreeMap;
use std::sync::Arc;

use krait_proto::PlayerId;
use krait_proto::transport::Transport;
use serde_json::{Value, json};

use super::room_requests::{Refusal, RoomRequests};
use crate::room::{Player, Room};
use crate::telemetry::{PlayerDeath, RunStats, player_json};

const PLAYERS_SHOWN: usize = 10;
const DEATHS_SHOWN: usize = 20;

/// Part of a name in any case, an account's whole number, or `#` and a player's id.
struct Query {
    lower_case: String,
    account: Option<u64>,
    id: Option<PlayerId>,
}

impl Query {
    fn new(text: &str) -> Self {
        let (text, id) = (text.trim(), text.trim().strip_prefix('#').and_then(|id| id.parse().ok()));
        Self { lower_case: text.to_lowercase(), account: text.parse().ok(), id: id.map(PlayerId) }
    }

    /// `None` for no match, and less for a better one. Numbers come first, since anyone can take any name.
    fn distance(&self, player: &Player) -> Option<u8> {
        if self.id == Some(player.id) || (self.account.is_some() && self.account == player.account) {
            return Some(0);
        }
        let name = player.name.as_str().to_lowercase();
        name.contains(&self.lower_case).then_some(if name == self.lower_case { 1 } else { 2 })
    }
}

pub(super) async fn search(text: &str, requests: &RoomRequests, stats: &RunStats) -> Result<Value, Refusal> {
    let (query, seated) = (Query::new(text), requests.run(|room| room.share_players()).await?);
    let mut found = BTreeMap::<PlayerId, (Arc<Player>, bool, Vec<PlayerDeath>)>::new();
    let is_match = |player: &Arc<Player>| query.distance(player).is_some();
    found.extend(seated.into_iter().filter(is_match).map(|player| (player.id, (player, true, Vec::new()))));
    for death in stats.lock().live.deaths.newest_first().filter(|death| is_match(&death.player)) {
        let (.., deaths) =
            found.entry(death.player.id).or_insert_with(|| (death.player.clone(), false, Vec::new()));
        deaths.extend((deaths.len() < DEATHS_SHOWN).then(|| death.clone()));
    }
    let (matches, mut found) = (found.len(), Vec::from_iter(found.into_values().rev()));
    found.sort_by_cached_key(|(player, is_seated, _)| (query.distance(player), !is_seated));
    found.truncate(PLAYERS_SHOWN);

    let ids = Vec::from_iter(found.iter().map(|(player, ..)| player.id));
    let states =
        requests.run(move |room| Vec::from_iter(ids.into_iter().map(|id| describe(room, id)))).await?;
    let players = found.into_iter().zip(states).map(|((player, is_seated, deaths), [snake, link])| {
        json!({ "player": player_json(&player), "seated": is_seated, "snake": snake, "link": link, "deaths": deaths })
    });
    Ok(json!({ "matches": matches, "players": players.collect::<Value>() }))
}

/// Their snake and their link, each null if they have none.
fn describe(room: &Room, player: PlayerId) -> [Value; 2] {
    let ((slot, link), frame) = (room.whereabouts(player), room.frame());
    let snake = slot.filter(|&slot| frame.is_alive(slot)).map(|slot| frame.snake(slot));
    let snake = snake.map(|snake| json!({ "score": snake.score, "head": snake.head.to_array() }));
    let link = link.map(|link| {
        let transport = match link.transport {
            Transport::WebSocket => "WebSocket",
            Transport::WebTransport => "WebTransport",
            _ => "UDP",
        };
        let [rtt_us, jitter_us] = [link.stats.rtt, link.stats.jitter].map(|time| time.as_micros() as u64);
        json!({ "transport": transport, "rtt_us": rtt_us, "jitter_us": jitter_us, "loss": link.stats.loss })
    });
    [snake.into(), link.into()]
}
