//! A room driven by hand, with no socket, clock or thread of its own: for tests, fuzzing and benchmarks.

use std::ops::{Deref, DerefMut};
use std::sync::Mutex;
use std::time::Duration;

use krait_proto::message::GameState;
use krait_proto::transport::Route;

use super::game::{Arena, Game};
use super::{Counters, Credentials, Room};
use crate::net::Arrivals;
use crate::settings::Settings;
use crate::sim::simulation::Simulation;
use crate::sim::world::World;

/// It does what the server's loop does to a [`Room`], a step at a time.
pub struct InMemoryRoom {
    room: Room,
    arrivals: [Arrivals; 1],
}

/// How full one seat's queues are.
#[derive(Clone, Copy, Debug, Default)]
pub struct Occupancy {
    pub queued_message_bytes: usize,
    pub queued_inputs: usize,
    pub baselines: usize,
}

impl InMemoryRoom {
    /// `settings` must have passed their check. The first tick played is the one after `start_tick`.
    pub fn new(settings: &Settings, credentials: Credentials, seed: u64, start_tick: u64) -> Self {
        let room = Room::new(settings, credentials, seed, start_tick, None);
        Self::around(room)
    }

    /// The same with a game, from tick 0.
    pub fn with_game(settings: &Settings, credentials: Credentials, seed: u64, game: Box<dyn Game>) -> Self {
        Self::around(Room::new(settings, credentials, seed, 0, Some(game)))
    }

    pub(crate) fn around(room: Room) -> Self {
        Self { arrivals: [room.network.new_arrivals()], room }
    }

    /// Hands the room one datagram.
    pub fn receive(&mut self, now: Duration, from: Route, datagram: &[u8]) {
        self.arrivals[0].push(from, datagram);
        self.room.receive(now, &mut self.arrivals);
    }

    /// Runs the key exchanges that are due, and plays a tick.
    pub fn tick(&mut self, now: Duration) {
        self.tick_with(now, |_, _| {});
    }

    /// The same, with `command` called just before the game's own [`Game::tick`], if there is a game.
    pub fn tick_with(&mut self, now: Duration, command: impl FnOnce(&mut dyn Game, &mut Arena)) {
        while let Some(exchange) = self.room.network.start_exchange() {
            self.room.network.finish_exchange(now, exchange.run());
        }
        self.room.tick_with(now, &mut |_| {}, command);
    }

    /// The room's game.
    pub fn game(&self) -> Option<&dyn Game> {
        self.room.host.as_ref().map(|host| &**host.game)
    }

    /// What that game has published.
    pub fn published(&self) -> Option<&GameState> {
        self.room.game_state()
    }

    /// Takes the datagrams that the room has made since the last call, shard by shard in no fixed order.
    pub fn take_outgoing(&mut self) -> Vec<(Route, Vec<u8>)> {
        let outgoing = Mutex::new(Vec::new());
        self.room.network.send(|datagrams| {
            let copies = datagrams.iter().map(|(to, datagram)| (to, datagram.to_vec()));
            outgoing.lock().expect("nothing panics with the lock").extend(copies);
            datagrams.clear();
        });
        outgoing.into_inner().expect("nothing panics with the lock")
    }

    /// The world after the last tick.
    pub fn world(&self) -> &World {
        &self.room.simulation.world
    }

    /// For setting a scene.
    pub fn simulation_mut(&mut self) -> &mut Simulation {
        &mut self.room.simulation
    }

    /// Sets the wall clock, by which join tokens expire.
    pub fn set_unix_time(&mut self, unix_s: u64) {
        self.room.set_unix_time(unix_s);
    }

    /// Tells the room how long its last tick took.
    pub fn report_work(&mut self, work: Duration) {
        self.room.report_work(work);
    }

    /// Forgets the events so far.
    pub fn retire_events(&mut self) {
        self.room.retire_events(self.room.events().len());
    }

    /// Says goodbye to everyone, and refuses newcomers.
    pub fn close(&mut self) {
        self.room.close();
    }

    /// Tells everyone to dial again, as the server does once it has saved the room.
    pub fn close_for_restart(&mut self) {
        self.room.close_for_restart();
    }

    /// Whether the server would stop now.
    pub fn is_over(&self) -> bool {
        self.room.is_over()
    }

    /// Takes from `wanted` what needs no restart.
    pub fn reconfigure(&mut self, wanted: &Settings) {
        self.room.reconfigure(self.room.settings.with_live_changes(wanted));
    }

    /// What the room has counted so far.
    pub fn counters(&self) -> Counters {
        self.room.counters()
    }

    /// One for each seat that is taken.
    pub fn occupancy(&self) -> impl Iterator<Item = Occupancy> {
        let occupancy = |id| {
            let (link, client) = (self.room.network.report(id)?, &self.room.network.get(id)?.state);
            let (queued_message_bytes, queued_inputs) = (link.queued_message_bytes, link.queued_inputs);
            Some(Occupancy { queued_message_bytes, queued_inputs, baselines: client.viewer.baselines_held() })
        };
        self.room
            .players
            .seats
            .iter()
            .map(move |(_, seat)| seat.connection().and_then(occupancy).unwrap_or_default())
    }
}

impl Deref for InMemoryRoom {
    type Target = Room;

    fn deref(&self) -> &Room {
        &self.room
    }
}

impl DerefMut for InMemoryRoom {
    fn deref_mut(&mut self) -> &mut Room {
        &mut self.room
    }
}
