//! The room's present counts, taken every tick for the statistics.

use std::time::Duration;

use super::{Counters, Room, Strain};

/// Links sampled in a tick, at a cache miss or two each. 240 a second give steady percentiles whatever the size of the room.
const LINKS_PER_TICK: usize = 4;
/// The most seats that are tried in order to find those links.
const SEATS_PER_TICK: usize = 128;

/// The room after one tick.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Census {
    pub tick: u64,
    pub players: usize,
    pub spectators: usize,
    pub max_players: u32,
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

impl Census {
    pub(super) fn of(room: &Room, next_seat: &mut usize) -> Self {
        let (frame, seats) = (room.frame(), &room.players.seats);
        let tries = SEATS_PER_TICK.min(seats.players() + seats.spectators());
        let mut links = (0..tries).filter_map(|_| {
            *next_seat = seats.after(*next_seat);
            let stats = room.network.report(seats.get(*next_seat)?.connection()?)?.stats;
            (stats.rtt_samples > 0).then_some(LinkHealth { rtt: stats.rtt, loss: stats.loss })
        });
        Self {
            tick: frame.tick(),
            players: seats.players(),
            spectators: seats.spectators(),
            max_players: room.settings.max_players,
            snakes: frame.alive(),
            bots: frame.alive() - seats.used_slots().iter().filter(|&&slot| frame.is_alive(slot)).count(),
            pellets: frame.pellet_count(),
            deaths: frame.deaths().len(),
            strain: room.strain(),
            draining: room.is_draining(),
            counters: room.counters(),
            links: std::array::from_fn(|_| links.next()),
        }
    }
}
