//! What becomes of a new connection: it gets its seat back, gets a new one, or is refused.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use krait_proto::message::{Join, ResumeKey, SKINS, SeatState, ToClient, ToServer, Welcome};
use krait_proto::rules::RulesExt;
use krait_proto::snapshot::Version;
use krait_proto::transport::{Reason, Source, random_bytes};
use krait_proto::{Name, Role};
use subtle::ConstantTimeEq;

use super::chat::Allowance;
use super::client::{Client, Clients};
use super::directory::Identity;
use super::game::{Host, RoomParts};
use super::hud_updates::{HudUpdates, news_of};
use super::lives::Life;
use super::players::Players;
use super::seats::{Presence, Seat, Seats};
use super::{Event, Player};
use crate::net::NewConnection;
use crate::replication::{Camera, Viewer};
use crate::settings::Settings;
use crate::sim::simulation::Simulation;

/// How long no snake can kill that of a player who is back from a restart.
const GRACE_MS: u32 = 2000;
/// A client sends some 20 datagrams in this time. A seat that has been silent for it gives way to its own player.
const STALE_AFTER: Duration = Duration::from_secs(1);
/// Beyond this many, a newcomer is judged at once, as if a seat that has been silent for less were still in use.
const MAX_WAITING: usize = 1024;

#[derive(Default)]
pub(super) struct Admission {
    pub joins: u64,
    pub refusals: u64,
    pub peak_players: u64,
    /// Each waits, for at most [`STALE_AFTER`], to see whether a seat with its identity is still in use.
    waiting: Vec<(Applicant, Identity)>,
    /// After this many, an idle player gives way in a full room.
    idle_ticks: Option<u64>,
    seats_per_address: usize,
    trusted_addresses: Vec<IpAddr>,
}

/// The rest of the room, which an admission reads and changes.
pub(super) struct Context<'a> {
    pub simulation: &'a mut Simulation,
    pub players: &'a mut Players,
    pub clients: &'a mut Clients,
    pub hud: &'a mut HudUpdates,
    pub host: Option<&'a mut Host>,
    pub is_busy: bool,
}

/// A new connection, with its first messages.
struct Applicant {
    connection: NewConnection,
    join: Join,
    version: Version,
    since: Duration,
}

/// What is known of the seats that have an applicant's identity.
#[derive(Clone, Copy, PartialEq, Eq)]
enum OwnSeat {
    /// There is none, or each has been heard from since the applicant came.
    NoneStale,
    Stale(usize),
    TooEarlyToTell,
}

enum Verdict {
    Seat(Player, Identity),
    Wait(Identity),
}

impl Admission {
    pub fn configure(&mut self, settings: &Settings) {
        self.idle_ticks =
            Some(settings.rules.ticks(settings.network.idle_ms).into()).filter(|&ticks| ticks > 0);
        self.seats_per_address = settings.network.connections_per_address.into();
        self.trusted_addresses.clone_from(&settings.trusted_addresses);
    }

    /// A connection's first message must ask to join.
    pub fn admit(&mut self, mut connection: NewConnection, room: &mut Context) {
        for (earlier, _) in
            self.waiting.extract_if(.., |(earlier, _)| earlier.connection.address() == connection.address())
        {
            room.clients.refuse(earlier.connection, Reason::Replaced);
        }
        let (join, version) = match read_request(&mut connection, room) {
            Ok(request) => request,
            Err(reason) => return self.refuse(connection, reason, room.clients),
        };
        let resumed = join.resume.and_then(|key| seat_with_key(&room.players.seats, key));
        let removal =
            join.resume.filter(|_| resumed.is_none()).and_then(|key| room.players.departures.removal(key));
        if let Some(stale) = connection.replaces.filter(|&stale| Some(stale) != resumed) {
            room.dismiss(stale, Reason::Replaced);
        }
        let applicant = Applicant { connection, join, version, since: room.clients.now() };
        match (resumed, removal) {
            (Some(number), _) => room.resume(number, applicant),
            (None, Some(reason)) => self.refuse(applicant.connection, reason, room.clients),
            (None, None) => self.consider(applicant, room),
        }
    }

    /// Call it once a tick.
    pub fn admit_waiting(&mut self, room: &mut Context) {
        let is_decided = |(applicant, identity): &mut (Applicant, Identity)| {
            room.own_seat(applicant, identity) != OwnSeat::TooEarlyToTell
        };
        for (applicant, _) in Vec::from_iter(self.waiting.extract_if(.., is_decided)) {
            self.consider(applicant, room);
        }
    }

    pub fn refuse_waiting(&mut self, reason: Reason, clients: &mut Clients) {
        self.waiting.drain(..).for_each(|(applicant, _)| clients.refuse(applicant.connection, reason));
    }

    fn consider(&mut self, applicant: Applicant, room: &mut Context) {
        match self.judge(&applicant, room) {
            Ok(Verdict::Seat(player, identity)) => {
                let is_shared = player.account.is_none() && self.is_trusted(&player);
                room.join(player, identity, is_shared, applicant);
                self.joins += 1;
                self.peak_players = self.peak_players.max(room.players.seats.players() as u64);
            }
            Ok(Verdict::Wait(identity)) => self.waiting.push((applicant, identity)),
            Err(reason) => self.refuse(applicant.connection, reason, room.clients),
        }
    }

    /// It changes nothing unless the verdict is a seat. Then one is free.
    fn judge(&self, applicant: &Applicant, room: &mut Context) -> Result<Verdict, Reason> {
        let Players { gate, seats, .. } = &mut *room.players;
        let mut candidate =
            gate.check(&applicant.join, applicant.connection.address(), room.is_busy, seats)?;
        let (player, seats) = (&mut candidate.player, &room.players.seats);
        let identity = Identity::of(player);
        // Strangers at one address share the default name, so it counts only when the answer would be a refusal.
        let is_anonymous = player.account.is_none() && player.name == Name::default();
        let needs_a_seat = seats.shortage(player.role) > 0 || self.is_at_address_limit(player, None, seats);
        let own = if is_anonymous && !needs_a_seat {
            OwnSeat::NoneStale
        } else {
            room.own_seat(applicant, &identity)
        };
        let stale = match own {
            OwnSeat::TooEarlyToTell if self.waiting.len() < MAX_WAITING => {
                return Ok(Verdict::Wait(identity));
            }
            OwnSeat::Stale(number) => Some(number),
            _ => None,
        };
        let leaving = stale.and_then(|number| seats.get(number)).map(|seat| &*seat.player);
        if self.is_at_address_limit(player, leaving, seats) {
            return Err(Reason::TooManyFromAddress);
        }
        let gives_way = match stale {
            Some(number) => Some((number, Reason::Replaced)),
            None => self.idle_seat(player.role, seats)?.map(|number| (number, Reason::Idle)),
        };
        if player.account.is_none() {
            player.name = seats.directory.free_name(player, leaving);
        }
        if let Some(host) = &mut room.host {
            host.admit(player, RoomParts::of(room.simulation, room.players, room.clients, room.hud))?;
        }
        room.players.gate.let_in(&candidate)?;
        gives_way.into_iter().for_each(|(number, reason)| room.dismiss(number, reason));
        Ok(Verdict::Seat(candidate.player, identity))
    }

    fn is_trusted(&self, player: &Player) -> bool {
        Source::of(player.address, &self.trusted_addresses) == Source::Trusted
    }

    fn is_at_address_limit(&self, player: &Player, leaving: Option<&Player>, seats: &Seats) -> bool {
        !self.is_trusted(player)
            && seats.directory.count_from(player.address, leaving) >= self.seats_per_address
    }

    /// Who must give way for a newcomer, if anyone must.
    fn idle_seat(&self, role: Role, seats: &Seats) -> Result<Option<usize>, Reason> {
        match (seats.shortage(role), self.idle_ticks) {
            (0, _) => Ok(None),
            (1, Some(ticks)) if role == Role::Player => {
                seats.idle.longest(ticks).map(Some).ok_or(Reason::Full)
            }
            _ => Err(Reason::Full),
        }
    }

    fn refuse(&mut self, connection: NewConnection, reason: Reason, clients: &mut Clients) {
        self.refusals += 1;
        clients.refuse(connection, reason);
    }
}

fn read_request(connection: &mut NewConnection, room: &mut Context) -> Result<(Join, Version), Reason> {
    let Players { codec, gate, .. } = room.players;
    let as_join = |message| if let ToServer::Join(join) = message { Some(join) } else { None };
    let as_offer = |message| if let ToServer::Offer(newest) = message { Some(newest) } else { None };
    let join = connection.take_message(codec, as_join).ok_or(Reason::ProtocolError)?;
    let version = Version::newest_up_to(connection.take_message(codec, as_offer).unwrap_or(1));
    let needed = Version::oldest_for(room.simulation.world.rules()).max(gate.oldest_version);
    if version < needed {
        return Err(Reason::WrongVersion { client: version as u16, server: needed as u16 });
    }
    Ok((join, version))
}

fn seat_with_key(seats: &Seats, key: ResumeKey) -> Option<usize> {
    let number = u32::from_le_bytes([key[0], key[1], key[2], key[3]]) as usize;
    bool::from(seats.get(number)?.resume_key.ct_eq(&key)).then_some(number)
}

impl Context<'_> {
    fn own_seat(&self, applicant: &Applicant, identity: &Identity) -> OwnSeat {
        let seats = &self.players.seats;
        let silences = seats.directory.seats_of(identity).filter_map(|number| {
            let seat = seats.get(number).filter(|seat| seat.player.role == applicant.join.role)?;
            Some((seat.silence(self.clients), number))
        });
        match silences.max() {
            Some((silence, number)) if silence >= STALE_AFTER => OwnSeat::Stale(number),
            Some((silence, _)) if silence > self.clients.now().saturating_sub(applicant.since) => {
                OwnSeat::TooEarlyToTell
            }
            _ => OwnSeat::NoneStale,
        }
    }

    fn dismiss(&mut self, number: usize, reason: Reason) {
        self.players.dismiss(number, reason, self.clients, self.simulation);
    }

    fn join(&mut self, player: Player, identity: Identity, shares_address: bool, applicant: Applicant) {
        let (number, version, skin) =
            (self.players.seats.vacancy(player.role), applicant.version, applicant.join.skin);
        // The seat's number, then 96 secret bits.
        let mut resume_key: ResumeKey = random_bytes();
        resume_key[..4].copy_from_slice(&(number as u32).to_le_bytes());
        let mut life = Life::default();
        if player.role == Role::Player {
            life.respawn_tick =
                self.players.departures.take_wait(&identity, shares_address, self.simulation.world.tick());
        }
        let player = Arc::new(player);
        let seat = Seat {
            player: player.clone(),
            identity,
            presence: self.connect(number, applicant, Camera::default()),
            resume_key,
            skin: skin % SKINS,
            life,
            watching: None,
            state: SeatState { may_chat: self.players.may_chat(&player), ..SeatState::default() },
            chat_allowance: Allowance::default(),
        };
        self.players.seats.take(seat);
        self.welcome(number, version);
        self.players.respawns.request(number, &mut self.players.seats, self.simulation.world.frame());
        self.players.events.push(Event::Joined { player });
    }

    fn resume(&mut self, number: usize, applicant: Applicant) {
        let (seats, world) = (&self.players.seats, &mut self.simulation.world);
        if let Some(slot) = seats.slot_of(number)
            && let Some(Seat { presence: Presence::Away { awaited: true, .. }, .. }) = seats.get(number)
        {
            let last_tick = world.tick() + u64::from(world.rules().ticks(GRACE_MS));
            world.modifiers_mut().set_grace(slot, last_tick);
            self.simulation.set_autopilot(slot, false);
        }
        // The old connection may still be open here, if the client gave up on it first.
        let (camera, version) =
            (self.players.hang_up(number, Reason::Replaced, self.clients), applicant.version);
        let presence = self.connect(number, applicant, camera);
        let Some(seat) = self.players.seats.get_mut(number) else { return };
        seat.presence = presence;
        self.players.events.push(Event::Resumed { player: seat.player.clone() });
        let news = seat.life.death.map(|(death, tick)| news_of(&death, tick, version));
        self.welcome(number, version);
        // The news of a death, or the request to respawn, may have been lost with the old connection.
        news.into_iter().flatten().for_each(|message| self.players.tell(number, &message, self.clients));
    }

    fn connect(&mut self, number: usize, applicant: Applicant, camera: Camera) -> Presence {
        let client = Client {
            slot: self.players.seats.slot_of(number),
            turns: 0,
            game_revision: 0,
            chat_lines: self.players.chat_lines,
            viewer: Viewer::new(applicant.version, applicant.join.verify, camera),
        };
        Presence::Connected(self.clients.seat(applicant.connection, number, client))
    }

    fn welcome(&mut self, number: usize, version: Version) {
        let Some(seat) = self.players.seats.get(number) else { return };
        let (Player { id: player, name, role, .. }, rules) =
            (&*seat.player, self.simulation.world.rules().clone());
        let welcome =
            Welcome { player: *player, name: name.to_string(), role: *role, rules, resume: seat.resume_key };
        let messages = [
            (version != Version::One).then_some(ToClient::PayloadVersion(version as u8)),
            Some(ToClient::Welcome(welcome)),
            (seat.state != SeatState::default()).then_some(ToClient::SeatState(seat.state)),
        ];
        messages.iter().flatten().for_each(|message| self.players.tell(number, message, self.clients));
    }
}
