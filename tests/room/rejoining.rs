//! Leaving and coming back gains nothing, a player's own stale seat gives way, and nobody else's does.

use std::net::SocketAddr;
use std::time::Duration;

use krait_proto::Heading;
use krait_proto::client::{Disconnect, Event, Options, Status};
use krait_proto::link_emulator::Conditions;
use krait_proto::transport::{MAX_DATAGRAM_BYTES, Reason};

use crate::common::{Sim, empty_room, ms, named};
use crate::puppet::Puppet;

const HOME: &str = "192.0.2.1";

/// Runs until a client at that address, with a port of its own, has an answer.
fn enter_from(sim: &mut Sim, ip: &str, options: Options) -> usize {
    let peer = sim.dial(options, Conditions::default());
    sim.peers[peer].address = SocketAddr::new(ip.parse().unwrap(), 5000 + peer as u16);
    sim.run_until(ms(1200), "an answer", |sim| sim.peers[peer].session.status() != Status::Connecting);
    peer
}

fn wait_for_snake(sim: &mut Sim, peer: usize) -> Duration {
    sim.run_until(ms(11_000), "a snake", |sim| sim.snake(peer).is_some())
}

fn told(sim: &Sim, peer: usize) -> Option<Reason> {
    sim.peers[peer]
        .disconnect()
        .map(|why| if let Disconnect::Ended(reason) = why { *reason } else { panic!("{why}") })
}

fn slow_respawns() -> Sim {
    let mut settings = empty_room();
    settings.rules.respawn_delay_ms = 10_000;
    Sim::new(settings, 1)
}

#[test]
fn rejoining_does_not_skip_the_wait_for_a_snake_whether_dead_or_about_to_be() {
    for (ip, dies, new_name) in
        [(HOME, true, "Ada"), (HOME, false, "Ada"), (HOME, true, "Eve"), ("127.0.0.1", true, "Ada")]
    {
        let sim = &mut slow_respawns();
        let ada = enter_from(sim, ip, named("Ada"));
        sim.put(ada, [200, 8000], Heading::LEFT, 0);
        if dies {
            sim.run_until(ms(2000), "the wall", |sim| sim.snake(ada).is_none());
        }
        let ended = sim.now;
        sim.peers[ada].session.leave();
        sim.run(ms(100));
        let again = enter_from(sim, ip, named(new_name));
        wait_for_snake(sim, again);
        assert!((ms(9900)..ms(10_200)).contains(&(sim.now - ended)), "{:?}", sim.now - ended);
    }
}

#[test]
fn nobody_else_serves_that_wait() {
    for (ip, other_ip) in [(HOME, "192.0.2.2"), ("127.0.0.1", "127.0.0.1")] {
        let sim = &mut slow_respawns();
        let ada = enter_from(sim, ip, named("Ada"));
        wait_for_snake(sim, ada);
        sim.peers[ada].session.leave();
        sim.run(ms(100));
        let bob = enter_from(sim, other_ip, named("Bob"));
        assert!(wait_for_snake(sim, bob) < ms(50));
        enter_from(sim, ip, named("Ada"));
        let housemate = enter_from(sim, ip, named("Cy"));
        assert!(wait_for_snake(sim, housemate) < ms(50));
    }
}

#[test]
fn a_client_that_crashes_and_is_back_at_once_takes_its_own_place_in_a_full_room() {
    for options in [named("Ada"), Options::default()] {
        let mut settings = empty_room();
        (settings.max_players, settings.network.connections_per_address) = (1, 1);
        let sim = &mut Sim::new(settings, 1);
        let old = enter_from(sim, HOME, options.clone());
        sim.peers[old].frozen = true;
        let new = enter_from(sim, HOME, options.clone());
        assert_eq!((told(sim, new), sim.departures()), (None, vec![Reason::Replaced]));
        assert_eq!(sim.room.players().next().unwrap().name, options.name);
    }
}

#[test]
fn a_seat_in_use_or_a_neighbours_gives_way_to_nobody() {
    let mut settings = empty_room();
    settings.max_players = 3;
    let sim = &mut Sim::new(settings, 1);
    let [_, cut_off] = [named("Ada"), Options::default()].map(|options| enter_from(sim, HOME, options));
    sim.peers[cut_off].frozen = true;
    sim.run(ms(5000));
    let nameless = enter_from(sim, HOME, Options::default());
    let began = sim.now;
    let [twin, other] = ["Ada", "Bob"].map(|name| enter_from(sim, HOME, named(name)));
    assert!(sim.now - began < ms(400), "a seat that answers ends the wait");
    assert_eq!(
        [nameless, twin, other].map(|peer| told(sim, peer)),
        [None, Some(Reason::Full), Some(Reason::Full)]
    );
    assert_eq!(sim.departures(), []);
}

#[test]
fn seats_that_are_kept_count_against_their_address() {
    let mut settings = empty_room();
    settings.network.connections_per_address = 1;
    let sim = &mut Sim::new(settings, 1);
    let ada = enter_from(sim, HOME, named("Ada"));
    sim.peers[ada].frozen = true;
    sim.run(ms(12_000));
    let bob = enter_from(sim, HOME, named("Bob"));
    assert_eq!(told(sim, bob), Some(Reason::TooManyFromAddress));
}

#[test]
fn a_player_who_was_removed_while_cut_off_hears_why_and_does_not_slip_back_in() {
    let sim = &mut Sim::new(empty_room(), 1);
    let [kicked, replaced] = ["Ada", "Bob"].map(|name| enter_from(sim, HOME, named(name)));
    sim.peers.iter_mut().for_each(|peer| peer.set_link(Conditions { outage: true, ..Conditions::default() }));
    sim.room.kick_for(sim.peers[kicked].session.player().unwrap(), "teaming").unwrap();
    enter_from(sim, HOME, named("Bob"));
    sim.run(ms(12_000));
    sim.peers.iter_mut().for_each(|peer| peer.set_link(Conditions::default()));
    sim.run(ms(1000));
    assert_eq!(told(sim, kicked).unwrap().to_string(), "removed by the server's operator: teaming");
    assert_eq!((told(sim, replaced), sim.room.player_count()), (Some(Reason::Replaced), 1));
    assert!(!sim.peers[replaced].events.contains(&Event::Resumed));
}

#[test]
fn whatever_reason_a_client_gives_it_has_only_left() {
    let sim = &mut Sim::new(empty_room(), 1);
    let words = krait_proto::text::Phrase::new("as the operator said");
    let claims = (0..=u8::MAX).map(Reason::Unknown).chain([Reason::KickedFor(words), Reason::Refused(words)]);
    for claim in claims {
        let (mut puppet, mut out) = (Puppet::join(sim), [0; MAX_DATAGRAM_BYTES]);
        let length = puppet.link.seal_goodbye(sim.now, &mut out, claim);
        sim.inject(puppet.address, &out[..length]);
        sim.run(ms(100));
        assert_eq!((sim.departures(), sim.room.player_count()), (vec![Reason::Left], 0), "{claim:?}");
        sim.events.clear();
    }
}
