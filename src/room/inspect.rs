//! A look at the room that is cheap enough for every tick.

use std::sync::Arc;
use std::time::Duration;

use krait_proto::PlayerId;

use super::Counters;
use super::{Player, Room, Strain};

/// Each is a cache miss or two. 240 a second give steady percentiles whatever the size of the room.
const LINKS_PER_TICK: usize = 4;
/// How many seats are tried for them.
const SEATS_PER_TICK: usize = 128;

/// The room after one tick.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Census {
    pub tick: u64,
    pub players: usize,
    pub spectators: usize,
    /// The living, and the bots among them.
    pub snakes: usize,
    pub bots: usize,
    pub pellets: usize,
    /// In this tick.
    pub deaths: usize,
    pub strain: Strain,
    pub draining: bool,
    pub counters: Counters,
    pub links: [Option<LinkHealth>; LINKS_PER_TICK],
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct LinkHealth {
    pub rtt: Duration,
    pub loss: f32,
}

impl Room {
    /// Links are sampled in turn, from `next_seat` on.
    pub(crate) fn census(&self, next_seat: &mut usize) -> Census {
        let (world, seats) = (self.world(), &self.seats.all);
        let mut links = (0..seats.len().min(SEATS_PER_TICK)).filter_map(|_| {
            *next_seat = (*next_seat + 1) % seats.len();
            let stats = seats[*next_seat].as_ref().filter(|seat| seat.is_connected())?.link.stats();
            (stats.rtt_samples > 0).then_some(LinkHealth { rtt: stats.rtt, loss: stats.loss })
        });
        let player_slots = (0..seats.len()).map_while(|seat| self.seats.slots.of_seat(seat));
        Census {
            tick: world.tick(),
            players: self.player_count(),
            spectators: self.spectator_count(),
            snakes: world.snakes().alive(),
            bots: world.snakes().alive() - player_slots.filter(|&slot| world.snakes().is_alive(slot)).count(),
            pellets: world.food().count(),
            deaths: world.deaths().len(),
            strain: self.strain(),
            draining: self.is_draining(),
            counters: self.counters,
            links: std::array::from_fn(|_| links.next()),
        }
    }

    /// A handle that another thread can keep, without a copy of the name.
    pub(crate) fn share_player(&self, id: PlayerId) -> Option<Arc<Player>> {
        self.seats.player(id).cloned()
    }

    pub(crate) fn share_players(&self) -> Vec<Arc<Player>> {
        self.seats.all.iter().flatten().map(|seat| seat.player.clone()).collect()
    }
}
