//! Where the heads near the middle of a view are steering, so that a client can carry them forward in time.
//!
//! Only a near head can reach the player before later snapshots put a guess right, so far ones cost no bits.

use crate::bits::{BitReader, BitWriter, Malformed};
use crate::geometry::{HeadingExt, IVec2, length_squared};
use crate::motion::Motion;
use crate::snapshot::{Header, View};
use crate::{Heading, SnakeId, Steering, SteeringMode};

const NEAR_PX: i64 = 300;
/// Headings go in 256ths of a turn, and turns in 64ths.
const HEADING_SHIFT: u32 = 8;
const TURN_SHIFT: u32 = 10;
/// A third of a circle, which takes longer than any link that can be played on.
const MAX_TURN: i32 = 22;

/// A head's heading, and the turn that it has yet to make.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Intent {
    heading: u8,
    turn: i8,
}

impl Intent {
    /// What one usually takes.
    pub(super) const BITS: usize = 14;
    pub(super) const NONE: Self = Self { heading: 0, turn: 0 };

    pub fn of(motion: &Motion, steering: Steering, mode: SteeringMode) -> Self {
        let wanted = match mode {
            SteeringMode::Free => steering.heading,
            SteeringMode::Pivot => motion.heading.turned(i32::from(motion.waiting_turns & 3) * 0x4000),
        };
        let turn = (motion.heading.turn_to(wanted) + (1 << (TURN_SHIFT - 1))) >> TURN_SHIFT;
        let heading = motion.heading.turned(1 << (HEADING_SHIFT - 1)).0 >> HEADING_SHIFT;
        Self { heading: heading as u8, turn: turn.clamp(-MAX_TURN, MAX_TURN) as i8 }
    }

    pub fn heading(self) -> Heading {
        Heading(u16::from(self.heading) << HEADING_SHIFT)
    }

    /// The heading that it is turning to.
    pub fn wanted(self) -> Heading {
        self.heading().turned(i32::from(self.turn) << TURN_SHIFT)
    }

    /// Whether a snapshot has one for a current snake.
    #[inline]
    pub(super) fn is_sent(id: SnakeId, head: IVec2, header: &Header) -> bool {
        length_squared(head - header.centre) < NEAR_PX.pow(2) && header.own.and(header.focus) != Some(id)
    }

    pub(super) fn write(self, out: &mut BitWriter) {
        out.field(self.heading.into(), 8);
        out.signed(self.turn.into(), 0);
    }
}

/// Reads them for a view whose snakes are all there.
pub(super) fn read_all(bits: &mut BitReader, view: &mut View) -> Result<(), Malformed> {
    for snake in &mut view.snakes {
        if Intent::is_sent(snake.id, snake.head, &view.header) && snake.tick == view.header.tick {
            let (heading, turn) = (bits.field(8)? as u8, bits.signed(0)?);
            snake.intent = Some(Intent { heading, turn: turn.clamp(-MAX_TURN, MAX_TURN) as i8 });
        }
    }
    Ok(())
}
