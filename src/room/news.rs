//! What clients like to know but can do without: the leaderboard, the minimap and deaths in their view.

use std::collections::VecDeque;

use krait_proto::SnakeId;
use krait_proto::geometry::{Area, IVec2};
use krait_proto::message::{Codec, MINIMAP_SIDE, Minimap, Obituary, Standings, ToClient};
use krait_proto::rules::RulesExt;

use super::Room;
use super::Traffic;
use super::seats::Seat;
use crate::settings::Settings;
use crate::sim::world::{Death, World};
use crate::sim::{Frame, Ranking};

/// A client with this much still unacknowledged gets no news, which would be stale on arrival.
const MAX_BACKLOG_BYTES: usize = 1024;
/// Of others' deaths, with one snapshot. More would scroll by unread.
const MAX_OBITUARIES: usize = 1;

pub(super) struct News {
    ranking: Ranking,
    players: u32,
    /// As a message.
    minimap: Vec<u8>,
    /// Those since any client's last snapshot, with their ticks.
    deaths: VecDeque<(u64, Death)>,
    ranking_due_tick: u64,
    minimap_due_tick: u64,
    /// Snapshots from one leaderboard to the next.
    leaderboard_turns: u32,
    minimap_turns: u32,
}

impl News {
    pub fn new(settings: &Settings) -> Self {
        let turns = |ms: u32| settings.rules.ticks(ms).div_ceil(settings.rules.ticks_per_snapshot.into());
        Self {
            ranking: Ranking::default(),
            players: 0,
            minimap: Vec::new(),
            deaths: VecDeque::new(),
            ranking_due_tick: 0,
            minimap_due_tick: 0,
            leaderboard_turns: turns(settings.network.leaderboard_ms),
            minimap_turns: turns(settings.network.minimap_ms),
        }
    }

    /// The best snake of the last ranking that is still alive.
    pub fn leader(&self, world: &World) -> Option<SnakeId> {
        self.ranking
            .leaders()
            .iter()
            .flatten()
            .map(|leader| leader.who.snake)
            .find(|&id| world.snakes().holds(id))
    }

    /// Queues what is due with this snapshot. Seats are staggered, so that no tick carries everyone's.
    pub fn deliver(
        &self,
        (index, seat): (usize, &mut Seat),
        slot: Option<u32>,
        world: &World,
        codec: &mut Codec,
        traffic: &mut Traffic,
    ) {
        if seat.link.queued_bytes() > MAX_BACKLOG_BYTES {
            return;
        }
        let is_due = |period: u32| seat.turns == 0 || (seat.turns + index as u32 / 3).is_multiple_of(period);
        let (leaderboard_is_due, minimap_is_due) =
            (is_due(self.leaderboard_turns), is_due(self.minimap_turns));
        let sight = seat.viewer.camera.sight(world.rules());
        let mut send =
            |message: &[u8]| if seat.link.queue(message).is_ok() { 8 * message.len() as u64 } else { 0 };

        if leaderboard_is_due {
            let snakes = world.snakes();
            let leaders = self.ranking.leaders();
            // A leader is ranked by the score on the board, or boosting would put it behind its former self.
            let score = slot.filter(|&slot| snakes.is_alive(slot)).map(|slot| {
                let listed = leaders.iter().flatten().find(|leader| leader.who.snake == snakes.id(slot));
                listed.map_or(snakes.score[slot as usize], |leader| leader.score)
            });
            let standings = Standings {
                leaders,
                rank: score.map_or(0, |score| self.ranking.rank(score)),
                kills: seat.kills,
                players: self.players,
                snakes: snakes.alive() as u32,
            };
            traffic.leaderboard += send(ToClient::Standings(standings).encode(codec));
        }
        if minimap_is_due {
            traffic.minimap += send(&self.minimap);
        }
        // Its own deaths and kills it has been told already.
        let is_bystander = |death: &Death| {
            [Some(death.victim), death.killer].iter().flatten().all(|who| Some(who.snake.slot) != slot)
        };
        let seen = self
            .deaths
            .iter()
            .filter(|(_, death)| sight.is_some_and(|sight| sight.contains(death.at)) && is_bystander(death));
        for (tick, death) in seen.take(MAX_OBITUARIES) {
            send(ToClient::Obituary(obituary(death, *tick)).encode(codec));
        }
    }
}

/// What clients are told of a death in `tick`.
pub(super) fn obituary(death: &Death, tick: u64) -> Obituary {
    Obituary { tick, victim: death.victim, killer: death.killer, cause: death.cause, score: death.score }
}

fn minimap(frame: Frame) -> Minimap {
    let mut counts = [0; MINIMAP_SIDE * MINIMAP_SIDE];
    let world = Area { min: IVec2::ZERO, max: IVec2::splat(frame.rules().world as i32) };
    frame.density(world, MINIMAP_SIDE, &mut counts);
    let average = counts.iter().sum::<u32>() / counts.len() as u32;
    let mut minimap = Minimap::default();
    for (square, &count) in counts.iter().enumerate() {
        minimap.0[square / 8] |= u8::from(count > average) << (square % 8);
    }
    minimap
}

impl Room {
    /// Does the work that all clients' news shares, and none in an empty room.
    pub(super) fn update_news(&mut self) {
        let (news, world) = (&mut self.news, &self.arena.world);
        let (tick, period) = (world.tick(), u64::from(world.rules().ticks_per_snapshot));
        while news.deaths.pop_front_if(|(died, _)| *died + period <= tick).is_some() {}
        if self.seats.taken() == 0 {
            return;
        }
        news.deaths.extend(world.deaths().iter().map(|&death| (tick, death)));
        news.players = self.seats.players() as u32;
        // Never both in one tick: each walks the whole world.
        if tick >= news.minimap_due_tick {
            news.minimap_due_tick = tick + u64::from(news.minimap_turns) * period;
            ToClient::Minimap(minimap(world.frame())).encode(&mut self.codec).clone_into(&mut news.minimap);
        } else if tick >= news.ranking_due_tick {
            news.ranking_due_tick = tick + u64::from(news.leaderboard_turns) * period;
            news.ranking.update(world.frame());
        }
    }
}
