//! What happens to those in the room: joining, resuming, their messages, their deaths, and leaving.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;
use std::time::Duration;

use krait_proto::bits::Malformed;
use krait_proto::message::{
    Codec, Join, MAX_CUSTOM_BYTES, PlayerName, ResumeKey, SKINS, Say, SeatState, ToClient, ToServer, Welcome,
    Who,
};
use krait_proto::rules::RulesExt;
use krait_proto::snapshot::Version;
use krait_proto::text::{MAX_CHAT_CHARS, make_plain};
use krait_proto::transport::{ConnectionId, Reason, random_bytes};
use krait_proto::{PlayerId, Role};
use subtle::ConstantTimeEq;

use super::bans::Subject;
use super::chat::{self, Allowance};
use super::client::{Client, Clients};
use super::gate::{Candidate, Credentials, Gate};
use super::hud_updates::news_of;
use super::lives::{Life, RespawnQueue};
use super::seats::{Presence, Seat, Seats};
use super::{Event, Player};
use crate::net::NewConnection;
use crate::replication::{Camera, Viewer};
use crate::settings::Settings;
use crate::sim::Frame;
use crate::sim::simulation::Simulation;
use crate::sim::world::Death;

/// While this much waits to be sent to a client, its own messages wait too, since they may ask for more.
const MAX_BACKLOG_BYTES: usize = 4096;
/// How long no snake can kill that of a player who is back from a restart.
const GRACE_MS: u32 = 2000;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Admissions {
    pub joins: u64,
    pub refusals: u64,
    pub peak_players: u64,
}

/// A client's first messages.
struct Request {
    join: Join,
    version: Version,
}

pub(super) struct Players {
    pub gate: Gate,
    pub events: Vec<Event>,
    pub admissions: Admissions,
    pub codec: Codec,
    pub seats: Seats,
    pub respawns: RespawnQueue,
    /// Lines of chat that are within their speakers' rates, until the tick passes them on.
    pub said: Vec<(Arc<Player>, Say)>,
    /// How many lines and notices have been passed on. A new connection gets those after that.
    pub chat_lines: u64,
    /// From one of a client's lines to the next. `None` in a room without chat.
    pub chat_interval: Option<Duration>,
    resume_window: Duration,
    /// After this many, an idle player gives way in a full room.
    idle_ticks: Option<u64>,
    /// When to look whether a seat is still away.
    absences: BinaryHeap<Reverse<(Duration, usize)>>,
}

impl Players {
    /// It has no seats until [`Self::configure`].
    pub fn new(credentials: &Credentials) -> Self {
        Self {
            gate: Gate::new(credentials),
            events: Vec::new(),
            admissions: Admissions::default(),
            codec: Codec::default(),
            seats: Seats::default(),
            respawns: RespawnQueue::default(),
            said: Vec::new(),
            chat_lines: 0,
            chat_interval: None,
            resume_window: Duration::ZERO,
            idle_ticks: None,
            absences: BinaryHeap::new(),
        }
    }

    pub fn configure(&mut self, settings: &Settings, simulation: &Simulation, clients: &mut Clients) {
        self.seats.resize(settings, simulation.roster());
        self.seats.idle.tick = simulation.world.tick();
        self.chat_interval = settings.chat.then(|| chat::line_interval(settings));
        self.resume_window = Duration::from_millis(settings.network.resume_ms.into());
        self.idle_ticks =
            Some(settings.rules.ticks(settings.network.idle_ms).into()).filter(|&ticks| ticks > 0);
        self.apply_mutes(clients);
    }

    /// Seats a new connection or refuses it. Its first message must ask to join. `ask_game` has the last word on a
    /// newcomer, and changes nothing.
    pub fn admit(
        &mut self,
        mut new: NewConnection,
        is_busy: bool,
        clients: &mut Clients,
        simulation: &mut Simulation,
        ask_game: impl FnOnce(&Player, &mut Self, &mut Clients, &mut Simulation) -> Result<(), Reason>,
    ) {
        let request = match self.read_request(&mut new, simulation.world.frame()) {
            Ok(request) => request,
            Err(reason) => return self.refuse(new, reason, clients),
        };
        let resumed = request.join.resume.and_then(|key| self.seat_to_resume(key));
        if let Some(stale) = new.replaces.filter(|&stale| Some(stale) != resumed) {
            self.dismiss(stale, Reason::Replaced, clients, simulation);
        }
        if let Some(number) = resumed {
            return self.resume(number, new, &request, clients, simulation);
        }
        let admitted =
            self.gate.check(&request.join, new.address(), is_busy, &self.seats).and_then(|candidate| {
                let idler = self.seat_to_free(candidate.player.role)?;
                ask_game(&candidate.player, self, clients, simulation)?;
                self.gate.let_in(&candidate)?;
                idler.into_iter().for_each(|number| self.dismiss(number, Reason::Idle, clients, simulation));
                Ok(candidate)
            });
        match admitted {
            Ok(candidate) => self.join(candidate, new, &request, clients, simulation.world.frame()),
            Err(reason) => self.refuse(new, reason, clients),
        }
    }

    /// Who must give way for a newcomer, if anyone must.
    fn seat_to_free(&self, role: Role) -> Result<Option<usize>, Reason> {
        match (self.seats.shortage(role), self.idle_ticks) {
            (0, _) => Ok(None),
            (1, Some(ticks)) if role == Role::Player => {
                self.seats.idle.longest(ticks).map(Some).ok_or(Reason::Full)
            }
            _ => Err(Reason::Full),
        }
    }

    fn read_request(&mut self, new: &mut NewConnection, frame: Frame) -> Result<Request, Reason> {
        let as_join = |message| if let ToServer::Join(join) = message { Some(join) } else { None };
        let as_offer = |message| if let ToServer::Offer(newest) = message { Some(newest) } else { None };
        let join = new.take_message(&mut self.codec, as_join).ok_or(Reason::ProtocolError)?;
        let version = Version::newest_up_to(new.take_message(&mut self.codec, as_offer).unwrap_or(1));
        let needed = Version::oldest_for(frame.rules()).max(self.gate.oldest_version);
        if version < needed {
            return Err(Reason::WrongVersion { client: version as u16, server: needed as u16 });
        }
        Ok(Request { join, version })
    }

    fn refuse(&mut self, new: NewConnection, reason: Reason, clients: &mut Clients) {
        self.admissions.refusals += 1;
        clients.refuse(new, reason);
    }

    fn join(
        &mut self,
        Candidate { player, .. }: Candidate,
        new: NewConnection,
        request: &Request,
        clients: &mut Clients,
        frame: Frame,
    ) {
        let number = self.seats.vacancy(player.role);
        // The seat's number, then 96 secret bits.
        let mut resume_key: ResumeKey = random_bytes();
        resume_key[..4].copy_from_slice(&(number as u32).to_le_bytes());
        let player = Arc::new(player);
        let presence =
            Presence::Connected(clients.seat(new, number, self.client(number, request, Camera::default())));
        let (skin, life) = (request.join.skin % SKINS, Life::default());
        let may_chat = self.may_chat(&player);
        let (state, chat_allowance) = (SeatState { may_chat, ..SeatState::default() }, Allowance::default());
        self.seats.take(Seat {
            player: player.clone(),
            presence,
            resume_key,
            skin,
            life,
            watching: None,
            state,
            chat_allowance,
        });
        self.welcome(number, request.version, clients, frame);
        self.respawns.request(number, &mut self.seats, frame);
        self.admissions.joins += 1;
        self.admissions.peak_players = self.admissions.peak_players.max(self.seats.players() as u64);
        self.events.push(Event::Joined { player });
    }

    fn client(&self, number: usize, request: &Request, camera: Camera) -> Client {
        let viewer = Viewer::new(request.version, request.join.verify, camera);
        Client {
            slot: self.seats.slot_of(number),
            turns: 0,
            game_revision: 0,
            chat_lines: self.chat_lines,
            viewer,
        }
    }

    fn seat_to_resume(&self, key: ResumeKey) -> Option<usize> {
        let number = u32::from_le_bytes([key[0], key[1], key[2], key[3]]) as usize;
        bool::from(self.seats.get(number)?.resume_key.ct_eq(&key)).then_some(number)
    }

    fn resume(
        &mut self,
        number: usize,
        new: NewConnection,
        request: &Request,
        clients: &mut Clients,
        simulation: &mut Simulation,
    ) {
        if let Some(slot) = self.seats.slot_of(number)
            && let Some(Seat { presence: Presence::Away { awaited: true, .. }, .. }) = self.seats.get(number)
        {
            let last_tick = simulation.world.tick() + u64::from(simulation.world.rules().ticks(GRACE_MS));
            simulation.world.modifiers_mut().set_grace(slot, last_tick);
            simulation.set_autopilot(slot, false);
        }
        let frame = simulation.world.frame();
        // The old connection may still be open here, if the client gave up on it first.
        let camera = self.hang_up(number, Reason::Replaced, clients);
        let id = clients.seat(new, number, self.client(number, request, camera));
        let Some(seat) = self.seats.get_mut(number) else { return };
        seat.presence = Presence::Connected(id);
        self.events.push(Event::Resumed { player: seat.player.clone() });
        let news = seat.life.death.map(|(death, tick)| news_of(&death, tick, request.version));
        self.welcome(number, request.version, clients, frame);
        // The news of a death, or the request to respawn, may have been lost with the old connection.
        news.into_iter().flatten().for_each(|message| self.tell(number, &message, clients));
    }

    fn welcome(&mut self, number: usize, version: Version, clients: &mut Clients, frame: Frame) {
        let Some(seat) = self.seats.get(number) else { return };
        let (Player { id: player, name, role, .. }, rules) = (&*seat.player, frame.rules().clone());
        let welcome =
            Welcome { player: *player, name: name.to_string(), role: *role, rules, resume: seat.resume_key };
        let state = seat.state;
        if version != Version::One {
            self.tell(number, &ToClient::PayloadVersion(version as u8), clients);
        }
        self.tell(number, &ToClient::Welcome(welcome), clients);
        if state != SeatState::default() {
            self.tell(number, &ToClient::SeatState(state), clients);
        }
    }

    /// Tells the client too, if `change` makes a difference.
    pub fn update_state(
        &mut self,
        number: usize,
        clients: &mut Clients,
        change: impl FnOnce(&mut SeatState),
    ) {
        let Some(Seat { state, .. }) = self.seats.get_mut(number) else { return };
        let before = *state;
        change(state);
        if *state != before {
            let (message, is_held) = (ToClient::SeatState(*state), state.held);
            self.seats.idle.set_running(number, !is_held);
            self.tell(number, &message, clients);
        }
    }

    fn may_chat(&self, player: &Player) -> bool {
        self.chat_interval.is_some()
            && !Subject::all_of(player).iter().any(|subject| self.gate.muted.contains(subject))
    }

    /// Call it when the list of mutes has changed.
    pub fn apply_mutes(&mut self, clients: &mut Clients) {
        let seats =
            Vec::from_iter(self.seats.iter().map(|(number, seat)| (number, self.may_chat(&seat.player))));
        for (number, may_chat) in seats {
            self.update_state(number, clients, |state| state.may_chat = may_chat);
        }
    }

    /// The payload version of a seat's client, while that is connected.
    pub fn version_of(&self, number: usize, clients: &Clients) -> Option<Version> {
        Some(clients.get(self.seats.get(number)?.connection()?)?.state.viewer.version())
    }

    /// Queues a message that must arrive, if the seat is connected.
    pub fn tell(&mut self, number: usize, message: &ToClient, clients: &mut Clients) {
        let connection = self.seats.get(number).and_then(Seat::connection).and_then(|id| clients.get_mut(id));
        connection.into_iter().for_each(|connection| connection.tell(message, &mut self.codec));
    }

    /// Tells a seat what `player` is called.
    fn introduce(&mut self, player: PlayerId, number: usize, clients: &mut Clients) {
        let name = self.seats.player(player).map_or("", |player| player.name.as_str()).to_owned();
        self.tell(number, &ToClient::PlayerName(PlayerName { player, name }), clients);
    }

    /// Acts on the messages that a connection has received.
    pub fn read_messages(&mut self, id: ConnectionId, clients: &mut Clients, simulation: &mut Simulation) {
        while let Some(connection) =
            clients.get_mut(id).filter(|client| client.queued_bytes() < MAX_BACKLOG_BYTES)
            && let Some(message) = connection.next_message(&mut self.codec).transpose()
        {
            let number = connection.seat;
            if message
                .and_then(|message| self.obey(number, message, clients, simulation.world.frame()))
                .is_err()
            {
                self.expel(id, clients, simulation);
            }
        }
    }

    fn obey(
        &mut self,
        number: usize,
        message: ToServer,
        clients: &mut Clients,
        frame: Frame,
    ) -> Result<(), Malformed> {
        // A client asks for names by itself.
        if !matches!(message, ToServer::WhoIs(_)) {
            self.seats.idle.reset(number);
        }
        let Some(seat) = self.seats.get_mut(number) else { return Ok(()) };
        match message {
            ToServer::Join(_) => return Err(Malformed("a second request to join")),
            ToServer::Respawn(()) => self.respawns.request(number, &mut self.seats, frame),
            ToServer::WhoIs(player) => self.introduce(player, number, clients),
            ToServer::Follow(snake) if seat.player.role == Role::Spectator || seat.state.held => {
                seat.watching = snake
            }
            ToServer::Custom(bytes) if bytes.len() > MAX_CUSTOM_BYTES => {
                return Err(Malformed("a message is too long"));
            }
            ToServer::Custom(bytes) => {
                self.events.push(Event::Message { player: seat.player.clone(), bytes })
            }
            ToServer::Say(Say { team_only, text }) => {
                let (text, interval) =
                    (make_plain(&text, MAX_CHAT_CHARS), self.chat_interval.filter(|_| seat.state.may_chat));
                match interval {
                    _ if text.is_empty() => {}
                    Some(interval) if seat.chat_allowance.spend_line(clients.now(), interval) => {
                        self.said.push((seat.player.clone(), Say { team_only, text }))
                    }
                    Some(_) => self.tell(number, &chat::notice("You are sending too fast."), clients),
                    None => self.tell(number, &chat::notice("You cannot chat here."), clients),
                }
            }
            ToServer::Follow(_) | ToServer::Offer(_) => {}
        }
        Ok(())
    }

    pub fn respawn(&mut self, simulation: &mut Simulation) {
        self.respawns.spawn_due(&mut self.seats, simulation);
    }

    /// Tells the victim and the killer of a death in this tick, where they are players.
    pub fn announce_death(&mut self, death: &Death, frame: Frame, clients: &mut Clients) {
        let &Death { victim, killer, cause, score, .. } = death;
        let [victim_player, killer_player] =
            [Some(victim), killer].map(|who| self.seats.player(who?.player?).cloned());
        if let Some(player) = victim_player.clone()
            && let Some(seat) = self.tell_of(victim, killer, (death, frame.tick()), clients)
        {
            seat.life.end(*death, frame);
            seat.watching = killer.map(|killer| killer.snake);
            let (at, killer_snake) = (death.at.into(), killer.map(|killer| killer.snake));
            self.events.push(Event::Died {
                player,
                killer: killer_player.clone(),
                cause,
                score,
                at,
                killer_snake,
            });
        }
        if let Some((killer, player)) = killer.zip(killer_player)
            && let Some(seat) = self.tell_of(killer, Some(victim), (death, frame.tick()), clients)
        {
            seat.life.kills = seat.life.kills.saturating_add(1);
            let score = frame.snake(killer.snake.slot).score;
            self.events.push(Event::Killed { player, victim: victim_player, score });
        }
    }

    /// Sends `party` the `other` party's name and then the news of a death.
    fn tell_of(
        &mut self,
        party: Who,
        other: Option<Who>,
        (death, tick): (&Death, u64),
        clients: &mut Clients,
    ) -> Option<&mut Seat> {
        let number = self.seats.seat_of(party.snake.slot)?;
        if let Some(other) = other.and_then(|other| other.player) {
            self.introduce(other, number, clients);
        }
        let news = self.version_of(number, clients).map(|version| news_of(death, tick, version));
        news.into_iter().flatten().for_each(|message| self.tell(number, &message, clients));
        self.seats.get_mut(number)
    }

    /// Closes a seat's connection, if that is still open. Gives where it last looked.
    pub fn hang_up(&mut self, number: usize, reason: Reason, clients: &mut Clients) -> Camera {
        let camera = self.seats.get(number).and_then(|seat| match seat.presence {
            Presence::Connected(id) => clients.close(id, reason).map(|client| client.viewer.camera),
            Presence::Away { camera, .. } => Some(camera),
        });
        camera.unwrap_or_default()
    }

    /// Frees a seat, and ends its snake.
    pub fn dismiss(
        &mut self,
        number: usize,
        reason: Reason,
        clients: &mut Clients,
        simulation: &mut Simulation,
    ) {
        self.hang_up(number, reason, clients);
        let Some(seat) = self.seats.release(number) else { return };
        self.respawns.cancel(number);
        self.seats.slot_of(number).into_iter().for_each(|slot| simulation.set_autopilot(slot, false));
        let slot = self.seats.slot_of(number).filter(|&slot| simulation.world.frame().is_alive(slot));
        let score = slot.map_or(0, |slot| simulation.world.retire(slot).score);
        self.events.push(Event::Left { player: seat.player, reason: reason.without_words(), score });
    }

    /// Dismisses a client that has broken the protocol.
    pub fn expel(&mut self, id: ConnectionId, clients: &mut Clients, simulation: &mut Simulation) {
        let Some(number) = clients.get(id).map(|connection| connection.seat) else { return };
        clients.count_protocol_error(id);
        self.dismiss(number, Reason::ProtocolError, clients, simulation);
    }

    /// Deals with the seats whose connections have `ended`, and frees those that have been away too long.
    pub fn drop_connections(
        &mut self,
        ended: impl Iterator<Item = (usize, Reason)>,
        clients: &mut Clients,
        simulation: &mut Simulation,
    ) {
        let now = clients.now();
        while let Some(&Reverse((until, number))) = self.absences.peek()
            && until <= now
        {
            self.absences.pop();
            let is_overdue =
                |seat: &Seat| matches!(seat.presence, Presence::Away { until, .. } if until <= now);
            if self.seats.get(number).is_some_and(is_overdue) {
                self.dismiss(number, Reason::TimedOut, clients, simulation);
            }
        }
        for (number, reason) in ended {
            if reason != Reason::TimedOut {
                self.dismiss(number, reason, clients, simulation);
                continue;
            }
            let camera = self.hang_up(number, reason, clients);
            self.keep_seat(number, now + self.resume_window, camera, false);
        }
    }

    /// Keeps a seat that has no connection. See [`Presence::Away`].
    pub fn keep_seat(&mut self, number: usize, until: Duration, camera: Camera, awaited: bool) {
        self.seats
            .get_mut(number)
            .into_iter()
            .for_each(|seat| seat.presence = Presence::Away { until, camera, awaited });
        self.absences.push(Reverse((until, number)));
    }
}
