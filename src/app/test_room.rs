//! A room and its clients in memory, for testing a game.

use std::any::Any;
use std::marker::PhantomData;
use std::net::{Ipv6Addr, SocketAddr};
use std::time::Duration;

use krait_proto::PlayerId;
use krait_proto::client::{Disconnect, Event, MAX_DATAGRAM_BYTES, Options, Scene, Session, Status};
use krait_proto::transport::ServerKey;

use super::ServerError;
use crate::room::game::{Arena, Game};
use crate::room::{Credentials, InMemoryRoom, Room};
use crate::server::threads;
use crate::settings::Settings;

/// The real room with a game in it, and real clients on perfect links, with no socket and no clock. It plays as fast
/// as it can, and the same calls give the same game on every run. Without a `seed` in the settings, that is 1.
///
/// A method that takes a [`PlayerId`] panics if that is not one that [`join`](Self::join) gave.
pub struct TestRoom<G> {
    room: InMemoryRoom,
    pool: rayon::ThreadPool,
    clients: Vec<TestClient>,
    game: PhantomData<G>,
}

struct TestClient {
    id: Option<PlayerId>,
    session: Session,
    is_online: bool,
}

/// Each is in a network of its own, so that no limit on one address applies. Nothing is sent to it.
fn address_of(client: usize) -> SocketAddr {
    (Ipv6Addr::from_bits(0x2001_0db8 << 96 | (client as u128) << 64 | 1), 4000).into()
}

impl<G: Game> TestRoom<G> {
    /// Starts the game. The settings' addresses, keys and files are not used.
    pub fn new(settings: Settings, game: G) -> Result<Self, ServerError> {
        settings.check()?;
        let pool = threads::pool_for(&settings).map_err(std::io::Error::other)?;
        let credentials = Credentials { key: ServerKey::generate(), token_key: None };
        let room = pool.install(|| {
            InMemoryRoom::with_game(&settings, credentials, settings.seed.unwrap_or(1), Box::new(game))
        });
        Ok(Self { room, pool, clients: Vec::new(), game: PhantomData })
    }

    /// The game.
    pub fn game(&self) -> &G {
        self.room.game().and_then(|game| (game as &dyn Any).downcast_ref()).expect("the room has that game")
    }

    /// The room, as the closure of [`Server::run`](crate::Server::run) has it, but with no events.
    pub fn room(&mut self) -> &mut Room {
        &mut self.room
    }

    /// Plays for that much of the game's time.
    pub fn run(&mut self, time: Duration) {
        let ticks = time.as_secs_f64() * f64::from(self.room.world().rules().tick_rate);
        (0..ticks.round() as u64).for_each(|_| self.command(|_, _| {}));
    }

    /// Plays one tick, and calls `command` just before the game's own [`Game::tick`]. Use it to set a scene, or to look.
    pub fn command<T: Send>(&mut self, command: impl FnOnce(&mut G, &mut Arena) -> T + Send) -> T {
        let (now, mut result) = (self.time_of(self.room.world().tick() + 1), None);
        let Self { room, clients, .. } = self;
        self.pool.install(|| {
            let mut datagram = [0; MAX_DATAGRAM_BYTES];
            for (index, client) in clients.iter_mut().enumerate() {
                while let Some(length) = client.session.transmit(now, &mut datagram) {
                    if client.is_online {
                        room.receive(now, address_of(index).into(), &datagram[..length]);
                    }
                }
            }
            room.tick_with(now, |game, arena| {
                result = (game as &mut dyn Any).downcast_mut().map(|game| command(game, arena));
            });
            room.retire_events();
            for (to, mut datagram) in room.take_outgoing() {
                let client = clients
                    .iter_mut()
                    .enumerate()
                    .find(|(index, client)| address_of(*index) == to.peer && client.is_online);
                client.into_iter().for_each(|(_, client)| client.session.receive(now, &mut datagram));
            }
        });
        result.expect("the room has that game")
    }

    /// Adds a player, and plays the few ticks until they have their first snapshot or are refused.
    ///
    /// It panics if `name` is not a [`Name`](krait_proto::Name).
    pub fn join(&mut self, name: &str) -> Result<PlayerId, Disconnect> {
        self.join_with(Options::named(name.parse().expect("a name")))
    }

    /// The same with any options, as for a spectator.
    pub fn join_with(&mut self, options: Options) -> Result<PlayerId, Disconnect> {
        self.clients.push(TestClient {
            id: None,
            session: Session::new(options, self.now()),
            is_online: true,
        });
        loop {
            self.command(|_, _| {});
            let client = self.clients.last_mut().expect("one has just been added");
            client.id = client.session.player();
            if let Some(id) = client.id.filter(|_| client.session.view().is_some()) {
                return Ok(id);
            }
            while client.session.status() == Status::Closed
                && let Some(event) = client.session.next_event()
            {
                if let Event::Disconnected(why) = event {
                    return Err(why);
                }
            }
        }
    }

    /// A player's client: to steer, respawn, chat, send messages, take events, or leave.
    pub fn client(&mut self, player: PlayerId) -> &mut Session {
        &mut self.find(player).session
    }

    /// What a player would be drawn now.
    pub fn scene(&mut self, player: PlayerId) -> &Scene {
        let now = self.now();
        self.client(player).scene(now)
    }

    /// Cuts a player's link, or mends it. Their client times out, dials again and resumes by itself.
    pub fn set_online(&mut self, player: PlayerId, is_online: bool) {
        self.find(player).is_online = is_online;
    }

    /// Equal for two rooms with the same snakes, pellets, teams, effects and boundary.
    pub fn state_hash(&self) -> u64 {
        self.room.world().state_hash()
    }

    fn find(&mut self, player: PlayerId) -> &mut TestClient {
        self.clients.iter_mut().find(|client| client.id == Some(player)).expect("a player who has joined")
    }

    fn now(&self) -> Duration {
        self.time_of(self.room.world().tick())
    }

    fn time_of(&self, tick: u64) -> Duration {
        Duration::from_secs(tick) / self.room.world().rules().tick_rate.into()
    }
}
