//! A group of connections, all of whose datagrams one task handles.

use std::ops::{AddAssign, Range};
use std::time::Duration;

use krait_proto::Rules;
use krait_proto::input::{self, Input};
use krait_proto::prefetch::prefetch;
use krait_proto::transport::{ConnectionId, Link, Opened, Rejected, Route, connection_id};

use super::connection::{Connection, Stage};
use super::inputs::InputQueue;
use super::{DatagramList, LinkReport, Notice};

/// Datagrams between asking for one's memory and needing it.
const PREFETCH_AHEAD: usize = 2;
/// Queues of inputs that are loaded together.
const QUEUES_AT_ONCE: usize = 128;

/// What has come in. Every figure only grows.
#[derive(Clone, Copy, Debug, Default)]
pub struct Received {
    pub datagrams: u64,
    pub bytes: u64,
    /// Dropped datagrams, by [`Rejected::index`].
    pub rejected: [u64; Rejected::ALL.len()],
}

impl AddAssign for Received {
    fn add_assign(&mut self, other: Self) {
        self.datagrams += other.datagrams;
        self.bytes += other.bytes;
        self.rejected.iter_mut().zip(other.rejected).for_each(|(sum, count)| *sum += count);
    }
}

/// The connections that get their snapshots in the same ticks. The two lists go in step.
struct Turn<S> {
    connections: Vec<Connection<S>>,
    /// With their seats. They are apart from the connections, since every tick walks them all.
    inputs: Vec<(usize, InputQueue)>,
}

/// Where a connection is in its shard.
#[derive(Clone, Copy, Debug)]
struct Place {
    id: ConnectionId,
    turn: u8,
    index: u32,
}

pub(crate) struct Shard<S> {
    /// One for each tick from one snapshot to the next.
    turns: Vec<Turn<S>>,
    /// By the index of a connection's id, over the number of shards.
    places: Vec<Option<Place>>,
    shard_count: usize,
    /// What each reader of the socket has brought for this shard.
    pub(super) inboxes: Vec<DatagramList>,
    /// What it could not open by itself.
    pub(super) for_listener: DatagramList,
    pub(super) notices: Vec<Notice>,
    pub(super) received: Received,
    pub(super) outbox: DatagramList,
}

impl<S> Shard<S> {
    pub(super) fn new(shard_count: usize, ticks_per_snapshot: u8) -> Self {
        Self {
            turns: (0..ticks_per_snapshot)
                .map(|_| Turn { connections: Vec::new(), inputs: Vec::new() })
                .collect(),
            places: Vec::new(),
            shard_count,
            inboxes: Vec::new(),
            for_listener: DatagramList::default(),
            notices: Vec::new(),
            received: Received::default(),
            outbox: DatagramList::default(),
        }
    }

    /// The connections whose turn it is in `tick`, each with its inputs, and the list to seal their datagrams into.
    pub fn turn(&mut self, tick: u64) -> (&mut [Connection<S>], impl Fn(usize) -> i16, &mut DatagramList) {
        let turn = (tick % self.turns.len() as u64) as usize;
        let Turn { connections, inputs } = &mut self.turns[turn];
        (connections, move |index: usize| inputs[index].1.ahead_of(tick), &mut self.outbox)
    }

    /// Of the turns in `ticks`, it joins the one that has the fewest, so that all ticks have about the same work.
    pub(super) fn insert(&mut self, connection: Connection<S>, ticks: Range<u64>) {
        let count = self.turns.len();
        let numbers = ticks.take(count).map(|tick| (tick % count as u64) as usize);
        let number =
            numbers.min_by_key(|&number| (self.turns[number].inputs.len(), number)).expect("there is a turn");
        let turn = &mut self.turns[number];
        let place = Place { id: connection.id(), turn: number as u8, index: turn.inputs.len() as u32 };
        turn.inputs.push((connection.seat, InputQueue::default()));
        turn.connections.push(connection);
        self.set_place(place.id, Some(place));
    }

    pub(super) fn remove(&mut self, id: ConnectionId) -> Option<Connection<S>> {
        let place = self.place(id)?;
        let (turn, index) = (&mut self.turns[usize::from(place.turn)], place.index as usize);
        turn.inputs.swap_remove(index);
        let connection = turn.connections.swap_remove(index);
        if let Some(moved) = turn.connections.get(index).map(Connection::id) {
            self.set_place(moved, Some(Place { id: moved, ..place }));
        }
        self.set_place(id, None);
        Some(connection)
    }

    fn set_place(&mut self, id: ConnectionId, place: Option<Place>) {
        let index = id.index() / self.shard_count;
        self.places.resize(self.places.len().max(index + 1), None);
        self.places[index] = place;
    }

    #[inline]
    fn place(&self, id: ConnectionId) -> Option<Place> {
        self.places
            .get((id.index() as u32 / self.shard_count as u32) as usize)?
            .filter(|place| place.id == id)
    }

    #[inline]
    fn find(&self, id: ConnectionId) -> Option<(&Connection<S>, &InputQueue)> {
        let Place { turn, index, .. } = self.place(id)?;
        let turn = &self.turns[usize::from(turn)];
        Some((&turn.connections[index as usize], &turn.inputs[index as usize].1))
    }

    pub(super) fn get(&self, id: ConnectionId) -> Option<&Connection<S>> {
        Some(self.find(id)?.0)
    }

    pub(super) fn get_mut(&mut self, id: ConnectionId) -> Option<&mut Connection<S>> {
        let Place { turn, index, .. } = self.place(id)?;
        Some(&mut self.turns[usize::from(turn)].connections[index as usize])
    }

    pub(super) fn report(&self, id: ConnectionId) -> Option<LinkReport> {
        let (connection, inputs) = self.find(id)?;
        let (stats, queued_message_bytes) = (connection.link.stats(), connection.queued_bytes());
        Some(LinkReport {
            stats,
            transport: connection.link.route().transport,
            queued_message_bytes,
            queued_inputs: inputs.len(),
        })
    }

    /// Opens what is in the inboxes. `played_tick` is the last tick that has been played.
    pub(super) fn open_inboxes(&mut self, now: Duration, played_tick: u64) {
        let mut inboxes = std::mem::take(&mut self.inboxes);
        for inbox in &mut inboxes {
            for place in 0..inbox.len() {
                self.prefetch(|ahead| connection_id(inbox.get_mut(place + ahead)?.1));
                let Some((from, datagram)) = inbox.get_mut(place) else { continue };
                self.received.datagrams += 1;
                self.received.bytes += datagram.len() as u64;
                match self.id_at_home(from, datagram) {
                    Some(id) => self.open(id, played_tick, |link| link.open(now, datagram)),
                    None => self.for_listener.push(from, datagram),
                }
            }
            inbox.clear_and_trim();
        }
        self.inboxes = inboxes;
    }

    /// The connection that a datagram names, if that is here and the datagram came by its usual route.
    #[inline]
    fn id_at_home(&self, from: Route, datagram: &[u8]) -> Option<ConnectionId> {
        connection_id(datagram)
            .filter(|&id| self.get(id).is_some_and(|connection| connection.link.route() == from))
    }

    /// A connection was last used 50 ms ago, and has left the cache. It is two pointers deep.
    #[inline]
    fn prefetch(&self, mut id_ahead: impl FnMut(usize) -> Option<ConnectionId>) {
        if let Some((connection, inputs)) = id_ahead(2 * PREFETCH_AHEAD).and_then(|id| self.find(id)) {
            connection.link.prefetch(false);
            prefetch(&connection.stage);
            prefetch(inputs);
        }
        if let Some((connection, inputs)) = id_ahead(PREFETCH_AHEAD).and_then(|id| self.find(id)) {
            connection.prefetch_records();
            inputs.prefetch();
        }
    }

    /// Takes the inputs from a datagram that `open` decrypts, and notes if it needs more than that.
    #[inline]
    pub(super) fn open<'a>(
        &mut self,
        id: ConnectionId,
        played_tick: u64,
        open: impl FnOnce(&mut Link) -> Result<Opened<'a>, Rejected>,
    ) {
        let Some(Place { turn, index, .. }) = self.place(id) else {
            return self.reject(Rejected::UnknownConnection);
        };
        let Turn { connections, inputs } = &mut self.turns[usize::from(turn)];
        let (connection, (_, queue)) = (&mut connections[index as usize], &mut inputs[index as usize]);
        let queued_bytes = connection.queued_bytes();
        let opened = open(&mut connection.link);
        connection.note_acks(queued_bytes);
        let payload = match opened {
            Ok(opened) => opened.payload,
            Err(rejected) => {
                // Its ack may have made room for the answers to the messages that wait.
                self.notices.extend((rejected == Rejected::Backlog).then_some(Notice::Messages(id)));
                return self.reject(rejected);
            }
        };
        if connection.stage == Stage::Arriving && !payload.is_empty() {
            connection.stage = Stage::Playing;
        }
        if input::decode(payload, played_tick, |due, input| queue.push(due, input, played_tick)).is_err() {
            self.notices.push(Notice::BadInputs(id));
        } else if connection.link.peek_message().is_some() {
            self.notices.push(Notice::Messages(id));
        }
    }

    pub(super) fn reject(&mut self, rejected: Rejected) {
        self.received.rejected[rejected.index()] += 1;
    }

    /// Hands `apply` each seat's input for `tick`, if it has one.
    #[inline]
    pub(super) fn take_inputs(&mut self, tick: u64, rules: &Rules, apply: &mut impl FnMut(usize, Input)) {
        for Turn { inputs, .. } in &mut self.turns {
            for batch in inputs.chunks_mut(QUEUES_AT_ONCE) {
                batch.iter().for_each(|(_, queue)| queue.preload());
                for (seat, queue) in batch {
                    queue.take(tick, rules).into_iter().for_each(|input| apply(*seat, input));
                }
            }
        }
    }
}
