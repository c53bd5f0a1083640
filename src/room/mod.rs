//! The room: datagrams and the time go in, datagrams come out. It owns no socket and reads no clock.

mod broadcast;
mod census;
mod client;
mod control;
mod counters;
mod event;
mod gate;
mod hud_updates;
mod in_memory;
mod lives;
mod load_shedder;
mod players;
mod seats;

use std::time::Duration;

use krait_proto::transport::Reason;

pub(crate) use census::Census;
pub use control::ControlError;
pub use counters::{Counters, Traffic};
pub use event::{Event, Player};
pub use gate::Credentials;
pub use in_memory::InMemoryRoom;
pub use load_shedder::Strain;

use crate::net::{Arrivals, Network, Notice};
use crate::profile::Phase;
use crate::settings::Settings;
use crate::sim::Frame;
use crate::sim::simulation::Simulation;
use broadcast::Broadcaster;
use client::Client;
use hud_updates::HudUpdates;
use load_shedder::LoadShedder;
use players::Players;

/// One game and its clients.
pub struct Room {
    simulation: Simulation,
    players: Players,
    network: Network<Client>,
    hud: HudUpdates,
    broadcaster: Broadcaster,
    shedder: LoadShedder,
}

impl Room {
    /// `settings` must have passed their check. The first tick played is the one after `start_tick`.
    pub(crate) fn new(settings: &Settings, credentials: Credentials, seed: u64, start_tick: u64) -> Self {
        let simulation = Simulation::new(settings, seed, start_tick);
        Self {
            players: Players::new(settings, &credentials, simulation.bots()),
            network: Network::new(settings, credentials.key),
            hud: HudUpdates::new(settings),
            broadcaster: Broadcaster::new(simulation.world.frame()),
            shedder: LoadShedder::new(settings.rules.tick_rate),
            simulation,
        }
    }

    /// Takes in datagrams. Whatever they hold, it cannot fail: a bad one is counted and dropped.
    pub(crate) fn receive(&mut self, now: Duration, arrivals: &mut [Arrivals]) {
        let Self { simulation, players, network, shedder, .. } = self;
        network.receive((now, simulation.world.tick()), arrivals, |network, notice| match notice {
            Notice::Connected(new) => {
                players.admit(new, shedder.strain() == Strain::Busy, network, simulation)
            }
            Notice::Messages(id) => players.read_messages(id, network, simulation),
            Notice::BadInputs(id) => players.expel(id, network, simulation),
        });
    }

    /// Plays one tick on what has been received, and seals its snapshots. `lap` hears of each phase as it ends.
    pub(crate) fn tick(&mut self, now: Duration, lap: &mut impl FnMut(Phase)) {
        self.apply_inputs(now);
        lap(Phase::Receive);
        let Self { simulation, players, network, hud, broadcaster, shedder } = self;
        simulation.world.prepare_for(network.connections());
        simulation.step(lap);
        players.respawn(simulation);
        lap(Phase::Spawns);
        let frame = simulation.world.frame();
        players.announce_deaths(frame, network);
        hud.update(frame, players.seats());
        lap(Phase::Announce);
        broadcaster.send_snapshots(frame, players.seats(), hud, shedder.strain(), network);
        players.drop_connections(broadcaster.ended(), network, simulation);
        lap(Phase::Replicate);
    }

    fn apply_inputs(&mut self, now: Duration) {
        let Self { simulation, players, network, .. } = self;
        let rules = simulation.world.rules().clone();
        network.start_tick(now, simulation.world.tick() + 1, &rules, |seat, input| {
            let Some(slot) = players.seats().slot_of(seat) else { return };
            simulation.world.steer(slot, input.steering);
            input.claim.into_iter().for_each(|pellet| simulation.world.claim(slot, pellet));
        });
    }

    /// The world after the last tick.
    pub(crate) fn frame(&self) -> Frame<'_> {
        self.simulation.world.frame()
    }

    /// For what drives the room: to read into, to send from, and to run key exchanges for.
    pub(crate) fn network(&mut self) -> &mut Network<impl Send + use<>> {
        &mut self.network
    }

    /// Sets the wall clock, by which join tokens expire.
    pub(crate) fn set_unix_time(&mut self, unix_s: u64) {
        self.players.gate.unix_s = unix_s;
    }

    /// Tells the room how long its last tick took, so that it can shed load.
    pub(crate) fn report_work(&mut self, work: Duration) {
        self.shedder.observe(work);
    }

    /// Forgets the oldest events, which have been handed out. Call it after each tick, or they pile up.
    pub(crate) fn retire_events(&mut self, count: usize) {
        self.players.events.drain(..count);
    }

    /// Says goodbye to everyone, and refuses newcomers.
    pub(crate) fn close(&mut self) {
        self.drain();
        for seat in Vec::from_iter(self.players.seats().iter().map(|(number, _)| number)) {
            self.players.dismiss(seat, Reason::Shutdown, &mut self.network, &mut self.simulation);
        }
    }

    pub(crate) fn counters(&self) -> Counters {
        let (admissions, received) = (self.players.admissions, self.network.received());
        let (snapshots_sent, traffic) = self.broadcaster.totals();
        Counters {
            degraded_ticks: self.shedder.degraded_ticks(),
            peak_players: admissions.peak_players,
            joins: admissions.joins,
            refusals: admissions.refusals,
            snapshots_sent,
            datagrams_received: received.datagrams,
            bytes_received: received.bytes,
            rejected: received.rejected,
            traffic,
        }
    }

    /// A look at the room for its statistics. Links are sampled in turn, from `next_seat` on.
    pub(crate) fn census(&self, next_seat: &mut usize) -> Census {
        Census::of(self, next_seat)
    }
}
