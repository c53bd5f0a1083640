//! What a room of version 2 sent one player, played to today's client.
//!
//! The first two rooms are full. The one with free steering has a game too, and its link loses datagrams. In the third,
//! snakes of 2,400 segments come in pieces over a narrow link, and the player and a neighbour pivot in quick succession.

use krait_proto::Cause;
use krait_proto::snapshot::View;

use crate::frozen::{deaths, own_fields, play, sums};

const FREE: &str = include_str!("free.hex");
const PIVOT: &str = include_str!("pivot.hex");
const LONG: &str = include_str!("long.hex");

#[test]
fn a_session_in_each_steering_mode_plays_as_it_always_has() {
    assert_eq!(deaths(&mut play(FREE, false)), [(Cause::Wall, 295)]);
    assert_eq!(deaths(&mut play(PIVOT, false)), [(Cause::Body, 299)]);
}

#[test]
fn the_own_snake_s_fields_that_the_checksum_leaves_out_keep_their_values() {
    assert_eq!(
        [FREE, PIVOT, LONG].map(|file| sums(file, own_fields)),
        [[1280, 645, 14025, 0, 29], [40, 15, 5896, 0, 2], [0, 0, 6630, 30, 0]]
    );
}

#[test]
fn necks_intents_and_teams_keep_their_values() {
    let others = |view: &View| {
        let (snakes, intents) =
            (|| view.snakes.iter(), || view.snakes.iter().filter_map(|snake| snake.intent));
        [
            snakes().map(|snake| u64::from(snake.neck_px)).sum(),
            intents().map(|intent| u64::from(intent.heading().0)).sum(),
            intents().map(|intent| u64::from(intent.wanted().0)).sum(),
            snakes().filter_map(|snake| snake.attributes.team()).map(|team| u64::from(team.0)).sum(),
        ]
    };
    assert_eq!(
        [FREE, PIVOT, LONG].map(|file| sums(file, others)),
        [[2201, 209_408, 209_408, 291], [2216, 1_359_872, 1_359_872, 0], [652, 344_064, 262_144, 0]]
    );
}

#[test]
fn pieces_of_long_bodies_keep_their_places() {
    let pieces = |view: &View| {
        [
            view.pieces.iter().map(|piece| u64::from(piece.from_tail)).sum(),
            view.pieces.iter().map(|piece| piece.nodes.len() as u64).sum(),
        ]
    };
    assert_eq!(sums(LONG, pieces), [59_280, 33_216]);
}

#[test]
fn what_a_later_server_adds_is_skipped() {
    assert_eq!(play(FREE, true).view(), play(FREE, false).view());
}
