//! Chat: who hears a line, and what keeps one from being passed on.

use krait_proto::client::{Audience, Event, SendError};
use krait_server::Player;
use krait_server::game::*;

use crate::common::ms;
use crate::*;

/// Players alternate between two teams, and may not shout.
struct Library;

impl Game for Library {
    fn spawn(&mut self, arena: &mut Arena, owner: Owner) {
        arena.spawn(owner, Spawn::new().team(Team(arena.snake_count() as u8 % 2))).unwrap();
    }

    fn filter_chat(&mut self, _: &Arena, _: &Player, text: String) -> Option<String> {
        (!text.contains('!')).then(|| text.replace("darn", "d\nrn"))
    }
}

fn chat_room<const PLAYERS: usize>() -> (TestRoom<Library>, [PlayerId; PLAYERS]) {
    let mut settings = bare_settings();
    (settings.chat, settings.world) = (true, 100_000);
    let mut room = room_with(settings, Library);
    let players = std::array::from_fn(|number| room.join(&format!("P{number}")).unwrap());
    (room, players)
}

fn lines(room: &mut TestRoom<Library>, player: PlayerId) -> Vec<String> {
    room.run(ms(700));
    let line = |event| {
        if let Event::Chat(line) = event { Some(format!("{}: {}", line.name, line.text)) } else { None }
    };
    events(room, player).into_iter().filter_map(line).collect()
}

#[test]
fn a_line_goes_to_the_room_or_the_team_as_the_game_has_filtered_it() {
    let (mut room, [ada, foe, friend]) = chat_room();
    for (audience, text) in
        [(Audience::Room, "<b>Ζωή</b>"), (Audience::Team, "darn"), (Audience::Room, "HEY!")]
    {
        room.client(ada).say(audience, text).unwrap();
    }
    assert_eq!(lines(&mut room, foe), ["P0: <b>Ζωή</b>"]);
    assert_eq!([ada, friend].map(|player| lines(&mut room, player)), [["P0: <b>Ζωή</b>", "P0: d rn"]; 2]);
    let late = room.join("Late").unwrap();
    assert_eq!(lines(&mut room, late), [""; 0]);
}

#[test]
fn a_fast_talker_is_told_so_and_a_crowd_is_held_to_the_rooms_rate() {
    let (mut room, players) = chat_room::<12>();
    (0..4).for_each(|_| room.client(players[0]).say(Audience::Room, "x").unwrap());
    assert_eq!(lines(&mut room, players[1]).len(), 3);
    assert!(lines(&mut room, players[0]).contains(&": You are sending too fast.".into()));

    for &player in &players[1..] {
        (0..3).for_each(|_| room.client(player).say(Audience::Room, "x").unwrap());
    }
    assert_eq!(lines(&mut room, players[0]).len(), 20);
}

#[test]
fn a_newcomer_with_a_backlog_gets_no_lines_from_before() {
    struct Greeter;
    impl Game for Greeter {
        fn hear(&mut self, arena: &mut Arena, event: GameEvent) {
            if let GameEvent::Joined { player, .. } = event {
                while arena.send(player.id, &[0; 480]).is_ok() {}
            }
        }
    }
    let mut settings = bare_settings();
    settings.chat = true;
    let mut room = room_with(settings, Greeter);
    let ada = room.join("Ada").unwrap();
    room.run(seconds(2));
    room.client(ada).say(Audience::Room, "early").unwrap();
    room.run(ms(200));
    let late = room.join("Late").unwrap();
    room.run(seconds(2));
    let heard = [ada, late]
        .map(|player| events(&mut room, player).iter().any(|event| matches!(event, Event::Chat(_))));
    assert_eq!(heard, [true, false]);
}

#[test]
fn a_muted_player_and_a_classic_room_pass_nothing_on() {
    let (mut room, [ada, bob]) = chat_room();
    room.room().mute(ada).unwrap();
    // The client has not heard yet, so it is the server that refuses this one.
    room.client(ada).say(Audience::Room, "hello").unwrap();
    assert_eq!(lines(&mut room, bob), [""; 0]);
    assert_eq!(room.client(ada).say(Audience::Room, "hello"), Err(SendError::NoChat));
    room.room().unmute(ada).unwrap();
    room.run(ms(200));
    for bad in ["", "a\u{202e}b", &"x".repeat(81)] {
        assert_eq!(room.client(ada).say(Audience::Room, bad), Err(SendError::BadLine));
    }
    room.client(ada).say(Audience::Room, &"🐍".repeat(80)).unwrap();
    assert_eq!(lines(&mut room, bob), [format!("P0: {}", "🐍".repeat(80))]);

    let mut classic = bare_room();
    let player = classic.join("Ada").unwrap();
    assert_eq!(classic.client(player).say(Audience::Room, "hello"), Err(SendError::NoChat));
}
