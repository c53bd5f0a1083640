//! What a game reads, hears and commands.

use krait_proto::client::{Disconnect, Event, Reason};
use krait_server::Player;
use krait_server::game::*;

use crate::common::{ms, room_of};
use crate::*;

#[test]
fn a_game_of_defaults_fills_the_room_as_no_game_does() {
    struct Plain;
    impl Game for Plain {}
    let mut room = room_with(room_of(300, 16_000), Plain);
    let player = room.join("Ada").unwrap();
    room.run(ms(200));
    assert_eq!(room.command(|_, arena| arena.snake_count()), 301);
    assert!(room.scene(player).own().is_some());
}

#[test]
fn a_snake_is_read_as_it_was_spawned_and_found_by_any_part() {
    let mut room = bare_room();
    let spawn = Spawn::new().score(500).team(Team(3)).tag(*b"king");
    let (bot, id) = put_bot(&mut room, at(4000, 4000), Heading::RIGHT, spawn);
    let (_, small) = put_bot(&mut room, at(9000, 4000), Heading::DOWN, Spawn::new());
    room.command(|_, arena| {
        let snake = arena.snake(id).unwrap();
        assert_eq!((snake.owner(), snake.score(), snake.segments()), (Owner::Bot(bot), 500, 70));
        assert_eq!((snake.team(), snake.tag(), snake.heading()), (Some(Team(3)), *b"king", Heading::RIGHT));
        assert_eq!((snake.head(), snake.body().count()), (at(4015, 4000), 71));
        let near = |place, radius| Vec::from_iter(arena.snakes_near(place, radius).iter().map(Snake::id));
        assert_eq!([near(at(3500, 4050), 60.0), near(at(3500, 4050), 40.0)], [vec![id], vec![]]);
        assert_eq!([near(at(0, 0), f32::INFINITY), near(at(0, 0), f32::NAN)], [vec![id, small], vec![]]);
        assert_eq!(Vec::from_iter(arena.standings(1).iter().map(Snake::id)), [id]);
    });
}

#[test]
fn a_game_hears_a_stay_in_order() {
    let mut room = bare_room();
    let player = room.join("Ada").unwrap();
    let id = put(&mut room, Owner::Player(player), Spawn::new().at(at(4000, 4000), Heading::RIGHT));
    room.command(|_, arena| [0, 7].map(|kind| arena.place_pellet(at(4100, 4000), 2, kind).unwrap()));
    room.run(seconds(1));
    room.client(player).send_custom(b"hi").unwrap();
    room.run(ms(200));
    room.client(player).leave();
    room.run(ms(200));
    use GameEvent::*;
    let heard = &room.game().heard[..];
    let [
        Joined { .. },
        Spawned { snake, .. },
        Ate { kind: 7, .. },
        Message { bytes, .. },
        Died { cause: Cause::Left, score: 4, .. },
        Left { .. },
    ] = heard
    else {
        panic!("{heard:?}");
    };
    assert_eq!((snake.id, snake.owner, &bytes[..]), (id, Owner::Player(player), &b"hi"[..]));
}

#[test]
fn a_bad_command_says_why_and_changes_nothing() {
    let play = |is_bad: bool| {
        let mut settings = bare_settings();
        (settings.rules.boost_speed, settings.game.max_bots, settings.world) = (900, 3, 4000);
        let mut room = room_with(settings, Listener::default());
        let (bot, id) = put_bot(&mut room, at(1000, 1000), Heading::RIGHT, Spawn::new());
        let player = room.join("Ada").unwrap();
        room.command(|_, arena| {
            let [wanderer, removed] = [(); 2].map(|()| arena.add_bot(Brain::Wanderer).unwrap());
            arena.remove_bot(removed).unwrap();
            arena.add_bot(Brain::Wanderer).unwrap();
            if !is_bad {
                return;
            }
            let (stale, far_off, nan) = (
                SnakeId { generation: 9, ..id },
                SnakeId { slot: u32::MAX, ..id },
                Point { x: f32::NAN, y: 1.0 },
            );
            let (ada, circle) = (Owner::Player(player), |centre, radius| Circle { centre, radius });
            for (outcome, cause) in [
                (arena.set_score(stale, 5), "not alive"),
                (arena.add_score(far_off, 5), "not alive"),
                (arena.kill(id, "two\nlines"), "control"),
                (arena.set_effect(id, Effect::Speed(f32::NAN), seconds(1)), "NaN"),
                (arena.set_effect(id, Effect::Speed(2.0), seconds(1)), "jump a body"),
                (arena.set_effect(id, Effect::Magnet(21), seconds(1)), "1 to 20"),
                (arena.set_effect(id, Effect::Shield, Duration::MAX), "86400"),
                (arena.place_pellet(nan, 1, 1), "x is NaN"),
                (arena.place_pellet(at(5, 4001), 1, 1), "y is 4001"),
                (arena.place_pellet(at(5, 5), 1, 16), "kind"),
                (arena.clear_pellets(at(5, 5), -1.0, |_| true).map(drop), "radius"),
                (arena.move_boundary(circle(at(5, 5), f32::NAN), seconds(1)), "radius"),
                (arena.move_boundary(circle(nan, 5.0), seconds(1)), "NaN"),
                (arena.set_zone(Some(circle(nan, 5.0))), "NaN"),
                (arena.spawn(Owner::Bot(bot), Spawn::new()), "already"),
                (arena.spawn(Owner::Bot(removed), Spawn::new()), "not playing"),
                (arena.spawn(Owner::Player(PlayerId(77)), Spawn::new()), "not playing"),
                (arena.spawn(ada, Spawn::new().team(Team(8))), "team"),
                (arena.spawn(ada, Spawn::new().score(1_000_000)), "does not fit"),
                (arena.spawn(ada, Spawn::new().score(u32::MAX)), "10000000"),
                (arena.set_score(id, u32::MAX), "10000000"),
                (arena.place_pellet(at(5, 5), 1001, 0), "1 to 1000"),
                (arena.spawn(ada, Spawn::new().at(at(50, 50), Heading::RIGHT)), "tail"),
                (arena.steer(wanderer, Steering::default()), "by itself"),
                (arena.add_bot(Brain::Steered).map(drop), "max_bots"),
                (arena.set_phase(&"x".repeat(25)), "24"),
                (arena.set_banner("\u{1b}[2J"), "control"),
                (arena.set_team_scores(&[0; 9]), "teams"),
                (arena.set_data(&[0; 65]), "64"),
                (arena.send(player, &[0; 481]), "480"),
            ] {
                let message = outcome.expect_err(cause).to_string();
                assert!(message.contains(cause), "{message}");
            }
        });
        room.run(seconds(2));
        (room.state_hash(), room.scene(player).clone())
    };
    assert_eq!(play(true), play(false));
}

#[test]
fn pellets_of_a_kind_neither_merge_nor_expire_and_are_limited() {
    let mut settings = bare_settings();
    settings.arena.drop_life_ms = 500;
    let mut room = room_with(settings, Listener::default());
    let count =
        |room: &mut TestRoom<Listener>| room.command(|_, arena| arena.pellets_near(at(500, 500), 10.0).len());
    room.command(|_, arena| (0..200).for_each(|n| arena.place_pellet(at(500, 500), 1, n % 2).unwrap()));
    room.run(seconds(1));
    assert_eq!(count(&mut room), 100);
    room.command(|_, arena| {
        let placed = (0..)
            .take_while(|n| arena.place_pellet(at(1000 + n % 500 * 20, 1000 + n / 500 * 20), 0, 2).is_ok());
        assert_eq!(placed.count(), 49_900);
        assert_eq!(arena.clear_pellets(at(0, 0), f32::INFINITY, |pellet| pellet.kind == 2), Ok(49_900));
        arena.place_pellet(at(500, 500), 0, 2).unwrap();
    });
    assert_eq!(count(&mut room), 101);
}

#[test]
fn a_refusal_a_kick_and_a_cause_of_death_reach_the_player_in_the_games_words() {
    struct Club;
    impl Game for Club {
        fn admit(&mut self, _: &Arena, player: &Player) -> Result<(), String> {
            if player.name.as_str() == "Ada" {
                Ok(())
            } else {
                Err(format!("members only,\n{}", player.name))
            }
        }
    }
    let mut room = room_with(bare_settings(), Club);
    let refusal = room.join("Bob").unwrap_err();
    assert!(matches!(refusal, Disconnect::Ended(Reason::Refused(_))));
    assert_eq!(refusal.to_string(), "members only, Bob");

    let ada = room.join("Ada").unwrap();
    room.command(|_, arena| arena.kill(arena.snake_of(Owner::Player(ada)).unwrap().id(), "ran out of time"))
        .unwrap();
    room.run(ms(200));
    room.command(|_, arena| arena.kick(ada, "closing time")).unwrap();
    let told = events(&mut room, ada);
    let [.., Event::Died(death), Event::Disconnected(why)] = &told[..] else { panic!("{told:?}") };
    assert_eq!(
        (death.cause, &death.cause_text[..], &why.to_string()[..]),
        (Cause::Game, "ran out of time", "closing time")
    );
}

#[test]
fn a_held_player_watches_the_leader_until_the_game_gives_them_a_snake() {
    let mut room = bare_room();
    let (_, leader) = put_bot(&mut room, at(4000, 4000), Heading::RIGHT, Spawn::new());
    let player = room.join("Ada").unwrap();
    room.run(seconds(2));
    let scene = room.scene(player);
    assert_eq!((scene.held, scene.focus, scene.own()), (true, Some(leader), None));
    let own = put(&mut room, Owner::Player(player), Spawn::new().team(Team(1)));
    room.run(ms(200));
    let scene = room.scene(player);
    assert_eq!((scene.held, scene.focus, scene.team), (false, Some(own), Some(Team(1))));
}

#[test]
fn a_game_steers_its_own_bot_and_removes_it() {
    let mut room = bare_room();
    let (bot, id) = put_bot(&mut room, at(4000, 4000), Heading::RIGHT, Spawn::new());
    room.command(|_, arena| arena.steer(bot, Steering::new(Heading::UP, false))).unwrap();
    room.run(seconds(2));
    room.command(|_, arena| {
        assert_eq!(arena.snake(id).unwrap().heading(), Heading::UP);
        arena.remove_bot(bot).unwrap();
        assert_ne!(arena.add_bot(Brain::Wanderer).unwrap(), bot);
    });
    let last = room.game().heard.last();
    assert!(
        matches!(last, Some(GameEvent::Died { snake, .. }) if snake.owner == Owner::Bot(bot)),
        "{last:?}"
    );
}

#[test]
fn one_who_joins_late_is_shown_all_that_is_published() {
    let mut room = bare_room();
    let (_, id) = put_bot(&mut room, at(4000, 4000), Heading::RIGHT, Spawn::new().team(Team(2)));
    let goal = Circle { centre: at(4000, 4000), radius: 1000.0 };
    room.command(|_, arena| {
        arena.set_phase("Round 7")?;
        arena.set_banner("<b>Go</b>")?;
        arena.set_timer(Some(seconds(60)))?;
        arena.set_team_scores(&[1, 2, 3])?;
        arena.set_data(b"hill")?;
        arena.set_tag(id, [1, 2, 3, 4])?;
        arena.set_effect(id, Effect::Magnet(9), seconds(60))?;
        arena.place_pellet(at(4500, 4400), 0, 5)?;
        arena.move_boundary(Circle { radius: 7000.0, ..goal }, Duration::ZERO)?;
        arena.set_zone(Some(Circle { radius: 300.0, ..goal }))?;
        arena.move_boundary(goal, seconds(60))
    })
    .unwrap();
    room.run(seconds(1));
    let player = room.join("Late").unwrap();
    room.run(seconds(1));
    let (left, radius) =
        room.command(|_, arena| (arena.time_left().unwrap(), arena.boundary().unwrap().radius));
    let scene = room.scene(player);
    let (game, snake) = (&scene.game, scene.snake(id).unwrap());
    assert_eq!(
        (&game.phase[..], &game.banner[..], &game.team_scores[..], &game.data[..]),
        ("Round 7", "<b>Go</b>", &[1, 2, 3][..], &b"hill"[..])
    );
    assert!(
        left.abs_diff(game.time_left.unwrap()) < ms(100)
            && (game.boundary.unwrap().radius - radius).abs() < 10.0
    );
    assert_eq!(game.zone, Some(Circle { radius: 300.0, ..goal }));
    assert_eq!((game.boundary_goal, snake.team, snake.tag), (Some(goal), Some(Team(2)), [1, 2, 3, 4]));
    assert_eq!(
        (snake.effects.magnet.unwrap().amount, snake.effects.shield, scene.pellets[0].kind),
        (9, None, 5)
    );
}

#[test]
fn a_tick_places_only_so_many_ordinary_pellets() {
    let mut room = bare_room();
    for _ in 0..2 {
        let place = |arena: &mut Arena, n: u32| arena.place_pellet(at(n % 250 * 10, n / 250 * 10), 1, 0);
        assert_eq!(room.command(|_, arena| (0..50_001).filter(|&n| place(arena, n).is_ok()).count()), 50_000);
    }
}

#[test]
fn a_games_own_messages_do_not_hold_back_its_state() {
    let mut room = bare_room();
    let player = room.join("Ada").unwrap();
    for tick in 0..120 {
        room.command(|_, arena| {
            while arena.send(player, &[0; 480]).is_ok() {}
            arena.set_phase(if tick < 10 { "One" } else { "Two" }).unwrap();
        });
    }
    assert_eq!(room.scene(player).game.phase, "Two");
}
