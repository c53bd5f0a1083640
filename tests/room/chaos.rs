//! The whole system under random misfortune, with its invariants checked after every step.
//!
//! `KRAIT_SEEDS=2000 cargo test --test room chaos` plays more seeds, and `KRAIT_SEED=7` one again.

use std::collections::HashMap;
use std::time::Duration;

use krait_proto::client::{self, DialError, Disconnect, Options, Session, Status};
use krait_proto::link_emulator::{Bandwidth, Conditions};
use krait_proto::random::Random;
use krait_proto::transport::{Reason, ServerKey};
use krait_proto::{PlayerId, Role, SteeringMode};
use krait_server::Event;
use krait_server::internals::Credentials;

use crate::common::{Sim, chosen_seed, ms, named, room_of};

const QUICK_SEEDS: u64 = 24;
const STORM: Duration = ms(25_000);
/// About one misfortune a second.
const MISFORTUNE_PER_STEP: f32 = 1.0 / 240.0;

#[derive(Clone, Copy, Debug)]
enum Misfortune {
    Weather,
    WeatherUp,
    WeatherDown,
    Calm,
    Outage,
    Move,
    Freeze,
    Crash,
    Stall,
    Load,
    Restart,
}
use Misfortune::*;

/// Each as often as it is listed.
const MISFORTUNES: &[Misfortune] = &[
    Weather,
    Weather,
    Weather,
    WeatherUp,
    WeatherDown,
    Calm,
    Calm,
    Outage,
    Move,
    Freeze,
    Crash,
    Stall,
    Load,
    Restart,
];

/// One end of one connection's numbered messages.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Mail {
    sent: u32,
    received: u32,
}

impl Mail {
    fn letter(number: u32) -> Vec<u8> {
        number.to_le_bytes().repeat(if number % 16 == 15 { 120 } else { 1 + number as usize % 5 })
    }

    fn post<E>(&mut self, send: impl FnOnce(&[u8]) -> Result<(), E>) {
        self.sent += u32::from(send(&Self::letter(self.sent)).is_ok());
    }

    fn take(&mut self, letter: &[u8]) {
        assert_eq!(letter, Self::letter(self.received), "a message was lost, repeated or overtaken");
        self.received += 1;
    }
}

struct Chaos {
    sim: Sim,
    random: Random,
    server_key: String,
    options: Vec<Options>,
    client_mail: Vec<Mail>,
    room_mail: HashMap<PlayerId, Mail>,
    /// The last tick in which a player left, whose pellets land only in the next.
    last_departure: u64,
    /// How often each thing happened.
    tally: HashMap<String, u64>,
}

impl Chaos {
    fn new(seed: u64) -> Self {
        let mut random = Random::new(seed, 2);
        let mut settings = room_of(random.below(16), 2000 + random.below(2000));
        settings.steering = if random.chance(0.3) { SteeringMode::Pivot } else { SteeringMode::Free };
        settings.arena.spawn_score = [0, 0, 100, 800][random.below(4) as usize];
        settings.arena.drop_life_ms = 8000;
        // Short timeouts bring resumptions and lost seats within a run.
        let timeout_ms = [2500, 4000, 10_000][random.below(3) as usize];
        (settings.network.timeout_ms, settings.network.resume_ms) = (timeout_ms, timeout_ms);
        let start_tick = [0, (1 << 16) - 600, (1 << 32) - 600][random.below(3) as usize];
        let key = ServerKey::generate();
        let server_key = key.to_string();
        let mut sim = Sim::with(settings, seed, Credentials { key, token_key: None }, start_tick);

        let mut options = vec![named("Ada"); 2 + random.below(4) as usize];
        for options in &mut options {
            options.timeout = ms(timeout_ms.into());
            options.role = if random.chance(0.15) { Role::Spectator } else { Role::Player };
            let peer = sim.dial(options.clone(), weather(&mut random));
            (sim.peers[peer].roams, sim.peers[peer].draws) = (true, random.chance(0.15));
        }
        let client_mail = vec![Mail::default(); options.len()];
        let (room_mail, tally) = Default::default();
        Self { sim, random, server_key, options, client_mail, room_mail, last_departure: 0, tally }
    }

    fn play(mut self) -> Self {
        while self.sim.now < STORM {
            if self.random.chance(MISFORTUNE_PER_STEP) {
                self.misfortune();
            }
            self.post_letters();
            self.step();
        }
        for peer in &mut self.sim.peers {
            peer.set_link(Conditions::default());
            peer.frozen = false;
        }
        self.sim.tick_work = Duration::ZERO;
        while !self.has_healed() {
            assert!(self.sim.now < STORM + ms(30_000), "no recovery: {:?}", self.client_mail);
            self.step();
        }
        self
    }

    fn misfortune(&mut self) {
        let (sim, random) = (&mut self.sim, &mut self.random);
        let number = random.below(sim.peers.len() as u32) as usize;
        let peer = &mut sim.peers[number];
        let misfortune = MISFORTUNES[random.below(MISFORTUNES.len() as u32) as usize];
        match misfortune {
            Weather => peer.set_link(weather(random)),
            WeatherUp => peer.up.conditions = weather(random),
            WeatherDown => peer.down.conditions = weather(random),
            Calm => peer.set_link(Conditions::default()),
            Outage => peer.set_link(Conditions { outage: true, ..peer.up.conditions }),
            Move => sim.peers[number].address = sim.new_address(),
            Freeze => peer.frozen ^= true,
            Crash => self.restart_client(number),
            Stall => sim.stalled_until = sim.now + ms(random.below(3000).into()),
            Load => sim.tick_work = ms(random.below(30).into()),
            Restart if random.chance(0.3) => self.restart_server(),
            Restart => return,
        }
        println!("{:?}: {misfortune:?}, peer {number}", self.sim.now);
        self.count(format!("{misfortune:?}"));
    }

    fn restart_client(&mut self, number: usize) {
        let sim = &mut self.sim;
        if self.random.chance(0.5) {
            sim.peers[number].address = sim.new_address();
        }
        sim.peers[number].session = Session::new(self.options[number].clone(), sim.now);
    }

    fn restart_server(&mut self) {
        if self.random.chance(0.5) {
            self.sim.room.close();
            self.sim.run_tick();
            self.step();
        }
        self.sim.restart(Credentials { key: self.server_key.parse().unwrap(), token_key: None });
        self.room_mail.clear();
    }

    fn post_letters(&mut self) {
        for (peer, mail) in self.sim.peers.iter_mut().zip(&mut self.client_mail) {
            if self.random.chance(0.02) {
                mail.post(|letter| peer.session.send_custom(letter));
            }
        }
        if self.random.chance(0.02) {
            for (&player, mail) in &mut self.room_mail {
                mail.post(|letter| self.sim.room.send(player, letter));
            }
        }
    }

    /// The harness itself holds each snapshot against the world.
    fn step(&mut self) {
        self.sim.step();
        for event in std::mem::take(&mut self.sim.events) {
            self.follow_room(event);
        }
        for number in 0..self.sim.peers.len() {
            for event in std::mem::take(&mut self.sim.peers[number].events) {
                self.follow_client(number, event);
            }
        }
        self.check_points();
        self.check_queues();
    }

    fn follow_room(&mut self, event: Event) {
        match event {
            Event::Joined { player, .. } | Event::Resumed { player, .. } => {
                self.room_mail.insert(player.id, Mail::default());
            }
            Event::Message { player, bytes, .. } => self.room_mail.get_mut(&player.id).unwrap().take(&bytes),
            Event::Left { player, reason, .. } => {
                assert_ne!(reason, Reason::ProtocolError);
                self.room_mail.remove(&player.id);
                self.last_departure = self.sim.world().tick();
            }
            _ => {}
        }
    }

    fn follow_client(&mut self, number: usize, event: client::Event) {
        match event {
            client::Event::Joined => self.client_mail[number] = Mail::default(),
            client::Event::Resumed => {
                self.client_mail[number] = Mail::default();
                self.count("resumption");
            }
            client::Event::Custom(letter) => {
                self.client_mail[number].take(&letter);
                self.count("letter");
            }
            client::Event::Died(_) => self.count("death"),
            client::Event::Disconnected(why) => {
                use Reason::{Busy, Draining, Shutdown, TimedOut, TooSlow};
                let is_deserved = matches!(
                    why,
                    Disconnect::Dial(DialError::NoAnswer | DialError::Unfinished)
                        | Disconnect::Ended(TimedOut | TooSlow | Busy | Draining | Shutdown)
                );
                assert!(is_deserved, "peer {number} at {:?}: {why}", self.sim.now);
                self.restart_client(number);
            }
            _ => {}
        }
    }

    fn check_points(&self) {
        let world = self.sim.world();
        let (snakes, totals) = (world.frame(), world.point_totals());
        let scores: u64 = snakes.living().map(|slot| u64::from(snakes.snake(slot).score)).sum();
        let food: u64 = world.frame().pellets().map(|pellet| u64::from(pellet.worth)).sum();
        assert_eq!(world.frame().pellet_count(), world.frame().pellets().count());
        if world.tick() != self.last_departure {
            assert_eq!(scores + food, totals.minted - totals.burnt, "points in tick {}", world.tick());
        }
        let owners = snakes.living().filter_map(|slot| snakes.owner(slot).player);
        assert!(
            owners.into_iter().all(|owner| self.sim.room.player(owner).is_some()),
            "a snake has no player"
        );
    }

    fn check_queues(&self) {
        let mut seats = 0;
        for seat in self.sim.room.occupancy() {
            let is_bounded = seat.queued_message_bytes <= 16_384 && seat.queued_inputs <= 256;
            assert!(is_bounded && seat.baselines <= 61, "{seat:?}");
            seats += 1;
        }
        assert_eq!(seats, self.room_mail.len(), "a seat came or went without an event");
    }

    /// Whether everyone is in, has all their mail, and has a whole and current view.
    fn has_healed(&self) -> bool {
        self.sim.peers.iter().zip(&self.client_mail).all(|(peer, mail)| {
            let (session, tick) = (&peer.session, self.sim.world().tick());
            let mirrored = Mail { sent: mail.received, received: mail.sent };
            session.status() == Status::Joined
                && session.view().is_some_and(|view| view.whole && view.header.tick.abs_diff(tick) <= 3)
                && session.player().and_then(|player| self.room_mail.get(&player)) == Some(&mirrored)
        })
    }

    fn count(&mut self, name: impl Into<String>) {
        *self.tally.entry(name.into()).or_default() += 1;
    }
}

/// Each impairment is there or not, and then of any strength up to dreadful.
fn weather(random: &mut Random) -> Conditions {
    let mut up_to = |most: u32| if random.chance(0.4) { random.below(most + 1) } else { 0 };
    let cap = up_to(4000);
    Conditions {
        loss: up_to(40) as f32 / 100.0,
        burst_chance: up_to(30) as f32 / 1000.0,
        max_burst: 40,
        delay: ms(up_to(600).into()),
        jitter: ms(up_to(200).into()),
        duplication: up_to(30) as f32 / 100.0,
        corruption: up_to(20) as f32 / 100.0,
        outage: up_to(4) == 4,
        bandwidth: (cap >= 400).then_some(Bandwidth { bytes_per_s: cap, queue_bytes: up_to(8000) }),
    }
}

#[test]
fn invariants_hold_through_random_misfortune_and_everyone_recovers() {
    let count = std::env::var("KRAIT_SEEDS").map_or(QUICK_SEEDS, |text| text.parse().expect("a count"));
    let seeds = chosen_seed().map_or(0..count, |seed| seed..seed + 1);
    let (mut tally, mut failed) = (HashMap::<_, u64>::new(), Vec::new());
    for seed in seeds.clone() {
        match std::panic::catch_unwind(|| Chaos::new(seed).play().tally) {
            Ok(counts) => {
                counts.into_iter().for_each(|(name, count)| *tally.entry(name).or_default() += count)
            }
            Err(_) => failed.push(seed),
        }
    }
    println!("{tally:?}");
    assert!(failed.is_empty(), "play one again with KRAIT_SEED: {failed:?}");
    assert!(seeds.end - seeds.start < QUICK_SEEDS || tally.len() == 14, "something never happened");
}

#[test]
fn a_seed_plays_the_same_way_again() {
    let outcome = || {
        let Chaos { sim, tally, .. } = Chaos::new(chosen_seed().unwrap_or(5)).play();
        (sim.now, sim.world().state_hash(), sim.room.counters().traffic.total, tally)
    };
    assert_eq!(outcome(), outcome());
}
