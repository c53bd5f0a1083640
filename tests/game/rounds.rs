//! The two modes, and their awkward moments.

use krait_proto::client::Event;
use krait_server::Settings;
use krait_server::game::*;

use crate::common::{ms, room_of};
use crate::modes::{Royale, Teams};
use crate::*;

/// So wide that nobody meets a wall or a stranger by chance.
fn short_rounds(bots: u32) -> Settings {
    let mut settings = room_of(bots, 200_000);
    (settings.arena.food, settings.network.timeout_ms) = (Some(0), 1000);
    (settings.game.round_seconds, settings.game.pause_seconds, settings.game.countdown_seconds) = (6, 2, 1);
    settings
}

fn teams_room(bots: u32) -> TestRoom<Teams> {
    room_with(short_rounds(bots), Teams::new(&short_rounds(bots).game))
}

/// The boundary is too slow to matter.
fn royale_room() -> TestRoom<Royale> {
    let mut settings = short_rounds(0);
    settings.game.round_seconds = 80_000;
    room_with(settings.clone(), Royale::new(&settings.game))
}

fn kill<G: Game>(room: &mut TestRoom<G>, players: &[PlayerId]) {
    room.command(|_, arena| {
        for &player in players {
            arena.kill(arena.snake_of(Owner::Player(player)).unwrap().id(), "lost").unwrap();
        }
    });
    room.run(ms(200));
}

fn sizes(room: &mut TestRoom<Teams>, of_players: bool) -> [usize; 2] {
    let counts = |snake: &Snake, team| {
        snake.team() == Some(Team(team)) && matches!(snake.owner(), Owner::Player(_)) == of_players
    };
    room.command(|_, arena| [0, 1].map(|team| arena.snakes().filter(|snake| counts(snake, team)).count()))
}

#[test]
fn teams_are_balanced_and_are_again_after_one_side_leaves() {
    let mut room = teams_room(7);
    let players = ["A", "B", "C", "D"].map(|name| room.join(name).unwrap());
    assert_eq!([true, false].map(|of_players| sizes(&mut room, of_players)), [[2, 2], [4, 3]]);
    for player in players {
        if room.scene(player).team == Some(Team(0)) {
            room.client(player).leave();
        }
    }
    room.run(seconds(8));
    assert_eq!(sizes(&mut room, true), [1, 1]);
}

#[test]
fn a_round_of_teams_ends_with_a_winner_a_pause_and_a_fresh_start() {
    let mut room = teams_room(0);
    let [_, blue] = ["A", "B"].map(|name| room.join(name).unwrap());
    room.command(|_, arena| arena.set_score(arena.snake_of(Owner::Player(blue)).unwrap().id(), 50)).unwrap();
    room.run(seconds(6));
    let game = &room.scene(blue).game;
    assert_eq!((&game.banner[..], &game.team_scores[..]), ("Blue wins", &[0, 50][..]));
    room.run(seconds(2));
    let scene = room.scene(blue);
    assert_eq!(
        (&scene.game.phase[..], &scene.game.banner[..], scene.score, scene.team),
        ("Round 2", "", 0, Some(Team(1)))
    );
}

#[test]
fn a_player_who_resumes_across_the_end_of_a_round_is_in_the_next() {
    let mut room = teams_room(2);
    let player = room.join("Ada").unwrap();
    room.run(seconds(5));
    room.set_online(player, false);
    room.run(seconds(4));
    room.set_online(player, true);
    room.run(seconds(3));
    let snake = room.command(|_, arena| arena.snake_of(Owner::Player(player)).map(|snake| snake.id()));
    assert!(events(&mut room, player).contains(&Event::Spawned(snake.unwrap())));
    let scene = room.scene(player);
    assert_eq!((&scene.game.phase[..], scene.team, scene.focus), ("Round 2", Some(Team(0)), snake));
}

#[test]
fn royale_waits_for_two_holds_the_dead_and_the_late_and_crowns_the_last() {
    let mut room = royale_room();
    let ada = room.join("Ada").unwrap();
    room.run(ms(2200));
    assert_eq!(room.scene(ada).game.phase, "Waiting for players");
    assert!(room.scene(ada).own().unwrap().effects.shield.is_some());
    let [bob, cy] = ["Bob", "Cy"].map(|name| room.join(name).unwrap());
    room.run(seconds(1));
    assert!(room.scene(ada).own().unwrap().effects.shield.is_none());

    let late = room.join("Late").unwrap();
    kill(&mut room, &[cy]);
    room.client(cy).respawn();
    room.run(seconds(3));
    assert_eq!([ada, cy, late].map(|player| room.scene(player).held), [false, true, true]);
    assert_eq!(room.scene(late).game.phase, "2 left");
    kill(&mut room, &[bob]);
    assert_eq!(room.scene(late).game.banner, "Ada wins");
    room.run(seconds(2));
    assert_eq!([ada, bob, cy, late].map(|player| room.scene(player).own().is_some()), [true; 4]);
}

#[test]
fn nobody_wins_royale_if_the_last_two_die_in_one_tick() {
    let mut room = royale_room();
    let players = ["Ada", "Bob"].map(|name| room.join(name).unwrap());
    room.run(seconds(1));
    kill(&mut room, &players);
    assert_eq!(room.scene(players[0]).game.banner, "Nobody survived");
}

#[test]
fn royale_goes_on_after_everyone_has_left() {
    let mut room = royale_room();
    let players = ["Ada", "Bob"].map(|name| room.join(name).unwrap());
    room.run(seconds(1));
    players.into_iter().for_each(|player| room.client(player).leave());
    room.run(seconds(10));
    let [cy, _] = ["Cy", "Di"].map(|name| room.join(name).unwrap());
    room.run(ms(1200));
    assert_eq!(room.scene(cy).game.phase, "2 left");
}

#[test]
fn a_dead_player_who_resumes_after_royale_has_started_again_has_a_snake() {
    let mut room = royale_room();
    let [ada, _] = ["Ada", "Bob"].map(|name| room.join(name).unwrap());
    room.run(seconds(1));
    room.set_online(ada, false);
    kill(&mut room, &[ada]);
    room.run(seconds(3));
    room.set_online(ada, true);
    room.run(seconds(3));
    assert!(room.scene(ada).own().is_some() && !room.scene(ada).held);
}

#[test]
fn the_boundary_ends_every_round_of_royale_in_time() {
    let mut settings = room_of(30, 4000);
    (settings.game.round_seconds, settings.game.countdown_seconds, settings.game.pause_seconds) = (20, 1, 30);
    let mut room = room_with(settings.clone(), Royale::new(&settings.game));
    let player = room.join("Ada").unwrap();
    room.run(ms(21_200));
    assert_eq!(room.scene(player).game.phase, "Next round");
}

#[test]
fn a_player_who_dies_in_royale_while_cut_off_is_told_on_resuming() {
    let mut room = royale_room();
    let [ada, ..] = ["Ada", "Bob", "Cy"].map(|name| room.join(name).unwrap());
    room.run(ms(1200));
    room.set_online(ada, false);
    kill(&mut room, &[ada]);
    room.run(seconds(2));
    room.set_online(ada, true);
    room.run(seconds(3));
    let heard = events(&mut room, ada);
    assert!(heard.contains(&Event::Resumed), "{heard:?}");
    assert!(heard.iter().any(|event| matches!(event, Event::Died(death) if death.cause_text == "lost")));
}

#[test]
fn royale_in_a_large_room_waits_until_everyone_has_spawned() {
    let settings = short_rounds(9000);
    let mut room = room_with(settings.clone(), Royale::new(&settings.game));
    let is_shielded = |arena: &Arena| arena.snakes().all(|snake| snake.effects().shield.is_some());
    while room.command(|_, arena| is_shielded(arena)) {}
    let (fighters, is_spawning) = room.command(|_, arena| (arena.snake_count(), arena.is_spawning()));
    assert!(fighters > 8900 && !is_spawning, "{fighters}");
}
