//! Who is in the room. Players' seats are numbered from 0, each tied to a slot in the world; spectators' come after any
//! that players could have.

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
use super::client::Clients;
use super::directory::{Directory, Identity};
use super::idle::IdleClocks;
use super::lives::Life;
use crate::replication::Camera;
use crate::settings::{MAX_PLAYERS, MAX_SPECTATORS, Settings};
use crate::sim::roster::Roster;

#[derive(Clone, Copy, Debug)]
pub(super) enum Presence {
    Connected(ConnectionId),
    /// Its connection has ended. The seat is kept until then, with where it last looked.
    Away {
        until: Duration,
        camera: Camera,
        /// Whether it was the server's restart that ended the connection. Its snake is looked after meanwhile.
        awaited: bool,
    },
}

pub(super) struct Seat {
    pub player: Arc<Player>,
    pub identity: Identity,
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

    /// How long its client has not been heard from. After a timeout, that is longer than matters.
    pub fn silence(&self, clients: &Clients) -> Duration {
        match self.presence {
            Presence::Connected(id) => {
                clients.get(id).map_or(Duration::MAX, |client| client.silence(clients.now()))
            }
            Presence::Away { awaited: true, .. } => clients.now(),
            Presence::Away { .. } => Duration::MAX,
        }
    }
}

/// The seats of one role. The lowest free one goes first, so the list is only as long as the most ever taken at once.
#[derive(Default)]
struct Row {
    seats: Vec<Option<Box<Seat>>>,
    freed: BinaryHeap<Reverse<usize>>,
    /// The number of the first seat, and how many may be taken. After a change of settings, more may be.
    first: usize,
    capacity: usize,
}

impl Row {
    fn vacancy(&self) -> usize {
        self.first + self.freed.peek().map_or(self.seats.len(), |place| place.0)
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
    /// The slot in the world of each player's seat, and the other way round.
    slots: Vec<u32>,
    by_slot: AHashMap<u32, usize>,
    pub idle: IdleClocks,
    pub directory: Directory,
}

impl Default for Seats {
    fn default() -> Self {
        let rows = [0, MAX_PLAYERS as usize].map(|first| Row { first, ..Row::default() });
        Self {
            rows,
            by_player: AHashMap::new(),
            slots: Vec::new(),
            by_slot: AHashMap::new(),
            idle: IdleClocks::default(),
            directory: Directory::default(),
        }
    }
}

impl Seats {
    /// Nobody loses a seat by it.
    pub fn resize(&mut self, settings: &Settings, roster: &Roster) {
        self.slots = roster.seat_slots().expect("a roster numbers its seats in turn");
        self.by_slot = self.slots.iter().copied().zip(0..).collect();
        self.rows[0].capacity = self.slots.len().min(settings.max_players as usize);
        self.rows[1].capacity = settings.max_spectators as usize;
    }

    /// `None` for a spectator's seat.
    #[inline]
    pub fn slot_of(&self, seat: usize) -> Option<u32> {
        self.slots.get(seat).copied()
    }

    /// `None` for a bot's slot.
    pub fn seat_of(&self, slot: u32) -> Option<usize> {
        self.by_slot.get(&slot).copied()
    }

    fn row(&self, role: Role) -> &Row {
        &self.rows[usize::from(role != Role::Player)]
    }

    /// How many must leave before one more can have that role.
    pub fn shortage(&self, role: Role) -> usize {
        (self.row(role).taken() + 1).saturating_sub(self.row(role).capacity)
    }

    /// The seat that [`Self::take`] would fill.
    pub fn vacancy(&self, role: Role) -> usize {
        self.row(role).vacancy()
    }

    /// There must be no [shortage](Self::shortage), unless a seat has just been freed for it.
    pub fn take(&mut self, seat: Seat) {
        let number = self.vacancy(seat.player.role);
        self.rows[self.locate(number).0].freed.pop();
        self.fill(number, seat);
    }

    /// Takes a seat as it was before a restart. They must come in rising order. Tells whether that seat is possible.
    pub fn restore(&mut self, number: usize, seat: Seat) -> bool {
        let (row, place) = self.locate(number);
        let places = self.rows[row].seats.len()..[self.slots.len(), MAX_SPECTATORS as usize][row];
        let is_possible = row == usize::from(seat.player.role != Role::Player)
            && places.contains(&place)
            && self.find(seat.player.id).is_none();
        if is_possible {
            self.rows[row].freed.extend((places.start..place).map(Reverse));
            self.fill(number, seat);
        }
        is_possible
    }

    fn fill(&mut self, number: usize, seat: Seat) {
        let (row, place) = self.locate(number);
        if seat.player.role == Role::Player {
            self.idle.start(number, 0);
        }
        self.directory.add(number, &seat.player, &seat.identity);
        self.by_player.insert(seat.player.id, number);
        let seats = &mut self.rows[row].seats;
        seats.resize_with(seats.len().max(place + 1), || None);
        seats[place] = Some(Box::new(seat));
    }

    pub fn release(&mut self, number: usize) -> Option<Box<Seat>> {
        let (row, place) = self.locate(number);
        let seat = self.rows[row].seats.get_mut(place)?.take()?;
        self.rows[row].freed.push(Reverse(place));
        self.directory.remove(number, &seat.player, &seat.identity);
        self.by_player.remove(&seat.player.id);
        self.idle.set_running(number, false);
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
    pub fn used_slots(&self) -> &[u32] {
        &self.slots[..self.rows[0].seats.len()]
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
