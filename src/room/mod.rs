//! The room: datagrams and the time go in, datagrams come out. It owns no socket and reads no clock.

mod admission;
mod bans;
mod broadcast;
mod census;
mod chat;
mod client;
mod control;
mod counters;
mod departures;
mod directory;
mod event;
pub mod game;
mod gate;
mod hud_updates;
mod idle;
mod in_memory;
mod lives;
mod load_shedder;
mod players;
mod published;
mod saved;
mod seats;

use std::time::Duration;

use krait_proto::message::{ChatLine, GameState, Say};
use krait_proto::snapshot::Version;
use krait_proto::text::{MAX_CHAT_CHARS, make_plain};
use krait_proto::token::VerifyingKey;
use krait_proto::transport::Reason;

pub(crate) use bans::MAX_BANS;
pub use bans::{Ban, Subject};
pub(crate) use census::Census;
pub use control::ControlError;
pub use counters::{Counters, Traffic};
pub use event::{Event, Player};
pub use gate::Credentials;
pub use in_memory::InMemoryRoom;
pub use load_shedder::Strain;
pub(crate) use saved::SavedRoom;

use crate::net::{Arrivals, Network, Notice};
use crate::profile::Phase;
use crate::settings::Settings;
use crate::sim::Frame;
use crate::sim::simulation::Simulation;
use admission::{Admission, Context};
use broadcast::Broadcaster;
use client::Client;
use game::{Arena, Game, Host, RoomParts};
use hud_updates::HudUpdates;
use load_shedder::LoadShedder;
use players::Players;

/// One game and its clients.
pub struct Room {
    /// As they are now, after any changes.
    settings: Settings,
    simulation: Simulation,
    admission: Admission,
    players: Players,
    network: Network<Client>,
    hud: HudUpdates,
    broadcaster: Broadcaster,
    shedder: LoadShedder,
    /// `None` without a game.
    host: Option<Host>,
    /// When a draining room stops whoever is still in it.
    drain_deadline: Option<Duration>,
    is_suspended: bool,
}

impl Room {
    /// `settings` must have passed their check. The first tick played is the one after `start_tick`.
    pub(crate) fn new(
        settings: &Settings,
        credentials: Credentials,
        seed: u64,
        start_tick: u64,
        game: Option<Box<dyn Game>>,
    ) -> Self {
        let make = if game.is_some() { Simulation::for_game } else { Simulation::new };
        let mut room = Self::around(make(settings, seed, start_tick), settings, credentials);
        room.host = game.map(|game| Host::start(game, settings, room.parts()));
        room
    }

    /// With nobody in it, and no game yet.
    fn around(simulation: Simulation, settings: &Settings, credentials: Credentials) -> Self {
        let mut room = Self {
            settings: settings.clone(),
            admission: Admission::default(),
            players: Players::new(&credentials),
            network: Network::new(settings, credentials.key),
            hud: HudUpdates::default(),
            broadcaster: Broadcaster::new(simulation.world.frame()),
            shedder: LoadShedder::new(settings.rules.tick_rate),
            host: None,
            drain_deadline: None,
            is_suspended: false,
            simulation,
        };
        room.players.configure(settings, &room.simulation, &mut room.network);
        room.hud.configure(settings);
        room.admission.configure(settings);
        room
    }

    fn parts(&mut self) -> RoomParts<'_> {
        RoomParts::of(&mut self.simulation, &mut self.players, &mut self.network, &mut self.hud)
    }

    /// Takes settings that have passed their check, and differ only in what [can change live](Settings::with_live_changes).
    pub(crate) fn reconfigure(&mut self, settings: Settings) {
        let Self { simulation, players, network, hud, host, .. } = self;
        let changes = simulation.resize(&settings);
        if let Some(host) = host {
            host.follow_roster(&changes, RoomParts::of(simulation, players, network, hud));
        }
        network.reconfigure(&settings);
        players.configure(&settings, simulation, network);
        hud.configure(&settings);
        self.admission.configure(&settings);
        self.settings = settings;
    }

    /// With a key, newcomers need a token.
    pub(crate) fn set_token_key(&mut self, key: Option<VerifyingKey>) {
        self.players.gate.set_token_key(key);
    }

    /// As they are now, after any changes.
    pub(crate) fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Takes in datagrams. Whatever they hold, it cannot fail: a bad one is counted and dropped.
    pub(crate) fn receive(&mut self, now: Duration, arrivals: &mut [Arrivals]) {
        let is_busy = self.strain() == Strain::Busy;
        let Self { simulation, admission, players, network, hud, host, .. } = self;
        network.receive((now, simulation.world.tick()), arrivals, |network, notice| match notice {
            Notice::Connected(new) => {
                let host = host.as_mut();
                admission
                    .admit(new, &mut Context { simulation, players, clients: network, hud, host, is_busy })
            }
            Notice::Messages(id) => players.read_messages(id, network, simulation),
            Notice::BadInputs(id) => players.expel(id, network, simulation),
        });
    }

    /// Plays one tick on what has been received, and seals its snapshots. `lap` hears of each phase as it ends.
    pub(crate) fn tick(&mut self, now: Duration, lap: &mut impl FnMut(Phase)) {
        self.tick_with(now, lap, |_, _| {});
    }

    /// `command` is called with the game, if there is one.
    fn tick_with(
        &mut self,
        now: Duration,
        lap: &mut impl FnMut(Phase),
        command: impl FnOnce(&mut dyn Game, &mut Arena),
    ) {
        self.apply_inputs(now);
        self.admit_waiting();
        lap(Phase::Receive);
        self.simulation.world.prepare_for(self.network.connections());
        self.simulation.step(lap);
        self.players.seats.idle.tick = self.simulation.world.tick();
        if self.host.is_none() {
            self.players.respawn(&mut self.simulation);
        }
        lap(Phase::Spawns);
        self.pass_on_chat(now);
        let Self { simulation, players, network, hud, broadcaster, shedder, host, .. } = self;
        let frame = simulation.world.frame();
        frame.deaths().iter().for_each(|death| players.announce_death(death, frame, network));
        if let Some(host) = host {
            host.play(RoomParts::of(simulation, players, network, hud), lap, command);
        }
        let frame = simulation.world.frame();
        hud.update(frame, &players.seats);
        lap(Phase::Announce);
        broadcaster.send_snapshots(frame, &players.seats, hud, shedder.strain(), network);
        players.drop_connections(broadcaster.ended(), network, simulation);
        lap(Phase::Replicate);
    }

    fn apply_inputs(&mut self, now: Duration) {
        let Self { simulation, players, network, .. } = self;
        let rules = simulation.world.rules().clone();
        network.start_tick(now, simulation.world.tick() + 1, &rules, |seat, input| {
            let Some(slot) = players.seats.slot_of(seat) else { return };
            if simulation.world.steer(slot, input.steering) {
                players.seats.idle.reset(seat);
            }
            input.claim.into_iter().for_each(|pellet| simulation.world.claim(slot, pellet));
        });
    }

    fn admit_waiting(&mut self) {
        let is_busy = self.strain() == Strain::Busy;
        let Self { simulation, admission, players, network: clients, hud, host, .. } = self;
        admission.admit_waiting(&mut Context {
            simulation,
            players,
            clients,
            hud,
            host: host.as_mut(),
            is_busy,
        });
    }

    fn pass_on_chat(&mut self, now: Duration) {
        let Self { simulation, players, network, hud, host, .. } = self;
        for (player, Say { team_only, mut text }) in std::mem::take(&mut players.said) {
            if let Some(host) = host {
                let parts = RoomParts::of(simulation, players, network, hud);
                text =
                    make_plain(&host.filter_chat(&player, text, parts).unwrap_or_default(), MAX_CHAT_CHARS);
            }
            let Some(number) = players.seats.find(player.id).filter(|_| !text.is_empty()) else { continue };
            let team = players.seats.get(number).and_then(|seat| seat.state.team).filter(|_| team_only);
            let line = ChatLine {
                player: Some(player.id),
                name: player.name.to_string(),
                team_only,
                text: text.clone(),
            };
            if team_only && team.is_none() {
                players.tell(number, &chat::notice("You have no team."), network);
            } else if let Err(why) = hud.chat.spend(player.address, now) {
                players.tell(number, &chat::notice(why), network);
            } else {
                players.chat_lines = hud.chat.post(line, team, &mut players.codec);
                players.events.push(Event::Chat { player, team_only, text });
            }
        }
    }

    /// What its game has published, if it has one.
    pub(crate) fn game_state(&self) -> Option<&GameState> {
        self.host.as_ref().map(|_| &self.hud.game.state)
    }

    /// The world after the last tick.
    pub(crate) fn frame(&self) -> Frame<'_> {
        self.simulation.world.frame()
    }

    /// For what drives the room: to read into, to send from, and to run key exchanges for.
    pub(crate) fn network(&mut self) -> &mut Network<impl Send + use<>> {
        &mut self.network
    }

    /// Sets the wall clock, by which join tokens and bans expire.
    pub(crate) fn set_unix_time(&mut self, unix_s: u64) {
        self.players.gate.unix_s = unix_s;
    }

    /// Tells the room how long its last tick took, so that it can shed load.
    pub(crate) fn report_work(&mut self, work: Duration) {
        self.shedder.observe(work);
    }

    /// Forgets the oldest events, which have been handed out. Call it after each tick, or they pile up.
    pub(crate) fn retire_events(&mut self, count: usize) {
        let Self { simulation, players, network, hud, host, .. } = self;
        if let Some(host) = host {
            host.note_retiring(count, RoomParts::of(simulation, players, network, hud));
        }
        players.events.drain(..count);
    }

    /// Says goodbye to everyone, and refuses newcomers.
    pub(crate) fn close(&mut self) {
        self.drain();
        self.admission.refuse_waiting(Reason::Shutdown, &mut self.network);
        for seat in Vec::from_iter(self.players.seats.iter().map(|(number, _)| number)) {
            self.players.dismiss(seat, Reason::Shutdown, &mut self.network, &mut self.simulation);
        }
    }

    /// Tells everyone to dial again, for the seat that they have in the room as it has been saved.
    pub(crate) fn close_for_restart(&mut self) {
        self.admission.refuse_waiting(Reason::Restarting, &mut self.network);
        for seat in Vec::from_iter(self.players.seats.iter().map(|(number, _)| number)) {
            // A client of the first release dials again only after a timeout.
            let is_old = self.players.version_of(seat, &self.network) == Some(Version::One);
            self.players.hang_up(
                seat,
                if is_old { Reason::TimedOut } else { Reason::Restarting },
                &mut self.network,
            );
        }
    }

    /// Whether it has been suspended, or has drained.
    pub(crate) fn is_over(&self) -> bool {
        let time_is_up = self.drain_deadline.is_some_and(|deadline| self.network.now() >= deadline);
        self.is_suspended || (self.is_draining() && (self.player_count() == 0 || time_is_up))
    }

    pub(crate) fn is_suspended(&self) -> bool {
        self.is_suspended
    }

    pub(crate) fn counters(&self) -> Counters {
        let (admissions, received) = (&self.admission, self.network.received());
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
