//! Every cell of the table in `docs/clients.md`: what happens to an end or the path, for how long, where the client then
//! is, and in what kind of room.

use std::net::SocketAddr;
use std::time::Duration;

use krait_proto::client::{DialError, Disconnect, Event, Options, Session, Status};
use krait_proto::link_emulator::Conditions;
use krait_proto::token::{SigningKey, Token};
use krait_proto::transport::{Reason, ServerKey};
use krait_proto::{Heading, Role, Steering};
use krait_server::internals::Credentials;

use crate::common::{Sim, UNIX_START_S, empty_room, ms, named};

/// Less than the timeout, less than a seat is kept, and more than that or than a client waits for a restart.
const SECONDS: [u64; 3] = [3, 15, 35];
/// From the end of the trouble until the player plays on, or knows that they cannot.
const RECOVERY: Duration = ms(2000);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Trouble {
    ClientCrashes,
    ClientSleeps { clock_stops: bool },
    ServerCrashes { keeps_key: bool },
    ServerIsDeployed,
    ServerSleeps { clock_stops: bool },
    PathIsLost { up: bool, down: bool },
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Move {
    Stays,
    NewPort,
    NewAddress,
}

#[derive(Clone, Copy, Debug, Default)]
struct Room {
    is_pinned: bool,
    wants_tokens: bool,
    is_full: bool,
    is_at_address_limit: bool,
}

#[derive(Clone, Copy, Debug)]
struct Cell {
    trouble: Trouble,
    seconds: u64,
    moves: Move,
    room: Room,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Outcome {
    SameSnake,
    NewSeat,
    Told(Reason),
    NoAnswer,
    WrongKey,
}

impl Cell {
    fn is_long(self) -> bool {
        self.seconds > 20
    }

    /// Whether a client that has crashed cannot be told from a stranger, while its old seat is still kept.
    fn meets_its_old_seat(self) -> bool {
        self.trouble == Trouble::ClientCrashes
            && self.moves == Move::NewAddress
            && !self.room.wants_tokens
            && !self.is_long()
    }

    fn expected(self) -> Outcome {
        let Room { is_pinned, wants_tokens, is_full, .. } = self.room;
        match self.trouble {
            Trouble::ClientCrashes if is_full && self.meets_its_old_seat() => Outcome::Told(Reason::Full),
            Trouble::ClientCrashes => Outcome::NewSeat,
            Trouble::ClientSleeps { .. } if self.is_long() && wants_tokens => Outcome::Told(Reason::TimedOut),
            Trouble::ClientSleeps { .. } if self.is_long() => Outcome::NewSeat,
            _ if self.is_long() => Outcome::NoAnswer,
            Trouble::ServerCrashes { keeps_key: false } if is_pinned => Outcome::WrongKey,
            Trouble::ServerCrashes { .. } if wants_tokens => Outcome::Told(Reason::TokenForOtherBoot),
            Trouble::ServerCrashes { .. } => Outcome::NewSeat,
            _ => Outcome::SameSnake,
        }
    }

    /// What the room reports of seats that end, by the time that none is kept for anyone who has gone.
    fn expected_departures(self) -> Vec<Reason> {
        match (self.trouble, self.expected()) {
            (Trouble::ServerCrashes { .. }, _) | (_, Outcome::SameSnake) => vec![],
            (Trouble::ClientCrashes, _) if !self.is_long() && !self.meets_its_old_seat() => {
                vec![Reason::Replaced]
            }
            _ => vec![Reason::TimedOut],
        }
    }

    fn options(self, sim: &Sim, backend: &SigningKey) -> Options {
        let mut options = named("Ada");
        options.server_key = self.room.is_pinned.then(|| sim.room.public_key());
        let token =
            Token::new(7, "Ada", Role::Player, sim.room.boot_id(), UNIX_START_S + sim.now.as_secs() + 10);
        options.token = self.room.wants_tokens.then(|| backend.sign(&token).unwrap());
        options
    }

    fn suffer(self, sim: &mut Sim, backend: &SigningKey) {
        let (time, cut) = (ms(1000 * self.seconds), |outage| Conditions { outage, ..Conditions::default() });
        match self.trouble {
            Trouble::ClientCrashes | Trouble::ClientSleeps { .. } => {
                let began = sim.now;
                sim.peers[0].frozen = true;
                sim.peers[0].set_link(cut(true));
                sim.run(time);
                if self.trouble == Trouble::ClientCrashes {
                    sim.peers[0].session = Session::new(self.options(sim, backend), sim.now);
                } else if self.trouble == (Trouble::ClientSleeps { clock_stops: true }) {
                    sim.peers[0].clock_lag = sim.now - began;
                }
            }
            Trouble::ServerCrashes { keeps_key } => {
                sim.crash();
                sim.run(time);
                let key = if keeps_key { sim.credentials.key.clone() } else { ServerKey::generate() };
                sim.restart(Credentials { key, ..sim.credentials });
            }
            Trouble::ServerIsDeployed => sim.deploy(time),
            Trouble::ServerSleeps { clock_stops: true } => sim.sleep(time),
            Trouble::ServerSleeps { clock_stops: false } => {
                sim.stalled_until = sim.now + time;
                sim.run(time);
            }
            Trouble::PathIsLost { up, down } => {
                (sim.peers[0].up.conditions, sim.peers[0].down.conditions) = (cut(up), cut(down));
                sim.run(time);
            }
        }
        sim.peers[0].frozen = false;
        sim.peers[0].set_link(cut(false));
        sim.peers[0].address = match self.moves {
            Move::Stays => sim.peers[0].address,
            Move::NewPort => SocketAddr::new(sim.peers[0].address.ip(), 4001),
            Move::NewAddress => sim.new_address(),
        };
    }

    fn check(self) {
        println!("{self:?}");
        let (mut settings, backend) = (empty_room(), SigningKey::generate());
        settings.max_players = if self.room.is_full { 1 } else { 4 };
        settings.network.connections_per_address = if self.room.is_at_address_limit { 1 } else { 4 };
        let token_key = self.room.wants_tokens.then(|| backend.verifying_key());
        let sim = &mut Sim::with(settings, 1, Credentials { key: ServerKey::generate(), token_key }, 0);
        sim.enter(self.options(sim, &backend), Conditions::default());
        let (player, snake) = (sim.peers[0].session.player(), sim.put(0, [1500, 8000], Heading::RIGHT, 500));
        sim.run(ms(200));
        sim.peers[0].events.clear();
        sim.events.clear();

        self.suffer(sim, &backend);
        let snapshots = sim.peers[0].session.stats().snapshots;
        // Anyone on the path can answer with another key, so that counts only once the old link has timed out.
        let link_left =
            if self.expected() == Outcome::WrongKey { 10u64.saturating_sub(self.seconds) } else { 0 };
        sim.run_until(RECOVERY + ms(1000 * link_left), "the player to play on, or to hear why not", |sim| {
            let session = &sim.peers[0].session;
            let is_fresh = session.view().is_some_and(|view| view.header.tick == sim.world().tick());
            session.status() == Status::Closed || (is_fresh && session.stats().snapshots > snapshots)
        });
        let outcome = match sim.peers[0].disconnect() {
            Some(Disconnect::Ended(reason)) => Outcome::Told(*reason),
            Some(Disconnect::Dial(DialError::NoAnswer)) => Outcome::NoAnswer,
            Some(Disconnect::Dial(DialError::WrongKey { .. })) => Outcome::WrongKey,
            Some(other) => panic!("{other}"),
            None if sim.peers[0].events.contains(&Event::Joined) => Outcome::NewSeat,
            None => Outcome::SameSnake,
        };
        assert_eq!(outcome, self.expected(), "{:?}", sim.peers[0].events);

        if outcome == Outcome::SameSnake {
            assert_eq!(
                (sim.peers[0].session.player(), sim.peers[0].view().header.focus),
                (player, Some(snake))
            );
            assert_eq!(sim.world().frame().snake(snake.slot).score, 500);
            assert!(
                matches!(sim.peers[0].events[..], [] | [Event::Reconnecting, Event::Resumed]),
                "{:?}",
                sim.peers[0].events
            );
        }
        if matches!(outcome, Outcome::SameSnake | Outcome::NewSeat) {
            self.check_play(sim);
        }
        let resumes =
            sim.events.iter().filter(|event| matches!(event, krait_server::Event::Resumed { .. })).count();
        assert_eq!(resumes, sim.peers[0].events.iter().filter(|&event| *event == Event::Resumed).count());
        let seated = usize::from(sim.peers[0].disconnect().is_none());
        sim.run_until(ms(21_000), "the room to free the seat", |sim| sim.room.player_count() == seated);
        assert_eq!(sim.departures(), self.expected_departures());
    }

    fn check_play(self, sim: &mut Sim) {
        let name = &sim.room.player(sim.peers[0].session.player().unwrap()).unwrap().name;
        assert_eq!(name.as_str(), if self.meets_its_old_seat() { "Ada (2)" } else { "Ada" });
        sim.run_until(ms(200), "a snake", |sim| sim.peers[0].view().header.own.is_some());
        let heading =
            Heading(sim.peers[0].view().header.own.unwrap().motion.heading.0.wrapping_add(4096) & !4095);
        sim.peers[0].session.steer(Steering::new(heading, false));
        sim.run_until(ms(1000), "the snake to turn", |sim| {
            sim.peers[0].view().header.own.unwrap().motion.heading == heading
        });
    }
}

fn check_row(trouble: Trouble) {
    let open = Room::default();
    let rooms = [
        open,
        Room { is_pinned: true, ..open },
        Room { wants_tokens: true, ..open },
        Room { is_full: true, ..open },
        Room { is_at_address_limit: true, ..open },
        Room { is_pinned: true, wants_tokens: true, is_full: true, is_at_address_limit: true },
    ];
    for seconds in SECONDS {
        for moves in [Move::Stays, Move::NewPort, Move::NewAddress] {
            rooms.into_iter().for_each(|room| Cell { trouble, seconds, moves, room }.check());
        }
    }
}

#[test]
fn a_client_crashes() {
    check_row(Trouble::ClientCrashes);
}

#[test]
fn a_client_sleeps() {
    [true, false].into_iter().for_each(|clock_stops| check_row(Trouble::ClientSleeps { clock_stops }));
}

#[test]
fn the_server_crashes() {
    [true, false].into_iter().for_each(|keeps_key| check_row(Trouble::ServerCrashes { keeps_key }));
}

#[test]
fn the_server_is_deployed() {
    check_row(Trouble::ServerIsDeployed);
}

#[test]
fn the_server_sleeps() {
    [true, false].into_iter().for_each(|clock_stops| check_row(Trouble::ServerSleeps { clock_stops }));
}

#[test]
fn the_path_is_lost() {
    for (up, down) in [(true, false), (false, true), (true, true)] {
        check_row(Trouble::PathIsLost { up, down });
    }
}
