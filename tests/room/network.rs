//! Odd paths and rude clients, against the whole room. The transport's and the socket's own tests go deeper.

use std::process::Command;

use krait_proto::client::{Event, Session, Status};
use krait_proto::link_emulator::Conditions;
use krait_proto::message::{Join, ToServer};
use krait_proto::random::Random;
use krait_proto::transport::{MAX_DATAGRAM_BYTES, Reason, Rejected, Route, ServerKey};
use krait_proto::{Heading, Steering};
use krait_server::ControlError;
use krait_server::internals::Credentials;

use crate::common::{Sim, empty_room, ms, named, room_of};
use crate::puppet::{Puppet, mail_for};

fn credentials() -> Credentials {
    Credentials { key: ServerKey::generate(), token_key: None }
}

/// Runs for some seconds, and requires that the first peer gets every snapshot meanwhile.
fn undisturbed(sim: &mut Sim, seconds: u64, mut each_tick: impl FnMut(&mut Sim)) {
    sim.run_tick();
    let before = sim.peers[0].session.stats().snapshots;
    for _ in 0..60 * seconds {
        each_tick(sim);
        sim.run_tick();
    }
    assert_eq!(sim.peers[0].session.stats().snapshots - before, 20 * seconds);
}

fn with_a_bystander() -> Sim {
    let mut sim = Sim::new(empty_room(), 1);
    sim.join("Ada");
    sim
}

#[test]
fn steering_and_snapshots_go_on_as_the_tick_passes_each_wrap() {
    for wrap in [1 << 16, 1 << 24, 1 << 31, 1 << 32] {
        let mut settings = room_of(20, 16_000);
        settings.arena.drop_life_ms = 1000;
        let mut sim = Sim::with(settings, 1, credentials(), wrap - 120);
        let ada = sim.enter(named("Ada"), Conditions { delay: ms(40), ..Conditions::default() });
        sim.peers[ada].draws = true;
        let snake = sim.put(ada, [8000, 8000], Heading::RIGHT, 100);
        sim.run(ms(200));
        assert!(sim.world().tick() < wrap - 30);
        for heading in [Heading::DOWN, Heading::LEFT, Heading::UP] {
            sim.peers[ada].session.steer(Steering::new(heading, true));
            undisturbed(&mut sim, 1, |_| {});
            assert_eq!(sim.world().frame().snake(snake.slot).motion.heading, heading);
        }
        assert!(sim.peers[ada].view().header.tick > wrap && sim.snake(ada) == Some(snake));
    }
}

#[test]
fn a_clients_clock_may_say_anything() {
    let mut sim = Sim::new(empty_room(), 1);
    let (address, mut out) = (sim.new_address(), [0; MAX_DATAGRAM_BYTES]);
    let a_century = ms(1000) * 3_155_760_000;
    let mut session = Session::new(named("Ada"), a_century);
    sim.run_with(ms(2000), |sim| {
        let now = sim.now + a_century;
        mail_for(sim, address).iter_mut().for_each(|datagram| session.receive(now, datagram));
        session.steer(Steering::new(Heading::DOWN, false));
        while let Some(length) = session.transmit(now, &mut out) {
            sim.inject(address, &out[..length]);
        }
    });
    assert!(session.stats().verified_snapshots > 35);
    assert_eq!(session.view().unwrap().header.own.unwrap().motion.heading, Heading::DOWN);
}

#[test]
fn a_player_whose_address_changes_keeps_their_snake() {
    let mut sim = with_a_bystander();
    let snake = sim.put(0, [8000, 8000], Heading::RIGHT, 0);
    sim.run(ms(200));
    for heading in [Heading::DOWN, Heading::LEFT] {
        sim.peers[0].address = sim.new_address();
        sim.peers[0].session.steer(Steering::new(heading, false));
        sim.run(ms(300));
        undisturbed(&mut sim, 1, |_| {});
        let header = sim.peers[0].view().header;
        assert_eq!((header.focus, header.own.unwrap().motion.heading), (Some(snake), heading));
    }
    assert!(!sim.peers[0].events.contains(&Event::Reconnecting));
}

#[test]
fn every_reply_leaves_from_the_address_that_the_client_used() {
    let mut sim = Sim::new(empty_room(), 1);
    let route = Route::udp(sim.new_address(), Some(sim.new_address().ip()));
    let (mut session, mut out) = (Session::new(named("Ada"), sim.now), [0; MAX_DATAGRAM_BYTES]);
    sim.run_with(ms(500), |sim| {
        for (to, mut datagram) in std::mem::take(&mut sim.strays) {
            assert_eq!(to, route);
            session.receive(sim.now, &mut datagram);
        }
        while let Some(length) = session.transmit(sim.now, &mut out) {
            sim.inject(route, &out[..length]);
        }
    });
    assert!(session.view().is_some());
}

#[test]
fn a_client_that_never_acknowledges_is_alone_dropped_with_its_queues_bounded() {
    let mut sim = with_a_bystander();
    let mut deaf = Puppet::join(&mut sim);
    let mut refused = false;
    undisturbed(&mut sim, 21, |sim| {
        deaf.send(sim, &[]);
        refused |= sim.room.send(deaf.player(), &[0; 100]) == Err(ControlError::QueueFull);
        assert!(sim.room.occupancy().all(|seat| seat.queued_message_bytes <= 16_384 && seat.baselines <= 61));
    });
    assert!(refused);
    deaf.listen(&mut sim);
    assert_eq!((deaf.ended(&sim), sim.departures()), (Some(Reason::TooSlow), vec![Reason::TooSlow]));
}

#[test]
fn a_client_that_floods_gets_its_budget_and_others_keep_20_hz() {
    let mut sim = with_a_bystander();
    let mut flooder = Puppet::join(&mut sim);
    undisturbed(&mut sim, 2, |sim| {
        flooder.listen(sim);
        for _ in 0..25 {
            // What does not fit its queue is simply not asked.
            let _ = flooder.link.queue(ToServer::WhoIs(flooder.player()).encode(&mut Default::default()));
            flooder.send(sim, &[]);
        }
        assert!(sim.room.occupancy().all(|seat| seat.queued_message_bytes < 8192));
    });
    assert!(sim.room.counters().rejected[Rejected::Flood.index()] >= 3000 - 256 - 200);
}

#[test]
fn junk_is_counted_and_gets_no_answer_even_from_a_players_own_address() {
    let mut sim = with_a_bystander();
    let (mut random, sources) = (Random::new(sim.seed, 0), [sim.peers[0].address, sim.new_address()]);
    undisturbed(&mut sim, 2, |sim| {
        for length in [0, 1, 5, 21, 128, 1200, 1201, random.below(1500)] {
            let junk: Vec<_> = (0..length).map(|_| random.bits() as u8).collect();
            sources.iter().for_each(|&source| sim.inject(source, &junk));
        }
    });
    assert_eq!(sim.room.counters().rejected.iter().sum::<u64>(), 120 * 8 * 2);
    assert!(sim.strays.is_empty());
}

#[test]
fn a_recorded_session_played_again_seats_nobody_also_after_a_restart() {
    let key = ServerKey::generate().to_string();
    let lasting = || Credentials { key: key.parse().unwrap(), token_key: None };
    let mut sim = Sim::with(empty_room(), 1, lasting(), 0);
    let mut recorded = Puppet::join(&mut sim);
    recorded.say(&mut sim, &ToServer::Custom(b"buy".to_vec()));
    for restart in [false, true] {
        if restart {
            sim.restart(lasting());
        }
        for datagram in &recorded.sent {
            sim.inject(recorded.address, datagram);
            sim.run(ms(50));
        }
        assert_eq!(sim.events.len(), 2, "one join and one message: {:?}", sim.events);
    }
}

#[test]
fn a_message_too_large_is_an_error_at_either_end_and_the_next_one_arrives() {
    let mut sim = with_a_bystander();
    let player = sim.peers[0].session.player().unwrap();
    assert_eq!(sim.room.send(player, &[1; 481]), Err(ControlError::TooLong));
    assert!(sim.peers[0].session.send_custom(&[1; 481]).is_err());
    let largest: Vec<_> = (0..480).map(|byte| byte as u8).collect();
    sim.room.send(player, &largest).unwrap();
    sim.peers[0].session.send_custom(&largest).unwrap();
    sim.run(ms(300));
    assert!(
        matches!(sim.events.last(), Some(krait_server::Event::Message { bytes, .. }) if *bytes == largest)
    );
    assert!(sim.peers[0].events.contains(&Event::Custom(largest)));
}

#[test]
fn a_client_that_breaks_the_protocol_is_alone_dropped() {
    let mut sim = with_a_bystander();
    let offences: [fn(&mut Puppet, &mut Sim); 3] = [
        |puppet, sim| puppet.send(sim, &[0xff]),
        |puppet, sim| puppet.say(sim, &ToServer::Join(Join::default())),
        |puppet, sim| puppet.say(sim, &ToServer::Custom(vec![0; 481])),
    ];
    for offence in offences {
        let mut puppet = Puppet::join(&mut sim);
        offence(&mut puppet, &mut sim);
        sim.run_tick();
        puppet.listen(&mut sim);
        assert_eq!(puppet.ended(&sim), Some(Reason::ProtocolError));
    }
    assert_eq!((sim.room.player_count(), sim.peers[0].session.status()), (1, Status::Joined));
}

#[test]
fn behind_nat_the_server_binds_one_address_and_tells_players_another() {
    let flags = "serve --bind 127.0.0.1:0 --http off --bots 0 --seconds 0 --advertise arena.invalid:9000";
    let output = Command::new(env!("CARGO_BIN_EXE_krait")).args(flags.split(' ')).output().unwrap();
    assert!(output.stdout.starts_with(b"listening udp=127.0.0.1:"), "{output:?}");
    assert!(String::from_utf8_lossy(&output.stderr).contains("krait-play arena.invalid:9000"), "{output:?}");
}
