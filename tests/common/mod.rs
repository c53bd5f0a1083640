//! The real room and real clients, joined by an in-memory network under a simulated clock.
//!
//! Every snapshot that any client decodes is compared with the world as it was in that tick.
//! `KRAIT_SEED=7 cargo test` plays every scenario with that seed in place of its own.

#![allow(dead_code, reason = "each test binary uses its own part")]

mod peer;
mod truth;

use std::net::SocketAddr;
use std::rc::Rc;
use std::time::Duration;

use krait_proto::client::{Options, Status};
use krait_proto::geometry::IVec2;
use krait_proto::link_emulator::Conditions;
use krait_proto::snapshot::Version;
use krait_proto::transport::{Reason, Route, ServerKey};
use krait_proto::{Heading, SnakeId, Steering};
use krait_server::game::Game;
use krait_server::internals::{Credentials, InMemoryRoom, TickClock, state_file::State};
use krait_server::recording::Recorder;
use krait_server::sim::world::{Owner, Placement, World};
use krait_server::{Event, Settings};

pub use peer::Peer;
pub use truth::Truth;

/// Clients run four frames to a tick of the default rate.
pub const STEP: Duration = Duration::from_nanos(1_000_000_000 / 240 + 1);
/// The wall clock at the start.
pub const UNIX_START_S: u64 = 1_800_000_000;

pub const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

pub fn chosen_seed() -> Option<u64> {
    std::env::var("KRAIT_SEED").ok().map(|text| text.parse().expect("KRAIT_SEED is a number"))
}

/// A small room with bots and food.
pub fn room_of(bots: u32, world: u32) -> Settings {
    let mut settings = Settings::default();
    (settings.bots, settings.world, settings.max_players, settings.threads) = (bots, world, 32, Some(1));
    settings
}

/// The food, the long snakes and the crowding of the benchmark's full room, in a smaller world.
pub fn full_room(world: u32) -> Settings {
    let mut settings = room_of(world * world / 512_000, world);
    (settings.arena.food, settings.arena.spawn_score) = (Some(world * world / 10_000), 1000);
    settings
}

/// A room with no bots and no food, in which to set a scene.
pub fn empty_room() -> Settings {
    let mut settings = room_of(0, 16_000);
    settings.arena.food = Some(0);
    settings
}

pub fn named(name: &str) -> Options {
    let mut options = Options::named(name.parse().unwrap());
    options.verify = true;
    options
}

pub struct Sim {
    pub seed: u64,
    pub now: Duration,
    pub settings: Settings,
    pub room: InMemoryRoom,
    /// A client is known by its place here.
    pub peers: Vec<Peer>,
    /// All that the room has reported, oldest first.
    pub events: Vec<Event>,
    /// What the room sent to addresses that no peer has.
    pub strays: Vec<(Route, Vec<u8>)>,
    /// Until then the server neither reads nor ticks.
    pub stalled_until: Duration,
    /// How long the room is told that each tick took.
    pub tick_work: Duration,
    pub dropped_ticks: u64,
    /// The newest payload version that clients offer, from the next one to dial.
    pub version: Version,
    /// Told of each tick.
    pub recorder: Option<Recorder>,
    /// The server's keys.
    pub credentials: Credentials,
    /// When the present run of the server began, or `None` while there is none. Its own clock counts from then.
    started_at: Option<Duration>,
    tick_clock: TickClock,
    addresses_used: u32,
}

impl Sim {
    pub fn new(settings: Settings, seed: u64) -> Self {
        Self::with(settings, seed, Credentials { key: ServerKey::generate(), token_key: None }, 0)
    }

    pub fn with(settings: Settings, seed: u64, credentials: Credentials, start_tick: u64) -> Self {
        let seed = chosen_seed().unwrap_or(seed);
        println!("KRAIT_SEED={seed}");
        settings.check().unwrap();
        Self {
            seed,
            now: Duration::ZERO,
            room: InMemoryRoom::new(&settings, credentials.clone(), seed, start_tick),
            credentials,
            started_at: Some(Duration::ZERO),
            peers: Vec::new(),
            events: Vec::new(),
            strays: Vec::new(),
            stalled_until: Duration::ZERO,
            tick_work: Duration::ZERO,
            dropped_ticks: 0,
            version: Version::NEWEST,
            recorder: None,
            tick_clock: TickClock::new(settings.rules.tick_rate, settings.network.catch_up_ticks),
            addresses_used: 0,
            settings,
        }
    }

    pub fn world(&self) -> &World {
        self.room.world()
    }

    /// One that nobody has used. It is only a label: nothing here opens a socket.
    pub fn new_address(&mut self) -> SocketAddr {
        self.addresses_used += 1;
        SocketAddr::from(((10 << 24 | self.addresses_used).to_be_bytes(), 4000))
    }

    /// Adds a client that starts to dial, with `link` in both directions.
    pub fn dial(&mut self, options: Options, link: Conditions) -> usize {
        let (address, seed) = (self.new_address(), self.seed << 16 | self.peers.len() as u64);
        self.peers.push(Peer::new((options, self.version), address, link, seed, self.now));
        self.peers.len() - 1
    }

    /// Adds a client, and runs until it has a snapshot or is refused.
    pub fn enter(&mut self, options: Options, link: Conditions) -> usize {
        let peer = self.dial(options, link);
        self.run_until(ms(20_000), "an answer to joining", |sim| {
            let session = &sim.peers[peer].session;
            session.view().is_some() || session.status() == Status::Closed
        });
        peer
    }

    /// Adds a player on a perfect link.
    pub fn join(&mut self, name: &str) -> usize {
        let peer = self.enter(named(name), Conditions::default());
        assert_eq!(self.peers[peer].session.status(), Status::Joined, "{:?}", self.peers[peer].events);
        peer
    }

    /// The client's snake in the world, if it has one.
    pub fn snake(&self, peer: usize) -> Option<SnakeId> {
        let (snakes, player) = (self.world().frame(), self.peers[peer].session.player()?);
        let slot = snakes.living().find(|&slot| snakes.owner(slot).player == Some(player))?;
        Some(snakes.snake(slot).id)
    }

    /// Swaps a living player's snake for a solid one that lies straight behind `head`, and goes straight on.
    /// The old one leaves its pellets where it was.
    pub fn put(&mut self, peer: usize, head: [i32; 2], heading: Heading, score: u32) -> SnakeId {
        let slot = self.snake(peer).expect("a living snake").slot;
        let owner = self.world().frame().owner(slot);
        // Inputs that are already on their way would turn the new snake.
        self.peers[peer].session.steer(Steering::new(heading, false));
        self.run(ms(400));
        if self.world().frame().is_alive(slot) {
            self.room.simulation_mut().world.retire(slot);
        }
        self.place(slot, owner, Placement { head: IVec2::from(head), heading, score, ghost: false })
    }

    /// Puts a snake that goes straight on into a vacant slot.
    pub fn place(&mut self, slot: u32, owner: Owner, placement: Placement) -> SnakeId {
        let arena = self.room.simulation_mut();
        arena.world.steer(slot, Steering::new(placement.heading, false));
        arena.world.place(slot, owner, placement)
    }

    /// Places a solid snake of nobody's in the `number`th player's slot from the last.
    pub fn prop(&mut self, number: u32, head: [i32; 2], heading: Heading, score: u32) -> SnakeId {
        let slot = self.world().frame().slots() - 1 - number;
        self.place(
            slot,
            Owner::default(),
            Placement { head: IVec2::from(head), heading, score, ghost: false },
        )
    }

    /// Why each of those who have left did so, in order.
    pub fn departures(&self) -> Vec<Reason> {
        let reason =
            |event: &Event| if let Event::Left { reason, .. } = event { Some(*reason) } else { None };
        self.events.iter().filter_map(reason).collect()
    }

    /// Ends the server without a word to the clients. What they send from now on is lost.
    pub fn crash(&mut self) {
        self.started_at = None;
    }

    /// Starts a new room in place of the one that there was.
    pub fn restart(&mut self, credentials: Credentials) {
        let room = InMemoryRoom::new(&self.settings, credentials.clone(), self.seed ^ self.world().tick(), 0);
        self.credentials = credentials;
        self.start(room);
    }

    /// Ends the server as SIGTERM does with `--state`, and gives the file.
    pub fn save(&mut self) -> Vec<u8> {
        let file = State::of(&mut self.room, Some(&self.credentials.key)).unwrap().encode();
        self.room.close_for_restart();
        self.deliver(0);
        self.crash();
        file
    }

    /// Starts the server from a file that [`Self::save`] gave.
    pub fn take_up(&mut self, file: &[u8]) {
        self.take_up_with(file, None).unwrap();
    }

    /// The same for a room with a game. An error says why the file was refused.
    pub fn take_up_with(&mut self, file: &[u8], game: Option<Box<dyn Game>>) -> Result<(), String> {
        self.start(State::decode(file)?.into_memory(&self.settings, self.credentials.token_key, game)?);
        Ok(())
    }

    /// Saves the room, and takes it up after `pause`.
    pub fn deploy(&mut self, pause: Duration) {
        let file = self.save();
        self.run(pause);
        self.take_up(&file);
    }

    /// Runs for `time` with the server's machine asleep: it hears nothing, and its clock stands still.
    pub fn sleep(&mut self, time: Duration) {
        let (started_at, asleep_at) = (self.started_at.take(), self.now);
        self.run(time);
        self.started_at = started_at.map(|start| start + (self.now - asleep_at));
    }

    fn start(&mut self, room: InMemoryRoom) {
        (self.room, self.started_at) = (room, Some(self.now));
        self.tick_clock = TickClock::new(self.settings.rules.tick_rate, self.settings.network.catch_up_ticks);
    }

    fn server_time(&self) -> Duration {
        self.now - self.started_at.expect("the server runs")
    }

    /// Hands the room a datagram at once.
    pub fn inject(&mut self, from: impl Into<Route>, datagram: &[u8]) {
        self.room.receive(self.server_time(), from.into(), datagram);
    }

    /// Moves the clock on by [`STEP`]: the room plays what ticks are due, then each client has a frame.
    pub fn step(&mut self) {
        self.now += STEP;
        if self.started_at.is_none() {
            self.peers.iter_mut().for_each(|peer| while peer.up.receive(self.now).is_some() {});
        } else if self.now >= self.stalled_until {
            let due = self.tick_clock.take_due(self.server_time());
            self.dropped_ticks += due.dropped;
            (0..due.ticks).for_each(|_| self.tick());
        }
        self.peers.iter_mut().for_each(|peer| peer.frame(self.now));
    }

    /// Runs until the room has played one more tick.
    pub fn run_tick(&mut self) {
        let tick = self.world().tick();
        while self.world().tick() == tick {
            self.step();
        }
    }

    pub fn run(&mut self, time: Duration) {
        self.run_with(time, |_| {});
    }

    /// Calls `each` after every step.
    pub fn run_with(&mut self, time: Duration, mut each: impl FnMut(&mut Self)) {
        let end = self.now + time;
        while self.now < end {
            self.step();
            each(self);
        }
    }

    /// Gives the time that it took, and fails past `limit`.
    #[track_caller]
    pub fn run_until(
        &mut self,
        limit: Duration,
        what: &str,
        mut done: impl FnMut(&mut Self) -> bool,
    ) -> Duration {
        let start = self.now;
        while !done(self) {
            assert!(self.now - start < limit, "waited {limit:?} for {what} (seed {})", self.seed);
            self.step();
        }
        self.now - start
    }

    /// As the server's loop does it: the socket is read just before the tick.
    fn tick(&mut self) {
        let server_time = self.server_time();
        self.room.set_unix_time(UNIX_START_S + self.now.as_secs());
        for peer in &mut self.peers {
            while let Some((from, datagram)) = peer.up.receive(self.now) {
                self.room.receive(server_time, from.into(), &datagram);
            }
        }
        let before_tick = self.room.events().len();
        self.room.tick(server_time);
        self.room.report_work(self.tick_work);
        if let Some(recorder) = &mut self.recorder {
            recorder.wait_for_writer();
            recorder.after_tick(&self.room).unwrap();
        }
        self.deliver(before_tick);
    }

    /// Sends what the last tick made. Its own events start at `first_event`.
    pub fn deliver(&mut self, first_event: usize) {
        let truth = Rc::new(Truth::of(self.room.world(), &self.room.events()[first_event..]));
        self.events.extend_from_slice(self.room.events());
        self.room.retire_events();
        for (to, datagram) in self.room.take_outgoing() {
            match self.peers.iter_mut().find(|peer| peer.address == to.peer) {
                Some(peer) => peer.down.send(self.now, (to.peer, truth.clone()), &datagram),
                None => self.strays.push((to, datagram)),
            }
        }
    }
}
