//! The room: datagrams and the time go in, datagrams come out. It owns no socket and reads no clock.

mod admit;
mod broadcast;
mod control;
mod counters;
mod event;
mod inputs;
pub(crate) mod inspect;
mod lives;
mod news;
mod overload;
mod receive;
mod seats;

use std::time::Duration;

use krait_proto::message::Codec;
use krait_proto::token::BootId;
use krait_proto::transport::{Listener, ListenerConfig, ServerPublicKey};

pub use admit::Credentials;
pub use control::ControlError;
pub use counters::{Counters, Traffic};
pub use event::{Event, Player};
pub use overload::Strain;

use crate::net::SendBatch;
use crate::profile::Phase;
use crate::settings::Settings;
use crate::sim::Frame;
use crate::sim::arena::Arena;
use crate::sim::world::World;

/// Datagrams that one batch holds in a tick. It is above the most seats and the most datagrams read.
const MAX_DATAGRAMS_OUT: usize = 1 << 21;

/// One game and its clients.
pub struct Room {
    arena: Arena,
    seats: seats::Seats,
    listener: Listener,
    gate: admit::Gate,
    lives: lives::Lives,
    news: news::News,
    governor: overload::Governor,
    /// One for each task that can share the snapshots of a tick.
    desks: Vec<broadcast::Desk>,
    /// Each desk's datagrams.
    snapshots: Vec<SendBatch>,
    /// Handshakes, probes and goodbyes.
    replies: SendBatch,
    codec: Codec,
    events: Vec<Event>,
    counters: Counters,
    now: Duration,
}

impl Room {
    /// `settings` must have passed their check. The first tick played is the one after `start_tick`.
    #[doc(hidden)]
    pub fn new(settings: &Settings, credentials: Credentials, seed: u64, start_tick: u64) -> Self {
        let (arena, network) = (Arena::new(settings, seed, start_tick), &settings.network);
        let mut config = ListenerConfig::default();
        config.timeout = Duration::from_millis(network.timeout_ms.into());
        config.max_links_per_address = network.connections_per_address.into();
        config.key_exchanges_per_tick = network.key_exchanges_per_tick.into();
        config.trusted_addresses.clone_from(&settings.trusted_addresses);
        let desks = broadcast::desks_for(settings);
        Self {
            seats: seats::Seats::new(settings, arena.bots()),
            gate: admit::Gate::new(settings, &credentials),
            listener: Listener::new(credentials.key, config),
            lives: lives::Lives::default(),
            news: news::News::new(settings),
            governor: overload::Governor::new(settings.rules.tick_rate),
            desks: (0..desks).map(|_| broadcast::Desk::new(&arena.world)).collect(),
            snapshots: (0..desks).map(|_| SendBatch::new(MAX_DATAGRAMS_OUT)).collect(),
            replies: SendBatch::new(MAX_DATAGRAMS_OUT),
            codec: Codec::default(),
            events: Vec::new(),
            counters: Counters::default(),
            now: Duration::ZERO,
            arena,
        }
    }

    /// Plays one tick on what [`Self::receive`] has taken in; `lap` hears of each phase as it ends.
    /// What is to be sent is then in [`Self::outgoing`].
    #[doc(hidden)]
    pub fn tick(&mut self, now: Duration, lap: &mut impl FnMut(Phase)) {
        self.now = now;
        self.listener.tick(now, |to, datagram| self.replies.push(to, datagram));
        self.apply_inputs();
        lap(Phase::Receive);
        self.arena.step(lap);
        self.respawn_players();
        lap(Phase::Spawns);
        self.mourn();
        self.update_news();
        lap(Phase::Announce);
        self.broadcast();
        self.release_seats();
        lap(Phase::Replicate);
    }

    /// The batches of datagrams to send: replies, then snapshots. The caller empties them.
    #[doc(hidden)]
    pub fn outgoing(&mut self) -> (&mut SendBatch, &mut [SendBatch]) {
        (&mut self.replies, &mut self.snapshots)
    }

    /// Tells the room how long its last tick took, so that it can shed load.
    #[doc(hidden)]
    pub fn report_work(&mut self, work: Duration) {
        self.governor.observe(work);
        self.counters.degraded_ticks += u64::from(self.strain() != Strain::Normal);
    }

    #[doc(hidden)]
    pub fn world(&self) -> &World {
        &self.arena.world
    }

    /// The state after the last tick.
    pub(crate) fn frame(&self) -> Frame<'_> {
        self.arena.world.frame()
    }

    /// For setting a scene in tests.
    #[doc(hidden)]
    pub fn arena_mut(&mut self) -> &mut Arena {
        &mut self.arena
    }

    #[doc(hidden)]
    pub fn counters(&self) -> &Counters {
        &self.counters
    }

    /// How much load the room is shedding.
    pub fn strain(&self) -> Strain {
        self.governor.strain()
    }

    /// The id of this run, which join tokens must name.
    pub fn boot_id(&self) -> BootId {
        self.gate.boot_id
    }

    /// The key that clients can pin.
    pub fn public_key(&self) -> ServerPublicKey {
        self.gate.public_key
    }
}
