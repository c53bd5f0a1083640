//! What happens to those in the room: their messages, their deaths, and leaving.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;
use std::time::Duration;

use krait_proto::bits::Malformed;
use krait_proto::message::{Codec, MAX_CUSTOM_BYTES, PlayerName, Say, SeatState, ToClient, ToServer, Who};
use krait_proto::rules::RulesExt;
use krait_proto::snapshot::Version;
use krait_proto::text::{MAX_CHAT_CHARS, make_plain};
use krait_proto::transport::{ConnectionId, Reason};
use krait_proto::{PlayerId, Role};

use super::bans::Subject;
use super::chat;
use super::client::Clients;
use super::departures::Departures;
use super::gate::{Credentials, Gate};
use super::hud_updates::news_of;
use super::lives::RespawnQueue;
use super::seats::{Presence, Seat, Seats};
use super::{Event, Player};
use crate::replication::Camera;
use crate::settings::Settings;
use crate::sim::Frame;
use crate::sim::simulation::Simulation;
use crate::sim::world::Death;

pub(super) struct Players {
    pub gate: Gate,
    pub events: Vec<Event>,
    pub departures: Departures,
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
    /// When to look whether a seat is still away.
    absences: BinaryHeap<Reverse<(Duration, usize)>>,
}

impl Players {
    /// It has no seats until [`Self::configure`].
    pub fn new(credentials: &Credentials) -> Self {
        Self {
            gate: Gate::new(credentials),
            events: Vec::new(),
            departures: Departures::default(),
            codec: Codec::default(),
            seats: Seats::default(),
            respawns: RespawnQueue::default(),
            said: Vec::new(),
            chat_lines: 0,
            chat_interval: None,
            resume_window: Duration::ZERO,
            absences: BinaryHeap::new(),
        }
    }

    pub fn configure(&mut self, settings: &Settings, simulation: &Simulation, clients: &mut Clients) {
        self.seats.resize(settings, simulation.roster());
        self.seats.idle.tick = simulation.world.tick();
        self.chat_interval = settings.chat.then(|| chat::line_interval(settings));
        self.resume_window = Duration::from_millis(settings.network.resume_ms.into());
        self.apply_mutes(clients);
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

    pub fn may_chat(&self, player: &Player) -> bool {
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
        while let Some(connection) = clients.get_mut(id)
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
        let Some(silence) = self.seats.get(number).map(|seat| seat.silence(clients)) else { return };
        self.hang_up(number, reason, clients);
        let Some(seat) = self.seats.release(number) else { return };
        self.respawns.cancel(number);
        self.seats.slot_of(number).into_iter().for_each(|slot| simulation.set_autopilot(slot, false));
        let slot = self.seats.slot_of(number).filter(|&slot| simulation.world.frame().is_alive(slot));
        let score = slot.map_or(0, |slot| simulation.world.retire(slot).score);
        // A living snake counts as having died when its player was last heard, or leaving would beat dying.
        let (tick, rules) = (simulation.world.tick(), simulation.world.rules());
        let delay = Duration::from_millis(rules.respawn_delay_ms.into()).saturating_sub(silence);
        let respawn_tick =
            slot.map_or(seat.life.respawn_tick, |_| tick + u64::from(rules.ticks(delay.as_millis() as u32)));
        self.departures.note_wait(seat.identity, respawn_tick, tick);
        self.departures.note_reason(seat.resume_key, reason);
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
