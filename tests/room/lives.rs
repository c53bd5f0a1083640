//! Deaths and respawns, as players meet them.

use krait_proto::client::{Death, Event};
use krait_proto::transport::Reason;
use krait_proto::{Cause, Heading, SnakeId};

use crate::common::{Peer, Sim, empty_room, ms};

/// Ada, the first peer, has just run into the body of Bob, the second, in sight of the third.
fn accident() -> (Sim, [SnakeId; 2]) {
    let mut sim = Sim::new(empty_room(), 1);
    let [ada, bob, eve] = ["Ada", "Bob", "Eve"].map(|name| sim.join(name));
    sim.peers.iter_mut().for_each(|peer| peer.draws = true);
    sim.put(eve, [7200, 8200], Heading::RIGHT, 0);
    let killer = sim.put(bob, [8000, 7500], Heading::UP, 1000);
    let victim = sim.put(ada, [7900, 8000], Heading::RIGHT, 50);
    sim.run_until(ms(1000), "the collision", |sim| sim.snake(ada).is_none());
    (sim, [victim, killer])
}

fn deaths(peer: &Peer) -> Vec<&Event> {
    let is_death = |event: &&Event| matches!(event, Event::Died(_) | Event::Killed(_) | Event::Witnessed(_));
    peer.events.iter().filter(is_death).collect()
}

#[test]
fn the_victim_learns_the_cause_and_the_killer_gets_the_kill() {
    let (mut sim, [victim, killer]) = accident();
    let died_in = sim.world().tick();
    sim.run(ms(1200));
    let told = [0, 1, 2].map(|peer| deaths(&sim.peers[peer]));
    let ([Event::Died(died)], [Event::Killed(killed)], [Event::Witnessed(seen)]) =
        (&told[0][..], &told[1][..], &told[2][..])
    else {
        panic!("{told:?}")
    };
    for Death { victim: dead, killer: by, cause, score, tick, impact, .. } in [died, killed, seen] {
        // The victim came from the left, along y = 8000, to a body that lies along x = 8000.
        let (head, contact) = (impact.unwrap().head, impact.unwrap().contact);
        assert!(
            (7970.0..7978.0).contains(&head.x) && head.y == 8000.0 && *tick == died_in,
            "{impact:?} in {tick}"
        );
        assert!((7982.0..7990.0).contains(&contact.x) && (contact.y - 8000.0).abs() < 4.0, "{impact:?}");
        assert_eq!((dead.id, by.as_ref().unwrap().id, *cause, *score), (victim, killer, Cause::Body, 50));
    }
    assert_eq!((&*died.killer.as_ref().unwrap().name, &*killed.victim.name), ("Bob", "Ada"));
    let now = sim.now;
    assert_eq!([0, 1].map(|peer| sim.peers[peer].session.scene(now).standings.kills), [0, 1]);
}

#[test]
fn the_dead_watch_their_killer_until_they_ask_to_respawn() {
    let (mut sim, [victim, killer]) = accident();
    sim.run(ms(5000));
    let header = sim.peers[0].view().header;
    assert_eq!((header.focus, header.own, sim.snake(0)), (Some(killer), None, None));

    sim.peers[0].session.respawn();
    sim.run(ms(200));
    let (view, snake) = (sim.peers[0].view(), sim.snake(0).unwrap());
    assert!(snake != victim && view.header.focus == Some(snake) && view.snake(snake).unwrap().ghost);
    assert_eq!(sim.peers[0].events.last(), Some(&Event::Spawned(snake)));
}

#[test]
fn a_respawn_asked_for_early_comes_2_s_after_the_death() {
    let (mut sim, _) = accident();
    let died = sim.world().tick();
    sim.run_until(ms(3000), "a new snake", |sim| {
        sim.peers[0].session.respawn();
        sim.snake(0).is_some()
    });
    assert_eq!(sim.world().tick() - died, 120);
}

#[test]
fn a_request_to_respawn_does_nothing_for_the_living_now_or_later() {
    let mut sim = Sim::new(empty_room(), 1);
    let ada = sim.join("Ada");
    let snake = sim.put(ada, [300, 8000], Heading::LEFT, 0);
    sim.peers[ada].session.respawn();
    sim.run(ms(1000));
    assert_eq!(sim.snake(ada), Some(snake));
    sim.run(ms(4000));
    assert_eq!(sim.snake(ada), None);
    assert!(matches!(
        deaths(&sim.peers[ada])[..],
        [Event::Died(Death { cause: Cause::Wall, killer: None, .. })]
    ));
}

#[test]
fn a_player_who_leaves_frees_the_seat_and_becomes_pellets() {
    let mut sim = Sim::new(empty_room(), 1);
    let ada = sim.join("Ada");
    sim.put(ada, [8000, 8000], Heading::LEFT, 100);
    sim.run_tick();
    let food = |sim: &Sim| sim.world().frame().pellets().map(|pellet| pellet.worth).sum::<u16>();
    let before = food(&sim);
    sim.peers[ada].session.leave();
    sim.run(ms(100));
    assert_eq!((sim.departures(), sim.room.player_count()), (vec![Reason::Left], 0));
    assert_eq!((sim.world().frame().alive(), food(&sim) - before), (0, 20 + 70));
}

#[test]
fn newcomers_in_a_tight_room_neither_kill_nor_die_of_arriving() {
    let mut settings = empty_room();
    settings.world = 1500;
    let mut sim = Sim::new(settings, 1);
    for _ in 0..24 {
        sim.dial(crate::common::named("Ada"), Default::default());
    }
    sim.run(ms(1000));
    assert_eq!(sim.world().frame().alive(), 24);
    assert!(sim.peers.iter().all(|peer| deaths(peer).is_empty()));
    assert!(sim.peers.iter().all(|peer| peer.view().snakes.iter().all(|snake| snake.ghost)));
}
