//! What a room of version 1 sent one player, played to today's client.

use krait_proto::Cause;
use krait_proto::motion::Motion;

use crate::frozen::{deaths, play, play_watching};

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
    let sums = |file| {
        let mut sums = [0; 5];
        play_watching(file, false, |session| {
            let Some(own) = session.view().and_then(|view| view.header.own) else { return };
            let Motion { carry, boost_debt, since_pivot, waiting_turns, boosting, .. } = own.motion;
            let fields = [carry, boost_debt, since_pivot, waiting_turns, boosting.into()];
            sums.iter_mut().zip(fields).for_each(|(sum, field)| *sum += u32::from(field));
        });
        sums
    };
    assert_eq!([sums(FREE), sums(PIVOT)], [[0, 720, 11220, 0, 32], [0, 720, 8077, 0, 31]]);
}

#[test]
fn what_a_later_server_adds_is_skipped() {
    assert_eq!(play(FREE, true).view(), play(FREE, false).view());
}
