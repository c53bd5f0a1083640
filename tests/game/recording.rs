//! A game in a recording.

use std::fs::File;

use krait_proto::client::Scene;
use krait_server::game::*;
use krait_server::recording::{Playback, Recorder};

use crate::common::ms;
use crate::*;

/// Something of each kind happens at a set tick, some before the second keyframe and some after.
struct Script;

impl Game for Script {
    fn tick(&mut self, arena: &mut Arena) {
        let (id, circle) = (arena.snakes().next().map(|snake| snake.id()), |radius| Circle {
            centre: at(3000, 2000),
            radius,
        });
        let outcome = match (arena.tick(), id) {
            (1, _) => arena.add_bot(Brain::Steered).map(drop),
            (30, Some(id)) => {
                arena.set_effect(id, Effect::Shield, seconds(12)).and(arena.set_tag(id, *b"king"))
            }
            (60, _) => arena.set_phase("Round 1").and(arena.set_timer(Some(seconds(20)))),
            (90, _) => arena
                .move_boundary(circle(3000.0), Duration::ZERO)
                .and(arena.move_boundary(circle(2000.0), seconds(20))),
            (120, _) => arena.place_pellet(at(4100, 2300), 1, 4),
            (720, _) => arena.set_team_scores(&[5, 6]).and(arena.set_zone(Some(circle(90.0)))),
            (840, Some(id)) => arena.kill(id, "ran out of time"),
            _ => Ok(()),
        };
        outcome.unwrap();
    }

    fn spawn(&mut self, arena: &mut Arena, owner: Owner) {
        arena.spawn(owner, Spawn::new().at(at(2000, 2000), Heading::RIGHT).team(Team(1))).unwrap();
    }
}

fn shows_the_script(mut playback: Playback) {
    let mut scene_at = |time| -> Scene {
        playback.seek(time).unwrap();
        playback.scene().clone()
    };
    // Backward, so that each starts from a keyframe.
    let [late, middle, early] = [ms(13_000), ms(11_500), ms(250)].map(&mut scene_at);
    assert_eq!(
        (early.snakes[0].team, early.snakes[0].tag, early.game),
        (Some(Team(1)), [0; 4], Default::default())
    );
    assert_eq!((middle.snakes[0].effects.shield.unwrap().left, middle.snakes[0].tag), (seconds(1), *b"king"));
    assert_eq!(
        (&middle.game.phase[..], middle.game.time_left, middle.pellets[0].kind),
        ("Round 1", Some(ms(9500)), 4)
    );
    assert_eq!((middle.game.boundary.unwrap().radius, &middle.game.team_scores[..]), (2500.0, &[][..]));
    assert_eq!([middle.game.zone, late.game.zone].map(|zone| Some(zone?.radius)), [None, Some(90.0)]);
    assert_eq!((late.snakes[0].effects.shield, &late.game.team_scores[..]), (None, &[5, 6][..]));
    assert_eq!(
        (playback.deaths()[0].cause, &playback.deaths()[0].cause_text[..]),
        (Cause::Game, "ran out of time")
    );
}

#[test]
fn a_recording_shows_what_the_game_set_and_published() {
    let (folder, mut sim) = (tempfile::tempdir().unwrap(), sim_with(bare_settings(), Script));
    let path = folder.path().join("game.krait");
    sim.recorder = Some(Recorder::start(File::create(&path).unwrap(), &sim.room).unwrap());
    sim.run(ms(14_200));
    sim.recorder.take().unwrap().finish().unwrap();
    if let Some(copy) = std::env::var_os("KRAIT_KEEP_RECORDING") {
        std::fs::copy(&path, copy).unwrap();
    }
    shows_the_script(Playback::open(path).unwrap());
}

#[test]
fn the_frozen_recording_of_version_2_shows_the_same() {
    shows_the_script(
        Playback::open(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/game/version-2.krait")).unwrap(),
    );
}
