//! Lines of chat: who may say one, and the recent ones, which each client is sent in its own time.

use std::collections::VecDeque;
use std::time::Duration;

use krait_proto::Team;
use krait_proto::message::{ChatLine, Codec, ToClient};

use super::client::ClientConnection;
use super::seats::Seats;

/// Lines that a client may send at once, before its rate applies.
const BURST: u32 = 3;
/// Each line goes to everyone, so the whole room has a rate too: 10 lines a second, or 20 at once.
const ROOM_INTERVAL: Duration = Duration::from_millis(100);
const ROOM_BURST: u32 = 20;
/// A client that falls further behind than this misses lines.
const KEPT_LINES: usize = 64;
const LINES_PER_SNAPSHOT: usize = 2;

/// A rate limit, kept as the time at which it will allow a whole burst again.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Allowance(Duration);

impl Allowance {
    fn spend(&mut self, now: Duration, interval: Duration, burst: u32) -> bool {
        let whole_at = self.0.max(now) + interval;
        let is_allowed = whole_at <= now + burst * interval;
        if is_allowed {
            self.0 = whole_at;
        }
        is_allowed
    }

    /// Takes one line from a client that may send one every `interval`.
    pub fn spend_line(&mut self, now: Duration, interval: Duration) -> bool {
        self.spend(now, interval, BURST)
    }
}

/// What the room itself says to one client.
pub(super) fn notice(text: &str) -> ToClient {
    ToClient::ChatLine(ChatLine {
        player: None,
        name: String::new(),
        team_only: false,
        text: text.to_owned(),
    })
}

#[derive(Default)]
pub(super) struct ChatLog {
    /// As messages, oldest first, each with the team that it is for.
    lines: VecDeque<(Option<Team>, Vec<u8>)>,
    /// How many there have ever been.
    count: u64,
    allowance: Allowance,
}

impl ChatLog {
    /// Tells whether the room's rate allowed it.
    pub fn post(&mut self, line: ChatLine, team: Option<Team>, now: Duration, codec: &mut Codec) -> bool {
        if !self.allowance.spend(now, ROOM_INTERVAL, ROOM_BURST) {
            return false;
        }
        if self.lines.len() == KEPT_LINES {
            self.lines.pop_front();
        }
        self.lines.push_back((team, ToClient::ChatLine(line).encode(codec).to_vec()));
        self.count += 1;
        true
    }

    /// Queues the next lines that a client lacks. A new connection gets none from before it.
    #[inline]
    pub fn deliver(&self, connection: &mut ClientConnection, seats: &Seats) {
        if connection.state.turns == 0 {
            connection.state.chat_lines = self.count;
        }
        let behind = (self.count - connection.state.chat_lines).min(self.lines.len() as u64) as usize;
        for (left, (team, message)) in
            (0..behind).rev().zip(self.lines.range(self.lines.len() - behind..)).take(LINES_PER_SNAPSHOT)
        {
            let is_for_them =
                team.is_none() || seats.get(connection.seat).is_some_and(|seat| seat.state.team == *team);
            if is_for_them && connection.queue(message).is_err() {
                return;
            }
            connection.state.chat_lines = self.count - left as u64;
        }
    }
}
