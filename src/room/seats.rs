//! Who is in the room. Players have the first seats, each tied to a slot in the world; spectators the rest.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;
use std::time::Duration;

use ahash::AHashMap;
use krait_proto::message::{Codec, Obituary, ResumeKey, ToClient};
use krait_proto::transport::{Congestion, Link, LinkStats};
use krait_proto::{PlayerId, Role};

use super::inputs::InputQueue;
use super::{Player, Room};
use crate::replication::Viewer;
use crate::settings::Settings;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Presence {
    /// It has been sent the rules, and cannot read a snapshot until it has them.
    Arriving,
    Present,
    /// It let too many reliable messages pile up, and goes at the end of the tick.
    Swamped,
    /// Its link timed out, and the seat is kept until then.
    Away {
        until: Duration,
    },
}

pub(super) struct Seat {
    pub presence: Presence,
    /// Snapshots that have fallen due on this link.
    pub turns: u32,
    pub viewer: Viewer,
    pub congestion: Congestion,
    pub link: Link,
    pub player: Arc<Player>,
    pub skin: u8,
    pub kills: u32,
    /// The first tick in which a new snake is allowed.
    pub respawn_tick: u64,
    pub wants_respawn: bool,
    /// Its last snake's, until it asks for a new one.
    pub obituary: Option<Obituary>,
    pub resume_key: ResumeKey,
}

impl Seat {
    pub fn is_connected(&self) -> bool {
        matches!(self.presence, Presence::Arriving | Presence::Present)
    }

    /// Queues a message that must arrive.
    pub fn tell(&mut self, message: &ToClient, codec: &mut Codec) {
        if self.is_connected() && self.link.queue(message.encode(codec)).is_err() {
            self.presence = Presence::Swamped;
        }
    }
}

pub(super) struct Seats {
    /// As long as the highest seat ever taken. The lowest free seat goes first, which keeps it short.
    pub all: Vec<Option<Box<Seat>>>,
    /// Apart from the seats, since every tick walks them all.
    pub inputs: Vec<InputQueue>,
    free_for_players: BinaryHeap<Reverse<usize>>,
    free_for_spectators: BinaryHeap<Reverse<usize>>,
    by_player: AHashMap<PlayerId, usize>,
    pub slots: Slots,
}

/// Which seats go with which slots in the world.
#[derive(Clone, Copy, Debug)]
pub(super) struct Slots {
    first: u32,
    count: usize,
}

impl Slots {
    /// `None` for a spectator's seat.
    pub fn of_seat(self, seat: usize) -> Option<u32> {
        (seat < self.count).then(|| self.first + seat as u32)
    }

    /// `None` for a bot's slot.
    pub fn seat_of(self, slot: u32) -> Option<usize> {
        slot.checked_sub(self.first).map(|seat| seat as usize)
    }
}

impl Seats {
    pub fn new(settings: &Settings, first_slot: u32) -> Self {
        let (players, spectators) = (settings.max_players as usize, settings.max_spectators as usize);
        Self {
            all: Vec::new(),
            inputs: Vec::new(),
            free_for_players: (0..players).map(Reverse).collect(),
            free_for_spectators: (players..players + spectators).map(Reverse).collect(),
            by_player: AHashMap::new(),
            slots: Slots { first: first_slot, count: players },
        }
    }

    fn free_for(&mut self, role: Role) -> &mut BinaryHeap<Reverse<usize>> {
        if role == Role::Player { &mut self.free_for_players } else { &mut self.free_for_spectators }
    }

    /// The seat that [`Self::take`] would fill.
    pub fn vacancy(&mut self, role: Role) -> Option<usize> {
        self.free_for(role).peek().map(|seat| seat.0)
    }

    pub fn take(&mut self, seat: Seat) {
        let Reverse(index) = self.free_for(seat.player.role).pop().expect("there was a vacancy");
        if index >= self.all.len() {
            self.all.resize_with(index + 1, || None);
            self.inputs.resize_with(index + 1, InputQueue::default);
        }
        self.by_player.insert(seat.player.id, index);
        self.all[index] = Some(Box::new(seat));
    }

    pub fn release(&mut self, index: usize) -> Option<Box<Seat>> {
        let seat = self.all[index].take()?;
        self.inputs[index] = InputQueue::default();
        self.by_player.remove(&seat.player.id);
        self.free_for(seat.player.role).push(Reverse(index));
        Some(seat)
    }

    pub fn get(&mut self, index: usize) -> Option<&mut Seat> {
        self.all.get_mut(index)?.as_deref_mut()
    }

    pub fn find(&self, player: PlayerId) -> Option<usize> {
        self.by_player.get(&player).copied()
    }

    pub fn player(&self, player: PlayerId) -> Option<&Arc<Player>> {
        Some(&self.all[self.find(player)?].as_ref()?.player)
    }

    pub fn players(&self) -> usize {
        self.slots.count - self.free_for_players.len()
    }

    /// Players and spectators.
    pub fn taken(&self) -> usize {
        self.by_player.len()
    }
}

/// One seat's link and queues, for dashboards and for tests of their bounds.
#[derive(Clone, Copy, Debug)]
pub struct Occupancy {
    pub player: PlayerId,
    pub link: LinkStats,
    /// Bytes a second, while congestion sets a limit.
    pub send_limit: Option<u32>,
    pub queued_message_bytes: usize,
    pub queued_inputs: usize,
    pub baselines: usize,
}

impl Room {
    /// How many seats players hold, counting those kept for a return.
    pub fn player_count(&self) -> usize {
        self.seats.players()
    }

    /// How many seats spectators hold.
    pub fn spectator_count(&self) -> usize {
        self.seats.taken() - self.seats.players()
    }

    /// Everyone who holds a seat.
    pub fn players(&self) -> impl Iterator<Item = &Player> {
        self.seats.all.iter().flatten().map(|seat| &*seat.player)
    }

    /// The player or spectator with this id, while they hold a seat.
    pub fn player(&self, id: PlayerId) -> Option<&Player> {
        self.seats.player(id).map(|player| &**player)
    }

    #[doc(hidden)]
    pub fn occupancy(&self) -> impl Iterator<Item = Occupancy> {
        self.seats.all.iter().zip(&self.seats.inputs).filter_map(|(seat, inputs)| {
            let seat = seat.as_ref()?;
            Some(Occupancy {
                player: seat.player.id,
                link: seat.link.stats(),
                send_limit: seat.congestion.limit(),
                queued_message_bytes: seat.link.queued_bytes(),
                queued_inputs: inputs.len(),
                baselines: seat.viewer.baselines_held(),
            })
        })
    }
}
