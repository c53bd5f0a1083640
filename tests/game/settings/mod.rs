//! Any settings are either refused by name, or give a room in which a client joins, sees, steers and stays.
//!
//! `KRAIT_SEEDS=2000 cargo test --test game settings` plays more seeds, with larger rooms, and `KRAIT_SEED=7` one again.

mod random;
mod saving;

use std::panic::catch_unwind;
use std::time::Duration;

use krait_proto::client::{Disconnect, Event, Status};
use krait_proto::link_emulator::Conditions;
use krait_proto::random::Random;
use krait_proto::snapshot::Version;
use krait_proto::transport::Reason;
use krait_proto::{Heading, Role, SnakeId, Steering};
use krait_server::game::Game;
use krait_server::internals::InMemoryRoom;
use krait_server::{Mode, Settings};

use crate::common::{Sim, chosen_seed, ms, named, room_of};
use crate::modes::{Royale, Teams};
use random::random_settings;

const QUICK_SEEDS: u64 = 40;
/// What the quick seeds' rooms may cost. One in ten of the later ones may cost 30 times as much.
const QUICK_WORK: u64 = 300_000;
/// Longer than a client's timeout.
const STAY: Duration = ms(11_000);

fn mode(settings: &Settings) -> Option<Box<dyn Game>> {
    match settings.mode {
        Mode::Teams => Some(Box::new(Teams::new(&settings.game))),
        Mode::Royale => Some(Box::new(Royale::new(&settings.game))),
        _ => None,
    }
}

fn sim_of(settings: Settings, seed: u64, game: Option<Box<dyn Game>>) -> Sim {
    if chosen_seed().is_some() {
        println!("{}", toml::to_string(&settings).unwrap());
    }
    let mut sim = Sim::new(settings, seed);
    if let Some(game) = game {
        sim.room = InMemoryRoom::with_game(&sim.settings, sim.credentials.clone(), sim.seed, game);
    }
    sim
}

fn work_for(seed: u64) -> u64 {
    if seed >= QUICK_SEEDS && seed.is_multiple_of(10) { 30 * QUICK_WORK } else { QUICK_WORK }
}

/// Gives each seed's outcome, and fails once all have been played if any did.
fn each_seed<T>(quick_count: u64, play: fn(u64) -> T) -> Vec<T> {
    let count = std::env::var("KRAIT_SEEDS").map_or(quick_count, |text| text.parse().expect("a count"));
    let (mut outcomes, mut failed) = (Vec::new(), Vec::new());
    for seed in chosen_seed().map_or(0..count, |seed| seed..seed + 1) {
        match catch_unwind(|| play(seed)) {
            Ok(outcome) => outcomes.push(outcome),
            Err(_) => failed.push(seed),
        }
    }
    assert!(failed.is_empty(), "play one again with KRAIT_SEED: {failed:?}");
    outcomes
}

/// One client, and what has been seen of it.
struct Visitor {
    peer: usize,
    /// The snake that it last asked to turn, and the heading that this had then.
    turning: Option<(SnakeId, Heading)>,
    has_steered: bool,
    /// Its snake in the world, and since when.
    life: Option<(SnakeId, Duration)>,
    snapshots: u64,
    snapshot_at: Duration,
}

struct Visit {
    sim: Sim,
    /// From one snapshot to the next.
    interval: Duration,
    /// Time for a snapshot and an input to cross, with a wait for each and time to spare.
    reaction: Duration,
    link: Conditions,
}

impl Visit {
    fn new(settings: Settings, seed: u64, delay: Duration) -> Self {
        let game = mode(&settings);
        let sim = sim_of(settings, seed, game);
        let tick = Duration::from_secs(1) / sim.settings.rules.tick_rate.into();
        let interval = tick * sim.settings.rules.ticks_per_snapshot.into();
        let reaction = 2 * interval + 6 * tick + 8 * delay + ms(1000);
        Self { sim, interval, reaction, link: Conditions { delay, ..Conditions::default() } }
    }

    /// Tells whether a player steered. One need not, if none of their snakes lives long enough.
    fn play(mut self) -> bool {
        let mut visitors = self.dial();
        let end = STAY + 2 * self.reaction;
        while self.sim.now < end {
            self.sim.step();
            visitors.iter_mut().for_each(|visitor| self.follow(visitor));
        }
        assert_eq!(self.sim.departures(), [], "a client had to dial twice");
        for visitor in &visitors {
            let (now, session) = (self.sim.now, &mut self.sim.peers[visitor.peer].session);
            assert_eq!(session.status(), Status::Joined);
            assert!(visitor.snapshots > 0 && session.stats().verified_snapshots == visitor.snapshots);
            let camera = session.scene(now).camera;
            assert!(camera.x.is_finite() && camera.y.is_finite());
        }
        visitors.iter().any(|visitor| visitor.has_steered)
    }

    /// A player, a player of the first release and a spectator, where each has a seat.
    fn dial(&mut self) -> Vec<Visitor> {
        let settings = &self.sim.settings;
        let takes_version_1 =
            settings.mode == Mode::Free && Version::oldest_for(&settings.game_rules()) == Version::One;
        let guests = [
            (Role::Player, Version::NEWEST, settings.max_players > 0),
            (Role::Player, Version::One, settings.max_players > 1 && takes_version_1),
            (Role::Spectator, Version::NEWEST, settings.max_spectators > 0),
        ];
        let visitor = |(role, version, _)| {
            let mut options = named("Ada");
            (options.role, self.sim.version) = (role, version);
            let peer = self.sim.dial(options, self.link);
            let (turning, has_steered, life, snapshots) = Default::default();
            Visitor { peer, turning, has_steered, life, snapshots, snapshot_at: self.reaction }
        };
        guests.into_iter().filter(|&(.., has_seat)| has_seat).map(visitor).collect()
    }

    fn follow(&mut self, visitor: &mut Visitor) {
        let (now, snake) = (self.sim.now, self.sim.snake(visitor.peer));
        if visitor.life.map(|(id, _)| id) != snake {
            visitor.life = snake.map(|id| (id, now));
        }
        if let Some((id, since)) = visitor.life {
            let heading = self.sim.world().frame().snake(id.slot).motion.heading;
            visitor.has_steered |=
                visitor.turning.is_some_and(|(asked, before)| asked == id && before != heading);
            assert!(visitor.has_steered || now < since + self.reaction, "peer {} cannot steer", visitor.peer);
        }

        let peer = &mut self.sim.peers[visitor.peer];
        for event in peer.events.drain(..) {
            match event {
                Event::Died(_) => peer.session.respawn(),
                Event::Reconnecting | Event::Disconnected(_) => {
                    panic!("peer {} at {now:?}: {event:?}", visitor.peer)
                }
                _ => {}
            }
        }
        let snapshots = peer.session.stats().snapshots;
        if std::mem::replace(&mut visitor.snapshots, snapshots) == snapshots {
            let is_overdue = now > visitor.snapshot_at + self.interval + self.reaction / 2;
            return assert!(!is_overdue, "peer {} has had no snapshot for long at {now:?}", visitor.peer);
        }
        visitor.snapshot_at = now;
        let header = peer.view().header;
        if let Some((own, id)) = header.own.zip(header.focus) {
            let is_seen = peer.view().snake(id).is_some_and(|seen| seen.tick == header.tick);
            assert!(is_seen, "peer {} does not see its snake at {now:?}", visitor.peer);
            visitor.turning = Some((id, own.motion.heading));
            peer.session.steer(Steering::new(Heading(own.motion.heading.0.wrapping_add(0x4000)), true));
        }
        peer.session.scene(now);
    }
}

fn play_seed(seed: u64) -> bool {
    let mut random = Random::new(seed, 3);
    let settings = random_settings(&mut random, work_for(seed));
    // A round trip of over a second needs a timeout to match.
    let delay_ms = [0, 40, 550][random.below(3) as usize].min(settings.network.timeout_ms / 8);
    println!("a delay of {delay_ms} ms");
    Visit::new(settings, seed, ms(delay_ms.into())).play()
}

#[test]
fn any_settings_that_are_accepted_can_be_played() {
    let outcomes = each_seed(QUICK_SEEDS, play_seed);
    let steered = outcomes.iter().filter(|&&has_steered| has_steered).count();
    println!("a player steered in {steered} of {} rooms", outcomes.len());
    assert!(chosen_seed().is_some() || 3 * steered > 2 * outcomes.len(), "too few rooms test steering");
}

#[test]
fn the_fastest_and_the_slowest_snapshots_can_be_played_over_a_long_round_trip() {
    for (tick_rate, ticks_per_snapshot) in [(240, 1), (120, 1), (240, 30), (10, 30), (3, 29), (1, 1), (1, 9)]
    {
        let mut settings = room_of(3, 20_000);
        let rules = &mut settings.rules;
        (rules.tick_rate, rules.ticks_per_snapshot) = (tick_rate, ticks_per_snapshot);
        // So that a snake is still alive after a few snapshots.
        (rules.speed, rules.boost_speed, rules.magnet_speed) = (3, 6, 3);
        println!("{tick_rate} ticks a second, and {ticks_per_snapshot} to a snapshot");
        assert!(Visit::new(settings, 1, ms(550)).play());
    }
}

#[test]
fn snapshots_as_far_apart_as_a_clients_timeout_are_refused_by_name() {
    let mut settings = room_of(3, 20_000);
    let rules = &mut settings.rules;
    (rules.tick_rate, rules.ticks_per_snapshot) = (2, 20);
    (rules.speed, rules.boost_speed, rules.magnet_speed) = (3, 6, 3);
    let refusal = settings.check().unwrap_err().to_string();
    assert!(
        refusal.starts_with("`rules.ticks_per_snapshot`") && refusal.contains("`tick_rate`"),
        "{refusal}"
    );
}

#[test]
fn a_turn_rate_that_rounds_to_nothing_is_refused_by_name() {
    let mut settings = room_of(3, 20_000);
    let rules = &mut settings.rules;
    (rules.tick_rate, rules.turn_rate, rules.segments_per_radius) = (240, 0.1, 1);
    (rules.min_radius, rules.contact_slack, rules.segment_spacing) = (4, 0, 8);
    assert!(settings.check().unwrap_err().to_string().starts_with("`rules.turn_rate`"));
    settings.rules.turn_rate = 0.2;
    assert!(Visit::new(settings, 1, Duration::ZERO).play());
}

#[test]
fn a_room_with_no_seats_says_that_it_is_full() {
    let mut settings = room_of(3, 3000);
    settings.max_players = 0;
    let mut sim = Sim::new(settings, 1);
    let peer = sim.enter(named("Ada"), Conditions::default());
    assert_eq!(sim.peers[peer].disconnect(), Some(&Disconnect::Ended(Reason::Full)));
}
