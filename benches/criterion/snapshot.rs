//! What a snapshot costs each end, in the full room and with no kernel in between.
#![allow(missing_docs, reason = "criterion's macros make public functions")]

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use krait_proto::client::{MAX_DATAGRAM_BYTES, Options, Session, SessionExt};
use krait_proto::snapshot::Version;
use krait_proto::transport::ServerKey;
use krait_server::SettingsFile;
use krait_server::internals::{Credentials, InMemoryRoom};

const CLIENTS: u16 = 200;
const TICK: Duration = Duration::from_nanos(1_000_000_000 / 60);

/// A room with clients that go straight on and respawn. A client's port is its place in the list.
struct Game {
    room: InMemoryRoom,
    clients: Vec<Session>,
    now: Duration,
}

impl Game {
    fn new(version: Version) -> Self {
        let file = SettingsFile::read(concat!(env!("CARGO_MANIFEST_DIR"), "/rooms/full.toml").as_ref());
        let mut settings = file.expect("the full room's settings").settings();
        settings.threads = Some(1);
        let credentials = Credentials { key: ServerKey::generate(), token_key: None };
        let mut clients =
            Vec::from_iter((0..CLIENTS).map(|_| Session::new(Options::default(), Duration::ZERO)));
        clients.iter_mut().for_each(|client| client.offer_only(version));
        Self { room: InMemoryRoom::new(&settings, credentials, 1, 0), clients, now: Duration::ZERO }
    }

    /// Gives the time that the room took, its world included, and that the clients took to receive.
    fn tick(&mut self) -> [Duration; 2] {
        self.now += TICK;
        let mut out = [0; MAX_DATAGRAM_BYTES];
        for (port, client) in (0..).zip(&mut self.clients) {
            if client.view().is_some_and(|view| view.header.own.is_none()) {
                client.respawn();
            }
            while let Some(length) = client.transmit(self.now, &mut out) {
                self.room.receive(self.now, SocketAddr::from(([127, 0, 0, 1], port)).into(), &out[..length]);
            }
        }
        let start = Instant::now();
        self.room.tick(self.now);
        let room = start.elapsed();
        self.room.retire_events();
        let (mut datagrams, start) = (self.room.take_outgoing(), Instant::now());
        datagrams
            .iter_mut()
            .for_each(|(to, datagram)| self.clients[usize::from(to.peer.port())].receive(self.now, datagram));
        [room, start.elapsed()]
    }
}

fn snapshots(criterion: &mut Criterion) {
    for version in [Version::One, Version::Two] {
        let mut game = Game::new(version);
        (0..600).for_each(|_| _ = game.tick());
        let mut group = criterion.benchmark_group(format!("version {}", version as u8));
        group.throughput(Throughput::Elements(CLIENTS.into()));
        for (end, name) in ["room", "clients"].into_iter().enumerate() {
            let mut three_ticks = |rounds: u64| (0..3 * rounds).map(|_| game.tick()[end]).sum();
            group.bench_function(name, |bencher| bencher.iter_custom(&mut three_ticks));
        }
    }
}

criterion_group!(benches, snapshots);
criterion_main!(benches);
