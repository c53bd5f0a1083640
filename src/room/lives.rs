//! Players' deaths and respawns.

use krait_proto::message::{ToClient, Who};
use krait_proto::rules::RulesExt;

use super::news::obituary;
use super::seats::Seat;
use super::{Event, Room};
use crate::sim::world::{Death, Owner};

/// The seats that have asked for a snake, each once.
#[derive(Debug, Default)]
pub(super) struct Lives {
    waiting: Vec<usize>,
}

impl Lives {
    pub fn forget(&mut self, seat: usize) {
        self.waiting.retain(|&waiting| waiting != seat);
    }
}

impl Room {
    /// A request from a spectator or from the living means nothing; an early one waits.
    pub(super) fn request_respawn(&mut self, index: usize) {
        let is_dead =
            self.seats.slots.of_seat(index).is_some_and(|slot| !self.arena.world.snakes().is_alive(slot));
        if let Some(seat) = self.seats.get(index).filter(|seat| is_dead && !seat.wants_respawn) {
            (seat.wants_respawn, seat.obituary) = (true, None);
            self.lives.waiting.push(index);
        }
    }

    pub(super) fn respawn_players(&mut self) {
        let (tick, slots) = (self.arena.world.tick(), self.seats.slots);
        self.lives.waiting.retain(|&index| {
            let (Some(seat), Some(slot)) = (self.seats.get(index), slots.of_seat(index)) else {
                return false;
            };
            seat.wants_respawn = tick < seat.respawn_tick;
            if !seat.wants_respawn {
                self.arena.spawn(slot, Owner { player: Some(seat.player.id), skin: seat.skin });
            }
            seat.wants_respawn
        });
    }

    /// Tells the players among this tick's victims and killers.
    pub(super) fn mourn(&mut self) {
        let rules = self.arena.world.rules();
        let tick = self.arena.world.tick();
        let respawn_tick = tick + u64::from(rules.ticks(rules.respawn_delay_ms));
        for index in 0..self.arena.world.deaths().len() {
            let death @ Death { victim, killer, cause, score, .. } = self.arena.world.deaths()[index];
            let [victim_player, killer_player] =
                [Some(victim), killer].map(|who| self.seats.player(who?.player?).cloned());

            if let Some((seat, player)) = self.tell_of(&death, victim, killer).zip(victim_player.clone()) {
                (seat.respawn_tick, seat.obituary) = (respawn_tick, Some(obituary(&death, tick)));
                seat.viewer.camera.watching = killer.map(|killer| killer.snake);
                self.events.push(Event::Died { player, killer: killer_player.clone(), cause, score });
            }
            if let Some((killer, player)) = killer.zip(killer_player)
                && let Some(seat) = self.tell_of(&death, killer, Some(victim))
            {
                seat.kills += 1;
                let score = self.arena.world.snakes().score[killer.snake.slot as usize];
                self.events.push(Event::Killed { player, victim: victim_player, score });
            }
        }
    }

    /// Tells a dead player who resumes of their death again: the news, or their request to respawn, may have
    /// been lost with the old link.
    pub(super) fn recall_death(&mut self, index: usize) {
        if let Some(seat) = self.seats.get(index)
            && let Some(obituary) = seat.obituary
        {
            seat.tell(&ToClient::Obituary(obituary), &mut self.codec);
        }
    }

    /// Sends `party`, if that is a player, the `other` party's name and then the obituary.
    fn tell_of(&mut self, death: &Death, party: Who, other: Option<Who>) -> Option<&mut Seat> {
        let index = self.seats.slots.seat_of(party.snake.slot)?;
        if let Some(other) = other.and_then(|other| other.player) {
            self.introduce(other, index);
        }
        let seat = self.seats.get(index)?;
        seat.tell(&ToClient::Obituary(obituary(death, self.arena.world.tick())), &mut self.codec);
        Some(seat)
    }
}
