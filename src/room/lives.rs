//! Players' lives: when each may have a new snake.

use krait_proto::rules::RulesExt;

use super::seats::Seats;
use crate::sim::Frame;
use crate::sim::simulation::Simulation;
use crate::sim::world::{Death, Owner};

/// What a seat remembers from one snake to the next.
#[derive(Debug, Default)]
pub(super) struct Life {
    pub kills: u32,
    /// Its last snake's, with the tick, until its client asks for a new one or it is given one.
    pub death: Option<(Death, u64)>,
    pub wants_respawn: bool,
    /// The first tick in which a new snake is allowed.
    pub respawn_tick: u64,
}

impl Life {
    /// Forgets the last round.
    pub fn start_round(&mut self) {
        (self.kills, self.respawn_tick) = (0, 0);
    }

    /// Ends the wait for a snake. [`RespawnQueue::forget_served`] must follow.
    pub fn begin(&mut self) {
        (self.wants_respawn, self.death) = (false, None);
    }

    pub fn end(&mut self, death: Death, frame: Frame) {
        let delay_ticks = frame.rules().ticks(frame.rules().respawn_delay_ms);
        (self.respawn_tick, self.death) =
            (frame.tick() + u64::from(delay_ticks), Some((death, frame.tick())));
    }
}

/// The seats that have asked for a snake, each once.
#[derive(Debug, Default)]
pub(super) struct RespawnQueue {
    waiting: Vec<usize>,
}

impl RespawnQueue {
    /// A client's own request, which also shows that it has heard of its death.
    pub fn request(&mut self, number: usize, seats: &mut Seats, frame: Frame) {
        self.enter(number, seats, frame);
        seats.get_mut(number).into_iter().for_each(|seat| seat.life.death = None);
    }

    /// It means nothing for a spectator or for the living. One who is early waits.
    pub fn enter(&mut self, number: usize, seats: &mut Seats, frame: Frame) {
        let is_dead = seats.slot_of(number).is_some_and(|slot| !frame.is_alive(slot));
        if let Some(seat) = seats.get_mut(number).filter(|seat| is_dead && !seat.life.wants_respawn) {
            seat.life.wants_respawn = true;
            self.waiting.push(number);
        }
    }

    pub fn cancel(&mut self, number: usize) {
        self.waiting.retain(|&waiting| waiting != number);
    }

    /// Those who have waited long enough, for a game to decide on.
    pub fn due(&self, seats: &Seats, tick: u64) -> impl Iterator<Item = usize> {
        let is_due =
            move |&number: &usize| seats.get(number).is_some_and(|seat| tick >= seat.life.respawn_tick);
        self.waiting.iter().copied().filter(is_due)
    }

    pub fn forget_served(&mut self, seats: &Seats) {
        self.waiting.retain(|&number| seats.get(number).is_some_and(|seat| seat.life.wants_respawn));
    }

    /// Gives a snake to each who has waited long enough.
    pub fn spawn_due(&mut self, seats: &mut Seats, simulation: &mut Simulation) {
        let tick = simulation.world.tick();
        self.waiting.retain(|&number| {
            let (Some(slot), Some(seat)) = (seats.slot_of(number), seats.get_mut(number)) else {
                return false;
            };
            seat.life.wants_respawn = tick < seat.life.respawn_tick;
            if !seat.life.wants_respawn {
                simulation.spawn(slot, Owner { player: Some(seat.player.id), skin: seat.skin });
            }
            seat.life.wants_respawn
        });
    }
}
