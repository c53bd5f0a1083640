//! What an operator does to a running room, and who gives way in a full one.

use krait_proto::client::{Disconnect, Event, Status};
use krait_proto::link_emulator::Conditions;
use krait_proto::snapshot::Version;
use krait_proto::transport::Reason;
use krait_proto::{Heading, Steering};
use krait_server::ControlError;

use crate::admission::refusal;
use crate::common::{Sim, empty_room, ms, named, room_of};

fn words(sim: &Sim, peer: usize) -> String {
    sim.peers[peer].disconnect().expect("a goodbye").to_string()
}

fn notices(sim: &Sim, peer: usize) -> Vec<&str> {
    let lines = sim.peers[peer]
        .events
        .iter()
        .filter_map(|event| if let Event::Chat(line) = event { Some(line) } else { None });
    lines.map(|line| line.text.as_str()).collect()
}

/// Gives a newcomer at the address of `like`.
fn enter_as(sim: &mut Sim, like: usize) -> usize {
    let peer = sim.dial(named("Again"), Conditions::default());
    sim.peers[peer].address = (sim.peers[like].address.ip(), 5000 + peer as u16).into();
    sim.run(ms(300));
    peer
}

#[test]
fn a_kick_shows_its_reason_in_either_version() {
    for version in [Version::One, Version::Two] {
        let sim = &mut Sim::new(empty_room(), 1);
        sim.version = version;
        let ada = sim.join("Ada");
        sim.room.kick_for(sim.peers[ada].session.player().unwrap(), "no teaming").unwrap();
        sim.run(ms(100));
        assert!(words(sim, ada).ends_with(": no teaming"), "{}", words(sim, ada));
        assert_eq!(sim.departures(), [Reason::Kicked]);
    }
}

#[test]
fn a_ban_ends_when_it_expires_or_is_lifted() {
    let sim = &mut Sim::new(empty_room(), 1);
    let [ada, bob] = ["Ada", "Bob"].map(|name| sim.join(name));
    sim.room.ban_for(sim.peers[ada].session.player().unwrap(), Some(ms(10_000)), "spam").unwrap();
    sim.room.ban(sim.peers[bob].session.player().unwrap()).unwrap();
    let early = enter_as(sim, ada);
    assert!(
        [ada, early]
            .iter()
            .all(|&peer| words(sim, peer).contains("banned") && words(sim, peer).contains("spam"))
    );
    sim.run(ms(10_000));
    let [late, barred] = [ada, bob].map(|peer| enter_as(sim, peer));
    assert_eq!(sim.peers[late].session.status(), Status::Joined);
    assert_eq!(sim.peers[barred].disconnect(), Some(&Disconnect::Ended(Reason::Banned)));

    let bans = sim.room.bans();
    assert_eq!((bans.len(), bans[0].name.as_deref()), (1, Some("Bob")));
    assert_eq!([sim.room.lift_ban(bans[0].who), sim.room.lift_ban(bans[0].who)], [true, false]);
    let forgiven = enter_as(sim, bob);
    assert_eq!(sim.peers[forgiven].session.status(), Status::Joined);
}

#[test]
fn a_notice_reaches_everyone_in_a_room_without_chat_and_a_drain_keeps_its_deadline() {
    let sim = &mut Sim::new(empty_room(), 1);
    let peers = ["Ada", "Bob"].map(|name| sim.join(name));
    assert_eq!(
        ["", "a\nb", &"x".repeat(81)].map(|text| sim.room.announce(text)),
        [Err(ControlError::BadNotice); 3]
    );
    sim.room.announce("<b>Hello</b>").unwrap();
    sim.room.drain_within(ms(5000));
    sim.room.drain_within(ms(60_000));
    let took = sim.run_until(ms(5100), "the deadline", |sim| sim.room.is_over());
    assert!(took > ms(4900), "{took:?}");
    assert_eq!(peers.map(|peer| notices(sim, peer)), [["<b>Hello</b>", "This room closes in 5 s."]; 2]);
}

#[test]
fn in_a_full_room_the_longest_idle_gives_way_and_one_who_plays_never_does() {
    let mut settings = empty_room();
    (settings.max_players, settings.network.idle_ms) = (3, 5000);
    let sim = &mut Sim::new(settings, 1);
    let [active, dead, idle] = ["Active", "Dead", "Idle"].map(|name| sim.join(name));
    sim.put(dead, [200, 2000], Heading::LEFT, 0);
    sim.put(idle, [2000, 4000], Heading::RIGHT, 0);
    sim.put(active, [2000, 8000], Heading::RIGHT, 0);
    assert_eq!(refusal(sim, named("Early")), Some(Reason::Full));
    for turn in 0..12 {
        sim.peers[active].session.steer(Steering::new(Heading(2048 * (turn % 2)), false));
        sim.run(ms(500));
    }
    assert_eq!(sim.room.player_count(), 3, "nobody goes while nobody waits");
    for gives_way in [dead, idle] {
        assert_eq!(refusal(sim, named("New")), None);
        assert_eq!(sim.peers[gives_way].disconnect(), Some(&Disconnect::Ended(Reason::Idle)));
    }
    assert_eq!(refusal(sim, named("Late")), Some(Reason::Full));
}

#[test]
fn bots_and_seats_change_while_players_play() {
    let mut settings = room_of(10, 6000);
    settings.max_players = 2;
    let sim = &mut Sim::new(settings, 1);
    for name in ["Ada", "Bob"] {
        let peer = sim.join(name);
        (sim.peers[peer].roams, sim.peers[peer].draws) = (true, true);
    }
    for (bots, hunters, seats, newcomer) in
        [(60, 3, 3, None), (0, 0, 1, Some(Reason::Full)), (25, 1, 40, None)]
    {
        (sim.settings.bots, sim.settings.hunters, sim.settings.max_players) = (bots, hunters, seats);
        sim.room.reconfigure(&sim.settings);
        sim.run(ms(1000));
        sim.run_until(ms(5000), "the new number of bots", |sim| {
            let frame = sim.world().frame();
            frame.living().filter(|&slot| frame.owner(slot).player.is_none()).count()
                == (bots + hunters) as usize
        });
        assert_eq!(refusal(sim, named("New")), newcomer);
    }
    assert_eq!((sim.room.player_count(), sim.departures()), (4, vec![]));
}
