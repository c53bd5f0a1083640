//! Who gets in, who is refused and why, and who may come back.

use std::net::SocketAddr;

use krait_proto::client::{DialError, Disconnect, Event, Options, Session, Status};
use krait_proto::link_emulator::Conditions;
use krait_proto::message::{Join, ToClient};
use krait_proto::token::{SigningKey, Token};
use krait_proto::transport::{QueueError, Reason, ServerKey};
use krait_proto::{Cause, Heading, Role};
use krait_server::internals::Credentials;

use crate::common::{Sim, UNIX_START_S, empty_room, ms, named};
use crate::puppet::Puppet;

/// Why a client with these options is turned away, if it is.
pub fn refusal(sim: &mut Sim, options: Options) -> Option<Reason> {
    let peer = sim.enter(options, Conditions::default());
    reason_of(sim, peer)
}

fn reason_of(sim: &Sim, peer: usize) -> Option<Reason> {
    sim.peers[peer].disconnect().map(|why| match why {
        Disconnect::Ended(reason) | Disconnect::Dial(DialError::Refused(reason)) => *reason,
        other => panic!("{other}"),
    })
}

fn watching(mut options: Options) -> Options {
    options.role = Role::Spectator;
    options
}

/// A room that wants tokens, and the backend that signs them.
struct Gated {
    sim: Sim,
    key: SigningKey,
}

impl Gated {
    fn new(max_players: u32) -> Self {
        let (key, mut settings) = (SigningKey::generate(), empty_room());
        settings.max_players = max_players;
        Self { sim: Sim::with(settings, 1, Self::credentials(&key), 0), key }
    }

    fn credentials(key: &SigningKey) -> Credentials {
        Credentials { key: ServerKey::generate(), token_key: Some(key.verifying_key()) }
    }

    fn token(&self, account: u64, role: Role) -> Token {
        Token::new(account, "Ada", role, self.sim.room.boot_id(), UNIX_START_S + 5)
    }

    fn holder(&self, account: u64, role: Role) -> Options {
        with_token(self.key.sign(&self.token(account, role)).unwrap())
    }
}

fn with_token(token: String) -> Options {
    let mut options = named("Mallory");
    options.token = Some(token);
    options
}

fn cut_off(sim: &mut Sim, peer: usize, millis: u64) {
    sim.peers[peer].set_link(Conditions { outage: true, ..Conditions::default() });
    sim.run(ms(millis));
    sim.peers[peer].set_link(Conditions::default());
    sim.run(ms(1000));
}

#[test]
fn names_in_any_script_reach_other_players_and_an_empty_one_gets_a_default() {
    let mut sim = Sim::new(empty_room(), 1);
    let snakes = "🐍".repeat(24);
    let names = ["Ζωή", &snakes, "<b>&amp;</b>"];
    for (row, name) in (0..).zip(names) {
        let peer = sim.join(name);
        sim.put(peer, [8000, 8000 + 100 * row], Heading::RIGHT, 0);
    }
    sim.peers[0].draws = true;
    sim.run(ms(1000));
    let scene = sim.peers[0].session.scene(sim.now);
    assert!(names.iter().all(|name| scene.snakes.iter().any(|snake| snake.who.name == *name)));

    let nameless = Puppet::join(&mut sim).player();
    assert_eq!(sim.room.player(nameless).unwrap().name.as_str(), "Snake");
}

#[test]
fn a_long_name_or_one_with_escapes_is_refused() {
    let mut sim = Sim::new(empty_room(), 1);
    for name in [&"x".repeat(25), &"x".repeat(480), "\u{1b}[2J", "a\nb", "\u{202e}adA"] {
        let join = Join { name: name.into(), ..Join::default() };
        assert_eq!(Puppet::ask(&mut sim, join).err(), Some(Reason::BadName), "{name:?}");
    }
    assert_eq!((sim.room.player_count(), sim.room.counters().refusals), (0, 5));
    let megabyte = Puppet::join(&mut sim).link.queue(&vec![b'x'; 1 << 20]);
    assert!(matches!(megabyte, Err(QueueError::TooLarge { .. })), "no message can even carry it");
}

#[test]
fn players_and_spectators_have_their_own_seats_and_a_freed_one_is_reused() {
    let mut settings = empty_room();
    (settings.max_players, settings.max_spectators) = (1, 1);
    let sim = &mut Sim::new(settings, 1);
    let asked = [named("a"), named("b"), watching(named("c")), watching(named("d"))];
    assert_eq!(
        asked.map(|options| refusal(sim, options)),
        [None, Some(Reason::Full), None, Some(Reason::Full)]
    );
    sim.peers[0].session.leave();
    assert_eq!(refusal(sim, named("e")), None);
}

#[test]
fn kicks_bans_draining_and_shutdown_each_give_their_reason() {
    let sim = &mut Sim::new(empty_room(), 1);
    let from = |sim: &mut Sim, address: &str| {
        let peer = sim.dial(named("Ada"), Conditions::default());
        sim.peers[peer].address = address.parse::<SocketAddr>().unwrap();
        sim.run(ms(300));
        peer
    };
    let [kicked, banned] = ["[2001:db8:0:1::1]:1", "[2001:db8:0:2::1]:1"].map(|address| from(sim, address));
    sim.room.kick(sim.peers[kicked].session.player().unwrap()).unwrap();
    sim.room.ban(sim.peers[banned].session.player().unwrap()).unwrap();
    let [back, barred] = ["[2001:db8:0:1::1]:2", "[2001:db8:0:2::99]:2"].map(|address| from(sim, address));
    let reasons = [kicked, banned, back, barred].map(|peer| reason_of(sim, peer));
    assert_eq!(reasons, [Some(Reason::Kicked), Some(Reason::Banned), None, Some(Reason::Banned)]);

    sim.room.drain();
    assert_eq!((refusal(sim, named("Late")), reason_of(sim, back)), (Some(Reason::Draining), None));
    sim.room.close();
    sim.run(ms(100));
    assert_eq!(reason_of(sim, back), Some(Reason::Shutdown));
}

#[test]
fn a_client_that_pins_a_key_joins_only_its_owner() {
    let sim = &mut Sim::new(empty_room(), 1);
    let [right, wrong] = [sim.room.public_key(), ServerKey::generate().public()].map(|key| {
        let mut options = named("Ada");
        options.server_key = Some(key);
        sim.enter(options, Conditions::default())
    });
    assert_eq!(sim.peers[right].session.status(), Status::Joined);
    assert!(matches!(sim.peers[wrong].disconnect(), Some(Disconnect::Dial(DialError::WrongKey { .. }))));
}

#[test]
fn a_token_fixes_the_players_id_name_and_role() {
    let mut gated = Gated::new(8);
    let asked = [
        gated.holder(7, Role::Player),
        watching(gated.holder(8, Role::Spectator)),
        watching(gated.holder(9, Role::Player)),
        gated.holder(10, Role::Spectator),
    ];
    let wrong_role = Some(Reason::RoleNotAllowed);
    assert_eq!(asked.map(|options| refusal(&mut gated.sim, options)), [None, None, wrong_role, wrong_role]);
    let seated = gated.sim.room.players().map(|player| (player.account, player.name.as_str(), player.role));
    assert!(seated.eq([(Some(7), "Ada", Role::Player), (Some(8), "Ada", Role::Spectator)]));
}

#[test]
fn missing_forged_reused_expired_and_pre_restart_tokens_each_get_their_own_refusal() {
    let mut gated = Gated::new(8);
    let [spent, late, old] = [1, 2, 3].map(|account| gated.holder(account, Role::Player));
    let forged = with_token(SigningKey::generate().sign(&gated.token(4, Role::Player)).unwrap());
    let sim = &mut gated.sim;
    assert_eq!(refusal(sim, named("Ada")), Some(Reason::TokenMissing));
    assert_eq!(refusal(sim, forged), Some(Reason::TokenForged));
    assert_eq!([refusal(sim, spent.clone()), refusal(sim, spent.clone())], [None, Some(Reason::TokenReused)]);
    sim.run(ms(5000));
    assert_eq!(refusal(sim, late), Some(Reason::TokenExpired));
    sim.restart(Gated::credentials(&gated.key));
    assert_eq!([spent, old].map(|options| refusal(sim, options)), [Some(Reason::TokenForOtherBoot); 2]);
}

#[test]
fn a_token_refused_by_a_full_room_is_still_good_and_a_ban_follows_the_account() {
    let mut gated = Gated::new(1);
    let [first, second, again] = [1, 2, 1].map(|account| gated.holder(account, Role::Player));
    let sim = &mut gated.sim;
    assert_eq!([refusal(sim, first), refusal(sim, second.clone())], [None, Some(Reason::Full)]);
    sim.room.ban(sim.peers[0].session.player().unwrap()).unwrap();
    assert_eq!([refusal(sim, again), refusal(sim, second)], [Some(Reason::Banned), None]);
}

#[test]
fn a_player_who_times_out_resumes_within_10_s_from_anywhere_without_a_new_token() {
    let mut gated = Gated::new(8);
    let ada = gated.sim.enter(gated.holder(7, Role::Player), Conditions::default());
    let sim = &mut gated.sim;
    let snake = sim.put(ada, [1000, 8000], Heading::RIGHT, 500);
    sim.run(ms(200));
    sim.peers[ada].address = sim.new_address();
    cut_off(sim, ada, 19_000);
    assert!(sim.peers[ada].events.ends_with(&[Event::Reconnecting, Event::Resumed]));
    assert_eq!((sim.peers[ada].view().header.focus, sim.departures()), (Some(snake), vec![]));
    assert!(sim.world().tick() - sim.peers[ada].view().header.tick < 4);
}

#[test]
fn a_seat_is_given_up_10_s_after_its_timeout() {
    let mut sim = Sim::new(empty_room(), 1);
    let ada = sim.join("Ada");
    sim.peers[ada].frozen = true;
    let held = sim.run_until(ms(21_000), "the seat", |sim| sim.room.player_count() == 0);
    assert!(held > ms(19_900) && held < ms(20_200), "{held:?}");
    assert_eq!((sim.departures(), sim.world().frame().alive()), (vec![Reason::TimedOut], 0));
}

#[test]
fn a_player_who_died_while_cut_off_is_told_so_on_resuming() {
    let mut sim = Sim::new(empty_room(), 1);
    let ada = sim.join("Ada");
    sim.put(ada, [500, 8000], Heading::LEFT, 0);
    cut_off(&mut sim, ada, 12_000);
    let events = &sim.peers[ada].events;
    assert!(matches!(&events[..], [.., Event::Resumed, Event::Died(death)] if death.cause == Cause::Wall));
}

#[test]
fn a_seat_cannot_be_taken_over_without_its_whole_resume_key() {
    let mut sim = Sim::new(empty_room(), 1);
    let owner = Puppet::join(&mut sim);
    let ToClient::Welcome(welcome) = &owner.messages[0] else { panic!() };
    let seated_with = |sim: &mut Sim, key| {
        Puppet::ask(sim, Join { resume: Some(key), ..Join::default() }).unwrap().player()
    };
    for byte in 0..16 {
        let mut guess = welcome.resume;
        guess[byte] ^= 1;
        assert_ne!(seated_with(&mut sim, guess), owner.player());
    }
    assert_eq!(seated_with(&mut sim, welcome.resume), owner.player());
}

#[test]
fn a_client_that_restarts_on_the_same_port_replaces_its_old_self() {
    let mut sim = Sim::new(empty_room(), 1);
    let ada = sim.join("Ada");
    sim.peers[ada].session = Session::new(named("Ada again"), sim.now);
    sim.run(ms(500));
    assert_eq!((sim.departures(), sim.peers[ada].session.status()), (vec![Reason::Replaced], Status::Joined));
    sim.run(ms(sim.settings.rules.respawn_delay_ms.into()));
    assert_eq!(sim.world().frame().alive(), 1);
    assert_eq!(sim.peers[ada].view().header.focus, sim.snake(ada));
}

#[test]
fn one_address_gets_seats_for_a_household_and_no_more() {
    let mut settings = empty_room();
    settings.max_players = 300;
    let mut sim = Sim::new(settings, 1);
    let home = sim.new_address().ip();
    for port in 1..=200 {
        let peer = sim.dial(named("Ada"), Conditions::default());
        sim.peers[peer].address = SocketAddr::new(home, port);
    }
    sim.run(ms(3000));
    let refused = (0..200).filter(|&peer| reason_of(&sim, peer) == Some(Reason::TooManyFromAddress)).count();
    assert_eq!((sim.room.player_count(), refused), (32, 168));
    assert_eq!(refusal(&mut sim, named("Neighbour")), None);
}
