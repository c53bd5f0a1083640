//! The data that the phases obey: teams, effects and the boundary.

use krait_proto::SteeringMode;
use krait_server::game::*;

use crate::common::{ms, room_of};
use crate::*;

/// Tells whether a snake survives running into the side of a long one.
fn survives_a_crossing(teams: [u8; 2], prepare: impl FnOnce(&mut Arena, SnakeId) + Send) -> bool {
    let mut room = bare_room();
    put_bot(&mut room, at(5000, 4000), Heading::RIGHT, Spawn::new().score(2000).team(Team(teams[0])));
    let (_, id) = put_bot(&mut room, at(4500, 4300), Heading::UP, Spawn::new().team(Team(teams[1])));
    room.command(|_, arena| prepare(arena, id));
    room.run(seconds(3));
    is_alive(&mut room, id)
}

#[test]
fn teammates_pass_through_each_other_unless_the_game_says_otherwise() {
    assert!(survives_a_crossing([1, 1], |_, _| {}));
    assert!(!survives_a_crossing([0, 1], |_, _| {}));
    assert!(!survives_a_crossing([1, 1], |arena, _| arena.set_friendly_collisions(true)));
}

#[test]
fn a_head_on_a_teammate_dies_in_the_tick_after_friendly_collisions_begin() {
    for ticks in 92..102 {
        let mut room = bare_room();
        put_bot(&mut room, at(5000, 4000), Heading::RIGHT, Spawn::new().score(2000).team(Team(1)));
        let (_, id) = put_bot(&mut room, at(4500, 4300), Heading::UP, Spawn::new().team(Team(1)));
        (0..ticks).for_each(|_| room.command(|_, _| {}));
        let head = room.command(|_, arena| {
            arena.set_friendly_collisions(true);
            arena.snake(id).unwrap().head()
        });
        assert!(!is_alive(&mut room, id), "it lives at {head:?}");
    }
}

#[test]
fn a_shield_holds_for_as_long_as_it_was_given() {
    let shielded =
        |time| survives_a_crossing([0, 1], |arena, id| arena.set_effect(id, Effect::Shield, time).unwrap());
    assert_eq!([ms(1000), ms(1650), ms(2000)].map(shielded), [false, false, true]);
}

#[test]
fn a_speed_holds_for_exactly_its_ticks() {
    for steering in [SteeringMode::Free, SteeringMode::Pivot] {
        let mut settings = bare_settings();
        settings.steering = steering;
        let mut room = room_with(settings, Listener::default());
        let (_, id) = put_bot(&mut room, at(4000, 4000), Heading::RIGHT, Spawn::new());
        let start = room.command(|_, arena| {
            arena.set_effect(id, Effect::Speed(1.5), seconds(1)).unwrap();
            arena.snake(id).unwrap().head()
        });
        room.run(seconds(2) - ms(17));
        assert_eq!(room.command(|_, arena| arena.snake(id).unwrap().head().x - start.x), 270.0 + 180.0);
    }
}

#[test]
fn a_magnet_pulls_from_further_off() {
    let pulls = |radii: u8| {
        let mut room = bare_room();
        let (_, id) = put_bot(&mut room, at(4000, 4000), Heading::RIGHT, Spawn::new());
        room.command(|_, arena| arena.place_pellet(at(4500, 4200), 1, 1)).unwrap();
        room.command(|_, arena| arena.set_effect(id, Effect::Magnet(radii), seconds(9))).unwrap();
        room.run(seconds(4));
        room.command(|_, arena| arena.pellets_near(at(4500, 4200), 20.0).is_empty())
    };
    assert_eq!([13, 20].map(pulls), [false, true]);
}

#[test]
fn a_head_dies_where_the_moving_boundary_meets_it_shield_or_not() {
    let mut room = bare_room();
    let (_, id) = put_bot(&mut room, at(4000, 4000), Heading::RIGHT, Spawn::new());
    room.command(|_, arena| {
        arena.set_effect(id, Effect::Shield, seconds(60))?;
        arena.move_boundary(Circle { centre: at(4000, 4000), radius: 720.0 }, Duration::ZERO)?;
        arena.move_boundary(Circle { centre: at(4000, 4000), radius: 0.0 }, seconds(4))
    })
    .unwrap();
    room.run(seconds(3));
    let Some(GameEvent::Died { cause: Cause::Boundary, at, .. }) = room.game().heard.last() else {
        panic!("it lives")
    };
    assert!((at.x - 4365.0).abs() < 6.0, "{at:?}");
}

#[test]
fn bots_keep_inside_a_shrinking_boundary_and_hunters_leave_their_team_alone() {
    #[derive(Default)]
    struct OneTeam(Vec<Cause>);
    impl Game for OneTeam {
        fn start(&mut self, arena: &mut Arena) {
            arena.move_boundary(Circle { centre: at(4000, 4000), radius: 3500.0 }, Duration::ZERO).unwrap();
            arena.move_boundary(Circle { centre: at(5000, 4000), radius: 1200.0 }, seconds(60)).unwrap();
        }
        fn hear(&mut self, _: &mut Arena, event: GameEvent) {
            if let GameEvent::Died { cause, .. } = event {
                self.0.push(cause);
            }
        }
        fn spawn(&mut self, arena: &mut Arena, owner: Owner) {
            arena.spawn(owner, Spawn::new().team(Team(0))).unwrap();
        }
    }
    for steering in [SteeringMode::Free, SteeringMode::Pivot] {
        let mut settings = room_of(30, 8000);
        (settings.hunters, settings.steering) = (6, steering);
        let mut room = room_with(settings, OneTeam::default());
        room.run(seconds(70));
        // Under pivot steering a bot can still bite itself.
        let deaths = Vec::from_iter(room.game().0.iter().filter(|&&cause| cause != Cause::OwnBody));
        assert!(deaths.len() <= 1, "{steering:?}: {deaths:?}");
    }
}
