//! Lines of chat: who may say one, and the recent ones, which each client is sent in its own time.

use std::collections::VecDeque;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use ahash::AHashMap;
use krait_proto::Team;
use krait_proto::message::{ChatLine, Codec, ToClient};
use krait_proto::transport::Source;

use super::client::ClientConnection;
use super::seats::Seats;
use crate::settings::Settings;

/// Lines that a client may send at once, before its rate applies.
const BURST: u32 = 3;
/// An address may send as much as this many clients, so that it cannot take the room's whole rate or gain by rejoining.
const CLIENTS_PER_ADDRESS: u32 = 3;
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

/// From one of a client's lines to the next.
pub(super) fn line_interval(settings: &Settings) -> Duration {
    Duration::from_secs(60) / settings.network.chat_lines_per_minute.into()
}

/// What the room itself says.
pub(super) fn room_line(text: &str) -> ChatLine {
    ChatLine { player: None, name: String::new(), team_only: false, text: text.to_owned() }
}

/// The same, to one client.
pub(super) fn notice(text: &str) -> ToClient {
    ToClient::ChatLine(room_line(text))
}

#[derive(Default)]
pub(super) struct ChatLog {
    /// As messages, oldest first, each with the team that it is for.
    lines: VecDeque<(Option<Team>, Vec<u8>)>,
    /// How many there have ever been.
    count: u64,
    allowance: Allowance,
    /// Only those that have lately had a line posted, so the room's rate bounds it.
    by_address: AHashMap<Source, Allowance>,
    address_interval: Duration,
    trusted_addresses: Vec<IpAddr>,
}

impl ChatLog {
    pub fn configure(&mut self, settings: &Settings) {
        self.address_interval = line_interval(settings) / CLIENTS_PER_ADDRESS;
        self.trusted_addresses.clone_from(&settings.trusted_addresses);
    }

    /// Takes one line from the address's rate and from the room's, or else gives what to tell the speaker.
    pub fn spend(&mut self, address: SocketAddr, now: Duration) -> Result<(), &'static str> {
        let source = Source::of(address, &self.trusted_addresses);
        let mut allowance = self.by_address.get(&source).copied().unwrap_or_default();
        if source != Source::Trusted
            && !allowance.spend(now, self.address_interval, CLIENTS_PER_ADDRESS * BURST)
        {
            return Err("Your address is sending too fast.");
        }
        if !self.allowance.spend(now, ROOM_INTERVAL, ROOM_BURST) {
            return Err("The chat is too busy. Try again.");
        }
        self.by_address.retain(|_, Allowance(whole_at)| *whole_at > now);
        self.by_address.insert(source, allowance);
        Ok(())
    }

    /// Gives how many lines there have now been.
    pub fn post(&mut self, line: ChatLine, team: Option<Team>, codec: &mut Codec) -> u64 {
        if self.lines.len() == KEPT_LINES {
            self.lines.pop_front();
        }
        self.lines.push_back((team, ToClient::ChatLine(line).encode(codec).to_vec()));
        self.count += 1;
        self.count
    }

    /// Queues the next lines that a client lacks.
    #[inline]
    pub fn deliver(&self, connection: &mut ClientConnection, seats: &Seats) {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_address_cannot_take_the_rooms_rate() {
        let mut log = ChatLog::default();
        log.configure(&Settings::default());
        let mut posted = |ip: [u8; 4], second| {
            (0..32).filter(|&port| log.spend((ip, port).into(), Duration::from_secs(second)).is_ok()).count()
        };
        assert_eq!(
            [posted([192, 0, 2, 1], 0), posted([192, 0, 2, 2], 0), posted([192, 0, 2, 1], 1)],
            [9, 9, 1]
        );
        assert_eq!(posted([127, 0, 0, 1], 60), 20);
        assert_eq!(log.by_address.len(), 1);
    }
}
