//! No two in a room show the same name, unless a token gave it.

use std::collections::BTreeSet;

use krait_proto::message::bot_name;

use crate::common::{Sim, empty_room, ms};

fn shown(sim: &mut Sim, asked: &str) -> String {
    let peer = sim.join(asked);
    sim.room.player(sim.peers[peer].session.player().unwrap()).unwrap().name.to_string()
}

#[test]
fn a_name_that_is_taken_gets_a_number_until_it_is_free_again() {
    let sim = &mut Sim::new(empty_room(), 1);
    let names = ["Ada", "Ada", "Ada (3)", "Ada", "ada", "", ""].map(|name| shown(sim, name));
    assert_eq!(names, ["Ada", "Ada (2)", "Ada (3)", "Ada (4)", "ada", "Snake", "Snake (2)"]);
    sim.peers[0].session.leave();
    sim.run(ms(100));
    assert_eq!(shown(sim, "Ada"), "Ada");
}

#[test]
fn a_name_that_only_looks_the_same_gets_one_too() {
    let sim = &mut Sim::new(empty_room(), 1);
    shown(sim, "Zoë B");
    for twin in ["Zoe\u{308} B", "Zo\u{200b}ë B", "Zoë  B", "Zoë\u{a0}B", "Zoë B\u{200d}"] {
        assert!(shown(sim, twin).ends_with(')'), "{twin:?}");
    }
}

#[test]
fn no_player_has_the_name_of_a_bot_even_one_that_is_yet_to_come() {
    let sim = &mut Sim::new(empty_room(), 1);
    for slot in [0, 15, 16, 159, 999_999] {
        assert_eq!(shown(sim, bot_name(slot).as_str()), format!("{} (2)", bot_name(slot)));
    }
    assert!(shown(sim, "Adder\u{200b} bot 7").ends_with(')'));
    assert_eq!(
        ["Adder", "Adder bot", "Robot 1"].map(|name| shown(sim, name)),
        ["Adder", "Adder bot", "Robot 1"]
    );
}

#[test]
fn a_crowd_that_asks_for_one_long_name_all_differ_also_after_a_restart() {
    let sim = &mut Sim::new(empty_room(), 1);
    let long = "🐍".repeat(24);
    let mut names = BTreeSet::from_iter((0..15).map(|_| shown(sim, &long)));
    sim.deploy(ms(100));
    names.extend((0..15).map(|_| shown(sim, &long)));
    assert_eq!(names.len(), 30);
}
