//! A room that is saved and taken up again.

use krait_proto::client::{Event, Status};
use krait_proto::link_emulator::Conditions;
use krait_proto::snapshot::Version;
use krait_proto::transport::Reason;
use krait_proto::{Heading, Role, SteeringMode};
use krait_server::Settings;
use krait_server::internals::state_file::State;

use crate::common::{Sim, empty_room, full_room, ms, named, room_of};

/// All that a client could see of the world.
fn sights(sim: &Sim) -> impl PartialEq + std::fmt::Debug + use<> {
    let frame = sim.world().frame();
    let snakes = frame
        .living()
        .map(|slot| (frame.snake(slot), frame.owner(slot)))
        .map(|(snake, owner)| (snake.id, snake.score, snake.motion.position, snake.motion.heading, owner));
    (frame.tick(), frame.pellet_count(), Vec::from_iter(snakes))
}

fn all_back(sim: &mut Sim) {
    sim.run_until(ms(1500), "everyone to resume", |sim| {
        sim.peers.iter().all(|peer| peer.session.status() == Status::Joined)
    });
}

fn refusal(file: &[u8], settings: &Settings) -> String {
    State::decode(file).and_then(|state| state.into_memory(settings, None, None)).err().expect("a refusal")
}

#[test]
fn players_of_either_version_play_through_ten_restarts_in_a_full_room() {
    for steering in [SteeringMode::Free, SteeringMode::Pivot] {
        let mut settings = full_room(4000);
        (settings.hunters, settings.steering) = (2, steering);
        let sim = &mut Sim::new(settings, 1);
        for number in 0..6 {
            let mut options = named(&format!("Player {number}"));
            options.role = if number == 5 { Role::Spectator } else { Role::Player };
            sim.version = [Version::Two, Version::One][number % 2];
            let peer = sim.enter(options, Conditions { delay: ms(20), ..Conditions::default() });
            (sim.peers[peer].roams, sim.peers[peer].draws) = (true, true);
        }
        for _ in 0..10 {
            sim.run(ms(700));
            let (before, file) = (sights(sim), sim.save());
            sim.run(ms(500));
            sim.take_up(&file);
            assert_eq!(sights(sim), before);
            all_back(sim);
        }
        for peer in &sim.peers {
            let count = |wanted: Event| peer.events.iter().filter(|&event| *event == wanted).count();
            assert_eq!([Event::Joined, Event::Reconnecting, Event::Resumed].map(count), [1, 10, 10]);
        }
        assert_eq!(sim.peers[0].session.reconnect_reason(), Some(Reason::Restarting));
        assert_eq!(sim.departures(), []);
    }
}

#[test]
fn a_snake_is_looked_after_until_its_player_is_back_and_for_a_moment_more() {
    let sim = &mut Sim::new(empty_room(), 1);
    let [ada, bob] = ["Ada", "Bob"].map(|name| sim.join(name));
    let by_the_wall = sim.put(ada, [900, 8000], Heading::LEFT, 100);
    let snake = sim.put(bob, [8000, 8000], Heading::RIGHT, 100);
    sim.peers[ada].frozen = true;
    sim.deploy(ms(200));
    sim.run_until(ms(1000), "Bob", |sim| sim.peers[bob].events.contains(&Event::Resumed));
    let cross_his_path = |sim: &mut Sim, number| {
        let head = sim.world().frame().snake(snake.slot).head;
        sim.prop(number, [head.x + 120, head.y + 200], Heading::DOWN, 5000);
        sim.run(ms(1200));
        sim.snake(bob)
    };
    assert_eq!(cross_his_path(sim, 0), Some(snake));
    sim.run(ms(1000));
    assert_eq!(cross_his_path(sim, 1), None);
    sim.run(ms(5000));
    assert_eq!(sim.snake(ada), Some(by_the_wall));
}

#[test]
fn a_client_that_missed_the_news_finds_the_new_run_by_itself() {
    let sim = &mut Sim::new(empty_room(), 1);
    let ada = sim.join("Ada");
    let snake = sim.put(ada, [8000, 8000], Heading::RIGHT, 100);
    sim.peers[ada].down.conditions.outage = true;
    sim.deploy(ms(200));
    sim.peers[ada].down.conditions.outage = false;
    sim.run_until(ms(1500), "the seat", |sim| sim.peers[ada].events.contains(&Event::Resumed));
    assert_eq!(sim.snake(ada), Some(snake));
}

#[test]
fn a_death_a_wait_and_a_mute_outlast_a_restart_and_the_death_is_told_once() {
    let mut settings = empty_room();
    (settings.rules.respawn_delay_ms, settings.chat) = (5000, true);
    let sim = &mut Sim::new(settings, 1);
    let ada = sim.join("Ada");
    sim.room.mute(sim.peers[ada].session.player().unwrap()).unwrap();
    sim.put(ada, [200, 8000], Heading::LEFT, 100);
    sim.run_until(ms(2000), "the wall", |sim| sim.snake(ada).is_none());
    let died = sim.world().tick();
    sim.run(ms(200));
    sim.peers[ada].events.clear();
    sim.deploy(ms(200));
    sim.run(ms(500));
    assert_eq!(sim.peers[ada].events, [Event::Reconnecting, Event::Resumed]);
    assert!(!sim.peers[ada].session.scene(sim.now).may_chat);
    sim.peers[ada].session.respawn();
    sim.run_until(ms(5000), "a snake", |sim| sim.snake(ada).is_some());
    assert_eq!(sim.world().tick(), died + 300);
}

#[test]
fn a_file_that_is_cut_short_or_has_any_bit_wrong_is_refused() {
    let sim = &mut Sim::new(room_of(2, 1000), 1);
    sim.join("Ada");
    let file = sim.save();
    for place in 0..file.len() {
        assert_eq!(refusal(&file[..place], &sim.settings), "it is cut short");
        let mut damaged = file.clone();
        damaged[place] ^= 1 << (place % 8);
        refusal(&damaged, &sim.settings);
    }
    assert_eq!(refusal(b"bots = 3", &sim.settings), "it is not a saved room");
}

#[test]
fn settings_that_do_not_fit_are_named_and_others_take_effect() {
    let sim = &mut Sim::new(room_of(5, 4000), 1);
    ["Ada", "Bob"].into_iter().for_each(|name| _ = sim.join(name));
    let file = sim.save();
    type Change = fn(&mut Settings);
    let misfits: [(&str, Change); 4] = [
        ("`world`", |settings| settings.world = 5000),
        ("`steering`", |settings| settings.steering = SteeringMode::Pivot),
        ("`rules.tick_rate`", |settings| settings.rules.tick_rate = 30),
        ("`max_players`", |settings| settings.max_players = 1),
    ];
    for (key, change) in misfits {
        let mut settings = sim.settings.clone();
        change(&mut settings);
        assert!(refusal(&file, &settings).contains(key), "{key}");
    }
    (sim.settings.bots, sim.settings.rules.speed, sim.settings.threads) = (20, 300, Some(2));
    sim.run(ms(100));
    sim.take_up(&file);
    all_back(sim);
    sim.run_until(ms(3000), "the bots", |sim| sim.world().frame().alive() >= 20);
    assert_eq!(sim.peers[0].session.rules().unwrap().speed, 300);
}
