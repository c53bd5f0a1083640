//! The whole system under random misfortune. After every step nothing wrong has happened, and no client with a sound
//! link has waited for anything longer than `liveness.rs` allows.
//!
//! `KRAIT_SEEDS=2000 cargo test --test room chaos` plays more seeds, and `KRAIT_SEED=7` one again.

mod deploy;
mod liveness;
mod mail;
mod misfortune;
mod user;

use std::collections::BTreeMap;
use std::time::Duration;

use krait_proto::client::{self, DialError, Disconnect, Status};
use krait_proto::link_emulator::Conditions;
use krait_proto::random::Random;
use krait_proto::snapshot::Version;
use krait_proto::transport::{Reason, ServerKey};
use krait_proto::{PlayerId, Role, SteeringMode};
use krait_server::internals::Credentials;
use krait_server::{Event, Strain};

use crate::common::{Sim, chosen_seed, ms, named, room_of};
use deploy::Deploy;
use liveness::{Longest, Wait, Waits};
use mail::{Mail, Talk};
use misfortune::{MISFORTUNES, Misfortune, narrow_link, sound_link, weather};
use user::User;

const QUICK_SEEDS: u64 = 24;
const STORM: Duration = ms(25_000);
/// About one and a half misfortunes a second.
const MISFORTUNE_PER_STEP: f32 = 1.0 / 160.0;
/// What is counted beside the misfortunes.
const OUTCOMES: [&str; 5] = ["resumption", "letter", "death", "snake kept", "seat kept"];

/// The room's side of one seat.
#[derive(Default)]
struct Seat {
    mail: Mail,
    waits: Waits,
}

struct Chaos {
    sim: Sim,
    random: Random,
    /// In step with the simulation's peers.
    users: Vec<User>,
    seats: BTreeMap<PlayerId, Seat>,
    /// The latest, unless the server has started afresh since.
    deploy: Option<Deploy>,
    /// The users whom it must give their seats back, since nothing else has gone wrong for them.
    due_back: Vec<usize>,
    /// Since when the server has run, on time and unstrained.
    server_sound_since: Duration,
    /// The last tick in which a snake was taken away, whose pellets land only in the next.
    last_departure: u64,
    /// How often each thing happened.
    tally: BTreeMap<String, u64>,
    longest: Longest,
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
        let credentials = Credentials { key: ServerKey::generate(), token_key: None };
        let mut sim = Sim::with(settings, seed, credentials, start_tick);

        let mut users = Vec::new();
        for _ in 0..2 + random.below(4) {
            let mut options = named("Ada");
            options.timeout = ms(timeout_ms.into());
            options.role = if random.chance(0.15) { Role::Spectator } else { Role::Player };
            sim.version = if random.chance(0.15) { Version::One } else { Version::NEWEST };
            let user = users.push_mut(User::new(options.clone(), sim.version));
            user.has_sound_link = random.chance(0.4);
            let peer = sim.dial(options, if user.has_sound_link { sound_link } else { weather }(&mut random));
            sim.peers[peer].draws = random.chance(0.15);
        }
        let (seats, deploy, due_back, server_sound_since, last_departure, tally, longest) =
            Default::default();
        Self {
            sim,
            random,
            users,
            seats,
            deploy,
            due_back,
            server_sound_since,
            last_departure,
            tally,
            longest,
        }
    }

    /// No phase needs a limit of its own, since every wait has one.
    fn play(mut self) -> Self {
        while self.sim.now < STORM {
            if self.random.chance(MISFORTUNE_PER_STEP) {
                let (misfortune, number) = (Misfortune::pick(&mut self.random), self.pick_user());
                self.suffer(misfortune, number);
            }
            self.step();
        }
        self.heal();
        self.flood_both_ways();
        self.users.iter_mut().for_each(|user| (user.talk, user.room_talk) = (Talk::Silent, Talk::Silent));
        self.step();
        while !self.users.iter().all(|user| user.waits.is_empty()) || self.seats.len() > self.users.len() {
            self.step();
        }
        self
    }

    fn pick_user(&mut self) -> usize {
        self.random.below(self.users.len() as u32) as usize
    }

    fn heal(&mut self) {
        (0..self.users.len()).for_each(|number| self.suffer(Misfortune::Calm, number));
        while !self.users.iter().all(|user| user.is_settled) {
            self.step();
        }
    }

    /// Both ends say all that they can: first over narrow links, which fills every queue, and then over sound ones.
    fn flood_both_ways(&mut self) {
        for (user, peer) in self.users.iter_mut().zip(&mut self.sim.peers) {
            (user.talk, user.room_talk) = (Talk::flood(&mut self.random), Talk::flood(&mut self.random));
            if self.random.chance(0.5) {
                (peer.down.conditions, user.has_sound_link) = (narrow_link(&mut self.random), false);
            }
        }
        self.run(ms(2500));
        self.heal();
        self.run(ms(3500));
        let number = self.pick_user();
        self.suffer(Misfortune::Leave, number);
    }

    fn is_server_down(&self) -> bool {
        self.deploy.as_ref().is_some_and(Deploy::is_server_down)
    }

    fn suffer(&mut self, misfortune: Misfortune, number: usize) {
        use Misfortune::*;
        if misfortune.needs_server() && self.is_server_down() {
            return;
        }
        println!("{:?}: {misfortune:?}, peer {number}", self.sim.now);
        self.count(format!("{misfortune:?}"));
        let (sim, random, user) = (&mut self.sim, &mut self.random, &mut self.users[number]);
        let peer = &mut sim.peers[number];
        match misfortune {
            Weather | WeatherUp | WeatherDown | Outage => user.has_sound_link = false,
            Move | Crash => user.disturb(sim.now),
            _ => {}
        }
        match misfortune {
            Calm | Flood | FloodFromRoom | Reload | Deploy => {}
            Stall | Load | Restart => self.due_back.clear(),
            _ => self.due_back.retain(|&due| due != number),
        }
        let toggled = |talk, random: &mut Random| match talk {
            Talk::Flood(_) => Talk::NowAndThen,
            _ => Talk::flood(random),
        };
        match misfortune {
            Weather => peer.set_link(weather(random)),
            WeatherUp => peer.up.conditions = weather(random),
            WeatherDown => peer.down.conditions = weather(random),
            Calm => {
                if !std::mem::replace(&mut user.has_sound_link, true) {
                    peer.set_link(sound_link(random));
                }
                (peer.frozen, sim.tick_work) = (false, Duration::ZERO);
            }
            Outage => peer.set_link(Conditions { outage: true, ..peer.up.conditions }),
            Move => sim.peers[number].address = sim.new_address(),
            Freeze => peer.frozen ^= true,
            Crash => self.relaunch(number),
            Leave => {
                let seat = peer.session.player().and_then(|player| self.seats.get_mut(&player));
                seat.into_iter().for_each(|seat| seat.waits.set(Wait::Leave, user.is_settled, sim.now));
                peer.session.leave();
            }
            Flood => user.talk = toggled(user.talk, random),
            FloodFromRoom => user.room_talk = toggled(user.room_talk, random),
            Stall => sim.stalled_until = sim.now + ms(random.below(3000).into()),
            Load => sim.tick_work = ms(random.below(30).into()),
            Reload => {
                sim.settings.bots = random.below(16);
                sim.room.reconfigure(&sim.settings);
                self.last_departure = sim.world().tick();
            }
            Restart => self.restart_server(),
            Deploy => self.begin_deploy(),
        }
    }

    fn relaunch(&mut self, number: usize) {
        if self.random.chance(0.5) {
            self.sim.peers[number].address = self.sim.new_address();
        }
        self.users[number].relaunch(&mut self.sim.peers[number], self.sim.now);
    }

    fn restart_server(&mut self) {
        self.disturb_all();
        self.deploy = None;
        if self.random.chance(0.5) {
            self.sim.room.close();
            self.sim.deliver(0);
            self.follow_events();
        }
        self.sim.restart(self.sim.credentials.clone());
        self.seats.clear();
    }

    fn begin_deploy(&mut self) {
        // A client of the first release waits only for its own timeout.
        let is_long = self.random.chance(0.1);
        let pause = ms(self.random.below(if is_long { 12_000 } else { 1500 }).into());
        let (users, peers) = (&self.users, &self.sim.peers);
        let connected = Vec::from_iter((0..users.len()).filter(|&number| users[number].is_settled));
        let players = connected.iter().filter_map(|&number| peers[number].session.player()).collect();
        self.due_back = connected;
        self.due_back.retain(|&number| !is_long || users[number].version != Version::One);
        self.disturb_all();
        self.deploy = Some(Deploy::begin(&mut self.sim, pause, players));
        self.last_departure = self.sim.world().tick();
        if self.random.chance(0.3) {
            self.sim.settings.bots = self.random.below(16);
        }
    }

    fn disturb_all(&mut self) {
        self.server_sound_since = self.sim.now;
        self.users.iter_mut().for_each(|user| user.disturb(self.sim.now));
    }

    fn run(&mut self, time: Duration) {
        let end = self.sim.now + time;
        while self.sim.now < end {
            self.step();
        }
    }

    /// The harness itself holds each snapshot against the world.
    fn step(&mut self) {
        self.act();
        self.deploy.iter_mut().for_each(|deploy| deploy.advance(&mut self.sim));
        self.sim.step();
        if self.is_server_down()
            || self.sim.now < self.sim.stalled_until
            || self.sim.room.strain() != Strain::Normal
        {
            self.disturb_all();
        }
        for (user, peer) in self.users.iter_mut().zip(&self.sim.peers) {
            if peer.frozen || !user.has_sound_link {
                user.disturb(self.sim.now);
            }
        }
        self.follow_events();
        self.check_points();
        self.check_queues();
        self.check_waits();
    }

    fn act(&mut self) {
        let Self { sim, random, users, seats, .. } = self;
        for (user, peer) in users.iter_mut().zip(&mut sim.peers) {
            user.act(&mut peer.session, random);
            if let Some((player, seat)) = peer.session.player().and_then(|id| Some((id, seats.get_mut(&id)?)))
            {
                seat.mail.post(user.room_talk, random, |letter| sim.room.send(player, letter));
            }
        }
    }

    fn follow_events(&mut self) {
        for event in std::mem::take(&mut self.sim.events) {
            self.follow_room(event);
        }
        for number in 0..self.sim.peers.len() {
            for event in std::mem::take(&mut self.sim.peers[number].events) {
                self.follow_client(number, event);
            }
        }
    }

    fn follow_room(&mut self, event: Event) {
        if self.deploy.as_mut().is_some_and(|deploy| deploy.follow(&event, &self.sim)) {
            self.count("snake kept");
        }
        match event {
            Event::Joined { player, .. } | Event::Resumed { player, .. } => {
                self.seats.insert(player.id, Seat::default());
            }
            Event::Message { player, bytes, .. } => {
                self.seats.get_mut(&player.id).unwrap().mail.take(&bytes);
                // A client that has not noticed a fresh start may hold the same id as one that has.
                let users = self.users.iter_mut().zip(&self.sim.peers);
                for (user, _) in users.filter(|(_, peer)| peer.session.player() == Some(player.id)) {
                    user.waits.end(Wait::NextMessageUp);
                }
            }
            Event::Left { player, reason, .. } => {
                assert_ne!(reason, Reason::ProtocolError);
                self.seats.remove(&player.id);
                self.last_departure = self.sim.world().tick();
            }
            _ => {}
        }
    }

    fn follow_client(&mut self, number: usize, event: client::Event) {
        let (user, now) = (&mut self.users[number], self.sim.now);
        let is_due_back = self.due_back.contains(&number);
        match event {
            client::Event::Joined => {
                assert!(!is_due_back, "peer {number} has lost its seat to a deploy, at {now:?}");
                (user.mail, user.wants_snake) = (Mail::default(), true);
            }
            client::Event::Resumed => {
                user.mail = Mail::default();
                self.due_back.retain(|&due| due != number);
                self.count(if is_due_back { "seat kept" } else { "resumption" });
            }
            client::Event::Custom(letter) => {
                user.mail.take(&letter);
                user.waits.end(Wait::NextMessageDown);
                self.count("letter");
            }
            // It asks once, as a player does.
            client::Event::Died(_) => {
                user.wants_snake = true;
                self.sim.peers[number].session.respawn();
                self.count("death");
            }
            client::Event::Spawned(_) => user.wants_snake = false,
            client::Event::Reconnecting => {
                assert!(!user.is_settled, "peer {number} lost a sound link at {now:?}")
            }
            client::Event::Disconnected(Disconnect::Ended(Reason::Left)) => self.relaunch(number),
            client::Event::Disconnected(why) => {
                use Reason::{Busy, Draining, Shutdown, TimedOut, TooSlow};
                let is_deserved = matches!(
                    why,
                    Disconnect::Dial(DialError::NoAnswer | DialError::Unfinished)
                        | Disconnect::Ended(TimedOut | TooSlow | Busy | Draining | Shutdown)
                );
                assert!(is_deserved && !user.is_settled && !is_due_back, "peer {number} at {now:?}: {why}");
                self.relaunch(number);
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
        assert_eq!(seats, self.seats.len(), "a seat came or went without an event");
    }

    fn check_waits(&mut self) {
        let Self { sim, users, seats, longest, server_sound_since, .. } = self;
        for (number, user) in users.iter_mut().enumerate() {
            let seat = sim.peers[number].session.player().and_then(|player| seats.get(&player));
            user.observe(sim, number, seat.map(|seat| seat.mail).unwrap_or_default());
            let outcome = user.waits.check(user.sound_since, sim.now, &sim.settings, longest);
            outcome.unwrap_or_else(|fault| panic!("peer {number}: {fault}"));
        }
        for (&player, seat) in seats {
            let sessions = || sim.peers.iter().map(|peer| &peer.session);
            // One that is still joining does not know its seat.
            let is_held = sessions()
                .any(|session| session.player() == Some(player) || session.status() != Status::Joined);
            seat.waits.set(Wait::Expiry, !is_held, sim.now);
            if *server_sound_since == sim.now {
                seat.waits.end(Wait::Leave);
            }
            let outcome = seat.waits.check(*server_sound_since, sim.now, &sim.settings, longest);
            outcome.unwrap_or_else(|fault| panic!("the seat of {player:?}: {fault}"));
        }
    }

    fn count(&mut self, name: impl Into<String>) {
        *self.tally.entry(name.into()).or_default() += 1;
    }
}

#[test]
fn invariants_hold_through_random_misfortune_and_every_wait_ends() {
    let count = std::env::var("KRAIT_SEEDS").map_or(QUICK_SEEDS, |text| text.parse().expect("a count"));
    let seeds = chosen_seed().map_or(0..count, |seed| seed..seed + 1);
    let (mut tally, mut longest, mut failed) = (BTreeMap::<_, u64>::new(), Longest::new(), Vec::new());
    for seed in seeds.clone() {
        let Ok(chaos) = std::panic::catch_unwind(|| Chaos::new(seed).play()) else {
            failed.push(seed);
            continue;
        };
        chaos.tally.into_iter().for_each(|(name, count)| *tally.entry(name).or_default() += count);
        for (wait, time) in chaos.longest {
            longest.entry(wait).and_modify(|most| *most = time.max(*most)).or_insert(time);
        }
    }
    println!("{tally:?}\nthe longest waits: {longest:.2?}");
    assert!(failed.is_empty(), "play one again with KRAIT_SEED: {failed:?}");
    let is_complete = tally.len() == MISFORTUNES.len() + OUTCOMES.len() && longest.len() == Wait::COUNT;
    assert!(seeds.end - seeds.start < QUICK_SEEDS || is_complete, "something never happened");
}

#[test]
fn floods_both_ways_over_a_narrow_link_leave_neither_end_silent() {
    for seed in 0..4 {
        let (mut random, mut settings) = (Random::new(seed, 2), room_of(4, 4000));
        settings.network.timeout_ms = 2500;
        let mut sim = Sim::new(settings, seed);
        let peer = sim.join("Ada");
        let (player, [mut up, mut down]) = (sim.peers[peer].session.player().unwrap(), [Mail::default(); 2]);
        sim.peers[peer].down.conditions = narrow_link(&mut random);
        let (mut sent_bits, mut sent_at) = (0, sim.now);
        sim.run_with(ms(20_000), |sim| {
            let bits = sim.room.counters().traffic.total;
            sent_at = if std::mem::replace(&mut sent_bits, bits) < bits { sim.now } else { sent_at };
            assert!(sim.now < sent_at + ms(700), "the room has sent nothing since {sent_at:?}");
            let flood = Talk::Flood(client::MAX_CUSTOM_BYTES);
            up.post(flood, &mut random, |letter| sim.peers[peer].session.send_custom(letter));
            down.post(flood, &mut random, |letter| sim.room.send(player, letter));
            assert_eq!(sim.peers[peer].session.status(), Status::Joined, "at {:?}", sim.now);
        });
    }
}

#[test]
fn a_seed_plays_the_same_way_again() {
    let outcome = || {
        let Chaos { sim, tally, .. } = Chaos::new(chosen_seed().unwrap_or(5)).play();
        (sim.now, sim.world().state_hash(), sim.room.counters().traffic.total, tally)
    };
    assert_eq!(outcome(), outcome());
}
