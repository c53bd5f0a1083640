//! What a client shows over the arena, and can wait for: the leaderboard, the minimap, deaths in their view, a game's
//! state and chat.

use std::collections::VecDeque;

use krait_proto::geometry::{Area, IVec2};
use krait_proto::message::{Codec, Impact, MINIMAP_SIDE, Minimap, Obituary, Pixel, Standings, ToClient};
use krait_proto::rules::RulesExt;
use krait_proto::snapshot::Version;
use krait_proto::{Cause, SnakeId};

use super::Traffic;
use super::chat::ChatLog;
use super::client::ClientConnection;
use super::published::Published;
use super::seats::Seats;
use crate::settings::Settings;
use crate::sim::world::Death;
use crate::sim::{Frame, Ranking};

/// A client with this much still unacknowledged gets no updates, which would be stale on arrival.
const MAX_BACKLOG_BYTES: usize = 1024;
/// The game's state and chat go on past what its own messages may fill, or those could keep a boundary from being shown.
const MAX_BACKLOG_FOR_GAME_BYTES: usize = super::control::MAX_QUEUED_BYTES + 1024;
/// Others' deaths that are told with one snapshot. More would scroll by unread.
const MAX_OBITUARIES: usize = 1;
/// A link that the minimap would clog gets one in this many.
const NARROW_MINIMAP_SPACING: u32 = 5;

/// It is of use once it has been [configured](Self::configure).
#[derive(Default)]
pub(super) struct HudUpdates {
    pub game: Published,
    pub chat: ChatLog,
    ranking: Ranking,
    /// As a message.
    minimap: Vec<u8>,
    /// Those since any client's last snapshot, with their ticks.
    deaths: VecDeque<(u64, Death)>,
    ranking_due_tick: u64,
    minimap_due_tick: u64,
    /// Snapshots from one leaderboard to the next, and from one minimap to the next.
    leaderboard_turns: u32,
    minimap_turns: u32,
    codec: Codec,
}

impl HudUpdates {
    pub fn configure(&mut self, settings: &Settings) {
        let turns = |ms: u32| settings.rules.ticks(ms).div_ceil(settings.rules.ticks_per_snapshot.into());
        (self.leaderboard_turns, self.minimap_turns) =
            (turns(settings.network.leaderboard_ms), turns(settings.network.minimap_ms));
        (self.ranking_due_tick, self.minimap_due_tick) = (0, 0);
        self.chat.configure(settings);
    }

    /// Does the work that all clients share, and none in an empty room.
    pub fn update(&mut self, frame: Frame, seats: &Seats) {
        let (tick, period) = (frame.tick(), u64::from(frame.rules().ticks_per_snapshot));
        while self.deaths.pop_front_if(|(died, _)| *died + period <= tick).is_some() {}
        if seats.players() + seats.spectators() == 0 {
            return;
        }
        self.deaths.extend(frame.deaths().iter().map(|&death| (tick, death)));
        // Never both in one tick: each walks the whole world.
        if tick >= self.minimap_due_tick {
            self.minimap_due_tick = tick + u64::from(self.minimap_turns) * period;
            ToClient::Minimap(minimap(frame)).encode(&mut self.codec).clone_into(&mut self.minimap);
        } else if tick >= self.ranking_due_tick {
            self.ranking_due_tick = tick + u64::from(self.leaderboard_turns) * period;
            self.ranking.update(frame);
        }
    }

    /// The best snake of the last ranking that is still alive.
    pub fn leader(&self, frame: Frame) -> Option<SnakeId> {
        self.ranking.leaders().iter().flatten().map(|leader| leader.who.snake).find(|&id| frame.holds(id))
    }

    /// Queues what is due with this snapshot. Seats are staggered, so that no tick carries everyone's.
    pub fn deliver(
        &self,
        connection: &mut ClientConnection,
        seats: &Seats,
        frame: Frame,
        codec: &mut Codec,
        traffic: &mut Traffic,
    ) {
        let (seat, slot, turns) = (connection.seat, connection.state.slot, connection.state.turns);
        let is_due = |period: u32| turns == 0 || (turns + seat as u32 / 3).is_multiple_of(period);
        let (sight, version) = (connection.state.viewer.camera.sight(), connection.state.viewer.version());
        if version != Version::One && connection.queued_bytes() <= MAX_BACKLOG_FOR_GAME_BYTES {
            self.game.deliver(connection, is_due(self.leaderboard_turns));
            self.chat.deliver(connection, seats);
        }
        if connection.queued_bytes() > MAX_BACKLOG_BYTES {
            return;
        }
        let minimap_turns = self.minimap_turns
            * if connection.would_clog(self.minimap.len()) { NARROW_MINIMAP_SPACING } else { 1 };
        let mut send =
            |message: &[u8]| if connection.queue(message).is_ok() { 8 * message.len() as u64 } else { 0 };

        if is_due(self.leaderboard_turns) {
            traffic.leaderboard +=
                send(ToClient::Standings(self.standings(seat, seats, frame)).encode(codec));
        }
        if is_due(minimap_turns) {
            traffic.minimap += send(&self.minimap);
        }
        // Its own deaths and kills it has been told already.
        let is_bystander = |death: &Death| {
            [Some(death.victim), death.killer].iter().flatten().all(|who| Some(who.snake.slot) != slot)
        };
        let is_seen =
            |death: &Death| sight.is_some_and(|sight| sight.contains(death.at)) && is_bystander(death);
        for (tick, death) in self.deaths.iter().filter(|(_, death)| is_seen(death)).take(MAX_OBITUARIES) {
            news_of(death, *tick, version).for_each(|message| _ = send(message.encode(codec)));
        }
    }

    fn standings(&self, seat: usize, seats: &Seats, frame: Frame) -> Standings {
        let leaders = self.ranking.leaders();
        // A leader is ranked by the score on the board, or boosting would put it behind its former self.
        let score = seats.slot_of(seat).filter(|&slot| frame.is_alive(slot)).map(|slot| {
            let snake = frame.snake(slot);
            let listed = leaders.iter().flatten().find(|leader| leader.who.snake == snake.id);
            listed.map_or(snake.score, |leader| leader.score)
        });
        Standings {
            leaders,
            rank: score.map_or(0, |score| self.ranking.rank(score)),
            kills: seats.get(seat).map_or(0, |seat| seat.life.kills),
            players: seats.players() as u32,
            snakes: frame.alive() as u32,
        }
    }
}

/// What a client is told of a death in `tick`.
pub(super) fn news_of(death: &Death, tick: u64, version: Version) -> impl Iterator<Item = ToClient> + use<> {
    let &Death { victim, killer, cause, score, at, contact, cause_text } = death;
    let [head, contact] = [at, contact].map(|at| Pixel { x: at.x.max(0) as u32, y: at.y.max(0) as u32 });
    // Version 1 has no causes of a game's, and these are the nearest.
    let cause = match (cause, version) {
        (Cause::Boundary, Version::One) => Cause::Wall,
        (Cause::Game, Version::One) => Cause::Left,
        _ => cause,
    };
    let text = (cause == Cause::Game).then(|| ToClient::CauseText(cause_text.to_owned()));
    let impact = ToClient::Impact(Impact { head, contact });
    text.into_iter().chain([impact, ToClient::Obituary(Obituary { tick, victim, killer, cause, score })])
}

fn minimap(frame: Frame) -> Minimap {
    let mut counts = [0; MINIMAP_SIDE * MINIMAP_SIDE];
    let world = Area { min: IVec2::ZERO, max: IVec2::splat(frame.rules().world as i32 - 1) };
    frame.density(world, MINIMAP_SIDE, &mut counts);
    let average = counts.iter().sum::<u32>() / counts.len() as u32;
    let mut minimap = Minimap::default();
    for (square, &count) in counts.iter().enumerate() {
        minimap.0[square / 8] |= u8::from(count > average) << (square % 8);
    }
    minimap
}
