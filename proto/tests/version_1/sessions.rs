//! What a room of version 1 sent one player, played to today's client.

use krait_proto::Cause;

use crate::frozen::{deaths, own_fields, play, sums};

const FREE: &str = include_str!("free.hex");
const PIVOT: &str = include_str!("pivot.hex");

#[test]
fn a_session_in_each_steering_mode_plays_as_it_always_has() {
    assert_eq!(deaths(&mut play(FREE, false)), [(Cause::Wall, 102)]);
    assert_eq!(deaths(&mut play(PIVOT, false)), [(Cause::Wall, 102)]);
}

/// The sums are what the first release decodes from these files.
#[test]
fn fields_that_the_checksum_leaves_out_keep_their_values() {
    assert_eq!(
        [sums(FREE, own_fields), sums(PIVOT, own_fields)],
        [[0, 720, 11220, 0, 32], [0, 720, 8077, 0, 31]]
    );
}

#[test]
fn what_a_later_server_adds_is_skipped() {
    assert_eq!(play(FREE, true).view(), play(FREE, false).view());
}
