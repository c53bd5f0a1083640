//! What players and spectators are shown.

use krait_proto::client::Standings;
use krait_proto::geometry::IVec2;
use krait_proto::link_emulator::Conditions;
use krait_proto::message::ToClient;
use krait_proto::{Heading, Role, SnakeId, Steering};

use crate::common::{Sim, empty_room, ms, named};
use crate::puppet::Puppet;

/// The first peer, in the middle of an empty room and heading right.
fn alone(score: u32) -> (Sim, SnakeId) {
    let mut sim = Sim::new(empty_room(), 1);
    let ada = sim.join("Ada");
    let snake = sim.put(ada, [8000, 8000], Heading::RIGHT, score);
    (sim, snake)
}

fn standings(sim: &mut Sim, peer: usize) -> Standings {
    sim.peers[peer].session.scene(sim.now).standings.clone()
}

#[test]
fn the_view_and_its_margin_grow_with_the_snake_and_no_screen_sees_further() {
    for (score, [width, height]) in [(0, [1920, 1080]), (1900, [2592, 1458]), (3800, [3264, 1836])] {
        let (mut sim, _) = alone(score);
        // Snakes that keep pace with it: just inside the margin, and just past the most that may be sent.
        let [near, far] = [(0, 199), (2, 401)].map(|(number, beyond_px)| {
            let beside = sim.prop(number, [8000, 8000 + height / 2 + beyond_px], Heading::RIGHT, 0);
            let behind =
                sim.prop(number + 1, [8000 - width / 2 - beyond_px, 7900 - beyond_px], Heading::RIGHT, 0);
            [beside, behind]
        });
        let pellets = [199, 401].map(|beyond_px| IVec2::new(8000, 8000 - height / 2 - beyond_px));
        pellets.iter().for_each(|&at| _ = sim.room.simulation_mut().world.place_pellet(at, 1));
        sim.peers[0].draws = true;
        sim.run(ms(2000));

        let view = sim.peers[0].view();
        let sees = |snakes: [SnakeId; 2]| snakes.map(|snake| view.snake(snake).is_some());
        assert_eq!((sees(near), sees(far)), ([true; 2], [false; 2]), "at a score of {score}");
        assert_eq!(pellets.map(|at| view.pellets.iter().any(|pellet| pellet.at == at)), [true, false]);
        let size = sim.peers[0].session.scene(sim.now).view_size;
        assert!((size[0] - width as f32).abs() < width as f32 / 50.0, "{size:?}");
    }
}

#[test]
fn a_body_on_screen_is_drawn_though_its_head_is_far_off() {
    let (mut sim, _) = alone(0);
    let long = sim.prop(0, [11_500, 8200], Heading::RIGHT, 3800);
    sim.peers[0].draws = true;
    sim.run(ms(1000));
    let scene = sim.peers[0].session.scene(sim.now);
    let snake = scene.snake(long).unwrap();
    assert!(snake.head.distance(scene.camera) > 3000.0 && snake.segments.len() >= 400);
    assert!(snake.segments.iter().any(|segment| segment.distance(scene.camera) < 250.0));
}

#[test]
fn the_leaderboard_has_the_top_ten_with_the_players_rank_and_the_counts() {
    let (mut sim, _) = alone(150);
    let bob = sim.join("Bob");
    let best = sim.put(bob, [3000, 12_000], Heading::RIGHT, 2000);
    for number in 1..=12 {
        sim.prop(number, [3000, 500 * number as i32], Heading::RIGHT, 100 * number);
    }
    sim.peers[0].draws = true;
    sim.run(ms(2500));
    let board = standings(&mut sim, 0);
    let scores: Vec<_> = board.leaders.iter().map(|leader| leader.score).collect();
    assert_eq!(scores, [2000, 1200, 1100, 1000, 900, 800, 700, 600, 500, 400]);
    assert_eq!((board.leaders[0].who.id, &*board.leaders[0].who.name), (best, "Bob"));
    assert_eq!((board.rank, board.players, board.snakes), (13, 2, 14));
}

#[test]
fn a_leader_who_boosts_still_ranks_first() {
    let (mut sim, _) = alone(2000);
    sim.run(ms(2200));
    sim.peers[0].session.steer(Steering::new(Heading::RIGHT, true));
    sim.run_with(ms(4000), |sim| assert_eq!(standings(sim, 0).rank, 1));
    assert!(standings(&mut sim, 0).leaders[0].score < 1980);
}

#[test]
fn the_minimap_lights_the_squares_that_hold_snakes() {
    let (mut sim, _) = alone(0);
    // Along the 7th row, and for as long as the test lasts across the 10th column.
    sim.prop(0, [4500, 2166], Heading::RIGHT, 3800);
    sim.run(ms(4500));
    let minimap = sim.peers[0].session.scene(sim.now).minimap;
    let lit_in = |row: usize| (0..48).filter(|&column| minimap.is_lit(column, row)).count();
    assert!(minimap.is_lit(9, 6) && (12..=13).contains(&lit_in(6)));
    assert_eq!((0..48).filter(|&row| lit_in(row) > 0).collect::<Vec<_>>(), [6, 24]);
}

#[test]
fn snapshots_come_at_20_hz_the_leaderboard_each_second_and_the_minimap_every_two() {
    let (mut sim, _) = alone(0);
    let mut puppet = Puppet::join(&mut sim);
    puppet.centre(&mut sim, 0);
    sim.run(ms(100));
    puppet.listen(&mut sim);
    puppet.messages.clear();
    let before = sim.peers[0].session.stats().snapshots;
    for _ in 0..600 {
        sim.run_tick();
        puppet.listen(&mut sim);
        puppet.send(&mut sim, &[]);
    }
    let count = |is: fn(&ToClient) -> bool| puppet.messages.iter().filter(|message| is(message)).count();
    assert_eq!(sim.peers[0].session.stats().snapshots - before, 200);
    assert_eq!(count(|message| matches!(message, ToClient::Standings(_))), 10);
    assert_eq!(count(|message| matches!(message, ToClient::Minimap(_))), 5);
}

#[test]
fn a_spectator_follows_the_leader_or_a_chosen_snake_and_a_player_cannot() {
    let (mut sim, ada) = alone(0);
    let [leader, doomed] = [(0, 3000, 500), (1, 15_200, 100)]
        .map(|(number, x, score)| sim.prop(number, [x, 3000], Heading::RIGHT, score));
    let mut options = named("Eve");
    options.role = Role::Spectator;
    let eve = sim.enter(options, Conditions::default());
    let focus_after = |sim: &mut Sim, millis| {
        sim.run(ms(millis));
        [0, eve].map(|peer| sim.peers[peer].view().header.focus.unwrap())
    };
    assert_eq!(focus_after(&mut sim, 1100), [ada, leader]);
    sim.peers.iter_mut().for_each(|peer| peer.session.follow(Some(doomed)));
    assert_eq!(focus_after(&mut sim, 200), [ada, doomed]);
    assert_eq!(focus_after(&mut sim, 4000), [ada, leader], "the chosen one met the wall");
    sim.peers[eve].session.follow(Some(SnakeId { slot: u32::MAX, generation: 1 }));
    sim.peers[eve].session.respawn();
    assert_eq!(focus_after(&mut sim, 200), [ada, leader]);
    assert_eq!((sim.snake(eve), sim.room.player_count(), sim.room.spectator_count()), (None, 1, 1));
}
