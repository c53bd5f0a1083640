//! Who is in the room. Players have the first seats, each tied to a slot in the world; spectators have the rest.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;
use std::time::Duration;

use ahash::AHashMap;
use krait_proto::message::{ResumeKey, SeatState};
use krait_proto::transport::ConnectionId;
use krait_proto::{PlayerId, Role, SnakeId};

use super::Player;
use super::chat::Allowance;
use super::lives::Life;
use crate::replication::Camera;
use crate::settings::Settings;

#[derive(Clone, Copy, Debug)]
pub(super) enum Presence {
    Connected(ConnectionId),
    /// Its connection timed out. The seat is kept until then, with where it last looked.
    Away {
        until: Duration,
        camera: Camera,
    },
}

pub(super) struct Seat {
    pub player: Arc<Player>,
    pub presence: Presence,
    pub resume_key: ResumeKey,
    pub skin: u8,
    pub life: Life,
    /// The snake to follow while it has none: its killer, or a spectator's choice.
    pub watching: Option<SnakeId>,
    /// Change it through `Players::update_state`, which tells the client.
    pub state: SeatState,
    pub chat_allowance: Allowance,
}

impl Seat {
    pub fn connection(&self) -> Option<ConnectionId> {
        if let Presence::Connected(id) = self.presence { Some(id) } else { None }
    }
}

/// The seats of one role. The lowest free one goes first, so the list is only as long as the most ever taken at once.
#[derive(Default)]
struct Row {
    seats: Vec<Option<Box<Seat>>>,
    freed: BinaryHeap<Reverse<usize>>,
    /// The number of the first seat, and how many there are.
    first: usize,
    capacity: usize,
}

impl Row {
    fn vacancy(&self) -> Option<usize> {
        let place = self.freed.peek().map_or(self.seats.len(), |place| place.0);
        (place < self.capacity).then_some(self.first + place)
    }

    fn taken(&self) -> usize {
        self.seats.len() - self.freed.len()
    }

    fn iter(&self) -> impl Iterator<Item = (usize, &Seat)> {
        (self.first..).zip(&self.seats).filter_map(|(number, seat)| Some((number, seat.as_deref()?)))
    }
}

pub(super) struct Seats {
    /// Players', then spectators'.
    rows: [Row; 2],
    by_player: AHashMap<PlayerId, usize>,
    /// The slot in the world that goes with the first seat.
    first_slot: u32,
}

impl Seats {
    pub fn new(settings: &Settings, first_slot: u32) -> Self {
        let (players, spectators) = (settings.max_players as usize, settings.max_spectators as usize);
        let row = |first, capacity| Row { first, capacity, ..Row::default() };
        Self { rows: [row(0, players), row(players, spectators)], by_player: AHashMap::new(), first_slot }
    }

    /// `None` for a spectator's seat.
    #[inline]
    pub fn slot_of(&self, seat: usize) -> Option<u32> {
        (seat < self.rows[0].capacity).then(|| self.first_slot + seat as u32)
    }

    /// `None` for a bot's slot.
    pub fn seat_of(&self, slot: u32) -> Option<usize> {
        slot.checked_sub(self.first_slot).map(|seat| seat as usize)
    }

    /// The seat that [`Self::take`] would fill.
    pub fn vacancy(&self, role: Role) -> Option<usize> {
        self.rows[usize::from(role != Role::Player)].vacancy()
    }

    /// There must be a [vacancy](Self::vacancy).
    pub fn take(&mut self, seat: Seat) {
        let row = &mut self.rows[usize::from(seat.player.role != Role::Player)];
        let place = row.freed.pop().map_or(row.seats.len(), |place| place.0);
        row.seats.resize_with(row.seats.len().max(place + 1), || None);
        self.by_player.insert(seat.player.id, row.first + place);
        row.seats[place] = Some(Box::new(seat));
    }

    pub fn release(&mut self, number: usize) -> Option<Box<Seat>> {
        let (row, place) = self.locate(number);
        let seat = self.rows[row].seats.get_mut(place)?.take()?;
        self.rows[row].freed.push(Reverse(place));
        self.by_player.remove(&seat.player.id);
        Some(seat)
    }

    /// A seat's row, and its place there.
    fn locate(&self, number: usize) -> (usize, usize) {
        number.checked_sub(self.rows[1].first).map_or((0, number), |place| (1, place))
    }

    pub fn get(&self, number: usize) -> Option<&Seat> {
        let (row, place) = self.locate(number);
        self.rows[row].seats.get(place)?.as_deref()
    }

    pub fn get_mut(&mut self, number: usize) -> Option<&mut Seat> {
        let (row, place) = self.locate(number);
        self.rows[row].seats.get_mut(place)?.as_deref_mut()
    }

    /// The taken seats with their numbers, in rising order.
    pub fn iter(&self) -> impl Iterator<Item = (usize, &Seat)> {
        self.rows.iter().flat_map(Row::iter)
    }

    /// The seat after `number` among those that have ever been taken, or else the first of them.
    pub fn after(&self, number: usize) -> usize {
        let used = self.rows.iter().map(|row| row.first..row.first + row.seats.len());
        let later = used.clone().find_map(|mut seats| {
            seats.start = seats.start.max(number + 1);
            seats.next()
        });
        later.or_else(|| used.flatten().next()).unwrap_or(0)
    }

    /// The slots that go with the players' seats that have ever been taken.
    pub fn used_slots(&self) -> std::ops::Range<u32> {
        self.first_slot..self.first_slot + self.rows[0].seats.len() as u32
    }

    pub fn find(&self, player: PlayerId) -> Option<usize> {
        self.by_player.get(&player).copied()
    }

    pub fn player(&self, player: PlayerId) -> Option<&Arc<Player>> {
        Some(&self.get(self.find(player)?)?.player)
    }

    pub fn players(&self) -> usize {
        self.rows[0].taken()
    }

    pub fn spectators(&self) -> usize {
        self.rows[1].taken()
    }
}
