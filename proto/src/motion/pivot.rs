//! Turning under pivot steering, where a snake goes only up, down, left or right.

use super::Motion;
use crate::Heading;
use crate::geometry::HeadingExt;

const QUARTER_TURN: i32 = 0x4000;

/// Notes the turn that `wanted` asks for, and makes the oldest waiting one if the last pivot is a body's width
/// behind. Tells whether the head turned.
pub(super) fn turn(motion: &mut Motion, wanted: Heading, radius: u8) -> bool {
    let (next, after) = (motion.waiting_turns & 3, motion.waiting_turns >> 2);
    let planned = motion.heading.turned(i32::from(next + after) * QUARTER_TURN);
    let quarters = (wanted.squared_off().0.wrapping_sub(planned.0) >> 14) as u8;
    // An even number of quarters is straight on, or a reversal.
    if quarters % 2 == 1 && after == 0 {
        motion.waiting_turns |= if next == 0 { quarters } else { quarters << 2 };
    }

    if motion.waiting_turns == 0 || motion.since_pivot < radius.saturating_mul(2) {
        return false;
    }
    motion.heading = motion.heading.turned(i32::from(motion.waiting_turns & 3) * QUARTER_TURN);
    motion.waiting_turns >>= 2;
    motion.since_pivot = 0;
    true
}
