//! All of a room's connections: the shards, and the listener that makes and ends them.

use std::time::Duration;

use krait_proto::Rules;
use krait_proto::input::Input;
use krait_proto::rules::RulesExt;
use krait_proto::transport::{
    Accepted, ConnectionId, FinishedExchange, Incoming, KeyExchange, Listener, ListenerConfig, Reason,
    Rejected, Route, ServerKey, connection_id,
};
use rayon::prelude::*;

use super::{Connection, DatagramList, LinkReport, NewConnection, Received, Shard};
use crate::profile::{self, Phase};
use crate::settings::Settings;

/// Fewer snapshots than this in a tick, about a millisecond's work, are not worth waking a thread for.
const FEWEST_PER_THREAD: usize = 96;
/// The seat of a connection that has been neither seated nor refused.
const NO_SEAT: usize = usize::MAX;
/// A newcomer's first turn comes within this time, since a client that hears nothing for a second dials again.
const FIRST_TURN_MS: u32 = 500;

/// Datagrams that one reader has taken from the socket, sorted by shard.
pub(crate) struct Arrivals {
    by_shard: Vec<DatagramList>,
}

impl Arrivals {
    #[inline]
    pub fn push(&mut self, from: Route, datagram: &[u8]) {
        let shard = connection_id(datagram).map_or(0, |id| shard_of(id, self.by_shard.len()));
        self.by_shard[shard].push(from, datagram);
    }
}

/// The listener gives out ids in turn, so the shards stay about level whatever seats their clients have.
#[inline]
fn shard_of(id: ConnectionId, shards: usize) -> usize {
    (id.index() as u32 % shards as u32) as usize
}

/// Something that has come in and is for the layer above to deal with.
pub(crate) enum Notice {
    Connected(NewConnection),
    Messages(ConnectionId),
    BadInputs(ConnectionId),
}

pub(crate) struct Network<S> {
    listener: Listener,
    shards: Vec<Shard<S>>,
    connections: usize,
    ticks_per_snapshot: usize,
    /// The tick whose snapshots are sent next, and [`FIRST_TURN_MS`] in ticks.
    next_tick: u64,
    first_turn_ticks: u64,
    /// Handshakes, probes and goodbyes.
    replies: DatagramList,
    now: Duration,
}

fn listener_config(settings: &Settings) -> ListenerConfig {
    let mut config = ListenerConfig::default();
    config.timeout = Duration::from_millis(settings.network.timeout_ms.into());
    config.max_links_per_address = settings.network.connections_per_address.into();
    config.caller_limits_addresses = true;
    config.key_exchanges_per_tick = settings.network.key_exchanges_per_tick.into();
    config.trusted_addresses.clone_from(&settings.trusted_addresses);
    config
}

impl<S: Send> Network<S> {
    pub fn new(settings: &Settings, key: ServerKey) -> Self {
        // Two to a thread, so that a thread that falls behind can be relieved.
        let shards = if settings.thread_count() == 1 { 1 } else { 2 * settings.thread_count() };
        let ticks_per_snapshot = settings.rules.ticks_per_snapshot;
        Self {
            listener: Listener::new(key, listener_config(settings)),
            shards: (0..shards).map(|_| Shard::new(shards, ticks_per_snapshot)).collect(),
            connections: 0,
            ticks_per_snapshot: ticks_per_snapshot.into(),
            next_tick: 0,
            first_turn_ticks: settings.rules.ticks(FIRST_TURN_MS).into(),
            replies: DatagramList::default(),
            now: Duration::ZERO,
        }
    }

    pub fn reconfigure(&mut self, settings: &Settings) {
        self.listener.set_config(listener_config(settings));
    }

    /// The time that it was last told.
    pub fn now(&self) -> Duration {
        self.now
    }

    pub fn connections(&self) -> usize {
        self.connections
    }

    /// How many tasks its work is worth: 1 in a small room, and at most one for each shard.
    pub fn tasks(&self) -> usize {
        (self.connections / self.ticks_per_snapshot / FEWEST_PER_THREAD).clamp(1, self.shards.len())
    }

    /// The fewest shards that one thread should take.
    pub fn grain(&self) -> usize {
        self.shards.len() / self.tasks()
    }

    pub fn shards_mut(&mut self) -> &mut [Shard<S>] {
        &mut self.shards
    }

    pub fn new_arrivals(&self) -> Arrivals {
        Arrivals { by_shard: self.shards.iter().map(|_| DatagramList::default()).collect() }
    }

    /// Opens and empties `arrivals`, and hands `notice` what needs more than that. Bad datagrams are counted and
    /// dropped. `played_tick` is the last tick that has been played.
    pub fn receive(
        &mut self,
        (now, played_tick): (Duration, u64),
        arrivals: &mut [Arrivals],
        mut notice: impl FnMut(&mut Self, Notice),
    ) {
        (self.now, self.next_tick) = (now, played_tick + 1);
        for (number, shard) in self.shards.iter_mut().enumerate() {
            shard.inboxes.resize_with(shard.inboxes.len().max(arrivals.len()), DatagramList::default);
            for (inbox, arrivals) in shard.inboxes.iter_mut().zip(&mut *arrivals) {
                std::mem::swap(inbox, &mut arrivals.by_shard[number]);
            }
        }
        let grain = self.grain();
        self.shards.par_iter_mut().with_min_len(grain).for_each(|shard| {
            let _task = profile::task(Phase::Receive);
            shard.open_inboxes(now, played_tick);
        });
        for shard in 0..self.shards.len() {
            self.pass_on_notices(shard, &mut notice);
            let mut datagrams = std::mem::take(&mut self.shards[shard].for_listener);
            for place in 0..datagrams.len() {
                let Some((from, datagram)) = datagrams.get_mut(place) else { continue };
                self.give_to_listener(shard, played_tick, from, datagram);
                self.pass_on_notices(shard, &mut notice);
            }
            datagrams.clear_and_trim();
            self.shards[shard].for_listener = datagrams;
        }
    }

    fn pass_on_notices(&mut self, shard: usize, notice: &mut impl FnMut(&mut Self, Notice)) {
        let mut notices = std::mem::take(&mut self.shards[shard].notices);
        notices.drain(..).for_each(|each| notice(self, each));
        self.shards[shard].notices = notices;
    }

    fn give_to_listener(&mut self, shard: usize, played_tick: u64, from: Route, datagram: &mut [u8]) {
        let Self { listener, replies, now, .. } = self;
        let (shard, mut reply) = (&mut self.shards[shard], |to: Route, reply: &[u8]| replies.push(to, reply));
        match (listener.receive(*now, from, datagram, &mut reply), connection_id(datagram)) {
            (Incoming::Sealed { .. }, Some(id)) => {
                shard.open(id, played_tick, |link| listener.open(*now, from, link, datagram, reply))
            }
            (Incoming::Accepted(Accepted { link, replaces, .. }), _) => {
                listener.set_seat(link.id(), NO_SEAT);
                let replaces = replaces.filter(|&seat| seat != NO_SEAT);
                shard.notices.push(Notice::Connected(NewConnection { link, replaces }))
            }
            (Incoming::Rejected(rejected), _) => shard.reject(rejected),
            (Incoming::Handshake | Incoming::Sealed { .. }, _) => {}
        }
    }

    /// Forgets what has expired, and hands `apply` each seat's input for the tick that is about to be played.
    pub fn start_tick(
        &mut self,
        now: Duration,
        tick: u64,
        rules: &Rules,
        mut apply: impl FnMut(usize, Input),
    ) {
        (self.now, self.next_tick) = (now, tick);
        self.listener.start_tick(now);
        self.shards.iter_mut().for_each(|shard| shard.take_inputs(tick, rules, &mut apply));
    }

    /// The next key exchange that is due, to be run wherever the caller likes.
    pub fn start_exchange(&mut self) -> Option<KeyExchange> {
        self.listener.start_exchange()
    }

    pub fn finish_exchange(&mut self, now: Duration, exchange: FinishedExchange) {
        self.listener.finish_exchange(now, exchange, |to, datagram| self.replies.push(to, datagram));
    }

    pub fn seat(&mut self, new: NewConnection, seat: usize, state: S) -> ConnectionId {
        let id = new.link.id();
        self.listener.set_seat(id, seat);
        self.connections += 1;
        let ticks = self.next_tick..self.next_tick + self.first_turn_ticks;
        self.shard_mut(id).insert(Connection::new(*new.link, seat, state), ticks);
        id
    }

    pub fn refuse(&mut self, mut new: NewConnection, reason: Reason) {
        self.listener.close(self.now, &mut new.link, reason, |to, datagram| self.replies.push(to, datagram));
    }

    /// Says goodbye, and gives back what was kept with the connection.
    pub fn close(&mut self, id: ConnectionId, reason: Reason) -> Option<S> {
        let Connection { mut link, state, .. } = self.shard_mut(id).remove(id)?;
        self.connections -= 1;
        self.listener.close(self.now, &mut link, reason, |to, datagram| self.replies.push(to, datagram));
        Some(state)
    }

    /// Counts a datagram of this connection's as dropped, for what it held.
    pub fn count_protocol_error(&mut self, id: ConnectionId) {
        self.shard_mut(id).reject(Rejected::ProtocolError);
    }

    fn shard_mut(&mut self, id: ConnectionId) -> &mut Shard<S> {
        let shard = shard_of(id, self.shards.len());
        &mut self.shards[shard]
    }

    pub fn get(&self, id: ConnectionId) -> Option<&Connection<S>> {
        self.shards[shard_of(id, self.shards.len())].get(id)
    }

    pub fn get_mut(&mut self, id: ConnectionId) -> Option<&mut Connection<S>> {
        self.shard_mut(id).get_mut(id)
    }

    pub fn report(&self, id: ConnectionId) -> Option<LinkReport> {
        self.shards[shard_of(id, self.shards.len())].report(id)
    }

    pub fn received(&self) -> Received {
        let mut total = Received::default();
        self.shards.iter().for_each(|shard| total += shard.received);
        total
    }

    pub fn replies(&mut self) -> &mut DatagramList {
        &mut self.replies
    }

    /// Hands `send` each list of datagrams that is to go out, for it to empty: the replies, then the shards' at once.
    pub fn send(&mut self, send: impl Fn(&mut DatagramList) + Sync) {
        send(&mut self.replies);
        let grain = self.grain();
        self.shards.par_iter_mut().with_min_len(grain).for_each(|shard| {
            let _task = profile::task(Phase::Send);
            send(&mut shard.outbox);
        });
    }
}
