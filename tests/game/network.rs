//! A game over bad links, and with clients of the first release.

use krait_proto::SteeringMode;
use krait_proto::client::{Disconnect, Event, Reason, SessionExt, Status};
use krait_proto::link_emulator::Conditions;
use krait_proto::snapshot::Version;
use krait_server::game::*;

use crate::common::{full_room, ms, named, room_of};
use crate::mischief::Mischief;
use crate::modes::{Royale, Teams};
use crate::*;

#[test]
fn every_snapshot_is_right_under_loss_whatever_a_game_does() {
    for steering in [SteeringMode::Free, SteeringMode::Pivot] {
        let mut settings = full_room(4000);
        (settings.steering, settings.rules.respawn_delay_ms) = (steering, 0);
        let mut sim = sim_with(settings, Mischief { resets_one_in: 500 });
        for loss in [0.0, 0.05, 0.3] {
            let peer = sim.dial(
                named("Player"),
                Conditions { delay: ms(40), jitter: ms(20), loss, ..Conditions::default() },
            );
            (sim.peers[peer].roams, sim.peers[peer].draws) = (true, loss == 0.05);
        }
        sim.run(seconds(30));
        for peer in &sim.peers {
            assert!(peer.session.status() == Status::Joined && peer.session.stats().verified_snapshots > 200);
        }
    }
}

/// It lays two snakes side by side, and after a second speeds both up for two more.
struct Sprint;

impl Game for Sprint {
    fn hear(&mut self, arena: &mut Arena, event: GameEvent) {
        if let GameEvent::Message { .. } = event {
            for id in Vec::from_iter(arena.snakes().map(|snake| snake.id())) {
                // The first of these dismisses any client of version 1, and so ends its snake.
                _ = arena.set_effect(id, Effect::Speed(2.0), seconds(2));
            }
        }
    }

    fn spawn(&mut self, arena: &mut Arena, owner: Owner) {
        let place = at(2000, 2000 + 200 * arena.snake_count() as u32);
        arena.spawn(owner, Spawn::new().at(place, Heading::RIGHT)).unwrap();
    }
}

#[test]
fn prediction_obeys_a_speed_and_its_end_for_the_own_snake_and_others() {
    let mut sim = sim_with(bare_settings(), Sprint);
    let peer = sim.enter(named("Far"), Conditions { delay: ms(75), ..Conditions::default() });
    sim.join("Other");
    sim.peers[peer].draws = true;
    sim.run(seconds(1));
    sim.peers[peer].session.send_custom(b"go").unwrap();
    sim.run(seconds(1));
    let (mut gaps, mut frames_at_speed) = (Vec::new(), 0);
    sim.run_with(seconds(2), |sim| {
        let session = &mut sim.peers[peer].session;
        assert_eq!(session.stats().correction_px, 0.0, "at tick {:?}", session.drawn_tick());
        let [other, own] = &session.scene(sim.now).snakes[..] else { panic!("two snakes are in view") };
        gaps.push(own.head.x - other.head.x);
        frames_at_speed += usize::from(own.effects.speed.is_some());
    });
    assert!((150..300).contains(&frames_at_speed), "{frames_at_speed}");
    assert!(gaps.iter().all(|gap| (gap - gaps[0]).abs() < 3.0), "{gaps:?}");
}

#[test]
fn a_version_1_client_is_refused_only_where_it_could_not_play() {
    let too_old = Disconnect::Ended(Reason::WrongVersion { client: 1, server: 2 });
    let mut settings = room_of(10, 4000);
    (settings.game.round_seconds, settings.game.pause_seconds, settings.chat) = (2, 1, true);

    let mut teams = sim_with(settings.clone(), Teams::new(&settings.game));
    teams.version = Version::One;
    let peer = teams.join("Old");
    teams.run(seconds(7));
    assert!(teams.peers[peer].events.iter().filter(|event| matches!(event, Event::Spawned(_))).count() >= 3);

    let mut royale = sim_with(settings.clone(), Royale::new(&settings.game));
    royale.version = Version::One;
    let peer = royale.enter(named("Old"), Conditions::default());
    assert_eq!(royale.peers[peer].disconnect(), Some(&too_old));

    let mut sprint = sim_with(bare_settings(), Sprint);
    let new = sprint.join("New");
    sprint.version = Version::One;
    let old = sprint.join("Old");
    sprint.peers[new].session.send_custom(b"go").unwrap();
    sprint.run(seconds(1));
    assert_eq!([old, new].map(|peer| sprint.peers[peer].disconnect()), [Some(&too_old), None]);
}
