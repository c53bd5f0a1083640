//! Games over a restart, and the stored form of a room.

use krait_proto::client::{Event, Status};
use krait_server::game::*;
use krait_server::{Mode, Settings};

use crate::common::{Sim, ms, room_of};
use crate::modes::{Royale, Teams};
use crate::sim_with;

/// A round of teams with all that a room can hold. Every release must take it up the same. Never write it again.
const VERSION_1: &[u8] = include_bytes!("version-1.state");

fn short_rounds() -> Settings {
    let mut settings = room_of(6, 6000);
    (settings.game.round_seconds, settings.game.pause_seconds, settings.game.countdown_seconds) = (5, 1, 1);
    settings
}

/// Plays through several rounds, with a restart at every stage of them.
fn check_mode<G: Game>(new: fn(&Settings) -> G) {
    let sim = &mut sim_with(short_rounds(), new(&short_rounds()));
    for name in ["Ada", "Bob", "Cy"] {
        let peer = sim.join(name);
        sim.peers[peer].roams = true;
    }
    let mut phases = Vec::new();
    for _ in 0..20 {
        sim.run(ms(700));
        let file = sim.save();
        let standing = |sim: &Sim| {
            let frame = sim.world().frame();
            let snakes = frame
                .living()
                .map(|slot| (frame.snake(slot).id, frame.snake(slot).score, frame.modifiers().team(slot)));
            (Vec::from_iter(snakes), sim.room.published().cloned())
        };
        let before = standing(sim);
        sim.take_up_with(&file, Some(Box::new(new(&sim.settings)))).unwrap();
        assert_eq!(standing(sim), before);
        sim.run_until(ms(1000), "everyone", |sim| {
            sim.peers.iter().all(|peer| peer.session.status() == Status::Joined)
        });
        phases.push(before.1.unwrap().phase);
    }
    phases.dedup();
    assert!(phases.len() >= 3, "{phases:?}");
    assert!(
        sim.peers.iter().all(|peer| peer.events.iter().filter(|&event| *event == Event::Joined).count() == 1)
    );
}

#[test]
fn rounds_of_teams_go_on() {
    check_mode(|settings| Teams::new(&settings.game));
}

#[test]
fn rounds_of_royale_go_on() {
    check_mode(|settings| Royale::new(&settings.game));
}

#[test]
fn a_room_is_not_taken_up_by_another_game_or_by_none() {
    let sim = &mut sim_with(short_rounds(), Teams::new(&short_rounds().game));
    let file = sim.save();
    let royale = Box::new(Royale::new(&sim.settings.game));
    assert!(sim.take_up_with(&file, Some(royale)).unwrap_err().contains("no game of royale"));
    assert!(
        sim.take_up_with(&file, Some(Box::new(crate::Listener::default())))
            .unwrap_err()
            .contains("another game")
    );
    assert_eq!(sim.take_up_with(&file, None).unwrap_err(), "it was saved with a game");
}

#[test]
fn a_state_file_of_version_1_is_taken_up_as_it_always_has_been() {
    let mut settings = room_of(4, 3000);
    (settings.mode, settings.hunters, settings.chat) = (Mode::Teams, 1, true);
    let sim = &mut Sim::new(settings, 1);
    sim.take_up_with(VERSION_1, Some(Box::new(Teams::new(&sim.settings.game)))).unwrap();
    let (frame, game) = (sim.world().frame(), sim.room.published().unwrap());
    let mut story = vec![
        format!("tick {}, {} pellets, key {}", frame.tick(), frame.pellet_count(), sim.room.public_key()),
        format!("{}, {:?}, a boundary: {}", game.phase, game.team_scores, game.boundary.is_some()),
    ];
    story.extend(
        sim.room
            .players()
            .map(|player| format!("{} {} {:?} {}", player.id.0, player.name, player.role, player.address)),
    );
    story.extend(frame.living().map(|slot| {
        let (snake, player) = (frame.snake(slot), frame.owner(slot).player.map(|player| player.0));
        let (team, is_shielded) = (
            frame.modifiers().team(slot).map(|team| team.0),
            frame.modifiers().is_shielded(slot, frame.tick() + 1),
        );
        format!(
            "slot {slot} of {player:?}: {} points at {}, team {team:?}, shielded: {is_shielded}",
            snake.score, snake.head
        )
    }));
    assert_eq!(story, Vec::from_iter(include_str!("version-1-state.txt").lines()));
    sim.run(ms(2000));
}
