//! Bodies that do not fit a datagram, or a link's budget.

use krait_proto::client::{Disconnect, Status};
use krait_proto::link_emulator::{Bandwidth, Conditions};
use krait_proto::snapshot::Version;
use krait_proto::transport::Reason;
use krait_proto::{Heading, SnakeId, SteeringMode};

use crate::common::{Sim, empty_room, ms, named, room_of};

/// A score that earns 5,000 segments.
const LONGEST: u32 = 49_800;

fn room_of_giants(steering: SteeringMode) -> Sim {
    let mut settings = empty_room();
    (settings.world, settings.rules.max_segments, settings.steering) = (120_000, 5000, steering);
    Sim::new(settings, 1)
}

/// How near to the first peer's camera its scene draws a snake.
fn nearest_px(sim: &mut Sim, id: SnakeId) -> f32 {
    let scene = sim.peers[0].session.scene(sim.now);
    let drawn = scene.snakes.iter().filter(|snake| snake.who.id == id).flat_map(|snake| &snake.segments);
    drawn.map(|segment| segment.distance(scene.camera)).fold(f32::INFINITY, f32::min)
}

#[test]
fn a_snake_of_5000_segments_comes_nearest_part_first_and_then_whole() {
    for steering in [SteeringMode::Free, SteeringMode::Pivot] {
        let sim = &mut room_of_giants(steering);
        let ada = sim.join("Ada");
        let own = sim.put(ada, [60_000, 60_000], Heading::RIGHT, LONGEST);
        sim.peers[ada].draws = true;
        sim.run(ms(1000));
        let giant = sim.prop(0, [85_000, 60_200], Heading::RIGHT, LONGEST);
        sim.run_until(ms(100), "the giant", |sim| sim.peers[ada].view().snake(giant).is_some());
        let view = sim.peers[ada].view();
        assert!(!view.whole && view.snake(giant).unwrap().missing > 4000);
        assert!(nearest_px(sim, giant) < 250.0, "its first snapshot has the part beside the player");

        sim.run(ms(600));
        assert!(sim.peers[ada].view().whole);
        let scene = sim.peers[ada].session.scene(sim.now);
        assert_eq!(scene.snakes.len(), 2, "no piece is left over");
        assert!(
            [own, giant].iter().all(|&id| (4999..=5001).contains(&scene.snake(id).unwrap().segments.len()))
        );
    }
}

#[test]
fn giants_with_more_nodes_than_a_view_holds_all_show_where_they_are_in_sight() {
    let sim = &mut room_of_giants(SteeringMode::Free);
    let ada = sim.join("Ada");
    sim.put(ada, [60_000, 60_000], Heading::RIGHT, 0);
    sim.peers[ada].draws = true;
    let rows = (1..=10).flat_map(|row| [60 * row, -60 * row]);
    for (number, y) in (0..).zip(rows) {
        let giant = sim.prop(number, [85_000, 60_000 + y], Heading::RIGHT, LONGEST);
        sim.run(ms(300));
        assert!(nearest_px(sim, giant) < y.abs() as f32 + 20.0, "giant {number}");
    }
    assert_eq!(sim.peers[ada].session.status(), Status::Joined);
}

#[test]
fn on_a_link_of_1_kb_a_second_a_long_snake_shows_beside_the_player_at_once() {
    let sim = &mut Sim::new(empty_room(), 1);
    let ada = sim.join("Ada");
    sim.put(ada, [1000, 8000], Heading::RIGHT, 0);
    sim.peers[ada].draws = true;
    sim.peers[ada].down.conditions.bandwidth = Some(Bandwidth { bytes_per_s: 1000, queue_bytes: 4000 });
    // Enough company that the link is full, and the server has found its width.
    (0..12).for_each(|row| _ = sim.prop(1 + row, [1000, 7900 - 40 * row as i32], Heading::RIGHT, 0));
    sim.run(ms(20_000));
    let head = sim.world().frame().snake(sim.snake(ada).unwrap().slot).head;
    let long = sim.prop(0, [head.x + 2000, 8150], Heading::RIGHT, 3800);
    sim.run_until(ms(1500), "the near part", |sim| nearest_px(sim, long) < 250.0);
    sim.run_until(ms(8000), "the whole body", |sim| sim.peers[ada].view().snake(long).unwrap().missing == 0);
}

#[test]
fn joining_long_snakes_over_a_narrow_link_does_not_fill_its_deep_queue() {
    let mut settings = room_of(14, 9000);
    settings.arena.spawn_score = 3800;
    let sim = &mut Sim::new(settings, 3);
    for (bytes_per_s, delay_ms) in [(1000, 0), (1000, 60), (2000, 0), (4000, 30)] {
        let peer = sim.dial(named("Ada"), Conditions { delay: ms(delay_ms), ..Conditions::default() });
        sim.peers[peer].down.conditions.bandwidth = Some(Bandwidth { bytes_per_s, queue_bytes: 8000 });
        sim.peers[peer].roams = true;
    }
    for (seconds, limit) in [(6, ms(2200)), (30, ms(1500))] {
        let mut longest = vec![ms(0); sim.peers.len()];
        sim.run_with(ms(1000 * seconds), |sim| {
            let queues = sim.peers.iter().map(|peer| peer.down.queue_delay(sim.now));
            longest.iter_mut().zip(queues).for_each(|(longest, queue)| *longest = queue.max(*longest));
        });
        println!("{longest:?}");
        assert!(longest.iter().all(|&queue| queue < limit), "{longest:?}");
    }
}

#[test]
fn a_room_of_giants_refuses_a_client_of_version_1_and_says_why() {
    let sim = &mut room_of_giants(SteeringMode::Free);
    sim.version = Version::One;
    let old = sim.enter(named("Ada"), Conditions::default());
    let why = Disconnect::Ended(Reason::WrongVersion { client: 1, server: 2 });
    assert_eq!((sim.peers[old].disconnect(), sim.room.player_count()), (Some(&why), 0));
}
