//! A real room, with four hostile clients and an honest one that must never notice them.

use std::net::SocketAddr;
use std::time::Duration;

use krait_proto::client::{Options, Session, Status};
use krait_proto::message::{Codec, Join, ResumeKey, ToClient, ToServer};
use krait_proto::text::{MAX_CHAT_CHARS, is_plain};
use krait_proto::token::{SigningKey, Token};
use krait_proto::transport::{Dialer, Link, MAX_DATAGRAM_BYTES, Route, ServerKey};
use krait_proto::{PlayerId, Role, SteeringMode};
use krait_server::game::{self, Arena, Brain, Effect};
use krait_server::internals::{Credentials, InMemoryRoom};
use krait_server::{Event, Settings};

use super::modes::{Royale, Teams};
use super::script::{self, Step};
use super::{client, peer};

const TICK: Duration = Duration::from_micros(16_667);
/// The most ticks and key exchanges that one input may cause.
const MAX_TICKS: u32 = 400;
const MAX_DIALS: u32 = 8;
const SIGNING_KEY: [u8; 32] = [1; 32];
pub(super) const SECRET_KEY: [u8; 32] = [2; 32];

// The bits of an input's first byte.
pub(super) const PIVOT: u8 = 1;
pub(super) const NEAR_WRAP: u8 = 2;
const TOKENS: u8 = 4;
pub(super) const HONEST_CLIENT: u8 = 8;
/// Either runs a game, with chat.
pub(super) const TEAMS: u8 = 16;
pub(super) const ROYALE: u8 = 32;

/// Each client has its own port, at one of four addresses. Nothing is ever sent there.
fn route(client: usize, place: u8) -> Route {
    let places = ["127.0.0.1", "127.0.0.2", "::1", "::ffff:127.0.0.2"];
    SocketAddr::new(places[usize::from(place % 4)].parse().unwrap(), client as u16).into()
}

#[derive(Default)]
struct HostileClient {
    dialer: Option<Dialer>,
    link: Option<Link>,
    place: u8,
    resume: Option<ResumeKey>,
}

pub(super) struct Game {
    pub room: InMemoryRoom,
    now: Duration,
    ticks: u32,
    dials: u32,
    signing_key: SigningKey,
    hostiles: [HostileClient; 4],
    /// Its port is the one after the hostile clients'.
    honest: Option<Session>,
    codec: Codec,
    /// What the room has told the first hostile client, as steps.
    pub recorded: Vec<u8>,
    /// Lines of chat that the room has passed on.
    pub lines: usize,
}

pub(super) fn settings(setup: u8) -> Settings {
    let mut settings = Settings::default();
    (settings.world, settings.bots, settings.threads) = (1600, 4, Some(1));
    (settings.max_players, settings.max_spectators) = (3, 1);
    settings.steering = if setup & PIVOT == 0 { SteeringMode::Free } else { SteeringMode::Pivot };
    settings.rules.respawn_delay_ms = 200;
    (settings.network.leaderboard_ms, settings.network.minimap_ms) = (300, 600);
    settings.network.connections_per_address = 2;
    settings.chat = setup & (TEAMS | ROYALE) != 0;
    (settings.game.max_bots, settings.game.countdown_seconds) = (2, 1);
    settings.check().unwrap();
    settings
}

pub(super) fn mode(setup: u8) -> Option<Box<dyn game::Game>> {
    match setup & (TEAMS | ROYALE) {
        0 => None,
        TEAMS => Some(Box::new(Teams::new(&settings(setup).game))),
        _ => Some(Box::new(Royale::new(&settings(setup).game))),
    }
}

/// Uses what the built-in games do not, so that seeds have some of everything.
fn add_extras(_: &mut dyn game::Game, arena: &mut Arena) {
    let Some(id) = arena.snakes().last().map(|snake| snake.id()) else { return };
    let time = Duration::from_secs(1);
    _ = match arena.tick() % 64 {
        4 => arena.add_bot(Brain::Wanderer).map(drop),
        8 => arena.place_pellet(arena.centre(), 3, 5),
        12 => arena.set_effect(id, Effect::Speed(1.5), time),
        16 => arena.set_effect(id, Effect::Magnet(9), time).and(arena.set_tag(id, *b"king")),
        20 => arena.set_data(b"own"),
        60 => arena.kill(id, "was unlucky"),
        _ => Ok(()),
    };
}

impl Game {
    pub fn new(setup: u8) -> Self {
        let settings = settings(setup);
        let token_key = (setup & TOKENS != 0).then(|| SigningKey::from_bytes(SIGNING_KEY).verifying_key());
        let credentials = Credentials { key: ServerKey::from_bytes(SECRET_KEY), token_key };
        let start_tick = if setup & NEAR_WRAP == 0 { 0 } else { u64::from(u32::MAX) - 20 };
        let mut game = Self::around(match mode(setup) {
            Some(mode) => InMemoryRoom::with_game(&settings, credentials, 1, mode),
            None => InMemoryRoom::new(&settings, credentials, 1, start_tick),
        });
        if setup & HONEST_CLIENT != 0 {
            let mut options = Options::default();
            (options.verify, options.token) = (true, Some(game.token(Role::Player, u8::MAX)));
            game.honest = Some(Session::new(options, game.now));
            (0..8).for_each(|_| game.tick(TICK));
        }
        game
    }

    pub fn around(room: InMemoryRoom) -> Self {
        let (now, ticks, dials, hostiles, honest, codec, recorded, lines) = Default::default();
        Self {
            room,
            now,
            ticks,
            dials,
            signing_key: SigningKey::from_bytes(SIGNING_KEY),
            hostiles,
            honest,
            codec,
            recorded,
            lines,
        }
    }

    /// The secret of a hostile client's seat.
    pub fn resume_key(&mut self, client: usize) -> &mut Option<ResumeKey> {
        &mut self.hostiles[client].resume
    }

    pub fn check_honest_client(&self) {
        if let Some(honest) = &self.honest {
            assert_eq!((honest.status(), honest.player()), (Status::Joined, Some(PlayerId(0))));
            assert_eq!(honest.stats().desyncs, 0);
        }
    }

    fn token(&self, role: Role, number: u8) -> String {
        let mut token = Token::new(number.into(), "Ada", role, self.room.boot_id(), number.into());
        token.nonce = [number; 16];
        self.signing_key.sign(&token).unwrap()
    }

    /// The argument's low two bits pick the client.
    pub fn play(&mut self, step @ (letter, argument, bytes): Step) {
        let (client, rest) = (usize::from(argument % 4), argument / 4);
        match letter {
            // Wait some ticks, or let them be a second apart so that links time out.
            b'w' => (0..=argument % 32).for_each(|_| self.tick(TICK)),
            b'W' => (0..=argument % 32).for_each(|_| self.tick(Duration::from_secs(1))),
            b'r' => self.send(client, &mut bytes.to_vec()),
            b'a' => self.hostiles[client].place = rest,
            b'd' => self.dial(client, rest, bytes),
            // Ask to join with what no mutation could guess: a signed token, and the last seat's secret.
            b'j' => {
                let role = if rest & 1 == 0 { Role::Player } else { Role::Spectator };
                let token = self.token(role, rest / 2).into_bytes();
                let join = Join { role, token, resume: self.hostiles[client].resume, ..Join::default() };
                let message = ToServer::Join(join).encode(&mut self.codec).to_vec();
                self.play((b'm', argument, &message));
                if self.room.game().is_some() {
                    let offer = ToServer::Offer(2).encode(&mut self.codec).to_vec();
                    self.play((b'm', argument, &offer));
                }
            }
            _ => {
                let link = self.hostiles[client].link.as_mut();
                if let Some(mut datagram) = link.and_then(|link| peer::play_step(link, self.now, step)) {
                    // It comes twice, as a replay would.
                    self.send(client, &mut datagram.clone());
                    self.send(client, &mut datagram);
                }
            }
        }
    }

    fn send(&mut self, client: usize, datagram: &mut [u8]) {
        self.room.receive(self.now, route(client, self.hostiles[client].place), datagram);
    }

    /// Shakes hands. A copy of one of the two Hellos, changed by `mask`, goes ahead of it.
    fn dial(&mut self, client: usize, tampered: u8, mask: &[u8]) {
        self.dials += 1;
        if self.dials > MAX_DIALS {
            return;
        }
        let dialer = Dialer::new(self.now, None, Duration::from_secs(10));
        self.hostiles[client].dialer = Some(dialer);
        for round in 0..2 {
            let (dialer, mut out) = (self.hostiles[client].dialer.as_mut(), [0; MAX_DATAGRAM_BYTES]);
            if let Some(Ok(Some(length))) = dialer.map(|dialer| dialer.poll(self.now, &mut out)) {
                if round == tampered % 2 && !mask.is_empty() {
                    let mut copy = out[..length].to_vec();
                    script::tamper(&mut copy, mask);
                    self.send(client, &mut copy);
                }
                self.send(client, &mut out[..length]);
            }
            self.tick(TICK);
        }
    }

    fn tick(&mut self, lasting: Duration) {
        self.ticks += 1;
        if self.ticks > MAX_TICKS {
            return;
        }
        self.now += lasting;
        let mut out = [0; MAX_DATAGRAM_BYTES];
        while let Some(length) = self.honest.as_mut().and_then(|honest| honest.transmit(self.now, &mut out)) {
            self.room.receive(self.now, route(self.hostiles.len(), 0), &out[..length]);
        }
        self.room.set_unix_time(self.now.as_secs());
        self.room.tick_with(self.now, add_extras);
        for event in self.room.events().to_vec() {
            match event {
                Event::Message { player, bytes, .. } => _ = self.room.send(player.id, &bytes),
                Event::Chat { text, .. } => {
                    assert!(!text.is_empty() && is_plain(&text, MAX_CHAT_CHARS), "{text:?}");
                    self.lines += 1;
                }
                _ => {}
            }
        }
        self.room.retire_events();

        for (to, mut datagram) in self.room.take_outgoing() {
            self.deliver(to.peer.port().into(), &mut datagram);
        }
    }

    fn deliver(&mut self, client: usize, datagram: &mut [u8]) {
        let Some(hostile) = self.hostiles.get_mut(client) else {
            return self.honest.as_mut().unwrap().receive(self.now, datagram);
        };
        if let Some(Ok(Some(link))) = hostile.dialer.as_mut().map(|dialer| dialer.receive(self.now, datagram))
        {
            (hostile.dialer, hostile.link) = (None, Some(link));
        }
        let Some(link) = &mut hostile.link else { return };
        peer::record_steps(link, self.now, datagram, |step @ (letter, _, bytes)| {
            match (letter == b'm').then(|| ToClient::decode(bytes, &mut self.codec).unwrap()).flatten() {
                Some(ToClient::Welcome(welcome)) => hostile.resume = Some(welcome.resume),
                Some(ToClient::ChatLine(line)) => assert!(is_plain(&line.text, MAX_CHAT_CHARS), "{line:?}"),
                _ => {}
            }
            if client == 0 {
                self.recorded.extend(script::write(&[step]));
            }
        });
    }
}

pub fn run(input: &[u8]) {
    let Some((&setup, input)) = input.split_first() else { return };
    let mut game = Game::new(setup);
    script::steps(input).for_each(|step| game.play(step));
    game.play((b'w', 3, &[]));
    game.check_honest_client();
}

pub fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    // What a real client says in such a room.
    for setup in [0, PIVOT | NEAR_WRAP] {
        let said = client::replies(&client::record(setup, Role::Player, 0, 30));
        let mut seed = [&[setup][..], &script::write(&[(b'd', 0, &[])])].concat();
        for step in script::steps(&said) {
            seed.extend(script::write(&[step, (b'w', 2, &[])][..1 + usize::from(step.0 == b'p')]));
        }
        seeds.push(seed);
    }
    // Each other kind of step, once.
    let join = |client: u8, rest: u8| script::write(&[(b'd', client, &[]), (b'j', client + 4 * rest, &[])]);
    let hello = [&b"\x80krait\0\x01"[..], &[7; 32], &[0; 88]].concat();
    let (inputs, wait): (Step, Step) = ((b'p', 0, &[9, 0, 1]), (b'w', 5, &[]));
    let endings: [&[Step]; 7] = [
        &[(b'r', 1, &hello), (b'd', 5, &[0; 60]), (b'x', 0, &[0, 1]), wait],
        &[(b'a', 4, &[]), inputs, wait, inputs, wait, inputs, wait],
        &[(b'W', 13, &[]), (b'd', 0, &[]), (b'j', 0, &[]), inputs, wait],
        &[(b'd', 1, &[]), (b'j', 85, &[]), (b'p', 1, &[]), (b'm', 1, &[3, 0]), (b'p', 1, inputs.2), wait],
        &[(b'm', 0, &[1]), (b'm', 0, &[2, 4, 0]), (b'm', 0, &[4, 1, 7]), inputs, (b'W', 31, &[])],
        &[(b'f', 0, b"\x80\x08\0\0\x80\x20\x01\x01\x7f\xa0\0abcd"), wait],
        &[(b'f', 0, b"\x80\x08\0\0\x7f\xe0\x02"), wait],
    ];
    for setup in [0, HONEST_CLIENT | TOKENS | PIVOT, HONEST_CLIENT | TEAMS] {
        let start = [&[setup][..], &join(0, 40), &script::write(&[inputs, wait, inputs, wait])].concat();
        seeds.extend(endings.map(|ending| [&start[..], &script::write(ending)].concat()));
    }
    seeds
}
