//! Playback against the world as it was in every tick.

use std::io::Cursor;
use std::time::Duration;

use krait_proto::client::Point;
use krait_proto::geometry::{Area, IVec2, to_pixel};
use krait_proto::random::Random;
use krait_proto::rules::RulesExt;
use krait_proto::transport::ServerKey;
use krait_proto::{Cause, Heading, SnakeId, SteeringMode};
use krait_server::internals::Credentials;
use krait_server::recording::Playback;
use krait_server::sim::world::{Death, World};

use crate::common::{Sim, empty_room, ms, room_of};
use crate::{open, record};

struct TrueSnake {
    id: SnakeId,
    head: IVec2,
    score: u32,
    /// Skin, radius, boosting and ghost.
    looks: (u8, f32, bool, bool),
    nodes: Vec<IVec2>,
}

struct Moment {
    tick: u64,
    snakes: Vec<TrueSnake>,
    pellets: Vec<(IVec2, u16)>,
    deaths: Vec<Death>,
}

fn moment(world: &World) -> Moment {
    let all = world.frame();
    let snake = |slot: u32| {
        let snake = all.snake(slot);
        TrueSnake {
            id: snake.id,
            head: snake.head,
            score: snake.score,
            looks: (all.owner(slot).skin, snake.radius.into(), snake.motion.boosting, snake.ghost),
            nodes: snake.trail.nodes().iter().copied().collect(),
        }
    };
    Moment {
        tick: world.tick(),
        snakes: all.living().map(snake).collect(),
        pellets: world.frame().pellets().map(|pellet| (to_pixel(pellet.position), pellet.worth)).collect(),
        deaths: world.deaths().to_vec(),
    }
}

fn point(pixel: IVec2) -> Point {
    Point { x: pixel.x as f32, y: pixel.y as f32 }
}

fn time_of(ticks: usize) -> Duration {
    Duration::from_nanos((ticks as u64 * 1_000_000_000).div_ceil(60))
}

/// A busy game over three keyframes, whose tick passes 2^32. Gives the file, each tick, and the seed.
fn game(steering: SteeringMode) -> (Vec<u8>, Vec<Moment>, u64) {
    let mut settings = room_of(60, 4000);
    (settings.steering, settings.arena.spawn_score) = (steering, 60);
    let credentials = Credentials { key: ServerKey::generate(), token_key: None };
    let mut sim = Sim::with(settings, 11, credentials, u64::from(u32::MAX) - 500);
    let mut moments = vec![moment(sim.world())];
    let bytes = record(&mut sim, |sim| {
        for name in ["Ζωή", "<b>x</b>"] {
            let peer = sim.dial(crate::common::named(name), Default::default());
            sim.peers[peer].roams = true;
        }
        sim.run_with(ms(25_010), |sim| {
            if moments.last().unwrap().tick != sim.world().tick() {
                moments.push(moment(sim.world()));
            }
        });
    });
    (bytes, moments, sim.seed)
}

/// At a frame, all the snakes and all that `followed` sees are exactly as they were.
fn check_frame(playback: &mut Playback<Cursor<&[u8]>>, truth: &Moment, followed: &TrueSnake) {
    let mut listed: Vec<_> = playback.snakes().iter().map(|snake| (snake.who.id, snake.score)).collect();
    assert!(listed.is_sorted_by_key(|snake| std::cmp::Reverse(snake.1)));
    listed.sort_unstable();
    assert_eq!(listed, truth.snakes.iter().map(|snake| (snake.id, snake.score)).collect::<Vec<_>>());

    let rules = playback.rules();
    let sight = Area::around(followed.head, rules.view_reach(rules.segments(followed.score)));
    playback.follow(Some(followed.id));
    let scene = playback.scene();
    assert_eq!((scene.focus, scene.score), (Some(followed.id), followed.score));
    for snake in truth.snakes.iter().filter(|snake| snake.nodes.iter().any(|&node| sight.contains(node))) {
        let shown = scene.snake(snake.id).unwrap();
        assert_eq!((shown.skin, shown.radius, shown.boosting, shown.ghost), snake.looks);
        // Between two frames the head slides along the nodes, which are rounded as it is.
        assert!(shown.head.distance(point(snake.head)) < 2.0, "tick {}: {:?}", truth.tick, snake.id);
        let inner = &snake.nodes[3..snake.nodes.len() - 1];
        assert!(inner.iter().all(|&node| shown.body.iter().any(|part| part.distance(point(node)) < 0.01)));
    }
    let resting = scene.pellets.iter().filter(|pellet| pellet.swallowed.is_none());
    let mut shown: Vec<_> = resting
        .map(|pellet| (pellet.position.x.round() as i32, pellet.position.y.round() as i32, pellet.worth))
        .collect();
    let in_sight = truth.pellets.iter().filter(|(at, _)| sight.contains(*at));
    let mut pellets: Vec<_> = in_sight.map(|&(at, worth)| (at.x, at.y, worth)).collect();
    shown.sort_unstable();
    pellets.sort_unstable();
    assert_eq!(shown, pellets, "tick {}", truth.tick);
}

#[test]
fn every_frame_and_death_is_as_it_was_in_any_order_of_seeks() {
    for steering in [SteeringMode::Free, SteeringMode::Pivot] {
        let (bytes, moments, seed) = game(steering);
        let mut playback = open(&bytes).unwrap();
        assert_eq!((playback.ticks(), playback.is_truncated()), (moments.len() as u64 - 1, false));
        assert_eq!(playback.rules().steering, steering);

        let told = playback.deaths().iter().map(|death| {
            (
                death.tick,
                death.victim.id,
                death.killer.as_ref().map(|killer| killer.id),
                death.cause,
                death.score,
                death.at,
            )
        });
        let happened = moments.iter().flat_map(|moment| {
            moment.deaths.iter().map(|&Death { victim, killer, cause, score, at, .. }| {
                (moment.tick, victim.snake, killer.map(|killer| killer.snake), cause, score, point(at))
            })
        });
        assert_eq!(told.collect::<Vec<_>>(), happened.collect::<Vec<_>>());
        assert!(playback.deaths().iter().any(|death| death.victim.name == "Ζωή"));

        let (mut random, frames) = (Random::new(seed, 0), moments.len().div_ceil(3));
        let jumps: Vec<usize> = (0..60).map(|_| random.below(frames as u32) as usize).collect();
        for frame in (0..frames).chain(jumps).chain([201, 200, 199, 0]) {
            let truth = &moments[3 * frame];
            // A step back is a cut, so no correction is carried over from the scene before.
            for ticks in [3 * frame + 1, 3 * frame] {
                playback.scene();
                playback.seek(time_of(ticks)).unwrap();
            }
            check_frame(&mut playback, truth, &truth.snakes[frame % truth.snakes.len()]);
        }
    }
}

#[test]
fn between_frames_heads_are_where_they_were_and_the_dead_go_in_their_tick() {
    let (bytes, moments, _) = game(SteeringMode::Free);
    let (mut playback, mut errors_px) = (open(&bytes).unwrap(), Vec::new());
    for (ticks, truth) in moments.iter().enumerate() {
        playback.seek(time_of(ticks)).unwrap();
        let scene = playback.scene();
        assert!(truth.deaths.iter().all(|death| scene.snake(death.victim.snake).is_none()));
        let error_px = |snake: &TrueSnake| Some(scene.snake(snake.id)?.head.distance(point(snake.head)));
        errors_px.extend(truth.snakes.iter().filter_map(error_px));
    }
    errors_px.sort_by(f32::total_cmp);
    let (median, worst) = (errors_px[errors_px.len() / 2], errors_px[errors_px.len() - 1]);
    println!("{} heads: median {median} px, worst {worst} px", errors_px.len());
    assert!(errors_px.len() > 5000 && median < 1.0 && worst < 8.0);
}

#[test]
fn the_camera_stays_with_a_player_through_death_respawn_and_leaving() {
    let mut sim = Sim::new(empty_room(), 12);
    let peer = sim.join("Early");
    let first = sim.put(peer, [15_900, 8000], Heading::RIGHT, 50);
    let bytes = record(&mut sim, |sim| {
        sim.run(ms(1000));
        sim.peers[peer].session.respawn();
        sim.run(ms(2500));
        sim.peers[peer].session.leave();
        sim.run(ms(500));
    });

    let mut playback = open(&bytes).unwrap();
    let [wall, left] = playback.deaths().to_vec().try_into().unwrap();
    assert_eq!((wall.victim.name.as_str(), wall.cause, wall.score), ("Early", Cause::Wall, 50));
    assert_eq!((left.victim.name.as_str(), left.cause), ("Early", Cause::Left));
    playback.follow(Some(first));
    let mut scene_at = |time: Duration| playback.seek(time).map(|()| playback.scene().clone()).unwrap();
    let respawned = scene_at(left.time - ms(100));
    assert_eq!((respawned.focus, respawned.snakes[0].who.name.as_str()), (Some(left.victim.id), "Early"));
    let dead = scene_at(wall.time + ms(500));
    assert!(dead.focus.is_none() && dead.snakes.is_empty() && dead.camera.distance(wall.at) < 0.1);
    assert_eq!(scene_at(wall.time - ms(20)).standings.leaders[0].who, wall.victim);
    assert!(scene_at(Duration::MAX).snakes.is_empty());
}

#[test]
fn snakes_of_5000_segments_are_played_whole() {
    for steering in [SteeringMode::Free, SteeringMode::Pivot] {
        let mut settings = room_of(2, 80_000);
        (settings.steering, settings.rules.max_segments) = (steering, 5000);
        (settings.arena.spawn_score, settings.arena.food) = (1_000_000, Some(100));
        let mut sim = Sim::new(settings, 13);
        let mut moments = vec![moment(sim.world())];
        let bytes = record(&mut sim, |sim| {
            sim.run_with(ms(2000), |sim| {
                if moments.last().unwrap().tick != sim.world().tick() {
                    moments.push(moment(sim.world()));
                }
            });
        });
        let (mut playback, truth) = (open(&bytes).unwrap(), &moments[90]);
        playback.seek(time_of(90)).unwrap();
        assert!(truth.snakes[0].nodes.len() >= 5000);
        check_frame(&mut playback, truth, &truth.snakes[0]);
    }
}
